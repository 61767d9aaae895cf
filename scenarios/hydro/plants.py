"""A day of a pump-storage plant with one turbine, which sells power at hourly prices.

Power is a piecewise linear, not concave, function of flow, and depends on how full the reservoir
is. These are generated instances, not those of Iommazzo, D'Ambrosio, Frangioni and Liberti.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.random import RandomState  # unlike Generator, its stream is the same in every version
from numpy.typing import NDArray

from paretune.scenarios.solvers.interface import Result
from paretune.scenarios.solvers.programs import Program, ones
from paretune.scenarios.solvers.results import known

HOURS = 24
VOLUME_PER_FLOW = 3.6  # thousand cubic metres that one cubic metre a second gives in an hour
FLOWS = np.array([8, 14, 20, 27, 34, 42])  # the turbine's breakpoints
EFFICIENCIES = np.array([0.62, 0.78, 0.74, 0.89, 0.83, 0.86])
HEADS = (78, 88, 96, 102)  # metres, for each quarter of the reservoir
MEGAWATTS = 0.00981  # for a metre of head and a cubic metre a second
PUMP_FLOW, PUMP_POWER = 27, 28
RAMP = 30


@dataclass(frozen=True)
class Plant:
    prices: NDArray[np.float64]
    inflows: NDArray[np.float64]
    initial_volume: float
    target_volume: float
    least_volume: float
    greatest_volume: float
    initial_flow: float
    start_cost: float


def named(instance: str) -> Plant:
    return generate(int(instance.removeprefix("hydro-")))


def with_bounds(result: Result) -> Result:
    """With the paper's names for them. Finding no schedule in the time is the widest gap."""
    bounds = known(primal=result.get("objective"), dual=result.get("bound"))
    return ({"gap": 100.0} if result.get("status") == "timeout" else result) | bounds


def generate(number: int) -> Plant:
    random, hours = RandomState([HOURS, number]), np.arange(HOURS)
    peaks = sum(
        random.uniform(0.2, 1) * np.exp(-(((hours - random.normal(hour, 1)) / 3) ** 2))
        for hour in (9, 19)
    )
    swing, noise = random.uniform(0.1, 1.5), random.normal(0, random.uniform(0.01, 0.15), HOURS)
    prices = random.uniform(25, 60) * (1 + swing * peaks) * np.exp(noise)
    inflows = random.uniform(2, 15) * np.exp(np.cumsum(random.normal(0, 0.08, HOURS)))
    least = random.uniform(300, 1000)
    greatest = least + random.uniform(800, 4000)
    initial = least + random.uniform(0.3, 0.9) * (greatest - least)
    release = random.uniform(0.15, 0.6) * FLOWS[-1] * HOURS
    target = np.clip(initial + VOLUME_PER_FLOW * (inflows.sum() - release), least, greatest)
    flow, start_cost = random.uniform(0, RAMP), random.uniform(20, 300)
    return Plant(prices, inflows, initial, float(target), least, greatest, flow, start_cost)


def features_of(plant: Plant) -> dict[str, float]:
    """54 numbers: hourly prices and inflows, and six that describe the plant's state."""
    return {
        **{f"price_{hour}": price for hour, price in enumerate(plant.prices.tolist())},
        **{f"inflow_{hour}": inflow for hour, inflow in enumerate(plant.inflows.tolist())},
        **{name: value for name, value in vars(plant).items() if isinstance(value, float)},
    }


def as_lp(plant: Plant) -> list[str]:
    """The lines of an LP file that seeks the highest revenue. CPLEX's free edition can take it."""
    program = Program("Maximize")
    levels = np.linspace(plant.least_volume, plant.greatest_volume, len(HEADS) + 1)
    before: list[tuple[float, str]] = []
    for hour in range(HOURS):
        least = plant.target_volume if hour == HOURS - 1 else plant.least_volume
        volume = program.bounded(f"volume{hour}", least, plant.greatest_volume)
        quarters = [program.binary(f"quarter{hour}_{k}") for k in range(len(HEADS))]
        program.require(ones(quarters), "=", 1)
        program.require([(1, volume), *zip(-levels[:-1], quarters, strict=True)], ">=", 0)
        program.require([(1, volume), *zip(-levels[1:], quarters, strict=True)], "<=", 0)
        pump = program.binary(f"pump{hour}")
        program.objective.append((-PUMP_POWER * plant.prices[hour], pump))
        _pay_for_start(program, plant, [pump], [f"pump{hour - 1}"], f"pump{hour}", hour)
        flow = _turbine(program, plant, hour, quarters)

        out = [*flow, (1, f"spill{hour}"), (-PUMP_FLOW, pump)]
        balance = [(1, volume), *((VOLUME_PER_FLOW * factor, name) for factor, name in out)]
        gain = VOLUME_PER_FLOW * plant.inflows[hour] + (0 if hour else plant.initial_volume)
        program.require(balance + [(-1, f"volume{hour - 1}")] * (hour > 0), "=", gain)
        change = flow + [(-factor, name) for factor, name in before]
        initial = 0 if hour else plant.initial_flow
        program.require(change, "<=", initial + RAMP)
        program.require(change, ">=", initial - RAMP)
        before = flow
    return program.lines()


def _turbine(
    program: Program, plant: Plant, hour: int, quarters: list[str]
) -> list[tuple[float, str]]:
    """Adds the turbine's hour, and returns its flow."""
    weights = [f"weight{hour}_{k}" for k in range(len(FLOWS))]
    segments = [program.binary(f"segment{hour}_{k}") for k in range(len(FLOWS) - 1)]
    program.require(ones(weights) + ones(segments, -1), "=", 0)
    program.require(ones([*segments, f"pump{hour}"]), "<=", 1)
    for weight, beside in zip(weights, pairwise(["", *segments, ""]), strict=True):
        program.require([(1, weight), *ones(filter(None, beside), -1)], "<=", 0)
    powers = MEGAWATTS * np.outer(HEADS, FLOWS * EFFICIENCIES)
    for quarter, curve in zip(quarters, powers, strict=True):
        slack = powers.max() - curve.max()
        terms = [(1, f"power{hour}"), *zip(-curve, weights, strict=True), (slack, quarter)]
        program.require(terms, "<=", slack)
    program.objective.append((plant.prices[hour], f"power{hour}"))
    earlier = [f"segment{hour - 1}_{k}" for k in range(len(segments))]
    _pay_for_start(program, plant, segments, earlier, f"turbine{hour}", hour)
    return list(zip(FLOWS.tolist(), weights, strict=True))


def _pay_for_start(
    program: Program, plant: Plant, on: list[str], earlier: list[str], name: str, hour: int
) -> None:
    program.require([(1, f"start{name}"), *ones(on, -1), *ones(earlier if hour else [])], ">=", 0)
    program.objective.append((-plant.start_cost, f"start{name}"))
