"""Who is right when configurations give different answers and none is known."""

import math
from collections.abc import Iterable

from paretune.daemon.scenario.model import Answer
from paretune.daemon.space import Config, Space


def answers_agree(first: Answer, second: Answer, tolerance: float) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return str(first).casefold() == str(second).casefold()
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance * 1e-2)


class Jury:
    """Heads are not counted, as a search breeds many copies of a quick, wrong configuration.

    On each instance the side nearest the default is believed, unless the sides are told apart only
    by categorical parameters on each of which the other side holds more values: one broken mode is
    likelier than several that are broken alike.
    """

    def __init__(self, space: Space, tolerance: float) -> None:
        self._space, self._tolerance = space, tolerance
        self._sides: dict[int, dict[Answer, list[Config]]] = {}
        self.disputed: set[int] = set()  # instances
        self._overruled: set[Config] | None = set()

    def hear(self, config: Config, instance: int, answer: Answer) -> None:
        sides = self._sides.setdefault(instance, {})
        alike = (other for other in sides if answers_agree(answer, other, self._tolerance))
        sides.setdefault(next(alike, answer), []).append(config)
        if len(sides) > 1:
            self.disputed.add(instance)
            self._overruled = None

    def answers(self, instance: int) -> list[Answer]:
        return list(self._sides[instance])

    def overruled(self) -> set[Config]:
        if self._overruled is None:
            self._overruled = self._deliberate()
        return self._overruled

    def _deliberate(self) -> set[Config]:
        near: set[Config] = set()
        far: set[Config] = set()
        for instance in self.disputed:
            nearest, *others = sorted(self._sides[instance].values(), key=self._distance)
            near.update(nearest)
            far.update(*others)
        # A wrong configuration is right on some instances, so it can stand on both sides.
        return near if self._outnumbers(far - near, near) else far

    def _distance(self, side: Iterable[Config]) -> int:
        default = self._space.default
        return min(sum(a != b for a, b in zip(config, default, strict=True)) for config in side)

    def _outnumbers(self, far: set[Config], near: set[Config]) -> bool:
        margins = []
        for index, parameter in enumerate(self._space.parameters if far else ()):
            ours, theirs = {c[index] for c in near}, {c[index] for c in far}
            if ours.isdisjoint(theirs):
                margins.append(parameter.kind == "categorical" and len(theirs) > len(ours))
        return bool(margins) and all(margins)
