"""One session's window on the cache: what is known already, and what the session has paid."""

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.results import RunResult
from paretune.daemon.search.evidence import Evidence
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.service.setup import Setup, stored_form
from paretune.daemon.service.shared import Shared
from paretune.daemon.space import Config
from paretune.daemon.store.cache import TargetCache, changed_files
from paretune.daemon.store.digests import digest_files
from paretune.daemon.store.runs import RunKey, StoredRun, short_hash
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Session, Spent


class Ledger:
    def __init__(
        self, shared: Shared, view: Session, setup: Setup, cache: TargetCache, files: dict[str, str]
    ) -> None:
        self._shared, self._view, self._setup = shared, view, setup
        self.cache, self._instance_files = cache, files
        self.evidence = Evidence(setup.problem)
        self._config_ids: dict[Config, int] = {}
        self._instance_ids = [
            short_hash(instance, files.get(setup.instance_path(instance)))
            for instance in setup.instances
        ]
        self._hits = [0, 0]  # in training and in testing

    @classmethod
    async def open(cls, shared: Shared, view: Session, setup: Setup) -> "Ledger":
        cache = await shared.cache.open(*await setup.identify())
        paths = {setup.instance_path(instance) for instance in setup.instances if instance.name}
        return cls(shared, view, setup, cache, await digest_files(shared.database, paths))

    def key(self, config: Config, case: Case) -> RunKey:
        if config not in self._config_ids:
            self._config_ids[config] = self._setup.config_id(config)
        instance = self._instance_ids[case.instance]
        return RunKey(self._config_ids[config], instance, self._setup.seed(case))

    def spent_on(self, case: Case) -> Spent:
        return self._view.test_spent if self._setup.is_test(case.instance) else self._view.spent

    def reuse(
        self, config: Config, case: Case, run: StoredRun | None, limit: float
    ) -> Outcome | None:
        """What a stored run says of one under `limit`, now in the evidence; None if too little."""
        if run is None or (run.was_cut_short and run.time_limit < limit):
            return None
        if run.session != self._view.session and case not in self.evidence.of(config):
            # Counted afresh after a restart, which meets the same hits again.
            kind, spent = self._setup.is_test(case.instance), self.spent_on(case)
            self._hits[kind] += 1
            spent.cached = max(spent.cached, self._hits[kind])
        outcome = self._outcome(run)
        self.evidence.add(config, case, outcome)
        return outcome

    def _outcome(self, run: StoredRun) -> Outcome:
        cutoff = self._setup.problem.cutoff
        if run.was_cut_short and run.time_limit < cutoff:
            return Outcome(RunStatus.CAPPED, run.time_limit)
        if run.was_cut_short or run.time_limit > cutoff < run.runtime:
            return Outcome(RunStatus.TIMEOUT, cutoff)
        if run.status != RunStatus.SUCCESS:
            return Outcome(RunStatus(run.status), run.runtime)
        metrics = run.metrics
        costs = tuple(goal.sign * metrics[goal.name] for goal in self._setup.problem.objectives)
        return Outcome(RunStatus.SUCCESS, run.runtime, costs, run.answer)

    async def recall(self) -> None:
        training = self._instance_ids[: self._setup.problem.train_count]
        positions: dict[int, list[int]] = {}
        for position, instance in enumerate(training):
            positions.setdefault(instance, []).append(position)
        async for config_id, values in self.cache.configs():
            try:
                config = self._setup.space.config(values)
            except InputError:
                continue
            if self._setup.config_id(config) != config_id:
                continue  # from another space, in which these values mean other arguments
            for key, run in list((await self.cache.runs_of(config_id)).items()):
                if run.repeat == 0 or not self._setup.problem.deterministic:
                    for position in positions.get(key.instance, ()):
                        self.reuse(config, Case(position, run.repeat), run, 0)

    def pay(self, config: Config, case: Case, key: RunKey, limit: float, result: RunResult) -> None:
        """Store a run and charge it, in one commit."""
        run, output = stored_form(result, case, limit, self._view.session)
        failure = output if result.status.is_failure else None
        self.cache.add(key, self._setup.space.values(config), run, case.instance, failure)
        spent = self.spent_on(case)
        spent.target_time += result.runtime
        spent.runs += 1
        spent.capped += result.status is RunStatus.CAPPED
        spent.failed += result.status.is_failure
        self._shared.sessions.save_spent(self._view)
        self.evidence.add(config, case, self._outcome(run))

    async def changed_files(self) -> list[str]:
        """The target's files and the instances that are not what they were at the start."""
        instances = await changed_files(self._shared.database, self._instance_files)
        return await self.cache.changed_files() + instances
