"""How a target is called for a configuration, an instance and a seed."""

import json
import os
import shlex
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal

from paretune.daemon.space import Parameter
from paretune.daemon.space.values import checked
from paretune.daemon.target.spec import Instance, Target
from paretune.daemon.target.template import (
    RUN_PLACEHOLDERS,
    Template,
    filled,
    format_parameter,
    number_text,
    shell_words,
)
from paretune.daemon.target.wrappers import IRACE_PROTOCOLS, WRAPPER_PLACEHOLDERS, WRAPPERS
from paretune.protocol.runs import Value

_OWN_NAMES = {*RUN_PLACEHOLDERS, *WRAPPER_PLACEHOLDERS}
_LARGEST_ID = 2**31 - 1
# Pairs of a configuration id and an instance id. Sessions may share a folder, so they share these.
_ids_in_use: set[tuple[int, int]] = set()


def command_template(target: Target, names: Collection[str]) -> Template:
    """A wrapper's usual arguments follow its command, unless that places {params} itself."""
    wrapper = WRAPPERS.get(target.protocol)
    if wrapper is None:
        return Template(target.command, names)
    known = [*names, *WRAPPER_PLACEHOLDERS]
    own = Template(target.command, known)
    return (
        own if "params" in own.used else Template([*target.command, *wrapper.call.split()], known)
    )


def function_line(python: str, function: str, call: tuple[object, ...]) -> list[str]:
    """A command that makes one call of a function target."""
    place, _, name = function.rpartition(":")
    if place.endswith(".py"):
        search = f"sys.path.insert(0, {_literal(os.path.dirname(place))})"
        load = f"import runpy, sys; {search}; module = runpy.run_path({_literal(place)})"
    else:
        load = f"import importlib; module = vars(importlib.import_module({_literal(place)}))"
    arguments = ", ".join(map(_literal, call))
    made = f"from math import inf; result = module[{_literal(name)}]({arguments})"
    shown = '[print(each) for each in (result if hasattr(result, "send") else [result])]'
    return [python, "-c", f"{load}; {made}; {shown}"]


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
        self._instance_ids = {(each.name, each.info): id for id, each in enumerate(instances, 1)}

    def _text(self, name: str, value: Value) -> str:
        if self._parameters[name].typed_values:
            return str(checked(self._parameters[name], value))
        if isinstance(value, float) and self._target.protocol in IRACE_PROTOCOLS:
            return format(Decimal(f"{value:.15g}"), "f")  # no exponent, and 1 for 1.0
        return str(value)

    def _spelling(self, name: str, value: Value) -> tuple[str, str, str]:
        """Its format, its name and its text."""
        target, text = self._target, self._text(name, value)
        form = target.param_formats.get(name, self._parameters[name].format_for(text))
        return target.param_format if form is None else form, name, text

    def params(self, values: Mapping[str, Value], everything: bool = False) -> list[str]:
        """The words for the parameters that have no placeholder of their own, or for all."""
        chosen = [
            self._spelling(name, value)
            for name, value in values.items()
            if everything or name not in self._placed
        ]
        if self._wrapper and self._wrapper.splits_values:  # a quotation may span parameters
            return shell_words(" ".join(filled(*each) for each in chosen))
        return [word for each in chosen for word in format_parameter(*each)]

    def argv(
        self,
        template: Template,
        values: Mapping[str, Value],
        instance: Instance,
        seed: int,
        cutoff: float,
        params: list[str] | None = None,
        config_id: int | None = None,
    ) -> tuple[str, ...]:
        """`params` spares their making, if they are at hand."""
        if params is None:
            params = self.params(values, everything=template is self.checker)
        texts = {n: self._text(n, values[n]) for n in template.used - self._own if n in values}
        texts.update(
            instance=instance.name, seed=str(seed), cutoff=number_text(cutoff), info=instance.info
        )
        if self._wrapper and template is self.command:
            texts.update(self._wrapper_texts(instance, seed))
            if "config_id" in template.used:
                texts["config_id"] = str(config_id or _usual_config_id(params))
            if self._target.protocol in IRACE_PROTOCOLS and "info" not in template.used:
                return tuple(template.render(texts, params, shell_words(instance.info)))
        return tuple(template.render(texts, params))

    @contextmanager
    def reserved_config_id(self, params: list[str], instance: Instance) -> Iterator[int | None]:
        """One that no run on the same instance has now, as irace's runners name files by both ids.

        It is this id that gives way, since a runner may look the instance up by the other.
        """
        if "config_id" not in self.command.used:
            yield None
            return
        config_id, instance_id = _usual_config_id(params), self._instance_id(instance)
        while (config_id, instance_id) in _ids_in_use:
            config_id = config_id % _LARGEST_ID + 1
        _ids_in_use.add((config_id, instance_id))
        try:
            yield config_id
        finally:
            _ids_in_use.remove((config_id, instance_id))

    def _instance_id(self, instance: Instance) -> int:
        return self._instance_ids.get((instance.name, instance.info), 1)

    def _wrapper_texts(self, instance: Instance, seed: int) -> dict[str, str]:
        target, wrapper = self._target, WRAPPERS[self._target.protocol]
        if target.deterministic and instance.seed is None and wrapper.fixed_seed is not None:
            seed = wrapper.fixed_seed
        return {
            # Wrappers look instances up in folders and tables of their own, by the listed name.
            "instance": instance.as_listed,
            "info": instance.info or wrapper.no_info,
            "seed": str(seed),
            "cutoff_length": str(target.cutoff_length),
            "instance_id": str(self._instance_id(instance)),
        }


def _usual_config_id(params: list[str]) -> int:
    return zlib.crc32(shlex.join(params).encode()) % _LARGEST_ID + 1
