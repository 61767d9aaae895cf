"""The files of a ParamILS or SMAC scenario, whose paths start where the tool was launched."""

import glob
import os
import re
from pathlib import Path

from paretune.daemon.scenario.importers.translation import Settings
from paretune.daemon.scenario.instances.lists import absolute, read_folder

_PATHS = ("paramfile", "execdir", "instance_file", "instance_seed_file", "test_instance_file")
_LEVELS_UP = 5  # AClib's scenarios lie three below the folder that they are written from


class Files:
    def __init__(self, settings: Settings, cwd: Path) -> None:
        self._settings = settings
        home = settings.document.path.parent
        names = [settings.text(meaning) for meaning in _PATHS if meaning in settings]
        roots = [cwd, home, *list(home.parents)[:_LEVELS_UP]]
        root = max(roots, key=lambda at: sum(os.path.exists(absolute(at, n)) for n in names))
        if root not in (cwd, home):
            settings.note(f"The scenario's paths are read from {root}.")
        self.execdir = absolute(root, settings.text("execdir", "."))
        self._bases = [root, Path(self.execdir), home]

    def find(self, meaning: str) -> str:
        name = self._settings.text(meaning).replace("<numRun>", "0")
        paths = [absolute(base, name) for base in self._bases]
        return next(filter(os.path.exists, paths), paths[0])

    def put(self, dotted: str, meaning: str) -> None:
        if meaning in self._settings:
            self._settings.put(dotted, self.find(meaning), meaning)

    def put_instances(self) -> None:
        settings = self._settings
        if not settings.flag("use_instances", True):
            return
        self._put_set("instances.train", "instance")
        if settings.flag("validation", True):
            self._put_set("instances.test", "test_instance")
        else:
            settings.text("test_instance_file")
        if settings.flag("check_instances_exist"):
            settings.put("instances.must_exist", True)
        if not settings.flag("skip_features"):
            self.put("instances.features", "feature_file")

    def _put_set(self, dotted: str, kind: str) -> None:
        settings = self._settings
        meaning = f"{kind}_seed_file" if f"{kind}_seed_file" in settings else f"{kind}_file"
        self.put(dotted, meaning)
        if meaning not in settings or not os.path.isdir(folder := self.find(meaning)):
            return
        suffix, pattern = settings.text(f"{kind}_suffix"), settings.text(f"{kind}_regex")
        if pattern:
            names = [entry.instance.name for entry in read_folder(Path(folder), [])]
            try:
                chosen = [n for n in names if n.endswith(suffix) and re.search(pattern, n)]
            except (re.error, RecursionError, OverflowError) as error:
                raise settings.error(f"{kind}_regex", f"no regular expression: {error}") from None
            settings.put(dotted, chosen, meaning)
        elif suffix:
            settings.put(dotted, f"{glob.escape(folder)}/**/*{glob.escape(suffix)}", meaning)
