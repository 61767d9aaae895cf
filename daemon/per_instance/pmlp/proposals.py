"""The next training runs: Thompson sampling from the surrogate, under caps."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp.data import Task
from paretune.daemon.per_instance.pmlp.draw import Draw, Pair
from paretune.daemon.per_instance.pmlp.gibbs import Chain

_WARM_SWEEPS, _COLD_SWEEPS = 4, 12
_RUNS_PER_INSTANCE = 5  # at which further instances come into use
_CHANGES = 8  # tries to turn a run that is known already into a new one


class Role(NamedTuple):
    share: float
    is_single: bool  # it seeks the best configuration for all instances
    heat: float  # how much of the posterior's doubt it acts on
    whim: float  # how much of the prior's, so that runs on one instance keep differing


_ROLES = (
    Role(0.15, True, 0.0, 0.0),
    Role(0.1, True, 1.0, 0.2),
    Role(0.3, False, 1.0, 0.0),
    Role(0.3, False, 1.0, 0.3),
    Role(0.15, False, 1.0, 0.7),
)


def propose(
    task: Task, draw: Draw | None, count: int, steered: bool, rng: np.random.Generator
) -> tuple[Draw, Codes, Codes, Floats]:
    """The surrogate's new state, and instances, configurations and time caps for the runs."""
    chain, grid, runs = Chain(task, task.runs, rng, draw), task.grid, task.runs
    for sweep in range(_WARM_SWEEPS if draw else _COLD_SWEEPS):
        if sweep % _WARM_SWEEPS == 0:
            chain.choose_pairs()
        chain.sweep()
    instances = _instances(task, count, rng)
    roles = np.array(_ROLES)[rng.choice(len(_ROLES), count, p=[role.share for role in _ROLES])]
    best = np.full(len(task.inputs), np.inf)
    np.minimum.at(best, runs.instances[runs.solved], runs.seconds[runs.solved])
    # The first run on an instance has no cap, so it takes no risks.
    roles[~np.isin(instances, runs.instances), 2:] = 0
    is_single, heat, whim = roles[:, 1] > 0, roles[:, 2], roles[:, 3]
    codes = _favourites(task, chain, instances, is_single, heat, whim)
    if not steered:
        codes = _changed(grid, codes, np.ones(count), rng)
    codes, fresh = _made_new(task, instances, codes, rng)
    slack = np.exp(np.clip(3 * chain.unit * np.sqrt(chain.draw.noise_variance), 1.1, 2.0))
    caps = slack * (best[instances] + 0.1 * task.goal.unit) * np.where(is_single, 3, 1)
    kept = grid.settle(codes).legal & (fresh | (not task.deterministic))
    return chain.draw, instances[kept], codes[kept], caps[kept]


def _instances(task: Task, count: int, rng: np.random.Generator) -> Codes:
    """Some new ones, and otherwise those that have had few runs, are quick and can be solved."""
    runs, total = task.runs, len(task.inputs)
    tried = np.bincount(runs.instances, minlength=total)
    seen, unseen = np.flatnonzero(tried), task.order[tried[task.order] == 0]
    wanted = (runs.size + count) // _RUNS_PER_INSTANCE - len(seen)
    if not len(seen):
        return np.resize(unseen, count)
    new = unseen[: np.clip(wanted, 0, count // 2)]
    seconds = np.bincount(runs.instances, runs.seconds)[seen] / tried[seen] + 1e-9
    solvable = np.bincount(runs.instances, runs.solved)[seen] > 0
    usual = np.median(seconds[solvable] if solvable.any() else seconds)
    due = np.minimum(1, np.sqrt(usual / seconds)) * np.where(solvable, 1, 0.5)
    odds = (due / tried[seen]) ** 2
    chosen = np.concatenate([new, rng.choice(seen, count - len(new), p=odds / odds.sum())])
    return rng.permutation(chosen)


def _favourites(
    task: Task, chain: Chain, instances: Codes, is_single: Flags, heat: Floats, whim: Floats
) -> Codes:
    draw, grid, rng = chain.draw, task.grid, chain.rng
    # Only what features reveal of the traits: a choice that knew more would bias the labels.
    known = task.inputs @ draw.mapping
    traits = known[instances]
    if len(chain.seen):
        stakes = np.abs(task.goal.costs(chain.means(chain.runs.low))) + task.goal.unit
        traits[is_single] = stakes @ draw.traits[chain.seen] / stakes.sum()
    traits += whim[:, None] * known.std(axis=0) * rng.normal(size=traits.shape)
    main, tastes, pairs = chain.sample_effects(heat)
    whims = whim[:, None] * np.sqrt(draw.main_variances)[grid.owners] * rng.normal(size=main.shape)
    return _minimise(grid, main + np.einsum("ijk,ik->ij", tastes, traits) + whims, pairs)


def _minimise(grid: Grid, effects: Floats, pairs: dict[Pair, Floats]) -> Codes:
    """Coordinate descent from the default, on a model of its own for each row."""
    rows = np.arange(len(effects))
    codes = np.tile(grid.codes(grid.space.default), (len(rows), 1))
    for with_pairs in (False, True, True) if pairs or grid.ruled else (False,):
        for at in grid.rules.order:
            by_value = effects[:, grid.columns(at)].copy()
            for (first, second), table in pairs.items() if with_pairs else ():
                if at == first:
                    by_value += table[rows, :, codes[:, second]]
                elif at == second:
                    by_value += table[rows, codes[:, first]]
            moved = codes.copy()
            moved[:, at] = by_value.argmin(axis=1)
            codes = _if_legal(grid, moved, codes) if at in grid.ruled else moved
    return codes


def _if_legal(grid: Grid, wanted: Codes, otherwise: Codes) -> Codes:
    codes, _, legal = grid.apply_rules(wanted)
    return np.where(legal[:, None], codes, otherwise)


def _changed(grid: Grid, codes: Codes, rates: Floats, rng: np.random.Generator) -> Codes:
    redrawn = rng.random(codes.shape) < rates[:, None]
    return _if_legal(grid, np.where(redrawn, grid.random(rng, len(codes)), codes), codes)


def _made_new(
    task: Task, instances: Codes, codes: Codes, rng: np.random.Generator
) -> tuple[Codes, Flags]:
    """Runs that are known or proposed already, changed more and more; and which are now new."""
    done = task.runs.where(~task.runs.capped)
    taken = {row.tobytes() for row in np.column_stack([done.instances, done.codes])}
    codes, fresh = codes.copy(), np.zeros(len(codes), dtype=bool)
    for rate in np.geomspace(min(1.5 / codes.shape[1], 1), 1, _CHANGES):
        allowed = task.grid.settle(codes).legal
        for row in np.flatnonzero(allowed & ~fresh):
            key = np.append(instances[row], codes[row]).tobytes()
            fresh[row] = key not in taken
            taken.add(key)
        codes = _changed(task.grid, codes, np.where(fresh, 0, rate), rng)
    return codes, fresh
