import fcntl
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from paretune.protocol import Client, DaemonError, Home
from paretune.protocol.launch import HomeTaken, find_daemon, start_daemon, stop_daemon
from tests.daemons import wait_until


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    yield home
    stop_daemon(home)


def test_racing_clients_share_one_detached_daemon(home):
    def connect(_):
        with Client.connect(home) as client:
            return client.identity.pid

    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    with ThreadPoolExecutor(2) as pool:
        (pid,) = set(pool.map(connect, range(2)))
    os.close(writer)
    with open(reader) as pipe:
        assert pipe.read() == ""  # would wait for ever if the daemon held the other end
    assert (os.getsid(pid), psutil.Process(pid).cwd()) == (pid, "/")
    assert os.readlink(f"/proc/{pid}/fd/1") == os.devnull
    assert find_daemon(home).dormant

    assert stop_daemon(home) == pid
    with home.lock.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert stop_daemon(home) is None


def test_a_start_outlasts_a_daemon_on_its_way_out(home):
    def release_after_one_attempt():
        with lock:
            attempt = wait_until(lambda: set(psutil.Process().children()) - children).pop()
            wait_until(lambda: not attempt.is_running())

    lock, children = home.lock.open("w"), set(psutil.Process().children())
    fcntl.flock(lock, fcntl.LOCK_EX)
    releasing = threading.Thread(target=release_after_one_attempt)
    releasing.start()
    start_daemon(home)
    releasing.join()
    assert not find_daemon(home).dormant


def test_a_daemon_on_another_host_is_named(home):
    with home.lock.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        print("process 12 on login2", end="", file=lock, flush=True)
        with pytest.raises(HomeTaken, match=r"login2.*PARETUNE_HOME"):
            start_daemon(home)


def test_the_daemons_own_error_is_shown(home):
    home.database.write_text("This is a letter, and not a database. " * 50)
    with pytest.raises(DaemonError, match=r"did not start.*paretune\.db"):
        Client.connect(home)
