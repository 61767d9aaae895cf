"""A target and its instances as plain data, which sessions store as JSON."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from paretune.protocol.runs import Value

Answer = str | float
TargetProtocol = Literal[
    "plain", "paramils", "smac2", "moparamils", "aclib", "smac3", "irace", "irace_aclib"
]


class Instance(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str  # as the target gets it: a path made absolute, any other name untouched
    info: str = ""
    seed: int | None = None  # for its first run; later runs get seeds derived from the name
    answer: Answer | None = None  # the known right answer
    listed: str = ""  # the name as its list has it, where that differs

    @property
    def as_listed(self) -> str:
        return self.listed or self.name


class Threads(msgspec.Struct, frozen=True):
    least: int
    most: int
    parameter: str | None = None  # that gives their number, if it is tuned

    def of(self, values: Mapping[str, Value]) -> int:
        return int(values.get(self.parameter) or self.least) if self.parameter else self.most


class Cores(NamedTuple):
    """How many a run takes: one for each of its threads, and at least those `reserved`."""

    reserved: int = 1
    threads: Threads = Threads(1, 1)

    @property
    def least(self) -> int:
        return max(self.reserved, self.threads.least)

    @property
    def most(self) -> int:
        return max(self.reserved, self.threads.most)

    def of(self, values: Mapping[str, Value]) -> int:
        return max(self.reserved, self.threads.of(values))

    def counts(self, values: Mapping[str, Value]) -> dict[str, float]:
        """As metrics of a run."""
        return {"cores": self.of(values), "threads": self.threads.of(values)}


class Target(msgspec.Struct, frozen=True, kw_only=True):
    folder: str  # where it runs
    command: tuple[str, ...] = ()
    function: str | None = None
    python: str | None = None  # that runs the function, in place of the submitter's
    param_format: str = "--{name}={value}"
    cutoff: float
    clock: str = "runtime"  # or "wall_time": what the cutoff and all caps are measured on
    memory_limit: float | None = None
    deterministic: bool = False
    simulated: bool = False
    success_codes: tuple[int, ...] = (0,)
    answer_tolerance: float = 2e-4  # relative
    files: tuple[str, ...] = ()  # further files and folders that results depend on
    env: tuple[str, ...] = ()  # names of environment variables that results depend on
    cores: int = 1  # that one run takes at least
    threads: Threads | None = None
    max_parallel: int | None = None
    pin: bool = False
    wall_limit: float | None = None  # derived from the cutoff unless given
    anytime: bool = False  # a timeout that reports every metric is a result
    progress: str | bool = False  # a pattern with named groups, or True for JSON lines alone
    stop_signal: str = "TERM"
    tell_cutoff: bool = True  # or else a function gets infinity
    cutoff_parameter: str | None = None  # a run is stopped at its value, and is not given it
    metrics: tuple[str, ...] = ()  # that a successful run must report, objectives or not
    answer_pattern: str | None = None
    answer_codes: dict[int, str] = {}  # exit codes that mean success with this answer
    checker: tuple[str, ...] = ()
    retry_codes: tuple[int, ...] = ()
    retries: int = 6
    retry_delay: float = 1.0  # before the first retry; it doubles each time
    crash_retries: int = 0  # how often a crashed run is repeated at once
    protocol: TargetProtocol = "plain"
    costs: tuple[str, ...] = ()  # the metrics that a wrapper's costs stand for, in order
    cutoff_length: int = 2**31 - 1
    param_formats: dict[str, str] = {}  # for single parameters, in place of `param_format`

    @property
    def is_external(self) -> bool:
        """There is nothing to run: the scenario's runs are imported, or made by the caller."""
        return not (self.command or self.function)

    @property
    def most_cpu_per_second(self) -> int:
        """The CPU time that fits in a second of its clock."""
        return self.run_cores.most if self.clock == "wall_time" else 1

    @property
    def run_cores(self) -> Cores:
        return Cores(self.cores, self.threads) if self.threads else Cores(self.cores)
