"""From a configuration to clasp's command line.

Many clasp options take a list, as in `--restarts=x,100,1.5`. Each item is a parameter of its own,
and the active ones are joined in the order below. Any other parameter is an option by itself.
"""

from paretune.scenarios.solvers.files import Config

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


def arguments(config: Config) -> list[str]:
    unused = dict(config)
    options = []
    for name in sorted(name for name in config if "." not in name):
        head = unused.pop(name)
        if name in _FLAGS:
            options += [f"--{name}"] if head == "yes" else []
            continue
        if name in _SWITCHES:
            options.append(f"--{name}" if head == "yes" else f"--no-{name}")
            continue
        keys = [key for item in _ITEMS.get(name, ()) if (key := f"{name}.{item}") in unused]
        items = [item for key in keys if (item := unused.pop(key)) != _UNSPOKEN.get(key)]
        values = items if head == "yes" and items else [head, *items]  # "yes" only switches it on
        options.append(f"--{name}={','.join(map(_text, values))}")
    if unused:
        raise ValueError(f"not an item of an active clasp option: {', '.join(sorted(unused))}")
    return options


def _text(value: str | int | float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6f}" if isinstance(value, float) else str(value)
