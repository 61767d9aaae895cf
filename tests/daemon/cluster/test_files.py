import pytest

from paretune.daemon.cache.digests import MISSING
from paretune.daemon.cluster.files import ReferenceFiles, cpu_model_of

pytestmark = pytest.mark.anyio
LIBC, SOLVER = "/usr/lib/x86_64-linux-gnu/libc.so.6", "/usr/bin/solver"


async def reference_of(disk):
    async def digest_files(paths):
        return {path: disk.get(path, MISSING) for path in paths}

    reference = ReferenceFiles(digest_files)
    await reference.load(disk)
    return reference


async def test_other_system_libraries_make_another_platform_on_which_all_must_agree():
    reference = await reference_of({LIBC: "a", SOLVER: "s"})
    platforms = [reference.platform("Chip", {LIBC: libc, SOLVER: "s"}) for libc in "abc"]
    assert platforms[0] == "Chip" and len(set(platforms)) == 3
    assert set(map(cpu_model_of, platforms)) == {"Chip"}
    assert not await reference.difference({LIBC: "c"}, admitted=False)
    assert not await reference.difference({LIBC: "b"}, admitted=True)
    assert await reference.difference({LIBC: "c"}, admitted=True)


@pytest.mark.parametrize(
    ("seen", "words"),
    [({LIBC: MISSING}, "lacks"), ({SOLVER: "t"}, "another version"), ({"/opt/s": "x"}, "uses")],
)
async def test_anything_else_must_be_as_it_is_here(seen, words):
    reference = await reference_of({LIBC: "a", SOLVER: "s"})
    path, trouble = await reference.difference(seen, admitted=False)
    assert path in seen and words in trouble


async def test_a_file_that_has_changed_here_too_is_not_held_against_a_worker():
    disk = {SOLVER: "s"}
    reference = await reference_of(disk)
    disk[SOLVER] = "rebuilt"
    assert not await reference.difference({SOLVER: "rebuilt"}, admitted=True)
