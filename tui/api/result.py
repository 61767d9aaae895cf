"""What a session found, as plain Python values."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import msgspec
from click import unstyle

from paretune.protocol import Client, Session
from paretune.protocol.methods import MOST_LISTED_RUNS, ListRuns, Pick
from paretune.protocol.runs import Run, Value
from paretune.protocol.sessions import Costs, Point
from paretune.tui.api.adapter import with_objects
from paretune.tui.api.notebook import result_html
from paretune.tui.api.solver_options import for_library
from paretune.tui.api.space import Config, Objects
from paretune.tui.views.front import members
from paretune.tui.views.sessions import details

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Row: TypeAlias = dict[str, Any]

_TEXT_WIDTH = 100


class Result:
    """A session as it stood when it was read. It needs no daemon from then on."""

    def __init__(
        self, session: Session, runs: Sequence[Run], objects: Objects, options: Mapping[str, Value]
    ) -> None:
        self.session = session
        """Everything that the daemon reports. `session.session` is its number."""
        self._runs, self._objects, self._options = runs, objects, options

    @classmethod
    def read(cls, client: Client, session: Session, objects: Objects | None = None) -> Self:
        options: dict[str, Value] = {}
        if session.solver and session.recommended:
            options = msgspec.json.decode(
                client.call(Pick(session=session.session, format="json")).text
            )
        return cls(
            session, list(_newest_first(client, session.session))[::-1], objects or {}, options
        )

    @property
    def number(self) -> int:
        """For `open_session`, `resume` and the command line."""
        return self.session.session

    @property
    def best(self) -> Config:
        """The recommended configuration. It is the default if nothing else is safe.

        Of a known solver, it holds the options to set, as the solver's library takes them.
        """
        if not self.session.recommended:
            raise ValueError(f"session {self.number} recommends nothing. {self.verdict}".strip())
        if self.session.solver:
            return for_library(self.session.solver, self._options)
        return with_objects(self.session.recommended.config, self._objects)

    @property
    def beats_default(self) -> bool:
        """Whether fresh runs have shown that `best` does."""
        return bool(self.session.recommended and self.session.recommended.beats_default)

    @property
    def verdict(self) -> str:
        return self.session.verdict

    @property
    def front(self) -> list[Row]:
        """A row for each of the best trade-offs, sorted by the first objective."""
        return self._point_rows(dict(enumerate(self.session.front, 1)))

    @property
    def default(self) -> Row | None:
        """Like a row of `front`, once the default has run."""
        point = self.session.default
        return self._point_rows({"default": point})[0] if point else None

    @property
    def runs(self) -> list[Row]:
        """A row for each run that the session paid for, oldest first."""
        return _rows(
            [
                ({"run": run.run}, with_objects(run.config, self._objects), _outcome(run))
                for run in self._runs
            ]
        )

    def plot_front(self) -> "Figure":
        """The front and the default, for each pair of objectives."""
        from paretune.tui.api.plots import front_figure

        return front_figure(self.session)

    def plot_runs(self) -> "Figure":
        """Each objective's value in each successful run."""
        from paretune.tui.api.plots import runs_figure

        return runs_figure(self.session, self._runs)

    def __repr__(self) -> str:
        return unstyle("\n".join(details(self.session, _TEXT_WIDTH)))

    def _repr_html_(self) -> str | None:
        """Without a default, as of `learn` and `compare`, the text says more."""
        if not self.session.default:
            return None
        points = {"default": self.session.default, **members(self.session)}
        return result_html(self.session, self._point_rows(points))

    def _point_rows(self, points: Mapping[Any, Point]) -> list[Row]:
        return _rows(
            [
                ({"member": member}, with_objects(point.config, self._objects), _figures(point))
                for member, point in points.items()
            ]
        )


def _newest_first(client: Client, session: int) -> Iterator[Run]:
    before = None
    while runs := client.call(
        ListRuns(session=session, before=before, limit=MOST_LISTED_RUNS)
    ).runs:
        yield from runs
        before = runs[-1].run


def _figures(point: Point) -> Row:
    figures: Row = {**point.costs, "runs": point.runs, "unsolved": point.unsolved}
    return figures | _prefixed("test_", point.test_costs or {})


def _prefixed(prefix: str, costs: Costs) -> Costs:
    return {prefix + name: value for name, value in costs.items()}


def _outcome(run: Run) -> Row:
    return {
        **run.metrics,
        "runtime": run.runtime,
        "status": run.status.value,
        "cause": run.cause,
        "instance": run.instance,
        "seed": run.seed,
        "test": run.test,
        "control": run.control,
    }


def _rows(parts: Sequence[tuple[Row, Mapping[str, Any], Row]]) -> list[Row]:
    """All get the same columns. A parameter whose name is taken becomes `config.NAME`."""
    first, parameters, last = (
        dict.fromkeys(name for each in parts for name in each[at]) for at in range(3)
    )
    column = {name: f"config.{name}" if name in first | last else name for name in parameters}
    blank = first | dict.fromkeys(column.values()) | last
    return [
        blank | head | {column[name]: value for name, value in config.items()} | tail
        for head, config, tail in parts
    ]
