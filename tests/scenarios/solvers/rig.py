"""What is asked of every plug-in, for its tests and for `tests.benchmarks.bundled.rejections`."""

import os
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

from paretune.daemon.space import Space
from paretune.scenarios.paper import models
from tests.scenarios.targets import SOLVERS, forking, random_formula

# All that a parameter file says when nothing is tuned.
ONE_THREAD = {
    "highs": "threads = 1\n",
    "cplex": "CPLEX Parameter File Version 22.1.0.0\nCPXPARAM_Threads 1\n",
    "gurobi": "Threads 1\n",
    "cpsat": "num_workers: 1\n",
}


def small_instances(name, folder):
    """They take some search, yet only hundredths of a second."""
    if name in ("clasp", "cadical"):
        return [random_formula(folder, 120, 510)]
    if name == "cpsat":
        from paretune.scenarios.jobshop import shops

        shops.as_model(shops.generate(5, 5, 1)).export_to_file(str(folder / "shop.pbtxt"))
        return [str(folder / "shop.pbtxt")]
    for model in ("regions-20-60-2", "corridors-4-50-1"):
        (folder / f"{model}.lp").write_text("".join(models.named(model)[0]))
    return sorted(map(str, folder.glob("*.lp")))


class Rig(ExitStack):
    """A plug-in with its space for some instances."""

    def __init__(self, name, folder, instances=None):
        super().__init__()
        self.name, self.folder = name, folder
        self.instances = instances or small_instances(name, folder)
        self.solver = import_module(f"paretune.scenarios.solvers.{name}").SOLVER
        self.description = SOLVERS.describe(name, self.instances)
        self.space = Space(self.description.space())
        self.default = self.space.values(self.space.default)
        self.target = self.enter_context(forking(self.description.function))
        with patch.dict(os.environ, PYTHONPATH=str(Path(__file__).parents[3])):
            self._alone = self.enter_context(forking("tests.scenarios.solvers.alone:run"))

    def saved(self, text):
        (path := self.folder / f"parameters{self.solver.suffix}").write_text(text)
        return str(path)

    def work(self, config, seed, turn=0):
        return self.target.run(config, self.instances[turn], seed)["work"]

    def work_alone(self, text, seed, turn=0):
        """Of the solver by itself, with a parameter file of this text."""
        config = {"solver": self.name, "file": self.saved(text)}
        return self._alone.run(config, self.instances[turn], seed)["work"]

    def own_default_work(self, seed, turn=0):
        return self.work_alone(ONE_THREAD.get(self.name, ""), seed, turn)
