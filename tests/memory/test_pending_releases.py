"""An export's death is queued, and any thread may be the one that takes it up."""

import contextlib
import sys
import threading

import pytest
from kernels import N, ramp, settled

import cuda_oxide_py as ox
from cuda_oxide_py.driver.work import PythonWork
from cuda_oxide_py.submit.submission import Submission
from cuda_oxide_py.testing import hold
from cuda_oxide_py.views import sharing


@pytest.fixture
def before_recording(monkeypatch):
    """Has each death make a call before it records the consumer's stream. Gives the streams."""
    record_library_work, recorded = sharing.record_library_work, []

    def install(call):
        def delayed(block, keep_alive, streams):
            call()
            done = record_library_work(block, keep_alive, streams)
            recorded.extend(streams)
            return done

        monkeypatch.setattr(sharing, "record_library_work", delayed)
        return recorded

    return install


@contextlib.contextmanager
def overtaking(before_recording, last_references):
    """Another thread is half way through the death, and goes on only when this one waits."""
    begun, go_on = threading.Event(), threading.Event()
    recorded = before_recording(lambda: (begun.set(), go_on.wait()))
    other = threading.Thread(target=ox.reclaim.sweep)
    interval = sys.getswitchinterval()
    last_references.clear()
    other.start()
    begun.wait()
    sys.setswitchinterval(100)
    go_on.set()
    try:
        yield recorded
    finally:
        sys.setswitchinterval(interval)
        other.join()


def exported_to(stream):
    """A list that holds the only reference to an export, and so to its memory."""
    capsule = settled(ramp()).__dlpack__(stream=stream.ptr)
    ox.reclaim.drain()
    return [capsule]


def test_memory_counts_as_pending_while_another_thread_ends_its_export(before_recording, streams):
    export = exported_to(streams[0])
    with hold(streams[0]), overtaking(before_recording, export):
        assert ox.memory_stats().pending_bytes == 4 * N


@pytest.mark.parametrize(
    "call", [ox.reclaim.sweep, lambda: ox.empty(N, "f4")], ids=["sweep", "allocation"]
)
def test_a_death_on_another_thread_comes_before_a_later_call(before_recording, streams, call):
    export = exported_to(streams[0])
    ox.empty(N, "f4")  # leaves a spare block, so the next allocation calls no backend
    with overtaking(before_recording, export) as recorded:
        call()
        assert recorded == [streams[0]]


def test_a_finalizer_can_use_the_runtime_in_the_middle_of_a_death(before_recording, streams):
    export = exported_to(streams[0])
    recorded = before_recording(ox.memory_stats)
    export.clear()
    ox.reclaim.sweep()
    assert recorded == [streams[0]]


@pytest.mark.filterwarnings("error")
def test_a_signal_handler_can_read_the_totals_in_the_middle_of_a_submission(streams):
    export, seen = exported_to(streams[0]), []
    with hold(streams[0]):
        handler = PythonWork(lambda _: (export.clear(), seen.append(ox.memory_stats().live_bytes)))
        Submission("fill", streams[1]).run(handler)
        stats = ox.memory_stats()
        assert (seen, stats.pending_bytes) == ([stats.live_bytes + 4 * N], 4 * N)
