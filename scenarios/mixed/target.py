"""SCIP on the generated program `FAMILY-NUMBER`, or on an MPS or LP file."""

import os
import zlib
from contextlib import AbstractContextManager, nullcontext

from numpy.random import RandomState

from paretune.scenarios.mixed.families import FAMILIES
from paretune.scenarios.solvers import mip_features, scip
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result


def features(instance: str) -> dict[str, float]:
    with _file(instance) as path:
        return mip_features.features(path)


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    with _file(instance) as path:
        return scip.run(config, path, seed, cutoff)


def _file(instance: str) -> AbstractContextManager[str]:
    if os.path.isfile(instance):
        return nullcontext(instance)
    family = instance.rpartition("-")[0]
    if family not in FAMILIES:
        raise ValueError(f"{instance} is no file, nor FAMILY-NUMBER of {', '.join(FAMILIES)}")
    return written(".lp", FAMILIES[family](RandomState(zlib.crc32(instance.encode()))))
