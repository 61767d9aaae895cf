import pytest
from hypothesis import HealthCheck, settings

from tests.daemons import Daemon

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """A running daemon with two cores, shared by all tests that leave it alive."""
    shared = Daemon(tmp_path_factory.mktemp("home")).start()
    yield shared
    shared.stop()


@pytest.fixture
def own_daemon(tmp_path):
    """A daemon of this test's own, not started yet."""
    own = Daemon(tmp_path / "home")
    yield own
    own.stop()
