"""Results that CuPy does not give in C order.

CuPy often returns a view of its workspace: a transposed one, or one with gaps. A kernel that takes
such a result for a plain block of memory gets garbage on a GPU, and so it must here.
"""

import collections
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...simulator.memory import mark_written
from ...typing import HostArray
from .array import ndarray, upload, view_in
from .call import Call, Rule, axes_of, for_each

CUB_SHORTEST = 128  # CuPy hands any reduction of this many adjacent elements to CUB.


@dataclass(frozen=True)
class Strided:
    """A new result that must have the same strides on the device."""

    host: HostArray

    def upload(self) -> ndarray:
        host = self.host
        if host.flags.forc:
            return upload(host, keep_order=True)
        start, end = np.lib.array_utils.byte_bounds(host)
        whole = ndarray(end - start, np.uint8)
        offset = host.__array_interface__["data"][0] - start
        place = np.ndarray(host.shape, host.dtype, whole._host.data, offset, host.strides)
        place[...] = host
        mark_written(place)
        view = view_in(whole, place)
        assert view is not None
        return view


def stored(host: HostArray, innermost: Sequence[int], room: Sequence[int] = ()) -> HostArray:
    """A copy whose last axes in memory are these. It is a corner of an array of shape `room`."""
    inner = [axis % host.ndim for axis in innermost]
    order = [*(axis for axis in range(host.ndim) if axis not in inner), *inner]
    whole = np.empty([(room or host.shape)[axis] for axis in order], host.dtype)
    corner: Any = *map(slice, host.shape), ...
    copy: HostArray = whole.transpose(np.argsort(order))[corner]
    copy[...] = host
    return copy


def _coordinates(call: Call) -> Any:
    """They are the columns of one array."""
    result = call.run()
    if not isinstance(result, tuple):  # `where` with three arguments.
        return result
    return tuple(map(Strided, np.stack(result, axis=1).T))


def _ranks(call: Call) -> Any:
    is_sort = call.name == "argsort"
    axis = call.get(1 if is_sort else 2, "axis", -1)
    result = (call.having(2, "kind", "stable") if is_sort else call).run()
    return result if axis is None else Strided(stored(result, [axis]))


def _histogram(call: Call) -> Any:
    """The counts have a border, for the values that are in no bin."""
    counts, *edges = call.run()
    if call.get(4 if call.name == "histogram2d" else 3, "density"):
        return counts, *edges
    return Strided(stored(counts, (), [length + 2 for length in counts.shape])), *edges


def _samples(call: Call) -> Any:
    """CuPy multiplies by the factor of the covariance from the left, and transposes that."""
    result = call.run()
    return Strided(stored(result, range(result.ndim - 1)))


def _detrended(call: Call) -> Any:
    result = call.run()
    if call.get(2, "type", "linear") in ("c", "constant"):
        return result
    return Strided(stored(result, np.delete(range(result.ndim), call.get(1, "axis", -1)).tolist()))


def einsum_operands(call: Call) -> list[HostArray]:
    given = call.args[1:] if isinstance(call.first, str) else call.args[:-1:2]
    return [np.asarray(each) for each in given]


def _labels(call: Call, arrays: list[HostArray]) -> tuple[list[list[int]], list[int]]:
    """The labels of `einsum`'s operands and result. An ellipsis gives negative ones."""
    output: Any
    if isinstance(call.first, str):
        left, arrow, right = call.first.replace(" ", "").replace("...", ".").partition("->")
        terms: Any = left.split(",")
        output = right if arrow else None
    else:
        terms = call.args[1::2]
        output = call.args[-1] if len(call.args) % 2 else None

    def expand(term: Any, ndim: int) -> list[int]:
        labels: list[int] = []
        for each in term:
            if each in (".", ...):
                labels += range(len(term) - 1 - ndim, 0)
            else:
                labels.append(ord(each) if isinstance(each, str) else each)
        return labels

    inputs = [expand(term, array.ndim) for term, array in zip(terms, arrays, strict=True)]
    uses = collections.Counter(label for labels in inputs for label in labels)
    if output is None:
        result = sorted(label for label in uses if label < 0 or uses[label] == 1)
    else:
        result = expand(output, len(output) - 1 + sum(label < 0 for label in uses))
    return inputs, result


def einsum_layout(call: Call, result: HostArray) -> Strided:
    """CuPy folds the operands from the last, by batched matrix products, and transposes the end."""
    arrays = einsum_operands(call)
    inputs, output = _labels(call, arrays)
    pending = [
        {label for label, length in zip(labels, array.shape, strict=True) if length != 1}
        for labels, array in zip(inputs, arrays, strict=True)
    ]
    held, order = pending.pop(), list(dict.fromkeys(inputs[-1]))
    summed = [axis for axis, label in enumerate(inputs[-1]) if label not in output]
    if not pending and reduces_in_fortran_order(arrays[0], summed, 1):
        order.reverse()
    while pending:
        other = pending.pop()
        needed = set(output).union(*pending)
        groups = held & other, held - other, other - held
        is_product = bool(held & other - needed) or not (held and other)
        order = [at for group in groups for at in sorted(group & needed)] if is_product else output
        held = (held | other) & needed
    return Strided(stored(result, [output.index(label) for label in order if label in output]))


def reduces_in_fortran_order(host: HostArray, axis: Any, shortest: int) -> bool:
    """Whether CUB does it: the first axes of a Fortran array, with at least so many elements."""
    axes = axes_of(axis, host.ndim)
    is_leading = bool(axes) and axes == tuple(range(len(axes)))
    return host.flags.fnc and is_leading and bool(np.prod(host.shape[: len(axes)]) >= shortest)


RULES: dict[str, Rule] = {
    **for_each("mask_indices nonzero where", _coordinates),
    **for_each("argpartition argsort", _ranks),
    **for_each("histogram2d histogramdd", _histogram),
    "cupyx.scipy.signal.detrend": _detrended,
    "random.multivariate_normal": _samples,
}
