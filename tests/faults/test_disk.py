"""A disk that fills up under the daemon or under its targets."""

import resource
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.daemons import TRADE_OFF, Daemon, Refused, ledger, own_runs, write_scenario

SLOW = "sleep 0.02\n" + TRADE_OFF


def test_a_database_that_cannot_grow_pauses_sessions_and_they_resume_whole(own_daemon, tmp_path):
    daemon = own_daemon.start()
    folders = [tmp_path / "one", tmp_path / "two"]
    sessions = [daemon.create(write_scenario(f, SLOW, budget="runs = 9999")) for f in folders]
    daemon.wait_for_runs(sessions[1], 3)
    # A limit on the size of its files fails the same writes as a full disk, and takes no privilege.
    roomy = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (1, roomy[1]))
    paused = [daemon.call("session.wait", session=session) for session in sessions]
    for view in paused:
        assert view["state"] == "paused"
        assert "paretune.db" in view["reason"] and view["reason"].count("Make room") == 1
    with pytest.raises(Refused, match="Make room"):
        daemon.create(folders[0] / "scenario.toml")
    with suppress(Refused):  # if it has to write before it can start
        daemon.call("session.resume", session=sessions[0])
    assert daemon.call("session.wait", session=sessions[0])["state"] == "paused"

    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, roomy)
    for session, before, folder in zip(sessions, paused, folders, strict=True):
        daemon.call("session.resume", session=session)
        daemon.wait_for_runs(session, before["spent"]["runs"] + 5)
        view, runs = daemon.call("session.pause", session=session), daemon.runs(session)
        assert view["spent"]["runs"] == len(runs)
        assert own_runs(view) == len({run["command"] for run in runs})
        assert view["spent"]["failed"] == 0
        assert len(ledger(folder)) - len(runs) <= 2  # those in flight were killed


class Confined(Daemon):
    """In a mount namespace of its own, in which `disk` is a small file system."""

    def __init__(self, home, disk):
        super().__init__(home)
        self._disk = disk

    def start(self):
        self._disk.mkdir()
        script = 'mount -t tmpfs -o size=20m small "$0" && exec "$@"'
        mounted = ["unshare", "-Urm", "sh", "-c", script, self._disk]
        if subprocess.run(["env", *mounted, "true"], capture_output=True).returncode:
            pytest.skip("this user may not make a mount namespace")
        return super().start(under=mounted)

    def inside(self, path):
        return Path(f"/proc/{self.process.pid}/root{path}")

    def connect(self):
        path = self.home.socket
        return super().connect(self.inside(path) if path.is_relative_to(self._disk) else path)

    def fill_until_paused(self, session):
        self.wait_for_runs(session, 3)
        with pytest.raises(OSError, match="No space"):
            self.inside(self._disk / "filler").write_bytes(bytes(20 * 2**20))
        view = self.call("session.wait", session=session)
        assert view["state"] == "paused"
        return view


@pytest.fixture
def disk():
    with TemporaryDirectory(dir="/tmp") as folder:  # short, so that a socket stays in its home
        yield Path(folder, "disk")


def test_on_a_full_disk_the_last_runs_are_stored_and_the_cache_can_be_pruned(disk, tmp_path):
    daemon = Confined(disk / "home", disk)
    try:
        unused = daemon.start().tune(write_scenario(tmp_path / "old", budget="runs = 9"))
        session = daemon.create(write_scenario(tmp_path, SLOW, budget="runs = 9999"))
        paused = daemon.fill_until_paused(session)
        assert "disk is full" in paused["reason"]
        assert len(daemon.runs(session)) == paused["spent"]["runs"]  # these come from the file
        daemon.call("session.remove", session=unused["session"])
        assert daemon.call("cache.prune")["removed_runs"] == unused["spent"]["runs"]
    finally:
        daemon.stop()


def test_runs_that_find_no_room_are_held_against_nobody(disk, tmp_path):
    script = 'echo work > "$TMPDIR/file" 2>&- || exit 1\n[ $x$mode = 0c ] && exit 1\n' + SLOW
    daemon = Confined(tmp_path / "home", disk)
    daemon.extra_env["TMPDIR"] = str(disk)
    try:
        session = daemon.start().create(write_scenario(tmp_path, script, budget="runs = 9999"))
        paused = daemon.fill_until_paused(session)
        assert f"{disk}: No space left" in paused["reason"]

        daemon.inside(disk / "filler").unlink()
        daemon.call("session.resume", session=session)
        daemon.wait_for_runs(session, paused["spent"]["runs"] + 10)
        crashed = daemon.runs(session, statuses=["crashed"])
        assert all(run["config"] == {"x": "0", "mode": "c"} for run in crashed)
    finally:
        daemon.stop()
