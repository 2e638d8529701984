"""Memory that we export, and get back as another library's array: its order and its lifetime."""

import gc
import weakref

import numpy as np
import pytest
from kernels import settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

pytest.importorskip("cupy")

from stress import mixing, other_libraries
from stress.leaks import held_bytes

VALUES = np.arange(128, dtype=np.int32).reshape(8, 16)
WAYS = {"method": 0, "DLPack": 1, "array interface": 2}
by_dlpack = pytest.mark.parametrize(
    "consumer", [("CuPy", "DLPack"), ("PyTorch", "DLPack")], indirect=True, ids=" by ".join
)


@pytest.fixture(scope="module")
def libraries():
    """For each library, two streams that it works on. The second is never the legacy one."""
    mixing.load()
    found = other_libraries.available()
    return {"CuPy": found[:2]} | ({"PyTorch": (found[4], found[3])} if found[3:] else {})


@pytest.fixture(
    params=[*(("CuPy", way) for way in WAYS), ("PyTorch", "method"), ("PyTorch", "DLPack")],
    ids=" by ".join,
)
def consumer(request, libraries):
    """An export to a library on one of its streams, and the library on another."""
    name, way = request.param
    if name not in libraries:
        pytest.skip("needs a GPU and PyTorch")
    first, second = libraries[name]

    def export(x):
        with first.current():
            return first.exports[WAYS[way]](x)

    return export, second


def check_copy_follows_their_work(library, theirs, source, stream):
    expected, target = VALUES.copy(), settled(0 * VALUES)
    library.host_work(expected, 7)
    with hold(library.stream):
        with library.current():
            library.work(theirs, 7)
        target.copy_from(source, stream=stream)
        assert not stream.query()
    assert_array_equal(target.to_host(), expected)


def test_an_export_of_the_import_is_ordered_with_the_original(consumer, streams):
    (export, library), x = consumer, settled(VALUES)
    again = ox.asarray(export(x))
    ox.reclaim.drain()  # The first export has ended now.
    with library.current():
        theirs = library.exports[0](again)
    check_copy_follows_their_work(library, theirs, x, streams[0])


@by_dlpack
def test_the_stream_on_which_an_export_first_comes_back_is_known_to_the_original(consumer, streams):
    (export, library), x = consumer, settled(VALUES)
    theirs = export(x)
    # An import or a tracked launch would note the stream by itself.
    with library.current(), ox.unsafe.untracked():
        mixing.count(theirs, VALUES, 0, streams[1])
    ox.synchronize()
    check_copy_follows_their_work(library, theirs, x, streams[0])


def test_a_stream_that_one_name_was_used_on_is_known_to_the_other(consumer, streams):
    export, library = consumer
    for used, source in (0, 1), (1, 0):
        names = [settled(VALUES)]
        names.append(export(names[0]))
        with library.current(), ox.use(read=names[used], stream=streams[1]):
            pass
        ox.synchronize()
        check_copy_follows_their_work(library, names[1], names[source], streams[0])


@by_dlpack
def test_the_sharing_ends_with_the_last_import(consumer, streams):
    (export, library), x = consumer, settled(VALUES)
    theirs = export(x)
    with library.current():
        again = ox.asarray(theirs)
    del theirs, again
    ox.reclaim.drain()
    with hold(library.stream):
        ox.defer(x.fill, 1).submit(streams[0]).result(5)
    assert_array_equal(x.to_host(), 1)


@pytest.mark.parametrize("allocator", ["ours", "theirs"])
def test_an_export_outlives_the_closing_of_its_source(consumer, allocator):
    (export, library), before = consumer, held_bytes()
    with library.current():
        x = settled(VALUES) if allocator == "ours" else ox.asarray(library.allocate(VALUES.copy()))
    storage, theirs = weakref.ref(x.storage), export(x)
    x.close()
    del x
    ox.reclaim.drain()
    assert storage() is not None
    assert_array_equal(ox.asarray(theirs).to_host(), VALUES)
    del theirs
    assert held_bytes(at_most=before) == before and storage() is None


def test_a_loop_of_round_trips_keeps_no_chain(consumer):
    (export, _), x, earlier = consumer, settled(VALUES), []
    for _ in range(20):
        earlier.append(weakref.ref(x.storage))
        x = ox.asarray(export(x))
    gc.collect()
    ox.reclaim.drain()
    # The first is the memory's owner, and a tensor keeps the export that it was made from.
    assert sum(each() is not None for each in earlier[1:]) <= 1
    assert_array_equal(x.to_host(), VALUES)
