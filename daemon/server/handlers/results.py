"""The handlers of `pick`, `explain`, `export` and `report`."""

import anyio

from paretune.daemon.analysis.report import Facts, Plots, draw, render, render_comparison
from paretune.daemon.runner.compute_pool import in_worker, workers_kept
from paretune.daemon.server.handlers.explain import explain, latest_ablation
from paretune.daemon.server.handlers.export import export
from paretune.daemon.server.handlers.pick import pick
from paretune.daemon.sessions.registry import Registry
from paretune.daemon.sessions.services import Shared
from paretune.daemon.sessions.snapshot import Dossier
from paretune.protocol import methods
from paretune.protocol.decisions import Choice, Explanation, Export, Page


class Decisions:
    def __init__(self, shared: Shared, registry: Registry, version: str) -> None:
        self._shared, self._registry, self._version = shared, registry, version

    async def pick(self, request: methods.Pick) -> Choice:
        return await pick(await self._dossier(request.session), request)

    async def explain(self, request: methods.Explain) -> Explanation:
        return await explain(await self._dossier(request.session), request)

    async def export(self, request: methods.ExportSession) -> Export:
        return await export(await self._dossier(request.session), request)

    async def report(self, request: methods.ReportSession) -> Page:
        async with workers_kept():
            return await self._report(await self._dossier(request.session))

    async def _report(self, dossier: Dossier) -> Page:
        view, number = dossier.view, dossier.view.session
        cpu = dossier.footing.cpu if dossier.footing else ""
        if view.comparison:
            dossier.require_assessment()
            return Page(number, await in_worker(render_comparison, view, self._version, cpu))
        dossier.require_results()
        choice = await pick(dossier, methods.Pick(session=number)) if view.front else None
        trajectory = await dossier.trajectory()
        plots: list[Plots] = []

        async def make_plots() -> None:
            plots.append(await in_worker(draw, view, choice, dossier.pairs, trajectory))

        async with anyio.create_task_group() as tasks:  # each has libraries of its own to load
            tasks.start_soon(make_plots)
            explanation = await explain(dossier, methods.Explain(session=number, runs=False))
        explanation.ablation = await latest_ablation(dossier)
        facts = Facts(
            view=view,
            scenario=dossier.setup.scenario,
            version=self._version,
            cpu=cpu,
            choice=choice,
            pairs=dossier.pairs,
            explanation=explanation,
            plots=plots[0],
        )
        return Page(number, await in_worker(render, facts))

    async def _dossier(self, session: int) -> Dossier:
        return await Dossier.open(self._shared, self._registry.find(session).view)
