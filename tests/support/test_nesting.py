"""Values that are small in memory but endless to walk are refused, and those at a limit work."""

import dataclasses

import cuda.tile as ct
import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.support import nesting

CODE = """
struct S { float a[2]; int b; };
extern "C" __global__ void k(float* x, int n, S s, float** table) {}
"""


def nested(kind, levels, width=1, innermost=1):
    for _ in range(levels):
        innermost = kind([innermost] * width)
    return innermost


def circular():
    items = []
    items += [items, items]
    return items


def description(levels, width=1):
    fields = "f4"
    for _ in range(levels):
        fields = [(f"f{index}", fields) for index in range(width)]
    return fields


def every_level(levels, width=1):
    """Nested dtypes, the deepest last. NumPy recurses as it frees one whose parts die with it."""
    found = [np.dtype("f4")]
    for _ in range(levels):
        found.append(np.dtype([(f"f{index}", found[-1]) for index in range(width)]))
    return found


# Functions, since pytest would print the values.
ENDLESS = {
    "doubling list": lambda: nested(list, 100, 2),
    "doubling tuple": lambda: nested(tuple, 100, 2),
    "wide tuple": lambda: nested(tuple, 7, 200),
    "deep list": lambda: nested(list, 100_000),
    "circular list": circular,
}
endless = pytest.mark.parametrize("make", ENDLESS.values(), ids=ENDLESS)


def refused(*calls, match=None):
    for call in calls:
        with pytest.raises((ox.ArgumentError, ox.LaunchError), match=match) as caught:
            call()
        assert len(str(caught.value)) < 600


@endless
def test_no_part_of_a_simt_launch_walks_an_endless_value(make):
    value, kernel, x = make(), ox.RawKernel(CODE, "k"), ox.zeros(1, "f4")
    fields = [1, 2], 3
    args = x, 1, fields, [x]
    kernel(1, 1, args)
    refused(
        lambda: kernel(value, 1, args),
        lambda: kernel(1, value, args),
        lambda: kernel(1, 1, args, shared_mem=value),
        lambda: kernel(1, 1, args, read=value),
        lambda: kernel(1, 1, args, write=value),
        lambda: kernel(0, 1, (value, 1, fields, [x])),
        lambda: kernel(1, 1, (x, value, fields, [x])),
        lambda: kernel(1, 1, (x, 1, (value, 3), [x])),
        lambda: kernel(1, 1, (x, 1, fields, value)),
        lambda: ox.arg(x, value),
        lambda: ox.LaunchContract(shared_mem=value),
        lambda: ox.RawKernel(CODE, "k", value),
        lambda: ox.TensorMap(x, value),
    )


@endless
def test_no_array_is_made_or_filled_from_an_endless_value(make):
    value, x = make(), ox.zeros(1, "f4")
    records = ox.DeviceBuffer.empty(1, [("a", "f4", 2), ("b", "i4")])
    refused(
        lambda: ox.zeros(value),
        lambda: ox.empty(1, value),
        lambda: ox.full(1, value),
        lambda: ox.asarray(value),
        lambda: ox.dtypes.from_floats(value, ox.dtypes.bf16),
        lambda: x.reshape(value),
        lambda: x.fill(value),
        lambda: records.fill(value),
        lambda: records.copy_from(value),
        lambda: ox.DeviceBuffer.empty(value, "f4"),
    )


def test_a_long_range_is_not_listed():
    huge, x = range(1 << 50), ox.zeros(1, "f4")
    refused(
        lambda: ox.LaunchConfig(huge),
        lambda: ox.asarray(huge),
        lambda: x.reshape(huge),
        lambda: ox.DeviceBuffer.empty(1, "f4,i4").fill(huge),
    )


def test_host_values_can_have_every_axis_of_an_array():
    assert ox.asarray(nested(list, nesting.MOST_AXES)).ndim == nesting.MOST_AXES
    refused(lambda: ox.asarray(nested(list, nesting.MOST_AXES + 1)), match="limit of 16 levels")


@pytest.mark.parametrize("levels, width", [(33, 1), (200_000, 1), (26, 2), (1, 65_537)])
def test_a_dtype_past_the_limits_is_refused_and_so_is_its_description(levels, width):
    dtypes = every_level(levels, width)
    for given in dtypes[-1], description(levels, width):
        refused(
            lambda given=given: ox.empty(1, given),
            lambda given=given: ox.DeviceBuffer.empty(1, given),
            lambda given=given: ox.dtypes.name(given),
            match="limit of 32 levels of nesting, or 65536 fields",
        )
    del given


def test_a_dtype_at_the_limit_holds_values():
    buffer = ox.DeviceBuffer.empty(2, description(nesting.DEEPEST))
    buffer.fill(nested(tuple, nesting.DEEPEST, innermost=7))
    assert buffer.to_host().view("f4").tolist() == [7, 7]


@pytest.fixture
def tile_kernel():
    ct = pytest.importorskip("cuda.tile")

    @ox.TileKernel
    @ct.kernel
    def takes_a_nest(x, nest):
        ct.store(x, (0,), ct.full((1,), 5, ct.float32))

    return takes_a_nest


@endless
def test_no_part_of_a_tile_launch_walks_an_endless_value(make, tile_kernel):
    value, x = make(), ox.zeros(1, "f4")
    refused(
        lambda: tile_kernel(value, (x, 1)),
        lambda: tile_kernel(1, (x, value)),
        lambda: tile_kernel.compile((x, value)),
        lambda: tile_kernel.compile((x, [value])),
        lambda: tile_kernel.compile((x, ox.arg(value))),
        lambda: ox.TileKernel(value),
    )


def test_a_tile_nest_has_a_depth_and_a_size(tile_kernel):
    @dataclasses.dataclass(frozen=True)
    class Pair:
        first: object
        second: object

    x = ox.zeros(1, "f4")
    tile_kernel(1, (x, nested(tuple, nesting.DEEPEST)))
    assert x.to_host()[0] == 5
    refused(
        lambda: tile_kernel(1, (x, nested(tuple, nesting.DEEPEST + 1))),
        lambda: tile_kernel(1, (x, nested(tuple, 7, 200, innermost=()))),
        lambda: tile_kernel(1, (x, nested(lambda parts: Pair(*parts), 30, 2))),
        match="limit of 32 levels, or 1024 values",
    )


@pytest.mark.parametrize(
    "take",
    [
        ox.ArrayList,
        lambda given: ox.RawKernel(CODE, "k", options=given),
        lambda given: ox.RawModule(CODE, name_expressions=given),
    ],
)
def test_a_huge_range_is_refused_at_its_first_item(take):
    with pytest.raises(ox.ArgumentError):
        take(range(10**12))


def test_an_endless_nest_is_refused_briefly_as_a_hint_or_as_cupys_kernel():
    endless = nested(list, 60, 2)
    for refuse in (
        lambda: ox.TileKernel(ct.kernel(lambda: None), occupancy=endless),
        lambda: ox.RawKernel.from_cupy(endless),
    ):
        with pytest.raises(ox.ArgumentError) as caught:
            refuse()
        assert len(str(caught.value)) < 200
