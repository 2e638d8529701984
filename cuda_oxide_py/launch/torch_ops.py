"""A launch as one of PyTorch's operators, while PyTorch traces a program. Eager calls skip this.

There is an operator for each kernel and each outline of its arguments. Its schema says which
tensors are written, so the compiler can neither drop it nor move it past a use. A launch that does
more than a schema can say is left out of the graph instead.

`torch.compile` interprets the marked functions here, so they keep to the Python that it knows.
"""

import hashlib
import itertools
import operator
import sys
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..compat.torch_private import constant_to_dynamo, seen_by_dynamo
from ..errors import ArgumentError
from ..views import elements
from ..views.view import layout_only

NAMESPACE = "cuda_oxide_py"
# An outline is a tuple that begins with one of these, and goes on as the comment says.
_TUPLE, _LIST = "tuple", "list"  # The outline of each item.
_TENSOR = "Tensor"  # Its element type and its number of axes.
_CONSTANT = "constant"  # Its value.
_HOST_SCALAR = "host scalar"  # Its element type. It travels as a tensor, as NumPy's do when traced.
_UNTRACEABLE = "untraceable"
_EXAMPLES = {"SymInt": 1, "float": 1.0, "bool": True}  # The rest are these types of a schema.
Outline = tuple[Any, ...]

_kernels: "weakref.WeakValueDictionary[str, Any]" = weakref.WeakValueDictionary()
_libraries: dict[str, Any] = {}  # An operator lasts as long as the library that defines it.
_serials = itertools.count()


def key_for(kernel: object) -> str:
    """A name by which traced code can refer to the kernel, since that passes only constants."""
    key = f"kernel {next(_serials)}"
    _kernels[key] = kernel
    return key


@constant_to_dynamo
def _has_torch() -> bool:
    """Dynamo must not look at `sys.modules` itself, which changes as it does so."""
    return hasattr(sys.modules.get("torch"), "compiler")


@seen_by_dynamo
def _is_compiling() -> bool:
    import torch

    return bool(torch.compiler.is_dynamo_compiling())


@seen_by_dynamo
def record_or_launch(kernel: Any, dims: list[Any], args: Any, options: tuple[Any, ...]) -> None:
    """The body of a kernel's `__call__`. An ordinary call goes past that, straight to `_launch`."""
    stream, read, write, early = options
    is_plain = stream is None and not early and _is_empty(read) and _is_empty(write)
    if not (is_plain and _has_torch() and _is_compiling() and _record(kernel, dims, args)):
        kernel._launch(dims[0], dims[1], args, dims[2], stream, read, write, early)


def record_or_refuse(
    kernel: Any, dims: list[Any], args: Any, has_options: bool, cause: Exception
) -> None:
    """For a launch that has met a traced tensor, where there is no graph to break."""
    if has_options or not _record(kernel, dims, args):
        raise ArgumentError(
            f"{cause}. PyTorch can trace only a launch on tensors and numbers that names no "
            "stream, hides no memory, writes no module variable, and overlaps nothing it writes"
        ) from None


@seen_by_dynamo
def _is_empty(arrays: object) -> bool:
    return arrays is None or (isinstance(arrays, (tuple, list)) and len(arrays) == 0)


@seen_by_dynamo
def _record(kernel: Any, dims: list[Any], args: Any) -> bool:
    import torch

    if not isinstance(args, (tuple, list)):
        return False
    leaves: list[Any] = []
    fixed = kernel._constant_positions
    outline = tuple([_outline(each, index in fixed, leaves) for index, each in enumerate(args)])
    name, _, modes = _operator(kernel._key, outline).partition(" ")
    if not name:
        return False
    for index, leaf in enumerate(leaves):
        for other in leaves[:index] + leaves[index + 1 :] if modes[index] == "w" else []:
            if other is leaf:
                return False
    lengths = [list(each) if isinstance(each, (tuple, list)) else [each] for each in dims]
    grid, block, shared = [[_integer(length) for length in each] for each in lengths]
    getattr(getattr(torch.ops, NAMESPACE), name)(grid, block, shared[0], *leaves)
    return True


@seen_by_dynamo
def _integer(number: Any) -> Any:
    import torch

    return number if isinstance(number, (int, torch.SymInt)) else int(number)


@seen_by_dynamo
def _outline(value: Any, is_constant: bool, leaves: list[Any]) -> Outline:
    import torch

    if isinstance(value, (tuple, list)):
        items = [_outline(each, is_constant, leaves) for each in value]
        return (_LIST if isinstance(value, list) else _TUPLE, *items)
    if isinstance(value, (np.ndarray, np.generic)) and value.ndim == 0:
        value = torch.as_tensor(value)
    if isinstance(value, torch.Tensor):
        is_scalar = value.ndim == 0 and value.device.type == "cpu"
        if is_constant:
            return (_CONSTANT, value.item())
        leaves.append(value)
        return (_HOST_SCALAR if is_scalar else _TENSOR, str(value.dtype), value.ndim)
    if isinstance(value, (bool, torch.SymBool)):
        kind = "bool"
    elif isinstance(value, (int, torch.SymInt)):
        kind, value = "SymInt", operator.index(value) if is_constant else value
    elif isinstance(value, (float, torch.SymFloat)):
        kind = "float"
    else:
        return (_CONSTANT, value) if value is None or isinstance(value, str) else (_UNTRACEABLE,)
    if is_constant:
        return (_CONSTANT, value)
    leaves.append(value)
    return (kind,)


def _leaves_of(outline: Outline) -> Iterator[Outline]:
    if outline[0] in (_TUPLE, _LIST):
        for item in outline[1:]:
            yield from _leaves_of(item)
    elif outline[0] != _CONSTANT:
        yield outline


def _filled(outline: Outline, leaves: Iterator[Any]) -> Any:
    if outline[0] in (_TUPLE, _LIST):
        items = [_filled(item, leaves) for item in outline[1:]]
        return items if outline[0] == _LIST else tuple(items)
    if outline[0] == _HOST_SCALAR:
        return np.dtype(outline[1].removeprefix("torch.")).type(next(leaves).item())
    return outline[1] if outline[0] == _CONSTANT else next(leaves)


def _example(index: int, leaf: Outline) -> object:
    if leaf[0] == _TENSOR:
        dtype = elements.parse(getattr(sys.modules["torch"], leaf[1].removeprefix("torch.")))
        return layout_only((index + 1) << 44, dtype, (16,) * leaf[2], None)
    return np.ones(()) if leaf[0] == _HOST_SCALAR else _EXAMPLES[leaf[0]]


@constant_to_dynamo
def _operator(key: str, outlines: tuple[Outline, ...]) -> str:
    """The operator's name, and "r" or "w" for each of its leaves. Nothing if there can be none."""
    kernel, outline = _kernels[key], (_TUPLE, *outlines)
    leaves = list(_leaves_of(outline))
    if (_UNTRACEABLE,) in leaves:
        return ""
    examples = list(itertools.starmap(_example, enumerate(leaves)))
    identity, written = kernel._describe(_filled(outline, iter(examples)))
    if not written:  # With nothing to write, the compiler would drop it.
        return ""
    modes = "".join("w" if any(each is it for it in written) else "r" for each in examples)
    digest = hashlib.sha256(repr((identity, outline, modes)).encode()).hexdigest()[:24]
    name = f"{''.join(c for c in kernel.name if c.isalnum() and c.isascii())}_{digest}"
    if name not in _libraries:
        _libraries[name] = _define(name, kernel, outline, modes)
    return f"{name} {modes}"


def _define(name: str, kernel: Any, outline: Outline, modes: str) -> Any:
    def run(grid: list[int], block: list[int], shared_mem: int, *leaves: Any) -> None:
        kernel._launch(grid, block, _filled(outline, iter(leaves)), shared_mem, None, (), (), False)

    torch, parameters = sys.modules["torch"], ["SymInt[] grid", "SymInt[] block", "SymInt shared"]
    for index, (leaf, mode) in enumerate(zip(_leaves_of(outline), modes, strict=True)):
        kind = leaf[0] if leaf[0] in _EXAMPLES else _TENSOR
        parameters.append(f"{kind}{f'(a{index}!)' * (mode == 'w')} x{index}")
    library = torch.library.Library(NAMESPACE, "FRAGMENT")
    library.define(f"{name}({', '.join(parameters)}) -> ()", tags=(torch.Tag.needs_exact_strides,))
    library.impl(name, run, "CompositeExplicitAutograd")
    library.impl(name, torch.library.fallthrough_kernel, "Autograd")  # As an eager launch has none.
    torch.library.register_fake(f"{NAMESPACE}::{name}", lambda *_: None, lib=library)
    return library
