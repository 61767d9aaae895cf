"""All that is stored about one session, as of one moment."""

from copy import copy
from dataclasses import dataclass

import msgspec

from paretune.daemon.analysis.instance_costs import InstanceCosts
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.session_runs import Payer, SessionRuns
from paretune.daemon.search.budget import Account
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.transitions import wrong_state
from paretune.daemon.store.runs import Purpose
from paretune.daemon.store.sessions import Fingerprint
from paretune.protocol.comparison import Assessment
from paretune.protocol.decisions import Milestone
from paretune.protocol.sessions import Session, Spent
from paretune.protocol.wire import ErrorCode, RequestError


@dataclass(frozen=True)
class Snapshot:
    services: Services
    view: Session
    bound: BoundScenario
    fingerprint: Fingerprint | None  # None if it has never started
    instance_ids: list[int]
    pairs: InstanceCosts | None

    @classmethod
    async def open(cls, services: Services, live: Session) -> "Snapshot":
        sessions, number = services.sessions, live.session
        bound = BoundScenario(await sessions.spec(number))
        fingerprint, ids = await sessions.fingerprint(number), await sessions.instance_ids(number)
        stored = await sessions.part(number, "pairs")
        view = msgspec.structs.replace(
            live, spent=copy(live.spent), comparison=copy(live.comparison)
        )
        pairs = msgspec.json.decode(stored, type=InstanceCosts) if stored else None
        return cls(services, view, bound, fingerprint, ids, pairs)

    @property
    def instance_names(self) -> list[str]:
        return [instance.as_listed for instance in self.bound.instances]

    @property
    def assessment(self) -> Assessment | None:
        return self.view.comparison.assessment if self.view.comparison else None

    @property
    def caveats(self) -> list[str]:
        if self.view.validated or self.view.kind not in ("tune", "evaluate"):
            return list(self.view.warnings)
        return [
            f"The session is {self.view.state}, so its front is provisional.",
            *self.view.warnings,
        ]

    def require_results(self) -> None:
        view = self.view
        if view.kind == "learn":
            raise RequestError(
                ErrorCode.WRONG_STATE,
                f"session {view.session} learnt a model and has no front; see `paretune show "
                f"{view.session}`, and `paretune recommend` for an instance's configuration",
            )
        if view.kind == "compare":
            raise RequestError(
                ErrorCode.WRONG_STATE,
                f"session {view.session} compared strategies and has no one front; `paretune "
                f"export {view.session}` writes each strategy's",
            )
        if view.default is None:
            raise wrong_state(view, "it has no front" + " yet" * view.state.is_active)

    def require_assessment(self) -> None:
        if self.assessment is None:
            raise wrong_state(self.view, "its tables come when all steps have ended")

    async def runs_to_explain(self, account: Account) -> SessionRuns:
        """The session's runs. Further ones are charged to `account`, and not to the session."""
        if self.fingerprint is None:
            raise wrong_state(self.view, "it has made no runs")
        payer = Payer(
            self.view.session, Purpose.EXPLAIN, account, lambda _: account.spent, lambda: None
        )
        cache = await self.services.cache.reopen(self.fingerprint.target)
        runs = SessionRuns(payer, self.bound, cache, self.instance_ids)
        await runs.recall_held_out()
        return runs

    async def trajectory(self) -> list[Milestone]:
        """Each change of the front, and the front as it is."""
        view, milestones = self.view, list[Milestone]()

        def add(spent: Spent, costs: list[dict[str, float]]) -> None:
            if milestones and spent.runs < milestones[-1].runs:  # the session started over
                milestones.clear()
            milestone = Milestone(
                target_time=spent.target_time,
                wall_time=spent.wall_time,
                runs=spent.runs,
                costs=costs,
            )
            if milestones and (milestones[-1].runs, milestones[-1].costs) == (spent.runs, costs):
                milestones.pop()
            milestones.append(milestone)

        async for event in self.services.events.history(view.session):
            if (
                event.kind == "front"
                and event.summary
                and event.summary.spent.runs <= view.spent.runs
            ):
                add(event.summary.spent, event.costs)
        if view.front:
            add(view.spent, [point.costs for point in view.front])
        return milestones
