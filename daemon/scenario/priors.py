"""What is known before the first run: of a solver, from earlier sessions, and by its user."""

from collections.abc import Mapping
from contextlib import suppress

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.space import Space, Value
from paretune.daemon.space.spec import Belief
from paretune.daemon.space.values import checked

# By parameter and value as text, what that value adds to a cost, in deviations of the runs' costs.
Effects = dict[str, dict[str, float]]

_EFFECT_PER_LOG_ODDS = 0.5


class Experience(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What the runs on some other instances have shown."""

    name: str = ""
    objective: str = ""  # that the effects are on; empty for time
    seconds: float  # of the default
    finishes: bool = True  # the default mostly does
    effects: Effects = {}
    # By start, the log of its cost over the default's. None where it was found or has not run.
    start_losses: tuple[float | None, ...] = ()


class Priors(msgspec.Struct, frozen=True, kw_only=True):
    solver: tuple[Experience, ...] = ()
    sessions: tuple[Experience, ...] = ()
    beliefs: Effects = {}
    starts: tuple[dict[str, Value], ...] = ()  # that run before those of `solver`, in this order


def believing(space: Space, beliefs: Mapping[str, Belief]) -> Priors:
    """The likeliest values, all together, are a start."""
    held = {name: dict(belief) for name, belief in beliefs.items() if belief}
    effects = {
        name: {value: -_EFFECT_PER_LOG_ODDS * each for value, each in odds.items()}
        for name, odds in held.items()
    }
    start = start_in(space, {name: max(odds, key=odds.__getitem__) for name, odds in held.items()})
    return Priors(beliefs=effects, starts=(start,) * bool(start))


def start_in(space: Space, start: Mapping[str, Value]) -> dict[str, Value]:
    """Its changes, as far as this space has their parameters and allows their values."""
    kept: dict[str, Value] = {}
    for name in start.keys() & space.index.keys():
        with suppress(InputError):
            checked(space.parameters[space.index[name]], start[name])
            kept[name] = start[name]
    with suppress(InputError):
        return space.changes(space.config_within_fixed(kept))
    return {}
