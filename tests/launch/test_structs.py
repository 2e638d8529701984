"""Structs as tuples, NumPy records and ctypes structures, by value and behind pointers."""

import ctypes
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal
from struct_cases import FIRST_PARAMETERS, STRUCTS, UNLISTED, outline

import cuda_oxide_py as ox
from cuda_oxide_py.compiler import fields, signature
from cuda_oxide_py.testing import hold

module = ox.RawModule(STRUCTS)
MIXED = np.dtype([("n", "i4"), ("s", "f4")])
SWAPPED = np.dtype([("s", "f4"), ("n", "i4")])


def run(name, *args, threads=1, **keywords):
    module.get_function(name)(1, threads, args, **keywords)


def structure(*members, base=ctypes.Structure):
    return type("Made", (base,), {"_fields_": list(members)})


def mixed(value):
    out = ox.empty(1, "f4")
    run("mixed", value, out)
    return out.to_host().item()


def test_the_compiler_gives_every_field_its_type_and_offset():
    context = ox.current_context()
    found = {name: module.get_function(name)._parameters(context)[0] for name in FIRST_PARAMETERS}
    assert {name: outline(each) for name, each in found.items()} == FIRST_PARAMETERS


def test_a_tuple_gives_the_fields_in_order():
    class Axpy(NamedTuple):
        x: object
        y: object
        a: float
        n: int

    x, y, axpy = ox.asarray(ramp(8)), ox.zeros(8, "f4"), module.get_function("axpy")
    for given in (x, y, 2, 8), (x, y, np.float64(0.5), np.int8(8)), Axpy(x, y, 0.5, 8):
        axpy(1, 8, (given,))
    axpy(1, 8, ((None, None, 1.0, 0),))
    assert_array_equal(y.to_host(), 3 * ramp(8))


@pytest.mark.parametrize(
    "weights", [((1, 2), (3, 4)), [[1, 2], [3, 4]], np.array([[1, 2], [3, 4]], "i4")]
)
def test_nested_structs_arrays_vectors_and_spans_are_fields_too(weights):
    out = ox.empty(9, "f4")
    run("outer", ((5, 6, 7.5), weights, (0, 8), True, out))
    assert out[:8].to_host().tolist() == [5, 6, 7.5, 2, 3, 8, 1, 9]


def test_a_packed_struct_has_its_fields_where_the_compiler_put_them():
    out = ox.empty(1, "f4")
    run("packed", (3, 100_000, out))
    assert out.to_host() == 100_003


def test_a_pointer_field_is_tracked_by_its_const(streams):
    a, b, c, _ = streams
    x, y, z = (settled(ramp(8)) for _ in range(3))
    module.get_function("axpy")
    with hold(a):
        run("axpy", (x, y, 1, 8), threads=8, stream=a)
        run("axpy", (x, z, 1, 8), threads=8, stream=b)
        b.synchronize()
        run("axpy", (y, z, 1, 8), threads=8, stream=c)
        del x, y
        assert not c.query()
    assert_array_equal(z.to_host(), 4 * ramp(8))


def test_a_capture_sees_through_tuples_and_structs_with_no_pointers():
    x, y, z = (ox.zeros(8, "f4") for _ in range(3))
    records = ox.DeviceBuffer.from_host(np.zeros(1, MIXED))
    with ox.capture() as graph:
        run("axpy", (x, y, 1, 8))
        run("axpy", (x, z, 1, 8))
        run("mixed", np.zeros((), MIXED), y)
        run("many", records, z)
    assert graph.edges == [(0, 2), (1, 3)]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda x: (x, x, 1), r"got 3 values, but the struct has 4 fields \(const float\*, float"),
        (lambda x: (x, x, 1, 2.5), r"args\[0\]\): field 4 \(int\): got the float 2.5"),
        (lambda x: (x, x, 1, 1 << 40), r"field 4 \(int\): .* int32 holds"),
        (lambda x: (x, ox.zeros(8, "f8"), 1, 8), r"field 2 \(float\*\): .* float32 is needed"),
        (lambda x: (8, x, 1, 8), r"field 1 \(const float\*\): .*no such address"),
        (lambda x: (x[::2], x, 1, 4), r"field 1 .* C-contiguous"),
        (lambda x: [x, x, 1, 8], "got a list, but a NumPy record .* or a tuple of its fields"),
    ],
)
def test_a_wrong_field_is_named(make, cause):
    with pytest.raises(ox.ArgumentError, match=cause):
        run("axpy", make(ox.zeros(8, "f4")))


def test_a_wrong_part_is_named_through_every_level():
    with pytest.raises(ox.ArgumentError, match=r"field 2 .*: item 1: got 1 values, .* 2 of float"):
        run("outer", ((5, 6, 7.5), ((1, 2), (3,)), (0, 8), True, None))


@pytest.mark.parametrize(
    "value",
    [
        (3, 0.5),
        np.array((3, 0.5), MIXED),
        np.array((3, 0.5), MIXED)[()],
        np.array(((3,), [0.5]), [("a", [("b", "u4")]), ("c", "f4", 1)]),
        np.array((3, 0.5), MIXED).view([("n", "i4"), ("bits", "u4")]),
        np.array((3, 0.5), MIXED).view([("raw", "V8")]),
        np.array((3, 0.5), MIXED).view([("raw", "u1", 8)]),
        np.array([(3, 0.5)], MIXED).view("f4"),
        ox.unsafe.Bytes(np.array((3, 0.5), MIXED).tobytes()),
        structure(("n", ctypes.c_int), ("s", ctypes.c_float))(3, 0.5),
        structure(("s", ctypes.c_float), base=structure(("n", ctypes.c_uint)))(3, 0.5),
    ],
    ids=lambda value: repr(value).partition(" at 0x")[0],
)
def test_a_record_that_agrees_passes_and_so_do_bytes_and_integers(value):
    assert mixed(value) == 1.5


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (np.zeros((), SWAPPED), "field 's' is float32 at byte 0, where the struct has int"),
        (np.zeros((), [("n", "i8")]), "field 'n' is int64 at byte 0"),
        (np.zeros((), [("n", "i4"), ("s", "f2", 2)]), "float16 at byte 4, where .* has float"),
        (np.zeros((), [("n", "i2"), ("m", "i2"), ("s", "f4")]), "'n' is int16"),
        (np.zeros((), [("in", [("z", "c8")])]), "'in.z' is float32 at byte 0"),
        (structure(("s", ctypes.c_float), ("n", ctypes.c_int))(), "'s' is float32 at byte 0"),
        (structure(("p", ctypes.POINTER(ctypes.c_int)))(), "'p' is uint64 at byte 0"),
    ],
    ids=lambda value: repr(value).partition(" at 0x")[0],
)
def test_a_record_of_the_right_size_and_the_wrong_layout_is_refused(value, cause):
    with pytest.raises(ox.ArgumentError, match=cause):
        mixed(value)


def test_a_record_may_spell_out_the_padding():
    inner = [("a", "i1"), ("pad", "u1", 3), ("b", "i1"), ("more", "i1"), ("gap", "i2"), ("c", "f8")]
    out = ox.empty(8, "f4")
    run("outer", (np.array((5, 0, 6, 0, 0, 7), inner), np.zeros((2, 2)), (0, 0), False, out))
    assert out[:3].to_host().tolist() == [5, 6, 7]


def test_records_behind_a_pointer_are_checked_too():
    out, host = ox.empty(2, "f4"), np.array([(3, 0.5), (2, 4)], MIXED)
    run("many", ox.DeviceBuffer.from_host(host), out, threads=2)
    assert out.to_host().tolist() == [1.5, 8]
    swapped = ox.DeviceBuffer.from_host(host.view(SWAPPED))
    with pytest.raises(ox.ArgumentError, match=r"'s' is float32 at byte 0.*cast=True"):
        run("many", swapped, out, threads=2)
    for untyped in ox.arg(swapped, cast=True), ox.asarray(host.view("u1")):
        run("many", untyped, out, threads=2)
    longer = ox.DeviceBuffer.zeros(2, [("n", "i4"), ("s", "f4"), ("m", "i4")])
    with pytest.raises(ox.ArgumentError, match=r"\(it has 12 bytes, and the struct 8\)"):
        run("many", longer, out, threads=2)


def test_a_vector_type_still_moves_records_of_another_size():
    host = np.array([(3, 0.5), (2, 4)], MIXED)
    target = ox.DeviceBuffer.zeros(2, MIXED)
    run("move", ox.DeviceBuffer.from_host(host), target)
    assert_array_equal(target.to_host(), host)


def test_a_struct_whose_fields_cannot_be_listed_says_so_and_is_checked_by_size():
    out = ox.empty(1, "f4")
    with pytest.raises(ox.ArgumentError, match=r"cannot list the fields .* constructor"):
        run("built", (out, 3))
    run("built", np.array((out.ptr, 3), [("out", "u8"), ("n", "i8")]), write=out)
    assert out.to_host() == 3
    with pytest.raises(ox.ArgumentError, match="got 4 bytes"):
        run("built", np.int32(1))
    ox.RawKernel(UNLISTED, "bits")(1, 1, (np.int32(5 << 4), (2, 0.0), np.int32(1), out))
    assert out.to_host() == 8


def test_source_that_needs_an_older_standard_says_why_its_struct_takes_no_tuple():
    code = """static_assert(__cplusplus < 201700, "");
    struct Pair { int a, b; };
    extern "C" __global__ void add(Pair p, int* sum) { *sum = p.a + p.b; }"""
    add, total = ox.RawKernel(code, "add", ("-std=c++14",)), ox.empty(1, "i4")
    with pytest.raises(ox.ArgumentError, match=r"cannot list the fields .* as C\+\+17"):
        add(1, 1, ((2, 3), total))
    add(1, 1, (np.array((2, 3), "i4, i4"), total))
    assert total.to_host() == 5


@pytest.mark.sim
def test_a_tuple_passes_beside_curand_and_the_rare_functions():
    code = """#include <curand_kernel.h>
    struct Mixed { int n; float s; };
    extern "C" __global__ void k(Mixed m, float* out) { *out = m.n * m.s + erfinvf(0); }"""
    out = ox.empty(1, "f4")
    ox.RawKernel(code, "k")(1, 1, ((3, 0.5), out))
    assert out.to_host() == 1.5


def test_the_probes_share_no_name_with_the_simulators_headers():
    """They are compiled together, and a clash only shows as a struct with no fields."""
    headers = (Path(ox.__file__).parent / "simulator/simt/include").rglob("*.*")
    probes, simulator = (
        set(re.findall(r"__ox_\w+", text))
        for text in (signature.PRELUDE + fields.prelude(), " ".join(map(Path.read_text, headers)))
    )
    assert probes and simulator and not probes & simulator
