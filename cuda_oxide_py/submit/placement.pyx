"""Which stream work goes on when its call names none.

A policy decides if there is one. Otherwise it is the current stream of the library that owns the
arrays, or CuPy's for our own, since that is where the user's other work is and so costs no wait.
Before all of these comes a current stream that is capturing, or its graph would lack the work.
"""

cimport cython

from ..order.context cimport default_context
from ..order.scope cimport Scope, current_scope
from .sink cimport recording_stream, sink_of
from .stream cimport as_stream, from_handle, identity_of, is_capturing, own_stream, timeline_of
from ..order.timeline cimport LEGACY, Wait

import sys
from collections.abc import Callable

from ..backends import active
from ..compat import torch_private
from .stream import Stream


@cython.final
cdef class Library(Holder):
    """A library that has a current stream. With no `getter`, it is the backend's own: CuPy."""

    def __init__(self, getter: Callable[[int], object] | None = None) -> None:
        self.getter, self.alone = getter, Sharers()
        self.alone.libraries.append(self)
        self.alone.members.add("owner")
        self.alone.owner, self.alone.common = self, True

    cpdef current(self, Context context):  # type: (...) -> Stream
        """Its current stream on this thread, for the context's device."""
        if self.getter is None:
            self.getter = active().current_stream
        given = self.getter(context._ordinal)
        stream, timeline = self.last_stream, self.last_timeline
        if timeline is not None and timeline.context is context:
            if is_still(given, timeline) if type(given) is int else given is self.last_given:
                return stream
        if type(given) is int:
            stream = from_handle(given, None, context)
        else:
            stream = as_stream(given, context)
        timeline = <Timeline?>stream._timeline
        if timeline.identity or <size_t>timeline.handle == LEGACY:
            # A finalizer between the three stores would let another thread mix in its own.
            replaced = self.last_stream, self.last_timeline, self.last_given
            self.last_stream, self.last_timeline, self.last_given = stream, timeline, given
            self.request_sweep()
            del replaced
        return stream

    cdef bint holds_any(self) noexcept:
        return self.last_timeline is not None

    cdef int sweep(self, bint thorough) except -1:
        if thorough:
            self.last_timeline = None  # This goes first, since the others can run finalizers.
            self.last_stream = self.last_given = None
        return 0


cdef inline bint is_still(size_t handle, Timeline timeline) except -1:
    """Whether a handle means this timeline's stream, and not a later one with the same handle."""
    if handle <= LEGACY:
        return <size_t>timeline.handle == LEGACY
    return <size_t>timeline.handle == handle and identity_of(handle) == timeline.identity


cdef bint is_settled(object stream) except -1:
    """Whether it is not capturing. The legacy stream never is, so that needs no asking."""
    cdef Timeline timeline = timeline_of(stream)
    return <size_t>timeline.handle == LEGACY or not is_capturing(timeline)


cupy_library = Library()
CUPY: Library = cupy_library
pytorch = Library()  # It has no getter until PyTorch is running.
cdef dict modules = sys.modules
cdef str STARTED = torch_private.STARTED


cpdef Library torch_library():
    """PyTorch, which must have been imported."""
    if pytorch.getter is None:
        pytorch.getter = torch_private.current_stream_getter()
    return pytorch


cpdef Library running_torch():  # type: (...) -> Library | None
    """PyTorch, or None unless it has started CUDA."""
    if pytorch.getter is not None:
        return pytorch
    cuda = modules.get("torch.cuda")
    if cuda is not None and getattr(cuda, STARTED, True) and torch_private.has_started_cuda():
        return torch_library() if active().name == "cuda" else None
    return None


def running_libraries() -> tuple[Library, ...]:
    return (cupy_library,) if running_torch() is None else (cupy_library, pytorch)


cdef object stream_in_capture(Context context, Library besides):
    """A library's current stream that is capturing, or None. One library may be left out."""
    if besides is not cupy_library:
        stream = cupy_library.current(context._primary)
        if not is_settled(stream):
            return stream
    if besides is not pytorch and running_torch() is not None:
        stream = pytorch.current(context._primary)
        if not is_settled(stream):
            return stream
    return None


def is_being_recorded() -> bool:
    """Whether work goes into some graph now, or is a part of a `use` block."""
    cdef Scope scope = current_scope()
    return (
        recording_stream(sink_of(scope)) is not None
        or bool(scope.use_blocks)
        or stream_in_capture(default_context(scope)._primary, None) is not None
    )


def stream_to_replace(Library library: Library | None, stream: Stream) -> Stream | None:
    """A library's current stream, if a `use` block is to put `stream` in its place. Else None."""
    if library is None:
        return None
    current = library.current(timeline_of(stream).context._primary)
    # Moving a library off a stream that it is capturing would leave its work out of that graph.
    return None if current is stream or is_capturing(timeline_of(current)) else current


cdef Block first_library_block(Accesses accesses):
    """The first block that a library with a current stream allocated, or None."""
    cdef Py_ssize_t index
    for index in range(accesses.count):
        if (<Block>accesses.items[index].block).library is not None:
            return <Block>accesses.items[index].block
    return None


cpdef default_stream(Context context, Library library: Library | None):  # type: (...) -> Stream
    """The library's current stream, or a green context's own if that is in another context."""
    stream = (cupy_library if library is None else library).current(context)
    if context is not context._primary and stream.context is not context:
        return own_stream(context, "default")
    return stream


cdef object ask_policy(object policy, Accesses accesses):
    """The policy's choice, given the streams whose latest submission this work depends on."""
    cdef list waits = [], follows = []
    cdef Wait wait
    accesses.find_conflicts(None, None, waits)
    for wait in waits:
        if wait.ticket == wait.timeline.issued:
            stream = wait.timeline.kept_stream
            stream = wait.timeline.stream_ref() if stream is None else stream
            if stream is not None:
                follows.append(stream)
    return as_stream(policy.choose(follows))
