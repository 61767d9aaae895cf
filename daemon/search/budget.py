"""Arithmetic on budgets."""

import math

import msgspec

from paretune.protocol.sessions import Budget, Spent

_ENDLESS = 10**15  # arithmetic on more could overflow


def limits(budget: Budget) -> dict[str, float]:
    given = msgspec.structs.asdict(budget)
    return {name: min(limit, _ENDLESS) for name, limit in given.items() if limit}


def share(budget: Budget, target_time: float, runs: int, wall_time: float) -> float:
    return max(
        target_time / (budget.target_time or math.inf),
        runs / (budget.runs or math.inf),
        wall_time / (budget.wall_time or math.inf),
    )


def override(budget: Budget, given: Budget | None) -> Budget:
    return msgspec.structs.replace(budget, **limits(given or Budget()))


def part_of(budget: Budget, fraction: float) -> Budget:
    return _with_whole_runs({name: limit * fraction for name, limit in limits(budget).items()})


def extend(budget: Budget, spent: Spent, more: Budget) -> Budget:
    """Add `more`. The other limits grow in proportion, or one of them would end it at once."""
    old, new, growth = limits(budget), {}, 1.0
    for name, amount in limits(more).items():
        base = old.get(name, getattr(spent, name))
        new[name] = max(base, getattr(spent, name)) + amount
        growth = max(growth, new[name] / base if base else 1.0)
    grown = {name: min(limit * growth, _ENDLESS) for name, limit in old.items()}
    return _with_whole_runs(grown | new)


def _with_whole_runs(new: dict[str, float]) -> Budget:
    runs = math.ceil(new["runs"]) if "runs" in new else None
    return Budget(new.get("target_time"), new.get("wall_time"), runs)
