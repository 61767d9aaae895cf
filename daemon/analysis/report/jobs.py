"""The jobs for compute workers. Heavy libraries load on the call, so never in the daemon."""

from paretune.daemon.analysis.instance_costs import InstanceCosts
from paretune.daemon.analysis.report.data import Plots, ReportData
from paretune.protocol.decisions import Choice, Milestone
from paretune.protocol.sessions import Session


def draw(
    view: Session, choice: Choice | None, pairs: InstanceCosts | None, trajectory: list[Milestone]
) -> Plots:
    from paretune.daemon.analysis.report import plots

    scatters, over_time = [], []
    if choice and pairs and (profile := pairs.of(choice.point.config)):
        scatters = plots.scatters(view, pairs.default, profile, choice.member)
        if profile.config != pairs.default.config:
            label = choice.point.name or f"member {choice.member}"
            over_time = plots.over_time(pairs.default, {label: profile})
    if pairs and not over_time:
        over_time = plots.over_time(pairs.default, {})
    return Plots(plots.fronts(view), plots.progress(view, trajectory), scatters, over_time)


def render(data: ReportData) -> str:
    from paretune.daemon.analysis.report.page import page

    return page(data)


def render_comparison(view: Session, version: str, cpu: str) -> str:
    from paretune.daemon.analysis.report.comparison import page

    return page(view, version, cpu)
