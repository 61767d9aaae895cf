"""What a tuning session leaves for later ones with the same solver, on other instances."""

from collections.abc import Iterable
from statistics import fmean

import msgspec
from msgspec.structs import replace

from paretune.daemon.scenario.priors import Effects, Experience, start_in
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.surrogate.training_data import timed_objective
from paretune.daemon.space import Space, Value
from paretune.daemon.store.runs import short_hash
from paretune.daemon.store.sessions import SessionStore
from paretune.daemon.target.spec import Instance
from paretune.protocol.sessions import Session

_MOST_SESSIONS, _MOST_STARTS = 12, 3
_LEAST_CONFIGS = 5  # that a session must have tried to teach anything


class _Memory(msgspec.Struct):
    experience: Experience
    best: dict[str, Value]
    objectives: list[str]
    instances: set[int]


def remember(
    store: SessionStore, view: Session, scenario: Scenario, evaluator: Evaluator, effects: Effects
) -> None:
    problem, history = evaluator.problem, evaluator.history
    runs = history.of(problem.space.default).values()
    if not (runs and view.recommended) or len(history.outcomes) < _LEAST_CONFIGS:
        return
    experience = Experience(
        name=str(view.session),
        objective=problem.objectives[0].name if timed_objective(problem) is None else "",
        seconds=fmean(run.runtime for run in runs),
        finishes=fmean(run.is_solved for run in runs) >= 0.5,
        effects=effects,
    )
    names = [goal.name for goal in problem.objectives]
    memory = _Memory(experience, view.recommended.changes, names, _names(scenario.train))
    store.save_part(view.session, _part(scenario), msgspec.json.encode(memory))


async def with_memories(store: SessionStore, session: int, scenario: Scenario) -> Scenario:
    """The cache serves sessions on the same instances, and test instances must stay unseen."""
    search, space = scenario.search, Space(scenario.space)
    if not search.uses_priors:
        return scenario
    train, test = _names(scenario.train), _names(scenario.test)
    stored = await store.earlier_parts(session, _part(scenario), _MOST_SESSIONS)
    memories = [msgspec.json.decode(each, type=_Memory) for each in stored]
    memories = [m for m in memories if m.instances != train and not m.instances & test]
    names = [goal.name for goal in scenario.objectives]
    starts = (start_in(space, each.best) for each in memories if each.objectives == names)
    priors = replace(
        search.priors,
        sessions=tuple(each.experience for each in memories),
        starts=(*search.priors.starts, *list(filter(None, starts))[:_MOST_STARTS]),
    )
    return replace(scenario, search=replace(search, priors=priors))


def _part(scenario: Scenario) -> str:
    """A program that is not a known solver goes by its call and the names of its parameters."""
    target, names = scenario.target, sorted(each.name for each in scenario.space.parameters)
    return f"memory of {scenario.solver or short_hash(target.command, target.function, names)}"


def _names(instances: Iterable[Instance]) -> set[int]:
    return {short_hash(each.name) for each in instances}
