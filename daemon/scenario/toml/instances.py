"""The [instances] table."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from paretune.daemon.inputs import quoted
from paretune.daemon.scenario.instances.lists import (
    MAX_INSTANCES,
    LineFormat,
    ListedInstance,
    absolute,
    has_range,
    locate,
    matching,
    numbered,
    read_source,
    some,
)
from paretune.daemon.scenario.instances.sets import (
    Instances,
    instance_sets,
    require_files,
    split,
    with_answers,
)
from paretune.daemon.scenario.toml.document import Document
from paretune.daemon.scenario.toml.keys import InstanceKeys, OneInstance, Sources
from paretune.daemon.target.result import as_answer
from paretune.daemon.target.spec import Instance, Target
from paretune.daemon.target.wrappers import IRACE_PROTOCOLS


def build_instances(
    document: Document, keys: InstanceKeys, target: Target
) -> tuple[Instances, Instances]:
    notes = document.notes
    if keys.train is None and keys.test is not None:
        raise document.error("test instances need training instances", "instances", "test")
    listed_test = None if isinstance(keys.test, float) else keys.test
    line_format = _line_format(target, keys.seeds)
    train = _entries(document, keys.train, "train", keys.train_folder, target, line_format)
    test = _entries(document, listed_test, "test", keys.test_folder, target, line_format)
    entries = [*train, *test]
    if keys.must_exist is None and target.protocol not in ("plain", "irace"):
        _wrapper_may_know(entries, notes)
    elif keys.must_exist is not None or not target.simulated or any(e.exists for e in entries):
        require_files(entries, keys.must_exist, "; for mere names, set must_exist = false")
    sets = instance_sets(train, test, target.deterministic, notes)
    if isinstance(keys.test, float):
        try:
            sets = split(sets[0], keys.test, keys.split_seed)
        except ValueError as error:
            raise document.error(str(error), "instances", "test") from None
    if keys.answers:
        sets = with_answers(sets, document.existing(keys.answers, "instances", "answers"), notes)
    told = (
        not target.command or target.protocol != "plain" or "{instance}" in "".join(target.command)
    )
    if train and not told:
        notes.append("The command has no {instance}, so every instance is the same to it.")
    return sets


def listed_files(document: Document, keys: InstanceKeys, folder: Path) -> list[str]:
    """The training instances that are files, for a function target that runs in this folder."""
    target = Target(folder=str(folder), cutoff=0)
    entries = _entries(document, keys.train, "train", keys.train_folder, target, "name")
    return [entry.instance.name for entry in entries if entry.exists]


def _wrapper_may_know(entries: list[ListedInstance], notes: list[str]) -> None:
    """A wrapper may find instances in a place of its own, or only simulate them."""
    if any(entry.exists for entry in entries):
        require_files(entries, None)
    elif paths := [entry.instance.name for entry in entries if "/" in entry.instance.name]:
        notes.append(f"No such files, so the wrapper gets them as mere names: {some(paths)}.")


def _entries(
    document: Document,
    source: Sources | None,
    key: str,
    folder: str | None,
    target: Target,
    line_format: LineFormat,
) -> list[ListedInstance]:
    if source is None:
        return []
    home, place = document.file("instances").parent, ("instances", key)
    if isinstance(source, str) and has_range(source) and not os.path.exists(absolute(home, source)):
        source = [source]
    prefix = [document.existing(folder, "instances", f"{key}_folder")] if folder else []
    if isinstance(source, str):
        path = Path(absolute(home, source))
        bases = [Path(target.folder), path.parent]
        bases = prefix or ([path.parent, home, *bases] if target.protocol == "plain" else bases)
        entries = read_source(source, home, list(dict.fromkeys(bases)), line_format, document.notes)
        if entries is None:
            raise document.error(f"there is no list file or folder {path}", *place)
    else:
        bases = prefix or [home, Path(target.folder)]
        items = (each for item in source for each in _spelled_out(document, item, bases, place))
        listed = list(islice(items, MAX_INSTANCES + 1))
        if len(listed) > MAX_INSTANCES:
            cause = f"{key} holds more than the limit of {MAX_INSTANCES:,} instances"
            raise document.error(cause, *place)
        entries = [entry for item in listed for entry in _inline(document, item, bases, place)]
    if not entries:
        raise document.error(f"{key} holds no instances", *place)
    return [_under(prefix[0], entry) for entry in entries] if prefix else entries


def _line_format(target: Target, seeds: bool) -> LineFormat:
    if target.protocol == "plain" and "{info}" not in "".join(target.command):
        return "name"
    if target.protocol in IRACE_PROTOCOLS:
        return "irace"
    return "seed" if seeds else "info"


def _under(folder: Path, entry: ListedInstance) -> ListedInstance:
    name = os.path.join(folder, entry.instance.name)
    return entry._replace(instance=replace(entry.instance, name=name, listed=""))


def _spelled_out(
    document: Document, item: object, bases: list[Path], place: tuple[str, str]
) -> Iterator[object]:
    """The names that an item with a range stands for, unless a file has that very name."""
    if not isinstance(item, str) or not has_range(item) or locate(Instance(item), bases):
        yield item
        return
    try:
        yield from numbered(item)
    except ValueError as error:
        raise document.error(f"{quoted(item)}: {error}", *place) from None


def _inline(
    document: Document, item: object, bases: list[Path], place: tuple[str, str]
) -> list[ListedInstance]:
    if isinstance(item, str) and "*" in item and (files := matching(item, bases[0])):
        return files
    if isinstance(item, dict):
        one = document.section(OneInstance, item, *place)
    else:
        one = OneInstance(name=str(item))
    if "\0" in one.name + one.info:
        raise document.error("an instance holds a NUL character", *place)
    listed = Instance(one.name, one.info, one.seed, as_answer(one.answer))
    file = locate(listed, bases)
    return [
        ListedInstance(
            file or listed, document.file(*place), document.line(*place), file is not None
        )
    ]
