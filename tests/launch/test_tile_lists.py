"""Lists of arrays and compiler hints, for Tile kernels."""

import pickle
from importlib import metadata

import cuda.tile as ct
import numpy as np
import pytest
from kernels import TILE, ramp, settled, tile_affine
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold


@ox.TileKernel
@ct.kernel
def double_each(sources, targets):
    source, target = sources[ct.bid(0)], targets[ct.bid(0)]
    ct.store(target, (0,), 2 * ct.load(source, (0,), (TILE,)))


def rows(count=3):
    return [settled(ramp(TILE) + index) for index in range(count)]


def test_thousands_of_items(listed):
    count = 4096
    x, y = ox.asarray(ramp(4 * count).reshape(count, 4)), ox.empty((count, 4), "f4")
    double_each(count, (listed(iter(x)), listed(iter(y[::-1]))))
    assert_array_equal(y.to_host()[::-1].ravel(), 2 * ramp(4 * count))


def test_items_may_differ_in_length_alignment_and_strides(listed):
    x, y = ox.asarray(ramp()), ox.zeros(128, "f4")
    parts = slice(0, 32), slice(33, 40), slice(64, 128, 3)
    double_each(3, (listed(x[part] for part in parts), listed(y[part] for part in parts)))
    expected = np.zeros(128)
    for part in parts:
        expected[part] = 2 * ramp()[part]
    assert_array_equal(y.to_host(), expected)


def test_each_list_is_a_read_or_a_write_as_the_ir_says(listed, streams):
    a, b, c, _ = streams
    sources, late, early = listed(rows()), listed(rows()), listed(rows())
    double_each(3, (sources, early))
    ox.synchronize()
    with hold(a):
        double_each(3, (sources, late), stream=a)
        double_each(3, (sources, early), stream=b)
        b.synchronize()
        sources[2].fill(0, stream=c)
        assert not c.query()
    assert_array_equal([late[2].to_host(), early[2].to_host()], [2 * (ramp(TILE) + 2)] * 2)


def test_a_graph_keeps_the_tables_and_one_list_may_be_passed_twice(listed):
    arrays = rows()
    with ox.capture() as graph:
        double_each(3, (listed(arrays), listed(arrays)))
    for _ in range(2):
        ox.full(64, -1, "i8")
        graph.launch()
    assert_array_equal(arrays[1].to_host(), 4 * (ramp(TILE) + 1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda x: [], "an empty list"),
        (lambda x: [x, ramp()], "item 1: got a host"),
        (lambda x: [x, x.reinterpret("i4")], "item 1: .*the element type and the number of axes"),
        (lambda x: [x, x[None]], "item 1: .*the element type and the number of axes"),
        (lambda x: [x, x[::-1]], "item 1: .*no negative"),
    ],
)
def test_a_bad_item_is_named(make, message):
    [x] = rows(1)
    with pytest.raises(ox.ArgumentError, match=rf"parameter 1 \(sources\): .*{message}"):
        double_each(1, (make(x), [x]))


@pytest.mark.sim
def test_a_list_compiles_for_a_gpu(tmp_path):
    if not list(metadata.distributions(name="nvidia-cuda-tileiras")):
        pytest.skip("needs the Tile compiler")
    examples = [np.empty(TILE, "f4") for _ in range(4)]
    assert double_each.compile((examples[:2], examples[2:]), arch="sm_90", into=tmp_path).exists()


def test_hints_make_another_kernel_that_computes_the_same():
    hinted = tile_affine.replace_hints(occupancy=2)
    x = settled(ramp(TILE))
    for kernel in hinted, ox.TileKernel(tile_affine.kernel, occupancy=2):
        assert kernel.kernel._compiler_options.occupancy == 2
        kernel(1, (x, 2.0, 0.0))
    assert tile_affine.kernel._compiler_options.occupancy is None
    assert_array_equal(x.to_host(), 4 * ramp(TILE))
    assert pickle.loads(pickle.dumps(hinted)).kernel._compiler_options.occupancy == 2


def test_a_bad_hint_is_refused_by_name():
    with pytest.raises(ox.ArgumentError, match=r"speed is not a hint; those are .*occupancy"):
        tile_affine.replace_hints(speed=11)
    with pytest.raises(ox.ArgumentError, match="are refused"):
        tile_affine.replace_hints(occupancy=-1)
