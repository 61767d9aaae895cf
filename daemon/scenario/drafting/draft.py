"""From a help text's entries to the lines of a [parameters] table."""

from collections import Counter
from collections.abc import Sequence
from textwrap import shorten

from msgspec.structs import replace

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.drafting.help_text import Entry
from paretune.daemon.scenario.drafting.purposes import SEED, purpose_of
from paretune.daemon.scenario.toml.text import toml_lines
from paretune.daemon.space import Parameter
from paretune.daemon.space.options import parameter_for
from paretune.daemon.space.readers.declare import listed
from paretune.daemon.space.values import label
from paretune.daemon.target.template import RUN_PLACEHOLDERS, filled

_UNSET = "unset"  # the value with which an option is not passed
_COMMENT_WIDTH = 98
_GIVEN = "already in the command"
_UNKNOWN = "the help gives no default, or no values to try"
_MODES = "flags that choose a mode of operation"
_REFUSED = "the program failed with other values, or ended differently"


class Draft:
    def __init__(self, entries: Sequence[Entry], command: Sequence[str]) -> None:
        self._entries = {each.option.name: each for each in entries}
        self._reasons: dict[str, str] = {}  # why an option is left out
        self.parameters: dict[str, Parameter] = {}
        forms = Counter(each.format for each in entries if each.value and _parameter(each, None))
        self.format = max(forms, key=forms.__getitem__, default=None)
        given = {word.partition("=")[0] for word in command}
        # Where switches take values, the bare flags are for other things.
        has_modes = any(each.value and _is_switch(_parameter(each, None)) for each in entries)
        for name, entry in self._entries.items():
            if given.intersection(entry.spellings) or name in RUN_PLACEHOLDERS:
                self._reasons[name] = purpose_of(entry) or _GIVEN
            elif purpose := purpose_of(entry):
                self._reasons[name] = purpose
            elif has_modes and entry.flags and not entry.flags[0]:
                self._reasons[name] = _MODES
            elif parameter := _parameter(entry, self.format):
                self.parameters[name] = parameter
            else:
                self._reasons[name] = _UNKNOWN
        seeds = (e for e in entries if e.value and purpose_of(e) == SEED)
        seed = next((each for each in seeds if given.isdisjoint(each.spellings)), None)
        self.seed_words = filled(seed.format, seed.option.name, "{seed}").split() if seed else []

    def lines(self) -> list[str]:
        lines, left_out = [], dict[str, list[str]]()
        switches = {name: on for name, each in self.parameters.items() if (on := _is_switch(each))}
        for name, entry in self._entries.items():
            if name in self.parameters:
                table = _table(self.parameters[name])
                # An option whose name extends that of a switch acts only while that is on.
                if parents := [each for each in switches if name[:-1].startswith(each)]:
                    parent = max(parents, key=len)
                    table["when"] = f"{parent} == {switches[parent]}"
                lines += [*_comment(entry.description), *toml_lines({name: table})]
            else:
                line = "  ".join([f"#   {name}", *_comment(entry.description)])
                left_out.setdefault(self._reasons.get(name, _REFUSED), []).append(line)
        for reason, found in left_out.items():
            lines += ["", f"# Left out: {reason}", *found]
        return lines


def _parameter(entry: Entry, usual_format: str | None) -> Parameter | None:
    option = entry.option
    try:
        if option.choices and option.default is None:
            parameter = listed(option.name, "categorical", [_UNSET, *option.choices], _UNSET)
            parameter = replace(parameter, value_formats=((_UNSET, ""),))
        elif (found := parameter_for(option)) and (found.values[1:] or found.low < found.high):
            parameter = found
        else:
            return None
    except InputError:  # what was read makes no sense, such as a default outside its range
        return None
    if entry.flags:
        words = zip(map(label, (False, True)), entry.flags, strict=True)
        return replace(parameter, value_formats=(*parameter.value_formats, *words))
    return parameter if entry.format == usual_format else replace(parameter, format=entry.format)


def _is_switch(parameter: Parameter | None) -> str | None:
    """The value that turns it on, if it is one."""
    values = parameter.values if parameter else ()
    return values[1] if values in (("false", "true"), ("0", "1")) else None


def _table(parameter: Parameter) -> dict[str, object]:
    table: dict[str, object] = {"values": parameter.typed_values or parameter.values}
    if parameter.is_numeric:
        table = {
            "range": [parameter.low, parameter.high],
            **({"log": True} if parameter.log else {}),
        }
        if parameter.kind == "integer" and (parameter.low, parameter.high) == (0, 1):
            table["type"] = "integer"
    table["default"] = parameter.typed_value(parameter.default)
    by_value = dict(parameter.value_formats)
    if parameter.format and by_value:
        by_value = dict.fromkeys(parameter.values, parameter.format) | by_value
    if form := {v: by_value[v] for v in parameter.values if v in by_value} or parameter.format:
        table["format"] = form
    return table


def _comment(text: str) -> list[str]:
    short = shorten("".join(filter(str.isprintable, text)), _COMMENT_WIDTH, placeholder=" ...")
    return [f"# {short}"] if short else []
