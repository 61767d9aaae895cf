"""Given configurations beside the default. Each is shown, whether or not another dominates it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec

from paretune.daemon.analysis.results import Results, points_of
from paretune.daemon.analysis.verdict import notices_for, verdict_on_candidates
from paretune.daemon.search.driver import Findings
from paretune.daemon.search.problem import Case, Front, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config


def describe_candidates(
    history: RunHistory,
    problem: Problem,
    named: dict[str, Config],
    cases: Sequence[Case],
    arguments: Callable[[Config], list[str]],
    *,
    is_final: bool,
) -> Results:
    """Nothing was chosen on `cases`, so they are judged as a test is."""
    default = problem.space.default
    configs = list(dict.fromkeys([default, *named.values()]))
    as_test = replace(problem, train_count=0, test_count=problem.train_count)
    findings = Findings(
        Front(configs, list(cases)), (), cases if is_final else (), len(configs) - 1
    )
    points = points_of(history, as_test, configs, findings, arguments)
    shown = [msgspec.structs.replace(points[config], name=name) for name, config in named.items()]
    notices = notices_for(history, problem, points[default], None)
    notices += [
        f"{name} gave a wrong answer, so all its runs count as failed."
        for name, config in named.items()
        if config != default and history.gave_wrong_answer(config)
    ]
    verdict = verdict_on_candidates(shown, cases) if is_final else ""
    return Results(shown, points[default], verdict, notices)
