"""The [learn] table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from paretune.daemon.inputs import InputError, located, quoted
from paretune.daemon.scenario.spec import LearnOptions
from paretune.daemon.scenario.toml.document import Document, suggestion
from paretune.daemon.scenario.toml.keys import LearnKeys
from paretune.daemon.scenario.toml.target import read_command, read_function
from paretune.daemon.space import Space, SpaceSpec
from paretune.daemon.space.constraints import constrained
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.target.spec import Target
from paretune.daemon.target.template import Template


def build_learn(
    document: Document,
    table: Mapping[str, Any],
    space: SpaceSpec,
    target: Target,
    objectives: Sequence[Objective],
    env: Mapping[str, str],
) -> LearnOptions:
    keys = document.section(LearnKeys, table, "learn")
    if keys.feature_command and keys.feature_function:
        raise document.error("give feature_command or feature_function, not both", "learn")
    command: tuple[str, ...] = ()
    if keys.feature_command:
        place = "learn", "feature_command"
        command = read_command(document, keys.feature_command, place, Path(target.folder), env)
        try:
            if "instance" not in Template(command, ()).used:
                command += ("{instance}",)
        except ValueError as error:
            raise document.error(str(error), *place) from None
    function = keys.feature_function
    probe = document.seconds(keys.probe, "learn", "probe") if keys.probe else 0.0
    if probe and (target.is_external or probe >= target.cutoff):
        cause = "a probe runs the target, for less than its cutoff"
        raise document.error(cause, "learn", "probe")
    if keys.weights:
        with located(document.place("learn", "weights")):
            checked_weights(keys.weights, objectives)
    if keys.constraints:
        with located(document.place("learn", "constraints")):
            narrowed = Space(constrained(space, keys.constraints))
            try:
                narrowed.config({})
            except InputError as error:
                raise InputError(f"the default must meet the constraints: {error.cause}") from None
    return LearnOptions(
        feature_command=command,
        feature_function=function
        and read_function(document, function, "learn", "feature_function"),
        feature_cutoff=document.seconds(keys.feature_cutoff, "learn", "feature_cutoff"),
        probe=probe,
        weights=keys.weights,
        constraints=keys.constraints,
    )


def checked_weights(
    weights: Mapping[str, float], objectives: Sequence[Objective]
) -> dict[str, float]:
    """The positive ones, adding up to one. A sole objective needs none."""
    names = [objective.name for objective in objectives]
    if not weights and len(names) > 1:
        raise InputError(
            f"say which of {', '.join(names)} to learn: pick one with --weight NAME, or weigh "
            "several with --weight NAME=NUMBER or with `weights` under [learn]"
        )
    weights = weights or {names[0]: 1.0}
    for name in weights:
        if name not in names:
            raise InputError(f"no objective {quoted(name)} to weigh; {suggestion(name, names)}")
    if not (total := sum(weights.values())):
        raise InputError("all weights are zero")
    return {name: weight / total for name, weight in weights.items() if weight}
