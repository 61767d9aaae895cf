"""Who is right when configurations give different answers and none is known."""

import math
from dataclasses import dataclass, field

from paretune.daemon.space import Config, Space
from paretune.daemon.stats.pareto import distance
from paretune.daemon.target.spec import Answer

_ABSOLUTE_TOLERANCE = 1e-2  # times the relative one, for answers near zero
# Resolving disputes reads all their answers, so it waits for one new answer per so many old ones.
_OLD_ANSWERS_PER_NEW = 32


def answers_agree(first: Answer, second: Answer, tolerance: float) -> bool:
    if isinstance(first, str) or isinstance(second, str):
        return str(first).casefold() == str(second).casefold()
    return math.isclose(first, second, rel_tol=tolerance, abs_tol=tolerance * _ABSOLUTE_TOLERANCE)


@dataclass
class _Group:
    """The configurations that gave one answer on one instance."""

    configs: set[Config] = field(default_factory=set)
    answers: set[Answer] = field(default_factory=set)  # all within the tolerance
    accepted: bool = True


class AnswerCheck:
    """Not a majority vote, as a search makes many near copies of a quick, wrong configuration.

    On each instance the answer of the configuration nearest the default is accepted, not counting
    those that were wrong elsewhere. The default itself is overruled if the groups are told apart
    only by categorical parameters on each of which the others hold more values: one broken mode
    is likelier than several that are broken alike.
    """

    def __init__(self, space: Space, tolerance: float) -> None:
        self._space, self._tolerance = space, tolerance
        self._groups: dict[int, dict[Answer, _Group]] = {}
        self._distances: dict[Config, int] = {}  # from the default
        self.disputed: set[int] = set()  # instances
        self.rejected: set[Config] = set()  # by a checker or a known answer
        self._overruled: set[Config] = set()
        self._old_answers = self._new_answers = 0  # in disputes, before and after `_resolve`

    def add(self, config: Config, instance: int, answer: Answer) -> None:
        groups = self._groups.setdefault(instance, {})
        alike = (other for other in groups if answers_agree(answer, other, self._tolerance))
        # Beside a standing answer a new one counts as wrong until the next `_resolve`.
        group = groups.setdefault(next(alike, answer), _Group(accepted=not groups))
        group.configs.add(config)
        group.answers.add(answer)
        if len(groups) > 1:
            self.disputed.add(instance)
            if not group.accepted:
                self._overruled.add(config)
            # An answer of the default can overturn many others, so it does not wait.
            self._new_answers += 1 + self._old_answers * (config == self._space.default)

    def reject(self, config: Config) -> None:
        self.rejected.add(config)
        self._new_answers += bool(self.disputed)

    def answers(self, instance: int) -> list[Answer]:
        return list(self._groups[instance])

    def accepted(self, instance: int) -> Answer:
        self.overruled()
        return next(answer for answer, group in self._groups[instance].items() if group.accepted)

    def overruled_answers(self, instance: int) -> list[Answer]:
        self.overruled()
        groups = self._groups[instance].values()
        return [answer for group in groups if not group.accepted for answer in group.answers]

    def overrules(self, instance: int, answer: Answer | None) -> bool:
        if answer is None or instance not in self.disputed:
            return False
        return answer not in self._groups[instance][self.accepted(instance)].answers

    def overruled(self) -> set[Config]:
        if self._new_answers > self._old_answers // _OLD_ANSWERS_PER_NEW:
            self._resolve()
        return self._overruled

    def _resolve(self) -> None:
        disputes = [list(self._groups[instance].values()) for instance in sorted(self.disputed)]
        self._new_answers = 0
        self._old_answers = sum(len(group.configs) for groups in disputes for group in groups)
        self._overruled = self._broken_with_default(disputes)
        # Disputes near the default come first, so that their losers do not count in the others.
        for groups in sorted(disputes, key=lambda groups: min(map(self._distance, groups))):
            winner = min(groups, key=self._distance)
            for group in groups:
                group.accepted = group is winner
                if not group.accepted:
                    self._overruled |= group.configs

    def _distance(self, group: _Group) -> float:
        """From the default to the nearest of the group that is not known to be wrong."""
        credible = group.configs - self._overruled - self.rejected
        for config in credible.difference(self._distances):
            self._distances[config] = distance(config, self._space.default)
        return min(map(self._distances.__getitem__, credible), default=math.inf)

    def _broken_with_default(self, disputes: list[list[_Group]]) -> set[Config]:
        """The default and all that agree with it, if theirs looks like the broken mode."""
        default = self._space.default
        agreeing: set[Config] = set()
        differing: set[Config] = set()
        for groups in disputes:
            if any(default in group.configs for group in groups):
                for group in groups:
                    (agreeing if default in group.configs else differing).update(group.configs)
        # A wrong configuration is right on some instances, so it can be in both sets.
        differing -= agreeing | self.rejected
        margins = []
        for index, parameter in enumerate(self._space.parameters if differing else ()):
            ours = {config[index] for config in agreeing}
            if ours.isdisjoint(config[index] for config in differing):
                theirs = {config[index] for config in differing}
                margins.append(parameter.kind == "categorical" and len(theirs) > len(ours))
        return agreeing if margins and all(margins) else set()
