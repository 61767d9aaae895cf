"""The tables that a comparison of strategies is exported as."""

from collections.abc import Iterable

import msgspec

from paretune.daemon.analysis.tables import TableRecord
from paretune.protocol.comparison import Assessment

Layout = dict[str, list[str] | None]  # a field that holds a mapping comes with its keys
Tables = dict[str, tuple[Layout, Iterable[TableRecord]]]


def comparison_tables(done: Assessment, goals: list[str], parameters: list[str]) -> Tables:
    plain, fields = dict.fromkeys, msgspec.to_builtins
    indicators = ["hypervolume", "epsilon"]
    return {
        "fronts": (
            {"strategy": None, "member": None, "costs": goals, "unsolved": None}
            | {"test_costs": goals, "test_unsolved": None, "config": parameters},
            (
                {"strategy": each.name, "member": place, **fields(member)}
                for each in done.approaches
                for place, member in enumerate(each.front, 1)
            ),
        ),
        "indicators": (
            plain(["strategy", "step", *indicators, "unsolved"]),
            (
                {"strategy": each.name, "step": step, **fields(standing)}
                for each in done.approaches
                for step, standing in (("validation", each.validation), ("test", each.test))
                if standing
            ),
        ),
        "repeats": (
            {
                **plain(["strategy", "seed", *indicators, "configurations"]),
                "charged": ["target_time", "runs"],
            },
            (
                {"strategy": each.name, **fields(repeat)}
                for each in done.approaches
                for repeat in each.repeats
            ),
        ),
        "contrasts": (plain(["better", "worse", "p", "significant"]), map(fields, done.contrasts)),
    }
