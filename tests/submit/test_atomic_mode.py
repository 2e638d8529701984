"""Atomic uses do not wait for each other, and count as writes in every other way."""

import itertools

import numpy as np
import pytest
from kernels import settled

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

counter = ox.RawKernel(
    'extern "C" __global__ void count(int* total, int by) { if (by) atomicAdd(total, by); }',
    "count",
)


def count(total, mode, stream=None):
    counter((1,), (1,), (ox.arg(total, mode), int(mode != "read")), stream=stream)


@pytest.fixture
def total():
    counter.compile()
    return settled(np.zeros(1, "i4"))


@pytest.mark.parametrize(
    "modes", [*itertools.product(["read", "write", "atomic"], repeat=2)], ids=str
)
def test_only_two_reads_or_two_atomic_uses_run_together(total, streams, modes):
    with hold(streams[0]), ox.trace() as trace:
        count(total, modes[0], streams[0])
        count(total, modes[1], streams[1])
    together = modes in [("read", "read"), ("atomic", "atomic")]
    hazards = [] if together else [f"{modes[1]} after {modes[0]}"]
    assert [wait.hazard for wait in trace.waits] == hazards
    assert total.to_host()[0] == 2 - modes.count("read")


def test_a_read_waits_for_every_atomic_use_and_not_only_the_last(total, streams):
    a, b, c, _ = streams
    with hold(a):
        count(total, "atomic", a)
        count(total, "atomic", b)
        b.synchronize()
        count(total, "read", c)
        assert not c.query()
    assert total.to_host()[0] == 2


def test_a_borrow_refuses_an_atomic_use_as_it_does_a_write(total):
    with ox.borrow(total) as lent:
        for view in total, lent:
            with pytest.raises(ox.BorrowError, match="write"):
                count(view, "atomic")


def test_a_graph_runs_atomic_uses_side_by_side_and_with_a_read_is_a_write(total, streams):
    with ox.capture() as graph:
        for mode in "atomic", "atomic", "read":
            count(total, mode)
    assert graph.edges == [(0, 2), (1, 2)]
    with hold(streams[0]):
        graph.launch(streams[0])
        count(total, "atomic", streams[1])
        assert not streams[1].query()
    assert total.to_host()[0] == 3
