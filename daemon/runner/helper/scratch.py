"""The temporary folders of one helper's runs."""

from __future__ import annotations

import os

_OWNERS_FOLDER = 0o40700


class Scratch:
    def __init__(self, root: str) -> None:
        self._root = root
        self._runs = 0
        self._path = f"{root}/0"

    def take(self) -> str:
        if not os.access(self._path, os.F_OK):
            if not os.access(self._root, os.F_OK):  # a cleaner of old temporary files took it
                os.mkdir(self._root, 0o700)
            os.mkdir(self._path, 0o700)
        return self._path

    def clear(self) -> None:
        """An untouched folder is renamed for the next run, which costs far less than a new one."""
        self._runs += 1
        used, self._path = self._path, f"{self._root}/{self._runs}"
        try:
            if os.lstat(used).st_mode == _OWNERS_FOLDER and not os.listdir(used):
                os.rename(used, self._path)
                return
        except OSError:
            pass
        remove_folder(used)


def open_input(data: bytes | None, folder: str) -> int:
    """A file rather than a pipe, so that it does not matter whether or when the target reads."""
    if data is None:
        return os.open(os.devnull, os.O_RDONLY)
    path = folder + "/stdin"
    with open(path, "wb") as file:
        file.write(data)
    descriptor = os.open(path, os.O_RDONLY)
    os.unlink(path)
    return descriptor


def remove_folder(path: str) -> None:
    """Removes what it can. Importing shutil would raise the least memory that a run can show."""
    try:
        os.rmdir(path)
    except OSError:
        try:
            if os.path.islink(path) or not os.path.isdir(path):
                os.unlink(path)
                return
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                remove_folder(f"{path}/{name}")
            os.rmdir(path)
        except (OSError, RecursionError):
            pass
