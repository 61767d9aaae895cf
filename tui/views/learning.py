"""What a learning session found, and its recommendations."""

import shlex

from paretune.protocol.durations import duration
from paretune.protocol.learning import POLICIES, Accuracy, Advice, PolicyComparison, Recommendation
from paretune.protocol.sessions import Session
from paretune.tui.views.front import LONGEST_HEADING, cost_block, settings
from paretune.tui.views.text import Lines, bold, count, hang, inert, number, paragraphs, table, wrap

_LABELS = {"model": "model's choices", "single": "best single", "default": "default"}


def findings(session: Session, width: int) -> Lines:
    if (found := session.learning) is None:
        return []
    facts: Lines = []
    if len(session.objectives) > 1:
        weights = ", ".join(f"{name} {weight:.2g}" for name, weight in found.weights.items())
        facts += wrap(weights, width, "Weights   ")
    if extraction := found.extraction:
        text = f"{extraction.features:,} ({extraction.source})"
        if extraction.seconds:
            text += f", {duration(extraction.seconds / extraction.instances)} of CPU an instance"
        if extraction.probe_seconds:
            text += f", {duration(extraction.probe_seconds / extraction.instances)} for each probe"
        facts += wrap(text, width, "Features  ")
    if found.members:
        facts += wrap(
            f"a portfolio of {count(found.members, 'configuration')}", width, "Model     "
        )
    elif found.fitted:
        facts += wrap(f"SVR, {count(found.support_vectors, 'support vector')}", width, "Model     ")
    if found.accuracy:
        facts += wrap(_errors(found.accuracy), width, "Error     ")
    tested = _compared(session, "Test", found.test)
    if tested and found.test_overhead is not None:
        tested.append(f"Features and choice took {duration(found.test_overhead)} more an instance.")
    single = settings(found.single_changes, width - 2) or ["none: it is the default"]
    return paragraphs(
        facts,
        _compared(session, "Cross-validated", found.validation),
        tested,
        [bold("Changes in the best single configuration"), *hang("  ", single)]
        * bool(found.fitted),
    )


def _errors(accuracy: Accuracy) -> str:
    return (
        f"{accuracy.error:.2g} in log cost on unseen instances; {accuracy.choice_error:.2g} "
        f"between configurations, which differ by {accuracy.choice_spread:.2g}"
    )


def _compared(session: Session, title: str, comparison: PolicyComparison | None) -> Lines:
    if comparison is None:
        return []
    policies = [getattr(comparison, policy) for policy in POLICIES]
    rows = [(each.costs, each.unsolved, comparison.runs) for each in policies]
    block = cost_block(title, session.objectives, rows, LONGEST_HEADING)
    labels = [""] * (len(block) - len(rows)) + [_LABELS[policy] for policy in POLICIES]
    return table(zip(labels, block, strict=True), "<<")


def arguments(advice: Advice) -> Lines:
    """Alone for one instance, so that a shell can take them up; else after each instance."""
    named = len(advice.recommendations) > 1
    return [
        f"{inert(each.instance)}\t" * named + inert(shlex.join(each.arguments))
        for each in advice.recommendations
    ]


def explanation(chosen: Recommendation) -> str:
    if chosen.source != "model":
        how = f"{_LABELS[chosen.source]} configuration, as {chosen.reason}"
    elif chosen.optimal:
        how = f"proved optimal by {inert(chosen.method)}"
    else:
        how = f"by {inert(chosen.method)}, not proved optimal"
        how += "" if chosen.bound is None else f" (bound {number(chosen.bound)})"
    taken = duration(chosen.feature_seconds + chosen.search_seconds)
    return f"{inert(chosen.instance)}: predicted {number(chosen.predicted)}; {how}; {taken}"
