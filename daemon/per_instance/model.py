"""Everything that a recommendation needs, as one JSON document."""

from typing import Any, Literal

import msgspec
import numpy as np

from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.cssp.problem import MAX_DISTANCE
from paretune.daemon.per_instance.performance_map import PerformanceMap
from paretune.daemon.per_instance.scaling import Scaling
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.space import ConfigValue
from paretune.protocol.learning import BaselinePolicy, Policy


class LearnedModel(msgspec.Struct, frozen=True, kw_only=True, eq=False):
    format: Literal["paretune-model-1"] = "paretune-model-1"
    scenario: Scenario  # without instances; constraints and unsafe values are in its space
    values: list[list[ConfigValue]]  # the grid
    excluded: list[tuple[int, ...]]  # codes of configurations that gave wrong answers
    feature_names: tuple[str, ...]
    scaling: Scaling
    performance: PerformanceMap
    unit: float  # of labels
    sign: int  # of predictions: -1 for one objective that is maximised
    policy: Policy
    fallback: BaselinePolicy
    single: list[int]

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
    fitted, scaling, features = model.performance, model.scaling, len(model.feature_names)
    sizes, inputs = [len(each) for each in model.values], features + len(scaling.gappy)
    supports = len(fitted.alphas)
    shapes = [
        *((each, (features,)) for each in (scaling.knees, scaling.centres, scaling.spreads)),
        (scaling.landmarks, (len(scaling.landmarks), features)),
        (fitted.projection, (inputs, fitted.points.shape[-1])),
        (fitted.points, (len(fitted.points), fitted.projection.shape[-1])),
        (fitted.level_weights, (inputs,)),
        (fitted.alphas, (supports,)),
        (fitted.support_points, (supports,)),
        (fitted.support_codes, (supports, len(sizes))),
        *((table, (size, size)) for table, size in zip(fitted.distances, sizes, strict=False)),
    ]
    lists = (model.scenario.space.parameters, fitted.distances, model.single, *model.excluded)
    if any(len(each) != len(sizes) for each in lists):
        return False
    indices = [
        (fitted.support_codes, sizes),
        (np.array([model.single, *model.excluded]), sizes),
        (fitted.support_points, len(fitted.points)),
        *((each, features) for each in (scaling.gappy, scaling.usual) if len(each)),
    ]
    return (
        all(array.shape == shape for array, shape in shapes)
        and all(a.dtype.kind == "i" and ((a >= 0) & (a < limit)).all() for a, limit in indices)
        and all(0 <= table.min() <= table.max() <= 2 * MAX_DISTANCE for table in fitted.distances)
        and bool((scaling.spreads > 0).all())
    )
