"""This version opens the homes that every released one has left."""

import anyio
import pytest

from tests.daemon.store.fixture import FIXTURES, restore
from tests.daemons import start_of


@pytest.mark.parametrize("dump", sorted(FIXTURES.glob("*.sql")), ids=lambda path: path.stem)
def test_an_old_homes_sessions_are_shown_exported_and_carried_on(own_daemon, tmp_path, dump):
    anyio.run(restore, dump.read_text(), own_daemon.home, tmp_path / "project")
    daemon = own_daemon.start()
    listed = daemon.call("session.list")["sessions"]
    assert {(each["kind"], each["state"]) for each in listed} == {
        (kind, state) for kind in ("tune", "learn", "compare") for state in ("paused", "finished")
    }

    stored, paused = set(), []
    for summary in listed:
        session = summary["session"]
        view, runs = daemon.call("session.get", session=session), daemon.runs(session)
        assert view["spent"]["runs"] + view["test_spent"]["runs"] == len(runs)
        stored |= set(map(start_of, runs))
        folder = str(tmp_path / f"export{session}")
        assert daemon.call("session.export", session=session, folder=folder)["runs"] >= len(runs)
        if view["state"] == "paused":
            paused.append(view)
        elif view["kind"] == "tune":
            assert daemon.call("session.pick", session=session)["point"] in view["front"]
        elif view["kind"] == "learn":
            advice = daemon.call("model.recommend", session=session, values={"new": {"kind": 1}})
            assert advice["recommendations"][0]["config"]
        else:
            assert view["comparison"]["assessment"]["approaches"]

    for before in paused:
        own, searched = daemon.runs(before["session"]), daemon.searched(before)
        daemon.call("session.resume", session=before["session"])
        view = daemon.call("session.wait", session=before["session"])
        assert view["state"] == "finished", view["reason"]
        assert view["spent"]["runs"] >= before["spent"]["runs"]
        new = [run for run in daemon.runs(view["session"]) if not (run in own or run["control"])]
        assert new and set(map(start_of, new)).isdisjoint(map(start_of, own))
        assert stored.isdisjoint(set(daemon.searched(view)) - set(searched))
