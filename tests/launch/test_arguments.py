"""What each kind of SIMT parameter takes, and how everything else is refused."""

import ctypes
import enum
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import dtypes
from cuda_oxide_py.testing import hold

# One kernel per spelling, which copies the bytes of its parameter out and follows no pointer.
SPELLINGS = [
    *["bool", "char", "unsigned char", "short", "int", "unsigned", "long long", "size_t"],
    *["float", "double", "__half", "__nv_bfloat16", "complex<float>", "Mode", "Pair", "float4"],
    *["__int128", "const float*", "float*", "int*", "unsigned char*", "bool*", "const bool*"],
    *["__half*", "complex<float>*", "void*", "const void*", "char*", "float4*", "float3*", "Pair*"],
    *["Flagged*", "float**", "ox::Span<float>", "ox::Span<const float4>", "ox::Rows<const float>"],
]
SOURCE = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cupy/complex.cuh>
#include <oxide.cuh>
enum class Mode : short { OFF, ON };
struct Pair { int key; float value; };
struct Flagged { int key; bool flag; };
template <class T> __device__ void echo(unsigned char* out, const T& value) {
    for (int i = 0; i < sizeof value; i++) out[i] = ((const unsigned char*)&value)[i];
}
extern "C" {
__global__ void scale(float* x, float by, int n) { if (threadIdx.x < n) x[threadIdx.x] *= by; }
__global__ void stepped(float* x, int step) { x[(int)threadIdx.x * step] += 1; }
__global__ void through(float* const* table) { *table[1] = *table[0]; }
__global__ void by_reference(int& n) {}
__global__ void row_sums(ox::Rows<const float> m, ox::Span<float> sums) {
    sums[threadIdx.x] = 0;
    for (float cell : m[threadIdx.x]) sums[threadIdx.x] += cell;
}
}
""" + "".join(
    f'extern "C" __global__ void echo{i}(unsigned char* out, {spelling} v) {{ echo(out, v); }}\n'
    for i, spelling in enumerate(SPELLINGS)
)
module = ox.RawModule(SOURCE, options=("--device-int128",))

PAIR = np.dtype([("key", "i4"), ("value", "f4")])
FLAGGED = np.dtype([("key", "i4"), ("flag", "?")], align=True)


class Pair(ctypes.Structure):
    _fields_ = (("key", ctypes.c_int), ("value", ctypes.c_float))


class Mode(enum.IntEnum):
    ON = 1


def echo_for(spelling):
    return module.get_function(f"echo{SPELLINGS.index(spelling)}")


def sent(spelling, value, **keywords):
    """The bytes that the kernel gets, padded with zeros to 32, and the launch's other uses."""
    out = ox.zeros(32, "u1")
    with ox.trace() as trace:
        echo_for(spelling)((1,), (1,), (out, value), **keywords)
    [launch] = trace.submissions
    return out.to_host().tobytes(), [(use.end - use.start, use.mode) for use in launch.uses[1:]]


def padded(data):
    return data.ljust(32, b"\0")


def refuse(spelling, value, message, error=ox.ArgumentError, **keywords):
    kernel, out = echo_for(spelling), ox.zeros(32, "u1")
    with ox.trace() as trace, pytest.raises(error, match=message) as caught:
        kernel((1,), (1,), (out, value), **keywords)
    declared = kernel.signature.partition(", ")[2]
    assert str(caught.value).startswith(f"{kernel.name}, parameter 2 ({declared}, args[1]): ")
    assert not trace.submissions
    assert not out.to_host().any()


def array(dtype, n=12):
    return ox.DeviceBuffer.zeros(n, dtype)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (
            lambda x: (x, 2.0),
            r"\(float\*, float, int\) takes 3 arguments; got 2; parameter 3 \(int",
        ),
        (lambda x: (x, 2.0, 4, 4), r"\(float\*, float, int\) takes 3 arguments; got 4"),
        (lambda x: (4, 2.0, x), r", parameter 1 \(float\*.*got the int 4, but a device array"),
        (lambda x: (x, 2.0, x), r", parameter 3 \(int.*got a Tensor .* but a number is needed"),
        (lambda x: x, r": the arguments go in a tuple, such as \(x,\); got Tensor"),
    ],
)
def test_a_wrong_count_or_swapped_arguments_are_refused(args, message):
    """Case 9."""
    x = settled(ramp(4))
    with ox.trace() as trace, pytest.raises(TypeError, match=f"^scale{message}"):
        module.get_function("scale")((1,), (4,), args(x))
    assert not trace.submissions
    module.get_function("scale")((1,), (4,), [x, 2.0, 4])
    assert_array_equal(x.to_host(), 2 * ramp(4))


@pytest.mark.parametrize(
    ("spelling", "value", "expected"),
    [
        *[("float", two, np.float32(2)) for two in (2.0, 2, np.float64(2), np.float16(2))],
        *[("float", two, np.float32(2)) for two in (np.array([[2]]), ctypes.c_double(2))],
        ("float", float("-inf"), np.float32("-inf")),
        ("float", float("nan"), np.float32("nan")),
        ("float", 1e-60, np.float32(0)),
        ("double", np.float32(0.1), np.float64(np.float32(0.1))),
        ("double", 2**70, np.float64(2**70)),
        ("__half", 0.1, np.float16(0.1)),
        ("__nv_bfloat16", 3, dtypes.bf16.type(3)),
        ("complex<float>", 1 - 2j, np.complex64(1 - 2j)),
        ("complex<float>", 3, np.complex64(3)),
        ("bool", 1, np.True_),
        ("char", 65, np.int8(65)),
        ("int", True, np.int32(1)),
        ("int", np.uint64(7), np.int32(7)),
        ("int", ox.unsafe.Bytes(b"abcd"), np.bytes_(b"abcd")),
        ("size_t", ox.unsafe.pointer(64), np.uint64(64)),
        ("Mode", Mode.ON, np.int16(1)),
        ("__int128", -(2**64), np.array([0, -1], "i8")),
        ("float4", np.arange(4, dtype="f4"), np.arange(4, dtype="f4")),
        ("float4", np.arange(8, dtype="f4")[::2], np.array([0, 2, 4, 6], "f4")),
        *[
            ("Pair", pair, np.array((1, 0.5), PAIR))
            for pair in (
                np.array([(1, 0.5)], PAIR),
                np.array([(1, 0.5)], PAIR)[0],
                Pair(1, 0.5),
                ox.unsafe.Bytes(struct.pack("if", 1, 0.5)),
            )
        ],
    ],
)
def test_a_value_is_converted_to_the_declared_type(spelling, value, expected):
    """Case 10."""
    assert sent(spelling, value) == (padded(expected.tobytes()), [])


INTEGERS = {"char": "i1", "unsigned char": "u1", "short": "i2", "int": "i4", "unsigned": "u4"}
INTEGERS |= {"long long": "i8", "size_t": "u8"}


@pytest.mark.parametrize("spelling", INTEGERS)
def test_an_integer_takes_exactly_its_range(spelling):
    """Case 10."""
    dtype = np.dtype(INTEGERS[spelling])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    for number in low, high, dtype.type(high):
        assert sent(spelling, number)[0] == padded(dtype.type(number).tobytes())
    for number in low - 1, high + 1:
        refuse(spelling, number, f"got {number}, but {dtype} holds {low} to {high}")


@given(st.floats(-3.4e38, 3.4e38))
def test_a_python_float_rounds_as_numpy_rounds(number):
    assert sent("float", number)[0] == padded(np.float32(number).tobytes())


@pytest.mark.parametrize(
    ("spelling", "value", "message"),
    [
        ("int", 2.0, "got the float 2.0, but an integer is needed"),
        ("int", np.float32(2), "got the float32 2.0, but an integer is needed"),
        ("int", np.uint32(2**31), "got 2147483648, but int32 holds"),
        ("int", 10**5000, "got an integer of 16610 bits"),
        ("int", None, "got None, but a number is needed"),
        ("int", "7", "got a str, but a number is needed"),
        ("int", np.arange(2), r"got a host \(NumPy\) array .* but a number is needed"),
        ("int", ox.unsafe.Bytes(b"ab"), "got 2 bytes .* but 4 are needed"),
        ("bool", 2, "got 2, but bool holds 0 to 1"),
        ("float", 1e39, r"got 1e\+39, which is out of range for float32"),
        ("float", 1j, "got the complex 1j, but a real number is needed"),
        ("__half", 70000, "got 70000, which is out of range for float16"),
        ("__int128", 2**127, "which __int128 cannot hold"),
        ("Pair", [1, 0.5], "got a list, but a NumPy record .* of 8 bytes is needed"),
        ("Pair", np.zeros(3, "f4"), "got 12 bytes .* but 8 are needed"),
        ("Pair", np.array([None]), "but a NumPy record"),
        ("float*", ramp(), r"got a host \(NumPy\) array .* upload it with ox.asarray"),
        ("float*", [1.0], "got a list, but a device array is needed"),
        ("float*", 7, "the device can reach no such address"),
        ("float*", -8, "the device can reach no such address"),
        ("float*", True, "a device array is needed"),
        ("ox::Span<float>", ox.unsafe.pointer(64), "but a device array is needed"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_a_value_that_does_not_fit_is_refused(spelling, value, message):
    refuse(spelling, value, message)


@pytest.mark.parametrize(
    ("spelling", "elements"),
    [
        ("float*", ["f4", dtypes.tf32, ("f4", 3)]),
        ("const float*", ["f4"]),
        ("int*", ["i4", "u4"]),
        ("unsigned char*", ["u1", "i1", dtypes.f8e4m3fn, dtypes.f4e2m1fnx2]),
        ("bool*", ["?"]),
        ("__half*", ["f2"]),
        ("complex<float>*", ["c8"]),
        ("void*", ["f8", "u1", PAIR]),
        ("const void*", ["?", FLAGGED]),
        ("char*", ["f4", PAIR]),
        ("float4*", ["f4", "c8"]),
        ("float3*", ["f4", "f4,f4,f4"]),
        ("Pair*", [PAIR, "i8"]),
        ("Flagged*", [FLAGGED]),
    ],
)
def test_a_pointer_takes_its_arrays_as_a_read_if_const_and_else_a_write(spelling, elements):
    mode = "read" if spelling.startswith("const") else "write"
    for x in map(array, elements):
        assert sent(spelling, x) == (padded(struct.pack("Q", x.ptr)), [(x.nbytes, mode)])


@pytest.mark.parametrize(
    ("spelling", "good", "bad", "message"),
    [
        ("float*", "f4", lambda: array("f8"), "float64 .* an array of float32 is needed; ox.arg"),
        ("float*", "f4", lambda: array("i4"), "int32 .* an array of float32 is needed"),
        ("int*", "i4", lambda: array("i8"), "int64 .* an array of int32 is needed"),
        ("__half*", "f2", lambda: array(dtypes.bf16), "an array of float16 is needed"),
        ("bool*", "?", lambda: array("u1"), "uint8 .* an array of bool is needed"),
        ("bool*", "?", lambda: ox.arg(array("u1"), cast=True), "an array of bool is needed"),
        ("void*", "u1", lambda: array("?"), "could leave a bool that is neither 0 nor 1"),
        ("char*", "u1", lambda: array(FLAGGED), "could leave a bool"),
        ("unsigned char*", "u1", lambda: array("?"), "could leave a bool"),
        ("int*", "i4", lambda: ox.arg(array("?"), cast=True), "could leave a bool"),
        ("float4*", "f4", lambda: array("f4")[:6], "24 bytes, .* into elements of 16"),
        ("float4*", "f4", lambda: array("f4")[1:5], "address 0x.*4, but one aligned to 16"),
        ("ox::Span<const float4>", "f4", lambda: array("f4")[:6], "elements of 16"),
        ("ox::Span<float>", "f4", lambda: ox.arg(array("f4")[::2], strided=True), "is needed$"),
    ],
)
def test_a_wrong_array_is_refused_even_after_a_right_one(spelling, good, bad, message):
    """Case 10."""
    sent(spelling, array(good))
    refuse(spelling, bad(), message)


@pytest.mark.parametrize(
    "view", [lambda m: m.T, lambda m: m[:, 1], lambda m: m[:, :2], lambda m: m[0, ::-1]]
)
def test_a_view_with_gaps_or_another_order_is_never_taken_for_contiguous(view):
    """Case 11."""
    matrix = ox.zeros((4, 4), "f4")
    sent("float*", matrix[1:3])
    refuse("float*", view(matrix), r"strides \(.*C-contiguous .* ox.arg\(array, strided=True\)")


def test_a_kernel_that_is_told_the_strides_works_on_the_view_with_no_copy():
    """Case 11."""
    matrix = settled(np.zeros((4, 3), "f4"))
    with ox.trace() as trace:
        for view, step in (matrix[:, 1], 3), (matrix[::-1, 2], -3):
            module.get_function("stepped")((1,), (4,), (ox.arg(view, strided=True), step))
    assert [each.kind for each in trace.submissions] == ["launch"] * 2
    assert_array_equal(matrix.to_host(), [[0, 1, 1]] * 4)


def test_an_override_lasts_for_one_call():
    x = array("i4")
    assert sent("float*", ox.arg(x, "read", cast=True))[1] == [(48, "read")]
    refuse("float*", x, "an array of float32 is needed")
    assert sent("const float*", ox.arg(array("f4"), "write"))[1] == [(48, "write")]
    assert sent("void*", ox.arg(array("?"), "read"))[1] == [(12, "read")]
    refuse("void*", array("?"), "could leave a bool")
    with pytest.raises(ox.ArgumentError, match='mode must be "read", "write", "atomic" or None'):
        ox.arg(x, "r")


@pytest.mark.parametrize("spelling", ["float*", "float**", "ox::Span<float>"])
def test_none_is_null_and_uses_nothing(spelling):
    assert sent(spelling, None) == sent(spelling, ox.arg(None, "read")) == (bytes(32), [])


def test_an_empty_array_uses_nothing():
    assert sent("float4*", array("f4")[1:1])[1] == []


def test_a_closed_or_read_only_view_is_refused_at_its_parameter():
    x = array("f4")
    with ox.borrow(x) as shared:
        sent("const float*", shared)
        refuse("float*", shared, "cannot write through a read-only view", ox.BorrowError)
    x.close()
    refuse("float*", x, "has been closed", ox.ClosedError)


def test_an_unsafe_pointer_is_tracked_only_if_its_array_is_named():
    x, y = array("f4"), array("f4", 2)
    pointer = ox.unsafe.pointer(x.ptr)
    assert sent("int*", pointer) == (padded(struct.pack("Q", x.ptr)), [])
    assert sent("int*", pointer, read=y, write=[x])[1] == [(8, "read"), (48, "write")]


def test_a_memory_pointer_is_a_use_to_the_end_of_its_allocation():
    pytest.importorskip("cupy")
    x = array("f4", 128)
    address, uses = sent("const float*", x.storage.memptr + 16)
    assert (address, uses) == (padded(struct.pack("Q", x.ptr + 16)), [(496, "read")])


def test_a_cupy_array_goes_through_the_same_checks():
    pytest.importorskip("cupy")
    x = ox.zeros((4, 4), "f4")
    theirs = x.to_cupy()
    assert sent("float*", theirs[1]) == (padded(struct.pack("Q", x.ptr + 16)), [(16, "write")])
    refuse("float*", theirs.T, "C-contiguous")
    refuse("int*", theirs, "an array of int32 is needed")


def test_a_table_of_pointers_must_be_told_what_they_reach():
    table = array("u8", 2)
    sent("float**", table, write=[array("f4")])
    refuse("float**", table, r"cannot see what these pointers reach.*read=\[a, b\], write=\[c\]")
    refuse("float**", array("f8"), "an array of 64-bit integers is needed", read=table)
    with ox.unsafe.untracked():
        assert sent("float**", table)[1] == []


@pytest.mark.parametrize("form", ["call", "prepare", "launch", "op"])
def test_named_memory_is_ordered_and_kept_in_every_form_of_launch(streams, form):
    a, b, c, _ = streams
    kernel, config = module.get_function("through"), ox.LaunchConfig(1, 1)
    source, target, result = (settled(np.zeros(1, "f4")) for _ in range(3))
    args = (settled(np.array([source.ptr, target.ptr], "u8")),)
    named = {"read": [source], "write": target}
    launch = {
        "call": lambda: kernel((1,), (1,), args, stream=b, **named),
        "prepare": lambda: kernel.prepare(config, **named)(args, b),
        "launch": lambda: kernel.prepare(config)(args, b, **named),
        "op": lambda: kernel.prepare(config).op(args, **named).submit(b),
    }[form]
    with hold(a):
        source.fill(5, stream=a)
        launch()
        source.close()
        result.copy_from(target, stream=c)
        assert not (b.query() or c.query())
    assert result.to_host() == 5


def test_memory_named_by_a_generator_counts_in_every_run():
    kernel, config = echo_for("int"), ox.LaunchConfig(1, 1)
    args, x, y = (settled(np.zeros(32, "u1")), 0), settled(ramp(2)), settled(ramp(3))
    launch = kernel.prepare(config, read=iter([x]), write=iter([y]))
    op = kernel.prepare(config).op(args, read=iter([x]), write=iter([y]))
    with ox.trace() as trace:
        for _ in range(2):
            launch(args)
            op.sync()
    named = [[(use.end, use.mode) for use in each.uses[1:]] for each in trace.submissions]
    assert named == [[(8, "read"), (12, "write")]] * 4


def test_either_kind_of_kernel_can_name_memory_but_only_device_memory(kind):
    x, y = settled(ramp()), settled(ramp())
    with ox.trace() as trace:
        kind.affine(x, 1, 1, write=y[:1])
        with pytest.raises(ox.ArgumentError, match=r"affine: read=: got a host \(NumPy\) array"):
            kind.affine(x, 1, 1, read=[y, ramp()])
    [launch] = trace.submissions
    assert [(use.end, use.mode) for use in launch.uses] == [(4 * N, "write"), (4, "write")]


def test_a_span_and_rows_carry_the_views_own_extent():
    x = ox.zeros((4, 8), "f4")
    assert sent("ox::Span<float>", x[1:3]) == (
        padded(struct.pack("Qq", x.ptr + 32, 16)),
        [(64, "write")],
    )
    assert sent("ox::Span<const float4>", x)[0] == padded(struct.pack("Qq", x.ptr, 8))
    rows = "ox::Rows<const float>"
    assert sent(rows, x[1::2, 2:5])[0] == struct.pack("Q3q", x.ptr + 40, 2, 3, 16)
    assert sent(rows, x[::-1])[0] == struct.pack("Q3q", x.ptr + 96, 4, 8, -8)
    for view in x.T, x[0], x[:, ::2]:
        refuse(rows, view, "two axes are needed, with no gaps inside a row")


def test_rows_index_a_rectangle_of_a_matrix():
    host, sums = ramp(32).reshape(4, 8), ox.empty(3, "f4")
    module.get_function("row_sums")((1,), (3,), (ox.asarray(host)[1:, 2:5], sums))
    assert_array_equal(sums.to_host(), host[1:, 2:5].sum(axis=1))
