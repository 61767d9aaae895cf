"""Which of a run's arguments a callable takes."""

from collections.abc import Callable, Collection
from functools import partial
from inspect import Parameter, signature
from typing import Any, NamedTuple

_ROLES = ("config", "instance", "seed", "cutoff")
_VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


class Arguments(NamedTuple):
    positional: list[str]
    keywords: dict[str, str]  # by the callable's own name for each

    def has(self, role: str) -> bool:
        return role in (*self.positional, *self.keywords.values())


def arguments_of(function: Callable[..., Any], parameters: Collection[str]) -> Arguments:
    """By name, or else by place, as in `lambda c, i: ...`. `parameters` are those of the space."""
    if not callable(function):
        raise TypeError(f"{function!r:.60} is not callable")
    try:
        declared = signature(function).parameters
    except ValueError:  # compiled code may not tell
        return Arguments(["config"], {})
    bound = function.keywords if isinstance(function, partial) else {}
    found = Arguments([], {})
    for place, (name, each) in enumerate(declared.items()):
        if each.kind in _VARIADIC or name in bound:
            continue
        if name in _ROLES:
            role = name
        elif each.default is not Parameter.empty and (place or "config" in declared):
            continue
        else:
            role = _ROLES[place] if place < len(_ROLES) and each.kind != each.KEYWORD_ONLY else ""
            if not role or role in declared or (place and name in parameters):
                raise TypeError(
                    f"the function needs {name!r}, but is given only config (a dict of the "
                    "parameters), instance, seed and cutoff"
                )
        if each.kind != each.KEYWORD_ONLY and place == len(found.positional):
            found.positional.append(role)
        else:
            found.keywords[name] = role
    if found.has("config"):
        return found
    if not found.positional and any(p.kind == p.VAR_POSITIONAL for p in declared.values()):
        return found._replace(positional=["config"])
    raise TypeError("the function must take config, a dict of the parameters")
