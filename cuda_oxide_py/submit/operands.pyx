"""The arrays of one call as they are gathered, and the stream that they are gathered for.

The two depend on each other. A call that names no stream follows the library that owns its arrays,
while some exchange protocols have to be told a stream before they give an array up. An import needs
no more than this, and a submission is this with work to do.
"""

cimport cython

from ..driver.work cimport Work
from ..memory.block cimport Block
from ..order.context cimport check_default_stream, default_context
from ..order.scope cimport current_scope
from ..order.timeline cimport LEGACY, PER_THREAD
from .placement cimport (
    ask_policy, cupy_library, default_stream, first_library_block, stream_in_capture
)
from .sink cimport direct, recording_stream, sink_of
from .stream cimport as_stream, is_capturing, own_stream, refuse_foreign_capture, timeline_of

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Self, TypeVar

from ..backends import active
from ..order.context import ContextGuard
from ..typing import StreamLike
from .events import Timer
from .stream import Stream

_T = TypeVar("_T")

cdef type stream_type = Stream


@cython.final
cdef class Immediate(Sink):
    """The sink for what the caller needs done now, whatever blocks it is in, such as a download."""

    cpdef run(self, submission, Work work):
        if submission.is_recorded:
            refuse_foreign_capture(submission.name)
        direct.run(submission, work)


immediate = Immediate()
immediate.enclosing = direct
IMMEDIATE: Sink = immediate


@cython.no_gc
cdef class Operands:
    """Use it in a `with` block, at whose end the arrays' owners hear that their use is over."""

    def __init__(self, stream: StreamLike = None, str name="this call", Context home=None) -> None:
        self.accesses, self.home = Accesses.__new__(Accesses), home
        self.begin(stream, name, None)

    cdef int begin(self, object stream, str name, Sink sink) except -1:
        """With no `sink`, it takes that of the enclosing blocks."""
        self.name, self.scope = name, current_scope()
        cdef Sink enclosing = sink_of(self.scope)
        self.sink = enclosing if sink is None else sink
        if stream is None:
            stream = self.scope.stream
        elif type(stream) is not stream_type:
            stream = as_stream(stream)
        self.named_stream = stream
        recording = recording_stream(enclosing)
        if recording is not None and sink is None:
            stream = recording
        elif stream is recording:
            stream = None
        if stream is not None:
            set_stream(self, stream)
        return 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self.end(error)

    cdef int end(self, object error) except -1:
        if self.exit_stack is not None:
            stack, self.exit_stack = self.exit_stack, None
            stack.__exit__(error and type(error), error, error and error.__traceback__)
        return 0

    cdef int restart(self) except -1:
        """Forget the accesses that have been gathered so far, and keep the stream."""
        self.accesses, self.met = Accesses(), None
        return self.end(None)

    def enter(self, manager: AbstractContextManager[_T]) -> _T:
        """Enter a context manager now, and leave it at the end."""
        if self.exit_stack is None:
            self.exit_stack = ExitStack()
        return self.exit_stack.enter_context(manager)

    def meet(self, stream: Stream) -> None:
        """Order the work with another library's stream, and so with all else that meets that."""
        self.met = [*(self.met or ()), stream]

    @property
    def tells_owners(self) -> bool:
        """Whether an array's owner has to hear of each use."""
        return self.exit_stack is not None or self.accesses.use_hooks is not None

    @property
    def is_replayed(self) -> bool:
        """Whether the work goes into a graph of ours, whose replays are submissions too."""
        return recording_stream(self.sink) is not None

    cpdef Context likely_context(self):
        """The context that the work will run in, as far as the accesses so far can tell."""
        if self.timeline is not None:
            return self.timeline.context
        cdef Block block = first_library_block(self.accesses)
        cdef Context home = self.home if block is None else block.context
        return home if home is not None and self.scope.context is None else default_context(
            self.scope
        )

    cpdef choose_stream(self):  # type: (...) -> Stream
        """Settle the stream, from the accesses so far if none was given."""
        if self.stream is not None:
            return self.stream
        cdef Block block = first_library_block(self.accesses)
        cdef Context context = self.likely_context()
        policy, library = self.scope.policy, cupy_library if block is None else block.library
        # Below, the library's own current stream is taken whether it is capturing or not.
        stream = stream_in_capture(context, library if policy is None else None)
        if stream is None and policy is not None:
            return set_stream(self, ask_policy(policy, self.accesses))
        set_stream(self, stream or default_stream(context, library))
        if <size_t>self.timeline.handle == LEGACY:
            check_default_stream(context)
        if self.sink is immediate and is_capturing(self.timeline):
            return set_stream(self, own_stream(context, "side"))
        if stream is None and block is not None and block.context is self.timeline.context:
            self.library = library
        return self.stream

    def check_contexts(self) -> None:
        self.choose_stream()
        self.accesses.check_contexts(self.timeline.context, self.name, False)

    def ask_producer(self, ask: Callable[[Stream], _T]) -> tuple[_T, Stream | None]:
        """Call `ask(stream)`, which puts a producer's pending work before that stream.

        Gives its result and the stream, or None in its place if the producer's work is captured.
        Not all the accesses are known yet, so no policy is asked.
        """
        cdef Block block = first_library_block(self.accesses)
        stream = self.stream or default_stream(self.likely_context(), block and block.library)
        # PyTorch refuses the per-thread handle, and the legacy stream is ordered with that stream.
        if <size_t>timeline_of(stream).handle == PER_THREAD:
            stream = own_stream(stream.context, "default")
        if not is_capturing(timeline_of(stream)):
            return ask(stream), stream
        # A capture cannot wait for work outside it, so the producer is given another stream.
        beside = Stream(context=stream.context)
        result = ask(beside)
        if not is_capturing(timeline_of(beside)):
            return result, beside
        # The producer's own stream is capturing, and has drawn that one in, so it is joined again.
        joined = Timer(stream.context)
        with ContextGuard(stream.context):
            joined.record(beside.ptr)
            active().wait_event(stream.ptr, joined._handle)
        return result, None


cdef inline object set_stream(Operands self, object stream):
    self.stream, self.timeline = stream, timeline_of(stream)
    return stream
