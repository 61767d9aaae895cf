import signal
import subprocess
import sys
from pathlib import Path

import pytest

import paretune
from paretune.protocol import Client
from paretune.protocol.launch import find_daemon
from paretune.protocol.methods import ListSessions
from tests.daemons import wait_until

WAITING = """
import pathlib, time, paretune
def wait(config):
    pathlib.Path("began").touch()
    time.sleep(0.05)
    return config["x"]
paretune.tune(wait, {"x": (0.0, 1.0)}, runs=5000, strategy="random", name="waiting")
"""


def start(script):
    Path("script.py").write_text(script)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "script.py"], text=True, **pipes)


def test_importing_the_package_loads_nothing():
    code = "import sys; known = set(sys.modules); import paretune; print(*set(sys.modules) - known)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "paretune\n"
    assert all(getattr(paretune, name).__doc__ for name in paretune.__all__)


def test_a_script_needs_no_guard_and_leaves_no_daemon(home):
    script = start("""
import functools, paretune
@functools.cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)
print(paretune.tune(lambda c: abs(fibonacci(c["n"]) - 5), {"n": (1, 6)}, strategy="random").best)
""")
    assert script.communicate()[0] == "{'n': 5}\n"
    assert not find_daemon(home)


@pytest.mark.usefixtures("shared_home")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_end_of_a_script_pauses_its_session(number):
    script = start(WAITING)
    wait_until(Path("began").exists)
    script.send_signal(number)
    errors = script.communicate()[1]
    with Client.connect() as client:
        session = client.call(ListSessions()).sessions[-1].session
    wait_until(lambda: paretune.open_session(session).session.state == "paused")
    assert number == signal.SIGKILL or f"paretune.resume({session})" in errors
