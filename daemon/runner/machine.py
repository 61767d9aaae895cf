"""The processors that this process may use. `root` stands for / so that tests can invent one."""

import os
import platform
from collections.abc import Iterator
from pathlib import Path

from paretune.daemon.inputs import InputError

_ROOT = Path("/")
_MODEL_FIELDS = ("model name", "cpu", "uarch", "CPU implementer", "CPU part")
_GENERATION_FIELDS = ("cpu family", "model")  # virtual machines give many chips one name


def require_linux() -> None:
    if platform.system() != "Linux":
        raise InputError("Paretune runs targets on Linux only; use WSL 2 or a container")


def usable_cpus(root: Path = _ROOT) -> list[int]:
    """One of each physical core first, then their second hardware threads."""
    require_linux()
    taken: dict[str, int] = {}
    rank = {}
    for cpu in sorted(os.sched_getaffinity(0)):
        core = _text(root / f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        rank[cpu] = taken[core] = taken.get(core, 0) + 1
    return sorted(rank, key=rank.__getitem__)


def available_cores(root: Path = _ROOT) -> int:
    """As many as the CPU affinity and the quota of every enclosing cgroup allow."""
    require_linux()
    return max(1, int(min([len(os.sched_getaffinity(0)), *_quotas(root)])))


def cpu_model(root: Path = _ROOT) -> str:
    rows = [line.partition(":") for line in _text(root / "proc/cpuinfo").splitlines()]

    def values(fields: tuple[str, ...]) -> list[str]:
        found = (" ".join(value.split()) for name, _, value in rows if name.strip() in fields)
        return list(dict.fromkeys(found))

    name = " ".join(values(_MODEL_FIELDS)) or platform.machine()
    generation = "/".join(values(_GENERATION_FIELDS))
    return f"{name} ({generation})" if generation else name


def _quotas(root: Path) -> Iterator[float]:
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            words = " ".join(_text(folder / file) for file in files).split()
            if len(words) == 2 and words[0].isdigit():  # no quota is "max" or -1
                yield int(words[0]) / int(words[1])


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
