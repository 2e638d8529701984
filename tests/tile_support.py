"""Specialise and run Tile kernels on NumPy arrays, with no runtime and no device."""

import numpy as np

from cuda_oxide_py.compiler.tile import TileSource
from cuda_oxide_py.compiler.tile_specs import ArraySpec, ConstantSpec, ScalarSpec
from cuda_oxide_py.driver.code import Geometry
from cuda_oxide_py.simulator.tile import load_program

PYTHON_SCALARS = {bool: np.bool_, int: np.int32, float: np.float32}


def spec_of(index, leaf, values):
    value = values[index]
    if leaf.constant:
        return ConstantSpec(value)
    if not isinstance(value, np.ndarray):
        scalar = PYTHON_SCALARS.get(type(value), type(value))
        return ScalarSpec(np.dtype(scalar if leaf.scalar is None else leaf.scalar))

    def chosen(axes, numbers):
        return tuple(n if {a, a - value.ndim} & set(axes) else None for a, n in enumerate(numbers))

    strides = [stride // value.itemsize for stride in value.strides]
    arrays = [(i, x) for i, x in enumerate(values) if i != index and isinstance(x, np.ndarray)]
    return ArraySpec(
        value.dtype,
        value.ndim,
        aligned=value.ctypes.data % 16 == 0,
        disjoint=0 not in strides,
        unit_stride=tuple(stride == 1 for stride in strides),
        aligned_stride=tuple(stride % 16 == 0 for stride in value.strides),
        divisible_shape=tuple(length % 16 == 0 for length in value.shape),
        static_shape=chosen(leaf.static_axes, value.shape),
        aliases=tuple(i for i, other in arrays if np.may_share_memory(value, other)),
        static_strides=chosen(leaf.static_stride_axes, strides) if leaf.static_stride_axes else (),
    )


def specialise(kernel, *args):
    source = TileSource(kernel)
    nesting, values = source.flatten(args)
    specs = [spec_of(index, leaf, values) for index, leaf in enumerate(nesting.leaves)]
    return source.specialise(nesting, specs)


def pack(program, values):
    packed = []
    for leaf, spec, value in zip(program.nesting.leaves, program.specs, values, strict=True):
        if isinstance(spec, ScalarSpec):
            packed.append(spec.dtype.type(value))
        elif isinstance(spec, ArraySpec):
            extents = [*value.shape, *(stride // value.itemsize for stride in value.strides)]
            packed += np.uint64(value.ctypes.data), *np.array(extents, "i8" if leaf.wide else "i4")
    return [number.tobytes() for number in packed]


def run(kernel, grid, *args):
    program = specialise(kernel, *args)
    _, values = TileSource(kernel).flatten(args)
    geometry = Geometry((*grid, 1, 1)[:3], (1, 1, 1))
    load_program(program).run(geometry, pack(program, values))
