"""irace parameter files. Their R expressions are parsed, never run."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, product
from math import ceil, floor, isfinite
from pathlib import Path

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space.evaluate import ConfigLeaves, compile_expression
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.declare import listed, ranged
from paretune.daemon.space.scale import grid
from paretune.daemon.space.spec import Expression, Parameter, ParameterKind
from paretune.daemon.space.syntax import QUOTED, parse
from paretune.daemon.space.values import as_number, number, shown

DEFAULT_DIGITS = 4
MAX_DIGITS = 15
MAX_BOUND_PARENTS = 4
_KINDS: dict[str, ParameterKind] = {"c": "categorical", "o": "ordinal", "i": "integer", "r": "real"}
_CODE = re.compile(rf"""(?:[^#"']++|{QUOTED})*+""")
_START = rf"(?P<name>[^\s\"'|{{}}\[\]#]++)\s*+(?P<switch>{QUOTED})"
_DECLARATION = re.compile(
    rf"""{_START} \s*+ (?P<kind>[\w, \t]*+) \s*+ \( (?P<domain>(?:[^()"']++|{QUOTED})*+) \)
    \s*+ (?: \| (?P<condition>.*) )?""",
    re.VERBOSE,
)
_ITEM = re.compile(rf"""\s*+({QUOTED}|[^,"']++)\s*+(?:,(?!\s*$)|$)""")
_SECTION = re.compile(r"\[\s*(\w+)\s*\]")


def looks_like_irace(text: str) -> bool:
    """Only irace puts a quoted switch after a name."""
    return re.search(rf"^[ \t]*+{_START}", text, re.MULTILINE) is not None


def code_lines(text: str, path: Path) -> Iterator[tuple[str, Location]]:
    """The lines without their comments; a # within quotes is text."""
    for line_number, line in enumerate(text.split("\n"), 1):
        code = _CODE.match(line)[0]  # type: ignore[index]
        if line[len(code) : len(code) + 1] not in ("", "#"):
            raise InputError("a quotation mark is not closed", path, line_number)
        if code.strip():
            yield code.strip(), Location(path, line_number)


def read_irace(text: str, path: Path, builder: SpaceBuilder, digits: int | None = None) -> str:
    builder.allows_unknown_values = True
    section, declarations = "", []
    for line, place in code_lines(text, path):
        with located(place):
            if heading := _SECTION.fullmatch(line):
                if (section := heading[1].lower()) not in ("forbidden", "global"):
                    raise InputError(f"{shown(line)} is neither [forbidden] nor [global]")
            elif section == "forbidden":
                builder.forbid(line, place)
            elif section == "global":
                digits = _digits(_setting(line))
            elif declaration := _DECLARATION.fullmatch(line):
                declarations.append((declaration, place))
            else:
                raise InputError(
                    f"""cannot read {shown(line)}; expected 'name "switch" type (values)' """
                    "and perhaps '| condition'"
                )
    with located(Location(path)):
        _declare(declarations, DEFAULT_DIGITS if digits is None else _digits(digits), builder)
    return "irace"


def _setting(line: str) -> str:
    key, _, value = line.replace("<-", "=").partition("=")
    if key.strip() != "digits":
        raise InputError(f"[global] can only set digits, not {shown(key.strip())}")
    return value


def _digits(written: object) -> int:
    if not 1 <= (digits := int(number(written, "digits", whole=True))) <= MAX_DIGITS:
        raise InputError(f"digits must be between 1 and {MAX_DIGITS}")
    return digits


def _declare(
    declarations: list[tuple[re.Match[str], Location]], digits: int, builder: SpaceBuilder
) -> None:
    dependent: dict[str, list[str]] = {}
    for found, place in declarations:
        with located(place):
            name, domain = found["name"], _items(found["domain"])
            letter, comma, scale = "".join(found["kind"].lower().split()).partition(",")
            if letter not in _KINDS or (comma and (scale != "log" or letter in "co")):
                raise InputError(
                    f"unknown type {shown(found['kind'].strip())}; use c, o, i, r, i,log or r,log"
                )
            if letter in "co":
                parameter = listed(name, _KINDS[letter], domain, None)
            else:
                if len(domain) == 2 and None in map(as_number, domain):
                    dependent[name], domain = domain, ["1", "1"]  # until all names are known
                parameter = _numeric(name, _KINDS[letter], domain, bool(comma), digits)
            parameter = replace(parameter, switch=_shell_text(found["switch"]))
            builder.add(parameter, place, has_default=False)
            if found["condition"] is not None:
                builder.condition(name, found["condition"], place)
    _resolve_bounds(dependent, digits, builder)


def _shell_text(written: str) -> str:
    """irace removes double quotes only. Single ones and backslashes are left for the shell."""
    inner = written[1:-1]
    if written[0] == '"':
        return inner.replace('\\"', '"')
    return written if re.search(r'\S\s+\S|["\\]', inner) else inner  # where they make a difference


def _items(domain: str) -> list[str]:
    items, at = [], 0
    while at < len(domain):
        if not (item := _ITEM.match(domain, at)):
            raise InputError(f"expected values separated by commas, not {shown(domain[at:])}")
        items.append(_shell_text(item[1]) if item[1][0] in "\"'" else item[1].strip())
        at = item.end()
    return items


def _numeric(
    name: str, kind: ParameterKind, domain: list[str], log: bool, digits: int
) -> Parameter:
    if kind == "integer":
        return ranged(name, kind, domain, None, log=log)
    # Bounds written with more decimals than `digits` would leave nothing between them.
    bounds = [Decimal(str(number(each, f"a bound of {shown(name)}"))) for each in domain]
    needed = [-int(bound.normalize().as_tuple().exponent) for bound in bounds]
    return ranged(name, kind, domain, None, log=log, digits=max([digits, *needed]))


def _resolve_bounds(dependent: dict[str, list[str]], digits: int, builder: SpaceBuilder) -> None:
    """Finds the widest range that each dependent one can have, parents first."""
    sides: dict[str, list[Expression]] = {}
    for name, domain in dependent.items():
        with located(builder.places[name]):
            sides[name] = [
                builder.binder.number(parse(text, builder.parameters)) for text in domain
            ]
        low, high = (side if side.names() else None for side in sides[name])
        builder.parameters[name] = replace(
            builder.parameters[name], dependent_low=low, dependent_high=high
        )
    for name in filter(sides.__contains__, builder.parents_first()):
        old = builder.parameters[name]
        with located(builder.places[name]):
            least = min(_outcomes(sides[name][0], builder))
            most = max(_outcomes(sides[name][1], builder))
            if old.kind == "integer":
                domain = [str(ceil(least)), str(floor(most))]
            else:
                domain = [str(round(least, digits)), str(round(most, digits))]
            new = _numeric(name, old.kind, domain, old.log, digits)
        builder.parameters[name] = replace(
            old, low=new.low, high=new.high, default=new.default, digits=new.digits
        )


def _outcomes(bound: Expression, builder: SpaceBuilder) -> list[float]:
    """The bound's values over the grids of the parameters it reads, which hold their extremes."""
    parents = [builder.parameters[name] for name in bound.names()]
    if len(parents) > MAX_BOUND_PARENTS:
        raise InputError(f"a bound reads more than the limit of {MAX_BOUND_PARENTS} parameters")
    compute = compile_expression(
        bound, ConfigLeaves(parents, {p.name: at for at, p in enumerate(parents)})
    )
    rows = list(islice(product(*map(grid, parents)), 50_001))
    if len(rows) > 50_000:
        raise InputError("a bound reads more than the limit of 50000 combinations of values")
    if not (outcomes := [float(value) for value in map(compute, rows) if isfinite(value)]):
        raise InputError("a bound is not a finite number")
    return outcomes
