"""Paretune, driven from outside as a user would, with a home of its own."""

import json
import os
import subprocess
from itertools import pairwise
from tempfile import TemporaryDirectory


def tune(scenario, strategy, seed, budgets, program="paretune"):
    """Yields the front at each budget, extending one session."""
    with TemporaryDirectory() as home:

        def paretune(*arguments):
            command = [program, *map(str, arguments), "--json"]
            environment = os.environ | {"PARETUNE_HOME": home}
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            if done.returncode:
                raise RuntimeError(f"{' '.join(command)}\n{done.stdout}{done.stderr[-2000:]}")
            return json.loads(done.stdout)

        options = ["--strategy", strategy, "--cores", 1, "--seed", seed, "--no-test"]
        try:
            report = paretune("run", scenario, *options, "--budget", f"{budgets[0]:g}s")
            yield report
            for reached, budget in pairwise(budgets):
                yield paretune("resume", report["session"], "--budget", f"{budget - reached:g}s")
        finally:
            paretune("daemon", "stop")
