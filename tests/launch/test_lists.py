"""Lists of arrays for SIMT kernels, plain and as an `ArrayList`."""

import gc

import numpy as np
import pytest
from kernels import settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py import ArrayList
from cuda_oxide_py.testing import hold

module = ox.RawModule("""
#include <oxide.cuh>
struct Scaled { const float* x; float by; };
struct Tables { const float* const* from; float* out; };
extern "C" {
__global__ void gather(const float** from, float* out) {
    out[blockIdx.x] = from[blockIdx.x] ? *from[blockIdx.x] : -1;
}
__global__ void bump(float** each) { *each[blockIdx.x] += 1; }
__global__ void sizes(ox::Span<const ox::Span<const float>> all, float* out) {
    for (int i = 0; i < all.size; ++i) out[i] = all[i].size;
}
__global__ void scaled(const Scaled* s, float* out) { out[blockIdx.x] = *s[blockIdx.x].x * s[blockIdx.x].by; }
__global__ void field(Tables t) { t.out[blockIdx.x] = *t.from[blockIdx.x]; }
__global__ void written(Scaled* s) {}
}""")  # noqa: E501


@pytest.fixture(scope="module")
def k():
    names = "gather", "bump", "sizes", "scaled", "field", "written"
    kernels = {name: module.get_function(name) for name in names}
    return lambda name, blocks, *args, **keywords: kernels[name](blocks, 1, args, **keywords)


def cells(count=3):
    return [settled(np.array([value], "f4")) for value in range(count)]


def test_thousands_of_arrays_are_read_and_written_through_a_table(k, listed):
    whole, out = ox.asarray(np.arange(5000, dtype="f4")), ox.empty(5000, "f4")
    each = listed([whole[i : i + 1] for i in reversed(range(5000))])
    k("bump", 5000, each)
    k("gather", 5000, each, out)
    assert_array_equal(out.to_host(), np.arange(5000, 0, -1))


def test_each_item_is_tracked_by_the_const_of_its_pointer(k, listed, streams):
    a, b, c, _ = streams
    arrays, late, early = listed(cells()), ox.empty(3, "f4"), ox.empty(3, "f4")
    with hold(a):
        k("gather", 3, arrays, late, stream=a)
        k("gather", 3, arrays, early, stream=b)
        b.synchronize()
        k("bump", 1, listed(arrays[2:]), stream=c)
        assert not c.query()
    assert_array_equal([early.to_host(), late.to_host()], [[0, 1, 2]] * 2)
    assert arrays[2].to_host() == 3


def test_the_table_and_the_items_outlive_the_list(k, listed, streams):
    out = ox.empty(3, "f4")
    with hold(streams[0]):
        k("gather", 3, listed(cells()), out, stream=streams[0])
        gc.collect()
        ox.reclaim.sweep()
        others = [ox.full(6, 9, "f4", stream=streams[1]) for _ in range(8)]
        k("bump", 3, listed(others[:3]), stream=streams[1])
        streams[1].synchronize()
    assert out.to_host().tolist() == [0, 1, 2]


def test_a_graph_owns_its_table_and_has_no_node_for_it(k, listed, streams):
    arrays, others, out = cells(), cells(), ox.empty(3, "f4")
    with ox.capture() as graph:
        k("bump", 3, listed(arrays))
        k("bump", 3, listed(others))
        k("gather", 3, listed(arrays), out)
    assert (len(graph.nodes), graph.edges) == (3, [(0, 2)])
    del arrays
    for stream in streams[:2]:
        ox.reclaim.drain()
        graph.launch(stream)
    assert out.to_host().tolist() == [2, 3, 4]


def test_a_batch_takes_lists(k, listed, streams):
    arrays, out = listed(cells()), ox.empty(3, "f4")
    with ox.batch():
        for stream in None, *streams:
            k("bump", 3, arrays, stream=stream)
        k("gather", 3, arrays, out)
        del arrays
        ox.empty(24, "u1").fill(255)
    assert out.to_host().tolist() == [5, 6, 7]


def test_an_array_list_uploads_its_table_once(k):
    arrays = ArrayList(cells())
    with ox.trace() as trace:
        for _ in range(3):
            k("bump", 3, arrays)
    assert [each.kind for each in trace.submissions] == ["copy", "launch", "launch", "launch"]


def test_arg_applies_to_a_whole_list_or_to_one_item(k, listed, streams):
    arrays, out = cells(), ox.empty(3, "f4")
    with ox.borrow(arrays[0]):
        k("gather", 3, listed(arrays), out)
        for written in ox.arg(listed(arrays), "write"), listed([ox.arg(arrays[0], "write")]):
            with pytest.raises(ox.BorrowError):
                k("gather", 1, written, out)


def test_items_may_be_null_spans_or_structs_and_a_field_may_be_a_list(k, listed):
    (_, one, two), out = cells(), ox.empty(2, "f4")
    k("gather", 2, (None, two), out)
    assert out.to_host().tolist() == [-1, 2]
    k("sizes", 1, listed([ox.empty(5, "f4"), one]), out)
    assert out.to_host().tolist() == [5, 1]
    k("scaled", 2, [(one, 3), (two, 4)], out)
    assert out.to_host().tolist() == [3, 8]
    k("field", 2, (listed([two, one]), out))
    assert out.to_host().tolist() == [2, 1]


def test_an_empty_list_needs_no_table(k, listed):
    with ox.trace() as trace:
        k("sizes", 1, listed([]), None)
    assert [each.uses for each in trace.submissions] == [()]


def test_a_wrong_item_is_named(k, listed):
    with pytest.raises(ox.ArgumentError, match=r"args\[0\]\): item 3: .* float32 is needed"):
        k("bump", 1, listed([*cells(), ox.zeros(1, "f8")]))
    with pytest.raises(ox.ArgumentError, match=r"item 1: .*upload it with ox.asarray"):
        k("bump", 1, listed([*cells(1), np.zeros(1, "f4")]))
    arrays = listed(cells())
    arrays[1].close()
    with pytest.raises(ox.ClosedError, match="item 1"):
        k("bump", 1, arrays)


def test_a_list_is_refused_where_no_table_can_stand(k, listed):
    with pytest.raises(ox.ArgumentError, match=r"parameter 2 .* a device array is needed"):
        k("gather", 1, listed(cells()), listed(cells()))
    with pytest.raises(ox.ArgumentError, match="const structs that hold pointers"):
        k("written", 1, [(None, 1)])
    with pytest.raises(ox.ArgumentError, match="takes a list of device arrays; got a Tensor"):
        ArrayList(ox.zeros(3, "f4"))


def test_untracked_work_takes_only_a_list_that_keeps_its_own_table(k):
    arrays = ArrayList(cells())
    with ox.unsafe.untracked():
        with pytest.raises(ox.ArgumentError, match=r"pass an ox\.ArrayList"):
            k("bump", 3, list(arrays))
        k("bump", 3, arrays)
    ox.synchronize()
    assert [each.to_host().item() for each in arrays] == [1, 2, 3]


def test_an_array_list_names_memory_as_a_list_does(k, streams):
    arrays = ArrayList(cells())
    table = settled(np.array([each.ptr for each in arrays], "u8"))
    with hold(streams[0]):
        k("bump", 3, table, write=arrays, stream=streams[0])
        arrays[2].fill(7, stream=streams[1])
        assert not streams[1].query()
