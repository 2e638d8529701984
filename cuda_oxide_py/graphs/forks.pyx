"""The other streams of a capture: those that were made to wait for it, and so have joined it.

A library's work on such a fork is captured in that stream's order. Our nodes all go on the
capture's own stream. So before one that is asked for on a fork, the capture takes in what the fork
has gained, as it does any work that it cannot see. Afterwards the fork follows that node.
"""

cimport cython

from ..submit.placement cimport Library
from ..submit.stream cimport is_capturing, timeline_of

from ..driver.interface import PER_THREAD_STREAM, Recorder
from ..errors import CaptureError
from ..submit.placement import Library
from ..submit.stream import Stream


@cython.final
cdef class Forks:
    """The caller holds the capture's lock, and has made its context current."""

    cdef object _recorder, _stream
    cdef dict _libraries
    cdef dict _frontiers  # Where each fork was when we last looked.

    def __init__(self, recorder: Recorder, stream: Stream, libraries: dict[str, Library]) -> None:
        self._recorder, self._stream, self._libraries = recorder, stream, libraries
        self._frontiers = {}

    cpdef current(self, str name, str what):  # type: (...) -> Stream
        """A library's current stream, which has to be in the capture."""
        stream = (<Library>self._libraries[name]).current(self._stream.context._primary)
        if stream is not self._stream and not self._is_fork(stream):
            raise CaptureError(
                f"{what}: {name}'s current stream is outside the capture, so its work would run "
                "now and be missing from the graph. Fork that stream, by making it wait for the "
                "capture's, and join it again afterwards."
            )
        return stream

    def involved(self, named: Stream | None, str what) -> list[Stream]:
        """The forks that a call is made on: the stream that it names, and the libraries' own."""
        streams = [named] + [self.current(name, what) for name in self._libraries]
        return [each for each in streams if each is not None and self._is_fork(each)]

    cdef bint _is_fork(self, object stream) except -1:
        is_other = stream is not self._stream and stream._timeline.raw > PER_THREAD_STREAM
        return is_other and is_capturing(timeline_of(stream))

    def take_in(self, stream: Stream) -> bool:
        """Have the capture follow a stream's work so far. False if that is outside the capture."""
        if not self._is_fork(stream):
            return stream is self._stream
        frontier = self._recorder.frontier_of(stream.ptr)
        if frontier != self._frontiers.get(stream):
            self._recorder.link(stream.ptr, self._stream.ptr)
            self._frontiers[stream] = frontier
        return True

    def lead(self, stream: Stream) -> None:
        """Have a stream follow the capture so far, which makes it a fork if it can be one."""
        if stream is not self._stream and stream._timeline.raw > PER_THREAD_STREAM:
            self.take_in(stream)
            self._recorder.link(self._stream.ptr, stream.ptr)
            self._frontiers[stream] = self._recorder.frontier_of(stream.ptr)

    def take_in_all(self) -> None:
        for stream in list(self._frontiers):
            self.take_in(stream)
