"""The temporary folders of one helper's runs."""

from __future__ import annotations

import os

_OWNERS_FOLDER = 0o40700
_MOST_ENTRIES = 200  # that are looked at
_MOST_FILES = 8
_FILE_TAIL = 2000  # bytes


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

    def clear(self) -> list[tuple[str, int, str]]:
        """Returns the name, size and end of the newest files that the run has left."""
        self._runs += 1
        used, self._path = self._path, f"{self._root}/{self._runs}"
        try:
            if os.lstat(used).st_mode == _OWNERS_FOLDER and not os.listdir(used):
                os.rename(used, self._path)  # which costs far less than making a new one
                return []
        except OSError:
            pass
        files = [] if os.path.islink(used) else _newest_files(used)
        remove_folder(used)
        return files


def _newest_files(folder: str) -> list[tuple[str, int, str]]:
    paths = [folder]
    files: list[tuple[float, str, int]] = []
    for path in paths:
        try:
            with os.scandir(path) as entries:
                for entry in entries:
                    if len(paths) + len(files) > _MOST_ENTRIES:
                        break
                    if entry.is_dir(follow_symlinks=False):
                        paths.append(entry.path)
                    elif entry.is_file(follow_symlinks=False):
                        files.append((entry.stat().st_mtime, entry.path, entry.stat().st_size))
        except OSError:
            pass
    return [
        (os.fsencode(path[len(folder) + 1 :]).decode(errors="replace"), size, _tail(path, size))
        for _, path, size in sorted(files, reverse=True)[:_MOST_FILES]
    ]


def _tail(path: str, size: int) -> str:
    """Empty unless it is text."""
    try:
        with open(path, "rb", buffering=0) as file:
            data = os.pread(file.fileno(), _FILE_TAIL, max(size - _FILE_TAIL, 0))
    except OSError:
        return ""
    return "" if b"\0" in data else data.decode(errors="replace")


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
