"""Where a daemon keeps its state, and where its socket is."""

import os
import stat
from pathlib import Path

EXIT_HOME_TAKEN = 3  # the status of a daemon that finds another in its home
_MAX_SOCKET_PATH = 100  # the kernel allows 107 bytes
_MAX_PATH = 480  # SQLite allows 512 bytes, with the names of its files


class Home:
    """`folder`, else $PARETUNE_HOME, else the user's state folder."""

    def __init__(self, folder: Path | str | None = None) -> None:
        folder = folder or os.environ.get("PARETUNE_HOME")
        if not folder:
            import platformdirs

            folder = platformdirs.user_state_path("paretune")
        self.folder = Path(folder).expanduser().resolve()
        self.database = self.folder / "paretune.db"
        self.lock = self.folder / "daemon.lock"
        self.log = self.folder / "daemon.log"
        self.sent = self.folder / "sent"  # functions, spaces and models from Python

    def create(self) -> None:
        if len(str(self.folder).encode()) > _MAX_PATH:
            cause = f"the path of a home is at most {_MAX_PATH} bytes, for SQLite's sake"
            raise OSError(f"{cause}; set PARETUNE_HOME to a shorter one than {self.folder}")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @property
    def socket(self) -> Path:
        """In the home, or in a private folder of /tmp if that path is too long for a socket."""
        path = self.folder / "daemon.sock"
        if len(bytes(path)) <= _MAX_SOCKET_PATH:
            return path
        import hashlib

        # Not $TMPDIR: every shell of this user must arrive at the same path.
        folder = Path(f"/tmp/paretune-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
        if found.st_uid != os.getuid() or found.st_mode != stat.S_IFDIR | 0o700:
            raise PermissionError(f"{folder} is not a folder that only you can open")
        return folder / f"{hashlib.sha256(bytes(path)).hexdigest()[:24]}.sock"
