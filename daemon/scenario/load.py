"""The way in: a scenario from a file of any format, a folder or a bundled name."""

import os
import re
import sys
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from paretune.daemon.inputs import InputError, read_text
from paretune.daemon.scenario.importers import read_foreign
from paretune.daemon.scenario.instances.lists import absolute
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.build import build_scenario
from paretune.daemon.scenario.toml.document import (
    BUNDLED,
    BUNDLED_PREFIX,
    Document,
    read_toml,
    suggestion,
)
from paretune.daemon.scenario.toml.extends import inherit
from paretune.daemon.scenario.toml.keys import SpaceKeys
from paretune.daemon.scenario.toml.objectives import add_objectives
from paretune.daemon.scenario.toml.space import build_space
from paretune.daemon.space import SpaceSpec, Value
from paretune.protocol.scenarios import BundledScenario

MAX_SCENARIO_BYTES = 4 * 2**20
MAX_EXTENDED = 16  # scenarios in a chain

_TOML_TABLE = re.compile(
    r"^[ \t]*(\[\s*(target|instances|objectives|budget|parameters)\b|target(\.\w+ *=| *= *\{))",
    re.MULTILINE,
)


def _bundled_files() -> dict[str, Path]:
    files = {path.parent.name: path for path in BUNDLED.glob("*/scenario.toml")}
    files |= {path.stem: path for path in BUNDLED.glob("paper/*.toml")}
    return dict(sorted(files.items()))


def bundled_scenarios() -> list[BundledScenario]:
    return [
        BundledScenario(name, tomllib.loads(read_text(path)).get("description", ""))
        for name, path in _bundled_files().items()
    ]


def _find(source: str, cwd: Path) -> Path:
    path, bundled = absolute(cwd, source), _bundled_files()
    inside = (os.path.join(path, name) for name in ("scenario.toml", "scenario.txt"))
    if found := next(filter(os.path.isfile, inside), None):
        return Path(found)
    if os.path.exists(path) and not os.path.isdir(path):
        return Path(path)
    if source in bundled:
        return bundled[source]
    if os.path.isdir(path):
        raise InputError("the folder has no scenario.toml", path)
    if re.fullmatch(r"[\w-]+", source):
        hint = suggestion(source, bundled, otherwise="`paretune scenarios` lists those")
        raise InputError(f"no such file or bundled scenario; {hint}", source)
    raise InputError("no such file", path)


def _read(path: Path, cwd: Path, extenders: tuple[Path, ...] = ()) -> Document | None:
    """None if it is no scenario in any format."""
    text = read_text(path, MAX_SCENARIO_BYTES)
    if path.suffix.lower() != ".toml" and not _TOML_TABLE.search(text):
        return read_foreign(path, text, cwd)
    document = read_toml(path, text)
    if "extends" in document.root:
        inherit(document, _base(document, (*extenders, path)))
    return document


def _base(document: Document, chain: tuple[Path, ...]) -> Document:
    """The scenario that `document`, the last of `chain`, extends."""
    source, folder = document.root.pop("extends"), document.path.parent
    if not isinstance(source, str) or not source or "\0" in source:
        raise document.error("extends must name one scenario file or bundled scenario", "extends")
    try:
        bundled = source.startswith(BUNDLED_PREFIX)
        path = _find(source.removeprefix(BUNDLED_PREFIX), BUNDLED if bundled else folder)
    except InputError as error:
        raise document.error(f"extends {error}", "extends") from None
    if any(map(path.samefile, chain)):
        raise document.error(f"extends leads in a circle, back to {path}", "extends")
    if len(chain) >= MAX_EXTENDED:
        cause = f"more than the limit of {MAX_EXTENDED} scenarios extend one another"
        raise document.error(cause, "extends")
    base = _read(path, path.parent, chain)
    if base is None:
        raise document.error(f"extends {path}, which is not a scenario", "extends")
    return base


def read_document(
    source: str, cwd: Path, objectives: Sequence[str] = (), threads: int | None = None
) -> Document:
    path = _find(source, cwd)
    document = _read(path, cwd)
    if document is None:
        raise InputError(
            "not a scenario: it has no [target] table, no 'algo' as in ParamILS and SMAC, and none "
            "of irace's settings",
            path,
        )
    add_objectives(document, objectives, threads)
    return document


def load_scenario(
    source: str | dict[str, Any],
    cwd: Path,
    *,
    env: Mapping[str, str],
    objectives: Sequence[str] = (),
    fixed: Mapping[str, Value] | None = None,
    python: str = sys.executable,
    threads: int | None = None,
) -> Scenario:
    """From a file or bundled name, or from the tables that a file in `cwd` would hold.

    `objectives` are added to its own, as `NAME[:STATISTIC]`. Programs are sought in `env`.
    """
    if not isinstance(source, str):
        document = Document(cwd / "scenario", source, fixed=dict(fixed or {}))
        with document.unwritten():
            if "extends" in source:
                inherit(document, _base(document, ()))
            add_objectives(document, objectives, threads)
            return replace(build_scenario(document, env, python, threads), source="")
    document = read_document(source, cwd, objectives, threads)
    document.fixed.update(fixed or {})
    return build_scenario(document, env, python, threads)


def load_file(
    source: str,
    cwd: Path,
    *,
    env: Mapping[str, str],
    objectives: Sequence[str] = (),
    fixed: Mapping[str, Value] | None = None,
    python: str = sys.executable,
    threads: int | None = None,
) -> Scenario | SpaceSpec:
    """A scenario, or a space alone, according to the file's content."""
    path = _find(source, cwd)
    document = _read(path, cwd)
    if document is None:
        document = Document(path, {"space": str(path)})
    document.fixed.update(fixed or {})
    if document.root and set(document.root) <= set(SpaceKeys.__struct_fields__):
        return build_space(document, document.section(SpaceKeys, document.root))
    add_objectives(document, objectives, threads)
    return build_scenario(document, env, python, threads)
