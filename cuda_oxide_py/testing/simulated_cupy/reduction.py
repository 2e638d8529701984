"""`ReductionKernel`, as an elementwise kernel in which one thread reduces each output.

A plain loop would hide a common bug. CuPy deals the elements out to lanes, and then joins the
lanes' totals in pairs with the same expression, so `a + b * b` squares partial sums too. The thread
here builds the same tree, which also gives a sum of floats CuPy's accuracy.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...typing import HostArray
from .array import ndarray
from .elementwise import ElementwiseKernel, operand, parse, rearranged, resolve_types
from .lacking import Partial
from .layouts import CUB_SHORTEST, reduces_in_fortran_order

_BLOCK, _WARP = 512, 32
_PREAMBLE = """template <class T> __device__ T _value_of(T);
struct _Extent { long long count; __device__ long long size() const { return count; } };"""


def _lanes(inputs: list[HostArray], kept: int, count: int, outputs: int) -> int:
    """How many threads of CuPy's block share one output. The first `kept` axes are not reduced."""
    adjacent = 1
    for host in inputs:
        steps = [host.strides[at] for at in range(kept) if host.shape[at] > 1]
        if steps and steps[-1] == host.itemsize:
            adjacent = min(outputs, _WARP)
    outputs_in_block = max(adjacent, _BLOCK // max(count, 1))
    return _BLOCK >> (outputs_in_block.bit_length() - 1)


class ReductionKernel(Partial):
    __module__ = "cupy"

    def __init__(
        self,
        in_params: str,
        out_params: str,
        map_expr: str,
        reduce_expr: str,
        post_map_expr: str,
        identity: str | None,
        name: str = "reduce_kernel",
        reduce_type: str | None = None,
        reduce_dims: bool = True,
        preamble: str = "",
        options: Sequence[str] = (),
    ) -> None:
        self.in_params, self.out_params = parse(in_params, True), parse(out_params, False)
        self.name, self.identity, self.preamble, self.options = name, identity, preamble, options
        self.nin, self.nout = len(self.in_params), len(self.out_params)
        self._outputs = out_params
        self._type = reduce_type or f"decltype(_value_of({self.out_params[0].name}))"
        self._steps = map_expr, reduce_expr, post_map_expr

    def _elementwise(self, reduced: set[str]) -> ElementwiseKernel:
        """`reduced` names the inputs that are arrays, whose last axes are the reduced ones."""
        inputs = [
            f"raw {kind} _all_{name}" if name in reduced else f"{'raw ' * raw}{kind} {name}"
            for name, kind, raw, _ in self.in_params
        ]
        elements = " ".join(
            f"const auto {name} = _all_{name}[_i * _count + _J];" for name in sorted(reduced)
        )
        mapped, combined, finished = self._steps
        # With the lanes in bit-reversed order, a stack of one total for each level is enough.
        operation = f"""typedef {self._type} _type_reduce;
            const _Extent _out_ind{{_ind.size()}}, _in_ind{{_ind.size() * _count}};
            const long long _i = i;
            _type_reduce _totals[{_BLOCK.bit_length()}];
            int _depth = 0;
            for (int _turn = 0; _turn < _lanes; _turn++) {{
                int _lane = 0;
                for (int _bit = 1; _bit < _lanes; _bit *= 2) _lane = 2 * _lane + !!(_turn & _bit);
                _type_reduce _total = _type_reduce({self.identity or ""});
                for (long long _J = _lane; _J < _count; _J += _lanes) {{
                    const long long _j = _J * _out_ind.size() + _i;
                    _type_reduce _next;
                    {{ {elements} _next = static_cast<_type_reduce>({mapped}); }}
                    _type_reduce a = _total, b = _next; _total = ({combined});
                }}
                for (int _pairs = _turn; _pairs & 1; _pairs /= 2) {{
                    _type_reduce a = _totals[--_depth], b = _total; _total = ({combined});
                }}
                _totals[_depth++] = _total;
            }}
            {{ _type_reduce a = _totals[0]; {finished}; }}"""
        return ElementwiseKernel(
            ", ".join([*inputs, "int64 _count", "int32 _lanes"]),
            self._outputs,
            operation,
            self.name,
            preamble=f"{_PREAMBLE}\n{self.preamble}",
            options=self.options,
        )

    def __call__(
        self,
        *args: Any,
        out: Any = None,
        axis: Any = None,
        keepdims: bool = False,
        stream: Any = None,
    ) -> Any:
        values = [operand(self.name, each) for each in (args if out is None else (*args, out))]
        if len(values) not in (self.nin, self.nin + self.nout):
            raise TypeError(f"Wrong number of arguments for {self.name}")
        inputs, outputs = values[: self.nin], values[self.nin :]
        types = resolve_types(self.in_params + self.out_params, values)
        arrays = {
            at: each
            for at, each in enumerate(inputs)
            if isinstance(each, ndarray) and not self.in_params[at].raw
        }
        shape = np.broadcast_shapes(*(each.shape for each in arrays.values()))
        every = range(len(shape))
        axes = np.lib.array_utils.normalize_axis_tuple(every if axis is None else axis, len(shape))
        kept, count = [at for at in every if at not in axes], math.prod(shape[at] for at in axes)
        if not count and self.identity is None:
            raise ValueError(f"zero-size array to reduction operation {self.name} with no identity")
        walked = sorted(axes)
        if self.nin == 1 and arrays and len(kept) <= 1:  # Then CuPy follows the order in memory.
            walked.sort(key=lambda at: -abs(inputs[0].strides[at]))
        for at, array in arrays.items():
            host = np.broadcast_to(array._host, shape).transpose(*kept, *walked)
            inputs[at] = rearranged(array, host)
        result = tuple(shape[at] if at in kept else 1 for at in (every if keepdims else kept))
        order = "C"
        if self.nin == self.nout == len(arrays) == 1:
            order = "F" if reduces_in_fortran_order(arrays[0]._host, axes, CUB_SHORTEST) else "C"
        outputs = outputs or [
            ndarray(result, types[it.type], order=order) for it in self.out_params
        ]
        if any(np.shape(each) != result for each in outputs):
            raise ValueError("Out shape is mismatched")
        kernel = self._elementwise({self.in_params[at].name for at in arrays})
        lanes = _lanes([inputs[at]._host for at in arrays], len(kept), count, math.prod(result))
        return kernel(*inputs, count, lanes, *outputs, stream=stream)
