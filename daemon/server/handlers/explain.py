"""What mattered in a session: from its runs, and from further ones on an account of their own."""

import math
from itertools import product

import anyio
import msgspec

from paretune.daemon.analysis.ablation import AblationPath, Ablator
from paretune.daemon.analysis.importance.jobs import analyse_parameters
from paretune.daemon.analysis.importance.table import tabulate
from paretune.daemon.cluster.backend import WaitReporter
from paretune.daemon.errors import first_error
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.evaluation.giving_up import SessionFailed
from paretune.daemon.evaluation.health import TargetUnwell
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.backend import RunKeepsFailing
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.search import budget
from paretune.daemon.search.budget import Account
from paretune.daemon.search.evaluator import BudgetSpent
from paretune.daemon.search.validation import exact_run
from paretune.daemon.server.handlers.pick import pick
from paretune.daemon.sessions.backends import target_backend
from paretune.daemon.sessions.input_watch import current_files
from paretune.daemon.sessions.snapshot import Snapshot
from paretune.protocol.decisions import Ablation, Choice, Explanation
from paretune.protocol.methods import Explain, Pick
from paretune.protocol.runs import Value, same_config

_MOST_CONFIGS, _MOST_RUNS = 2000, 50_000
_BUDGET_SHARE, _LEAST_PROGRESS = 0.25, 0.2
_WEAK = 0.2  # R²
_LAST_LOOK = 10.0
_WORKER_PATIENCE = 60.0  # seconds; somebody is waiting for the answer


class _NoPath(Exception):
    """The message says why there is no ablation."""


class _Saved(msgspec.Struct):
    member: dict[str, Value]
    ablation: Ablation


async def explain(snapshot: Snapshot, request: Explain) -> Explanation:
    view, problem = snapshot.view, snapshot.bound.problem
    limits = request.budget
    if not limits or not budget.limits(limits):
        limits = budget.part_of(view.budget, _BUDGET_SHARE * max(view.progress, _LEAST_PROGRESS))
    choice = None
    if view.front or request.member:
        choice = await pick(snapshot, Pick(session=view.session, member=request.member))
        if not choice.point.changes and not request.member:  # the default leaves no path to walk
            choice = await pick(snapshot, Pick(session=view.session, knee=True))
    session_runs = await snapshot.runs_to_explain(Account(limits))
    await session_runs.recall(_MOST_CONFIGS, _MOST_RUNS)
    table = await anyio.to_thread.run_sync(tabulate, session_runs.history, problem)
    member = problem.space.config(choice.point.config) if choice else None
    findings = await run_in_worker(analyse_parameters, problem, table, member)
    notices = snapshot.caveats + [
        f"The runs say little about {each.objective}, so its ranking is uncertain."
        for each in findings.importance
        if each.shares and each.explained < _WEAK
    ]
    ablation = None
    if request.runs and view.ask_and_tell:
        notices.append("There is no ablation: only the session's caller can make runs.")
    elif request.runs and choice:
        try:
            ablation = await _ablate(snapshot, choice, session_runs, findings.predicted_gains)
        except _NoPath as reason:
            notices.append(f"There is no ablation: {reason}")
    return Explanation(
        session=view.session,
        runs=len(table.config),
        importance=findings.importance,
        hazards=findings.correlates,
        ablation=ablation,
        notices=notices,
    )


async def latest_ablation(snapshot: Snapshot) -> Ablation | None:
    """The last one made, if its member still has that place on the front."""
    if not (stored := await snapshot.services.sessions.part(snapshot.view.session, "ablation")):
        return None
    saved = msgspec.json.decode(stored, type=_Saved)
    points = snapshot.view.front[saved.ablation.member - 1 :]
    return saved.ablation if points and same_config(points[0].config, saved.member) else None


async def _ablate(
    snapshot: Snapshot, choice: Choice, session_runs: SessionRuns, predicted_gains: dict[str, float]
) -> Ablation:
    bound, point, account = snapshot.bound, choice.point, session_runs.payer.account
    if bound.space.config(point.config) == bound.space.default:
        raise _NoPath(f"member {choice.member} is the default.")
    await _require_unchanged(snapshot, session_runs)
    try:
        path = await _walk(snapshot, choice, session_runs, predicted_gains)
    finally:
        with anyio.move_on_after(_LAST_LOOK, shield=True):
            if session_runs.unverified:
                await _require_unchanged(snapshot, session_runs)
    values = bound.space.values(path.end)
    changes = {name: value for name, value in values.items() if name in path.changed}
    account.spent.cached = 0  # it would count all that was recalled
    ablation = Ablation(
        member=choice.member,
        steps=path.steps,
        runs=path.runs,
        complete=path.complete,
        changed=path.of,
        config=values,
        changes=changes,
        arguments=bound.runner.arguments(path.end),
        spent=account.spent,
    )
    saved = msgspec.json.encode(_Saved(dict(point.config), ablation))
    snapshot.services.sessions.save_part(snapshot.view.session, "ablation", saved)
    return ablation


async def _walk(
    snapshot: Snapshot, choice: Choice, session_runs: SessionRuns, predicted_gains: dict[str, float]
) -> AblationPath:
    bound, path = snapshot.bound, None
    reason = f"member {choice.member} is better than the default in nothing."
    cases = snapshot.pairs.cases if snapshot.pairs else []
    member, history = bound.space.config(choice.point.config), session_runs.history
    if bound.problem.deterministic:  # validation may have rested on the search's exact runs
        for config, case in product((bound.space.default, member), cases):
            if not history.has_run(config, case) and (
                run := exact_run(history, config, case.instance)
            ):
                history.add(config, case, run)
    patience, obstacle = anyio.CancelScope(), ""

    def waits(why: str) -> None:
        nonlocal obstacle
        obstacle = why or obstacle
        deadline = min(patience.deadline, anyio.current_time() + _WORKER_PATIENCE)
        patience.deadline = deadline if why else math.inf

    site_of_runs = target_backend(
        snapshot.services, snapshot.view, bound, WaitReporter(waits, lambda _: None)
    )
    try:
        with patience:
            async with site_of_runs as backend, anyio.create_task_group() as runs:
                evaluator = SessionEvaluator(
                    bound,
                    session_runs,
                    backend,
                    runs,
                    lambda _: _require_unchanged(snapshot, session_runs),
                )
                path = (
                    await Ablator(evaluator, member, predicted_gains).run(cases) if cases else None
                )
                await evaluator.drain()
                session_runs.payer.account.spent.wall_time = evaluator.budget.wall_time
        if patience.cancelled_caught:
            reason = f"the cluster did not take its runs. {obstacle}"
    except* BudgetSpent:
        reason = "its budget does not cover the runs of the member and the default."
    except* (SessionFailed, TargetUnwell, RunKeepsFailing, _NoPath) as failures:
        reason = str(first_error(failures))
    if path is None:
        raise _NoPath(reason)
    return path


async def _require_unchanged(snapshot: Snapshot, session_runs: SessionRuns) -> None:
    assert snapshot.fingerprint
    inputs_now = await current_files(snapshot.services, snapshot.bound, snapshot.fingerprint.cpu)
    if what := await inputs_now.first_change(snapshot.fingerprint, session_runs.cache):
        session_runs.cache.forget(session_runs.unverified)
        raise _NoPath(f"new runs would not compare. {what} has changed since the session.")
