"""Messages about the solvers that Paretune knows."""

from typing import Annotated

from msgspec import Meta, Struct


class SolverInfo(Struct, kw_only=True):
    """Of a solver that is missing, only `name` and `install` are known."""

    name: str
    version: Annotated[str | None, Meta(description="Null if it is missing")] = None
    install: Annotated[str | None, Meta(description="How to get it, if it is missing")] = None
    description: str = ""
    suffix: Annotated[str, Meta(description="Of its parameter files")] = ""
    randomised: Annotated[bool, Meta(description="Its work varies with the seed")] = False
    threaded: Annotated[bool, Meta(description="It takes the parameter `threads`")] = False
    anytime: Annotated[bool, Meta(description="It reports solutions and bounds as it goes")] = False


class SolverList(Struct):
    solvers: list[SolverInfo]
