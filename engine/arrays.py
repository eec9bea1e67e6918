"""Names for the array types that the engine passes around."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Cells = NDArray[np.int32]
Words = NDArray[np.uint32]
Patterns = NDArray[np.uint64]


def starts(lengths: Sequence[int] | Ints) -> Ints:
    """Where each of a row of items begins, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)
