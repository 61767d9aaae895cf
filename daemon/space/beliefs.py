"""Where a user expects a parameter's best value, as the log of each value's odds against it."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import InputError
from paretune.daemon.space.scale import Scale, typed
from paretune.daemon.space.spec import Belief, Parameter
from paretune.daemon.space.values import checked, number, shown

_LONGEST_ODDS = 20.0  # so that runs can overturn any belief
_NAMED_ODDS = 5.0  # of a value that is simply named, against each of the others
_POINTS = 13  # of a range
_USUAL_DEVIATION, _LEAST_DEVIATION = 0.15, 0.05  # as shares of a range
_INSIDE = 0.01  # a beta density may be infinite at the ends


def stated(parameter: Parameter, written: object) -> Belief:
    """A likely value, or a table of values and their weights."""
    if isinstance(written, dict):
        return weighted(parameter, written.items())
    value = checked(parameter, written)
    if parameter.is_numeric:
        return normal(parameter, float(value), _USUAL_DEVIATION)
    return weighted(parameter, [(v, _NAMED_ODDS if v == value else 1) for v in parameter.values])


def weighted(parameter: Parameter, weights: Iterable[tuple[object, object]]) -> Belief:
    """A listed value that is left out has no weight. In a range, each given one is a peak."""
    what = f"a weight of {shown(parameter.name)}"
    given = {str(checked(parameter, value)): number(weight, what) for value, weight in weights}
    if not given or min(given.values()) < 0 or not max(given.values()):
        raise InputError(f"the weights of {shown(parameter.name)} must be 0 or more, and not all 0")
    if parameter.is_numeric:
        return _peaks(parameter, {float(v): w for v, w in given.items()}, _USUAL_DEVIATION)
    given = dict.fromkeys(parameter.values, 0) | given
    return _belief(given, np.array(list(given.values()), dtype=float))


def normal(parameter: Parameter, centre: float, deviation: float) -> Belief:
    """`deviation` is a share of the range, on its own scale."""
    return _peaks(parameter, {centre: 1}, max(deviation, _LEAST_DEVIATION))


def _peaks(parameter: Parameter, weights: Mapping[float, float], deviation: float) -> Belief:
    centres = np.clip(list(weights), parameter.low, parameter.high)
    peaks, heights = Scale([parameter]).positions(centres[:, None]), np.c_[list(weights.values())]

    def density(at: Floats) -> Floats:
        return np.asarray((heights * np.exp(-(((at - peaks) / deviation) ** 2) / 2)).max(axis=0))

    return _along(parameter, peaks, density)


def beta(parameter: Parameter, alpha: float, beta: float) -> Belief:
    def density(at: Floats) -> Floats:
        at = np.clip(at, _INSIDE, 1 - _INSIDE)
        logs = (alpha - 1) * np.log(at) + (beta - 1) * np.log(1 - at)
        return np.asarray(np.exp(logs - logs.max()))

    places = np.linspace(0, 1, round(1 / _INSIDE) + 1)
    return _along(parameter, places[density(places).argmax()], density)


def _along(parameter: Parameter, peaks: Floats, density: Callable[[Floats], Floats]) -> Belief:
    scale = Scale([parameter])
    values = scale.values(np.append(np.linspace(0, 1, _POINTS), peaks)[:, None])
    texts = (str(typed(parameter, value)) for value in values[:, 0].tolist())
    return _belief(texts, density(scale.positions(values)[:, 0]))


def _belief(values: Iterable[str], weights: Floats) -> Belief:
    """Empty if it prefers nothing."""
    odds = np.log(np.maximum(weights / weights.max(), 1 / _LONGEST_ODDS)).round(3)
    return tuple(dict(zip(values, odds.tolist(), strict=True)).items()) if odds.any() else ()
