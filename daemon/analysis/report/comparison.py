"""The page of a comparison of strategies."""

from collections.abc import Iterator
from itertools import combinations, islice

from paretune.daemon.analysis.report.page import fill
from paretune.daemon.analysis.report.plots import MOST_PANELS, new_axes, svg
from paretune.protocol.comparison import Assessment
from paretune.protocol.figures import label_of, scale
from paretune.protocol.sessions import Session

_STYLES = {  # told apart by shape too
    "default": ("#1c2330", "D"),
    "random": ("#7a828e", "x"),
    "baseline": ("#b8860b", "v"),
    "basic": ("#1b8a6b", "s"),
    "focused": ("#c8561b", "^"),
    "guided": ("#2563b0", "o"),
}


def page(view: Session, version: str, cpu: str) -> str:
    assert view.comparison
    done = view.comparison.assessment
    assert done
    return fill(
        "comparison.html",
        view,
        version=version,
        cpu=cpu,
        done=done,
        command=_command(view, done),
        fronts=list(_fronts(view, done)),
        spreads=[_spread(done, "hypervolume", "difference"), _spread(done, "epsilon", "indicator")],
    )


def _fronts(view: Session, done: Assessment) -> Iterator[str]:
    steps = {"validation": "costs"} | ({"test": "test_costs"} if done.test_size else {})
    for across, up in islice(combinations(view.objectives, 2), MOST_PANELS):
        for step, field in steps.items():
            axes, every = new_axes(f"{label_of(across)}, in {step}", label_of(up)), []
            x_sign, y_sign = (-1 if goal.maximize else 1 for goal in (across, up))
            for each in done.approaches:
                costs = [getattr(member, field) for member in each.front]
                spots = [(cost[across.name], cost[up.name]) for cost in costs]
                leading: list[tuple[float, float]] = []
                for spot in sorted(spots, key=lambda spot: (x_sign * spot[0], y_sign * spot[1])):
                    if not leading or y_sign * spot[1] < y_sign * leading[-1][1]:
                        leading.append(spot)
                if spots:
                    colour, marker = _STYLES[each.name]
                    axes.plot(*zip(*leading, strict=True), color=colour, lw=0.8, ds="steps-post")
                    dots = zip(*spots, strict=True)
                    axes.plot(*dots, marker, color=colour, ms=4.5, alpha=0.8, label=each.name)
                every += spots
            if every:
                scale(axes, *zip(*every, strict=True))
                yield svg(axes)


def _spread(done: Assessment, indicator: str, noun: str) -> str:
    axes = new_axes("", f"{indicator} {noun}")
    for at, each in enumerate(done.approaches):
        values = [getattr(repeat, indicator) for repeat in each.repeats]
        colour, marker = _STYLES[each.name]
        axes.boxplot([values], positions=[at], widths=0.5, whis=(0, 100), medianprops={"c": colour})
        axes.plot([at] * len(values), values, marker, color=colour, ms=4, alpha=0.6)
    axes.set_xticks(range(len(done.approaches)), [each.name for each in done.approaches])
    axes.set_ylim(bottom=0)
    return svg(axes)


def _command(view: Session, done: Assessment) -> list[str]:
    found = view.comparison
    assert found
    options = {
        "--strategy": ",".join(found.strategies),
        "--repeats": found.repeats,
        "--seed": view.seed,
        "--budget": found.target_time and f"{found.target_time:.10g}",
        "--runs": found.runs,
        "--basic-runs": found.basic_runs,
        "--validation-size": done.validation_size,
        "--test-size": done.test_size or None,
    }
    words = ["paretune", "compare", view.scenario]
    words += [f"{option}={value}" for option, value in options.items() if value is not None]
    words += [f"--objective={goal.name}:{goal.statistic}" for goal in view.objectives]
    return words + ["--no-test"] * (not done.test_size) + ["--solved-only"] * found.solved_only
