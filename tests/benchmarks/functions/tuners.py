"""Each tuner returns the configurations that its user would get: the best one, or the front."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import paretune
from paretune.daemon.analysis.pick import recommended
from paretune.daemon.analysis.results import describe
from paretune.daemon.evaluation.bound_scenario import problem_of
from paretune.daemon.scenario.load import load_scenario
from paretune.daemon.search import driver
from paretune.daemon.sessions.kinds.determinism import check_determinism
from paretune.daemon.space import Space
from paretune.protocol import Budget, Home, Session, State
from paretune.protocol.launch import stop_daemon
from paretune.tui.api.scenario import (
    LONGEST_CUTOFF,
    DeclaredInstances,
    objective_tables,
    scenario_tables,
)
from paretune.tui.api.space import declare_space
from tests.memory import MemoryEvaluator, run_virtually

RUN_SECONDS = 0.002  # about what a fork costs
RUNS_PER_CONTROL = 50


def our_space(problem, seed):
    space = {}
    for name, default in problem.start(seed).items():
        space[name] = table = problem.space[name] | {"default": default}
        if "when" in table:
            table["when"] = f"{table['when'][0]} in {table['when'][1]}"
    return space


def returned(problem, session):
    points = session.front if problem.reference else [session.recommended]
    return [point.config for point in points]


def through_the_daemon(problem, trials, seed):
    """`paretune.tune` itself, in an empty home."""
    with TemporaryDirectory() as os.environ["PARETUNE_HOME"]:
        try:
            options = {"runs": trials, "seed": seed, "cores": 1, "progress": False}
            space = our_space(problem, seed)
            result = paretune.tune(problem.function, space, problem.objectives, **options)
        finally:
            stop_daemon(Home())
    return returned(problem, result.session)


def in_memory(problem, trials, seed):
    """The same session with no processes. Its control runs are only taken off the budget."""
    space, goals = declare_space(our_space(problem, seed)), objective_tables(problem.objectives)
    keys = {"function": "unused:run", "cutoff": LONGEST_CUTOFF, "deterministic": "auto"}
    tables = scenario_tables("test", space, keys, DeclaredInstances(), goals, (), None, ())
    scenario = load_scenario(tables, Path.cwd(), env={})
    task = problem_of(scenario, Space(scenario.space))

    def target(values, _):
        found = problem.function(values)
        costs = map(float, found if problem.reference else [found])
        return dict(zip(problem.objectives, costs, strict=True), runtime=RUN_SECONDS)

    async def session():
        evaluator = MemoryEvaluator(task, target, runs=trials - (trials - 1) // RUNS_PER_CONTROL)
        strategy = driver.STRATEGIES[driver.DEFAULT_STRATEGY](evaluator, seed, None)
        await check_determinism(evaluator, None, 0, seed)
        findings = await driver.Tuner(evaluator, strategy, seed).tune()
        return describe(evaluator.history, task, findings, lambda _: [], is_final=True)

    results = run_virtually(session())
    view = Session(
        session=0,
        name="",
        state=State.FINISHED,
        strategy="",
        created=0,
        budget=Budget(),
        scenario="",
        seed=seed,
        objectives=scenario.objective_infos(),
        front=results.front,
        default=results.default,
        validated=True,
    )
    view.recommended = recommended(view)
    return returned(problem, view)


def optuna_default(problem, trials, seed):
    """The sampler that `create_study` chooses, seeded. Its first trial is our default."""
    import optuna

    def objective(trial):
        config = {}
        for name, table in problem.space.items():
            if "when" in table and config[table["when"][0]] not in table["when"][1]:
                continue
            if "values" in table:
                config[name] = trial.suggest_categorical(name, table["values"])
            else:
                is_whole = isinstance(table["range"][0], int)
                suggest = trial.suggest_int if is_whole else trial.suggest_float
                config[name] = suggest(name, *table["range"], log=table.get("log", False))
        return problem.function(config)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    directions = ["minimize"] * len(problem.objectives)
    sampler = type(optuna.create_study(directions=directions).sampler)(seed=seed)
    study = optuna.create_study(directions=directions, sampler=sampler)
    study.enqueue_trial(problem.start(seed))
    study.optimize(objective, n_trials=trials)
    return [t.params for t in (study.best_trials if problem.reference else [study.best_trial])]
