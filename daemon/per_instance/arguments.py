"""A configuration in the words that the target's own command has for it."""

from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import Value
from paretune.daemon.target.command import CommandBuilder
from paretune.daemon.target.spec import Instance
from paretune.daemon.target.template import RUN_PLACEHOLDERS, Template
from paretune.daemon.target.wrappers import WRAPPER_PLACEHOLDERS


class TargetArguments:
    def __init__(self, scenario: Scenario) -> None:
        names = {parameter.name for parameter in scenario.space.parameters}
        self._calls = CommandBuilder(scenario.target, scenario.instances, scenario.space.parameters)
        self._template = _own_words(scenario.target.command, names)

    def of(self, values: dict[str, Value]) -> list[str]:
        if self._template is None:
            return self._calls.params(values, everything=True)
        return list(self._calls.argv(self._template, values, Instance(""), 0, 0))


def _own_words(command: tuple[str, ...], names: set[str]) -> Template | None:
    """Those that place parameters, with their flags. None if no such words stand by themselves."""
    names = names - set(RUN_PLACEHOLDERS)
    uses = [Template([word], [*names, *WRAPPER_PLACEHOLDERS]).used for word in command]
    words: list[str] = []
    for at, (word, used) in enumerate(zip(command, uses, strict=True)):
        if word == "{params}":
            words.append(word)
        elif used & names:
            if not at or used - names or " " in word or "\n" in word:  # the program, or a script
                return None
            flag = command[at - 1]
            if flag.startswith("-") and "=" not in flag and not uses[at - 1] and word[0] != "-":
                words.append(flag)
            words.append(word)
    if set(words) <= {"{params}"}:
        return None
    return Template(words if "{params}" in words else [*words, "{params}"], names)
