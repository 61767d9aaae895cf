"""A Gibbs sampler for the surrogate of `draw.py`, with its priors.

Labels and columns are centred within each instance. That integrates out the instance's level, so
only comparisons on the same instance count as evidence.
"""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import block_diag, cho_factor, cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array
from scipy.special import log_ndtr, ndtri_exp

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.draw import Draw, Pair

_MOST_RUNS, _MOST_CELLS = 10_000, 1_500_000
_LEAST_NOISE = 0.003

# Priors. Variances are in units of that of the labels within an instance.
_SMOOTH_SHARE, _SMOOTH_RANGE = 0.85, 0.35  # of the effects of an ordered parameter's values
_PRIOR_FREEDOM = 2.0  # few, so that some parameters may matter far more than others
_LEAST_VARIANCE = 1e-5
_LOADING_VARIANCE = 0.3  # expected of all parameters together; that of their main effects is 1
_MAPPING_VARIANCE = 0.3  # of a factor's part that the features explain
_OWN_VARIANCE = 0.3  # of the rest of it
_NOISE_VARIANCE = 0.5
_PAIR_VARIANCE, _FIRST_PAIR_VARIANCE = 0.02, 0.03
_FACTORS_BY_WIDTH = ((150, 4), (400, 3), (np.inf, 1))  # the most one-hot columns, and the factors
_DEFAULT_ADVANTAGE = 0.5  # standard deviations by which a default value is expected to be better

# Which pairs of parameters get effects of their own.
_PAIR_CANDIDATES = 14  # parameters
_MOST_PAIR_COLUMNS = 300
_PAIR_SHRINKAGE = 3.0  # runs
_LEAST_PAIR_SCORE = 1.5  # standard deviations


class GibbsSampler:
    """It works on labels divided by `unit`, their spread within instances."""

    def __init__(
        self, data: TrainingData, rng: np.random.Generator, draw: Draw | None = None
    ) -> None:
        self.grid, self.rng, runs = data.grid, rng, data.runs
        self.draw = draw or _first_draw(data.grid, data.inputs, rng)
        informative = np.bincount(runs.instances, runs.solved, len(data.inputs)) > 0
        limit = min(_MOST_RUNS, _MOST_CELLS // len(data.grid.owners))
        self.runs = runs = runs.where(informative[runs.instances]).at_most(limit, rng)
        self.seen, self.rows = np.unique(runs.instances, return_inverse=True)
        self._inputs, self._all_inputs = data.inputs[self.seen], data.inputs
        entries = np.ones(runs.size), (self.rows, np.arange(runs.size))
        self._summing = csr_array(entries, shape=(len(self.seen), runs.size))
        self._counts = np.bincount(self.rows)
        self._freedom = runs.size - len(self.seen)
        spread = np.sqrt(np.sum(self._centred(runs.low) ** 2) / max(self._freedom, 1))
        self.unit = float(spread) if spread > 1e-9 else 1.0
        self.labels = runs.low / self.unit
        self.one_hot = self.grid.one_hot(runs.codes)
        self._values = self._centred(self.one_hot)
        self._value_precision = _value_precision(self.grid)

    def means(self, by_run: Floats) -> Floats:
        """By seen instance."""
        return np.asarray(((self._summing @ by_run).T / self._counts).T)

    def effects(self) -> Floats:
        """Of each run's configuration on its instance."""
        draw = self.draw
        specific = np.einsum(
            "ij,ij->i", self.one_hot @ draw.loadings, draw.factors[self.runs.instances]
        )
        return np.asarray(draw.shared_effects(self.grid, self.runs.codes) + specific)

    def choose_pairs(self) -> None:
        """Call before the first sweep, and now and then."""
        draw, codes = self.draw, self.runs.codes
        self._pairs: list[Pair] = []
        if draw.main.any():
            residuals = self._centred(self.labels - self.effects() + draw.pair_effects(codes))
            self._pairs = _interacting_pairs(self.grid, codes, residuals, draw)
        draw.pair_variances = {
            pair: draw.pair_variances.get(pair, _FIRST_PAIR_VARIANCE) for pair in self._pairs
        }
        combinations = [_pair_cells(self.grid, codes, pair) for pair in self._pairs]
        self._pair_sizes = [count for _, count in combinations]
        columns = [self._centred(np.eye(count)[cell]) for cell, count in combinations]
        self._fixed = np.hstack([self._values, *columns])
        self._fixed_gram = self._fixed.T @ self._fixed

    def sweep(self) -> None:
        self._complete_labels()
        self._draw_effects()
        self._draw_factors()
        self._draw_variances()

    def sample_effects(self, thompson_scale: Floats) -> tuple[Floats, Floats, dict[Pair, Floats]]:
        """Main effects, loadings and pair effects, with a first axis for the draws.

        A draw lies `thompson_scale` times as far from the mean as the posterior would put it.
        """
        normal = self.rng.normal(size=(len(self._mean), len(thompson_scale)))
        drawn = (
            self._mean
            + (solve_triangular(self._root, normal, check_finite=False) * thompson_scale).T
        )
        width, sizes = len(self.grid.owners), self.grid.sizes
        main, *pairs, loadings = np.split(drawn, np.cumsum([width, *self._pair_sizes]), axis=1)
        tables = {
            pair: flat.reshape(len(thompson_scale), *sizes[list(pair)])
            for pair, flat in zip(self._pairs, pairs, strict=True)
        }
        return main, loadings.reshape(len(thompson_scale), -1, width).transpose(0, 2, 1), tables

    def _centred(self, by_run: Floats) -> Floats:
        return by_run - self.means(by_run)[self.rows]

    def _complete_labels(self) -> None:
        """Draw the labels of runs that were cut short."""
        runs, noise = self.runs, np.sqrt(self.draw.noise_variance)
        if not (cut := runs.low < runs.high).any():
            return
        effects = self.effects()
        level_error = self.rng.normal(size=len(self.seen)) * noise / np.sqrt(self._counts)
        expected = (effects + (self.means(self.labels - effects) + level_error)[self.rows])[cut]
        low, high = runs.low[cut] / self.unit, runs.high[cut] / self.unit
        tail = log_ndtr((expected - low) / noise) - self.rng.exponential(size=len(low))
        self.labels[cut] = np.clip(expected - noise * ndtri_exp(tail), low, high)

    def _draw_effects(self) -> None:
        draw, grid, fixed = self.draw, self.grid, self._fixed
        factors, width = draw.factors[self.runs.instances], len(grid.owners)
        rank = factors.shape[1]
        specific = (factors[:, :, None] * self._values[:, None, :]).reshape(-1, rank * width)
        labels, noise, split = self._centred(self.labels), draw.noise_variance, fixed.shape[1]
        linear_term = np.concatenate([labels @ fixed, labels @ specific]) / noise
        main_prior = self._value_precision / draw.main_variances[grid.owners]
        linear_term[:width] += main_prior @ self._expected_main()
        # Only its upper triangle, and in place, as it has megabytes.
        precision = np.zeros((len(linear_term), len(linear_term)), order="F")
        precision[:split, :split] = self._fixed_gram.T
        precision[:split, split:] = (specific.T @ fixed).T
        precision[split:, split:] = (specific.T @ specific).T
        precision /= noise
        precision[:width, :width] += main_prior
        paired, pair_variances = np.arange(width, split), list(draw.pair_variances.values())
        precision[paired, paired] += 1 / np.repeat(pair_variances, self._pair_sizes)
        loading_prior = self._value_precision / draw.loading_variances[grid.owners]
        for start in range(split, len(linear_term), width):
            precision[start : start + width, start : start + width] += loading_prior
        self._root, _ = cho_factor(precision, overwrite_a=True, check_finite=False)
        self._mean: Floats = cho_solve((self._root, False), linear_term, check_finite=False)
        (draw.main,), (draw.loadings,), pairs = self.sample_effects(np.ones(1))
        draw.pairs = {pair: table[0] for pair, table in pairs.items()}

    def _expected_main(self) -> Floats:
        advantages = -_DEFAULT_ADVANTAGE * np.sqrt(self.draw.main_variances)[self.grid.owners]
        return np.asarray(advantages * self.grid.one_hot(self.grid.unset[None])[0])

    def _draw_factors(self) -> None:
        """First the mapping, with each instance's own part integrated out; then that part."""
        draw, inputs, rng = self.draw, self._inputs, self.rng
        rank, own = draw.factors.shape[1], draw.own_variance
        slopes = self._values @ draw.loadings
        rest = self._centred(self.labels - draw.shared_effects(self.grid, self.runs.codes))
        outer = (slopes[:, :, None] * slopes[:, None, :]).reshape(-1, rank**2)
        data_precision = (self._summing @ outer).reshape(-1, rank, rank) / draw.noise_variance
        linear_term = (self._summing @ (slopes * rest[:, None]))[:, :, None] / draw.noise_variance
        damping = np.linalg.inv(np.eye(rank) + own * data_precision)
        weights, targets = damping @ data_precision, (damping @ linear_term)[:, :, 0]
        for factor in range(rank):
            draw.mapping[:, factor] = 0
            left = targets[:, factor] - np.sum(weights[:, factor] * (inputs @ draw.mapping), axis=1)
            gram = inputs.T * weights[:, factor, factor] @ inputs
            root = cholesky(gram + np.diag(1 / draw.input_variances))
            whitened = solve_triangular(root, left @ inputs, trans="T") + rng.normal(size=len(root))
            draw.mapping[:, factor] = solve_triangular(root, whitened)
        draw.factors = self._all_inputs @ draw.mapping
        mean = damping @ (draw.factors[self.seen, :, None] + own * linear_term)
        drawn = mean + np.linalg.cholesky(own * damping) @ rng.normal(size=mean.shape)
        draw.factors[self.seen] = drawn[:, :, 0]

    def _draw_variances(self) -> None:
        draw, grid, rng = self.draw, self.grid, self.rng

        def of_effects(effects: Floats, last: Floats, expected: float) -> Floats:
            squares = np.sum(effects * (self._value_precision @ effects), axis=1)
            usual = _sample_scale(last, expected / len(last), rng)
            counts = grid.sizes * effects.shape[1]
            return _sample_variances(np.bincount(grid.owners, squares), counts, usual, rng)

        def of_all(values: Floats, usual: float, count: int) -> float:
            return float(_sample_variances(np.sum(values**2), count, usual, rng))

        main = (draw.main - self._expected_main())[:, None]
        draw.main_variances = of_effects(main, draw.main_variances, 1.0)
        draw.loading_variances = of_effects(
            draw.loadings, draw.loading_variances, _LOADING_VARIANCE
        )
        draw.pair_variances = {
            p: of_all(table, _PAIR_VARIANCE, table.size) for p, table in draw.pairs.items()
        }
        features, rank = draw.mapping.shape
        squares, counts = np.sum(draw.mapping**2, axis=1), np.full(features, rank)
        draw.input_variances = _sample_variances(squares, counts, _MAPPING_VARIANCE / features, rng)
        own = draw.factors[self.seen] - self._inputs @ draw.mapping
        draw.own_variance = of_all(own, _OWN_VARIANCE, own.size)
        residuals = self._centred(self.labels - self.effects())
        draw.noise_variance = max(of_all(residuals, _NOISE_VARIANCE, self._freedom), _LEAST_NOISE)


def _first_draw(grid: Grid, inputs: Floats, rng: np.random.Generator) -> Draw:
    width, parameters, features = len(grid.owners), len(grid.sizes), inputs.shape[1]
    rank = next(factors for most, factors in _FACTORS_BY_WIDTH if width <= most)
    mapping = rng.normal(size=(features, rank)) / np.sqrt(features)
    return Draw(
        main=np.zeros(width),
        loadings=np.zeros((width, rank)),
        pairs={},
        mapping=mapping,
        factors=inputs @ mapping,
        main_variances=np.full(parameters, 1 / parameters),
        loading_variances=np.full(parameters, _LOADING_VARIANCE / parameters),
        pair_variances={},
        input_variances=np.full(features, 1 / features),
        own_variance=_OWN_VARIANCE,
        noise_variance=_NOISE_VARIANCE,
    )


def _value_precision(grid: Grid) -> Floats:
    """The inverse correlation of one-hot columns: neighbouring ordered values act alike."""
    blocks = []
    for parameter, size in zip(grid.spec.parameters, grid.sizes, strict=True):
        correlation = np.eye(size)
        if parameter.kind != "categorical":
            steps = np.linspace(0, 1 / _SMOOTH_RANGE, size)
            smooth = np.exp(-np.square(steps[:, None] - steps) / 2)
            correlation += _SMOOTH_SHARE * (smooth - correlation)
        blocks.append(np.linalg.inv(correlation))
    return np.asarray(block_diag(*blocks))


def _sample_variances(
    squares: ArrayLike, counts: ArrayLike, usual: float, rng: np.random.Generator
) -> Floats:
    """The variance of each group of `counts` effects, from their sum of squares."""
    drawn = np.add(_PRIOR_FREEDOM * usual, squares) / rng.chisquare(np.add(_PRIOR_FREEDOM, counts))
    return np.asarray(np.maximum(drawn, _LEAST_VARIANCE))


def _sample_scale(variances: Floats, expected: float, rng: np.random.Generator) -> float:
    """The scale that the groups' variances share."""
    rate = _PRIOR_FREEDOM / 2 * np.sum(1 / variances) + 1 / expected
    return float(rng.gamma(_PRIOR_FREEDOM * len(variances) / 2 + 1) / rate)


def _pair_cells(grid: Grid, codes: Codes, pair: Pair) -> tuple[Codes, int]:
    """Each row's combination of the two values, and how many there are."""
    first, second = pair
    size = grid.sizes[second]
    return codes[:, first] * size + codes[:, second], int(grid.sizes[first] * size)


def _interacting_pairs(grid: Grid, codes: Codes, residuals: Floats, draw: Draw) -> list[Pair]:
    """Those whose combinations explain more of the residuals than chance would."""
    important = np.argsort(-(draw.main_variances + draw.loading_variances))[:_PAIR_CANDIDATES]
    scores = {}
    for pair in combinations(sorted(important.tolist()), 2):
        combination, count = _pair_cells(grid, codes, pair)
        runs, sums = np.bincount(combination), np.bincount(combination, residuals)
        by_chance = np.sum(runs / (runs + _PAIR_SHRINKAGE))
        explained = np.sum(sums**2 / (runs + _PAIR_SHRINKAGE)) / draw.noise_variance
        scores[pair] = (explained - by_chance) / np.sqrt(2 * by_chance + 1), count
    chosen, room = [], _MOST_PAIR_COLUMNS
    for pair, (score, count) in sorted(scores.items(), key=lambda item: -item[1][0]):
        if score > _LEAST_PAIR_SCORE and count <= room:
            chosen.append(pair)
            room -= count
    return chosen
