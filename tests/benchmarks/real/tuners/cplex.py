"""CPLEX's own tuner, which stops when it has tried what it has in mind."""

from paretune.scenarios.solvers.cplex import model, options
from paretune.scenarios.solvers.files import unpacked
from tests.benchmarks.real.solves import SECONDS_PER_WORK

_MODELS = 10  # of a family


def tuned(solves, seed):
    """The values that it has changed, and the seconds that it took by CPLEX's ticks."""
    rate, files = SECONDS_PER_WORK["cplex"], [each.name for each in solves.scenario.train]
    with model.silent() as cplex:
        options.apply(cplex, {"tune.dettimelimit": solves.problem.cutoff / rate})
        fixed = [(cplex.parameters.threads, 1), (cplex.parameters.randomseed, seed)]
        start = cplex.get_dettime()
        if len(files) > 1:
            cplex.parameters.tune_problem_set(files[seed:][:_MODELS], None, fixed)
        else:
            with unpacked(files[0]) as path:
                cplex.parameters.tune_problem_set([path], None, fixed)
        changed = cplex.parameters.get_changed()
        seconds = rate * (cplex.get_dettime() - start)
    values = {repr(each).removeprefix("parameters."): value for each, value in changed}
    ours = "threads", "randomseed", "tune.dettimelimit", "read.datacheck"
    return {name: value for name, value in values.items() if name not in ours}, seconds
