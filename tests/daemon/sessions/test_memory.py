"""Later sessions learn from earlier ones, and from their user's beliefs."""

import re

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.load import load_scenario

SCENARIO = """\
[target]
command = ["sh", "-c", 't=9; [ $0 = v17 ] && t=1; echo "{{\\"runtime\\": $t}}"', "{{x}}"]
simulated = true
cutoff = 20
[instances]
train = "{train}{{1..3}}"
{test}
[parameters]
x = {values}
size = {{ range = [1, 1000], log = true, default = 3 }}
[budget]
runs = {runs}
[search]
{search}
"""


def scenario(folder, train="a", test="", runs=12, search=""):
    values = [f"v{k}" for k in range(40)]
    text = SCENARIO.format(train=train, test=test, runs=runs, search=search, values=values)
    (path := folder / f"{train}.toml").write_text(text)
    return path


def recalls(view):
    """The sessions that it starts from."""
    notices = " ".join(each for each in view["notices"] if "starts from what session" in each)
    return list(map(int, re.findall(r"\d+", notices)))


def test_a_belief_leads_one_session_and_that_session_the_next(daemon, tmp_path):
    def tune(*words, **options):
        return daemon.tune(scenario(tmp_path, *words, **options), strategy="guided")

    believing = tune(runs=30, search='beliefs.x = "v17"')
    assert believing["recommended"]["changes"]["x"] == "v17" and not recalls(believing)
    unseen = tune("b", test='test = "a{1..2}"', runs=4)
    assert believing["session"] not in recalls(unseen)
    assert not recalls(tune("c", runs=4, search="priors = false"))
    later = tune("d")
    assert believing["session"] in recalls(later)
    assert later["recommended"]["changes"]["x"] == "v17"


def test_beliefs_become_effects_and_a_start(tmp_path):
    path = scenario(tmp_path, search="beliefs = { size = 200, x = { v1 = 1, v2 = 4 } }")
    priors = load_scenario(str(path), tmp_path, env={"PATH": "/bin"}).search.priors
    assert priors.starts == ({"x": "v2", "size": 200},)
    assert priors.beliefs["x"]["v2"] < priors.beliefs["x"]["v1"] < priors.beliefs["x"]["v0"]
    assert (
        priors.beliefs["size"]["200"] < priors.beliefs["size"]["1000"] < priors.beliefs["size"]["1"]
    )


@pytest.mark.parametrize(
    ("belief", "cause"),
    [
        ("sise = 3", "did you mean 'size'"),
        ("size = 5000", "outside the range"),
        ("x = { v1 = -1 }", "must be 0 or more"),
        ("x = { v1 = 'high' }", "a weight of 'x'"),
        ("x = ['v1']", "v1"),
    ],
)
def test_a_bad_belief_is_refused_by_line(tmp_path, belief, cause):
    path = scenario(tmp_path, search=f"[search.beliefs]\n{belief}")
    with pytest.raises(InputError, match=rf"a\.toml:15: .*{cause}"):
        load_scenario(str(path), tmp_path, env={"PATH": "/bin"})


def test_weights_in_a_range_are_peaks(tmp_path):
    path = scenario(tmp_path, search="beliefs.size = { 10 = 3, 500 = 1 }")
    effects = load_scenario(str(path), tmp_path, env={"PATH": "/bin"}).search.priors.beliefs["size"]
    assert effects["10"] < effects["500"] < effects["1"]
