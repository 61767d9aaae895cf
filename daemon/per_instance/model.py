"""Everything that a recommendation needs, as one JSON document."""

from typing import Any, Literal

import msgspec
import numpy as np

from paretune.daemon.arrays import are_indices
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.maps.portfolio import PortfolioMap
from paretune.daemon.per_instance.maps.support_vectors import SupportVectorMap
from paretune.daemon.per_instance.scaling import Scaling
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import ConfigValue
from paretune.protocol.learning import BaselinePolicy, Policy

PerformanceMap = PortfolioMap | SupportVectorMap


class LearnedModel(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    """It has one of the two maps. The first format had neither portfolios nor probes."""

    format: Literal["paretune-model-1", "paretune-model-2"] = "paretune-model-2"
    scenario: Scenario  # without instances; constraints and unsafe values are in its space
    values: list[list[ConfigValue]]  # the grid
    excluded: list[tuple[int, ...]]  # codes of configurations that gave wrong answers
    feature_names: tuple[str, ...]
    scaling: Scaling
    svr: SupportVectorMap | None = msgspec.field(default=None, name="performance")
    portfolio: PortfolioMap | None = None
    unit: float  # of labels
    sign: int  # of predictions: -1 for one objective that is maximised
    policy: Policy
    fallback: BaselinePolicy
    single: list[int]

    @property
    def performance(self) -> PerformanceMap:
        fitted = self.portfolio or self.svr
        assert fitted
        return fitted

    def grid(self) -> Grid:
        return Grid(self.scenario.space, self.values, excluded=self.excluded)

    def encode(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=np.ndarray.tolist)


def decode_model(text: bytes | str, file: str | None = None) -> LearnedModel:
    try:
        model = msgspec.json.decode(text, type=LearnedModel, dec_hook=_array)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"not a model file of this Paretune: {error}", file) from None
    if not _is_consistent(model):
        raise InputError("the model file is damaged: its parts do not fit together", file)
    return model


def _array(_: type, numbers: Any) -> Any:
    array = np.array(numbers)
    if array.dtype.kind not in "if" or not array.ndim:
        raise ValueError("expected a list of numbers")
    return array


def _is_consistent(model: LearnedModel) -> bool:
    scaling, features = model.scaling, len(model.feature_names)
    sizes = [len(each) for each in model.values]
    shapes = [
        *((each, (features,)) for each in (scaling.knees, scaling.centres, scaling.spreads)),
        (scaling.landmarks, (len(scaling.landmarks), features)),
    ]
    lists = (model.scenario.space.parameters, model.single, *model.excluded)
    return (
        all(len(each) == len(sizes) for each in lists)
        and all(array.shape == shape for array, shape in shapes)
        and are_indices(np.array([model.single, *model.excluded]), sizes)
        and all(are_indices(each, features) for each in (scaling.gappy, scaling.usual) if len(each))
        and bool((scaling.spreads > 0).all())
        and (model.svr is None) != (model.portfolio is None)
        and model.performance.is_consistent(sizes, features + len(scaling.gappy))
    )
