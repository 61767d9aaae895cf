"""Each solver by itself, given only a parameter file and a seed. They are function targets."""

import json
import re
import subprocess
import sys
from pathlib import Path


def highs(file, instance, seed):
    from highspy import Highs, HighsStatus

    solver = Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("random_seed", seed)
    assert solver.readOptions(file) == HighsStatus.kOk
    solver.readModel(instance)
    solver.run()
    return solver.getInfo().simplex_iteration_count + max(solver.getInfo().ipm_iteration_count, 0)


def scip(file, instance, seed):
    from pyscipopt import Model

    solver = Model()
    solver.hideOutput()
    solver.readProblem(instance)
    solver.readParams(file)
    solver.setParam("randomization/randomseedshift", seed)
    solver.optimize()
    return solver.getDeterministicTime()


def cplex(file, instance, seed):
    from cplex import Cplex

    solver = Cplex()
    solver.set_results_stream(None)
    solver.set_log_stream(None)
    solver.read(instance)
    solver.parameters.read_file(file)
    solver.parameters.randomseed.set(seed)
    start = solver.get_dettime()
    solver.solve()
    return solver.get_dettime() - start


def gurobi(file, instance, seed):
    from gurobipy import Env, read

    model = read(instance, Env(params={"OutputFlag": 0}))
    model.read(file)
    model.Params.Seed = seed
    model.optimize()
    return model.Work


def cpsat(file, instance, seed):
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    assert model.proto.parse_text_format(Path(instance).read_text())
    assert solver.parameters.parse_text_format(Path(file).read_text())
    solver.parameters.random_seed = seed
    solver.solve(model)
    return solver.deterministic_time


def clasp(file, instance, seed):
    own = [f"--configuration={file}"] if Path(file).read_text() else []
    words = ["--mode=clasp", "--outf=2", "--stats", f"--seed={seed}", *own, instance]
    run = subprocess.run([sys.executable, "-m", "clingo", *words], capture_output=True)
    return json.loads(run.stdout)["Stats"]["Core"]["Conflicts"]


def cadical(file, instance, seed):
    words = [*Path(file).read_text().split(), f"--seed={seed}", instance]
    run = subprocess.run(["cadical", *words], capture_output=True, text=True)
    return int(re.search(r"^c conflicts: +(\d+)", run.stdout, re.MULTILINE)[1])


def run(config, instance, seed, cutoff):
    return {"work": globals()[config["solver"]](config["file"], instance, seed)}
