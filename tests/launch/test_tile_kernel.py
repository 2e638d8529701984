"""`TileKernel`: what it learns from the IR, what it specialises on, and compiling ahead."""

import dataclasses
import os
import sys
from pathlib import Path

import cuda.tile as ct
import numpy as np
import pytest
from kernels import TILE, N, ramp, settled, tile_add, tile_affine, tile_copy
from numpy.testing import assert_array_equal
from programs import finished

import cuda_oxide_py as ox
from cuda_oxide_py.compiler.tile import TileProgram

GRID = (N // TILE,)


@ox.TileKernel
@ct.kernel
def tally(x, total, unused):
    """Adds up x."""
    ct.atomic_add(total, 0, ct.sum(ct.load(x, (ct.bid(0),), (TILE,))))


@ox.TileKernel
@ct.kernel
def relay(first, second, out):
    ct.store(first, (0,), ct.full((TILE,), 7, ct.float32))
    ct.store(out, (0,), ct.load(second, (0,), (TILE,)))


@ox.TileKernel
@ct.kernel
def head(x, length: ct.Constant[int], value: ct.Constant):
    ct.store(x, (0,), ct.full((length,), value, x.dtype))


@ox.TileKernel
@ct.kernel
def put(x, small, large: ct.ScalarInt64):
    ct.scatter(x, 0, ct.astype(small, x.dtype))
    ct.scatter(x, 1, ct.astype(large, x.dtype))


@dataclasses.dataclass(frozen=True)
class Target:
    array: object
    scale: float


@ox.TileKernel
@ct.kernel
def nested(pair, target):
    i = (ct.bid(0),)
    total = ct.load(pair[0], i, (TILE,)) + ct.load(pair[1], i, (TILE,))
    ct.store(target.array, i, total * target.scale)


@ox.TileKernel
@ct.kernel
def copy_2d(source, target):
    ct.store(target, (0, 0), ct.load(source, (0, 0), (16, 16)))


@ox.TileKernel
@ct.kernel
def broken(x):
    ct.store(x, (0,), ct.load(x, (0,), (3,)))


@ct.kernel
def shipped_fill(x):
    ct.store(x, (ct.bid(0),), ct.full((TILE,), 41, x.dtype))


def matmul(a, b, c, size: ct.Constant[int]):
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((size, size), ct.float32)
    for k in range(ct.num_tiles(a, 1, (size, 64))):
        left, right = ct.load(a, (row, k), (size, 64)), ct.load(b, (k, column), (64, size))
        total = ct.mma(left, right, total)
    ct.store(c, (row, column), total)


def modes(kernel, grid, args):
    with ox.trace() as trace:
        kernel(grid, args)
    [launch] = trace.submissions
    return [use.mode for use in launch.uses]


def test_reads_and_writes_come_from_the_ir_and_arg_overrides_them():
    x, total, y = settled(ramp()), ox.zeros(1, "f4"), settled(ramp())
    assert modes(tally, GRID, (x, total, y)) == ["read", "write", "read"]
    assert modes(tally, GRID, (ox.arg(x, "write"), total, y)) == ["write", "write", "read"]
    assert total.to_host() == 2 * ramp().sum()
    with ox.borrow(x) as shared:
        tile_copy(GRID, (shared, y))
        with pytest.raises(ox.BorrowError, match=r"tile_copy, parameter 2 \(target\): cannot"):
            tile_copy(GRID, (y, shared))


def test_it_keeps_the_name_the_docstring_and_the_kernel():
    assert (tally.name, tally.__doc__) == ("tally", "Adds up x.")
    assert ox.TileKernel(shipped_fill).kernel is shipped_fill
    with pytest.raises(ox.ArgumentError, match=r"decorated with @ct\.kernel"):
        ox.TileKernel(matmul)


@pytest.mark.parametrize("view", [np.s_[:64], np.s_[1:65], np.s_[::2], np.s_[:61]], ids=str)
def test_a_view_gets_code_for_its_own_alignment_stride_and_length(view):
    x, expected = ox.asarray(ramp()), ramp()
    tile_affine((2,), (x[view], 2.0, 1.0))
    expected[view] = 2 * expected[view] + 1
    assert_array_equal(x.to_host(), expected)


def test_transposed_and_contiguous_matrices_alternate_through_one_kernel():
    host = ramp(256).reshape(16, 16)
    x, y = ox.asarray(host), ox.zeros((16, 16), "f4")
    for source, expected in [(x, host), (x.T, host.T)] * 2:
        copy_2d((1,), (source, y))
        assert_array_equal(y.to_host(), expected)


def test_overlapping_arguments_get_code_that_allows_it():
    x, out = ox.zeros(2 * TILE, "f4"), ox.zeros(TILE, "f4")
    relay((1,), (x[:TILE], x[TILE:], out))
    assert_array_equal(out.to_host(), 0)
    relay((1,), (x[TILE:], x[TILE:], out))
    assert_array_equal(out.to_host(), 7)
    aliases = [[spec.aliases for spec in specs] for _, specs in relay._programs]
    assert aliases == [[(), (), ()], [(1,), (0,), ()]]


def test_new_addresses_lengths_and_scalars_compile_nothing(monkeypatch):
    tile_affine.compile((ramp(), 1.0, 1.0))
    monkeypatch.setattr(TileProgram, "__init__", lambda *_: pytest.fail("specialised again"))
    for n in 32, 64, 4096:
        x = ox.asarray(ramp(n + 4))[4:]
        tile_affine((n // TILE,), (x, np.float64(n), 0.5))
        assert_array_equal(x.to_host(), ramp(n + 4)[4:] * n + 0.5)


def test_each_constant_is_compiled_in_even_when_python_calls_two_equal():
    x = ox.asarray(ramp(16) + 1)
    head((1,), (x, 8, 0.0))
    head((1,), (x, np.int64(4), -0.0))
    head((1,), (x, 4, 0.0))
    head((1,), (x, 4, -0.0))
    assert x.to_host().tobytes() == np.array([-0.0] * 4 + [0] * 4 + [*range(9, 17)], "f4").tobytes()


def test_scalars_are_converted_by_value_to_32_bits_unless_annotated():
    x = ox.zeros(2, "f8")
    for small, expected in (np.int64(-5), -5), (0.1, np.float32(0.1)), (np.float16(2), 2):
        put((1,), (x, small, 2**40))
        assert_array_equal(x.to_host(), [expected, 2**40])


def test_tuples_and_dataclasses_are_tracked_leaf_by_leaf_and_can_be_compiled_for():
    nested.compile(((ramp(), ramp()), Target(ox.arg(ramp(), "write"), 1.0)))
    x, y, z = (settled(ramp()) for _ in range(3))
    assert modes(nested, GRID, ((x, y), Target(z, 3.0))) == ["read", "read", "write"]
    assert_array_equal(z.to_host(), 6 * ramp())
    assert len(nested._programs) == 1


@pytest.mark.parametrize(
    ("kernel", "args", "message"),
    [
        (tile_copy, lambda x: (x,), r"tile_copy\(source, target\) takes 2 arguments; got 1"),
        (tile_copy, lambda x: x, "tile_copy: the arguments go in a tuple"),
        (tile_copy, lambda x: (ramp(), x), r"parameter 1 \(source\): got a host .* ox.asarray"),
        (tile_copy, lambda x: (x, None), r"parameter 2 \(target\): got None"),
        (tile_copy, lambda x: (x[::-1], x), r"1 \(source\): got strides \(-4,\).* no negative"),
        (tile_copy, lambda x: (x, ox.arg((x, x))), "got a tuple, but a device array is needed"),
        (tile_copy, lambda x: (x.reinterpret("c8"), x), "source has element type complex64"),
        (
            tile_copy,
            lambda x: (x, x.buffer().cast_chunks("f4,f4")),
            r"parameter 2 \(target\): .* not a DType",
        ),
        (tile_affine, lambda x: (x, 1e39, 0.0), r"2 \(scale\): got 1e\+39, .* for float32"),
        (tile_affine, lambda x: (x, 1.0, 1j), r"3 \(shift\): got the complex 1j, but a real"),
        (put, lambda x: (x, 2**31, 0), r"2 \(small\): got 2147483648, but int32 holds"),
        (put, lambda x: (x, 0, 0.5), r"3 \(large\): got the float 0.5, but an integer"),
        (put, lambda x: (x, 0, x), r"large"),
        (head, lambda x: (x, x, 0), r"2 \(length\): got a Tensor .* but a constant is needed"),
        (head, lambda x: (x, 4, object()), "value is a constant, so it needs a Python number"),
        (nested, lambda x: ((x, ramp()), Target(x, 1)), r"\(pair\[1\]\): got a host"),
    ],
)
def test_a_wrong_argument_is_named_and_nothing_is_enqueued(kernel, args, message):
    x = settled(ramp())
    with ox.trace() as trace, pytest.raises(ox.ArgumentError, match=message) as caught:
        kernel(GRID, args(x))
    assert str(caught.value).startswith(kernel.name)
    assert not trace.submissions


def test_an_axis_past_32_bits_asks_for_the_annotation():
    wide = np.broadcast_to(np.float32(0), 2**31)
    with pytest.raises(ox.ArgumentError, match=r"\(source\): .*ct\.IndexedWithInt64"):
        tile_copy.compile((wide, ramp()))


def test_a_grid_past_the_24_bits_of_a_block_index_is_refused():
    x, too_long = settled(ramp()), "axis x of the grid is 16777216, and Tile .* allows 16777215"
    with pytest.raises(ox.LaunchError, match=too_long):
        tile_add.prepare(ox.LaunchConfig(2**24))
    with pytest.raises(ox.LaunchError, match=too_long):
        tile_affine((2**24,), (x, 1.0, 1.0))


def test_a_kernel_that_does_not_compile_says_at_which_line():
    line = broken.kernel._pyfunc.__code__.co_firstlineno + 3
    with pytest.raises(ox.CompileError, match=rf"(?s)^broken did not compile.*line {line}"):
        broken((1,), (settled(ramp()),))


def test_compiling_ahead_needs_an_architecture_and_a_folder(tmp_path):
    with pytest.raises(ox.ArgumentError, match="both arch and into"):
        tile_copy.compile((ramp(), ramp()), arch="sm_90")
    with pytest.raises(ox.ArgumentError, match=r"written like \"sm_90\"; got '90'"):
        tile_copy.compile((ramp(), ramp()), arch="90", into=tmp_path)


def ship(folder, arch):
    """Compile in a process that could not start a device if it tried."""
    script = (
        "import sys, cuda_oxide_py as ox; from test_tile_kernel import ramp, shipped_fill;"
        "print(ox.TileKernel(shipped_fill).compile([ramp()], arch=sys.argv[1], into=sys.argv[2]))"
    )
    path = os.pathsep.join([str(Path(__file__).parent), *filter(None, sys.path)])
    settings = {"PYTHONPATH": path, "CUDA_VISIBLE_DEVICES": "", "CUDA_OXIDE_BACKEND": "cuda"}
    done = finished("-c", script, arch, folder, **settings)
    if "the Tile compiler is missing" in done.stderr:
        pytest.skip("needs the Tile compiler")
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def test_a_kernel_compiled_with_no_gpu_runs_with_no_compiler(tmp_path, monkeypatch):
    arch = "sm_{}{}".format(*ox.Device(0).compute_capability)
    file = ship(tmp_path / "shipped", arch)
    assert list(file.parent.iterdir()) == [file]
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.setattr(TileProgram, "_export", lambda *_: pytest.fail("compiled again"))
    kernel, x = ox.TileKernel(shipped_fill, precompiled=file.parent), ox.zeros(N, "f4")
    kernel(GRID, (x,))
    assert_array_equal(x.to_host(), 41)
    [(program, _)] = kernel._programs.values()  # the simulator ran its IR, and not the file
    assert program.cubin(arch, file.parent).startswith(b"\x7fELF")


@pytest.mark.gpu
@pytest.mark.parametrize("hints", [{}, {"num_ctas": 2}], ids=str)
def test_a_matrix_product_equals_cutiles_own_launch(hints):
    import cupy

    kernel, random = ct.kernel(matmul, **hints), np.random.default_rng(0)
    left, right = (random.integers(-3, 4, shape).astype("f2") for shape in [(384, 256), (256, 512)])
    a, b = cupy.asarray(left), cupy.asarray(right)
    ours, theirs = cupy.zeros((384, 512), "f4"), cupy.zeros((384, 512), "f4")
    ct.launch(cupy.cuda.get_current_stream().ptr, (3, 4), kernel, (a, b, theirs, 128))
    ox.TileKernel(kernel)((3, 4), (a, b, ours, 128))
    assert_array_equal(theirs.get(), left.astype("f4") @ right.astype("f4"))
    assert_array_equal(ours.get(), theirs.get())
