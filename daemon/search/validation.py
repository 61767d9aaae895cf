"""Planning the validation: how much budget it needs, who enters it, and on which cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from math import ceil, inf, sqrt
from random import Random
from typing import NamedTuple

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.search.strategy import Shortlist
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.pareto import by_spread
from paretune.protocol.runs import RunStatus

MOST_RESERVE = 0.33  # of the budget
REPEATED_FINALISTS = 2  # that repeat a run with the default, to show that nothing is random
_USUAL_RESERVE = {"one objective": 0.1, "several": 0.15}
_STANDARD_ERRORS = {"for a verdict": 3.5, "before a test": 1.5}  # that a predicted gain should span
# The predicted effect flatters, as it chose the finalists, so it is scaled down and lessened.
_EFFECT_SHARE, _FLATTERY, _LEAST_EFFECT = 0.7, 0.25, 0.1
_HOPELESS = 1.0  # a gain that spans fewer with the most reserve gets none extra
_FINALISTS_PER_OBJECTIVE = 0.24  # times the square root of the race's runs, at the most noise
_NOISE_RANGE = 0.15, 0.5  # within which less noise allows more finalists
_NO_NOISE = 0.01
_CHECK_CASES = 2  # where the budget is too small for a verdict
_SPARE_CASES = 3  # beyond the fewest for an interval, as runs may take longer than predicted
_MOST_FOR_ALTERNATIVES = 0.25  # of the budget
_OVERBOOKING = 1.2  # by which pruned finalists may cut into the cases needed
_LEAST_FINALIST_LIMIT = 3  # however small `front_size` is
_UNLIMITED_RUNS = 1e9
_CRASH_RATE_FACTOR = 2  # times the overall rate, beyond which an instance is prone to crashes
_CRASH_PRIOR_RUNS = 2


class ValidationPlan(NamedTuple):
    finalists: list[Config]
    instances: list[int]  # in the order of each pass
    unused: list[int]  # those of them on which no configuration was chosen
    cases: int  # at most


def reserve_for(evaluator: Evaluator, shortlist: Shortlist) -> float:
    """The share of the budget that validation needs, also to reach a verdict."""
    problem, shortlist = evaluator.problem, _with_exact_front(evaluator, shortlist)
    everyone = shortlist.configs[: problem.options.front_size]
    if (unknown := _to_be_run(evaluator, shortlist, everyone)) != everyone:
        whole = problem.train_count * _case_share(evaluator, shortlist, unknown) if unknown else 0.0
        repeats = _case_share(evaluator, shortlist, everyone[:REPEATED_FINALISTS])
        if len(everyone) == 1:  # it is repeated twice
            repeats += evaluator.budget.share_of(shortlist.seconds[everyone[0]], 1)
        return min(whole + repeats, MOST_RESERVE)
    has_front = len(problem.objectives) > 1
    usual = _USUAL_RESERVE["several" if has_front else "one objective"]
    if not _affords_verdict(evaluator, shortlist):
        check = _CHECK_CASES * _case_share(evaluator, shortlist, everyone[: shortlist.ends])
        return min(max(check, usual), MOST_RESERVE)
    # Without noise a few runs each are enough, so the whole front is worth validating.
    few = everyone if has_front and shortlist.noise < _NO_NOISE else everyone[: shortlist.ends]
    few = [*few, *shortlist.simpler[: _is_clear(evaluator, shortlist)]]
    needed = _cases_needed(evaluator, shortlist)
    if shortlist.effect > 0 and not evaluator.budget.limits.runs:
        needed = max(needed, MIN_UNITS + _SPARE_CASES)
    reserve = min(max(needed * _case_share(evaluator, shortlist, few), usual), MOST_RESERVE)
    if not has_front:  # a sparser configuration is worth offering, but not at any price
        with_all = needed * _case_share(evaluator, shortlist, [*few, *shortlist.simpler])
        reserve = max(reserve, with_all) if with_all <= _MOST_FOR_ALTERNATIVES else reserve
    return min(
        reserve, _most_cases(evaluator, shortlist) * _case_share(evaluator, shortlist, everyone)
    )


def plan_validation(evaluator: Evaluator, shortlist: Shortlist, seed: int) -> ValidationPlan:
    """Instances that the search has not used come first: they are the ones that can surprise."""
    problem, history = evaluator.problem, evaluator.history
    shortlist = _with_exact_front(evaluator, shortlist)
    needed, most = _cases_needed(evaluator, shortlist), _most_cases(evaluator, shortlist)
    finalists = finalists_for(evaluator, shortlist, evaluator.budget.left, needed, most)
    finalists = _with_simpler(evaluator, shortlist, finalists, needed)
    everyone = shortlist.configs[: problem.options.front_size]
    unknown = _to_be_run(evaluator, shortlist, everyone)
    finalists += [config for config in everyone if config not in [*finalists, *unknown]]
    for config in [problem.space.default, *finalists]:  # their runs answer shorter cutoffs too
        shorter = (
            c
            for c in problem.with_each_cutoff(config)
            if problem.cutoff_of(c) < problem.cutoff_of(config)
        )
        finalists += [each for each in shorter if each not in finalists]
    used = _used_instances(history, problem)
    instances = list(range(problem.train_count))
    Random(seed).shuffle(instances)
    instances.sort(key=used.__contains__)
    hardest, crash_prone = (
        _hardest_instance(history, problem, finalists),
        _crash_prone_instance(history, problem),
    )
    early = [*instances[:1], *hardest, *crash_prone, *_answered_wrongly(history, problem)]
    unused = [instance for instance in instances if instance not in used]
    return ValidationPlan(finalists, list(dict.fromkeys([*early, *instances])), unused, most)


def cases_of(instances: Sequence[int], first_repeat: int, count: int) -> list[Case]:
    repeats = range(first_repeat, first_repeat + count)
    return list(islice((Case(at, repeat) for repeat in repeats for at in instances), count))


def finalists_for(
    evaluator: Evaluator, shortlist: Shortlist, share: float, least_cases: int, most_cases: int
) -> list[Config]:
    """As many as `share` of the budget can tell apart. Few and sure beats many and vague."""
    problem, configs = evaluator.problem, shortlist.configs
    if len(problem.objectives) == 1:  # the default runs in any case
        configs = [each for each in configs if each != problem.space.default] or configs
    seconds = sum(shortlist.seconds[config] for config in configs) / len(configs)
    run_share = evaluator.budget.share_of(seconds, 1)
    runs = min(max(share, 0) / run_share, _UNLIMITED_RUNS) if run_share else _UNLIMITED_RUNS
    least_noise, most_noise = _NOISE_RANGE
    precision = most_noise / min(max(shortlist.noise, least_noise), most_noise)
    count = _FINALISTS_PER_OBJECTIVE * len(problem.objectives) * precision * sqrt(runs)
    count = min(inf if shortlist.noise < _NO_NOISE else count, runs // least_cases - 1)
    count = max(count, shortlist.ends, runs / most_cases - 1)
    return configs[: min(round(count), max(problem.options.front_size, _LEAST_FINALIST_LIMIT))]


def _with_simpler(
    evaluator: Evaluator, shortlist: Shortlist, finalists: list[Config], cases: int
) -> list[Config]:
    """Pruned configurations take the places of runners-up, or the leader's if there is but one."""
    simpler, ends = list(shortlist.simpler), finalists[: shortlist.ends]
    # On so few runs the surrogate prunes blindly, and validation would not tell.
    if not simpler or _is_exact(evaluator, shortlist) or not _affords_verdict(evaluator, shortlist):
        return finalists
    if len(finalists) > max(shortlist.ends, 2) and len(evaluator.problem.objectives) > 1:
        ends, simpler = finalists, simpler[:1]  # a wide front needs its places
    room = evaluator.budget.left / cases
    while simpler and _case_share(evaluator, shortlist, [*ends, *simpler]) > _OVERBOOKING * room:
        simpler.pop()
    if not simpler and len(finalists) == 1:
        return [shortlist.simpler[0]]
    return list(dict.fromkeys([*ends, *simpler, *finalists]))[
        : max(len(finalists), len(ends) + len(simpler))
    ]


def _affords_verdict(evaluator: Evaluator, shortlist: Shortlist) -> bool:
    share = _case_share(evaluator, shortlist, shortlist.configs[: shortlist.ends])
    return _is_exact(evaluator, shortlist) or MIN_UNITS * share <= MOST_RESERVE


def _is_clear(evaluator: Evaluator, shortlist: Shortlist) -> bool:
    needs_few = _cases_needed(evaluator, shortlist) <= 2 * MIN_UNITS
    return needs_few and not _is_exact(evaluator, shortlist)


def exact_run(history: RunHistory, config: Config, instance: int) -> Outcome | None:
    """Of a deterministic target: the session's own run, which another would only repeat."""
    outcome = history.of(config).get(Case(instance))
    return (
        outcome if outcome and outcome.is_own and outcome.status is not RunStatus.CAPPED else None
    )


def _to_be_run(evaluator: Evaluator, shortlist: Shortlist, configs: list[Config]) -> list[Config]:
    """Those whose costs are not known exactly yet."""
    problem, history = evaluator.problem, evaluator.history

    def is_known(config: Config) -> bool:
        return all(exact_run(history, config, at) for at in range(problem.train_count))

    if not (
        problem.deterministic
        and _is_exact(evaluator, shortlist)
        and is_known(problem.space.default)
    ):
        return configs
    return [config for config in configs if not is_known(config)]


def _case_share(evaluator: Evaluator, shortlist: Shortlist, configs: Iterable[Config]) -> float:
    problem = evaluator.problem
    entrants = problem.longest_of(dict.fromkeys([problem.space.default, *configs]))
    return evaluator.budget.share_of(sum(shortlist.seconds[c] for c in entrants), len(entrants))


def _is_exact(evaluator: Evaluator, shortlist: Shortlist) -> bool:
    configs = [evaluator.problem.space.default, *shortlist.configs]
    return bool(evaluator.history.exact_objectives(configs).all())


def _cases_needed(evaluator: Evaluator, shortlist: Shortlist) -> int:
    problem = evaluator.problem
    needed = MIN_UNITS
    if shortlist.effect > 0:
        effect = max(shortlist.effect * _EFFECT_SHARE - _FLATTERY, _LEAST_EFFECT)
        errors = _STANDARD_ERRORS["before a test" if problem.test_count else "for a verdict"]
        enough = max(ceil((errors / effect) ** 2), needed)
        share = _case_share(evaluator, shortlist, shortlist.configs[: shortlist.ends])
        needed = enough if shortlist.effect**2 * MOST_RESERVE >= _HOPELESS**2 * share else needed
    if problem.deterministic and not problem.test_count:
        unused = problem.train_count - len(_used_instances(evaluator.history, problem))
        needed = needed if unused >= needed else max(needed, problem.train_count)
    return min(needed, problem.train_count) if _is_exact(evaluator, shortlist) else needed


def _most_cases(evaluator: Evaluator, shortlist: Shortlist) -> int:
    """Where only the clock is random, repeats are worth no more than a verdict needs."""
    problem = evaluator.problem
    if not (problem.deterministic or _is_exact(evaluator, shortlist)):
        return problem.options.max_runs
    passes = ceil(_cases_needed(evaluator, shortlist) / problem.train_count)
    return min(passes * problem.train_count, problem.options.max_runs)


def _with_exact_front(evaluator: Evaluator, shortlist: Shortlist) -> Shortlist:
    """Among configurations that have run on every instance, without noise, no model is needed."""
    problem, history = evaluator.problem, evaluator.history
    if not (problem.deterministic or _is_exact(evaluator, shortlist)):
        return shortlist
    cases = [Case(instance) for instance in range(problem.train_count)]
    complete = {
        c: None for c in history.outcomes if all(history.has_run(c, case) for case in cases)
    }
    front = by_spread({c: history.cost(c, cases) for c in history.front_of(complete, cases)})
    listed = [config for config in shortlist.configs if config not in complete]
    if listed:
        listed = [config for config in shortlist.configs if config in listed or config in front]
    if not (configs := list(dict.fromkeys([*listed, *front]))):
        return shortlist
    seconds = {config: history.mean_seconds(config) for config in front} | shortlist.seconds
    noise = 0.0 if _is_exact(evaluator, shortlist) else shortlist.noise
    return shortlist._replace(configs=configs, seconds=seconds, noise=noise)


def _used_instances(history: RunHistory, problem: Problem) -> set[int]:
    default = problem.space.default
    runs = (runs for config, runs in history.outcomes.items() if config != default)
    own = {case.instance for each in runs for case in each if case.instance < problem.train_count}
    return own | history.imported.instances


def _crash_prone_instance(history: RunHistory, problem: Problem) -> list[int]:
    """The one, if any, that stands out for crashing some configurations and not others."""
    runs, crashes = Counter[int](), Counter[int]()
    for outcomes in history.outcomes.values():
        for (instance, _), outcome in outcomes.items():
            cut_short = outcome.status in (RunStatus.CAPPED, RunStatus.TIMEOUT)
            if instance < problem.train_count and not cut_short:
                runs[instance] += 1
                crashes[instance] += not outcome.costs
    rate = _CRASH_RATE_FACTOR * crashes.total() / max(runs.total(), 1)
    excess = {
        instance: (count - rate * runs[instance]) / (runs[instance] + _CRASH_PRIOR_RUNS)
        for instance, count in crashes.items()
        if rate * runs[instance] < count < runs[instance]
    }
    return sorted(excess, key=excess.__getitem__)[-1:]


def _hardest_instance(history: RunHistory, problem: Problem, finalists: list[Config]) -> list[int]:
    """Where one of them took longest. A few random cases would miss what decides a mean."""
    runs = (
        run
        for config in finalists
        if config != problem.space.default
        for run in history.of(config).items()
    )
    seconds = [
        (outcome.runtime, case.instance)
        for case, outcome in runs
        if case.instance < problem.train_count
    ]
    return [instance for _, instance in sorted(seconds)[-1:]]


def _answered_wrongly(history: RunHistory, problem: Problem) -> list[int]:
    """An instance that has shown a fault, which a finalist may share."""
    cases = (case for config in history.outcomes for case in history.wrong_cases(config))
    return list(islice((c.instance for c in cases if c.instance < problem.train_count), 1))
