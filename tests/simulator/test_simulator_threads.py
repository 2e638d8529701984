"""The simulator, like the driver, takes calls from any number of threads at once."""

import pytest
from stress.switching import interleaved

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.testing import hold

pytestmark = pytest.mark.sim


def test_no_step_is_lost_when_two_threads_enqueue_on_one_stream():
    stream, ran = ox.Stream(), []
    queue = active().engine.queue(stream.ptr)

    def enqueue():
        queue.append(lambda: ran.append(None))

    with interleaved(enqueue) as others:
        enqueue()
    stream.synchronize()
    assert len(ran) == len(others) + 1 > 1


def test_a_hold_is_closed_from_the_moment_that_another_thread_can_see_it():
    stream, engine = ox.Stream(), active().engine
    queue = engine.queue(stream.ptr)
    with interleaved(lambda: engine.reach(queue.tail)), hold(stream):
        assert not stream.record().query()
