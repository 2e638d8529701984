from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..compat.feature import Feature

CUDA: int
CUDA_MANAGED: int
DESCRIBER: Feature

class Described(NamedTuple):
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    readonly: bool

def consume(capsule: object) -> tuple[Callable[[], Described], Callable[[], object]]: ...
