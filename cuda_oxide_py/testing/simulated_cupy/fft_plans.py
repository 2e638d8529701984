"""cuFFT's plans. A transform needs none here, but making one is refused where CuPy refuses it."""

import itertools
from types import SimpleNamespace
from typing import Any, Self

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from .array import ndarray
from .lacking import Partial


class _Plan(Partial):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        pass


class Plan1d(_Plan):
    pass


class PlanNd(_Plan):
    pass


def _as_tuple(value: Any) -> tuple[Any, ...]:
    return tuple(value) if np.iterable(value) else (value,)


def get_fft_plan(
    a: ndarray, shape: Any = None, axes: Any = None, value_type: str = "C2C"
) -> Plan1d | PlanNd:
    if not (a.flags.c_contiguous or a.flags.f_contiguous):
        raise ValueError("a plan needs a contiguous array")
    if value_type not in ("C2C", "R2C", "C2R"):
        raise ValueError(f"value_type must be C2C, R2C or C2R; got {value_type!r}")
    count = a.ndim if shape is None else len(_as_tuple(shape))
    given = range(-count, 0) if axes is None else _as_tuple(axes)
    if shape is not None and len(given) != count:
        raise ValueError(f"the shape has {count} lengths, but there are {len(given)} axes")
    ordered = sorted(normalize_axis_index(axis, a.ndim) for axis in given)
    if len(ordered) == 1:
        return Plan1d()
    is_run = all(second == first + 1 for first, second in itertools.pairwise(ordered))
    if not (len(ordered) in (2, 3) and is_run and (ordered[0] == 0 or ordered[-1] == a.ndim - 1)):
        raise ValueError(
            f"a plan takes up to three adjacent axes, with the first or the last; got {ordered}"
        )
    if value_type != "C2C" and a.flags.f_contiguous:
        raise ValueError(f"a plan of several axes for {value_type} needs an array in C order")
    return PlanNd()


def _ignore(*args: object) -> None:
    """There are no plans to cache."""


_cache = SimpleNamespace(clear=_ignore, set_size=_ignore, set_memsize=_ignore)
config = SimpleNamespace(
    clear_plan_cache=_ignore,
    enable_nd_planning=True,
    get_plan_cache=lambda: _cache,
    set_plan_cache_max_memsize=_ignore,
    set_plan_cache_size=_ignore,
    use_multi_gpus=False,
)
