"""Answers one of the daemon's questions about solver plug-ins, in the Python that will run them.

Standard input holds a JSON object: the `question`, which is a function below, and its arguments.
Standard output gets one with the `answer`, or with an `error` for the user, or, if there is no
solver of that name, with those that are `known`.
"""

import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import asdict
from importlib.metadata import entry_points
from multiprocessing import get_context
from typing import Any

from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Solver

GROUP = "paretune.solvers"
_SAMPLE_FILES = 20  # that are read to learn the class of the models,
_SAMPLE_BYTES = 2**24  # or as many as reach this size


def survey(files: list[str]) -> list[dict[str, Any]]:
    """Every plug-in, and which of the files it reads. Their libraries may not share a process."""
    found = []
    for name in _names():
        with ProcessPoolExecutor(1, get_context("fork")) as pool:
            try:
                found.append(pool.submit(_surveyed, name, files).result())
            except BrokenExecutor:
                found.append({"name": name, "install": f"The plug-in {name} crashes"})
    return found


def readable(name: str, files: list[str]) -> list[str]:
    return list(filter(_load(name).reads, files))


def describe(name: str, files: list[str]) -> dict[str, Any]:
    solver = _load(name)
    prior = json.loads(solver.prior.read_bytes()) if solver.prior else {}
    return {
        **_facts(name, solver),
        "function": f"{solver.run.__module__}:{solver.run.__name__}",
        "features": solver.features,
        "starts": [*prior.get("starts", []), *map(dict, solver.starts)],
        "experiences": prior.get("experiences", []),
        "space_files": [os.path.realpath(path) for path in solver.space],
        "stopping_file": solver.stopping and os.path.realpath(solver.stopping),
        "options": [asdict(option) for option in solver.options(list(_sample(files)))],
    }


def export(name: str, configs: list[Config]) -> list[dict[str, Any]]:
    solver = _load(name)
    return [
        {"options": dict(own), "arguments": solver.arguments(own), "file": solver.write(own)}
        for own in map(solver.settings, configs)
    ]


def needed(name: str, config: Config) -> str:
    solver = _load(name)
    settings = solver.settings(config)
    return solver.write({} if settings == solver.settings({}) else settings)


def read(name: str, path: str) -> Config:
    """Without the one thread, which every run has anyway."""
    return {
        key: value
        for key, value in _load(name).read(path).items()
        if (key, value) != ("threads", 1)
    }


def reread(name: str, settings: Config) -> Config:
    solver = _load(name)
    with written(solver.suffix, [solver.write(settings)]) as path:
        return read(name, path)


def _names() -> list[str]:
    return sorted(entry_points(group=GROUP).names)


def _load(name: str) -> Solver:
    solver: Solver = entry_points(group=GROUP)[name].load()
    return solver


def _facts(name: str, solver: Solver) -> dict[str, Any]:
    fields = ("description", "version", "suffix", "randomised", "threaded", "anytime")
    return {"name": name, **{field: getattr(solver, field) for field in fields}}


def _surveyed(name: str, files: list[str]) -> dict[str, Any]:
    try:
        solver = _load(name)
        reads = list(filter(solver.reads, files))
    except ImportError as error:
        return {"name": name, "install": str(error)}
    except Exception as error:  # one broken plug-in must not hide the others
        return {"name": name, "install": f"The plug-in {name} fails: {error!r}"}
    return {**_facts(name, solver), "reads": reads, "preference": solver.preference}


def _sample(files: Sequence[str]) -> Iterator[str]:
    size, stride = 0, max(1, -(-len(files) // _SAMPLE_FILES))
    for file in filter(os.path.isfile, files[::stride]):
        yield file
        if (size := size + os.path.getsize(file)) > _SAMPLE_BYTES:
            return


def main() -> None:
    questions: list[Callable[..., object]] = [
        survey,
        readable,
        describe,
        export,
        needed,
        read,
        reread,
    ]
    arguments = json.load(sys.stdin)
    ask = {each.__name__: each for each in questions}[arguments.pop("question")]
    with open(os.dup(1), "w", encoding="utf-8") as stdout:
        os.dup2(2, 1)  # solvers print banners
        reply: dict[str, object]
        try:
            if "name" in arguments and arguments["name"] not in _names():
                reply = {"known": _names()}
            else:
                reply = {"answer": ask(**arguments)}
        except (ImportError, OSError, ValueError) as error:
            reply = {"error": str(error)}
        json.dump(reply, stdout)


if __name__ == "__main__":
    main()
