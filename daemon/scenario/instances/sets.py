"""From listed instances to a scenario's training and test sets."""

import os
import re
import unicodedata
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, quoted
from paretune.daemon.scenario.instances.lists import (
    INSTANCE_FILE,
    ListedInstance,
    absolute,
    meaningful_lines,
    some,
)
from paretune.daemon.target.result import as_answer
from paretune.daemon.target.spec import Answer, Instance

Instances = tuple[Instance, ...]

NO_INSTANCE = Instance("no_instance")


def require_files(
    entries: Sequence[ListedInstance], must_exist: bool | None, hint: str = ""
) -> None:
    """Refuse a missing file. Unless the user says, files are meant if some entry looks like one."""
    missing = [entry for entry in entries if not entry.exists]
    if must_exist is None:
        must_exist = bool(missing) and any(
            os.path.isfile(e.instance.name) if e.exists else INSTANCE_FILE.search(e.instance.name)
            for e in entries
        )
    if missing and must_exist:
        # One that is named like a file is the likeliest slip.
        named = (entry for entry in missing if INSTANCE_FILE.search(entry.instance.name))
        instance, file, line, _ = next(named, missing[0])
        more = f" ({len(missing)} are missing in all)" if missing[1:] else ""
        hint = hint if len(missing) == len(entries) else ""
        raise InputError(f"the instance {instance.name!r} does not exist{more}{hint}", file, line)


def instance_sets(
    train: Sequence[ListedInstance],
    test: Sequence[ListedInstance],
    deterministic: bool,
    notes: list[str],
) -> tuple[Instances, Instances]:
    entries = [*train, *test]
    # Among mere names, one that happens to be a folder's is still a name.
    all_found = all(entry.exists for entry in entries)

    def distinct(chosen: Sequence[ListedInstance], title: str) -> Instances:
        found: dict[object, Instance] = {}
        for instance, _, _, exists in chosen:
            if exists and not all_found and instance.listed and os.path.isdir(instance.name):
                instance = replace(instance, name=instance.listed, listed="")
            key = instance.name, instance.info, None if deterministic else instance.seed
            found.setdefault(key, instance)
        if repeats := len(chosen) - len(found):
            notes.append(f"{repeats} repeated {title} instances count once.")
        return tuple(found.values())

    training, testing = distinct(train, "training") or (NO_INSTANCE,), distinct(test, "test")
    trained_on = {(instance.name, instance.info) for instance in training}
    if both := sorted({i.name for i in testing if (i.name, i.info) in trained_on}):
        notes.append(
            f"Test results will flatter: {len(both)} test instances are also trained on "
            f"({some(map(os.path.basename, both))})."
        )
    return training, testing


def split(instances: Instances, share: float, seed: int) -> tuple[Instances, Instances]:
    """Set a share aside for testing. It depends on neither their order nor where the folder is."""
    names = sorted({instance.name for instance in instances})
    if len(names) < 2:
        raise ValueError("a split needs at least two instances")
    names.sort(key=lambda name: blake2b(f"{seed}:{os.path.basename(name)}".encode()).digest())
    aside = set(names[: min(max(round(share * len(names)), 1), len(names) - 1)])
    return (
        tuple(instance for instance in instances if instance.name not in aside),
        tuple(instance for instance in instances if instance.name in aside),
    )


def composed(name: str) -> str:
    """macOS writes accents as separate characters."""
    return unicodedata.normalize("NFC", name)


class NameIndex:
    """Finds an instance among the names in a table, which may spell its path another way."""

    def __init__(self, names: Sequence[str], folder: Path) -> None:
        names = [composed(name) for name in names]
        self._exact = {absolute(folder, name): row for row, name in enumerate(names)}
        self._exact.update((name, row) for row, name in enumerate(names))
        self._by_file: dict[str, list[tuple[str, int]]] = {}
        for row, name in enumerate(names):
            path = os.path.normpath(name)
            self._by_file.setdefault(os.path.basename(path), []).append((path, row))

    def find(self, instance: Instance) -> int | None:
        full = composed(instance.name)
        for name in (full, composed(instance.listed)):
            if name and name in self._exact:
                return self._exact[name]
        alike = self._by_file.get(os.path.basename(full), [])
        endings = [(len(path), row) for path, row in alike if full.endswith(f"/{path}")]
        return max(endings)[1] if endings else None


def _read_answers(path: Path) -> dict[str, Answer | None]:
    answers: dict[str, Answer | None] = {}
    for number, text in meaningful_lines(path):
        match = re.fullmatch(r"(.*[^\s,;])[\s,;]+([^\s,;]+)", text.rstrip(",;"))
        if not match and (not answers or text[-1] in ",;"):  # a title, or a blank cell
            continue
        if not match:
            raise InputError(f"expected an instance and its answer: {quoted(text)}", path, number)
        name, answer = match[1].strip('"'), as_answer(match[2].strip('"'))
        if re.search(r"[\s,;]\"?-?\d+,\d+\"?$", text):
            raise InputError(f"write the number in {quoted(text)} with a point only", path, number)
        if answers.setdefault(name, answer) != answer:
            raise InputError(f"{quoted(name)} has another answer further up", path, number)
    return answers


def with_answers(
    sets: tuple[Instances, Instances], path: Path, notes: list[str]
) -> tuple[Instances, Instances]:
    """Add the known answers in a file of `instance answer` lines."""
    answers = _read_answers(path)
    index, listed = NameIndex(list(answers), path.parent), list(answers.values())
    rows = {instance: index.find(instance) for instances in sets for instance in instances}
    unknown = [os.path.basename(instance.name) for instance, row in rows.items() if row is None]
    if len(unknown) == len(rows):
        raise InputError(
            f"names none of the instances ({some(unknown)}) in a line 'instance answer'", path
        )
    if unknown:
        notes.append(f"{path.name} has no answer for {some(unknown)}.")

    def answered(instances: Instances) -> Instances:
        return tuple(
            i if (row := rows[i]) is None else replace(i, answer=listed[row]) for i in instances
        )

    return answered(sets[0]), answered(sets[1])
