"""The three contracts, what each operation asks of them, and the scalar wrappers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import dtypes
from cuda_oxide_py.dtypes import from_floats, to_floats

WRAPPERS = ["bf16", "tf32", "f8e4m3fn", "f8e5m2", "f8e8m0fnu", "f8e5m3fnu", "f4e2m1fnx2"]
POINT = np.dtype([("x", "f4"), ("y", "f4")], align=True)
FLAGGED = np.dtype([("id", "i2"), ("inner", [("flags", "?", (2,))])], align=True)

# The element, and whether it is DeviceCopy, DType and AnyBitPattern.
CONTRACTS = [
    *((each, True, True, True) for each in ("i1", "u2", "q", "f2", "f4", "f8", "c8", "c16")),
    *((getattr(dtypes, name), True, True, True) for name in WRAPPERS),
    ("?", True, True, False),
    (POINT, True, False, True),
    (("f4", (2, 3)), True, False, True),
    ("V12", True, False, True),
    (FLAGGED, True, False, False),
    (("?", (4,)), True, False, False),
    *((each, False, False, False) for each in ("O", "U3", "S3", "M8[s]", ">f4", "g", "V0")),
    ([("x", "f4"), ("name", "O")], False, False, False),
    ("no such type", False, False, False),
    (None, False, False, False),
]


def accepts(error, call, *args):
    try:
        call(*args)
    except error:
        return False
    return True


def finite_values(dtype):
    """Every finite value that is not negative, in the order of the codes."""
    codes = {"tf32": np.arange(0, 1 << 31, 1 << 13, "u4"), "bf16": np.arange(1 << 15, dtype="u2")}
    default = np.arange(256 if dtypes.name(dtype).endswith("u") else 128, dtype="u1")
    values = to_floats(codes.get(dtypes.name(dtype), default).view(dtype))
    return values[np.isfinite(values)].astype("f8")


@pytest.mark.parametrize(("dtype", "copy", "element", "any_bits"), CONTRACTS, ids=str)
def test_each_operation_takes_exactly_the_types_of_its_bound(dtype, copy, element, any_bits):
    assert dtypes.is_device_copy(dtype) == copy
    assert dtypes.is_dtype(dtype) == element
    assert dtypes.is_any_bit_pattern(dtype) == any_bits
    for make in ox.DeviceBuffer.empty, ox.DeviceBuffer.zeros, ox.PinnedHostBuffer:
        assert accepts(ox.ArgumentError, make, 2, dtype) == copy
    for make in ox.empty, ox.zeros:
        assert accepts(ox.ArgumentError, make, 2, dtype) == element
    raw = ox.DeviceBuffer.zeros(48, "u1")
    assert accepts(ox.CastError, raw.cast_chunks, dtype) == any_bits
    assert accepts(ox.CastError, raw.tensor().reinterpret, dtype) == (any_bits and element)
    if copy:
        buffer = ox.DeviceBuffer.zeros(2, dtype)
        assert accepts(ox.CastError, buffer.cast_chunks, "u1") == any_bits
        assert accepts(ox.CastError, buffer.cast_elem, dtype) == any_bits
        assert accepts(ox.ArgumentError, buffer.tensor) == element


@pytest.mark.parametrize(
    ("name", "value", "bits"),
    [
        ("bf16", -1.5, 0xBFC0),
        ("tf32", 1 + 2**-10, 0x3F802000),
        ("f8e4m3fn", 448, 0x7E),
        ("f8e5m2", 57344, 0x7B),
        ("f8e8m0fnu", 1, 127),
        ("f8e8m0fnu", 2.0**-127, 0),
        ("f8e5m3fnu", 1, 15 << 3),
        ("f8e5m3fnu", 2.0**-17, 1),
        ("f8e5m3fnu", 114688, 0xFE),
    ],
)
def test_wrappers_have_the_hardwares_encoding(name, value, bits):
    dtype = getattr(dtypes, name)
    assert from_floats(value, dtype).view(f"u{dtype.itemsize}") == bits
    assert to_floats(np.array(bits, f"u{dtype.itemsize}").view(dtype)) == value
    assert ox.full(1, value, dtype).reinterpret(f"u{dtype.itemsize}").to_host() == bits


@pytest.mark.parametrize("name", ["bf16", "tf32", "f8e4m3fn", "f8e5m2", "f8e5m3fnu"])
def test_rounding_is_to_nearest_with_ties_to_even(name):
    dtype = getattr(dtypes, name)
    values = finite_values(dtype)
    low, high = values[:-1], values[1:]
    ties = (low + high) / 2
    for given, expected in (
        (values, values),
        (ties, np.where(np.arange(len(ties)) % 2, high, low)),
        (np.nextafter(ties, 0), low),
        (np.nextafter(ties, np.inf), high),
    ):
        assert_array_equal(to_floats(from_floats(given, dtype)), expected)
    assert np.isnan(to_floats(from_floats([np.nan], dtype)))
    assert not np.isfinite(to_floats(from_floats([1e300, np.inf], dtype))).any()


def test_fp4_packs_pairs_with_the_first_in_the_low_nibble():
    packed = from_floats([[0.5, 6], [-1, 0]], dtypes.f4e2m1fnx2)
    assert_array_equal(packed.view("u1"), [[0x71], [0x0A]])
    x = ox.asarray([[0.5, 6], [-1, 0]], dtypes.f4e2m1fnx2)
    assert (x.shape, x.size, x.nbytes) == ((2, 1), 2, 2)
    assert_array_equal(to_floats(x.to_host()), [[0.5, 6], [-1, 0]])
    assert_array_equal(to_floats(x.fill(1.5).to_host()), np.full((2, 2), 1.5))


@pytest.mark.parametrize(
    ("values", "dtype", "cause"),
    [
        ([1, 2, 3], dtypes.f4e2m1fnx2, "must be even"),
        ([1, np.nan], dtypes.f4e2m1fnx2, "no NaN"),
        ([1j], dtypes.bf16, "real numbers"),
        ([1], "i4", "floating-point"),
    ],
)
def test_a_conversion_with_no_answer_is_refused(values, dtype, cause):
    with pytest.raises(ox.ArgumentError, match=cause):
        from_floats(values, dtype)


@pytest.mark.parametrize("source", WRAPPERS)
@pytest.mark.parametrize("target", [dtypes.float32, dtypes.bf16, dtypes.tf32], ids=dtypes.name)
def test_an_upload_converts_values_and_not_bits(source, target):
    host = from_floats([0.5, 1, 2, 4], getattr(dtypes, source))
    assert_array_equal(to_floats(ox.asarray(host, target).to_host()), [0.5, 1, 2, 4])


def test_a_device_array_is_never_converted():
    with pytest.raises(ox.ArgumentError, match="holds float32, not float64"):
        ox.asarray(ox.zeros(2, "f4"), "f8")


def test_an_upload_takes_either_byte_order():
    assert_array_equal(ox.asarray(np.arange(4, dtype=">i4")).to_host(), range(4))


@pytest.mark.parametrize(
    ("dtype", "value", "cause"),
    [
        ("u1", 256, "holds 0 to 255"),
        ("i8", -(10**50), "167 bits"),
        ("i4", 1.0, "integer is needed"),
        ("?", 2, "holds 0 to 1"),
        ("f2", 1e6, "out of range"),
        ("f8", 10**400, "out of range"),
        ("f4", 1j, "real number"),
        ("f4", "1", "number is needed"),
        (dtypes.f8e4m3fn, 500, "out of range"),
        (dtypes.f8e5m3fnu, -1, "out of range"),
        (dtypes.f4e2m1fnx2, 7, "out of range"),
        (dtypes.f4e2m1fnx2, float("nan"), "out of range"),
        (POINT, (1, 2, 3), "has 2 parts"),
        (POINT, (1, 1e60), "out of range"),
        (FLAGGED, (1.5, 0), "integer is needed"),
        (FLAGGED, (1, 2), "holds 0 to 1"),
        (("u1", (3,)), np.array([1, 2, 300]), "holds 0 to 255"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_fill_never_truncates_or_wraps(dtype, value, cause):
    buffer = ox.DeviceBuffer.zeros(2, dtype)
    with pytest.raises(ox.ArgumentError, match=cause):
        buffer.fill(value)
    assert not any(buffer.to_host().tobytes())


def test_records_and_sub_arrays_live_in_raw_buffers():
    host = np.array([(1, 2), (3, 4), (5, 6)], POINT)
    buffer = ox.DeviceBuffer.from_host(host)
    buffer[1:2].fill((7, 8))
    buffer[2:].fill(host[0])
    assert buffer.to_host().tolist() == [(1, 2), (7, 8), (1, 2)]
    pairs = buffer.cast_elem(("f4", (2,)))
    pairs[:1].fill([9, 10])
    assert_array_equal(pairs.to_host(), [[9, 10], [7, 8], [1, 2]])
    scaled = ox.DeviceBuffer.empty(2, [("scale", dtypes.tf32), ("raw", "V2")]).fill((0.5, b"ab"))
    assert_array_equal(to_floats(scaled.to_host()["scale"]), 0.5)
    assert scaled.to_host()["raw"].tobytes() == b"abab"


@pytest.mark.parametrize("dtype", ["?", FLAGGED, ("?", (4,))], ids=str)
def test_new_bool_memory_is_zero(dtype):
    ox.full(64 * np.dtype(dtype).itemsize, 255, "u1").to_host()  # the block that comes next
    assert not any(ox.DeviceBuffer.empty(64, dtype).to_host().tobytes())
    assert not ox.empty(64, bool).to_host().view("u1").any()


@pytest.mark.parametrize("dtype", ["?", FLAGGED], ids=str)
def test_an_upload_of_a_bool_that_is_neither_zero_nor_one_is_refused(dtype):
    bad = np.full(4, 2, "u1").view(dtype)
    buffer = ox.DeviceBuffer.zeros(len(bad), dtype)
    pinned = ox.PinnedHostBuffer(len(bad), dtype)
    for upload in ox.DeviceBuffer.from_host, buffer.copy_from, pinned.copy_from:
        with pytest.raises(ox.ArgumentError, match="only 0 or 1"):
            upload(bad)
    assert not any(buffer.to_host().tobytes() + pinned.to_host().tobytes())
