"""From the text of a cell to what it means. A blank one is None."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from os.path import basename, normpath

from paretune.daemon.inputs import InputError, finite, quoted
from paretune.daemon.scenario.instances.sets import NO_INSTANCE, composed
from paretune.daemon.space import ConfigValue, Parameter
from paretune.daemon.space.values import checked, matching
from paretune.daemon.stats.objectives import LARGEST_VALUE
from paretune.daemon.target.spec import Instance
from paretune.protocol.runs import RunStatus

_BLANK = {"", "na", "<na>", "n/a", "#n/a", "nan", "nat", "null", "none", "-", "?"}
_STATUSES: dict[str, RunStatus | None] = {
    **{status.value: status for status in RunStatus},
    **dict.fromkeys(("ok", "complete", "solved", "optimal", "sat", "unsat"), RunStatus.SUCCESS),
    **dict.fromkeys(("crash", "fail", "failed", "error"), RunStatus.CRASHED),
    **dict.fromkeys(("pruned", "running", "waiting"), None),
}
_COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_CLOCK_TIME = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):(\d\d):(\d\d(?:\.\d+)?)")  # a timedelta
_STEP_DIGITS = 12  # Optuna's steps of 0.1 lead to 0.30000000000000004


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether any of these numbers can be read in no other way."""
    return any(
        "," in c and _COMMA_NUMBER.fullmatch(c) and not _THOUSANDS.fullmatch(c) for c in cells
    )


def status_of(cell: str) -> RunStatus | None:
    """None for a trial that has no result."""
    if cell.lower() not in _STATUSES:
        raise InputError(f"the status {quoted(cell)} is none of {', '.join(RunStatus)}")
    return _STATUSES[cell.lower()]


class Numbers:
    """Reads cells by the table's one decimal mark."""

    def __init__(self, decimal_commas: bool) -> None:
        self._decimal_commas = decimal_commas

    def _with_point(self, cell: str) -> str:
        if self._decimal_commas:
            if "." in cell and finite(cell.replace(".", "").replace(",", ".")) is not None:
                cause = f"among decimal commas, the point in {quoted(cell)} is unclear"
                raise InputError(f"{cause}; use only one kind")
            return cell.replace(",", ".")
        if "," in cell and _THOUSANDS.fullmatch(cell):
            raise InputError(f"the comma in {quoted(cell)} is unclear; drop it, or write a point")
        return cell

    def value(self, parameter: Parameter, cell: str) -> ConfigValue | None:
        if not parameter.is_numeric:
            return _listed_value(parameter, cell)
        text = self._with_point(cell)
        if parameter.kind == "real":
            with suppress(ValueError):
                number = float(f"{float(text):.{_STEP_DIGITS}g}" if parameter.step else text)
                if number == number:
                    return checked(parameter, number)
        return None if cell.lower() in _BLANK else checked(parameter, text)

    def metric(self, name: str, cell: str) -> float | None:
        """Also None for infinity, which some write for a run that failed."""
        text = self._with_point(cell)
        try:
            number = float(text)
        except ValueError:
            if clock := _CLOCK_TIME.fullmatch(text):
                days, hours, minutes, seconds = map(float, clock.groups("0"))
                return ((24 * days + hours) * 60 + minutes) * 60 + seconds
            if cell.lower() in _BLANK:
                return None
            raise InputError(f"its {name} is {quoted(cell)}, which is no number") from None
        return number if abs(number) <= LARGEST_VALUE else None


def _listed_value(parameter: Parameter, cell: str) -> ConfigValue | None:
    """`export` puts an apostrophe before what looks like a formula."""
    as_number = cell.replace(",", ".") if has_decimal_commas([cell]) else cell
    for spelling in (cell, cell.removeprefix("'"), as_number):
        if (found := matching(parameter.values, spelling)) is not None:
            return found
    if cell.lower() not in _BLANK:
        alike = [
            each for each in parameter.values if composed(each).lower() == composed(cell).lower()
        ]
        return checked(parameter, alike[0] if len(alike) == 1 else cell)
    return checked(parameter, None) if None in parameter.typed_values else None


class InstanceNames:
    """Finds the scenario's name for an instance whose path another machine spells otherwise."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._has_none = tuple(instances) == (NO_INSTANCE,)
        self._exact: dict[str, str] = {}
        self._by_file: dict[str, list[Instance]] = {}
        for instance in instances:
            self._exact[composed(instance.name)] = instance.name
            self._exact.setdefault(composed(instance.as_listed), instance.name)
            self._by_file.setdefault(basename(composed(instance.name)), []).append(instance)

    def find(self, cell: str) -> str:
        name = composed(cell)
        if found := self._exact.get(name) or self._exact.get(name.removeprefix("'")):
            return found
        path = normpath(name.replace("\\", "/"))
        alike = {
            each.name
            for each in self._by_file.get(basename(path), ())
            if composed(each.name).endswith(f"/{path}")
            or path.endswith(f"/{normpath(composed(each.as_listed))}")
        }
        if len(alike) == 1:
            return alike.pop()
        if alike:
            raise InputError(f"several instances end in {quoted(cell)}; give more of its path")
        hint = ", which lists none under [instances]" * self._has_none
        raise InputError(f"{quoted(cell)} is no instance of the scenario{hint}")
