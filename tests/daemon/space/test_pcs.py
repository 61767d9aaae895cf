import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space, read_space
from tests.daemon.space.samples import (
    CLASSIC,
    NEW,
    SAMPLES,
    assert_hands_out_legal_configurations,
)


def test_classic_syntax(space_of):
    space = space_of(CLASSIC)
    assert space.spec.dialect == "pcs-classic"
    assert (space.conditional_parameters, space.forbidden_clauses) == (3, 1)
    assert space.default == ("cdcl", "x", 100, None, 0.001)
    assert space.parameters[0].values == ("cdcl", "walk", "look ahead")
    assert [(each.kind, each.log) for each in space.parameters[2:]] == [
        ("integer", True),
        ("real", False),
        ("real", True),
    ]
    assert space.config({"search": "walk"}) == ("walk", None, None, 0.5, 0.001)
    with pytest.raises(InputError, match="forbidden by 'search=look ahead, restart-policy=no'"):
        space.config({"search": "look ahead", "restart-policy": "no"})


def test_new_syntax(space_of):
    space = space_of(NEW)
    assert space.spec.dialect == "pcs-new"
    assert space.default == ("cdcl", "medium", 10, None, None)
    assert space.config({"search": "walk"}) == ("walk", "medium", 10, 0.5, 0)
    assert space.config({"effort": "low", "tries": 60, "noise": 0.1})[3:] == (0.1, None)
    with pytest.raises(InputError, match="tries \\* noise"):
        space.config({"tries": 90})


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("{0,5..20}[5]", "0 5 10 15 20"),
        ("{3, 2..-1}[2]", "3 2 1 0 -1"),
        ("{0.0,0.1..0.35}[0.30]", "0.0 0.1 0.2 0.3"),
        ("{../a, ../b}[../a]", "../a ../b"),
        ("{1e+12, 010, 1.50}[1e12]", "1e+12 010 1.50"),
    ],
)
def test_listed_values(space_of, written, values):
    (parameter,) = space_of(f"x {written}").parameters
    assert parameter.values == tuple(values.split())
    assert parameter.default in parameter.values


def test_conditions_may_come_first_or_share_the_line_and_all_must_hold(space_of):
    space = space_of("c | a in {1}\nc {x,y}[x] | b in {1}\na {0,1}[1]\nb {0,1}[0]")
    assert space.default == (None, "1", "0")
    assert space.config({"b": 1}) == ("x", "1", "1")
    assert space.config({"a": 0, "b": 1})[0] is None


def test_several_files_are_one_space(write):
    first, second = write("a {0,1}[1]", "a.pcs"), write("b [0,1][0]\nb | a in {0}", "b.pcs")
    assert Space(read_space([first, second])).default == ("1", None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("what is this", "cannot read 'what is this'"),
        ("b {x, y}", "needs a default"),
        ("b {x, y} [z]", "bad default: 'z' is not a value of 'b' ('x', 'y')"),
        ("b {x, x} [x]", "'x' twice"),
        ("b {x, y,} [x]", "empty value"),
        ("b {x, y} [x] log", "unexpected 'log'"),
        ("b [0, 1] [0] q", "unexpected 'q'"),
        ("b real [0, 1] [0] i", "unexpected 'i'"),
        ("b [0, 1] [2]", "outside the range"),
        ("b [0,5, 1,5] [1]", "two bounds, not 4"),
        ("b [2, 1] [1]", "backwards"),
        ("b [0, 1] [1] l", "above 0"),
        ("b [0, inf] [1]", "must be a number"),
        ("b [0, 1.5] [1] i", "whole number"),
        ("b reel [0, 1] [1]", "did you mean 'real'"),
        ("b integer {1, 2} [1]", "needs its range"),
        ("b {1..5}[1]", "{first, second..last}"),
        ("b {1,1..5}[1]", "do not lead"),
        ("b {0,1..1e9}[1]", "limit of 10000"),
        ("mode {x}[x]", "declared twice, first on line 1"),
        ("size | mod in {on}", "did you mean 'mode'"),
        ("sise | mode in {on}", "did you mean 'size'"),
        ("size | mode in {of}", "'of' is not a value of 'mode'"),
        ("size | mode > on", "make it ordinal"),
        ("size | mode ==", "unexpected end"),
        ("size | size > 1", "circle"),
        ("{mode=off", "must end with"),
        ("{mode=on, size=2}", "default configuration is illegal"),
        ("{1 > 2}", "names no parameter"),
    ],
)
def test_a_bad_line_is_refused_with_its_cause(refusal, line, cause):
    error = refusal(f"mode {{on, off}} [on]\nsize [1, 9] [2]i\n{line}\n")
    assert cause in error.cause
    assert error.line == 3


def test_an_empty_file_is_refused(refusal):
    assert "no parameters" in refusal("# nothing\n").cause


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_as_people_save_it(space_of, name):
    text = SAMPLES[name]
    clean = space_of(text)
    assert_hands_out_legal_configurations(clean)
    for saved in ("\ufeff" + text.replace("\n", "\r\n"), "\n" + text.replace("\n", " \n\n")):
        assert space_of(saved).spec == clean.spec
