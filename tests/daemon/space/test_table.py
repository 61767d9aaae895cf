import tomllib

import pytest

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space, space_from_table

LINES = {"parameters.x": 10, "parameters.x.when": 12, "forbidden": 1}


def space_from(text, forbidden=()):
    return Space(space_from_table(tomllib.loads(text), forbidden, "scenario.toml", LINES.get))


def test_types_are_inferred_where_clear():
    space = space_from(
        """
        mode = ["fast", "exact"]
        warm = { type = "bool", default = true }
        cuts = { type = "ordinal", values = [0, 1, 2.5], default = 1 }
        tries = { range = [1, 100], log = true }
        share = { range = [0, 2], default = 0.5, when = ["warm", "mode in ['fast']"] }
        rate = { type = "float", range = [0, 1], default = 1 }
        """,
        ["mode == 'exact' and not warm"],
    )
    kinds = "categorical categorical ordinal integer real real"
    assert [each.kind for each in space.parameters] == kinds.split()
    assert space.default == ("fast", "true", "1", 10, 0.5, 1.0)
    assert space.config({"warm": False})[4] is None
    assert space.spec.notes == ("no default is given for mode, tries, so Paretune chose one",)
    with pytest.raises(InputError, match="forbidden"):
        space.config({"mode": "exact", "warm": False})


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("{ value = [1] }", "10: unknown key 'value' for parameter 'x'; did you mean 'values'"),
        ("{ choices = [1] }", "did you mean 'values'"),
        ("{ min = 1, max = 2 }", "did you mean 'range'"),
        ("{ y = { values = [1] } }", '[parameters."x.y"]'),
        ("3", "needs a table"),
        ("{ default = 3 }", "either 'values' or 'range'"),
        ("{ range = [0, 1] }", "unclear"),
        ("{ range = 5 }", "must be a list"),
        ("{ range = [0, inf] }", "must be a number"),
        ("{ range = [0, 5], type = 'integr' }", "did you mean 'integer'"),
        ("{ values = [1], type = 'real' }", "does not go with 'values'"),
        ("{ values = [1], log = true }", "goes with a range"),
        ("{ values = [[1]] }", "must be text, a number or true/false"),
        ("{ values = [1], when = 3 }", "12: when must be text"),
        ("{ values = [1], when = 'y == 1' }", "12: unknown parameter 'y'"),
    ],
)
def test_refusals(table, message):
    with pytest.raises(InputError) as caught:
        space_from(f"x = {table}")
    assert str(caught.value).startswith("scenario.toml:1")
    assert message in str(caught.value)


def test_a_forbidden_default_points_at_the_clause():
    with pytest.raises(InputError, match=":1: the default configuration is illegal"):
        space_from("x = { values = [1, 2], default = 1 }", ["x == 1"])
