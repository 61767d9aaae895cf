import pytest

from tests.tui.cli.test_compare import scenario_in
from tests.tui.dashboard.driver import dashboard


@pytest.mark.anyio
async def test_a_comparison_shows_its_tables_and_fronts(daemon, tmp_path):
    scenario = scenario_in(tmp_path / "few", compare="repeats = 1")
    session = daemon.tune(scenario, kind="compare")["session"]
    async with dashboard(daemon.home, session, size=(100, 40)) as user:
        await user.sees("Merged fronts", "Too few repeats")
        await user.press("4", "Merged fronts")
        await user.press("2", "▲ focused", "◆ default")
