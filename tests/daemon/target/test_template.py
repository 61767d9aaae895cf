import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from paretune.daemon.target.template import Template, format_parameter, number_text


def render(words, params=(), **values):
    return Template(words, ["x", "y", "@1:S:z"]).render(values, list(params))


def test_placeholders_are_filled_once():
    words = ["s", "--seed={seed}", "{params}", "{instance}", "{@1:S:z}"]
    argv = render(words, ["-a", "b c"], seed="1", instance="{seed} $(id)", **{"@1:S:z": "+"})
    assert argv == ["s", "--seed=1", "-a", "b c", "{seed} $(id)", "+"]


@pytest.mark.parametrize("word", ["${HOME}", "${x}", "{}", '{"a": {"b": 1}}', "awk {print} f", ""])
def test_other_braces_are_text(word):
    assert render(["s", word], x="1") == ["s", word]


def test_double_braces_keep_a_name_as_text():
    assert render(["{{x}}", "{{other}}", '{"q": {x}}'], x="1") == ["{x}", "{other}", '{"q": 1}']


@pytest.mark.parametrize("word", ["{instnace}", "solve {instances} now"])
def test_a_mistyped_placeholder_is_refused(word):
    with pytest.raises(ValueError, match=r"did you mean \{instance\}"):
        render([word])


def test_an_inactive_parameter_takes_its_option_away():
    assert render(["s", "--x={x}", "-x", "{x}", "-v", "{x}", "{y}"], y="2") == ["s", "-v", "2"]
    assert render(["sh", "-c", "s {x} {y}"], y="2") == ["sh", "-c", "s  2"]


def test_formats():
    assert format_parameter("-{name} {value}", "n", "a {name}") == ("-n", "a {name}")
    assert format_parameter("{value}", "n", "") == ()
    assert [number_text(n) for n in (300.0, 0.25)] == ["300", "0.25"]


@settings(max_examples=40)
@given(st.text("ab '\"$`\\(){};*#\n", min_size=1, max_size=8))
@example("$(echo no)")
def test_text_stays_text_in_a_shell_script(text):
    script = """printf '%s|' {x} '<{x}>' "<{x}>" "$(printf '%s.' {x})" {params}"""
    argv = render(["sh", "-ec", script], [text], x=text)
    output = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    assert output == f"{text}|<{text}>|<{text}>|{text}.|{text}|"
