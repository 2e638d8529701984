# Generated from dlpack.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""DLPack: its structs, its element types, and capsules both ways. The caller does the ordering.

A consumer calls our deleter from any thread, and even as the process ends. So that is C, where one
written with ctypes would need an interpreter that may be gone.
"""
from collections.abc import Callable
from typing import Any, NamedTuple
import numpy as np
from .. import dtypes
from ..compat.feature import Feature
CUDA: int = ...
CUDA_MANAGED = 13
_CODES = {**{np.dtype(f'i{size}'): (0, 8 * size, 1) for size in (1, 2, 4, 8)}, **{np.dtype(f'u{size}'): (1, 8 * size, 1) for size in (1, 2, 4, 8)}, **{np.dtype(f'f{size}'): (2, 8 * size, 1) for size in (2, 4, 8)}, **{np.dtype(f'c{size}'): (5, 8 * size, 1) for size in (8, 16)}, dtypes.bf16: (4, 16, 1), dtypes.bool_: (6, 8, 1), dtypes.f8e4m3fn: (10, 8, 1), dtypes.f8e5m2: (12, 8, 1), dtypes.f8e8m0fnu: (14, 8, 1), dtypes.f4e2m1fnx2: (17, 4, 2)}
_ELEMENTS = {code: dtype for dtype, code in _CODES.items()}
DESCRIBER = Feature('torch', 'tensors are read more slowly', find_describer, needs_gpu=False)

class Described(NamedTuple):
    """A foreign array, whichever protocol told of it."""
    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None
    readonly: bool

class Taken:
    """The contents of a capsule that we have taken over."""

    def read(self):
        ...

    def release(self):
        ...

def consume(capsule: object) -> tuple[Callable[[], Described], Callable[[], object]]:
    """Take a capsule over. Gives a call that reads it, and the one that must release it."""

def find_describer(torch):
    """The address of the C function that fills a `DLTensor` for one of PyTorch's tensors."""
