"""clasp on the board `queens-SIZE-FREE-NUMBER`."""

from paretune.scenarios.queens import boards
from paretune.scenarios.solvers import clasp
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result

option_file = clasp.option_file


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    board = boards.generate(*map(int, instance.split("-")[1:]))
    with written(".aspif", boards.as_aspif(board)) as path:
        queens = clasp.solve(config, path, seed).model
    if queens is None:
        return {"answer": "UNSAT"}
    return {"answer": "SAT"} if board.is_solved_by(queens) else {"status": "wrong"}
