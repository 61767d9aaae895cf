"""Finding out whether a target is deterministic, where its scenario leaves that open."""

from msgspec.structs import replace

from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import HELD_OUT
from paretune.daemon.store.sessions import SessionStore


class TargetIsRandom(Exception):
    """The session's scenario now says so, and the work starts again with that."""


async def check_determinism(
    evaluator: Evaluator, sessions: SessionStore, session: int, seed: int
) -> None:
    """Repeats the search's first run. If that hides noise, validation's repeats still show it."""
    problem, history = evaluator.problem, evaluator.history
    default, first = problem.space.default, next(problem.training_cases(seed))
    await run_all(evaluator, [(default, first), (default, first._replace(repeat=HELD_OUT))])
    is_exact = history.exact_objectives([default]) | (problem.resolutions() > 0)
    if not is_exact.all():
        spec = await sessions.spec(session)
        target = replace(spec.scenario.target, deterministic=False)
        scenario = replace(spec.scenario, target=target, assumes_determinism=False)
        sessions.save_spec(session, replace(spec, scenario=scenario))
        raise TargetIsRandom
