"""Finding instances: in a list file, a folder or a glob."""

import csv
import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from paretune.daemon.inputs import InputError, quoted, read_text
from paretune.daemon.scenario.instances.csv_lists import SEED, is_csv, read_csv_list
from paretune.daemon.scenario.instances.headings import has_header, is_total, may_have_title
from paretune.daemon.target.spec import Instance
from paretune.daemon.target.template import shell_words

MAX_INSTANCES = 200_000
MAX_LINE = 4096

# What a line holds where no existing file settles it: a name alone, `name info`, or also a seed.
# In irace's lists the information is words for a shell.
LineFormat = Literal["name", "info", "seed", "irace"]

INSTANCE_FILE = re.compile(
    r"\.(w?cnf|dimacs|qdimacs|mps|lp|opb|wbo|smt2|tsp|vrp|fzn|dzn|pddl|nl|aspif|col)"
    r"(\.(gz|bz2|xz|lzma|zst))?$",
    re.IGNORECASE,
)
_PAPERWORK = re.compile(r"(^|/)(readme|license|licence)[^/]*$|\.md$|/thumbs\.db$", re.IGNORECASE)
_COMPANION = re.compile(r"\.(txt|csv|toml|pcs|sol|solu|log|py|pyc|sh|json)$", re.IGNORECASE)
_SHELL_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\\.|\S)++""")
_RANGE = re.compile(r"\{([0-9]{1,18})\.\.([0-9]{1,18})\}")


class ListedInstance(NamedTuple):
    """An instance, where it was listed, and whether it was found on disk."""

    instance: Instance
    file: Path | None = None
    line: int | None = None
    exists: bool = False


def absolute(folder: Path | str, name: str) -> str:
    if name.startswith("~/"):
        return os.path.normpath(os.path.expanduser(name))
    return os.path.abspath(os.path.join(folder, name))


def locate(listed: Instance, bases: Sequence[Path]) -> Instance | None:
    """The instance under its absolute path, if it is a file or folder under one of `bases`."""
    for base in bases:
        if os.path.exists(path := absolute(base, listed.name)):
            written = "" if path == listed.name else listed.name
            return Instance(path, listed.info, listed.seed, listed.answer, written)
    return None


def meaningful_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines that are neither blank nor comments."""
    for number, line in enumerate(read_text(path).split("\n"), 1):
        text = line.strip()
        if "\0" in text:
            raise InputError("not UTF-8 text; save it as UTF-8", path, number)
        if text.strip(",;\t ") and not text.startswith(("#", "```")):
            if len(text) > MAX_LINE:
                raise InputError(f"longer than the limit of {MAX_LINE} characters", path, number)
            yield number, text


def _fields(text: str, separator: str) -> list[str]:
    row = next(
        csv.reader([text.replace("\t", separator)], delimiter=separator, skipinitialspace=True)
    )
    return [field.strip() for field in row if field.strip()]


def _readings(text: str, seeded: bool) -> Iterator[Instance]:
    """The ways to read a line as `[seed] name [info]`, likeliest first."""
    for separator in ",; " if re.search('"[,;]|[,;]"', text) else " ,;":
        fields = _fields(text, separator)
        if seeded and len(fields) > 1 and SEED.fullmatch(fields[0]):
            yield Instance(fields[1], " ".join(fields[2:]), int(fields[0]))
            yield Instance(" ".join(fields[1:]), "", int(fields[0]))
        if fields:
            yield Instance(fields[0], " ".join(fields[1:]))


def read_list(
    path: Path, bases: Sequence[Path], line_format: LineFormat, notes: list[str]
) -> list[ListedInstance]:
    lines = list(islice(meaningful_lines(path), MAX_INSTANCES + 1))
    _check_count(len(lines), path)
    if is_csv(path, lines):
        seeds, info = line_format == "seed", line_format != "name"
        rows, headed = read_csv_list(path, lines, seeds=seeds, info=info)
        entries = [_row_entry(instance, bases, path, number) for number, instance in rows]
        lines = [(number, instance.name) for number, instance in rows]
    else:
        entries = [_entry(text, bases, line_format, path, number) for number, text in lines]
        headed = has_header(lines) and not os.path.isfile(entries[0].instance.name)
        entries = entries[headed:]
    _check_count(len(entries), path)
    *above, last = entries
    if not last.exists and is_total(last.instance.name, [each.instance.name for each in above]):
        notes.append(f"The last row of {path.name}, {last.instance.name}, is no instance.")
        entries, lines = above, lines[:-1]
    are_names = not any(e.exists or INSTANCE_FILE.search(e.instance.name) for e in entries)
    if are_names and not headed and may_have_title(lines):
        number, text = lines[0]
        cause = "put # before it or, if it is an instance, move it to the end"
        raise InputError(f"{quoted(text)} looks like a title; {cause}", path, number)
    return entries


def _row_entry(listed: Instance, bases: Sequence[Path], path: Path, line: int) -> ListedInstance:
    found = locate(listed, bases)
    return ListedInstance(found or listed, path, line, exists=found is not None)


def _entry(
    text: str, bases: Sequence[Path], line_format: LineFormat, path: Path, line: int
) -> ListedInstance:
    if found := locate(Instance(text), bases):
        return ListedInstance(found, path, line, exists=True)
    text = re.sub(r"#.*" if line_format == "irace" else r"\s#(\s.*)?$", "", text).rstrip()
    has_fields = re.search(r"[\s,;\"]", text)
    readings = list(_readings(text, seeded=line_format in ("name", "seed"))) if has_fields else []
    if line_format == "irace" and (first := _SHELL_WORD.match(text)):
        readings.insert(0, Instance(" ".join(shell_words(first[0])), text[first.end() :].strip()))
    for reading in (Instance(text), *readings):
        if (found := locate(reading, bases)) and os.path.isfile(found.name):
            return ListedInstance(found, path, line, exists=True)
    return ListedInstance(
        readings[0] if readings and line_format != "name" else Instance(text), path, line
    )


def _check_count(count: int, source: Path | str) -> None:
    if not count:
        raise InputError("holds no instances", source)
    if count > MAX_INSTANCES:
        raise InputError(f"holds more than the limit of {MAX_INSTANCES:,} instances", source)


def _files(paths: Iterable[str], source: Path | str) -> list[str]:
    files = sorted(islice((p for p in paths if not os.path.isdir(p)), MAX_INSTANCES + 1))
    if files:
        _check_count(len(files), source)
    for file in files:
        if not os.path.exists(file):
            raise InputError("is a link to a file that does not exist", file)
        if file != file.encode(errors="replace").decode():
            raise InputError(f"the name of {quoted(file)} is not UTF-8; rename the file", source)
    return files


def _walk(folder: Path) -> Iterator[str]:
    seen = set()  # links may lead in a circle
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (os.path.join(parent, name) for name in files if not name.startswith("."))


def read_folder(folder: Path, notes: list[str]) -> list[ListedInstance]:
    """Its files at any depth, but for hidden ones and those that evidently only go with them."""
    files = _files(_walk(folder), folder)
    typed = any(map(INSTANCE_FILE.search, files))
    others = {f for f in files if _PAPERWORK.search(f) or (typed and _COMPANION.search(f))}
    _check_count(len(files) - len(others), folder)
    if others:
        names = some(os.path.relpath(file, folder) for file in sorted(others))
        notes.append(f"Not taken as instances in {folder}: {names}.")
    return [
        ListedInstance(Instance(file), folder, exists=True) for file in files if file not in others
    ]


def read_source(
    source: str, folder: Path, bases: Sequence[Path], line_format: LineFormat, notes: list[str]
) -> list[ListedInstance] | None:
    """The instances of a list file, folder, glob or single file; None if there is no such thing."""
    path = Path(absolute(folder, source))
    if os.path.isdir(path):
        return read_folder(path, notes)
    if os.path.exists(path):
        if INSTANCE_FILE.search(source):
            return [ListedInstance(Instance(str(path)), exists=True)]
        return read_list(path, list(dict.fromkeys(bases)), line_format, notes)
    if not re.search(r"[*?[]", source):
        return None
    if not (entries := matching(source, folder)):
        raise InputError("no file matches this pattern", path)
    return entries


def matching(pattern: str, folder: Path) -> list[ListedInstance]:
    if "\0" in pattern or len(pattern) > MAX_LINE or pattern.count("**") > 2:
        return []
    matches = glob.iglob(os.path.expanduser(pattern), root_dir=folder, recursive=True)
    paths = (absolute(folder, match) for match in matches)
    return [ListedInstance(Instance(file), exists=True) for file in _files(paths, folder / pattern)]


def has_range(name: str) -> bool:
    return _RANGE.search(name) is not None


def numbered(name: str) -> Iterator[str]:
    """The names that `a{1..3}` stands for. With `{01..10}`, all numbers have two digits."""
    if len(name) > MAX_LINE:
        raise ValueError(f"longer than the limit of {MAX_LINE} characters")
    before, first, last, after, *more = _RANGE.split(name)
    if more:
        raise ValueError("a name takes one range only; list a name for each value of the others")
    if int(first) > int(last):
        raise ValueError("the range must start at its lower end")
    return (f"{before}{n:0{len(first)}}{after}" for n in range(int(first), int(last) + 1))


def some(names: Iterable[str]) -> str:
    """The first few names, and how many more there are."""
    listed = list(names)
    return ", ".join(listed[:3]) + (f" and {len(listed) - 3} more" if listed[3:] else "")
