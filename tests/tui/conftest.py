import json
import subprocess
import sys
from dataclasses import dataclass

import pytest

from paretune.protocol import Home
from paretune.protocol.launch import stop_daemon
from paretune.tui.cli.main import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        """Fails unless stdout is exactly one JSON object."""
        parsed = json.loads(self.out)
        assert isinstance(parsed, dict)
        return parsed


@pytest.fixture
def shared_home(daemon, monkeypatch):
    monkeypatch.setenv("PARETUNE_HOME", str(daemon.home.folder))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with a home that does not exist yet."""
    home = Home(tmp_path / "home")
    monkeypatch.setenv("PARETUNE_HOME", str(home.folder))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    yield home
    stop_daemon(home)


@pytest.fixture
def paretune(capsys, monkeypatch):
    """Runs a command in this process, which spares starting Python."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["paretune", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code or 0, *capsys.readouterr())

    return run


class Command(subprocess.Popen):
    def read_until(self, text):
        for line in self.stderr:
            if text in line:
                return line
        raise AssertionError(f"it ended without saying {text!r}")

    def outcome(self):
        out, err = self.communicate(timeout=60)
        return Outcome(self.returncode, out, err)


@pytest.fixture
def spawn():
    """Starts a command as a process of its own, to be sent signals."""
    started = []

    def start(*words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        argv = [sys.executable, "-m", "paretune.tui.cli", *map(str, words)]
        started.append(Command(argv, **options))
        return started[-1]

    yield start
    for command in started:
        with command:
            command.kill()
