"""Job shops: generated or read from the standard text form, and as a model for CP-SAT."""

from itertools import pairwise

from numpy.random import RandomState
from ortools.sat.python.cp_model import CpModel, IntervalVar

from paretune.scenarios.solvers.files import opened

Shop = list[list[tuple[int, int]]]  # for each job, its operations in order: machine and duration

_LONGEST = 99  # duration of a generated operation


def generate(jobs: int, machines: int, number: int) -> Shop:
    """Each job visits every machine once, in a random order."""
    random, shop = RandomState([jobs, machines, number]), []
    for _ in range(jobs):
        route, durations = random.permutation(machines), random.randint(1, _LONGEST + 1, machines)
        shop.append(list(zip(route.tolist(), durations.tolist(), strict=True)))
    return shop


def read(path: str) -> Shop:
    """The numbers of jobs and machines, then a row of machines and durations for each job."""
    with opened(path) as text:
        lines = [(number, line.split()) for number, line in enumerate(text, 1)]
    # Comments and titles, which OR-Library's files have too, hold more than numbers.
    rows = [(at, list(map(int, row))) for at, row in lines if "".join(row).isdecimal()]
    if not rows or len(rows[0][1]) != 2 or rows[0][1][0] != len(rows) - 1:
        raise ValueError(f"{path}: expected a line 'JOBS MACHINES', then a line for each job")
    for number, row in rows[1:]:
        if len(row) % 2:
            raise ValueError(f"{path}:{number}: expected pairs of a machine and a duration")
    return [list(zip(row[::2], row[1::2], strict=True)) for _, row in rows[1:]]


def as_model(shop: Shop) -> CpModel:
    """The shortest makespan. `export_to_file` saves it for any scenario."""
    model, horizon = CpModel(), sum(duration for job in shop for _, duration in job)
    makespan = model.new_int_var(0, horizon, "makespan")
    queues: dict[int, list[IntervalVar]] = {}
    for job in shop:
        starts = [model.new_int_var(0, horizon, "") for _ in job]
        for (machine, duration), (start, after) in zip(
            job, pairwise([*starts, makespan]), strict=True
        ):
            interval = model.new_fixed_size_interval_var(start, duration, "")
            queues.setdefault(machine, []).append(interval)
            model.add(start + duration <= after)
    for queue in queues.values():
        model.add_no_overlap(queue)
    model.minimize(makespan)
    return model
