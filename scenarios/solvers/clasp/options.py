"""clasp's options, and its configuration file.

Many clasp options take a list, as in `--restarts=x,100,1.5`. Each item is a parameter of its own,
and the active ones are joined in the order below. Any other parameter is an option by itself.
"""

import re
from collections.abc import Iterator, Sequence

from clingo import Configuration, Control

from paretune.scenarios.solvers.files import opened, written
from paretune.scenarios.solvers.interface import Config, Option, Value, as_text

_SCHEDULE = ("interval", "factor", "step", "limit")
_ITEMS = {
    "sat-prepro": ("iter", "occ", "time", "frozen", "size"),
    "lookahead": ("limit",),
    "heuristic": ("nogoods", "moves", "decay"),
    "vsids-progress": ("decay", "step", "interval"),
    "rand-prob": ("runs", "conflicts"),
    "strengthen": ("type", "bump"),
    "update-lbd": ("protect",),
    "contraction": ("size", "replacement"),
    "restarts": (*_SCHEDULE, "window", "margin", "lbd"),
    "counter-restarts": ("rate", "bump"),
    "block-restarts": ("window", "margin", "delay"),
    "shuffle": ("first", "step"),
    "deletion": ("share", "score"),
    "del-init": ("least", "range"),
    "del-grow": ("rate", "bound", "schedule", *_SCHEDULE),
    "del-cfl": _SCHEDULE,
    "del-glue": ("ignore",),
}
# Options that take no value: the first kind is left out when off, the second becomes --no-NAME.
_FLAGS = {"learn-explicit", "eq-dfs", "update-act"}
_SWITCHES = {
    "backprop",
    "berk-huang",
    "init-moms",
    "local-restarts",
    "nant",
    "sign-fix",
    "vsids-acids",
}
# `--del-grow` follows the restarts when it is given no schedule.
_UNSPOKEN = {"del-grow.schedule": "restarts"}
_YES_OR_NO = {"1": "yes", "0": "no"}
_BASE = "trendy"  # the configuration that clasp picks for a SAT formula
_IN_BASE = {("heuristic", "Vsids,95"), ("sat-prepro", "2,20,25")}  # there in other words
# A file takes no preprocessing options from its base, so it must repeat them.
_PREPROCESSING = {"sat-prepro": "2,20,25", "trans-ext": "dynamic"}


def options(instances: Sequence[str]) -> Iterator[Option]:
    """clasp gives its defaults only as whole lists, so those of the items stand in the space."""
    for name in _state([]):
        yield Option(name)
        yield from (Option(f"{name}.{item}") for item in _ITEMS.get(name, ()))


def joined(config: Config) -> dict[str, Value]:
    """The configuration with one entry for each of clasp's options."""
    unused, whole = dict(config), dict[str, Value]()
    for name in sorted(name for name in config if "." not in name):
        head = unused.pop(name)
        keys = [key for item in _ITEMS.get(name, ()) if (key := f"{name}.{item}") in unused]
        items = [item for key in keys if (item := unused.pop(key)) != _UNSPOKEN.get(key)]
        values = items if head == "yes" and items else [head, *items]  # "yes" only switches it on
        whole[name] = (
            head if "," in str(head) else ",".join(map(_text, values))
        )  # a file's is whole
    if unused:
        raise ValueError(f"not an item of an active clasp option: {', '.join(sorted(unused))}")
    return whole


def settings(config: Config) -> Config:
    """Those that change the base configuration, which is named too."""
    base = {"configuration": config.get("configuration", _BASE)}
    before = _state(arguments(base))
    changes = {
        name: value
        for name, value in joined(config).items()
        if _state(arguments(base | {name: value})) != before
        and not (base["configuration"] == _BASE and (name, value) in _IN_BASE)
    }
    return base | changes


def arguments(settings: Config) -> list[str]:
    words = []
    for name, value in settings.items():
        if name in _FLAGS | _SWITCHES and value != "yes":
            words += [f"--no-{name}"] if name in _SWITCHES else []
        else:
            words.append(f"--{name}" if name in _FLAGS | _SWITCHES else f"--{name}={value}")
    return words


def write(settings: Config) -> str:
    """For `clasp --configuration=FILE`."""
    changes = dict(settings)
    if (base := changes.pop("configuration", _BASE)) == _BASE:
        changes = {**_PREPROCESSING, **changes}
    return f"[paretune]({base}): {' '.join(arguments(changes))}\n"


def read(path: str) -> Config:
    """How its first configuration differs from the base. An option's list stays whole."""
    with opened(path) as file, written(".cfg", [text := file.read() + "\n"]) as plain:
        ours, base = _state([f"--configuration={plain}"]), _state([f"--configuration={_BASE}"])
    # As clasp prints them, some lists mean something else, so the file's own words come first.
    first = re.sub(r"\\\n|#.*", "", text).strip().partition("\n")[0]
    said = dict(re.findall(r"--([\w-]+)=(\S+)", first))
    implied = ("del-grow", "del-cfl", "del-init") if ours["deletion"] == "no" else ()
    ignored = {"configuration", *_PREPROCESSING, *implied} - said.keys()
    return {
        name: _YES_OR_NO[value] if name in _FLAGS | _SWITCHES else said.get(name, value)
        for name, value in ours.items()
        if value != base[name] and name not in ignored
    }


def _state(words: list[str]) -> dict[str, str]:
    """What every option is under this command line."""
    try:
        control = Control(words)
    except RuntimeError as error:
        raise ValueError(str(error)) from None
    top = control.configuration
    groups: list[Configuration] = [top, top.solver, top.asp]  # type: ignore[list-item]
    values = {key: getattr(group, key) for group in groups for key in group.keys or ()}
    return {key.replace("_", "-"): text for key, text in values.items() if isinstance(text, str)}


def _text(value: Value) -> str:
    return f"{value:.6f}" if isinstance(value, float) else as_text(value)
