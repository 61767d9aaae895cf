"""The handlers of `pick`, `explain`, `export` and `report`."""

import anyio

from paretune.daemon.analysis.report.data import Plots, ReportData
from paretune.daemon.analysis.report.jobs import draw, render, render_comparison
from paretune.daemon.per_instance.report import render_learning
from paretune.daemon.runner.compute_pool import run_in_worker, workers_kept
from paretune.daemon.server.handlers.explain import explain, latest_ablation
from paretune.daemon.server.handlers.export import export
from paretune.daemon.server.handlers.pick import pick
from paretune.daemon.server.handlers.recommend import stored_model
from paretune.daemon.sessions.features import stored_features
from paretune.daemon.sessions.registry import Registry
from paretune.daemon.sessions.services import Services
from paretune.daemon.sessions.snapshot import Snapshot
from paretune.protocol import methods
from paretune.protocol.decisions import Choice, Explanation, Export, Page


class ResultHandlers:
    def __init__(self, services: Services, registry: Registry, version: str) -> None:
        self._services, self._registry, self._version = services, registry, version

    async def pick(self, request: methods.Pick) -> Choice:
        return await pick(await self._snapshot(request.session), request)

    async def explain(self, request: methods.Explain) -> Explanation:
        return await explain(await self._snapshot(request.session), request)

    async def export(self, request: methods.ExportSession) -> Export:
        return await export(await self._snapshot(request.session), request)

    async def report(self, request: methods.ReportSession) -> Page:
        async with workers_kept():
            return await self._report(await self._snapshot(request.session))

    async def _report(self, snapshot: Snapshot) -> Page:
        view, number = snapshot.view, snapshot.view.session
        cpu = snapshot.fingerprint.cpu if snapshot.fingerprint else ""
        if view.comparison:
            snapshot.require_assessment()
            return Page(number, await run_in_worker(render_comparison, view, self._version, cpu))
        if view.kind == "learn":
            model = await stored_model(self._services, view)
            features = await stored_features(self._services, number)
            assert features
            learnt = view, snapshot.bound.scenario, model, features.matrix(), self._version, cpu
            return Page(number, await run_in_worker(render_learning, *learnt))
        snapshot.require_results()
        choice = await pick(snapshot, methods.Pick(session=number)) if view.front else None
        trajectory = await snapshot.trajectory()
        plots: list[Plots] = []

        async def make_plots() -> None:
            plots.append(await run_in_worker(draw, view, choice, snapshot.pairs, trajectory))

        async with anyio.create_task_group() as tasks:  # each has libraries of its own to load
            tasks.start_soon(make_plots)
            explanation = await explain(snapshot, methods.Explain(session=number, runs=False))
        explanation.ablation = await latest_ablation(snapshot)
        facts = ReportData(
            view=view,
            scenario=snapshot.bound.scenario,
            version=self._version,
            cpu=cpu,
            choice=choice,
            pairs=snapshot.pairs,
            explanation=explanation,
            plots=plots[0],
        )
        return Page(number, await run_in_worker(render, facts))

    async def _snapshot(self, session: int) -> Snapshot:
        return await Snapshot.open(self._services, self._registry.find(session).view)
