"""Between a run and the user's callable. This is pickled by value, so runs need no Paretune."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from types import CoroutineType, GeneratorType
from typing import Any


def function_target(
    function: Callable[..., Any],
    positional: Sequence[str],
    keywords: Mapping[str, str],
    choices: Mapping[str, Mapping[Any, Any]],
    instances: Mapping[str, Any],
    reported: Sequence[str],
) -> Callable[[dict[str, Any], str, int, float], Any]:
    """`positional` and the values of `keywords` name what the function takes.

    `choices` and `instances` turn labels back into objects. `reported` are its objectives.
    """

    def run(config: dict[str, Any], instance: str, seed: int, cutoff: float) -> Any:
        given = {
            "config": with_objects(config, choices),
            "instance": instances.get(instance, instance),
            "seed": seed,
            "cutoff": cutoff,
        }
        result = function(
            *(given[role] for role in positional),
            **{name: given[role] for name, role in keywords.items()},
        )
        if isinstance(result, CoroutineType):
            import asyncio

            result = asyncio.run(result)
        if isinstance(result, GeneratorType):
            return _each_as_metrics(result, reported)
        return _as_metrics(result, reported)

    return run


def with_objects(
    config: Mapping[str, Any], choices: Mapping[str, Mapping[Any, Any]]
) -> dict[str, Any]:
    return {name: choices.get(name, {}).get(value, value) for name, value in config.items()}


def _as_metrics(result: Any, reported: Sequence[str]) -> dict[str, Any]:
    """Numbers without names are the objectives that Paretune does not measure, in their order."""
    if isinstance(result, Mapping):
        return dict(result)
    if result is None or not reported:
        return {}
    is_several = isinstance(result, Iterable) and getattr(result, "shape", None) != ()
    values = list(result) if is_several and not isinstance(result, str) else [result]
    if len(values) != len(reported):
        wanted = ", ".join(reported)
        raise TypeError(f"the function returned {result!r:.60}, but the objectives are {wanted}")
    return dict(zip(reported, values, strict=True))


def _each_as_metrics(
    steps: Generator[Any, None, Any], reported: Sequence[str]
) -> Generator[dict[str, Any], None, dict[str, Any] | None]:
    while True:
        try:
            step = next(steps)
        except StopIteration as end:
            return None if end.value is None else _as_metrics(end.value, reported)
        yield _as_metrics(step, reported)
