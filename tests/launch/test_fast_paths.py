"""The compiled launch path takes the usual arguments itself, and agrees with the full rules."""

import gc
import itertools
import struct
import sys

import cuda.tile as ct
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_arguments import SPELLINGS, echo_for, padded, sent
from test_launch_modes import WHOLE_GRID
from test_tile_kernel import Target, head, put

import cuda_oxide_py as ox
from cuda_oxide_py import dtypes, simulator
from cuda_oxide_py.compiler.tile_specs import ConstantSpec
from cuda_oxide_py.submit import route
from cuda_oxide_py.views.elements import element_bytes

TYPES = {"bool": "?", "char": "i1", "int": "i4", "size_t": "u8", "float": "f4", "double": "f8"}
TYPES |= {"__half": "f2", "__nv_bfloat16": dtypes.bf16, "complex<float>": "c8"}
NUMBERS = [
    *[True, False, np.True_, np.False_, 0, 1, -1, 2, 127, 128, 2**24 + 1, 2**31, 2**53 + 1],
    *[-(2**63), 2**63, 2**64, np.int8(-3), np.int32(0), np.int64(2**40), np.uint64(2**63)],
    *[0.1, -0.0, 1e39, float("inf"), float("-inf"), np.float32(0.1), np.float64(1e300)],
    *[np.float16(0), np.float16(3), dtypes.bf16.type(0), dtypes.bf16.type(-5)],
    *[np.complex64(0), np.complex64(1 - 2j), np.complex128(3j)],
]


@ox.TileKernel
@ct.kernel
def ignore(x, scalar, constant: ct.Constant):
    ct.scatter(x, 0, 1.0)


@ox.TileKernel
@ct.kernel
def put_each(x, values):
    ct.scatter(x, 0, values[0])
    ct.scatter(x, 1, values[-1])


def python_run_by_a_repeat(launch):
    """Every Python function that a launch calls the second time, apart from the driver's part."""
    called = []

    def note(frame, event, _):
        if event == "call" and frame.f_code is not launch.__code__:
            # On the simulator the driver itself is Python, and so is all that it calls.
            while frame.f_back.f_code is not launch.__code__:
                frame = frame.f_back
            if not frame.f_globals["__name__"].startswith(simulator.__name__):
                called.append(frame.f_code.co_name)

    ox.reclaim.drain()
    route.configure("plain")  # Or the repeat could be the one launch that makes a graph.
    launch()
    gc.disable()  # or another test's finalizers could be counted
    sys.setprofile(note)
    try:
        launch()
    finally:
        sys.setprofile(None)
        gc.enable()
        route.configure()
    return called


def test_an_argument_that_needs_the_full_rules_is_seen_to_run_python():
    kernel, out = echo_for("int"), ox.zeros(32, "u1")
    assert "dimensions" in python_run_by_a_repeat(lambda: kernel([1], (1,), (out, 1)))
    one = np.array([1], "i4")
    assert "value_bytes" in python_run_by_a_repeat(lambda: kernel((1,), (1,), (out, one)))


@pytest.mark.parametrize("spelling", TYPES)
def test_a_simt_number_gets_the_bytes_or_the_refusal_of_the_full_rules(spelling):
    for number in NUMBERS:
        try:
            expected = element_bytes(number, np.dtype(TYPES[spelling]))
        except ox.ArgumentError:
            with pytest.raises(ox.ArgumentError):
                sent(spelling, number)
        else:
            assert sent(spelling, number)[0] == padded(expected), repr(number)


def test_a_tile_number_arrives_as_its_one_element_array_does():
    def outcome(*numbers):
        x = ox.zeros(2, "f8")
        try:
            put((1,), (x, *numbers))
        except ox.ArgumentError:
            return None
        return x.to_host().tobytes()

    for number in NUMBERS:
        assert outcome(number, 0) == outcome(np.array(number), 0), repr(number)
        assert outcome(0, number) == outcome(0, np.array(number)), repr(number)
    assert outcome(True, np.int8(-3)) == struct.pack("2d", 1, -3)


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        *[("bool", True), ("bool", np.True_), ("char", 65), ("int", True), ("int", np.int64(1))],
        *[("float", 1), ("float", float("-inf")), ("double", np.float32(1))],
        *[("__half", np.float16(1)), ("__nv_bfloat16", dtypes.bf16.type(1))],
        ("complex<float>", np.complex64(1)),
    ],
    ids=repr,
)
def test_a_usual_simt_number_runs_no_python(spelling, value):
    kernel, out = echo_for(spelling), ox.zeros(32, "u1")
    assert python_run_by_a_repeat(lambda: kernel((1,), (1,), (out, value))) == []


def layouts(dtype):
    grid = ox.zeros((6, 16), dtype)
    return [grid, grid[0], grid[:, :8], grid[0, :3], grid[0, 1:5], grid[:, :3], grid.T, grid[::-1]]


@pytest.mark.filterwarnings("ignore:.*the grid has an axis of 0")
@pytest.mark.parametrize("spelling", [each for each in SPELLINGS if "*" in each or "ox::" in each])
def test_what_a_parameter_took_before_does_not_change_its_verdict(spelling):
    used, out = echo_for(spelling), ox.zeros(32, "u1")

    def verdict(kernel, value, read):
        try:
            kernel((0,), (1,), (out, value), read=read)
        except ox.ArgumentError as error:
            return str(error)

    verdicts = set()
    for dtype in ["f4", "u1", "?", "i8"]:
        views = [*layouts(dtype), ox.zeros((6, 9), dtype)[:, :8], ox.zeros((6, 8), dtype)[:, ::2]]
        # The most lenient come first, so that there is something to remember wrongly.
        options = itertools.product([True, False], [True, False], ["read", "write", None])
        for (cast, strided, mode), read, view in itertools.product(options, [out, ()], views):
            value = ox.arg(view, mode, strided, cast) if cast or strided or mode else view
            expected = verdict(ox.RawKernel._of(used._module, used.name, None), value, read)
            assert verdict(used, value, read) == expected
            verdicts.add(expected)
    assert None in verdicts
    assert len(verdicts) > 1


@pytest.mark.parametrize(
    ("spelling", "given"),
    [
        ("float*", lambda x: ox.arg(x, "read")),
        ("float*", lambda x: ox.arg(x.T, strided=True)),
        ("int*", lambda x: ox.arg(x, cast=True)),
        ("float4*", lambda x: x),
        ("ox::Span<const float4>", lambda x: x),
        ("ox::Rows<const float>", lambda x: x[:, 1:3]),
    ],
)
def test_a_usual_simt_array_runs_no_python(spelling, given):
    kernel, args = echo_for(spelling), (ox.zeros(32, "u1"), given(ox.zeros((4, 4), "f4")))
    assert python_run_by_a_repeat(lambda: kernel((1,), (1,), args, shared_mem=64)) == []


def test_a_repeated_cooperative_launch_runs_no_python_and_is_checked_for_each_context():
    kernel = ox.RawKernel(WHOLE_GRID, "whole_grid", enable_cooperative_groups=True)
    most = kernel.active_blocks(1024) * ox.current_context().sms
    out = ox.zeros(most, "i4")
    assert python_run_by_a_repeat(lambda: kernel((most,), (1024,), (out,))) == []
    assert out.to_host().all()
    with ox.Device(0).create_context(sms=8), pytest.raises(ox.LaunchError, match="resident"):
        kernel((most,), (1024,), (ox.zeros(most, "i4"),))


def test_a_tile_kernel_takes_no_shared_mem():
    with pytest.raises(TypeError, match="shared_mem"):
        ignore((1,), (ox.zeros(1, "f4"), 0, 0), shared_mem=64)


@pytest.mark.parametrize("one", [1, np.int64(1), (np.int32(1), 1)], ids=repr)
def test_a_usual_grid_runs_no_python(one):
    x, kernel = ox.zeros(32, "u1"), echo_for("int")
    assert python_run_by_a_repeat(lambda: kernel(one, one, (x, 1))) == []


@pytest.mark.parametrize(
    ("scalar", "constant"),
    [
        *[(True, True), (np.int32(1), None), (np.float32(1), "text"), (float("-inf"), 0.5)],
        *[(1, ct.float16), (1, ct.PaddingMode.ZERO), (1, np.int64(4)), ((1, 2.0), (4, (8, True)))],
    ],
    ids=repr,
)
def test_a_usual_tile_argument_runs_no_python(scalar, constant):
    x = ox.zeros(1, "f4")
    assert python_run_by_a_repeat(lambda: ignore((1,), (x, scalar, constant))) == []


def test_constants_with_the_same_bits_or_hash_get_code_of_their_own():
    kernel, x = ox.TileKernel(ignore.kernel), ox.zeros(1, "f4")
    constants = [0, False, 0.0, 1, True, 1.0, 5e-324, None, "None", ct.int8, ct.int16]
    for count, constant in enumerate(constants, 1):
        kernel((1,), (x, 0, constant))
        assert len(kernel._programs) == count
    for constant in [*constants, np.int8(1), np.True_, np.float32(1), "".join("None")]:
        kernel((1,), (x, 0, constant))
    assert len(kernel._programs) == len(constants)


def test_two_constants_that_are_first_seen_at_once_are_told_apart(monkeypatch):
    kernel, x = ox.TileKernel(head.kernel), ox.zeros(2, "u8")
    first, second = 2**63 + 1, 2**63 + 2  # too large for a key of their own bits

    def hash_after_another_launch(spec):
        monkeypatch.undo()
        kernel((1,), (x[1:], 1, second))
        return hash(spec)

    monkeypatch.setattr(ConstantSpec, "__hash__", hash_after_another_launch)
    kernel((1,), (x[1:], 1, first))
    assert x.to_host()[1] == first


def test_tuples_of_other_lengths_and_items_are_not_taken_for_the_last():
    x = ox.zeros(2, "f4")
    for values in [(1.0, 2.0), (3.0, 0.0, 4.0), (5.0,), (6.0, (0.0, 0), 7.0)] * 2:
        put_each((1,), (x, values))
        assert_array_equal(x.to_host(), [values[0], values[-1]])
    put_each((1,), (x, (8.0, Target(0, 0), 9.0)))
    assert_array_equal(x.to_host(), [8, 9])
    with pytest.raises(ox.ArgumentError, match=r"\(values\[1\]\): item 0: got the float"):
        put_each((1,), (x, (1.0, [2.0])))
