"""SMAC's algorithm configuration facade, on the log of capped costs."""

from pathlib import Path
from tempfile import TemporaryDirectory

import ConfigSpace
import numpy as np
from smac import AlgorithmConfigurationFacade as Facade
from smac import Scenario
from smac.acquisition.maximizer import LocalAndSortedRandomSearch
from smac.model.random_forest import RandomForest
from smac.multi_objective.parego import ParEGO
from smac.runhistory import TrialValue

from paretune.daemon.inputs import InputError
from paretune.daemon.search.problem import Case
from tests.benchmarks.real.tuners.conditions import as_memberships
from tests.benchmarks.real.tuners.ledger import Ledger

_CASES = 8  # at most for a configuration; the stock 2000 would leave few runs for challengers
_CAP_FACTOR = 2  # times the least time on the case


class _Forest(RandomForest):
    """The same predictions, from one call per tree. SMAC's takes a task per tree and instance."""

    def predict_marginalized(self, configs):
        features = np.array(list(self._instance_features.values()))
        configs = self._impute_inactive(configs)
        rows = np.hstack([configs.repeat(len(features), 0), np.tile(features, (len(configs), 1))])
        trees = self._rf.all_trees_pred(rows).reshape(len(configs), len(features), -1).mean(axis=1)
        variances = np.maximum(trees.var(axis=1, keepdims=True), self._var_threshold)
        return trees.mean(axis=1, keepdims=True), variances


def tune(solves, budget, seed):
    ledger, least = Ledger(solves, seed), {}
    cases = ledger.cases(_CASES)
    with TemporaryDirectory() as folder:
        smac = _facade(solves, seed, Path(folder))
        while ledger.spent < budget:
            trial = smac.ask()
            case: Case = cases[int(trial.instance)]
            costs = np.full(len(solves.problem.objectives), 100 * solves.problem.cutoff)
            if config := _config(solves.space, trial.config):
                is_incumbent = trial.config in smac.intensifier.get_incumbents()
                cap = None if is_incumbent else least.get(case, 5 * solves.seconds)
                costs, is_exact = ledger.run(config, case, cap)
                if is_exact and is_incumbent and not ledger.is_front:
                    least[case] = _CAP_FACTOR * costs[0]
            logs = np.log(costs).tolist()
            smac.tell(trial, TrialValue(logs if ledger.is_front else logs[0]), save=False)
        return [_config(solves.space, each) for each in smac.intensifier.get_incumbents()]


def _config(space, configuration):
    try:
        return space.config({name: np.asarray(v).item() for name, v in configuration.items()})
    except InputError:
        return None


def _config_space(space, seed):
    result = ConfigSpace.ConfigurationSpace(seed=seed)
    for p in space.parameters:
        if p.is_numeric:
            kind = ConfigSpace.Integer if p.kind == "integer" else ConfigSpace.Float
            result.add(kind(p.name, (p.low, p.high), default=p.default, log=p.log))
        else:
            ordered = p.kind == "ordinal"
            result.add(
                ConfigSpace.Categorical(p.name, p.values, default=p.default, ordered=ordered)
            )
    for child in (p for p in space.parameters if p.condition):
        result.add(
            as_memberships(
                space,
                child.condition,
                lambda parts: ConfigSpace.AndConjunction(*parts),
                lambda parts: ConfigSpace.OrConjunction(*parts),
                lambda parent, values, child=child: ConfigSpace.InCondition(
                    result[child.name], result[parent.name], values
                ),
            )
        )
    return result


def _facade(solves, seed, folder):
    objectives = [each.name for each in solves.problem.objectives]
    scenario = Scenario(
        _config_space(solves.space, seed),
        output_directory=folder,
        objectives=objectives if len(objectives) > 1 else "cost",
        deterministic=True,  # its instances are our pairs of an instance and a seed
        instances=list(map(str, range(_CASES))),
        # SMAC's advice where there are no features: the forest can then tell instances apart.
        instance_features={str(at): [float(at)] for at in range(_CASES)},
        n_trials=10**6,
        seed=seed,
    )
    return Facade(
        scenario,
        lambda config, instance, seed: None,  # never called: we ask and tell
        model=_Forest(  # the facade's settings, on one thread
            scenario.configspace,
            n_trees=10,
            max_depth=20,
            max_leaf_nodes=4096,  # never reached; each tree would allocate the stock million
            instance_features=scenario.instance_features,
            n_jobs=1,
            seed=seed,
        ),
        config_selector=Facade.get_config_selector(scenario, retrain_after=6),
        multi_objective_algorithm=ParEGO(scenario) if len(objectives) > 1 else None,
        intensifier=Facade.get_intensifier(scenario, max_config_calls=_CASES, max_incumbents=6),
        # The stock half of all challengers at random would waste so small a budget.
        random_design=Facade.get_random_design(scenario, probability=0.2),
        # Smaller than stock, to hold down SMAC's own CPU time, which its budget does not pay for.
        acquisition_maximizer=LocalAndSortedRandomSearch(
            scenario.configspace,
            challengers=500,
            local_search_iterations=3,
            max_steps=30,
            seed=seed,
        ),
        logging_level=40,
        overwrite=True,
    )
