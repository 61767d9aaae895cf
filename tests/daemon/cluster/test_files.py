import pytest

from paretune.daemon.cache.digests import MISSING
from paretune.daemon.cluster.files import Originals, model_of

pytestmark = pytest.mark.anyio
LIBC, SOLVER = "/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/bin/solver"


async def originals_of(disk):
    async def digest_files(paths):
        return {path: disk.get(path, MISSING) for path in paths}

    originals = Originals(digest_files)
    await originals.learn(disk)
    return originals


async def test_other_system_libraries_make_another_platform_on_which_all_must_agree():
    originals = await originals_of({LIBC: "a", SOLVER: "s"})
    platforms = [originals.platform("Chip", {LIBC: libc, SOLVER: "s"}) for libc in "abc"]
    assert platforms[0] == "Chip" and len(set(platforms)) == 3
    assert set(map(model_of, platforms)) == {"Chip"}
    assert not await originals.difference({LIBC: "c"}, at_work=False)
    assert not await originals.difference({LIBC: "b"}, at_work=True)
    assert await originals.difference({LIBC: "c"}, at_work=True)


@pytest.mark.parametrize(
    ("seen", "words"),
    [({LIBC: MISSING}, "lacks"), ({SOLVER: "t"}, "another version"), ({"/opt/s": "x"}, "uses")],
)
async def test_anything_else_must_be_as_it_is_here(seen, words):
    originals = await originals_of({LIBC: "a", SOLVER: "s"})
    path, trouble = await originals.difference(seen, at_work=False)
    assert path in seen and words in trouble


async def test_a_file_that_has_changed_here_too_is_not_held_against_a_worker():
    disk = {SOLVER: "s"}
    originals = await originals_of(disk)
    disk[SOLVER] = "rebuilt"
    assert not await originals.difference({SOLVER: "rebuilt"}, at_work=True)
