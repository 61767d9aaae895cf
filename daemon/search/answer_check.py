"""Who is right when configurations give different answers and none is known."""

import math
from dataclasses import dataclass, field

from paretune.daemon.space import Config, Space
from paretune.daemon.stats.pareto import distance
from paretune.daemon.target.spec import Answer


def answers_agree(first: Answer, second: Answer, tolerance: float) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return str(first).casefold() == str(second).casefold()
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance * 1e-2)


@dataclass
class _Side:
    """The configurations that gave one answer on one instance."""

    witnesses: set[Config] = field(default_factory=set)
    believed: bool = True


class AnswerCheck:
    """Heads are not counted, as a search breeds many copies of a quick, wrong configuration.

    On each instance the side nearest the default is believed, not counting witnesses that were
    wrong elsewhere. The default itself is overruled if the sides are told apart only by
    categorical parameters on each of which its opponents hold more values: one broken mode is
    likelier than several that are broken alike.
    """

    def __init__(self, space: Space, tolerance: float) -> None:
        self._space, self._tolerance = space, tolerance
        self._sides: dict[int, dict[Answer, _Side]] = {}
        self._distances: dict[Config, int] = {}  # from the default
        self.disputed: set[int] = set()  # instances
        self.rejected: set[Config] = set()  # by a checker or a known answer
        self._overruled: set[Config] = set()
        # Deliberating reads all testimony, so it is repeated only when enough of it is new.
        self._news = self._testimony = 0

    def add(self, config: Config, instance: int, answer: Answer) -> None:
        sides = self._sides.setdefault(instance, {})
        alike = (other for other in sides if answers_agree(answer, other, self._tolerance))
        # Beside a standing answer a new one is doubted until the next deliberation.
        side = sides.setdefault(next(alike, answer), _Side(believed=not sides))
        side.witnesses.add(config)
        if len(sides) > 1:
            self.disputed.add(instance)
            if not side.believed:
                self._overruled.add(config)
            self._news += 1 + self._testimony * (config == self._space.default)

    def reject(self, config: Config) -> None:
        self.rejected.add(config)
        self._news += bool(self.disputed)

    def answers(self, instance: int) -> list[Answer]:
        return list(self._sides[instance])

    def overruled(self) -> set[Config]:
        if self._news > self._testimony // 32:
            self._deliberate()
        return self._overruled

    def _deliberate(self) -> None:
        disputes = [list(self._sides[instance].values()) for instance in sorted(self.disputed)]
        self._news = 0
        self._testimony = sum(len(side.witnesses) for sides in disputes for side in sides)
        self._overruled = self._broken_allies(disputes)
        # The weightiest disputes come first, so that their losers have no say in the others.
        for sides in sorted(disputes, key=lambda sides: min(map(self._doubt, sides))):
            winner = min(sides, key=self._doubt)
            for side in sides:
                side.believed = side is winner
                if not side.believed:
                    self._overruled |= side.witnesses

    def _doubt(self, side: _Side) -> float:
        credible = side.witnesses - self._overruled - self.rejected
        for config in credible.difference(self._distances):
            self._distances[config] = distance(config, self._space.default)
        return min(map(self._distances.__getitem__, credible), default=math.inf)

    def _broken_allies(self, disputes: list[list[_Side]]) -> set[Config]:
        """The default and all that side with it, if theirs looks like the broken mode."""
        default = self._space.default
        allies: set[Config] = set()
        opponents: set[Config] = set()
        for sides in disputes:
            if any(default in side.witnesses for side in sides):
                for side in sides:
                    (allies if default in side.witnesses else opponents).update(side.witnesses)
        # A wrong configuration is right on some instances, so it can stand on both sides.
        opponents -= allies | self.rejected
        margins = []
        for index, parameter in enumerate(self._space.parameters if opponents else ()):
            ours = {config[index] for config in allies}
            if ours.isdisjoint(config[index] for config in opponents):
                theirs = {config[index] for config in opponents}
                margins.append(parameter.kind == "categorical" and len(theirs) > len(ours))
        return allies if margins and all(margins) else set()
