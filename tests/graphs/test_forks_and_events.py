"""Other streams in a capture, and the events that are recorded and awaited there."""

import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver.walk import contiguous_copy
from cuda_oxide_py.submit.stream import as_stream
from cuda_oxide_py.testing import hold


def test_events_in_a_capture_time_a_part_of_each_replay(simt, streams):
    x, (first, second, third) = settled(ramp()), (ox.Event(timing=True) for _ in range(3))
    with ox.capture() as graph:
        streams[0].record(first)
        streams[0].record(second)
        for _ in range(200):
            simt.affine(x, 1, 1)
        streams[0].record(third)
    with pytest.raises(ox.ArgumentError, match="recorded"):
        first.elapsed_ms(second)
    for _ in range(2):
        with hold(streams[1]):
            graph.launch(streams[1])
            assert not third.query()
        assert 0 <= first.elapsed_ms(second) < first.elapsed_ms(third)
    assert [node.kind for node in graph.nodes] == ["event"] * 2 + ["launch"] * 200 + ["event"]


def test_an_event_cannot_keep_the_time_in_a_body(streams):
    flag = ox.full(1, 1, "i4")
    with pytest.raises(ox.CaptureError, match="inside"), ox.capture(), ox.only_if(flag):
        streams[0].record(ox.Event(timing=True))


@pytest.mark.parametrize("awaited", ["event", "stream"])
def test_a_replay_follows_work_from_outside_that_the_capture_waited_for(simt, streams, awaited):
    x, y, (a, b, *_) = settled(ramp()), settled(ramp()), streams
    simt.affine(x, 1, 0)
    with hold(a):
        simt.affine(y, 1, 1, stream=a)
        outside = a.record() if awaited == "event" else a
        with ox.capture() as graph:
            ox.Stream().wait(outside)
            simt.affine(x, 2, 0)
        graph.launch(b)
        assert not b.query()
    assert_array_equal(x.to_host(), 2 * ramp())


def test_forks_of_our_own_streams_add_no_edges(simt):
    x, y, a, b = settled(ramp()), settled(ramp()), ox.Stream(), ox.Stream()
    with ox.capture() as graph:
        b.wait(a.record())
        simt.affine(x, 2, 0, stream=a)
        simt.affine(y, 3, 0, stream=b)
        a.wait(b)
        simt.add(x, y, x, stream=a)
    assert graph.edges == [(0, 2), (1, 2)]
    graph.launch(b)
    assert_array_equal(x.to_host(), 5 * ramp())


@pytest.mark.parametrize("named", [False, True])
def test_a_fork_keeps_its_order_with_our_nodes(simt, named):
    pytest.importorskip("cupy")
    from stress.other_libraries import available

    library, x, side = available()[0], settled(ramp().astype("i4").reshape(8, 16)), ox.Stream()
    y, expected = ox.empty_like(x), ramp().astype("i4").reshape(8, 16)
    with ox.capture() as graph:
        main = as_stream(active().current_stream(0))
        side.wait(main)
        with active().make_current(side, 0):
            library.work_on_ours(x, 5)
            if not named:
                y.copy_from(x)
        if named:
            y.copy_from(x, stream=side)
        with active().make_current(side, 0):
            library.work_on_ours(y, 9)
        main.wait(side)
    assert graph.edges == [(0, 1), (1, 2)]
    graph.launch()
    for salt in 5, 9:
        library.host_work(expected, salt)
    assert_array_equal(y.to_host(), expected)


def test_our_node_follows_work_that_went_straight_onto_a_fork(simt):
    x, y, side = settled(ramp()), settled(0 * ramp()), ox.Stream()
    copy = contiguous_copy(y.ptr, x.ptr, x.nbytes)
    with ox.capture(read=x) as graph:
        main = as_stream(active().current_stream(0))
        side.wait(main)
        copy(side.ptr)
        simt.affine(y, 2, 0, stream=side)
        main.wait(side)
    assert [node.kind for node in graph.nodes] == ["foreign", "launch"] and graph.edges == [(0, 1)]
    graph.launch()
    assert_array_equal(y.to_host(), 2 * ramp())


def test_a_launch_under_a_stream_that_is_outside_the_capture_is_refused(simt, streams):
    x = settled(ramp())
    with ox.capture() as graph:
        with active().make_current(streams[0], 0), pytest.raises(ox.CaptureError, match="outside"):
            simt.affine(x, 0, 0)
        simt.affine(x, 2, 0)
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp(N))
