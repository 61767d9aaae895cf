"""irace with capping, from the default. `Rscript` must be on PATH, with the package irace."""

from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryDirectory

from paretune.daemon.inputs import InputError
from tests.benchmarks.real.tuners.conditions import as_memberships
from tests.benchmarks.real.tuners.ledger import Ledger

_CASES = 30
_BOUND_SOLVES = 3
# Its stock numbers of iterations and survivors grow with the space, and so small a budget is then
# refused. Names are numbered and listed values marked, as it is strict about both.
_SCRIPT = """\
suppressMessages(library(irace))
given <- as.numeric(commandArgs(TRUE)); replies <- file("stdin", "r")
say <- function(word, ...) cat(word, ..., "\\n", file = stderr())
values <- function(row) sapply(row[grep("^p[0-9]+$", names(row))], as.character)
run <- function(experiment, scenario) {
    say("run", experiment$instance, experiment$bound, values(experiment$configuration))
    reply <- as.numeric(strsplit(readLines(replies, 1), " ")[[1]])
    list(cost = reply[1], time = reply[2])
}
elites <- irace(list(
    parameters = readParameters("space.txt", digits = 6), configurationsFile = "default.txt",
    targetRunner = run, instances = seq_len(given[4]), deterministic = TRUE, seed = given[3],
    maxTime = given[1], capping = TRUE, boundMax = given[2], boundDigits = 4, boundPar = 1,
    nbIterations = 3, minNbSurvival = 2, firstTest = 2, mu = 2, budgetEstimation = 0.05,
    minMeasurableTime = 0.0001, quiet = TRUE, logFile = ""
))
say("best", values(elites[1, ]))
"""


def tune(solves, budget, seed):
    """It counts in solves of the default, since it wants a whole number as its budget."""
    space, ledger, unit = solves.space, Ledger(solves, seed), solves.seconds
    cases, bound = ledger.cases(_CASES), min(_BOUND_SOLVES, solves.problem.cutoff / unit)
    is_gap = solves.task.kind == "gap"  # every run takes the cutoff, so no cap applies
    script = _SCRIPT.replace("capping = TRUE, boundMax = given[2],", "") if is_gap else _SCRIPT
    with TemporaryDirectory() as folder:
        _write_inputs(space, script, Path(folder))
        words = map(str, [round(budget / unit), bound, seed, _CASES])
        pipes = {"stdin": PIPE, "stderr": PIPE, "text": True, "cwd": folder}
        with Popen(["Rscript", "tune.R", *words], **pipes) as irace:
            messages = []
            for line in irace.stderr:
                word, *rest = line.split() or [""]
                if word == "best":
                    return [_config(space, rest) or space.default]
                if word != "run":
                    messages.append(line)
                    continue
                cap = bound if is_gap else float(rest[1])
                cost = seconds = cap
                if config := _config(space, rest[2 - is_gap :]):
                    before = ledger.spent
                    costs, _ = ledger.run(config, cases[int(rest[0]) - 1], cap * unit)
                    seconds = min((ledger.spent - before) / unit, cap)
                    cost = costs[0] / unit if is_gap else min(costs[0] / unit, cap)
                print(cost, seconds, file=irace.stdin, flush=True)
    raise RuntimeError("".join(messages))


def _config(space, words):
    """None if it is forbidden."""
    pairs = zip(space.parameters, words, strict=True)
    try:
        return space.config({p.name: _value(p, word) for p, word in pairs if word != "NA"})
    except InputError:
        return None


def _value(parameter, word):
    if not parameter.is_numeric:
        return word.removeprefix("v")
    return min(max(float(word), parameter.low), parameter.high)


def _write_inputs(space, script, folder):
    def listed(values):
        return ", ".join(f'"v{value}"' for value in values)

    rows = []
    for at, each in enumerate(space.parameters):
        domain = f"{each.low}, {each.high}" if each.is_numeric else listed(each.values)
        rows.append(f'p{at} "" {each.kind[0]}{",log" * each.log} ({domain})')
        if each.condition:
            rows[-1] += " | " + as_memberships(
                space,
                each.condition,
                " & ".join,
                " | ".join,
                lambda parent, values: f"p{space.index[parent.name]} %in% c({listed(values)})",
            )
    names = " ".join(f"p{at}" for at in range(len(rows)))
    default = " ".join(
        "NA" if value is None else str(value) if each.is_numeric else listed([value])
        for each, value in zip(space.parameters, space.default, strict=True)
    )
    (folder / "space.txt").write_text("\n".join(rows) + "\n")
    (folder / "default.txt").write_text(f"{names}\n{default}\n")
    (folder / "tune.R").write_text(script)
