"""Narrows drafted parameters to the values that the program accepts on an instance."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from random import Random

from msgspec.structs import replace

from paretune.daemon.space import Parameter, Space, SpaceSpec, Value
from paretune.daemon.space.values import label

_RANDOM_TRIALS = 20
_LISTED_TRIALS = 8  # values of a list that are tried in turn
_HALVINGS = 2  # of one range towards its default, before it is cut off there

Values = dict[str, Value]


class Trials:
    """Many values are tried in one run. If that fails, bisection finds the one to blame."""

    def __init__(
        self, parameters: dict[str, Parameter], accepts: Callable[[Mapping[str, Value]], bool]
    ) -> None:
        self._parameters, self._accepts = parameters, accepts
        self._refusals = Counter[str]()

    def narrow(self) -> None:
        """Changes the parameters in place, and removes those that are left with no choice."""
        self._try(dict, self._defaults)
        turns = max((len(each.values) for each in self._parameters.values()), default=0)
        for turn in range(min(max(turns, 1), _LISTED_TRIALS)):
            for high in (False, True):
                self._try(self._defaults, partial(self._extremes, turn, high))
        for seed in range(_RANDOM_TRIALS):
            self._try(self._defaults, partial(self._random, seed))

    def _try(self, base: Callable[[], Values], changes: Callable[[], Values]) -> None:
        while self._parameters and (blamed := self._blamed(base(), changes())):
            self._refuse(*blamed)

    def _blamed(self, base: Values, changes: Values) -> tuple[str, Value] | None:
        pairs = [pair for pair in changes.items() if pair not in base.items()]
        if not pairs or self._accepts(base | changes):
            return None

        def fails(last: int) -> bool:
            return not self._accepts(base | dict(pairs[: last + 1]))

        return pairs[bisect_left(range(len(pairs) - 1), True, key=fails)]

    def _defaults(self) -> Values:
        return {name: each.typed_value(each.default) for name, each in self._parameters.items()}

    def _extremes(self, turn: int, high: bool) -> Values:
        return {
            name: (each.high if high else each.low)
            if each.is_numeric
            else each.typed_value(each.values[turn % len(each.values)])
            for name, each in self._parameters.items()
        }

    def _random(self, seed: int) -> Values:
        space = Space(SpaceSpec(tuple(self._parameters.values())))
        return space.values(space.sample(Random(seed)))

    def _refuse(self, name: str, value: Value) -> None:
        old = self._parameters[name]
        self._refusals[name] += 1
        if not old.is_numeric:
            values = tuple(each for each in old.values if each != label(value))
            typed = tuple(each for each in old.typed_values if label(each) in values)
            new = replace(old, values=values, typed_values=typed)
        else:
            assert isinstance(value, int | float) and not isinstance(old.default, str)
            share = 0.5 if self._refusals[name] <= _HALVINGS else 0.0
            offset = share * (value - old.default)
            bound = old.default + (int(offset) if old.kind == "integer" else offset)
            bound = round(bound, 12) if offset else bound
            new = replace(old, low=bound) if value < old.default else replace(old, high=bound)
        self._parameters[name] = new
        if value == old.typed_value(old.default) or (len(new.values) < 2 and new.low == new.high):
            del self._parameters[name]
