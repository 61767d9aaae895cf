import sqlite3
from contextlib import closing

import pytest

from paretune.daemon.store.database import StoreError, open_database
from paretune.daemon.store.schema import APPLICATION_ID

pytestmark = pytest.mark.anyio
ADD = "INSERT INTO configs VALUES (?, ?)"


async def test_queued_writes_are_there_after_reopening(tmp_path):
    async with open_database(tmp_path / "db") as database:
        database.write(ADD, (1, "old"), replaces="first")
        database.write(ADD, (2, "other"))
        database.write(ADD, (1, "new"), replaces="first")
    async with open_database(tmp_path / "db") as database:
        assert await database.read("SELECT * FROM configs") == [(1, "new"), (2, "other")]


async def test_writes_that_do_not_fit_stay_queued_until_there_is_room(tmp_path):
    async with open_database(tmp_path / "db") as database:
        await database.read("PRAGMA max_page_count = 1")
        database.write(ADD, (1, "small"))
        database.write(ADD, (2, "x" * 100_000))
        with pytest.raises(StoreError, match="full"):
            await database.flush()
        assert await database.read("SELECT id FROM configs") == []

        await database.read("PRAGMA max_page_count = 10000")
        await database.flush()
        assert await database.read("SELECT id FROM configs") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 999", "newer"),
        ("CREATE TABLE recipes (name)", "not a Paretune database"),
        (None, "not a database"),
    ],
)
async def test_database_that_cannot_be_ours_is_refused_untouched(tmp_path, script, cause):
    path = tmp_path / "db"
    if script:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
    else:
        path.write_bytes(b"garbage " * 999)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        async with open_database(path):
            pass
    assert path.read_bytes() == before
