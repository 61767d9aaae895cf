"""One member of the front, in the form in which its solver takes it."""

import shlex

import anyio
import msgspec

from paretune.daemon.analysis.instance_costs import regressions
from paretune.daemon.analysis.pick import NoMember, choose, parse_limit, within_changes
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.jobs import Job
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.solvers import Exported, Solvers
from paretune.daemon.sessions.snapshot import Snapshot
from paretune.daemon.target.classify import last_line
from paretune.protocol.decisions import Choice, Format
from paretune.protocol.methods import Pick
from paretune.protocol.runs import same_config
from paretune.protocol.sessions import Point
from paretune.protocol.wire import ErrorCode, RequestError

_WRITING_SECONDS = 60.0


async def pick(snapshot: Snapshot, request: Pick) -> Choice:
    snapshot.require_results()
    view, pairs = snapshot.view, snapshot.pairs
    limits = [parse_limit(text, view.objectives) for text in request.limits]
    if request.member and request.max_changes is not None:
        raise InputError("name a member, or else limit the changes; not both")
    if not view.front:
        cause = f"session {view.session} has an empty front. {view.verdict}"
        raise RequestError(ErrorCode.WRONG_STATE, cause.strip())
    try:
        point, reason = choose(
            within_changes(view, request.max_changes),
            limits,
            request.best,
            request.member,
            knee=request.knee,
        )
    except NoMember as error:
        raise RequestError(ErrorCode.WRONG_STATE, str(error)) from None
    notices, found = snapshot.caveats, []
    if pairs and (profile := pairs.of(point.config)):
        found = regressions(snapshot.bound.problem, pairs, profile, snapshot.instance_names)
    if tested := point.test_costs:
        notices += [
            f"On the test instances it breaks {limit}, with {tested[limit.objective]:.4g}."
            for limit in limits
            if not limit.holds(tested)
        ]
    own = await _in_solvers_terms(snapshot, point)
    if own:
        point = msgspec.structs.replace(point, arguments=own.arguments)
    return Choice(
        session=view.session,
        member=next(
            (at for at, each in enumerate(view.front, 1) if same_config(each.config, point.config)),
            0,
        ),
        reason=reason,
        point=point,
        text=await _written(snapshot, point, own, request.format),
        compared_on="test" if tested else "training",
        regressions=found,
        notices=notices,
    )


async def _in_solvers_terms(snapshot: Snapshot, point: Point) -> Exported | None:
    context, name = snapshot.bound.context, snapshot.bound.scenario.solver
    if name is None:
        return None
    export = Solvers(context.python, context.env).export
    return (await anyio.to_thread.run_sync(export, name, [point.config], abandon_on_cancel=True))[0]


async def _written(snapshot: Snapshot, point: Point, own: Exported | None, form: Format) -> str:
    if form == "arguments":
        return shlex.join(point.arguments)
    if form == "json":
        values = own.options if own else point.config
        return msgspec.json.format(msgspec.json.encode(values)).decode()
    if own:
        return own.file.rstrip("\n")
    context = snapshot.bound.context
    if not context.function:
        raise InputError("a command target has no option file; use the format arguments or json")
    function = f"{context.function.rpartition(':')[0]}:option_file"
    job = Job(call=(point.config,), cpu_limit=_WRITING_SECONDS, wall_limit=_WRITING_SECONDS)
    async with LocalExecutor(msgspec.structs.replace(context, function=function)) as executor:
        run = await executor.execute(job)
    if run.value is None or not run.value.startswith('"'):
        cause = last_line(run.stderr) or "it returned no text"
        raise InputError(f"an option file comes from {function}(config), which failed: {cause}")
    return msgspec.json.decode(run.value, type=str).rstrip("\n")
