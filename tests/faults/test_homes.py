"""Homes that are contended, shared between hosts, oddly placed, or left in disorder."""

import errno
import fcntl
import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from paretune.daemon.server import home_lock
from paretune.daemon.server.logs import LOG_BYTES
from paretune.protocol import Client, DaemonError, Home
from paretune.protocol.launch import find_daemon
from tests.daemons import Daemon, wait_until, write_scenario


def test_of_daemons_that_race_over_a_stale_socket_one_serves(own_daemon):
    home = own_daemon.home
    home.create()
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(home.socket))
    home.lock.write_text(f"process {os.getpid()} on {socket.gethostname()}")
    racers = [subprocess.Popen(own_daemon.command(), stderr=subprocess.DEVNULL) for _ in range(3)]
    try:
        wait_until(lambda: [racer.poll() for racer in racers].count(3) == 2)
        [winner] = [racer for racer in racers if racer.poll() is None]
        assert wait_until(lambda: find_daemon(home)).pid == winner.pid
    finally:
        for racer in racers:
            racer.terminate()
            racer.wait()
    assert {path.name for path in home.folder.iterdir()} == {
        "daemon.lock",
        "daemon.log",
        "paretune.db",
    }


def test_a_long_and_odd_home_works_outlasts_a_cleaner_and_ends_its_daemon_if_deleted(tmp_path):
    daemon = Daemon(tmp_path / ("a b?c%41#é" * 10) / ("x" * 150))
    daemon.home.create()
    daemon.home.log.write_bytes(b"\n" * LOG_BYTES)
    for older in (1, 2):
        daemon.home.log.with_suffix(f".log.{older}").touch(0o600)
    try:
        assert daemon.start().tune(write_scenario(tmp_path, budget="runs = 9"))["front"]
        logs = sorted(daemon.home.folder.glob("daemon.log*"))
        assert [log.stat().st_size // LOG_BYTES for log in logs] == [0, 1, 0]
        assert {log.stat().st_mode & 0o077 for log in logs} == {0}
        assert json.loads(logs[0].read_text().splitlines()[0])["event"] == "started"

        daemon.home.socket.unlink()
        assert wait_until(lambda: find_daemon(daemon.home)).pid == daemon.process.pid
        shutil.rmtree(daemon.home.folder)
        assert daemon.process.wait(60) == 1
    finally:
        daemon.stop()
        daemon.home.socket.unlink(missing_ok=True)


def test_a_home_too_long_for_sqlite_is_refused_by_name(tmp_path):
    with pytest.raises(OSError, match=r"at most 480 bytes.*PARETUNE_HOME"):
        Client.connect(tmp_path.joinpath(*["x" * 200] * 3))
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_sockets_place_is_named_and_kept(own_daemon):
    own_daemon.home.create()
    own_daemon.home.socket.write_text("mine")
    with pytest.raises(DaemonError, match=r"1\): cannot make the socket .*daemon\.sock"):
        Client.connect(own_daemon.home)
    assert own_daemon.home.socket.read_text() == "mine"


def test_a_session_that_cannot_be_read_is_refused_untouched(own_daemon, tmp_path):
    own_daemon.start().tune(write_scenario(tmp_path, budget="runs = 3"))
    own_daemon.stop()
    with closing(sqlite3.connect(own_daemon.home.database)) as database, database:
        database.execute("UPDATE session_parts SET value = x'7b00' WHERE part = 'view'")
    before = own_daemon.home.database.read_bytes()
    with pytest.raises(DaemonError, match=r"1\): \S+ has a session that cannot be read"):
        Client.connect(own_daemon.home)
    assert own_daemon.home.database.read_bytes() == before


# The tenancy of a second host, on a mount whose locks hold on one host only.
SECOND_HOST = """
import fcntl, socket, sys
from paretune.daemon.server import home_lock
from paretune.protocol import Home
fcntl.flock, socket.gethostname, home_lock._BEAT = lambda *_: None, lambda: "login2", 0.02
with home_lock.home_lock(Home(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


@pytest.fixture
def second_host(own_daemon):
    command = [sys.executable, "-c", SECOND_HOST, own_daemon.home.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_where_locks_are_local_another_hosts_daemon_still_keeps_us_out(own_daemon, second_host):
    with pytest.raises(DaemonError, match=rf"{second_host.pid} on login2.*PARETUNE_HOME"):
        Client.connect(own_daemon.home)
    assert not own_daemon.home.database.exists() and second_host.poll() is None


def test_a_silent_host_loses_the_home_and_leaves_when_it_wakes(
    own_daemon, second_host, monkeypatch
):
    monkeypatch.setattr(home_lock, "_SILENCE", 0.5)
    second_host.send_signal(signal.SIGSTOP)
    os.waitpid(second_host.pid, os.WUNTRACED)
    with home_lock.home_lock(own_daemon.home):
        second_host.send_signal(signal.SIGCONT)
        assert second_host.wait(60) == 1


def test_a_host_that_died_long_ago_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", None)
    (sign := tmp_path / "alive.12@login2").touch()
    os.utime(sign, (0, 0))
    with home_lock.home_lock(Home(tmp_path)):
        assert not sign.exists()


def test_a_file_system_without_locks_is_refused(tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(fcntl, "flock", no_locks)
    with (
        pytest.raises(OSError, match=r"No locks.*PARETUNE_HOME"),
        home_lock.home_lock(Home(tmp_path)),
    ):
        pass


def test_the_database_uses_no_shared_memory(daemon):
    assert not list(daemon.home.folder.glob("*-shm"))
    with open(f"/proc/{daemon.process.pid}/maps") as maps:
        assert "paretune.db" not in maps.read()
