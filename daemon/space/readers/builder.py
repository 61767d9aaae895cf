"""Collects what a reader finds, in any order, and checks it as a whole."""

from contextlib import suppress
from graphlib import CycleError
from pathlib import Path
from random import Random

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space.binding import Binder
from paretune.daemon.space.readers.declare import with_default
from paretune.daemon.space.rules import parents_first
from paretune.daemon.space.space import Space
from paretune.daemon.space.spec import (
    Clause,
    Expression,
    Parameter,
    PartialConfig,
    SpaceSpec,
    Value,
)
from paretune.daemon.space.syntax import MAX_NAME_LENGTH, parse
from paretune.daemon.space.thin_regions import thin_region, with_pins_narrowed
from paretune.daemon.space.values import shown, suggestion

MAX_SPACE_BYTES = 4 * 2**20
MAX_PARAMETERS = 10_000
MAX_ALL_VALUES = 1_000_000
MAX_RULES = 20_000
DEFAULT_SEARCH_WORK = 50_000  # parameters drawn and clauses tested, to find a legal default
DEFAULT_SEARCH_RESTART = 100  # attempts after which every free default is drawn anew


class SpaceBuilder:
    def __init__(self) -> None:
        self.parameters: dict[str, Parameter] = {}
        self.places: dict[str, Location] = {}
        self.notes: list[str] = []
        self.without_default: list[str] = []
        self.known_defaults: dict[str, Value | None] = {}  # for parameters that are given none
        # irace lets a rule name a value that was taken out of the list; elsewhere it is a typo.
        self.allows_unknown_values = False
        self.binder = Binder(self.parameters)
        self._values = 0
        self._conditions: list[tuple[str, str | Expression, Location]] = []
        self._forbidden: list[tuple[str, str | Expression, Location]] = []

    def add(self, parameter: Parameter, place: Location, *, has_default: bool = True) -> None:
        """It takes the place of one that another file declares, whose rules stay."""
        name, old = parameter.name, self.parameters.get(parameter.name)
        default = self.known_defaults.get(name, old and old.default)
        if not has_default and default is not None:
            with suppress(InputError):  # it is not among the new values
                parameter, has_default = with_default(parameter, default), True
        if old and self.places[name].file != place.file:
            parameter = self._in_place_of(old, parameter, place)
        elif old:
            first = self.places[name].line
            cause = f"{shown(name)} is declared twice" + f", first on line {first}" * bool(first)
            raise InputError(cause, *place)
        if not 0 < len(name) <= MAX_NAME_LENGTH or not name.isprintable():
            cause = f"a name needs 1 to {MAX_NAME_LENGTH} printable characters, not {shown(name)}"
            raise InputError(cause, *place)
        if len(self.parameters) == MAX_PARAMETERS:
            raise InputError(f"more than the limit of {MAX_PARAMETERS} parameters", *place)
        self._values += len(parameter.values)
        if self._values > MAX_ALL_VALUES:
            raise InputError(f"more than the limit of {MAX_ALL_VALUES} values in all", *place)
        self.parameters[name], self.places[name] = parameter, place
        if not has_default:
            self.without_default.append(name)

    def _in_place_of(self, old: Parameter, new: Parameter, place: Location) -> Parameter:
        bounded = (each for each in self.parameters.values() if each.has_dependent_bounds)
        if new.values != old.values and any(old.name in each.parents() for each in bounded):
            cause = f"the range of another parameter depends on {shown(old.name)} as it is declared"
            raise InputError(cause, *place)
        self.binder.replaced.setdefault(old.name, old)
        self.without_default = [name for name in self.without_default if name != old.name]
        return replace(new, switch=old.switch) if new.switch is None else new

    def fix(self, parameter: Parameter, place: Location) -> None:
        if old := self.parameters.get(parameter.name):
            self.parameters[old.name] = self._in_place_of(old, parameter, place)
        else:
            self.add(parameter, place)

    def drop_conditions(self, child: str) -> None:
        """Those that came with a declaration that was replaced."""
        if child in self.binder.replaced:
            self._conditions = [each for each in self._conditions if each[0] != child]

    def condition(self, child: str, rule: str | Expression, place: Location) -> None:
        """A parameter with several conditions is active when all of them hold."""
        self._count_rule(place)
        self._conditions.append((child, rule, place))

    def forbid(self, text: str, place: Location, tree: Expression | None = None) -> None:
        self._count_rule(place)
        self._forbidden.append((text.strip(), tree or text, place))

    def finish(self, dialect: str, file: Path | str | None) -> SpaceSpec:
        if not self.parameters:
            raise InputError("no parameters are declared", file)
        self._attach_conditions()
        clauses = tuple(self._clause(*entry) for entry in self._forbidden)
        self.parents_first()
        spec = SpaceSpec(tuple(self.parameters.values()), clauses, dialect)
        spec = _with_legal_default(spec, set(self.without_default))
        self._check_default(spec, file)
        spec = with_pins_narrowed(spec)
        if thin := thin_region(Space(spec)):
            text, _, place = self._forbidden[thin.clause]
            raise InputError(f"forbidding {shown(text)} {thin.cause}", *place)
        if missing := self.without_default:
            names = ", ".join(missing[:5]) + f" and {len(missing) - 5} more" * (len(missing) > 5)
            self.notes.append(f"no default is given for {names}, so Paretune chose one")
        return replace(spec, notes=tuple(self.notes))

    def parents_first(self) -> list[str]:
        try:
            return parents_first(list(self.parameters.values()))
        except CycleError as error:
            cycle = error.args[1]
            cause = f"parameters depend on each other in a circle: {shown(' -> '.join(cycle))}"
            raise InputError(cause, *self.places[cycle[0]]) from None

    def _count_rule(self, place: Location) -> None:
        if len(self._conditions) + len(self._forbidden) == MAX_RULES:
            cause = f"more than the limit of {MAX_RULES} conditions and forbidden clauses"
            raise InputError(cause, *place)

    def _truth(self, rule: str | Expression, place: Location) -> Expression:
        with located(place):
            tree = parse(rule, self.parameters) if isinstance(rule, str) else rule
            expression = self.binder.truth(tree)
        for cause in self.binder.unknown_values[:3]:
            if not self.allows_unknown_values:
                raise InputError(cause, *place)
            self.notes.append(str(InputError(f"{cause}, so it never matches", *place)))
        self.binder.unknown_values.clear()
        return expression

    def _attach_conditions(self) -> None:
        found: dict[str, list[Expression]] = {}
        for child, rule, place in self._conditions:
            if child not in self.parameters:
                hint = suggestion(child, self.parameters)
                raise InputError(f"condition on unknown parameter {shown(child)}{hint}", *place)
            found.setdefault(child, []).append(self._truth(rule, place))
            self.places[child] = place
        for child, tests in found.items():
            condition = tests[0] if len(tests) == 1 else Expression("and", tuple(tests))
            self.parameters[child] = replace(self.parameters[child], condition=condition)

    def _clause(self, text: str, rule: str | Expression, place: Location) -> Clause:
        expression = self._truth(rule, place)
        if not expression.names():
            raise InputError(f"the forbidden clause {shown(text)} names no parameter", *place)
        return Clause(text, expression)

    def _check_default(self, spec: SpaceSpec, file: Path | str | None) -> None:
        space, free = Space(spec), set(self.without_default)
        try:
            space.config({p.name: p.default for p in spec.parameters if p.name not in free})
        except InputError as error:
            row: PartialConfig = [each.default for each in spec.parameters]
            space.rules.settle(row)
            clauses = zip(self._forbidden, space.rules.clauses, strict=True)
            place = next((entry[2] for entry, holds in clauses if holds(row)), Location(file))
            advice = "; give the defaults of a legal one" if free else ""
            if any(each.fixed for each in spec.parameters):
                advice = "; it holds the fixed values, so change those or fix further parameters"
            cause = f"the default configuration is illegal: {error.cause}{advice}"
            raise InputError(cause, *place) from None


def _with_legal_default(spec: SpaceSpec, free: set[str]) -> SpaceSpec:
    """Redraws those `free` defaults that break a rule. Unchanged if that leads nowhere."""
    if not free:
        return spec
    space, rng = Space(spec), Random(0)
    drawn: PartialConfig = [each.default for each in spec.parameters]
    for attempt in range(
        1, max(20, DEFAULT_SEARCH_WORK // (len(drawn) + len(spec.forbidden) + 20))
    ):
        row = list(drawn)
        if not (blamed := space.rules.settle(row)):
            parameters = (
                replace(each, default=value) if each.name in free and value is not None else each
                for each, value in zip(spec.parameters, row, strict=True)
            )
            return replace(spec, parameters=tuple(parameters))
        fresh = space.sampler.draw(rng, on_grid=attempt % 2 == 1)
        for at in blamed if attempt % DEFAULT_SEARCH_RESTART else range(len(drawn)):
            if spec.parameters[at].name in free:
                drawn[at] = fresh[at]
    return spec
