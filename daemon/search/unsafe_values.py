"""The combinations of parameter values that are responsible for wrong answers.

A fault shows on some cases only, so wrong runs are compared with right runs on the same case.
"""

from collections.abc import Mapping, Sequence
from math import comb
from typing import Literal, NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats, Indices
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config, ConfigValue, Space
from paretune.daemon.space.spec import Clause, Expression
from paretune.daemon.space.vectors import encode
from paretune.daemon.stats.fisher import stratified_tail

_LEVEL = 0.05  # the chance of a false alarm, over all combinations of one size together
_LEAST_WRONG = 2  # configurations: one does not tell which of its values is responsible
_LEAST_WRONG_SHARE = 0.9  # of the runs that hold a combination
_COMMON_SHARE = 0.5  # of other runs: a range that holds more is shared by chance
_CHANGES_TRIED = 5
_MOST_CONDITIONS, _MOST_COMBINATIONS = 3, 5
_MOST_WRONG, _MOST_RIGHT = 200, 2000  # runs that are compared


class ValueRange(NamedTuple):
    """A parameter has one of these values; or, if it is ordered, any on one side of the one."""

    at: int
    values: tuple[ConfigValue, ...]
    side: Literal["", "or more", "or less"] = ""

    def holds(self, space: Space, own: ConfigValue | None) -> bool:
        if own is None or not self.side:
            return own in self.values
        labels = space.parameters[self.at].values
        ours = labels.index(str(own)) if labels else float(own)
        limit = labels.index(str(self.values[0])) if labels else float(self.values[0])
        return ours >= limit if self.side == "or more" else ours <= limit

    def text(self, space: Space) -> str:
        values = " or ".join(map(str, self.values))
        return f"{space.parameters[self.at].name}={values} {self.side}".strip()

    def expression(self, space: Space) -> Expression:
        name, labels = space.parameters[self.at].name, space.parameters[self.at].values
        if labels:
            held = (label for label in labels if self.holds(space, label))
            return Expression("is", name=name, labels=tuple(held))
        limit = Expression("number", numbers=(float(self.values[0]),))
        op = {"": "==", "or more": ">=", "or less": "<="}[self.side]
        return Expression(op, (Expression("value", name=name), limit))


class UnsafeValues(NamedTuple):
    responsible: list[ValueRange]  # enough to tell the wrong runs from the right ones
    shared: list[ValueRange]  # further changes that no wrong run lacks, so they may play a part
    cases: set[Case]  # on which it has been wrong

    def held_by(self, space: Space, config: Config) -> bool:
        return all(each.holds(space, config[each.at]) for each in (*self.responsible, *self.shared))

    def clause(self, space: Space) -> Clause:
        """As a forbidden combination."""
        ranges = [*self.responsible, *self.shared]
        text = ", ".join(each.text(space) for each in ranges)
        return Clause(text, Expression("and", tuple(each.expression(space) for each in ranges)))


class _ComparedRuns(NamedTuple):
    configs: list[Config]
    codes: Floats
    case: Indices
    wrong: Flags


def find_unsafe_values(
    space: Space, wrong: Mapping[Config, Sequence[Case]], right: Mapping[Case, Sequence[Config]]
) -> list[UnsafeValues]:
    """`wrong` has the cases on which each configuration was, and `right` who was right on those."""
    # A configuration's runs are not independent, so it counts once, where most can be compared.
    best = {config: max(own, key=lambda case: len(right[case])) for config, own in wrong.items()}
    rows = [(config, case) for config, case in best.items() if right[case]][-_MOST_WRONG:]
    if (wrong_count := len(rows)) < _LEAST_WRONG:
        return []
    cases = {case: at for at, case in enumerate(dict.fromkeys(case for _, case in rows))}
    rows += [(c, case) for case in cases for c in right[case][-(_MOST_RIGHT // len(cases)) :]]
    configs = [config for config, _ in rows]
    runs = _ComparedRuns(
        configs,
        encode(space, configs),
        np.array([cases[case] for _, case in rows]),
        np.arange(len(rows)) < wrong_count,
    )
    search, found = _CombinationSearch(space, runs), list[UnsafeValues]()
    while len(found) < _MOST_COMBINATIONS and (combination := search.next_combination()):
        responsible, shared, explained = combination
        erred = {case for row in np.flatnonzero(explained) for case in wrong[configs[row]]}
        found.append(UnsafeValues(responsible, shared, erred))
    return found


class _CombinationSearch:
    """Sequential covering: the runs that one combination explains are set aside for the next."""

    def __init__(self, space: Space, runs: _ComparedRuns) -> None:
        self._runs, self._left = runs, np.ones(len(runs.configs), dtype=bool)
        self._ordered = np.array([each.kind != "categorical" for each in space.parameters])
        self._defaults = encode(space, [tuple(each.default for each in space.parameters)])[0]
        self._changes = np.array(self._groups_by_change(runs.codes), dtype=bool).reshape(
            -1, len(runs.configs)
        )

    def next_combination(self) -> tuple[list[ValueRange], list[ValueRange], Flags] | None:
        """Its responsible and its shared values, and the wrong runs that it explains."""
        large = [group for group in self._candidates() if group.sum() >= _LEAST_WRONG]
        if not large:
            return None
        group = max(large, key=self._score)
        masks = self._masks(group)
        chosen = self._narrow(group, masks)
        if not any(self._is_shown(group, masks[chosen[: n + 1]]) for n in range(len(chosen))):
            return None
        self._left &= ~group
        codes, is_changed = self._runs.codes[group], self._is_changed(group, masks)
        is_chance = (np.ptp(codes, axis=0) > 0) & (masks[:, ~group].mean(axis=1) > _COMMON_SHARE)
        shared = [at for at in np.flatnonzero(is_changed & ~is_chance).tolist() if at not in chosen]
        responsible = [self._range(group, at) for at in chosen]
        return responsible, [self._range(group, at) for at in shared], group

    def _candidates(self) -> list[Flags]:
        """The wrong runs with one of the likeliest changes, alone or with its likeliest partner."""
        wrong, groups = self._runs.wrong & self._left, []
        changes = self._changes & self._left

        def likeliest(held: Flags) -> Indices:
            holders = held.sum(axis=1)
            surplus = held[:, wrong].sum(axis=1) - holders * wrong.sum() / self._left.sum()
            return np.argsort(-surplus / np.sqrt(np.maximum(holders, 1)), kind="stable")

        for change in changes[likeliest(changes)[:_CHANGES_TRIED]]:
            pairs = changes & change
            groups += [change & wrong, pairs[likeliest(pairs)[0]] & wrong]
        return groups

    def _score(self, group: Flags) -> int:
        """The wrong runs that its combination covers, less the right ones."""
        masks = self._masks(group)
        right = self._right_holders(group, masks[self._narrow(group, masks)])
        return int(group.sum() - right.sum())

    def _groups_by_change(self, codes: Floats) -> list[Flags]:
        """The runs with each value that is no default, with any, or on one side of the default."""
        kinds = np.where(self._ordered, np.sign(codes - self._defaults), codes)
        kinds[codes == self._defaults] = np.nan
        groups = []
        for column, is_ordered in zip(kinds.T, self._ordered, strict=True):
            seen = np.unique(column[~np.isnan(column)])
            groups += [column == kind for kind in seen]
            if len(seen) > 1 and not is_ordered:
                groups.append(~np.isnan(column))
        return groups

    def _masks(self, group: Flags) -> Flags:
        """By parameter and run, whether the run has what the group shares.

        That is one value, one of several that are no default, or a range beyond the default.
        """
        codes, own = self._runs.codes, self._runs.codes[group]
        low, high = own.min(axis=0), own.max(axis=0)
        varies = low < high
        masks = (low == high) & (codes == low)
        masks |= varies & self._ordered & (low > self._defaults) & (codes >= low)
        masks |= varies & self._ordered & (high < self._defaults) & (codes <= high)
        for at in np.flatnonzero(varies & ~self._ordered & (own != self._defaults).all(axis=0)):
            masks[:, at] = np.isin(codes[:, at], own[:, at])
        return np.asarray(masks.T)

    def _right_holders(self, group: Flags, masks: Flags) -> Flags:
        on_its_cases = np.isin(self._runs.case, self._runs.case[group])
        return np.asarray(masks.all(axis=0) & ~self._runs.wrong & on_its_cases)

    def _is_changed(self, group: Flags, masks: Flags) -> Flags:
        """By parameter, whether the group shares something that is not its default."""
        differs = (self._runs.codes[group] != self._defaults).all(axis=0)
        return np.asarray(masks.any(axis=1) & differs)

    def _narrow(self, group: Flags, masks: Flags) -> list[int]:
        """Parameters, each of which rules out the most right runs left.

        Most runs share most defaults by chance, so a default is named only if no change will do.
        """
        chosen, is_changed = list[int](), self._is_changed(group, masks)
        while len(chosen) < _MOST_CONDITIONS:
            ruled_out = (~masks[:, self._right_holders(group, masks[chosen])]).sum(axis=1)
            by_change = is_changed & (ruled_out > 0)
            usable = by_change if by_change.any() or not chosen else masks.any(axis=1)
            if not (usable & (ruled_out > 0)).any():
                break
            chosen.append(int(np.where(usable, ruled_out, -1).argmax()))
        return chosen

    def _is_shown(self, group: Flags, masks: Flags) -> bool:
        runs, hits = self._runs, int(group.sum())
        holders = group | self._right_holders(group, masks)
        if hits < _LEAST_WRONG_SHARE * holders.sum():
            return False
        counts = (
            np.bincount(runs.case, each).astype(int)[np.unique(runs.case[group])].tolist()
            for each in (self._left, self._left & runs.wrong, holders)
        )
        candidates = comb(len(self._changes) + len(masks) - 1, len(masks))
        return stratified_tail(zip(*counts, strict=True), hits) * candidates <= _LEVEL

    def _range(self, group: Flags, at: int) -> ValueRange:
        codes, rows = np.unique(self._runs.codes[group, at], return_index=True)
        held = (self._runs.configs[row][at] for row in np.flatnonzero(group)[rows])
        values = tuple(value for value in held if value is not None)
        if len(values) == 1 or not self._ordered[at]:
            return ValueRange(at, values)
        if codes[0] > self._defaults[at]:
            return ValueRange(at, values[:1], "or more")
        return ValueRange(at, values[-1:], "or less")
