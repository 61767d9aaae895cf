"""How a target is called for a configuration, an instance and a seed."""

import json
import os
import shlex
import zlib
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from paretune.daemon.space import Parameter
from paretune.daemon.space.values import checked
from paretune.daemon.target.spec import Instance, Target
from paretune.daemon.target.template import (
    RUN_PLACEHOLDERS,
    Template,
    format_parameter,
    number_text,
)
from paretune.daemon.target.wrappers import WRAPPER_PLACEHOLDERS, WRAPPERS
from paretune.protocol.runs import Value

_OWN_NAMES = {*RUN_PLACEHOLDERS, *WRAPPER_PLACEHOLDERS}


def command_template(target: Target, names: Collection[str]) -> Template:
    """A wrapper's usual arguments follow its command, unless that places {params} itself."""
    wrapper = WRAPPERS.get(target.protocol)
    if wrapper is None:
        return Template(target.command, names)
    call = [] if "{params}" in target.command else wrapper.call.split()
    return Template([*target.command, *call], [*names, *WRAPPER_PLACEHOLDERS])


def function_line(python: str, function: str, call: tuple[object, ...]) -> list[str]:
    """A command that makes one call of a function target."""
    place, _, name = function.rpartition(":")
    if place.endswith(".py"):
        search = f"sys.path.insert(0, {_literal(os.path.dirname(place))})"
        load = f"import runpy, sys; {search}; module = runpy.run_path({_literal(place)})"
    else:
        load = f"import importlib; module = vars(importlib.import_module({_literal(place)}))"
    arguments = ", ".join(map(_literal, call))
    return [python, "-c", f"{load}; print(module[{_literal(name)}]({arguments}))"]


def _literal(value: object) -> str:
    """Python source in double quotes, which need no escape within a shell's single ones."""
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(k)}: {_literal(v)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)


class CommandBuilder:
    def __init__(
        self, target: Target, instances: Sequence[Instance], parameters: Sequence[Parameter]
    ) -> None:
        self._target = target
        self._parameters = names = {parameter.name: parameter for parameter in parameters}
        self._wrapper = WRAPPERS.get(target.protocol)
        self.command = command_template(target, names)
        self.checker = Template(target.checker, names)
        own = _OWN_NAMES if self._wrapper else set(RUN_PLACEHOLDERS)
        self._placed = self.command.used - own
        self._own = own
        instances = instances if "instance_id" in self.command.used else ()
        self._ids = {instance.name: str(id) for id, instance in enumerate(instances, 1)}

    def _text(self, name: str, value: Value) -> str:
        if self._parameters[name].typed_values:
            return str(checked(self._parameters[name], value))
        if isinstance(value, float) and self._target.protocol == "irace":
            return format(Decimal(repr(value)), "f")  # irace never writes an exponent
        return str(value)

    def params(self, values: Mapping[str, Value], everything: bool = False) -> list[str]:
        """The words for the parameters that have no placeholder of their own, or for all."""
        words: list[str] = []
        for name, value in values.items():
            if everything or name not in self._placed:
                words += self._parameter(name, value)
        return words

    def _parameter(self, name: str, value: Value) -> list[str]:
        form = self._target.param_formats.get(name, self._target.param_format)
        words = format_parameter(form, name, self._text(name, value))
        if self._target.protocol == "irace":  # whose runners expect a shell to have split values
            words = [part for word in words for part in word.split()]
        return words

    def argv(
        self,
        template: Template,
        values: Mapping[str, Value],
        instance: Instance,
        seed: int,
        cutoff: float,
        params: list[str] | None = None,
    ) -> tuple[str, ...]:
        """`params` spares their making, if they are at hand."""
        if params is None:
            params = self.params(values, everything=template is self.checker)
        texts = {n: self._text(n, values[n]) for n in template.used - self._own if n in values}
        texts.update(
            instance=instance.name, seed=str(seed), cutoff=number_text(cutoff), info=instance.info
        )
        if self._wrapper and template is self.command:
            texts.update(self._wrapper_texts(params, instance, seed))
            if self._target.protocol == "irace":
                params = instance.info.split() + params
        return tuple(template.render(texts, params))

    def _wrapper_texts(self, params: list[str], instance: Instance, seed: int) -> dict[str, str]:
        target, wrapper = self._target, WRAPPERS[self._target.protocol]
        if target.deterministic and instance.seed is None and wrapper.fixed_seed is not None:
            seed = wrapper.fixed_seed
        return {
            # Wrappers look instances up in folders and tables of their own, by the listed name.
            "instance": instance.as_listed,
            "info": instance.info or wrapper.no_info,
            "seed": str(seed),
            "cutoff_length": str(target.cutoff_length),
            "config_id": str(zlib.crc32(shlex.join(params).encode()) % (2**31 - 1) + 1),
            "instance_id": self._ids.get(instance.name, "1"),
        }
