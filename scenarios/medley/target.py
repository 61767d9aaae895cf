"""CP-SAT on the generated model `FAMILY-NUMBER`, or on a model's file."""

import os
import zlib

from numpy.random import RandomState
from ortools.sat.python.cp_model import CpModel

from paretune.scenarios.medley.families import FAMILIES
from paretune.scenarios.solvers.cpsat.model import features_of, loaded
from paretune.scenarios.solvers.cpsat.solve import solve
from paretune.scenarios.solvers.interface import Config, Result


def features(instance: str) -> dict[str, float]:
    return features_of(_model(instance))


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    return solve(_model(instance), config, seed)


def _model(instance: str) -> CpModel:
    if os.path.isfile(instance):
        return loaded(instance)
    family = instance.rpartition("-")[0]
    if family not in FAMILIES:
        raise ValueError(f"{instance} is no file, nor FAMILY-NUMBER of {', '.join(FAMILIES)}")
    return FAMILIES[family](RandomState(zlib.crc32(instance.encode())))
