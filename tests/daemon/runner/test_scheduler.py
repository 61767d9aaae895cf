import os
from collections import Counter

import anyio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paretune.daemon.runner.fair_share import FairShare
from paretune.daemon.runner.machine import available_cores, cpu_model, usable_cpus
from paretune.daemon.runner.scheduler import Scheduler


def core_time(cores, owners, seconds=600):
    """Each owner is (start, length of a run, its cores, requests that it keeps open)."""
    shares, running, used, now = FairShare(cores), {}, Counter(), 0.0
    counted_from = max(start for start, *_ in owners)
    absent = dict(enumerate(owners))
    while now < counted_from + seconds:
        for owner, (start, _, width, requests) in list(absent.items()):
            if start <= now:
                del absent[owner]
                for _ in range(requests):
                    shares.ask(owner, width, now)
        running |= {request: now + owners[request.owner][1] for request in shares.grant(now)}
        request = min(running, key=running.get)
        now = running.pop(request)
        shares.finish(request, now)
        running |= {request: now + owners[request.owner][1] for request in shares.grant(now)}
        now += 0.001  # in which it thinks
        shares.ask(request.owner, request.cores, now)
        if now > counted_from:
            used[request.owner] += owners[request.owner][1] * len(request.granted_cores)
    return [used[owner] / used.total() for owner in range(len(owners))]


@pytest.mark.parametrize(
    ("cores", "owners"),
    [
        (4, [(0, 10, 1, 8), (0, 0.3, 1, 100)]),
        (4, [(0, 1, 1, 8), (1000, 1, 1, 8)]),
        (4, [(0, 1, 4, 2), (0, 0.7, 1, 8), (0, 1.3, 1, 8)]),
        (1, [(0, 10, 1, 1), (0, 0.2, 1, 5)]),
        (2, [(0, 5, 1, 2), (0, 0.2, 1, 2)]),
        (1, [(0, 0.5, 1, 1), (0, 0.1, 1, 1), (0, 5, 1, 1)]),
        (2, [(0, 0.5, 1, 1), (0, 0.1, 1, 1), (0, 5, 1, 1)]),
    ],
)
def test_owners_get_equal_core_time(cores, owners):
    assert core_time(cores, owners) == pytest.approx([1 / len(owners)] * len(owners), abs=0.05)


def test_cores_that_come_free_together_are_spread():
    shares = FairShare(256)
    for owner in (1, 2):
        for _ in range(256):
            shares.ask(owner, 1, 0)
    assert Counter(request.owner for request in shares.grant(0)) == {1: 128, 2: 128}


@given(st.lists(st.tuples(st.sampled_from("aaffc"), st.integers(0, 3), st.integers(1, 5))))
def test_no_core_is_given_twice_and_every_request_is_served_in_order(steps):
    shares, live, latest = FairShare(4), [], {}
    for now, (action, number, cores) in enumerate([*steps, *[("f", 0, 1)] * len(steps)]):
        if action == "a":
            live.append(shares.ask(number, cores, now))
        elif action == "c":
            shares.cores = cores
        elif live:
            shares.finish(live.pop(number % len(live)), now)
        for request in shares.grant(now):
            assert shares.busy <= shares.cores
            assert request.number > latest.get(request.owner, 0)
            latest[request.owner] = request.number
        granted_cores = [place for request in live for place in request.granted_cores]
        assert len(set(granted_cores)) == len(granted_cores) == shares.busy
        assert bool(granted_cores) == bool(live) or shares.next_expiry


@pytest.mark.anyio
async def test_cancelled_waiters_lose_no_core():
    scheduler, served = Scheduler(1), []
    scopes = [anyio.CancelScope() for _ in range(3)]

    async def work(number):
        with scopes[number]:
            async with scheduler.slot(1):
                await anyio.lowlevel.checkpoint()
                served.append(number)

    async with anyio.create_task_group() as group:
        async with scheduler.slot(1):
            for number in range(3):
                group.start_soon(work, number)
            await anyio.wait_all_tasks_blocked()
            scopes[0].cancel()  # while it waits
        scopes[1].cancel()  # just as its turn comes
    assert (served, scheduler.busy) == ([2], 0)


@pytest.mark.anyio
async def test_a_core_waits_for_an_owner_that_is_behind_but_not_for_ever():
    scheduler, served = Scheduler(1), []

    async def work(owner, runs):
        for seconds in runs:
            async with scheduler.slot(owner):
                served.append(owner)
                await anyio.sleep(seconds)

    async with anyio.create_task_group() as group:
        group.start_soon(work, 1, [0.3, 0])
        group.start_soon(work, 2, [0, 0, 0])
    assert served == [1, 2, 2, 2, 1]


@pytest.mark.anyio
async def test_more_cores_admit_waiters_at_once():
    scheduler, cpus = Scheduler(1), []

    async def work():
        async with scheduler.slot(2) as slot:
            cpus.extend(slot.cpus)

    async with scheduler.slot(1) as first, anyio.create_task_group() as group:
        group.start_soon(work)
        await anyio.wait_all_tasks_blocked()
        assert not cpus
        scheduler.cores = 2
    assert {*first.cpus, *cpus} == set(usable_cpus()[:2])


def invent(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


@pytest.mark.parametrize(
    ("group", "files", "cores"),
    [
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 2),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 8),
        ("1:cpu:/docker/x", {"cpu/cpu.cfs_quota_us": "300", "cpu/cpu.cfs_period_us": "100"}, 3),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100"}, 8),
    ],
)
def test_available_cores_follow_affinity_and_quota(tmp_path, monkeypatch, group, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    invent(tmp_path / "sys/fs/cgroup", files)
    assert available_cores(invent(tmp_path, {"proc/self/cgroup": group})) == cores


def test_physical_cores_are_used_before_their_second_threads(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(4)))
    siblings = enumerate(["0-1", "0-1", "2-3", "2-3"])
    files = {f"cpu{cpu}/topology/thread_siblings_list": text for cpu, text in siblings}
    invent(tmp_path / "sys/devices/system/cpu", files)
    assert usable_cpus(tmp_path) == [0, 2, 1, 3]


def test_cpu_model_tells_generations_apart_and_ignores_the_clock(tmp_path):
    info = "cpu family\t: 6\nmodel\t\t: 85\nmodel name\t: Some  Chip\ncpu MHz\t: 2100.3\n\n" * 2
    assert cpu_model(invent(tmp_path, {"proc/cpuinfo": info})) == "Some Chip (6/85)"
