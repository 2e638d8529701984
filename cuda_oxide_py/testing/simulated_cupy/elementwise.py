"""`ElementwiseKernel` and `ReductionKernel`, as generated CUDA C++ that the simulator runs.

CuPy passes each array as a struct. Here it is a pointer and its layout is numbers, from which the
kernel builds that struct. So an input is tracked as a read, and every check applies.
"""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...launch.arguments import arg
from ...launch.simt.kernel import RawKernel
from ...order.context import current_context
from ...storage.unsafe import Bytes
from ...submit.placement import CUPY
from ...submit.sink import sending_to
from ..races import RaceFinder
from .array import ndarray, shared, view_in
from .forwarding import is_foreign, unsupported
from .lacking import LackingAttribute, Partial
from .order import report

_HEADERS = "complex.cuh carray.cuh float16.cuh atomics.cuh math_constants.h"
_C_TYPES = {
    "bool": "bool",
    "int8": "signed char",
    "uint8": "unsigned char",
    "int16": "short",
    "uint16": "unsigned short",
    "int32": "int",
    "uint32": "unsigned int",
    "int64": "long long",
    "uint64": "unsigned long long",
    "float16": "float16",
    "float32": "float",
    "float64": "double",
    "complex64": "complex<float>",
    "complex128": "complex<double>",
}
# A union, because NVRTC cannot compile `__builtin_bit_cast` for these structs.
_FROM_WORDS = """template <class T, class... W> __device__ T _from_words(W... given) {
    union Both {
        long long words[sizeof...(W)];
        T value;
        __device__ Both(W... each) : words{(long long)each...} {}
    } both(given...);
    static_assert(sizeof(T) <= sizeof(both.words));
    return both.value;
}"""


class Parameter(NamedTuple):
    name: str
    type: str  # The name of an element type, or one letter that the arguments give a meaning.
    raw: bool
    const: bool


def parse(text: str, const: bool) -> list[Parameter]:
    parameters = []
    for words in map(str.split, text.split(",") if text.strip() else ()):
        if len(words) < 2 or not set(words[:-2]) <= {"raw", "_non_const"}:
            raise ValueError(f"a parameter is `[raw] type name`; got {' '.join(words)!r}")
        if len(words[-2]) > 1 and words[-2] not in _C_TYPES:
            raise ValueError(f"Wrong type {words[-2]}")
        is_const = const and "_non_const" not in words
        parameters.append(Parameter(words[-1], words[-2], "raw" in words[:-2], is_const))
    return parameters


def operand(name: str, value: Any) -> Any:
    if not (isinstance(value, ndarray | int | float | complex | np.generic) or is_foreign(value)):
        raise unsupported(name, value)
    return shared(value) if is_foreign(value) else value


def resolve_types(parameters: Sequence[Parameter], args: Sequence[Any]) -> dict[str, str]:
    """The element type for each parameter's type. Arrays decide, and numbers are converted."""
    types = {name: name for name in _C_TYPES}
    pairs = list(zip(parameters, args, strict=False))
    for parameter, value in sorted(pairs, key=lambda pair: not isinstance(pair[1], ndarray)):
        found = np.result_type(value.dtype if isinstance(value, ndarray) else value).name
        if found not in _C_TYPES:
            raise LackingAttribute(f"{found} in an elementwise kernel")
        if types.setdefault(parameter.type, found) != found and isinstance(value, ndarray):
            raise TypeError(
                f"Type is mismatched. {parameter.name} is {found}, not {types[parameter.type]}"
            )
    if unknown := [each.type for each in parameters if each.type not in types]:
        raise TypeError(f"no argument says which type {unknown[0]} is")
    return types


def rearranged(array: ndarray, host: Any) -> ndarray:
    view = view_in(array, host)
    return ndarray(host.shape, host.dtype) if view is None else view  # Then it is empty.


@functools.cache
def _kernel(code: str, name: str, options: tuple[str, ...]) -> RawKernel:
    return RawKernel(code, name, options)


class ElementwiseKernel(Partial):
    __module__ = "cupy"

    def __init__(
        self,
        in_params: str,
        out_params: str,
        operation: str,
        name: str = "kernel",
        reduce_dims: bool = True,
        preamble: str = "",
        no_return: bool = False,
        return_tuple: bool = False,
        *,
        options: Sequence[str] = (),
        loop_prep: str = "",
        after_loop: str = "",
    ) -> None:
        if not (name.isidentifier() and name.isascii()):
            raise ValueError(f"Invalid kernel name: {name!r}")
        self.in_params, self.out_params = parse(in_params, True), parse(out_params, False)
        self.params = self.in_params + self.out_params
        if any(each.name == "i" for each in self.params):
            raise ValueError("Can not use 'i' as a parameter name")
        self.nin, self.nout, self.nargs = map(len, (self.in_params, self.out_params, self.params))
        self.operation, self.name, self.preamble = operation, name, preamble
        self.reduce_dims, self.no_return, self.return_tuple = reduce_dims, no_return, return_tuple
        self._options, self._loop_prep, self._after_loop = tuple(options), loop_prep, after_loop

    def __call__(
        self, *args: Any, size: int = -1, stream: Any = None, block_size: int = 128
    ) -> Any:
        if len(args) not in (self.nin, self.nargs):
            raise TypeError(
                f"Wrong number of arguments for {self.name!r}: it takes {self.nin}, or "
                f"{self.nargs} with outputs; got {len(args)}"
            )
        values = [operand(self.name, each) for each in args]
        shape, types = self._loop_shape(values, size), resolve_types(self.params, values)
        for parameter in self.params[len(values) :]:
            if parameter.raw and size < 0:
                raise ValueError("Output array size is Undecided")
            values.append(ndarray(shape, types[parameter.type]))
        outputs = values[self.nin :]
        for parameter, output in zip(self.out_params, outputs, strict=True):
            if not isinstance(output, ndarray):
                raise TypeError("Output arguments type must be cupy.ndarray")
            if not parameter.raw and output.shape != shape:
                raise ValueError("Out shape is mismatched")
        if math.prod(shape):
            self._launch(values, shape, types, stream, block_size)
        if self.no_return:
            return None
        return outputs[0] if self.nout == 1 and not self.return_tuple else tuple(outputs)

    def _looped(self, values: list[Any]) -> list[int]:
        """The places of the arrays that the loop goes through."""
        pairs = enumerate(zip(self.params, values, strict=False))
        return [at for at, (each, value) in pairs if isinstance(value, ndarray) and not each.raw]

    def _loop_shape(self, values: list[Any], size: int) -> tuple[int, ...]:
        shapes = [values[at].shape for at in self._looped(values)]
        if shapes and size >= 0:
            raise ValueError("Specified 'size' can be used only if all of the ndarray are 'raw'.")
        if not shapes and size < 0:
            raise ValueError("Loop size is undecided.")
        return np.broadcast_shapes(*shapes) if shapes else (size,)

    def _launch(
        self, values: list[Any], shape: Any, types: dict[str, str], stream: Any, block: int
    ) -> None:
        hosts = {at: np.broadcast_to(values[at]._host, shape) for at in self._looped(values)}
        if self.reduce_dims and all(host.flags.c_contiguous for host in hosts.values()):
            shape = (math.prod(shape),)  # So arrays of any rank share one compiled kernel.
        for at, host in hosts.items():
            values[at] = rearranged(values[at], host.reshape(shape))

        # The arrays come first, so that a finding numbers the parameters as the user did.
        declared, setup, loop = [], [], []
        args: list[object] = []
        numbers: list[int] = []

        def as_parameters(*given: int) -> str:
            numbers.extend(given)
            return ", ".join(f"_n{at}" for at in range(len(numbers) - len(given), len(numbers)))

        for (name, kind, raw, is_const), value in zip(self.params, values, strict=True):
            c_type, const = _C_TYPES[types[kind]], "const " * is_const
            if not isinstance(value, ndarray):
                declared.append(f"{const}{c_type} {name}")
                args.append(Bytes(np.asarray(value).astype(types[kind]).tobytes()))
                continue
            declared.append(f"{const}{c_type}* _data_{name}")
            args.append(arg(value, strided=True, cast=True))
            struct = f"CArray<{c_type}, {value.ndim}, {int(value.flags.c_contiguous)}, 0>"
            layout = as_parameters(value.size, *value.shape, *value.strides)
            variable = name if raw else f"_raw_{name}"
            setup.append(f"{const}auto {variable} = _from_words<{struct}>(_data_{name}, {layout});")
            if not raw:
                loop.append(f"{const}{c_type}& {name} = {variable}[_ind.get()];")
        indexer = as_parameters(math.prod(shape), *shape) + ", 0" * (len(shape) + 1)
        declared += [f"long long _n{at}" for at in range(len(numbers))]
        lines = [
            *(f"#include <cupy/{header}>" for header in _HEADERS.split()),
            *(f"typedef {_C_TYPES[types[each]]} {each};" for each in types if len(each) == 1),
            _FROM_WORDS,
            self.preamble,
            f'extern "C" __global__ void {self.name}({", ".join(declared)}) {{',
            *setup,
            f"auto _ind = _from_words<CIndexer<{len(shape)}>>({indexer});",
            *(self._loop_prep, "; CUPY_FOR(i, _ind.size()) { _ind.set(i);", *loop),
            *(self.operation, ";}", self._after_loop, ";}"),
        ]
        kernel = _kernel("\n".join(lines), self.name, self._options)
        threads = min(block, math.prod(shape))
        grid, stream = -(-math.prod(shape) // threads), stream or CUPY.current(current_context())
        with sending_to(RaceFinder(report)):
            kernel((grid,), (threads,), (*args, *numbers), stream=stream)
