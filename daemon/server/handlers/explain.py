"""What mattered in a session: from its runs, and from further ones on an account of their own."""

import math

import anyio
import msgspec

from paretune.daemon.analysis.ablation import Ablator, Path
from paretune.daemon.analysis.importance.table import study, tabulate
from paretune.daemon.cluster.backend import Listener
from paretune.daemon.errors import first_error
from paretune.daemon.evaluation.evaluator import SessionEvaluator
from paretune.daemon.evaluation.session_runs import Ledger
from paretune.daemon.evaluation.watchdog import SessionFailed
from paretune.daemon.runner.backend import CrashesInDoubt, RunKeepsFailing
from paretune.daemon.runner.compute_pool import in_worker
from paretune.daemon.search import budget
from paretune.daemon.search.evaluator import BudgetSpent
from paretune.daemon.server.handlers.pick import pick
from paretune.daemon.sessions.backends import target_site
from paretune.daemon.sessions.input_watch import Survey
from paretune.daemon.sessions.snapshot import Dossier
from paretune.protocol.decisions import Ablation, Choice, Explanation
from paretune.protocol.methods import Explain, Pick
from paretune.protocol.sessions import Session

_MOST_CONFIGS, _MOST_RUNS = 2000, 50_000
_BUDGET_SHARE, _LEAST_PROGRESS = 0.25, 0.2
_WEAK = 0.2  # R²
_LAST_LOOK = 10.0
_WORKER_PATIENCE = 60.0  # seconds; somebody is waiting for the answer


class _NoPath(Exception):
    """The message says why there is no ablation."""


class _Saved(msgspec.Struct):
    member: dict[str, object]
    ablation: Ablation


async def explain(dossier: Dossier, request: Explain) -> Explanation:
    view, problem = dossier.view, dossier.setup.problem
    allowance = request.budget
    if not allowance or not budget.limits(allowance):
        allowance = budget.part_of(view.budget, _BUDGET_SHARE * max(view.progress, _LEAST_PROGRESS))
    choice = None
    if view.front or request.member:
        choice = await pick(dossier, Pick(session=view.session, member=request.member))
    account, ledger = await dossier.ledger_apart(allowance)
    await ledger.recall(_MOST_CONFIGS, _MOST_RUNS)
    table = await anyio.to_thread.run_sync(tabulate, ledger.evidence, problem)
    member = problem.space.config(choice.point.config) if choice else None
    findings = await in_worker(study, problem, table, member)
    notices = dossier.caveats + [
        f"The runs say little about {each.objective}, so its ranking is uncertain."
        for each in findings.importance
        if each.shares and each.explained < _WEAK
    ]
    ablation = None
    if request.runs and choice:
        try:
            ablation = await _ablate(dossier, choice, account, ledger, findings.promise)
        except _NoPath as reason:
            notices.append(f"There is no ablation: {reason}")
    return Explanation(
        session=view.session,
        runs=len(table.config),
        importance=findings.importance,
        hazards=findings.hazards,
        ablation=ablation,
        notices=notices,
    )


async def latest_ablation(dossier: Dossier) -> Ablation | None:
    """The last one made, if its member still has that place on the front."""
    if not (stored := await dossier.shared.sessions.part(dossier.view.session, "ablation")):
        return None
    saved = msgspec.json.decode(stored, type=_Saved)
    points = dossier.view.front[saved.ablation.member - 1 :]
    return saved.ablation if points and points[0].config == saved.member else None


async def _ablate(
    dossier: Dossier, choice: Choice, account: Session, ledger: Ledger, promise: dict[str, float]
) -> Ablation:
    setup, point = dossier.setup, choice.point
    if point.config == setup.space.values(setup.space.default):
        raise _NoPath(f"member {choice.member} is the default.")
    await _require_unchanged(dossier, ledger)
    try:
        path = await _walk(dossier, choice, account, ledger, promise)
    finally:
        with anyio.move_on_after(_LAST_LOOK, shield=True):
            if ledger.unverified:
                await _require_unchanged(dossier, ledger)
    values = setup.space.values(path.end)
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
        arguments=setup.driver.arguments(path.end),
        spent=account.spent,
    )
    saved = msgspec.json.encode(_Saved(dict(point.config), ablation))
    dossier.shared.sessions.save_part(account.session, "ablation", saved)
    return ablation


async def _walk(
    dossier: Dossier, choice: Choice, account: Session, ledger: Ledger, promise: dict[str, float]
) -> Path:
    setup, path = dossier.setup, None
    reason = f"member {choice.member} is better than the default in nothing."
    cases = dossier.pairs.cases if dossier.pairs else []
    patience, obstacle = anyio.CancelScope(), ""

    def waits(why: str) -> None:
        nonlocal obstacle
        obstacle = why or obstacle
        deadline = min(patience.deadline, anyio.current_time() + _WORKER_PATIENCE)
        patience.deadline = deadline if why else math.inf

    site_of_runs = target_site(dossier.shared, account, setup, Listener(waits, lambda _: None))
    try:
        with patience:
            async with site_of_runs as site, anyio.create_task_group() as runs:
                evaluator = SessionEvaluator(account, setup, ledger, site, runs)
                member = setup.space.config(choice.point.config)
                path = await Ablator(evaluator, member, promise).run(cases) if cases else None
                await evaluator.drain()
                account.spent.wall_time = evaluator.wall_time
        if patience.cancelled_caught:
            reason = f"the cluster did not take its runs. {obstacle}"
    except* BudgetSpent:
        reason = "its budget does not cover the runs of the member and the default."
    except* CrashesInDoubt:
        reason = "its first runs went to a worker that seems broken. Try again."
    except* (SessionFailed, RunKeepsFailing) as failures:
        reason = str(first_error(failures))
    if path is None:
        raise _NoPath(reason)
    return path


async def _require_unchanged(dossier: Dossier, ledger: Ledger) -> None:
    assert dossier.footing
    survey = await Survey.take(dossier.shared, dossier.setup, dossier.footing.cpu)
    if what := await survey.departure(dossier.footing, ledger.cache):
        ledger.cache.forget(ledger.unverified)
        raise _NoPath(f"new runs would not compare. {what} has changed since the session.")
