"""`learn` on ASlib's recorded runs of real solvers, in memory, over each scenario's ten folds.

python -m tests.benchmarks.cssp.aslib FOLDER... [--baselines] [--strategy paper]

A folder has ASlib's files, gzipped. The algorithm is the one parameter, and the default is the
single best in training. The figure is the share of the PAR10 gap from that to the virtual best that
recommendations close. Features cost nothing. The baselines are untuned selectors of scikit-learn.
"""

import argparse
import csv
import gzip
import re
from functools import partial
from itertools import combinations, product
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import QuantileTransformer

from paretune.daemon.per_instance.pmlp.data import STRATEGIES
from paretune.daemon.scenario.spec import SearchOptions
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.stats.objectives import Objective
from tests.benchmarks.overhead.support import print_heading, print_row
from tests.daemon.per_instance.maps import listed, space_of
from tests.learning import learn
from tests.memory import MemoryEvaluator, run_virtually

MISSING = -512, -1024, np.inf, -np.inf  # as feature tools write it
FOREST = {"n_estimators": 50, "max_features": "sqrt", "random_state": 1}


def rows_of(path):
    with gzip.open(path, "rt") as lines:
        next(line for line in lines if line.lower().startswith("@data"))
        return [row for row in csv.reader(lines, quotechar="'") if len(row) > 1]


class Recording:
    def __init__(self, folder):
        with gzip.open(folder / "description.txt.gz", "rt") as text:
            self.cutoff = float(re.search(r"algorithm_cutoff_time: *(\S+)", text.read())[1])
        first = [row for row in rows_of(folder / "cv.arff.gz") if float(row[1]) == 1]
        self.folds = np.array([float(fold) for *_, fold in first])
        places = {name: at for at, (name, *_) in enumerate(first)}
        cells = {name: row for name, _, *row in rows_of(folder / "feature_values.arff.gz")}
        table = np.char.replace([cells[name] for name in places], "?", "nan").astype(float)
        self.features = np.where(np.isin(table, MISSING), np.nan, table)
        runs = rows_of(folder / "algorithm_runs.arff.gz")
        algorithms = sorted({run[2] for run in runs})
        self.costs = np.full((len(places), len(algorithms)), 10 * self.cutoff)
        for name, _, algorithm, seconds, status in runs:
            if status == "ok" and float(seconds) < self.cutoff:
                self.costs[places[name], algorithms.index(algorithm)] = float(seconds)

    def paid(self, select):
        """The mean cost of a selector's choices, each made without its instance's fold."""
        choices = np.empty(len(self.costs), dtype=int)
        for new in np.unique(self.folds)[:, None] == self.folds:
            choices[new] = select(self.features[~new], self.costs[~new], self.features[new])
        return self.costs[np.arange(len(choices)), choices].mean()

    def closed_gap(self, select):
        single = self.paid(lambda known, costs, new: costs.mean(axis=0).argmin())
        return (single - self.paid(select)) / (single - self.costs.min(axis=1).mean())


def by_learning(cutoff, strategy, known, costs, new):
    """With a budget for the whole table, twice."""
    space = space_of({"a": listed(costs.shape[1], default=str(costs.mean(axis=0).argmin()))})
    settings = {"deterministic": True, "options": SearchOptions(capping=False)}
    problem = Problem(space, (Objective("runtime", "par10"),), cutoff, len(costs), **settings)

    def target(values, case):
        return {"runtime": costs[case.instance, int(values["a"])]}

    async def session():
        evaluator = MemoryEvaluator(problem, target, runs=2 * costs.size)
        # The table is there from the start, which spares the time of steering.
        cases = product(space.enumerate(costs.shape[1]), map(Case, range(len(costs))))
        await run_all(evaluator, cases)
        return await learn(evaluator, known, strategy=strategy)

    return np.ravel(run_virtually(session()).recommendations(new))


def by_baseline(predict, known, costs, new):
    imputer = SimpleImputer(add_indicator=True, keep_empty_features=True).fit(known)
    known, new = (imputer.transform(rows).clip(-1e30, 1e30) for rows in (known, new))
    return np.argmin(predict(known, costs, new), axis=1)


def forests(known, costs, new):
    each = [RandomForestRegressor(**FOREST).fit(known, column).predict(new) for column in costs.T]
    return np.transpose(each)


def lost_duels(known, costs, new):
    """A forest for each pair of algorithms. The better mean breaks ties."""
    lost = np.tile(costs.mean(axis=0) / costs.max() / 1000, (len(new), 1))
    for first, second in combinations(range(costs.shape[1]), 2):
        if len(rows := np.flatnonzero(lead := costs[:, first] - costs[:, second])):
            forest = RandomForestClassifier(**FOREST)
            second_wins = forest.fit(known[rows], lead[rows] > 0, abs(lead[rows])).predict(new)
            lost[np.arange(len(new)), np.where(second_wins, second, first)] -= 1
    return lost


def all_at_once(regressor):
    return lambda known, costs, new: regressor.fit(known, costs).predict(new)


BASELINES = {
    "Forests, log": lambda known, costs, new: forests(known, np.log(costs + 0.01), new),
    "Forests": forests,
    "Pairwise forests": lost_duels,
    "Extra trees": all_at_once(ExtraTreesRegressor(200, max_features=0.33, random_state=1)),
    "k-NN": all_at_once(
        make_pipeline(
            QuantileTransformer(n_quantiles=100), KNeighborsRegressor(10, weights="distance", p=1)
        )
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--baselines", action="store_true")
    parser.add_argument("--strategy", choices=STRATEGIES, default=STRATEGIES[0])
    options = parser.parse_args()
    baselines = BASELINES if options.baselines else {}
    print_heading("Scenario", options.strategy, *baselines)
    rows = []
    for folder in options.folders:
        recording = Recording(folder)
        selectors = [partial(by_learning, recording.cutoff, options.strategy)]
        selectors += [partial(by_baseline, predict) for predict in baselines.values()]
        rows.append(list(map(recording.closed_gap, selectors)))
        print_row(folder.name, *(f"{gap:.3f}" for gap in rows[-1]))
    print_row("Mean", *(f"{gap:.3f}" for gap in np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
