from random import Random

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import read_configurations
from tests.daemon.space.samples import CLASSIC, IRACE, assert_hands_out_legal_configurations


def test_declarations(space_of):
    space = space_of(IRACE)
    _, effort, colour, ants, elite, noise = space.parameters
    assert (effort.kind, effort.switch, effort.values) == (
        "ordinal",
        "--effort=",
        ("low", "very high"),
    )
    assert (colour.switch, colour.values) == ("", ("", "--colour #fff"))
    assert (ants.log, ants.default, elite.low, elite.high, noise.digits) == (True, 22, 1, 20, 2)
    assert space.default == ("cdcl", "low", "", 22, None, None)
    assert "no default is given for search" in space.spec.notes[0]


def test_digits_and_dependent_bounds_hold_for_every_sample(space_of):
    space, rng = space_of(IRACE), Random(0)
    samples = [space.values(space.sample(rng)) for _ in range(300)]
    assert all(each.get("elite", 1) <= each["ants"] for each in samples)
    assert all(round(each["noise"], 2) == each["noise"] for each in samples if "noise" in each)
    assert {each.get("elite") for each in samples} == {None, *range(1, 21)}


def test_a_dependent_value_follows_its_bound(space_of):
    space = space_of(IRACE)
    config = space.config({"search": "walk", "elite": 20})
    assert space.values(space.exchange(config, 3, 7))["elite"] == 7
    assert space.exchange(space.exchange(config, 3, 7), 4, 8) is None
    with pytest.raises(InputError, match="leave to 'elite'"):
        space.config({"search": "walk", "ants": 7, "elite": 8})


def test_bounds_from_an_inactive_parameter_or_that_cross(space_of):
    space = space_of(
        'low "" r (0, 3) | on == 1\non "" c (1, 0)\nx "" r ("low / 3", 0.5)\nn "" i (0, "x * 9")'
    )
    assert space.config({"on": 0}) == (None, "0", None, None)
    assert space.config({"low": 1}) == (1.0, "1", 0.5, 2)
    assert space.exchange(space.config({"low": 0, "x": 0}), 0, 1.0)[2] == 0.3334
    with pytest.raises(InputError, match="leave no value to 'x'"):
        space.config({"low": 2})
    assert_hands_out_legal_configurations(space, samples=50)


def test_bounds_finer_than_the_digits_keep_their_room(space_of):
    space = space_of('tolerance "" r,log (1e-8, 1e-5)')
    assert len(space.grid(0)) == 7


def test_a_chosen_default_is_legal(space_of):
    space = space_of('a "" r (0, 1)\nb "" r (0, 1)\nc "" c (x, y)\n[forbidden]\na + b > 0.1')
    assert sum(space.default[:2]) <= 0.1


def test_a_value_that_was_taken_out_of_its_list_is_mentioned(space_of):
    space = space_of('a "" c (x, y)\nb "" c (1) | a %in% c("x", "z")')
    assert space.default == ("x", "1")
    assert ":2: 'z' is not a value of 'a'" in space.spec.notes[0]


def test_companion_files(space_of, write):
    space = space_of(
        'a "" c (x, y)\nb "" r (0, 1)\nc "" i (1, 5) | a == "x"',
        configurations=write('# start\na b c\n"y" 0.25 NA\nx 1 2\n', "start.txt"),
        forbidden=write("b > 0.9 & c > 2 # too slow\n", "forbidden.txt"),
        digits=1,
    )
    assert space.default == ("y", 0.25, None)
    assert (space.forbidden_clauses, space.parameters[1].digits) == (1, 1)
    assert space.spec.notes == ("no default is given for c, so Paretune chose one",)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ('b "" x (1, 2)', 2, "unknown type 'x'"),
        ('b "" c,log (1, 2)', 2, "unknown type"),
        ('b "" i (1, 2, 3)', 2, "two bounds"),
        ('b "" c (1, 2,)', 2, "separated by commas"),
        ('b "" c ()', 2, "between 1 and"),
        ('b "--b c (1, 2)', 2, "not closed"),
        ("b --b c (1, 2)", 2, "cannot read"),
        ('b "" i (1, "aa")', 2, "did you mean 'a'"),
        ('b "" i (1, "b")', 2, "circle"),
        ("[other]", 2, "neither"),
        ("[global]\nseed = 1", 3, "only set digits"),
        ("[global]\ndigits = 99", 3, "between 1 and 15"),
        ("[forbidden]\na > 0", 3, "default configuration is illegal"),
    ],
)
def test_refusals(refusal, text, line, cause):
    error = refusal(f'a "" i (1, 9)\n{text}')
    assert cause in error.cause
    assert error.line == line


@pytest.mark.parametrize(
    "text",
    [
        'search noise decay\nwalk 0.1 1\n"look ahead" NA 1e-3\n',
        '.ID. search noise decay\n1 7 walk 0.1 1\n2 9 "look ahead" <NA> 0.001\n',
        "search,noise,decay\r\nwalk,0.1,1\r\n,,\r\nlook ahead,,0.001\r\n",
        '"";"search";"noise";"decay"\n"1";"walk";0.1;1\n"2";"look ahead";NA;0.001\n',
        "search\tnoise\tdecay\nwalk\t0.1\t1\n'look ahead'\t0.7\t0.001\n",
        "Search\tNOISE\tdecay\n# best\nwalk\t0.1\t1\nlook ahead\t\t0.001\n",
        "search\tnoise\tdecay\nwalk\t\t0.1 1 # best\n'look ahead' NA\t0.001\n",
        "-search 'walk' -noise '0.1' -decay 1\n\n-search 'look ahead'\n",
    ],
)
def test_configuration_lists(space_of, write, text):
    assert read_configurations(write(text, "list.txt"), space_of(CLASSIC)) == [
        {"search": "walk", "noise": 0.1, "decay": 1.0},
        {"search": "look ahead", "restart-policy": "x", "@1:restart-base": 100, "decay": 0.001},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("serch\nwalk", ":1: unknown parameter 'serch'; did you mean 'search'"),
        ("search search\nwalk walk", ":1: 'search' is named twice"),
        ("search noise\nwalk", ":2: 1 values under 2 headings"),
        ("search noise\n\nwalk 7", ":3: 7.0 is outside"),
        ("search,decay\nwalk,#N/A", ":2: the value of 'decay' must be a number"),
        ("decay,search\n#DIV/0!,walk", ":2: the value of 'decay' must be a number"),
        ("decay;noise\n1,000;0,5", ":2: the value of 'decay' must be a number"),
        ("decay noise\n1 0.5\n1 0.5 0.7", ":3: 3 values under 2 headings"),
        ("-search 'walk' -noise", ":1: expected pairs"),
        ("-search 'look ahead' -restart-policy no", ":1: forbidden by"),
    ],
)
def test_bad_configuration_lists(space_of, write, text, message):
    with pytest.raises(InputError, match=message):
        read_configurations(write(text, "list.txt"), space_of(CLASSIC))
