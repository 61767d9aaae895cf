"""Space files, recognised by their content."""

from collections.abc import Sequence
from pathlib import Path

from paretune.daemon.inputs import read_text
from paretune.daemon.space.readers import documents, irace
from paretune.daemon.space.readers.builder import MAX_SPACE_BYTES, SpaceBuilder
from paretune.daemon.space.readers.configspace import read_configspace
from paretune.daemon.space.readers.configurations import take_defaults
from paretune.daemon.space.readers.pcs import read_pcs
from paretune.daemon.space.spec import SpaceSpec


def read_space(
    path: Path | Sequence[Path],
    *,
    configurations: Path | None = None,
    forbidden: Path | None = None,
    digits: int | None = None,
) -> SpaceSpec:
    """Several files are read as one space, and may refer to each other's parameters.

    The keywords are an irace scenario's configurationsFile, whose first entry is the default,
    and the forbiddenFile and digits that irace had there before version 4.
    """
    paths, builder = [path] if isinstance(path, Path) else list(path), SpaceBuilder()
    dialect = declare_files(builder, paths, configurations, forbidden, digits)
    return builder.finish(dialect, next(iter(paths), None))


def declare_files(
    builder: SpaceBuilder,
    paths: Sequence[Path],
    configurations: Path | None = None,
    forbidden: Path | None = None,
    digits: int | None = None,
) -> str:
    """Returns the dialect of the first."""
    dialects = [_read(each, builder, digits) for each in paths]
    if forbidden is not None:
        for line, place in irace.code_lines(read_text(forbidden, MAX_SPACE_BYTES), forbidden):
            builder.forbid(line, place)
    if configurations is not None:
        take_defaults(configurations, builder)
    return next(iter(dialects), "toml")


def _read(path: Path, builder: SpaceBuilder, digits: int | None) -> str:
    text = read_text(path, MAX_SPACE_BYTES)
    if documents.looks_like_json(text):
        read_configspace(documents.load_json(text, path), path, builder)
        return "configspace-json"
    if documents.looks_like_yaml(text):
        read_configspace(documents.load_yaml(text, path), path, builder)
        return "configspace-yaml"
    if irace.looks_like_irace(text):
        return irace.read_irace(text, path, builder, digits)
    return read_pcs(text, path, builder)
