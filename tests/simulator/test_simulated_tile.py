"""The Tile interpreter against NumPy and exact arithmetic. It runs on the host on every machine."""

import dataclasses
from fractions import Fraction

import cuda.tile as ct
import numpy as np
import pytest
from tile_support import pack, run, specialise

from cuda_oxide_py import dtypes
from cuda_oxide_py.driver.code import Geometry
from cuda_oxide_py.errors import CompileError
from cuda_oxide_py.simulator.arena import arena, as_bytes
from cuda_oxide_py.simulator.function import Fault
from cuda_oxide_py.simulator.tile import load_program

ONE_BLOCK = Geometry((1, 1, 1), (1, 1, 1))
Mode = ct.RoundingMode


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def apply(function, *inputs, out=None):
    """Run `function` on one tile per input."""
    result, size = np.zeros(len(inputs[0]), out or inputs[0].dtype), len(inputs[0])

    @ct.kernel
    def kernel(inputs, result):
        tiles = tuple(ct.load(x, 0, size) for x in ct.static_iter(inputs))
        ct.store(result, 0, function(*tiles))

    run(kernel, (1,), inputs, result)
    return result


def multiply_add(a, b, c):
    return a * b + c


@ct.kernel
def copy(x, y):
    ct.store(y, ct.bid(0), ct.load(x, ct.bid(0), 8))


def test_softmax_runs_on_a_strided_view(rng):
    @ct.kernel
    def softmax(x, y, ROWS: ct.Constant[int], COLS: ct.Constant[int]):
        t = ct.load(x, (ct.bid(0), 0), (ROWS, COLS), padding_mode=ct.PaddingMode.NEG_INF)
        e = ct.exp(t - ct.max(t, axis=1, keepdims=True))
        ct.store(y, (ct.bid(0), 0), e / ct.sum(e, axis=1, keepdims=True))

    x, frame = rng.normal(size=(7, 5)).astype("f4").T, np.zeros((7, 16), "f4")
    expected = frame.copy()
    expected[1:6, 1:15:2] = np.exp(x) / np.exp(x).sum(axis=1, keepdims=True)
    run(softmax, (3,), x, frame[1:6, 1:15:2], 2, 8)
    np.testing.assert_allclose(frame, expected, rtol=1e-6)


@pytest.mark.parametrize(("dtype", "acc"), [("f2", "f4"), (dtypes.bf16, "f4"), ("i1", "i4")])
def test_a_looped_matrix_product_is_right_at_ragged_edges(dtype, acc, rng):
    @ct.kernel
    def matmul(a, b, c):
        total, zero = ct.zeros((8, 8), c.dtype), ct.PaddingMode.ZERO
        for k in range(ct.num_tiles(a, 1, (8, 4))):
            left = ct.load(a, (ct.bid(0), k), (8, 4), padding_mode=zero)
            total = ct.mma(left, ct.load(b, (k, ct.bid(1)), (4, 8), padding_mode=zero), total)
        ct.store(c, (ct.bid(0), ct.bid(1)), total)

    a, b = rng.integers(-99, 99, (11, 10)), rng.integers(-99, 99, (10, 19))
    c = np.zeros((11, 19), acc)
    run(matmul, (2, 3), a.astype(dtype), b.astype(dtype), c)
    np.testing.assert_array_equal(c, a @ b)


def test_a_load_permutes_axes_as_transpose_does():
    @ct.kernel
    def kernel(x, y):
        ct.store(y, (0, 0, 0), ct.load(x, (0, 0, 0), (4, 8, 2), order=(1, 2, 0)))

    x, y = np.arange(64).reshape(2, 4, 8), np.zeros((4, 8, 2), int)
    run(kernel, (1,), x, y)
    np.testing.assert_array_equal(y, x.transpose(1, 2, 0))


def test_loops_break_continue_swap_and_return():
    def walk(n):
        a, b, steps = 0, 1, 0
        while True:
            if n == 1:
                break
            n, steps = (n // 2 if n % 2 == 0 else 3 * n + 1), steps + 1
        for i in range(1, steps, 2):
            if i == 3:
                continue
            if i > 12:
                break
            a, b = b, a + b
        return 1000 * a + steps

    @ct.kernel
    def kernel(y):
        if ct.bid(0) == 0:
            return
        ct.scatter(y, ct.bid(0), walk(ct.bid(0)))

    y = np.full(12, -1, "i4")
    run(kernel, (12,), y)
    assert y.tolist() == [-1, *map(walk, range(1, 12))]


def test_an_array_chosen_at_run_time_is_the_one_written():
    @ct.kernel
    def kernel(x, y: ct.IndexedWithInt64, z, first, value: ct.ScalarInt64):
        ct.store(x if first else z, (), value + ct.load(y, 1, ()))

    x, z = np.zeros((), "i8"), np.zeros((), "i8")
    run(kernel, (1,), x, np.arange(2), z, False, 2**40)
    assert (x, z) == (0, 2**40 + 1)


def test_integers_wrap_and_divide_as_python_does():
    a, b = np.array([7, -7, 7, -7], "i1"), np.array([2, 2, -2, -2], "i1")
    assert apply(multiply_add, a, np.full(4, 50, "i1"), b).tolist() == [96, -92, 92, -96]
    assert apply(ct.floordiv, a, b).tolist() == [3, -4, -4, 3]
    assert apply(ct.mod, a, b).tolist() == [1, 1, -1, -1]
    assert apply(ct.cdiv, a, b).tolist() == [4, -3, -3, 4]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_a_fused_multiply_add_rounds_once(dtype, rng):
    a, b = rng.uniform(1, 2, (2, 64)).astype(dtype)
    c = -(a * b)
    exact = [Fraction(x) * Fraction(y) + Fraction(z) for x, y, z in np.array([a, b, c]).T.tolist()]
    assert any(exact)
    assert apply(multiply_add, a, b, c).tolist() == exact


def test_a_fused_multiply_add_sees_an_addend_too_small_for_float64():
    a = np.full(2, 1 + 2**-12, "f4")  # its square is half way between two float32 values
    result = apply(multiply_add, a, a, np.array([2**-100, -(2**-100)], "f4"))
    assert result.tolist() == [1 + 2**-11 + 2**-23, 1 + 2**-11]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (Mode.RN, [1, -1, 1, np.inf]),
        (Mode.RZ, [1, -1, 1 - 2**-24, np.finfo("f4").max]),
        (Mode.RM, [1, -1 - 2**-23, 1 - 2**-24, np.finfo("f4").max]),
        (Mode.RP, [1 + 2**-23, -1, 1, np.inf]),
    ],
)
def test_addition_honours_its_rounding_mode(mode, expected):
    def add(a, b):
        return ct.add(a, b, rounding_mode=mode)

    a, b = np.array([[1, -1, 1, 3e38], [1e-30, -1e-30, -1e-30, 3e38]], "f4")
    assert apply(add, a, b).tolist() == expected


def test_subnormals_are_flushed_only_on_request():
    def double(x):
        return ct.add(x, x, flush_to_zero=True)

    x = np.array([1e-40, 1], "f4")
    assert apply(double, x).tolist() == [0, 2]
    assert apply(ct.add, x, x)[0] == 2 * x[0]


@pytest.mark.parametrize("name", ["bf16", "tf32", "f8e4m3fn", "f8e5m2", "f8e5m3fnu"])
def test_narrow_floats_convert_as_the_host_does(name, rng):
    dtype, x = getattr(dtypes, name), np.exp2(rng.uniform(-20, 8, 256)).astype("f4")

    @ct.kernel
    def convert(x, y):
        ct.store(y, 0, ct.load(x, 0, 256).astype(y.dtype))

    narrow, back = np.zeros(256, dtype), np.zeros(256, "f4")
    run(convert, (1,), x, narrow)
    run(convert, (1,), narrow, back)
    assert narrow.tobytes() == dtypes.from_floats(x, dtype).tobytes()
    np.testing.assert_array_equal(back, dtypes.to_floats(narrow))


def test_conversion_to_eight_bits_saturates():
    def convert(x):
        return x.astype(ct.float8_e4m3fn)

    x = np.array([1e6, -1e6], "f4")
    result = apply(convert, x, out=dtypes.f8e4m3fn)
    assert result.tolist() == [448, -448]


def test_packed_four_bit_floats_hold_the_first_value_in_the_low_nibble():
    @ct.kernel
    def kernel(packed, y):
        values = ct.unpack_from_bytes(ct.load(packed, 0, 2), ct.float4_e2m1fn).astype(ct.float32)
        ct.store(y, 0, values)
        ct.store(packed, 0, ct.pack_to_bytes((-values).astype(ct.float4_e2m1fn)))

    values, y = np.array([0.5, -6, 3, 1]), np.zeros(4, "f4")
    packed = dtypes.from_floats(values, dtypes.f4e2m1fnx2)
    run(kernel, (1,), packed.view("u1"), y)
    assert y.tolist() == values.tolist() == (-dtypes.to_floats(packed)).tolist()


def test_scans_and_index_reductions_work_along_any_axis(rng):
    @ct.kernel
    def kernel(x, sums, places):
        tile = ct.load(x, (0, 0, 0), (2, 8, 4))
        ct.store(sums, (0, 0, 0), ct.cumsum(tile, 1, reverse=True))
        ct.store(places, (0, 0), ct.argmax(tile, 1))

    x = rng.integers(0, 4, (2, 8, 4), "i4")
    sums, places = np.zeros_like(x), np.zeros((2, 4), "i4")
    run(kernel, (1,), x, sums, places)
    np.testing.assert_array_equal(sums, x[:, ::-1].cumsum(1)[:, ::-1])
    np.testing.assert_array_equal(places, x.argmax(1))


def test_a_scan_keeps_its_operands_in_order_and_may_reshape_them():
    def last_nonzero(a, b):
        return ct.where(b.reshape((1,)) != 0, b, a).reshape(())

    def fill(x):
        return ct.scan(x, 0, last_nonzero, 0)

    x = np.array([0, 3, 0, 0, 5, 1, 0, 2], "i4")
    assert apply(fill, x).tolist() == [0, 3, 3, 3, 5, 1, 1, 2]


def test_atomics_on_one_element_all_count(rng):
    @ct.kernel
    def histogram(x, counts, tickets):
        ct.store(tickets, ct.bid(0), ct.atomic_add(counts, ct.load(x, ct.bid(0), 16), 1))

    x, counts, tickets = rng.integers(0, 6, 64, "i4"), np.zeros(4, "i4"), np.zeros(64, "i4")
    run(histogram, (4,), x, counts, tickets)
    assert counts.tolist() == np.bincount(x)[:4].tolist()
    assert sorted(tickets[x == 2]) == list(range(counts[2]))


def test_a_gather_pads_the_lanes_that_miss():
    @ct.kernel
    def kernel(x, index, y):
        ct.store(y, 0, ct.gather(x, ct.load(index, 0, 4), padding_value=-1))

    y = np.zeros(4, "f4")
    for index, expected in [([2, -1, 3, 0], [2, -1, -1, 0]), ([9] * 4, [-1] * 4)]:
        run(kernel, (1,), np.arange(3, dtype="f4"), np.array(index, "i4"), y)
        assert y.tolist() == expected


def test_undetermined_padding_is_poison():
    y = np.zeros(8, "u1")
    run(copy, (1,), np.ones(6, "u1"), y)
    assert y.tolist() == [1] * 6 + [0xCD] * 2


@pytest.mark.parametrize("index", [8, -1, 2**40, -(2**62)])
def test_an_unchecked_scatter_out_of_bounds_faults_and_writes_nothing(index):
    @ct.kernel
    def wild(x, index: ct.ScalarInt64):
        ct.scatter(x, ct.full(1, index, ct.int64), 1, check_bounds=False)

    whole = np.zeros(24, "i1")
    with pytest.raises(Fault, match=r"wild, .* out of bounds for x, .*test_simulated_tile.py:\d+"):
        run(wild, (1,), whole[8:16], index)
    assert not whole.any()


def test_a_tile_wholly_outside_its_array_faults():
    with pytest.raises(Fault, match=r"copy, block \(1, 0, 0\): a tile is out of bounds"):
        run(copy, (2,), np.zeros(8), np.zeros(8))


def test_an_unchecked_tile_that_crosses_the_edge_faults():
    @ct.kernel
    def unchecked(x):
        ct.store(x, 0, ct.ones(8, x.dtype), check_bounds=False)

    run(unchecked, (1,), np.zeros(8))
    with pytest.raises(Fault, match=r"unchecked, .* out of bounds"):
        run(unchecked, (1,), np.zeros(7))


def test_an_array_that_was_freed_faults():
    address = arena().reserve(32)
    arena().set_valid(address, 32, True)
    x, y = np.ones(8, "f4"), as_bytes(address, 32).view("f4")
    run(copy, (1,), x, y)
    assert y.tolist() == x.tolist()
    arena().release(address, 32)
    with pytest.raises(Fault, match=r"copy, array y: .* already freed"):
        run(copy, (1,), x, y)


@pytest.mark.parametrize("view", [slice(1, 17), slice(0, 32, 2), slice(0, 15)])
def test_an_array_that_the_program_was_not_specialised_for_faults(view):
    x, y = np.zeros(32, "f4"), np.zeros(16, "f4")
    program = specialise(copy, x, y)
    with pytest.raises(Fault, match=r"copy, array x: .* do not fit"):
        load_program(program).run(ONE_BLOCK, pack(program, (x[view], y)))


def test_a_failed_assertion_faults_with_its_message():
    @ct.kernel
    def guarded(x):
        ct.assert_(ct.load(x, ct.bid(0), 2) < 3, "too large")

    with pytest.raises(Fault, match=r"guarded, block \(1, 0, 0\): .*\.py:\d+: too large"):
        run(guarded, (2,), np.arange(4))


def test_what_cannot_run_is_refused_by_name_at_load():
    @ct.kernel
    def directed(x):
        ct.store(x, 0, ct.sqrt(ct.load(x, 0, 4), rounding_mode=Mode.RZ))

    program = specialise(directed, np.zeros(4))
    with pytest.raises(CompileError, match=r"directed: .* float64 sqrt with RoundingMode.RZ, at "):
        load_program(program)

    unknown = dataclasses.replace(program.body.ops[-1], code="multimem_store")
    program.body = dataclasses.replace(program.body, ops=(unknown,))
    with pytest.raises(CompileError, match="the Tile operation multimem_store"):
        load_program(program)
