"""From a `@ct.kernel` to its nesting, writes, digest and cubin. Nothing here uses a device."""

import dataclasses
import enum
import runpy
import struct
from collections import namedtuple
from typing import Annotated

import cuda.tile as ct
import numpy as np
import pytest
from cuda.tile import _compile
from programs import python
from tile_support import specialise

from cuda_oxide_py import dtypes
from cuda_oxide_py.compat.cutile_private import INTERNALS
from cuda_oxide_py.compiler.tile import TileSource
from cuda_oxide_py.compiler.tile_specs import ConstantSpec, Leaf, ScalarSpec
from cuda_oxide_py.errors import ArgumentError, CompileError

Static = Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(-1,), static_stride_dims=(0,))]


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture
def tileiras():
    try:
        _compile._find_compiler_bin()
    except FileNotFoundError:
        pytest.skip("needs the Tile compiler")


def replace_compiler(monkeypatch, find):
    monkeypatch.setattr(_compile, "_find_compiler_bin", find)
    monkeypatch.setattr(INTERNALS.found, "find_compiler", find)


def remove_compiler(monkeypatch):
    def missing():
        raise FileNotFoundError

    replace_compiler(monkeypatch, missing)


def arrays(count, dtype=np.float32):
    return [np.zeros(16, dtype) for _ in range(count)]


@ct.kernel
def copy(x, y):
    ct.store(y, 0, ct.load(x, 0, 16))


@dataclasses.dataclass(frozen=True)
class Scaled:
    array: object
    scale: object


@ct.kernel
def nested(pair: tuple[ct.IndexedWithInt64, ct.Constant[int]], scaled):
    ct.store(scaled.array, 0, ct.load(pair[0], 0, pair[1]) * scaled.scale)


@ct.kernel
def annotated(x: Static, y: ct.IndexedWithInt64, n: ct.ScalarInt64, N: ct.Constant[int], on, f):
    if on:
        ct.store(y, 0, ct.load(x, (0, 0), (1, x.shape[1])).reshape((N,)) * f + n + x.strides[0])


ANNOTATED_ARGS = (np.zeros((3, 16), "f4"), np.zeros(16, "f4"), 1, 16, True, np.float16(2))


def test_specs_and_the_interpreter_import_without_cutile():
    code = "import sys, cuda_oxide_py.simulator.tile; sys.exit('cuda.tile' in sys.modules)"
    python("-c", code)


def test_constants_differ_by_type_and_nan_equals_itself():
    values = [1, True, 1.0, 0.0, -0.0, float("nan"), float("nan"), "float32", np.dtype("f4")]
    assert len({ConstantSpec(value) for value in values}) == len(values) - 1


def test_only_a_decorated_function_is_a_source():
    with pytest.raises(ArgumentError, match=r"@ct\.kernel"):
        TileSource(lambda x: x)


def test_leaves_carry_their_annotations():
    source = TileSource(annotated)
    assert source.flat_nesting == source.flatten(ANNOTATED_ARGS)[0]
    assert source.flat_nesting.leaves[:5] == (
        Leaf("x", static_axes=(-1,), static_stride_axes=(0,)),
        Leaf("y", wide=True),
        Leaf("n", scalar=np.dtype("int64")),
        Leaf("N", constant=True),
        Leaf("on"),
    )


def test_tuples_and_dataclasses_flatten_depth_first():
    source = TileSource(nested)
    nesting, values = source.flatten((("a", 16), Scaled("b", 2.0)))
    assert source.flat_nesting is None
    assert values == ("a", 16, "b", 2.0)
    assert nesting.leaves == (
        Leaf("pair[0]", wide=True),
        Leaf("pair[1]", constant=True),
        Leaf("scaled.array"),
        Leaf("scaled.scale"),
    )
    assert len({nesting, source.flatten(((0, 0), Scaled(0, 0)))[0]}) == 1


def test_a_dataclass_that_is_an_array_stays_whole_and_is_not_exported():
    class Foreign(Scaled):
        @property
        def __cuda_array_interface__(self):
            raise AssertionError("exported")

    args = (Foreign(1, 2), ScalarSpec(np.dtype("f4")))
    assert TileSource(copy).flatten(args)[1] == args


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ((1,), r"nested\(pair, scaled\) takes 2 arguments; got 1"),
        (((1, 2), namedtuple("Named", "x")(3)), "nested: parameter scaled cannot be a Named"),
        (((1, 2, 3), 4), "pair needs a tuple of 2 items; got 3"),
        ((1, 2), "pair is annotated as a tuple"),
        (((1, 2), dataclasses.make_dataclass("Loose", [])()), "Loose is not frozen"),
    ],
)
def test_a_call_of_the_wrong_shape_names_the_parameter(args, message):
    with pytest.raises(ArgumentError, match=message):
        TileSource(nested).flatten(args)


@pytest.mark.parametrize("value", [None, "a", enum.Enum("E", "a").a, np.float32, dtypes.bf16, 1.5])
def test_a_constant_need_not_be_an_integer(value):
    @ct.kernel
    def kernel(value: ct.Constant):
        pass

    assert specialise(kernel, value).parameters == ()
    with pytest.raises(ArgumentError, match="kernel: parameter value is a constant"):
        specialise(kernel, {1: value})


@pytest.mark.parametrize("dtype", [dtypes.complex64, dtypes.f4e2m1fnx2])
def test_an_element_type_that_tile_lacks_is_refused_by_name(dtype):
    with pytest.raises(ArgumentError, match=f"copy: parameter x .* {dtypes.name(dtype)}"):
        specialise(copy, *arrays(2, dtype))


def test_a_type_error_points_at_the_line_of_the_kernel():
    with pytest.raises(CompileError, match=r"(?s)test_tile_compiler.py.*ct\.load\(x, 0, 16\)"):
        specialise(copy, np.zeros((4, 4), "f4"), *arrays(1))


def test_overlapping_arrays_keep_their_own_modes_and_get_other_code():
    x, y = arrays(2)
    apart, overlapping = specialise(copy, x, y), specialise(copy, x, x)
    assert apart.writes == overlapping.writes == (False, True)

    @ct.kernel
    def store_then_load(x, y, z):
        ct.store(y, 0, ct.ones(16, y.dtype))
        ct.store(z, 0, ct.load(x, 0, 16))

    [z] = arrays(1)
    assert len({specialise(store_then_load, x, it, z).digest for it in (x, y)}) == 2


def test_writes_are_followed_through_helpers_slices_branches_and_loops():
    def fill(array):
        ct.scatter(array.slice(0, 2, 8), ct.arange(4, dtype=ct.int32), 1)

    @ct.kernel
    def kernel(read, n, sliced, atomic, either, other, first, second, unused):
        print(ct.gather(read, 0), ct.num_tiles(unused, 0, 4))
        ct.assert_(n > 0)
        fill(sliced)
        ct.atomic_add(atomic, 0, 1)
        ct.store(either if n > 1 else other, 0, ct.load(read, 0, 4))
        target, spare, source = first, second, read
        for _ in range(n):
            target.tiled_view(4).atomic_store_add(0, ct.load(source, 0, 4))
            target, spare, source = spare, target, unused

    x, *rest = arrays(8, np.int32)
    assert specialise(kernel, x, 2, *rest).writes == (False, False, *[True] * 6, False)


def test_nested_arguments_have_a_flat_abi():
    x, y = arrays(2)
    program = specialise(nested, (x, 16), Scaled(y, 2.0))
    assert program.writes == (False, False, True, False)
    assert ", ".join(map(str, program.parameters)) == (
        "const float*, long long, long long, float*, int, int, float"
    )


MODULE = """
import cuda.tile as ct
SCALE = 2
def helper(tile):
    return tile * SCALE
@ct.kernel(occupancy=1, opt_level=3)
def kernel(x):
    ct.assert_(x.shape[0] > 0)
    ct.store(x, 0, helper(ct.load(x, 0, 16, latency=1)))
"""


def digest_of(text, file):
    file.write_text(text)
    return specialise(runpy.run_path(str(file))["kernel"], *arrays(1)).digest


def test_the_digest_ignores_paths_lines_and_the_compiler(tmp_path, monkeypatch):
    first = digest_of(MODULE, tmp_path / "a.py")
    remove_compiler(monkeypatch)
    assert digest_of("\n\n" + MODULE.replace("tile)", "tile,)"), tmp_path / "b.py") == first


@pytest.mark.parametrize(
    "change", [("= 2", "= 3"), (" * ", " + "), ("cy=1,", "cy=2,"), ("=3", "=2"), ("y=1)", "y=2)")]
)
def test_the_digest_covers_globals_helpers_options_and_hints(change, tmp_path):
    changed = digest_of(MODULE.replace(*change), tmp_path / "b.py")
    assert changed != digest_of(MODULE, tmp_path / "a.py")


def test_code_is_specialised_on_alignment_and_strides():
    x, y = np.zeros(64, "f4"), np.zeros(16, "f4")
    views = (x[:16], x[1:17], x[:32:2], x[:17])
    assert len({specialise(copy, view, y).digest for view in views}) == len(views)
    assert specialise(copy, x[16:48], y).digest == specialise(copy, x[:16], y).digest


def parameter_sizes(cubin, symbol):
    """Read the table that the driver takes a kernel's parameters from."""
    [table], (count, names) = (
        struct.unpack_from("Q", cubin, 40),
        struct.unpack_from("HH", cubin, 60),
    )
    sections = [struct.unpack_from("I20xQQ", cubin, table + 64 * i) for i in range(count)]
    [(position, size)] = [
        extent
        for name, *extent in sections
        if cubin.startswith(f".nv.info.{symbol}\0".encode(), sections[names][1] + name)
    ]
    sizes, end = {}, position + size
    while position < end:
        form, attribute, length = struct.unpack_from("BBH", cubin, position)
        if attribute == 0x17:
            ordinal, bits = struct.unpack_from("4xH2xI", cubin, position + 4)
            sizes[ordinal] = bits >> 18
        position += 4 + (length if form == 4 else 0)
    return [sizes[ordinal] for ordinal in range(len(sizes))]


@pytest.mark.parametrize(
    ("kernel", "args"),
    [
        (annotated, ANNOTATED_ARGS),
        (nested, ((*arrays(1), 16), Scaled(*arrays(1), 2.0))),
        (copy, arrays(2, dtypes.tf32)),
        (copy, arrays(1, dtypes.bool_) * 2),
    ],
)
def test_a_cubin_has_the_parameters_that_the_program_lists(kernel, args, tileiras):
    program = specialise(kernel, *args)
    sizes = parameter_sizes(program.cubin("sm_90"), program.symbol)
    assert sizes == [parameter.nbytes for parameter in program.parameters]


def test_cached_and_shipped_code_needs_no_compiler(tileiras, tmp_path, monkeypatch):
    x, y = arrays(2)
    file = specialise(copy, x, y).ship("sm_90", tmp_path / "package")
    remove_compiler(monkeypatch)
    cached = specialise(copy, x, y).cubin("sm_90")
    monkeypatch.setenv("CUDA_OXIDE_CACHE_DIR", str(tmp_path / "elsewhere"))
    assert specialise(copy, x, y).cubin("sm_90", file.parent) == cached
    assert cached.startswith(b"\x7fELF")

    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(CompileError, match="has no compiled code"):
        specialise(copy, x, y).cubin("sm_90", file.parent)


def test_a_missing_compiler_names_the_extra(monkeypatch):
    remove_compiler(monkeypatch)
    with pytest.raises(CompileError, match=r"copy .* sm_90 .* `tile` extra"):
        specialise(copy, *arrays(2)).cubin("sm_90")


def test_a_type_that_the_target_lacks_is_a_compile_error(tileiras):
    with pytest.raises(CompileError, match="float8_e8m0fnu is not supported on sm_90"):
        specialise(copy, *arrays(2, dtypes.f8e8m0fnu)).cubin("sm_90")


def test_a_compiler_that_fails_under_cuda_home_says_so(tileiras, monkeypatch):
    failing = _compile._CompilerBinary("/bin/false", "", "", pass_cuda_home_var=True)
    program = specialise(copy, *arrays(2))
    program.cubin("sm_90")  # cuTile asks the compiler for its version once, and remembers
    replace_compiler(monkeypatch, lambda: failing)
    monkeypatch.setenv("CUDA_HOME", "/another/toolkit")
    with pytest.raises(CompileError, match="Unset CUDA_HOME"):
        program.cubin("sm_999")


def test_code_for_a_changed_global_is_never_cached_as_the_old_code(tileiras):
    settings = {"scale": 2}

    @ct.kernel
    def kernel(x):
        ct.store(x, 0, ct.load(x, 0, 16) * ct.static_eval(settings["scale"]))

    program = specialise(kernel, *arrays(1))
    settings["scale"] = 3
    with pytest.raises(CompileError, match="changed"):
        program.cubin("sm_90")
