"""Primal and dual bounds on the test instances, the default against the CSSP's choice.

python -m paretune.scenarios.hydro.table SESSION
"""

import argparse
from statistics import mean

from paretune.protocol import Client, DaemonError, RequestError
from paretune.protocol.learning import TestedInstance
from paretune.protocol.methods import GetSession

_SIDES = {"default": "default", "model": "CSSP"}


def table(tested: list[TestedInstance]) -> str:
    """In Markdown. Revenue is maximised, so a higher primal and a lower dual bound are better."""
    columns = [(metric, side) for metric in ("primal", "dual", "gap") for side in _SIDES]
    rows = [["instance", "best known", *(f"{m}, {_SIDES[side]}" for m, side in columns)]]
    rows.append(["---"] + ["--:"] * (len(columns) + 1))
    for each in tested:
        primals = [run.metrics["primal"] for run in each.runs.values() if "primal" in run.metrics]
        cells = [_cell(metric, each.runs[side].metrics.get(metric)) for metric, side in columns]
        rows.append([each.instance, _cell("primal", max(primals, default=None)), *cells])
    gaps = [mean(each.runs[side].metrics.get("gap", 100) for each in tested) for side in _SIDES]
    rows.append(["mean", *[""] * 5, *(_cell("gap", gap) for gap in gaps)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(metric: str, value: float | None) -> str:
    if value is None:
        return "none"
    return f"{value:.2f}%" if metric == "gap" else f"{value:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("session", type=int)
    session = parser.parse_args().session
    try:
        with Client.connect() as client:
            learning = client.call(GetSession(session)).learning
    except (RequestError, DaemonError) as error:
        parser.error(str(error))
    if not learning or not learning.tested:
        parser.error(f"session {session} has not learnt and tested a model")
    print(table(learning.tested))


if __name__ == "__main__":
    main()
