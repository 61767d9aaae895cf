"""JSON and YAML as plain data of bounded size, with no key lost to a repetition."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from math import inf
from pathlib import Path
from typing import Any

from paretune.daemon.inputs import InputError, Location, located
from paretune.daemon.space.values import MAX_MAGNITUDE, shown

MAX_NESTING = 50
MAX_ITEMS = 1_000_000
_TOO_DEEP = f"nested deeper than the limit of {MAX_NESTING}"


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*+\{\s*+"[^"\n]*+"\s*+:', text) is not None


def looks_like_yaml(text: str) -> bool:
    return re.search(r"^[ \t]*+hyperparameters *+:(?!\S)", text, re.MULTILINE) is not None


def load_json(text: str, path: Path) -> object:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _refuse_repeats(key for key, _ in pairs)
        return dict(pairs)

    with located(Location(path)):
        try:
            return _checked(json.loads(text, object_pairs_hook=mapping))
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON: {error.msg}", path, error.lineno) from None
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        except ValueError:
            raise InputError("a number is too long") from None


def load_yaml(text: str, path: Path) -> object:
    import yaml

    class Loader(yaml.CSafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            with located(Location(path, node.start_mark.line + 1)):
                _refuse_repeats(key.value for key, _ in node.value if key.id == "scalar")
            return super().construct_mapping(node, deep)

    with located(Location(path)):
        try:
            _check_events(yaml.parse(text, Loader))
            return _checked(yaml.load(text, Loader))
        # A scalar that does not fit its tag, such as `!!bool 7`, fails with a built-in error.
        except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
            mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", error)
            raise InputError(f"not valid YAML: {cause}", path, mark and mark.line + 1) from None


def _refuse_repeats(keys: Iterable[str]) -> None:
    for key, count in Counter(keys).items():
        if count > 1:
            raise InputError(f"the key {shown(key)} is given twice")


def _check_events(events: Iterable[Any]) -> None:
    """Before loading, which recurses and lets aliases blow a short file up."""
    import yaml

    items = 0.0
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str, float]] = []
    for event in events:
        items += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor or "", items))
            sizes[opened[-1][0]] = inf  # for an alias within what it stands for
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = items - before
        if len(opened) > MAX_NESTING:
            raise InputError(_TOO_DEEP)
        if items > MAX_ITEMS:
            raise InputError(f"more than the limit of {MAX_ITEMS} items, aliases included")


def _checked(document: object) -> object:
    waiting = [(document, 0)]
    while waiting:
        item, depth = waiting.pop()
        if depth > MAX_NESTING:
            raise InputError(_TOO_DEEP)
        if isinstance(item, dict | list):
            inner = [*item, *item.values()] if isinstance(item, dict) else item
            waiting += [(each, depth + 1) for each in inner]
        elif isinstance(item, int) and abs(item) > MAX_MAGNITUDE:
            raise InputError("a number is too long")
        elif isinstance(item, str) and re.search("[\\ud800-\\udfff]", item):
            raise InputError(f"{shown(item)} holds half of an escaped character")
    return document
