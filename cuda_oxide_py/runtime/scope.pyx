"""Which stream and context a call means.

All ambient state is one immutable `Scope` in one context variable, so it follows an asyncio task
and a launch reads it once. Foreign streams are known by the driver's id, because handles are
reused at once and the per-thread default has the same handle in every thread.
"""

cimport cython
from cpython.pythread cimport PyThread_get_thread_ident

from ..backend.table cimport Handle, Status, check, check_alive, driver
from . cimport backlog
from .timeline cimport leave

import threading
import weakref
from contextvars import ContextVar

from ..backend.select import active
from ..errors import ArgumentError, CaptureError

cdef enum:
    LEGACY = 1
    PER_THREAD = 2
    IMPLICIT_CAPTURE = 906  # the legacy stream, while a blocking stream captures
    RECENT = 64

variable = ContextVar("cuda_oxide_py.scope", default=Scope())
cdef dict primaries = {}
cdef ContextCore last_primary = None
cdef object per_thread = threading.local()
cdef object by_id = weakref.WeakValueDictionary()
cdef dict recent_ids = {}  # these two spare the lookups, and are emptied when the program idles
cdef dict recent_objects = {}
cdef list libraries = []


cdef class StreamCore:
    """The part of a stream that a launch needs."""

    def _bind(self, ContextCore context not None, size_t handle, owner, bint exposed):
        self._timeline = Timeline(context, handle, weakref.ref(self), exposed)
        self._owner = owner
        if handle == PER_THREAD:
            self.thread = PyThread_get_thread_ident()
        elif handle != LEGACY and not (exposed and capturing(self._timeline)):
            self.identity = stream_id(handle)
            by_id[self.identity] = self


@cython.final
cdef class Rotation:
    """Streams taken in turn. With `follow`, work that continues one of them stays on it."""

    def __cinit__(self, tuple streams, bint follow):
        cdef StreamCore stream
        self.streams, self.follow = streams, follow
        self.serial = (<StreamCore?>streams[0])._timeline.serial
        for place, stream in enumerate(streams):
            stream._timeline.rotation, stream._timeline.place = self.serial, place

    cpdef StreamCore turn(self):
        self.turns += 1
        return self.streams[(self.turns - 1) % len(self.streams)]


@cython.final
cdef class Scope:
    """The enclosing `with` blocks. Never changed once entered."""

    def __cinit__(self):
        self.brackets, self.plain = (), True

    def nested(self, **changes):
        cdef Scope child = Scope()
        child.parent, child.stream, child.context = self, self.stream, self.context
        child.policy, child.capture, child.run = self.policy, self.capture, self.run
        child.brackets, child.untracked = self.brackets, self.untracked
        for name, value in changes.items():
            setattr(child, name, value)
        child.plain = child.capture is None and child.run is None and not child.untracked
        child.rotation = getattr(child.policy, "_rotation", None)
        return child

    @property
    def open_capture(self):
        # A task that was created during a capture inherits the scope, and may outlive it.
        return self.capture if self.capture is not None and self.capture.open else None


cpdef Scope current_scope():
    return read_scope()


def enter_scope(owner, **changes):
    variable.set(current_scope().nested(owner=owner, **changes))


def leave_scope(owner, bint unwind=False):
    """Only the owner's: an abandoned coroutine is closed inside somebody else's scope.

    An owner that no other scope has can `unwind` those inside it that Ctrl-C has left open.
    """
    cdef Scope scope = current_scope()
    while unwind and scope.owner is not owner and scope.parent is not None:
        scope = scope.parent
    if scope.owner is owner:
        variable.set(scope.parent)


def refuse_in_capture(str what):
    if current_scope().open_capture is not None:
        raise CaptureError(
            f"{what} waits for the GPU, but work inside ox.capture() does not run until the "
            "graph is launched. Move it after the block."
        )


cpdef ContextCore primary_context(int ordinal):
    context = primaries.get(ordinal)
    if context is None:
        from .context import open_primary
        context = primaries[ordinal] = open_primary(ordinal)
    return context


cpdef ContextCore default_context(Scope scope):
    """The scope's context; else the primary context of CuPy's current device."""
    global last_primary
    cdef Handle current = NULL
    if scope.context is not None:
        return scope.context
    if last_primary is not None:
        driver.context_get(&current)
        if current == last_primary.handle or (current == NULL and last_primary._ordinal == 0):
            return last_primary
    check_alive()
    last_primary = primary_context(active().current_device())
    return last_primary


cdef int capture_state(Handle stream) except -1:
    cdef int state = 0
    check(driver.stream_capturing(stream, &state))
    return state


cpdef bint capturing(Timeline timeline) except -1:
    """Whether work on the stream would land in, or ruin, an open capture."""
    cdef int state = 0
    cdef bint pushed = False
    cdef Status status = (
        timeline.context.enter_quickly(&pushed) or driver.stream_capturing(timeline.handle, &state)
    )
    if pushed:
        leave(pushed)
    if status == IMPLICIT_CAPTURE:
        return True
    check(status)
    return state != 0


cdef unsigned long long stream_id(size_t handle) except? 0:
    cdef unsigned long long identity = 0
    check(driver.stream_id(<Handle>handle, &identity))
    return identity


cpdef StreamCore from_handle(size_t handle, object owner, ContextCore context):
    """The stream with this handle. `context` says whose default stream 0, 1 or 2 means."""
    cdef StreamCore stream
    if handle <= LEGACY:
        return context._primary._default_stream
    check_alive()
    if handle == PER_THREAD:
        streams = vars(per_thread)
        if context._ordinal not in streams:
            streams[context._ordinal] = context._primary._adopt(handle, None)
        return streams[context._ordinal]
    if capture_state(<Handle>handle):  # even asking for its id would ruin the capture
        for stream in by_id.values():
            if stream._timeline.handle == <Handle>handle:
                return stream
        return context._adopt(handle, owner)
    identity = stream_id(handle)
    stream = recent_ids.get(identity)
    if stream is None:
        stream = by_id.get(identity) or context._of_stream(handle)._adopt(handle, owner)
        remember(recent_ids, identity, stream)
    if stream._owner is None:
        stream._owner = owner
    return stream


cdef int remember(dict recent, key, value) except -1:
    if len(recent) >= RECENT:
        recent.clear()
    recent[key] = value
    backlog.wake()
    return 0


def forget_recent_streams():
    recent_ids.clear()
    cdef Library library
    recent_objects.clear()
    for library in libraries:
        library.last = library.last_given = None


cdef StreamCore from_object(object foreign, ContextCore context):
    cdef StreamCore stream
    cdef tuple known = recent_objects.get(<size_t><void*>foreign)
    if known is not None:
        if isinstance(known[1], StreamCore):
            return known[1]
        return from_handle(known[1], None, context or default_context(current_scope()))
    protocol = getattr(foreign, "__cuda_stream__", None)
    if protocol is not None:
        handle = (protocol() if callable(protocol) else protocol)[1]
    elif hasattr(foreign, "cuda_stream"):
        handle = foreign.cuda_stream
    else:
        raise ArgumentError(
            "stream must be an ox.Stream, or a CuPy, PyTorch or __cuda_stream__ stream; "
            f"got {type(foreign).__name__}"
        )
    if hasattr(foreign, "device_index"):  # PyTorch's default streams all have handle 0
        context = primary_context(foreign.device_index)
    stream = from_handle(handle, foreign, context or default_context(current_scope()))
    # A CuPy stream keeps one handle for life; others can be closed under us.
    if type(foreign).__module__.startswith("cupy.") and not capturing(stream._timeline):
        meaning = handle if handle <= PER_THREAD else stream
        remember(recent_objects, <size_t><void*>foreign, (foreign, meaning))
    return stream


cpdef StreamCore as_stream(object stream):
    return <StreamCore>stream if isinstance(stream, StreamCore) else from_object(stream, None)


cpdef StreamCore reachable(StreamCore stream):
    """Another thread's default stream has no handle here, but the legacy stream joins it."""
    if stream.thread and stream.thread != <unsigned long>PyThread_get_thread_ident():
        return stream._timeline.context._default_stream
    return stream


@cython.final
cdef class Library:
    """A library that has a current stream. `getter(device)` gives it, or its handle."""

    def __cinit__(self, getter):
        self.getter = getter
        libraries.append(self)

    cpdef StreamCore current(self, ContextCore context):
        cdef StreamCore stream
        if self.getter is None:
            self.getter = active().current_stream
        given = self.getter(context._ordinal)
        if self.last is not None and self.last._timeline.context is context:
            if type(given) is not int:
                if given is self.last_given:
                    return self.last
            elif self.last.identity and still_is(given, self.last):
                return self.last
        if type(given) is int:
            stream = from_handle(given, None, context)
        else:
            stream = given if isinstance(given, StreamCore) else from_object(given, context)
        if not stream.thread and (stream.identity or stream._timeline.handle == <Handle>LEGACY):
            self.last, self.last_given = stream, given
            backlog.wake()
        return stream


cdef inline bint still_is(size_t handle, StreamCore stream) except -1:
    return (
        stream._timeline.handle == <Handle>handle
        and not capture_state(<Handle>handle)
        and stream_id(handle) == stream.identity
    )


cupy_library = Library(None)
CUPY = cupy_library


cpdef StreamCore default_stream(ContextCore context, Library library):
    """The library's current stream, or a green context's own if that is in another context."""
    cdef StreamCore stream = (cupy_library if library is None else library).current(context)
    if context is not context._primary and stream._timeline.context is not context:
        return context._default_stream
    return stream
