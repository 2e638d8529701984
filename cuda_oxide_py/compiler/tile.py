"""From a `@ct.kernel` to a cubin or to our own IR. Importing this can raise `CompileError`.

    TileSource --flatten(args)--> Nesting --specialise(specs)--> TileProgram --> .cubin(arch)
                                                                            --> .body

Specialising runs only cuTile's front end, so it needs neither a GPU nor the Tile compiler.
"""

import contextlib
import dataclasses
import hashlib
import io
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from enum import Enum
from importlib.resources.abc import Traversable
from pathlib import Path
from types import FunctionType
from typing import Any

import cuda.tile as ct
import numpy as np
from cuda.tile import compilation

from .. import dtypes
from ..compat.cutile_private import INTERNALS, Internals
from ..errors import ArgumentError, CompileError
from ..support.nesting import DEEPEST, brief
from . import cache
from .parameters import Form, Kind, Parameter
from .tile_ir import Block, Op, Value, accessed_pointers
from .tile_specs import MOST_NESTED, ArraySpec, ConstantSpec, Leaf, Nest, Nesting, ScalarSpec, Spec

private: Internals = INTERNALS.require(CompileError)

_ELEMENTS: dict[np.dtype[Any], tuple[Any, Kind]] = {
    dtypes.bool_: (ct.bool_, Kind.BOOL),
    **{np.dtype(f"int{n}"): (getattr(ct, f"int{n}"), Kind.INT) for n in (8, 16, 32, 64)},
    **{np.dtype(f"uint{n}"): (getattr(ct, f"uint{n}"), Kind.UINT) for n in (8, 16, 32, 64)},
    dtypes.float16: (ct.float16, Kind.HALF),
    dtypes.float32: (ct.float32, Kind.FLOAT),
    dtypes.float64: (ct.float64, Kind.FLOAT),
    dtypes.bf16: (ct.bfloat16, Kind.BFLOAT16),
    dtypes.tf32: (ct.tfloat32, Kind.FLOAT),
    dtypes.f8e4m3fn: (ct.float8_e4m3fn, Kind.FP8_E4M3),
    dtypes.f8e5m2: (ct.float8_e5m2, Kind.FP8_E5M2),
    dtypes.f8e8m0fnu: (ct.float8_e8m0fnu, Kind.STRUCT),
    dtypes.f8e5m3fnu: (ct.float8_e5m3fnu, Kind.STRUCT),
}
_ARRAY_PROTOCOLS = ("__cuda_oxide_use__", "__dlpack__", "__cuda_array_interface__")
_PACKAGE = __name__.partition(".")[0]
_MAX_SPECIALISED_RANK = 5  # what TMA can address; above it cuTile assumes nothing about an axis


class TileSource:
    """A `@ct.kernel`, and what its annotations say about a call."""

    def __init__(self, kernel: Any, hints: dict[str, Any] | None = None) -> None:
        if not isinstance(kernel, ct.kernel):
            raise ArgumentError(
                f"a Tile kernel is a function decorated with @ct.kernel; got {brief(kernel)}"
            )
        function = private.annotated(kernel)
        self.kernel = kernel
        self.name: str = function.pyfunc.__name__
        if hints:
            self.kernel = self._with_hints(hints)
        self.parameter_names: tuple[str, ...] = tuple(function.pysig.parameters)
        self._annotations = function.parameter_annotations
        self.flat_nesting: Nesting | None = None
        if all(annotation.KIND == "leaf" for annotation in self._annotations):
            self.flat_nesting, _ = self.flatten([None] * len(self._annotations))

    def definition(self) -> tuple[FunctionType, dict[str, Any]]:
        """The function and the hints that `ct.kernel` would make the kernel from again."""
        return private.annotated(self.kernel).pyfunc, dict(vars(private.options(self.kernel)))

    def constant_positions(self) -> tuple[int, ...]:
        """Those of the parameters that are compiled in."""
        return tuple(i for i, each in enumerate(self._annotations) if getattr(each, "constant", 0))

    def _with_hints(self, hints: dict[str, Any]) -> Any:
        function, own = self.definition()
        if unknown := sorted(hints.keys() - own.keys()):
            raise ArgumentError(
                f"{self.name}: {unknown[0]} is not a hint; those are {', '.join(own)}"
            )
        refused = f"{self.name}: the hints {brief(hints)} are refused"
        # cuTile's own errors show the whole of a value.
        if any(isinstance(each, list | tuple | dict) for each in hints.values()):
            raise ArgumentError(f"{refused}: a hint is one value, or a ct.ByTarget")
        try:
            return ct.kernel(function, **own | hints)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"{refused}: {error}") from None

    def flatten(self, args: Sequence[object]) -> tuple[Nesting, tuple[object, ...]]:
        """Open the tuples and dataclasses in `args`, depth first. Raises `ArgumentError`."""
        names = self.parameter_names
        if len(args) != len(names):
            raise ArgumentError(
                f"{self.name}({', '.join(names)}) takes {len(names)} arguments; got {len(args)}"
            )
        leaves: list[Leaf] = []
        values: list[object] = []
        visits = itertools.count(1)

        def visit(name: str, annotation: Any, value: Any) -> int | Nest:
            where, given = f"{self.name}: parameter {name}", type(value).__name__
            if next(visits) > MOST_NESTED or name.count("[") + name.count(".") > DEEPEST:
                raise ArgumentError(
                    f"{where} is past the limit of {DEEPEST} levels, or {MOST_NESTED} values"
                )
            if type(value) is tuple:
                if annotation.KIND != "heterogeneous_tuple":
                    inner = [getattr(annotation, "each", annotation)] * len(value)
                elif len(inner := annotation.items) != len(value):
                    raise ArgumentError(
                        f"{where} needs a tuple of {len(inner)} items; got {len(value)}"
                    )
                paths = [f"{name}[{index}]" for index in range(len(value))]
                return Nest(tuple, tuple(map(visit, paths, inner, value)))
            if annotation.KIND != "leaf":
                raise ArgumentError(f"{where} is annotated as a tuple; got a {given}")
            if isinstance(value, tuple) and not _is_array(value):
                raise ArgumentError(f"{where} cannot be a {given}; pass a plain tuple")
            if dataclasses.is_dataclass(type(value)) and not _is_array(value):
                if not value.__dataclass_params__.frozen:
                    raise ArgumentError(f"{where} needs a frozen dataclass; {given} is not frozen")
                fields = [field.name for field in dataclasses.fields(value)]
                items = (visit(f"{name}.{f}", annotation, getattr(value, f)) for f in fields)
                return Nest(type(value), tuple(items))
            leaves.append(_leaf(name, annotation))
            values.append(value)
            return len(leaves) - 1

        arguments = tuple(map(visit, names, self._annotations, args))
        return Nesting(tuple(leaves), arguments), tuple(values)

    def specialise(self, nesting: Nesting, specs: Sequence[Spec]) -> "TileProgram":
        """Type-check the kernel for one spec per leaf. Raises `CompileError` or `ArgumentError`."""
        return TileProgram(self, nesting, tuple(specs))


class TileProgram:
    """One specialisation of a kernel.

    `parameters` is its flat ABI: for an array a pointer, every length and every stride in
    elements, even those compiled in; for a list the address of its table and its length; for a
    scalar its value; for a constant nothing.
    """

    def __init__(self, source: TileSource, nesting: Nesting, specs: tuple[Spec, ...]) -> None:
        self.name = source.name
        self.symbol = "tile_" + re.sub(r"\W", "_", source.name, flags=re.ASCII)
        self.nesting = nesting
        self.specs = specs
        self._kernel = source.kernel
        with self._reporting():
            self._signature = _signature(nesting, specs, self.symbol)
            final_ir, self.digest = self._trace()
        try:
            self.body = _lower(final_ir, {})
        except AttributeError as error:  # No trial can reach the fields of every operation.
            raise CompileError(INTERNALS.explain(error)) from None

        written, loaded = accessed_pointers(self.body)
        parameters: list[Parameter] = []
        writes: list[bool] = []
        only_stores: list[bool] = []
        for leaf, spec in zip(nesting.leaves, specs, strict=True):
            is_array = isinstance(spec, ArraySpec)
            writes.append(is_array and self.body.parameters[len(parameters)] in written)
            only_stores.append(writes[-1] and self.body.parameters[len(parameters)] not in loaded)
            parameters += _parameters(leaf, spec, writes[-1])
        self.parameters = tuple(parameters)
        self.writes, self.only_stores = tuple(writes), tuple(only_stores)

    def cubin(self, arch: str, shipped: Traversable | None = None) -> bytes:
        """The code for `arch`, such as "sm_90": from `shipped`, the disk cache, or the compiler."""
        name = self._file_name(arch)
        found = None if shipped is None else cache.read(shipped / name)
        return found or cache.cached(name, lambda: self._export(arch))

    def ship(self, arch: str, folder: Path) -> Path:
        """Compile into `folder`, for `cubin` to find on a machine that has no Tile compiler."""
        file = folder / self._file_name(arch)
        cache.write(file, self.cubin(arch))
        return file

    def _file_name(self, arch: str) -> str:
        if not re.fullmatch(r"sm_\d+", arch):
            raise ArgumentError(f'an architecture is written like "sm_90"; got {arch!r}')
        return f"{self.symbol[:100]}-{self.digest}-{arch}.bin"

    def _trace(self) -> tuple[Any, str]:
        # With a fixed version, no target and no debug information, the bytecode depends only on
        # what the kernel means.
        options = private.options(self._kernel)
        result = private.compile_tile(
            private.annotated(self._kernel),
            [self._signature],
            compiler_options=options,
            bytecode_version=private.bytecode_version,
            return_final_ir=True,
            return_bytecode=True,
            return_cubin=False,
            debug_info="none",
        )
        digest = hashlib.sha256(result.bytecode + repr(options).encode())
        return result.final_ir[0], digest.hexdigest()[:32]

    def _export(self, arch: str) -> bytes:
        try:
            compiler = private.find_compiler()
        except FileNotFoundError:
            raise CompileError(
                f"{self.name} has no compiled code for {arch} and these arguments, and the Tile "
                "compiler is missing. Install cuda-oxide-py with its `tile` extra."
            ) from None
        advice = ""
        if compiler.pass_cuda_home_var and "CUDA_HOME" in os.environ:
            advice = (
                f"\n{compiler.path} fails when CUDA_HOME names a toolkit of another version. "
                "Unset CUDA_HOME, or install the `tile` extra, which ignores it."
            )
        if '"' in private.annotated(self._kernel).pyfunc.__code__.co_filename:
            advice += "\nThe Tile compiler fails on source files whose path has a double quote."
        output = io.BytesIO()
        with self._reporting(advice):
            try:
                compilation.export_kernel(
                    self._kernel, [self._signature], output, gpu_code=arch, output_format="cubin"
                )
            except OSError as error:
                if error.filename is None:
                    raise
                raise CompileError(
                    f"{self.name} did not compile: {error}. If that is cuTile's own cache, set "
                    "CUDA_TILE_CACHE_DIR to a folder that can be written, or to `off`"
                ) from None
            # Exporting reads the Python again, and other code must never be cached as this one.
            if self._trace()[1] != self.digest:
                raise CompileError(f"{self.name}: a value that it captures changed as it compiled")
        return output.getvalue()

    @contextlib.contextmanager
    def _reporting(self, compiler_advice: str = "") -> Iterator[None]:
        try:
            yield
        except private.CompilerError as error:
            where = "" if error.loc.is_unknown() else f" at {error.loc}"
            raise CompileError(
                f"{self.name} did not compile{where}: {error.message}{compiler_advice}"
            ) from None
        except (ct.TileError, OSError) as error:  # OSError: the function has no source file
            raise CompileError(f"{self.name} did not compile: {error}") from None
        except (TypeError, ValueError) as error:  # a spec contradicts its annotation
            raise ArgumentError(f"{self.name}: {error}") from None


def _is_array(value: object) -> bool:
    # The class is asked first, because reading an instance's interface can be an export.
    return type(value).__module__.partition(".")[0] == _PACKAGE or any(
        hasattr(type(value), name) or name in getattr(value, "__dict__", ())
        for name in _ARRAY_PROTOCOLS
    )


def _leaf(name: str, annotation: Any) -> Leaf:
    array = (
        annotation.list.element if annotation.list else annotation.array
    ) or ct.ArrayAnnotation()
    return Leaf(
        name,
        annotation.constant,
        np.dtype(annotation.scalar.dtype.name) if annotation.scalar else None,
        array.index_dtype == ct.int64,
        array.static_shape_dims,
        array.static_stride_dims,
    )


def _signature(nesting: Nesting, specs: tuple[Spec, ...], symbol: str) -> Any:
    def constraint(item: int | Nest) -> Any:
        if isinstance(item, Nest):
            items = [constraint(inner) for inner in item.items]
            if item.container is tuple:
                return compilation.TupleConstraint(items)
            return compilation.DataclassConstraint(item.container, items)
        leaf, spec = nesting.leaves[item], specs[item]
        if isinstance(spec, ConstantSpec):
            return compilation.ConstantConstraint(_constant(leaf, spec.value))
        if isinstance(spec, ScalarSpec):
            return compilation.ScalarConstraint(_element(leaf, spec.dtype))
        array = _array_constraint(item, leaf, spec)
        if spec.listed:
            return compilation.ListConstraint(array, alias_groups=(), elements_may_alias=True)
        return array

    # Later conventions only admit more kinds of parameter; arrays and scalars travel alike in all.
    convention = compilation.CallingConvention.cutile_python_v3()
    return compilation.KernelSignature(list(map(constraint, nesting.arguments)), convention, symbol)


def _element(leaf: Leaf, dtype: np.dtype[Any]) -> Any:
    if dtype not in _ELEMENTS:
        advice = "; reinterpret it as uint8 and use ct.unpack_from_bytes in the kernel"
        raise ArgumentError(
            f"parameter {leaf.name} has element type {dtypes.name(dtype)}, which Tile kernels "
            f"do not take{advice if dtype == dtypes.f4e2m1fnx2 else ''}"
        )
    return _ELEMENTS[dtype][0]


def _constant(leaf: Leaf, value: Any) -> Any:
    if isinstance(value, np.dtype):
        return _element(leaf, value)
    kind, kinds = private.classify_constant(value), private.ConstantKind
    if kind is None:
        raise ArgumentError(
            f"parameter {leaf.name} is a constant, so it needs a Python number, None, a string, "
            f"an enum or a dtype; got a {type(value).__name__}"
        )
    converters = {
        kinds.Int: int,
        kinds.Float: float,
        kinds.ForeignDType: private.native_dtype,
    }
    return converters[kind](value) if kind in converters else value


def _array_constraint(index: int, leaf: Leaf, spec: ArraySpec) -> Any:
    def per_axis(flags: tuple[bool, ...], known: int, unknown: int | None) -> list[int | None]:
        return [known if flag and spec.ndim <= _MAX_SPECIALISED_RANK else unknown for flag in flags]

    element = _element(leaf, spec.dtype)
    return compilation.ArrayConstraint(
        element,
        spec.ndim,
        index_dtype=ct.int64 if leaf.wide else ct.int32,
        base_addr_divisible_by=16 if spec.aligned else 1,
        shape_constant=spec.static_shape,
        shape_divisible_by=per_axis(spec.divisible_shape, 16, 1),
        stride_constant=spec.static_strides or per_axis(spec.unit_stride, 1, None),
        stride_divisible_by=per_axis(spec.aligned_stride, 16 // spec.dtype.itemsize, 1),
        stride_lower_bound_incl=0,
        may_alias_internally=not spec.disjoint,
        # A group per pair, because overlap is not transitive.
        alias_groups=[f"{min(index, other)}_{max(index, other)}" for other in spec.aliases],
    )


def _parameters(leaf: Leaf, spec: Spec, written: bool) -> list[Parameter]:
    if isinstance(spec, ConstantSpec):
        return []
    kind, size = _ELEMENTS[spec.dtype][1], spec.dtype.itemsize
    if isinstance(spec, ScalarSpec):
        return [Parameter(Form.VALUE, kind, size, size)]
    if spec.listed:
        return [
            Parameter(Form.POINTER, Kind.INT, 8, 8, True),
            Parameter(Form.VALUE, Kind.INT, 4, 4),
        ]
    width = 8 if leaf.wide else 4
    extents = [Parameter(Form.VALUE, Kind.INT, width, width)] * (2 * spec.ndim)
    return [Parameter(Form.POINTER, kind, size, size, const=not written), *extents]


def _lower(block: Any, known: dict[str, Value]) -> Block:
    def value(variable: Any) -> Value:
        tile = variable.get_type()
        element, shape = "address", ()
        if isinstance(tile, private.TileType):
            shape = tuple(tile.shape)
            if private.is_numeric(tile.dtype):
                element = tile.dtype.name
        return known.setdefault(variable.name, Value(len(known), element, shape))

    def values(variables: Sequence[Any]) -> tuple[Value, ...]:
        return tuple(value(v) for v in variables if not isinstance(v.get_type(), private.TokenType))

    parameters = values(block.params)
    ops = []
    for op in block:
        results = values(op.result_vars)
        if op.op in ("make_token", "join_tokens", "make_dummy") and not results:
            continue
        attributes = dict(op.attributes)
        if op.op in ("make_partition_view", "make_strided_view", "make_gather_scatter_view"):
            attributes |= vars(op.result_var.get_type())
        operands = {
            name: values(operand) if isinstance(operand, tuple) else operand and value(operand)
            for name, operand in op.operands.items()
            if name != "token"
        }
        ops.append(
            Op(
                op.op,
                results,
                operands,
                {key: it.name if isinstance(it, Enum) else it for key, it in attributes.items()},
                tuple(_lower(inner, known) for inner in op.nested_blocks),
                op.memory_effect == private.STORE,
                f"{op.loc.filename}:{op.loc.line}",
            )
        )
    return Block(parameters, tuple(ops))
