"""Sinks: what a submission is given to. Each block that changes the fate of work adds one.

    untracked --> batch --> direct --+--> live             enqueues it
                                     +--> foreign capture  puts it in another library's graph
    untracked --> capture                                  makes it a node of our graph

Blocks nest in any order, and each sink passes on whatever it does not take. Behind them all is the
direct sink, which hands the submission to its outlet: the one of the last two that its stream
calls for. A sink closes with its block for everybody, also for tasks that were made inside it.
"""

cimport cython

from ..driver.table cimport state
from ..order.scope cimport current_scope
from .unsent cimport send_own

from collections.abc import Iterator
from typing import Any

from ..backends import started
from ..errors import ArgumentError, CaptureError
from ..order.scope import scoped
from ..support.with_block import with_block

cdef enum:
    DEEPEST = 100  # Each level is a C call for every submission.


cdef class Sink:
    """It has a method for each of a submission's three ways in. These pass everything on."""

    @property
    def outer(self) -> Sink:
        """The nearest open sink behind this one."""
        return first_open(self.enclosing)

    cpdef run(self, submission: Any, Work work):
        first_open(self.enclosing).run(submission, work)

    cpdef order(self, submission: Any):
        first_open(self.enclosing).order(submission)

    cpdef close(self, submission: Any, Work work):
        first_open(self.enclosing).close(submission, work)

    def check_may_wait(self, what: str) -> None:
        """Raise if the host cannot wait for work that is submitted here."""
        self.outer.check_may_wait(what)

    def record(self, stream: Any, event: Any) -> None:
        """What `Stream.record` does here."""
        self.outer.record(stream, event)

    def wait(self, stream: Any, awaited: Any) -> None:
        """What `Stream.wait` does here. It is given an event or stream of ours, or a handle."""
        self.outer.wait(stream, awaited)

    def note_export(self, block: Any, keep_alive: object) -> bool:
        """Another library is given a block. True if its stream has to be ordered now."""
        return self.outer.note_export(block, keep_alive)

    def storage_for(self, nbytes: int, context: Any) -> Any:
        """Device memory from the sink's own supply, or None to take it from the pool."""
        return self.outer.storage_for(nbytes, context)


@cython.final
cdef class Direct(Sink):
    """The sink outside every block."""

    cpdef run(self, submission, Work work):
        (<Sink>submission.outlet).run(submission, work)

    cpdef order(self, submission):
        (<Sink>submission.outlet).order(submission)

    cpdef close(self, submission, Work work):
        (<Sink>submission.outlet).close(submission, work)

    def check_may_wait(self, what):
        backend = started()
        if backend is not None and state.fault is None and backend.is_library_capturing():
            raise CaptureError(
                f"{what} waits for the GPU, but another library is capturing a graph, whose work "
                "does not run until that is replayed. Move it after the capture."
            )

    def record(self, stream, event):
        stream._record_now(event)

    def wait(self, stream, awaited):
        stream._wait_now(awaited)

    def note_export(self, block, keep_alive):
        return True

    def storage_for(self, nbytes, context):
        return None


direct = Direct()
direct.block = "the whole program"


@with_block
def sending_to(Sink sink not None) -> Iterator[None]:
    """Put a sink in front of the others for a block. One that has a `stream` is a recorder."""
    cdef Sink outer = current_sink()
    if outer.depth == DEEPEST:
        raise ArgumentError(f"batches, captures and untracked blocks nest at most {DEEPEST} deep")
    send_own()
    sink.enclosing, sink.depth = outer, outer.depth + 1
    sink.recorder = outer.recorder if sink.stream is None else sink
    sink.block = scoped(sink=sink)
    try:
        with sink.block:
            yield
    finally:
        sink.block = sink.recorder = None


cpdef Sink current_sink():
    return sink_of(current_scope())


cpdef int check_may_wait(str what) except -1:
    """Send the work that `what` waits for. Raise `CaptureError` if it is only being recorded."""
    current_sink().check_may_wait(what)
    return 0


def current_recorder() -> Sink | None:
    """The sink that records the work which is submitted now, or None if that is to run."""
    cdef Sink sink = current_sink()
    return None if recording_stream(sink) is None else sink.recorder
