"""Ask and tell: tuning by runs that the caller makes."""

import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self

from paretune.protocol import State, current_caller
from paretune.protocol.methods import Ask, CreateSession, GetSession, ResumeSession
from paretune.protocol.sessions import TIMES
from paretune.tui.api.adapter import with_objects
from paretune.tui.api.connection import connected, refusals_as_errors
from paretune.tui.api.imports import Runs, table_file
from paretune.tui.api.result import Result
from paretune.tui.api.scenario import (
    LONGEST_CUTOFF,
    Duration,
    Instances,
    Objectives,
    budget_of,
    declare_instances,
    first_budget,
    objective_tables,
    scenario_tables,
    seconds,
)
from paretune.tui.api.sessions import require_result
from paretune.tui.api.space import Objects, SpaceLike, declare_space
from paretune.tui.api.study_connection import StudyConnection, settled
from paretune.tui.api.trials import Told, Trial, tell_request

_SECONDS_BETWEEN_ASKS = 0.1  # while there is no trial; other threads tell meanwhile


def study(
    space: SpaceLike,
    objectives: Objectives = "value",
    *,
    instances: Instances | None = None,
    test: Instances | float | None = None,
    runs: int | None = None,
    budget: Duration | None = None,
    wall_time: Duration | None = None,
    cutoff: Duration | None = None,
    deterministic: bool = False,
    forbidden: str | Iterable[str] = (),
    fixed: Mapping[str, Any] | None = None,
    initial: Iterable[Mapping[str, Any]] = (),
    imported: Runs | None = None,
    strategy: str | None = None,
    seed: int = 1,
    name: str = "study",
) -> "Study":
    """Start a session whose runs you make. The arguments are those of `tune`.

    `budget` counts the trials' told `runtime`, or else the time from each ask to its tell.
    `deterministic` promises that seeds change nothing, which spares repeats.
    """
    declared, goals = declare_space(space), objective_tables(objectives)
    sets, target = declare_instances(instances, test), dict[str, Any](deterministic=deterministic)
    if cutoff is not None or not goals.keys().isdisjoint(TIMES):
        target["cutoff"] = seconds(cutoff) or LONGEST_CUTOFF
    tables = scenario_tables(name, declared, target, sets, goals, forbidden, fixed, initial)
    with refusals_as_errors(), table_file(imported) as table:
        request = CreateSession(
            tables=tables,
            budget=first_budget(runs, budget, wall_time),
            strategy=strategy,
            seed=seed,
            ask_and_tell=True,
            imported=table,
            attached=True,
            caller=current_caller(),
        )
        return Study(StudyConnection(request), declared.objects, sets.objects)


def open_study(
    number: int,
    *,
    runs: int | None = None,
    budget: Duration | None = None,
    wall_time: Duration | None = None,
) -> "Study":
    """Carry on with a study, or join one that is running. The limits are added to its own."""
    request = ResumeSession(number, budget_of(runs, budget, wall_time), attached=True)
    with connected() as client:
        session = client.call(GetSession(number))
        if not session.ask_and_tell:
            raise ValueError(f"session {number} is no study; see paretune.resume")
        only_joins = session.state in (State.RUNNING, State.FINISHED) and not request.budget
        return Study(StudyConnection(GetSession(number) if only_joins else request), {}, {})


class Study:
    """Iterate over it for trials. Closing it early pauses its session. Threads may share it."""

    def __init__(
        self, connection: StudyConnection, choices: Objects, instances: Mapping[str, Any]
    ) -> None:
        self._connection, self._choices, self._instances = connection, choices, instances
        self._state = connection.session.state
        self._open: set[int] = set()  # the trials that it has given out
        self._copies = Counter[int]()  # of those that it gave out again while they were open
        self._thread = threading.local()  # `latest` is the trial at work there, and since when

    @property
    def number(self) -> int:
        """For `open_study` and the command line."""
        return self._connection.session.session

    @property
    def result(self) -> Result:
        """What it has found so far, also once it is closed."""
        with connected() as client:
            return Result.read(client, settled(client, self.number), self._choices)

    def ask(self) -> Trial | None:
        """None if the study has ended, is paused, or first needs an open trial told.

        Raises:
            TuningError: If the study has failed, as it does when every trial fails.
        """
        with refusals_as_errors():
            offer = self._connection.call(Ask(self.number))
            self._state = offer.state
            if offer.state is State.FAILED:
                require_result(self._connection.call(GetSession(self.number)))
        if not (given := offer.trial):
            return None
        config = with_objects(given.config, self._choices)
        instance = given.instance and self._instances.get(given.instance, given.instance)
        fields = given.trial, config, instance, given.seed, given.cutoff, given.again
        trial = Trial(*fields, self.tell)
        if trial.number in self._open:
            self._copies[trial.number] += 1
        self._open.add(trial.number)
        self._thread.latest = trial.number, time.monotonic()
        return trial

    def __iter__(self) -> Iterator[Trial]:
        """Until the study ends. It waits while it is paused, or for the tells of others."""
        while True:
            if trial := self.ask():
                yield trial
            elif self._state.has_ended:
                return
            else:
                time.sleep(_SECONDS_BETWEEN_ASKS)

    def tell(self, number: int, result: Told = None, /, **metrics: Any) -> None:
        """As `Trial.tell`, by the trial's number. Another process may have asked for it."""
        latest, since = getattr(self._thread, "latest", (None, 0.0))
        seconds = time.monotonic() - since if number == latest else None
        request = tell_request(self._connection.session, number, result, metrics, seconds)
        if number not in self._open and self._copies[number]:
            self._copies[number] -= 1  # its second result is no mistake of the caller's
            return
        with refusals_as_errors():
            self._connection.tell(request)
        self._open.discard(number)
        self._thread.latest = None, 0.0

    def close(self) -> None:
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
