"""Another Unix user, in a home whose folder is open to all."""

import os
import pwd
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

from paretune.daemon.server.home_lock import home_lock
from paretune.protocol import Client, DaemonError, Home
from tests.daemons import Daemon, wait_until, write_scenario

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
NOBODY = pwd.getpwnam("nobody")


@pytest.fixture
def public():
    """pytest's own folders would keep the other user out by themselves."""
    umask = os.umask(0)
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)
    os.umask(umask)


def readable_files(folder):
    find = ["find", folder, "!", "-type", "d", "(", "-readable", "-o", "-writable", ")"]
    user = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []}
    return subprocess.run(find, capture_output=True, text=True, cwd="/", **user).stdout.split()


@contextmanager
def as_nobody():
    """In this process, as the other user may be unable to run our Python."""
    os.seteuid(NOBODY.pw_uid)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.mark.parametrize("name", ["home", "long" * 40], ids=["short", "long"])
def test_another_user_can_neither_connect_nor_read(public, tmp_path, name):
    daemon = Daemon(public / name)
    daemon.home.folder.mkdir(0o755)
    daemon.home.database.touch(0o644)  # as if restored by hand
    (public / "control").touch(0o644)
    daemon.extra_env["TMPDIR"] = str(public)
    try:
        script = 'echo secret > "$TMPDIR/file"; touch up; sleep 600'
        daemon.start().create(write_scenario(tmp_path, script))
        wait_until((tmp_path / "up").exists)
        assert list(public.glob("paretune-*/*/file"))
        assert readable_files(public) == [str(public / "control")]

        path = daemon.home.socket
        with as_nobody(), socket.socket(socket.AF_UNIX) as door, pytest.raises(PermissionError):
            door.connect(str(path))
        if name == "home":
            path.chmod(0o666)  # as on a file system that keeps no modes
            with as_nobody(), socket.socket(socket.AF_UNIX) as door:
                door.connect(str(path))
                assert door.recv(1) == b""
    finally:
        daemon.stop()


def test_nothing_is_sent_to_another_users_socket(public):
    public.chmod(0o777)
    with socket.socket(socket.AF_UNIX) as theirs:
        with as_nobody():
            theirs.bind(str(Home(public).socket))
            theirs.listen()
        with pytest.raises(DaemonError, match="belongs to another user"):
            Client.connect(public)
        with theirs.accept()[0] as caller:
            assert caller.recv(1) == b""


@pytest.mark.parametrize("name", ["paretune.db", "paretune.db-wal", "daemon.lock"])
def test_another_users_files_are_not_used(public, name):
    (public / name).touch()
    os.chown(public / name, NOBODY.pw_uid, NOBODY.pw_gid)
    with pytest.raises(PermissionError, match="another user"), home_lock(Home(public)):
        pass
