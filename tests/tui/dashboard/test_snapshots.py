"""After a deliberate change: pytest tests/tui/dashboard --snapshot-update, and look at them."""

import pytest

from paretune.tui.dashboard.app import Dashboard
from tests.tui.dashboard.driver import User
from tests.tui.dashboard.fixed import FixedLink


@pytest.mark.parametrize(
    ("session", "size", "texts"),
    [
        pytest.param(None, (80, 24), ["[b]queens", "[red]a7.mps", "12m13s", "p Pause"], id="all"),
        pytest.param(3, (160, 50), ["○ best elsewhere", "◆ default", "x/y Axes"], id="three"),
        pytest.param(1, (80, 24), ["→ target time", "r Resume", "a Copy"], id="one"),
        pytest.param(2, (80, 24), ["best single", "log predicted", "l Log"], id="learning"),
    ],
)
def test_picture(snap_compare, monkeypatch, session, size, texts):
    monkeypatch.delenv("NO_COLOR", raising=False)

    async def settle(pilot):
        await User(pilot).sees(*texts)

    assert snap_compare(Dashboard(FixedLink(), session), terminal_size=size, run_before=settle)
