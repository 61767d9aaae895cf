"""SMAC's algorithm configuration facade: a forest over ParEGO's weightings, and its intensifier."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from smac import AlgorithmConfigurationFacade as Facade
from smac import Scenario
from smac.acquisition.maximizer import LocalAndSortedRandomSearch
from smac.model.random_forest import RandomForest
from smac.multi_objective.parego import ParEGO
from smac.runhistory import TrialValue

from tests.benchmarks.real.problem import Ledger, plain


class Forest(RandomForest):
    """The same predictions, from one call per tree. SMAC's takes a task per tree and instance."""

    def predict_marginalized(self, configs):
        features = np.array(list(self._instance_features.values()))
        configs = self._impute_inactive(configs)
        rows = np.hstack([configs.repeat(len(features), 0), np.tile(features, (len(configs), 1))])
        trees = self._rf.all_trees_pred(rows).reshape(len(configs), len(features), -1).mean(axis=1)
        variances = np.maximum(trees.var(axis=1, keepdims=True), self._var_threshold)
        return trees.mean(axis=1, keepdims=True), variances


def tune(problem, seed, budgets):
    """Yields the incumbents on reaching each budget."""
    with TemporaryDirectory() as folder, problem.measurer() as measurer:
        smac, ledger = _facade(problem, seed, Path(folder)), Ledger(problem, measurer)
        for budget in budgets:
            while ledger.spent < budget:
                trial = smac.ask()
                costs, _ = ledger.run(plain(trial.config), trial.instance, trial.seed)
                smac.tell(trial, TrialValue(problem.logs(costs).tolist()), save=False)
            yield ledger.report(list(map(plain, smac.intensifier.get_incumbents())), filtered=False)


def _facade(problem, seed, folder):
    scenario = Scenario(
        problem.space(seed),
        output_directory=folder,
        objectives=problem.objectives,
        instances=problem.train,
        # SMAC's advice where there are no features: the forest can then tell instances apart.
        instance_features={name: [float(index)] for index, name in enumerate(problem.train)},
        n_trials=10**6,
        seed=seed,
    )
    return Facade(
        scenario,
        lambda config, instance, seed: None,  # never called: we ask and tell
        model=Forest(  # the facade's settings, on one thread
            scenario.configspace,
            n_trees=10,
            max_depth=20,
            max_leaf_nodes=4096,  # never reached; each tree would allocate the stock million
            instance_features=scenario.instance_features,
            n_jobs=1,
            seed=seed,
        ),
        config_selector=Facade.get_config_selector(scenario, retrain_after=4),
        multi_objective_algorithm=ParEGO(scenario),
        # A session has under a thousand runs, so the stock 2000 for each incumbent and every second
        # challenger at random would leave few for the model's proposals.
        intensifier=Facade.get_intensifier(scenario, max_config_calls=12, max_incumbents=8),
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
