"""The types of numpy arrays."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def are_indices(numbers: Indices, limits: int | list[int]) -> bool:
    """Whether numbers from a file are whole, and from 0 to under their limits."""
    return numbers.dtype.kind == "i" and bool(((numbers >= 0) & (numbers < limits)).all())
