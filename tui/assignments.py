"""`NAME=VALUE` as people type it, on the command line and in the dashboard."""

from paretune.protocol.methods import MOST_ID, MOST_WEIGHT


def is_whole_number(text: str) -> bool:
    """One that is short enough for an ID or a seed."""
    return text.isascii() and text.isdigit() and len(text) < len(str(MOST_ID))


def weight(text: str) -> tuple[str, float]:
    name, _, written = text.partition("=")
    if not 0 <= (number := float(written or 1)) < MOST_WEIGHT:
        raise ValueError(f"the weight of {name} must be a number from 0 up")
    return name, number


def pin(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"write {text!r} as NAME=VALUE")
    return name, value
