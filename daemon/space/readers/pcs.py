"""ParamILS parameter files, and the classic and new PCS syntaxes that grew out of them."""

import re
from decimal import Decimal
from pathlib import Path

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space.readers.builder import SpaceBuilder
from paretune.daemon.space.readers.declare import KINDS, MAX_VALUES, listed, ranged
from paretune.daemon.space.spec import Parameter
from paretune.daemon.space.values import as_number, shown, suggestion

# From the oldest to the newest; a file is named after the newest feature it uses.
DIALECTS = ("paramils", "ramparils", "moparamils", "pcs-classic", "pcs-new")
_HEADING = re.compile(r"(conditionals?|conditions|forbidden|parameters)\s*:", re.IGNORECASE)
_CONDITION = re.compile(r"([^\s|{}\[\]]++)\s*+\|(.*)")
_DECLARATION = re.compile(
    r"""(?P<name>[^\s|{}\[\]]++) \s*+ (?P<kind>\w*+) \s*+
    (?: \{(?P<values>[^{}]*+)\} | \[(?P<range>[^\[\]]*+)\] ) \s*+
    (?: \[(?P<default>[^\[\]]*+)\] )? (?P<flags>[^|]*+) (?: \|(?P<condition>.*) )?""",
    re.VERBOSE,
)


def read_pcs(text: str, path: Path, builder: SpaceBuilder) -> str:
    """Adds the file's contents to the draft and returns its dialect."""
    used = {"paramils"}
    for number, whole_line in enumerate(text.split("\n"), 1):
        line, place = whole_line.partition("#")[0].strip(), Location(path, number)
        if not line or _HEADING.fullmatch(line):
            continue
        with located(place):
            if line.startswith("{"):
                if not line.endswith("}"):
                    raise InputError("a forbidden clause must end with '}'")
                builder.forbid(line[1:-1], place)
            elif condition := _CONDITION.fullmatch(line):
                builder.condition(condition[1], condition[2], place)
            elif declaration := _DECLARATION.fullmatch(line):
                builder.add(_parameter(declaration, used), place)
                if declaration["condition"] is not None:
                    used.add("ramparils")
                    builder.condition(declaration["name"], declaration["condition"], place)
            else:
                raise InputError(
                    f"cannot read {shown(line)}; expected 'name {{a, b}} [a]', "
                    "'name [low, high] [default]', 'child | condition' or '{forbidden}'"
                )
    return max(used, key=DIALECTS.index)


def _parameter(found: re.Match[str], used: set[str]) -> Parameter:
    name, word, flags = found["name"], found["kind"].lower(), found["flags"].strip().lower()
    if word and word not in KINDS:
        raise InputError(f"unknown type {shown(found['kind'])}{suggestion(word, KINDS)}")
    if found["default"] is None:
        raise InputError(f"{shown(name)} needs a default in square brackets after its values")
    kind, default = KINDS.get(word), found["default"].strip()
    is_range = found["range"] is not None
    if kind and is_range != (kind in ("integer", "real")):
        form = "its values as {a, b}" if is_range else "its range as [low, high]"
        raise InputError(f"{shown(name)} is {kind}, so it needs {form}")
    used.add("pcs-new" if kind else "pcs-classic" if is_range else "paramils")
    allowed = ("log", "[log]", "l") if kind else ("i", "l", "il", "li", "log")
    if flags and not (is_range and flags.replace(" ", "") in allowed):
        raise InputError(f"unexpected {shown(found['flags'].strip())} after the default")
    if is_range:
        kind = kind or ("integer" if "i" in flags else "real")
        return ranged(name, kind, found["range"].split(","), default, log="l" in flags)
    values = [value.strip() for value in found["values"].split(",")]
    if "" in values:
        raise InputError(f"{shown(name)} has an empty value; is there a comma too many?")
    if steps := _stepped(values):
        used.add("moparamils")
        return listed(name, kind or "ordinal", steps, default)
    return listed(name, kind or "categorical", values, default)


def _stepped(values: list[str]) -> list[str] | None:
    """MO-ParamILS's {first, second..last}, counted in decimals so that no error builds up."""
    ends = [[part.strip() for part in value.split("..")] for value in values]
    if not any(len(parts) == 2 and None not in map(as_number, parts) for parts in ends):
        return None
    written = [part for parts in ends for part in parts]
    if [len(parts) for parts in ends] != [1, 2] or None in map(as_number, written):
        raise InputError("a stepped range is written {first, second..last}")
    first, second, last = map(Decimal, written)
    step = second - first
    if step == 0 or (last - first) / step < 1:
        raise InputError(f"steps from {first} to {second} do not lead to {last}")
    if (count := int((last - first) / step) + 1) > MAX_VALUES:
        raise InputError(f"the stepped range has more than the limit of {MAX_VALUES} values")
    whole = all(text.lstrip("+-").isdigit() for text in written)
    return [str((int if whole else float)(first + at * step)) for at in range(count)]
