"""The next training runs, under caps: starts, neighbours' bests, and Thompson sampling."""

from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.draw import Draw, minimise
from paretune.daemon.per_instance.pmlp.gibbs import GibbsSampler
from paretune.daemon.per_instance.scaling import squared_distances

_WARM_SWEEPS, _COLD_SWEEPS = 4, 12
_RUNS_PER_INSTANCE = 5  # at which further instances come into use
_CAP_DEVIATIONS = 3.0  # of noise, by which a run may be slower than its instance's best
_LOG_CAP_SLACK = (1.1, 2.0)  # the least and the most that this comes to
_SINGLE_CAP_FACTOR = 3  # a configuration for all instances need not be near the best on each
_UNSOLVED_WEIGHT = 0.5  # of an instance that no run has solved, when instances are drawn
_CHANGE_TRIES = 8  # to turn a run that is known already into a new one
_FIRST_CHANGES = 1.5  # parameters that the first try redraws
_BORROWED_SHARES = (0.1, 0.65)  # of the runs, as they go from plenty to scarce
_NEAREST_CHANCE = 0.5  # that the nearest neighbour lends, and if not, the next
_START_SHARE, _START_INSTANCES = 0.6, 16  # of a round, until each start has run on so many


class ProposalKind(NamedTuple):
    share: float
    is_single: bool  # it seeks the best configuration for all instances
    thompson_scale: float  # of its draw from the posterior; 0 takes the mean
    prior_scale: float  # of a draw from the prior, so that runs on one instance keep differing
    # What each change must promise where runs are scarce, in spreads of the labels. Most changes
    # to a real solver do harm, and of many at once none can be told from the rest.
    price: float


_PROPOSAL_KINDS = (
    ProposalKind(0.15, True, 0.0, 0.0, 0.2),
    ProposalKind(0.1, True, 1.0, 0.2, 0.5),
    ProposalKind(0.3, False, 1.0, 0.0, 0.5),
    ProposalKind(0.3, False, 1.0, 0.3, 0.2),
    ProposalKind(0.15, False, 1.0, 0.7, 0.0),
)


def propose(
    data: TrainingData, draw: Draw | None, starts: Codes, count: int, rng: np.random.Generator
) -> tuple[Draw, Codes, Codes, Floats]:
    """The surrogate's new state, and the runs: instances, configurations and cap factors.

    A cap factor says how many times as long as the best on its instance a run may take.
    """
    sampler, grid, runs = GibbsSampler(data, rng, draw), data.grid, data.runs
    for sweep in range(_WARM_SWEEPS if draw else _COLD_SWEEPS):
        if sweep % _WARM_SWEEPS == 0:
            sampler.choose_pairs()
        sampler.sweep()
    instances = _instances(data, count, rng)
    kinds = np.array(_PROPOSAL_KINDS)[
        rng.choice(len(_PROPOSAL_KINDS), count, p=[kind.share for kind in _PROPOSAL_KINDS])
    ]
    # The first run on an instance has no cap, so it takes no risks.
    is_first = ~np.isin(instances, runs.instances[~runs.capped])
    kinds[is_first, 2:4] = 0
    # Where all has failed so far, small steps are in vain.
    limit = data.cutoff if data.labelling.clock else np.inf
    is_stuck = ~is_first & (data.best_seconds()[instances] >= limit)
    kinds[is_stuck] = _PROPOSAL_KINDS[-1]
    is_single = kinds[:, 1] > 0
    codes = _thompson_choices(data, sampler, instances, is_single, *kinds[:, 2:].T)
    if data.strategy == "steered":
        borrows = rng.random(count) < np.interp(data.scarcity, (0, 1), _BORROWED_SHARES)
        if runs.solved.any():
            codes[borrows] = _borrowed(data, instances[borrows], rng)
        is_start = _put_in_starts(data, starts, instances, codes, np.flatnonzero(~is_first))
        is_single &= ~(borrows | is_start)
    else:
        codes = _changed(grid, codes, np.ones(count), rng)
    codes, fresh = _made_new(data, instances, codes, rng)
    margin = _CAP_DEVIATIONS * sampler.unit * np.sqrt(sampler.draw.noise_variance)
    slack = np.exp(np.clip(margin, *_LOG_CAP_SLACK))
    cap_factors = slack * np.where(is_single, _SINGLE_CAP_FACTOR, 1)
    kept = grid.settle(codes).legal & (fresh | (not data.deterministic))
    return sampler.draw, instances[kept], codes[kept], cap_factors[kept]


def _instances(data: TrainingData, count: int, rng: np.random.Generator) -> Codes:
    """Some new ones, and otherwise those that have had few runs, are quick and can be solved."""
    total = len(data.order)
    runs = data.runs.where(data.runs.instances < total)  # others were made elsewhere
    tried = np.bincount(runs.instances, minlength=total)
    seen, unseen = np.flatnonzero(tried), data.order[tried[data.order] == 0]
    wanted = (runs.size + count) // _RUNS_PER_INSTANCE - len(seen)
    if not len(seen):
        return np.resize(unseen, count)
    new = unseen[: np.clip(wanted, 0, count // 2)]
    seconds = np.bincount(runs.instances, runs.seconds)[seen] / tried[seen] + 1e-9
    solvable = np.bincount(runs.instances, runs.solved)[seen] > 0
    usual = np.median(seconds[solvable] if solvable.any() else seconds)
    due = np.minimum(1, np.sqrt(usual / seconds)) * np.where(solvable, 1, _UNSOLVED_WEIGHT)
    weights = (due / tried[seen]) ** 2
    chosen = np.concatenate([new, rng.choice(seen, count - len(new), p=weights / weights.sum())])
    return rng.permutation(chosen)


def _thompson_choices(
    data: TrainingData,
    sampler: GibbsSampler,
    instances: Codes,
    is_single: Flags,
    thompson_scale: Floats,
    prior_scale: Floats,
    price: Floats,
) -> Codes:
    draw, grid, rng = sampler.draw, data.grid, sampler.rng
    # Only what features reveal of the factors: a choice that knew more would bias the labels.
    known = data.inputs @ draw.mapping
    factors = known[instances]
    if len(sampler.seen):
        stakes = np.abs(data.labelling.costs(sampler.means(sampler.runs.low))) + data.labelling.unit
        factors[is_single] = stakes @ draw.factors[sampler.seen] / stakes.sum()
    factors += prior_scale[:, None] * known.std(axis=0) * rng.normal(size=factors.shape)
    main, loadings, pairs = sampler.sample_effects(thompson_scale)
    jitter = (
        prior_scale[:, None]
        * np.sqrt(draw.main_variances)[grid.owners]
        * rng.normal(size=main.shape)
    )
    prices = data.scarcity * price[:, None] * (1 - grid.one_hot(grid.unset[None]))
    return minimise(
        grid, main + np.einsum("ijk,ik->ij", loadings, factors) + jitter + prices, pairs
    )


def _borrowed(data: TrainingData, instances: Codes, rng: np.random.Generator) -> Codes:
    """What did best on a neighbour of each. It spreads gains that the surrogate cannot express."""
    solved = data.runs.where(data.runs.solved)
    solved = solved.where(np.argsort(solved.high, kind="stable"))
    known, bests = np.unique(solved.instances, return_index=True)
    gaps = squared_distances(data.inputs[instances], data.inputs[known])
    ranks = np.minimum(rng.geometric(_NEAREST_CHANCE, len(instances)), len(known)) - 1
    chosen = np.argsort(gaps, axis=1)[np.arange(len(instances)), ranks]
    return np.asarray(solved.codes[bests[chosen]])


def _put_in_starts(
    data: TrainingData, starts: Codes, instances: Codes, codes: Codes, rows: Codes
) -> Flags:
    """Gives some of the rows to the starts that are short of runs, and says which."""
    runs, is_start = data.runs, np.zeros(len(codes), dtype=bool)
    starts = starts[data.grid.settle(starts).legal]
    tried = [set(runs.instances[(runs.codes == start).all(axis=1)].tolist()) for start in starts]
    enough = min(_START_INSTANCES, len(data.order))
    for row in rows[: int(_START_SHARE * len(codes))]:
        due = [(len(t), at) for at, t in enumerate(tried) if instances[row] not in t]
        if due and min(due)[0] < enough:
            _, at = min(due)
            codes[row], is_start[row] = starts[at], True
            tried[at].add(instances[row])
    return is_start


def _changed(grid: Grid, codes: Codes, rates: Floats, rng: np.random.Generator) -> Codes:
    redrawn = rng.random(codes.shape) < rates[:, None]
    return grid.if_legal(np.where(redrawn, grid.random(rng, len(codes)), codes), codes)


def _made_new(
    data: TrainingData, instances: Codes, codes: Codes, rng: np.random.Generator
) -> tuple[Codes, Flags]:
    """Runs that are known or proposed already, changed more and more; and which are now new."""
    done = data.runs.where(~data.runs.capped)
    taken = {row.tobytes() for row in np.column_stack([done.instances, done.codes])}
    codes, fresh = codes.copy(), np.zeros(len(codes), dtype=bool)
    for rate in np.geomspace(min(_FIRST_CHANGES / codes.shape[1], 1), 1, _CHANGE_TRIES):
        allowed = data.grid.settle(codes).legal
        for row in np.flatnonzero(allowed & ~fresh):
            key = np.append(instances[row], codes[row]).tobytes()
            fresh[row] = key not in taken
            taken.add(key)
        codes = _changed(data.grid, codes, np.where(fresh, 0, rate), rng)
    return codes, fresh
