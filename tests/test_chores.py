"""An export's death is queued, and any thread may be the one that takes it up."""

import contextlib
import sys
import threading

import pytest
from kernels import N, ramp, settled

import cuda_oxide_py as ox
from cuda_oxide_py.runtime import party
from cuda_oxide_py.runtime.submission import Submission
from cuda_oxide_py.testing import hold


@pytest.fixture
def before_marking(monkeypatch):
    """Has each death make a call before it marks the consumer's stream. Gives those marked."""
    hand_over, marked = party.hand_over, []

    def install(call):
        def delayed(block, keeper, stream, **options):
            call()
            hand_over(block, keeper, stream, **options)
            marked.append(stream)

        monkeypatch.setattr(party, "hand_over", delayed)
        return marked

    return install


@contextlib.contextmanager
def overtaking(before_marking, last_references):
    """Another thread is half way through the death, and goes on only when this one waits."""
    begun, go_on = threading.Event(), threading.Event()
    marked = before_marking(lambda: (begun.set(), go_on.wait()))
    other = threading.Thread(target=ox.reclaim.sweep)
    interval = sys.getswitchinterval()
    last_references.clear()
    other.start()
    begun.wait()
    sys.setswitchinterval(100)
    go_on.set()
    try:
        yield marked
    finally:
        sys.setswitchinterval(interval)
        other.join()


def exported_to(stream):
    """A list that holds the only reference to an export, and so to its memory."""
    capsule = settled(ramp()).__dlpack__(stream=stream.ptr)
    ox.reclaim.drain()
    return [capsule]


def test_memory_counts_as_pending_while_another_thread_ends_its_export(before_marking, streams):
    export = exported_to(streams[0])
    with hold(streams[0]), overtaking(before_marking, export):
        assert ox.memory_stats().pending_bytes == 4 * N


@pytest.mark.parametrize(
    "call", [ox.reclaim.sweep, lambda: ox.empty(N, "f4")], ids=["sweep", "allocation"]
)
def test_a_death_on_another_thread_comes_before_a_later_call(before_marking, streams, call):
    export = exported_to(streams[0])
    ox.empty(N, "f4")  # leaves a spare block, so the next allocation calls no backend
    with overtaking(before_marking, export) as marked:
        call()
        assert marked == [streams[0]]


def test_a_finalizer_can_use_the_runtime_in_the_middle_of_a_death(before_marking, streams):
    export = exported_to(streams[0])
    marked = before_marking(ox.memory_stats)
    export.clear()
    ox.reclaim.sweep()
    assert marked == [streams[0]]


@pytest.mark.filterwarnings("error")
def test_a_signal_handler_can_read_the_totals_in_the_middle_of_a_submission(streams):
    export, seen = exported_to(streams[0]), []
    with hold(streams[0]):
        with Submission(streams[1]) as submission:
            submission.run(lambda _: (export.clear(), seen.append(ox.memory_stats().live_bytes)))
        stats = ox.memory_stats()
        assert (seen, stats.pending_bytes) == ([stats.live_bytes + 4 * N], 4 * N)
