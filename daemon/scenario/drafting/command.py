"""Finds out what a command can be given: reads its help, and tries that on an instance."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from paretune.daemon.inputs import InputError
from paretune.daemon.runner.jobs import Termination
from paretune.daemon.scenario.drafting.draft import Draft
from paretune.daemon.scenario.drafting.program import SAT_CODES, OutOfTime, TrialRunner
from paretune.daemon.scenario.drafting.trials import Trials
from paretune.daemon.space import Parameter, Value
from paretune.daemon.target.classify import last_line
from paretune.daemon.target.command import CommandBuilder
from paretune.daemon.target.spec import Instance, Target

_LARGEST_SEED = 2**31 - 2
_TOLD_CUTOFF = 60.0


@dataclass
class CommandDraft:
    command: list[str]  # with the seed's option, if it has one
    param_format: str | None = None
    parameters: int = 0
    lines: list[str] = field(default_factory=list)  # for [parameters]
    answers_sat: bool = False
    todo: list[str] = field(default_factory=list)


def examine(
    program: TrialRunner, command: list[str], placed: Sequence[Parameter], instances: Sequence[str]
) -> CommandDraft:
    """`placed` are the parameters that have placeholders in the command."""
    draft = Draft(program.options(command), command)
    if not draft.parameters:
        return CommandDraft(command, lines=draft.lines())
    found = CommandDraft(command, draft.format)
    instance = min(instances, key=lambda name: os.path.getsize(name) if os.path.exists(name) else 0)
    parameters = [*placed, *draft.parameters.values()]
    defaults = {each.name: each.typed_value(each.default) for each in placed}

    def argv(words: Sequence[str], values: Mapping[str, Value]) -> Sequence[str]:
        form = draft.format or ""
        target = Target(folder="", command=tuple(words), param_format=form, cutoff=_TOLD_CUTOFF)
        try:
            builder = CommandBuilder(target, (), parameters)
        except ValueError as error:
            raise InputError(str(error)) from None
        call = {**defaults, **values}, Instance(instance), _LARGEST_SEED, _TOLD_CUTOFF
        return builder.argv(builder.command, *call)

    seeded = command
    if "{params}" in command and not any("{seed}" in word for word in command):
        at = command.index("{params}")
        seeded = [*command[:at], *draft.seed_words, *command[at:]]
    first, name = program.first_run(argv(command, {})), os.path.basename(instance)
    if first and (first.ending is not Termination.EXITED or first.code not in (0, *SAT_CODES)):
        said = last_line(first.stderr) or last_line(first.stdout)
        found.command = seeded
        found.todo.append(
            f"Correct the command or success_codes: on {name} it ended with code {first.code}"
            f"{f' ({said})' if said else ''}, so no option was tried."
        )
    else:
        found.answers_sat = first is not None and first.code in SAT_CODES
        try:
            found.command = seeded if program.accepts(argv(seeded, {})) else command
            Trials(draft.parameters, lambda v: program.accepts(argv(found.command, v))).narrow()
        except OutOfTime:
            found.todo.append(f"There was no time to try every value on {name}, so some may fail.")
    found.parameters, found.lines = len(draft.parameters), draft.lines()
    return found
