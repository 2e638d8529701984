"""Streams: ours, and one object for each stream of another library.

A stream must have exactly one timeline, whatever object or handle a caller names it by. The handle
cannot be the key, because the driver reuses it as soon as a stream is destroyed, and gives every
thread's default stream the same one. So other libraries' streams are known by the driver's id.
"""

from ..compat.cpython cimport read_attribute
from ..driver.table cimport Handle, Status, check, check_alive, driver
from ..driver.work cimport no_work
from ..order.deferred cimport Cache
from ..order.context cimport context_of_stream, default_context, leave, primary_context
from ..order.scope cimport current_scope
from ..order.timeline cimport LEGACY, PER_THREAD, Fence
from .sink cimport check_may_wait, current_sink
from .unsent cimport send_own

import operator
import sys
import threading
import weakref
from collections.abc import Callable, Generator
from typing import TYPE_CHECKING, Any

from ..backends import active
from ..compat.cupy_capture import allow_host_functions
from ..driver.work import PythonWork, Work
from ..errors import ArgumentError, CaptureError, DeviceError
from ..order.deferred import OnDrop
from ..order.context import ContextGuard, given_context
from .events import Event, Timer, wait_for
from ..order.reactor import reached
from ..order.scope import ScopeBlock
from ..typing import EventLike, StreamLike

if TYPE_CHECKING:
    import cupy
    import torch

cdef enum:
    IMPLICIT_CAPTURE = 906  # The legacy stream's status while a blocking stream captures.

cdef tuple NOT_OF_A_STREAM = ("nbytes", "size", "mem", "disable_timing", "ResDesc")
cdef object per_thread = threading.local()  # Each thread's default streams, by device.
cdef object by_identity = weakref.WeakValueDictionary()
# These spare the lookups for the streams that are in use.
cdef Cache recent_identities = Cache(), recent_objects = Cache(), recent_captures = Cache()


cdef set kept_for_torch = set()


class OwnHandle:
    """A stream of the driver that we made.

    Autograd returns to the stream of a forward pass, and PyTorch keeps a workspace for each stream
    for ever. So a handle that PyTorch has seen is never destroyed, and goes to the next new stream.
    """

    def __init__(self, Context context, priority):
        self.spares = context._streams.setdefault(f"spare at priority {priority}", [])
        try:
            self.raw, self.seen_by_torch = self.spares.pop(), True
        except IndexError:
            self.raw, self.destroy = active().create_stream(context._handle, priority)
            self.seen_by_torch = False

    def release(self):
        self.spares.append(self.raw) if self.seen_by_torch else self.destroy()


cdef int check_real_device(str library) except -1:
    if active().name != "cuda":
        raise DeviceError(f"{library} cannot use the simulator's streams")
    return 0


class Stream(ScopeBlock):
    """A non-blocking stream. `with stream:` makes it the default for this task, not for CuPy.

    A lower `priority` is more urgent. One outside `Device.properties.stream_priorities` raises
    `ArgumentError`.
    """

    __slots__ = ("__dict__", "__weakref__", "_owner", "_timeline")  # A slot is quicker to read.
    _timeline: Timeline

    def __init__(
        self, priority: int = 0, context: Context | None = None, *, name: str | None = None
    ) -> None:
        self.name = name
        context = given_context(context)
        allowed = context._properties.stream_priorities
        if operator.index(priority) not in allowed:
            raise ArgumentError(
                f"priority must be from {allowed[0]} (most urgent) to {allowed[-1]}; got {priority}"
            )
        with ContextGuard(context):
            handle = OwnHandle(context, operator.index(priority))
            bind(self, context, handle.raw, OnDrop(handle.release), identity_of(handle.raw))
        self._handle = handle

    @property
    def name(self) -> str | None:
        """What traces call it, or None. It can be set."""
        return vars(self).get("_name")

    @name.setter
    def name(self, name: str | None) -> None:
        if not (name is None or isinstance(name, str)):
            raise ArgumentError(f"a name is a string; got {name!r}")
        self._name = name

    @property
    def context(self) -> Context:
        """The context that it runs in."""
        return self._timeline.context

    @property
    def priority(self) -> int:
        """The priority that it was made with."""
        with ContextGuard(self.context):
            return active().describe_stream(self._timeline.raw)[2]

    @property
    def ptr(self) -> int:
        """The driver's handle."""
        self._timeline.exposed = True
        return self._timeline.raw

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.ptr

    def to_cupy(self) -> cupy.cuda.Stream:
        """The same stream as a `cupy.cuda.Stream`, which keeps this one alive.

        It needs a GPU, or `patch_cupy`.
        """
        if not getattr(sys.modules.get("cupy"), "is_simulated", False):
            check_real_device("CuPy")
        import cupy

        defaults = {LEGACY: cupy.cuda.Stream.null, PER_THREAD: cupy.cuda.Stream.ptds}
        default = defaults.get(self._timeline.raw)
        return default or allow_host_functions(cupy.cuda.Stream.from_external(self))

    def to_torch(self) -> torch.cuda.Stream:
        """The same stream as a `torch.cuda.Stream`. It needs a GPU.

        PyTorch may use a stream at any later time, so this one then lasts as long as the process.
        """
        theirs = self._lend_to_torch()
        kept_for_torch.add(self)
        return theirs

    def _lend_to_torch(self) -> torch.cuda.Stream:
        if "_as_torch" not in vars(self):
            check_real_device("PyTorch")
            import torch

            device = self.context._ordinal
            if self._timeline.raw == LEGACY:
                return torch.cuda.default_stream(device)
            self._as_torch = torch.cuda.ExternalStream(self.ptr, device)
            if "_handle" in vars(self):
                self._handle.seen_by_torch = True
        return self._as_torch

    def query(self) -> bool:
        """Whether all its work is complete. Never waits."""
        cdef Timeline timeline = self._timeline
        send_own(timeline)
        if not timeline.probe(timeline.issued, True):
            return False
        if not timeline.exposed:
            return True
        with ContextGuard(self.context):
            return not is_capturing(timeline) and active().stream_done(timeline.raw)

    def synchronize(self) -> None:
        """Wait until all its work is complete.

        Raises `CaptureError` inside `ox.capture()`, and `DeviceError` after a device fault.
        """
        check_may_wait("Stream.synchronize")
        wait_for(fence_after_all(self))

    def record(self, event: Event | None = None) -> Event:
        """Point `event`, or a new one, at the work enqueued so far, and return it.

        It does not wait for that work. In `ox.capture()`, each replay records the event. Raises
        `CaptureError` if another library is capturing.
        """
        event = Event() if event is None else event
        if not isinstance(event, Event):
            raise ArgumentError(f"record needs an ox.Event; got {type(event).__name__}")
        current_sink().record(self, event)
        return event

    def _record_now(self, event: Event) -> None:
        if event._timing:
            event._timer = timer = Timer(self.context)
            event._fence = append(self, (), PythonWork(timer.record))
        else:
            event._fence = fence_after_all(self)

    def wait(self, event_or_stream: Event | EventLike | StreamLike) -> None:
        """Make later work wait, on the device, for an event or for a stream's work so far.

        It takes ours and those of CuPy, PyTorch, cuda.core and Numba, and raises `ArgumentError`
        for anything else. The host does not wait. In `ox.capture()`, the wait is recorded.
        """
        if isinstance(event_or_stream, Event):
            current_sink().wait(self, event_or_stream)
        elif type(event_or_stream).__name__ != "Event":
            current_sink().wait(self, as_stream(event_or_stream))
        elif handle := event_handle(event_or_stream):
            current_sink().wait(self, handle)

    def _wait_now(self, awaited: Event | Stream | int) -> None:
        if isinstance(awaited, int):
            append(self, (), PythonWork(lambda stream: active().wait_event(stream, awaited)))
        elif isinstance(awaited, Stream):
            append(self, (fence_after_all(awaited),), no_work)
        elif awaited._fence is not None:
            append(self, (awaited._fence,), no_work)

    def __await__(self) -> Generator[Any]:
        check_may_wait("awaiting a stream")
        return reached(fence_after_all(self)).__await__()

    def _scope_changes(self):
        return {"stream": self, "context": self.context, "policy": None}

    def __reduce__(self):
        raise TypeError("a stream belongs to one process, so it cannot be pickled")

    def __repr__(self):
        timeline = self._timeline
        names = {LEGACY: "legacy default", PER_THREAD: "per-thread default"}
        name = self.name or names.get(timeline.raw, timeline.serial)
        return f"<Stream {name} on device {self.context._ordinal}>"


cdef object timeline_slot = Stream._timeline


cdef Timeline timeline_of(object stream):
    """`stream._timeline`, without the search for an attribute."""
    return <Timeline>read_attribute(timeline_slot, stream)


cpdef bint is_capturing(Timeline timeline) except -1:
    """Whether work on the stream would land in, or ruin, an open capture."""
    cdef int capture = 0
    cdef bint pushed
    if not timeline.exposed:
        return False
    cdef Status status = (
        timeline.context.enter(&pushed) or driver.stream_capturing(timeline.handle, &capture)
    )
    if pushed:
        leave(pushed)
    return status == IMPLICIT_CAPTURE or check(status) or capture != 0


cdef int bind(stream, Context context, size_t handle, owner, unsigned long long identity) except -1:
    cdef Timeline timeline = Timeline(context, handle, weakref.ref(stream))
    stream._timeline, stream._owner, timeline.identity = timeline, owner, identity
    timeline.permanent = handle == LEGACY
    if identity:
        by_identity[identity] = stream
    return 0


cdef object adopted(Context context, size_t handle, object owner, unsigned long long identity):
    stream = Stream.__new__(Stream)
    bind(stream, context, handle, owner, identity)
    stream._timeline.exposed = True
    return stream


cdef Fence append(object stream, tuple fences, object work):
    """Enqueue work that touches no memory, after some fences."""
    cdef Timeline timeline = stream._timeline
    check_alive()
    send_own(timeline)
    if is_capturing(timeline):
        refuse_foreign_capture("this call")
    return timeline.append(stream, fences, work)


cdef Fence fence_after_all(object stream):
    """A fence after all the stream's work so far, which may include other libraries'."""
    cdef Timeline timeline = stream._timeline
    send_own(timeline)
    return append(stream, (), no_work) if timeline.exposed else Fence(timeline, timeline.issued)


def hold_behind(stream: Stream, work: Work, thing: object) -> None:
    """Enqueue work that touches no memory, and keep something alive until that is complete."""
    cdef Fence fence = append(stream, (), work)
    fence.timeline.hold_until(fence.ticket, [thing])


def begin_hold(stream: StreamLike) -> Callable[[], None]:
    """Keep a stream's later work from starting until the result is called."""
    cdef Timeline timeline = timeline_of(as_stream(stream))
    send_own()
    with ContextGuard(timeline.context):
        return active().hold(timeline.raw)


cpdef int refuse_foreign_capture(str what) except -1:
    raise CaptureError(
        f"{what} cannot be ordered with a stream that another library is capturing. Only launches, "
        "copies and fills on that very stream go into its graph; move this after the capture."
    )


cpdef own_stream(Context context, str role):  # type: (...) -> Stream
    """A context's `"default"` stream, or its `"side"` one for what must run during a capture."""
    stream = context._streams.get(role)
    if stream is None:
        is_legacy = role == "default" and context is context._primary
        stream = adopted(context, LEGACY, None, 0) if is_legacy else Stream(context=context)
        stream = context._streams.setdefault(role, stream)
    return stream


cdef unsigned long long identity_of(size_t handle) except? 0:
    """The driver's id for a stream, or 0 if it is capturing, since asking would ruin that."""
    cdef int capture = 0
    cdef unsigned long long identity = 0
    check(driver.stream_capturing(<Handle>handle, &capture))
    if not capture:
        check(driver.stream_id(<Handle>handle, &identity))
    return identity


cpdef from_handle(size_t handle, object owner, Context context):  # type: (...) -> Stream
    """The stream with this handle. `context` says whose default stream 0, 1 or 2 means."""
    if handle <= LEGACY:
        return own_stream(context._primary, "default")
    check_alive()
    if handle == PER_THREAD:
        streams = vars(per_thread)
        if context._ordinal not in streams:
            streams[context._ordinal] = adopted(context._primary, handle, None, 0)
        return streams[context._ordinal]
    identity = identity_of(handle)
    if not identity:
        return capturing_stream(handle, owner, context)
    stream = recent_identities.entries.get(identity)
    if stream is None:
        stream = by_identity.get(identity)
        stream = stream or adopted(context_of_stream(handle, context), handle, owner, identity)
        recent_identities.put(identity, stream)
    if stream._owner is None:
        stream._owner = owner
    return stream


cdef object capturing_stream(size_t handle, object owner, Context context):
    """Its id cannot be asked now, so it goes by its handle for as long as that is in use."""
    stream = recent_captures.entries.get(handle)
    if stream is None:
        # `values()` would fail if another thread made a stream meanwhile, and this is one step.
        alive = [reference() for reference in by_identity.valuerefs()]
        known = [each for each in alive if each is not None and each._timeline.raw == handle]
        stream = known[-1] if known else adopted(context, handle, owner, 0)
        recent_captures.put(handle, stream)
    return stream


cpdef as_stream(stream: StreamLike, Context context=None):  # type: (...) -> Stream
    """Our object for any library's stream. `context` says whose default stream one means."""
    if isinstance(stream, Stream):
        return stream
    key = <size_t><void*>stream
    cdef tuple known = recent_objects.entries.get(key)
    if known is not None and type(known[1]) is not int:
        return known[1]
    handle = handle_of(stream) if known is None else known[1]
    if known is None and hasattr(stream, "device_index"):  # PyTorch's defaults all have handle 0.
        context = primary_context(stream.device_index)
    ours = from_handle(handle, stream, context or default_context(current_scope()))
    # A CuPy stream keeps one handle for life. Others can be closed under us.
    if known is None and type(stream).__module__.startswith("cupy."):
        if not is_capturing(ours._timeline):
            recent_objects.put(key, (stream, handle if handle <= PER_THREAD else ours))
    return ours


cdef object handle_of(object stream):
    protocol = getattr(stream, "__cuda_stream__", None)
    if protocol is not None:
        return (protocol() if callable(protocol) else protocol)[1]
    if hasattr(stream, "cuda_stream"):
        return stream.cuda_stream
    if hasattr(stream, "stream_id") and stream.device.type == "cuda":  # It is a `torch.Stream`.
        names = ("stream_id", "device_index", "device_type")
        theirs = sys.modules["torch"].cuda.Stream(**{name: getattr(stream, name) for name in names})
        return theirs.cuda_stream
    # CuPy asks only for `ptr`. But arrays, memory and events have that too, and would crash us.
    if hasattr(stream, "ptr") and not any([hasattr(stream, name) for name in NOT_OF_A_STREAM]):
        return stream.ptr
    raise ArgumentError(
        "stream must be an ox.Stream, or a CuPy, PyTorch or __cuda_stream__ stream; "
        f"got {type(stream).__name__}"
    )


cdef object event_handle(object event):
    """The driver's handle, as PyTorch, CuPy, cuda.core or Numba spells it. 0 if it has none."""
    for name in "cuda_event", "event_id", "ptr", "handle":
        if hasattr(event, name):
            handle = getattr(event, name)
            return int(getattr(handle, "value", handle) or 0)
    raise ArgumentError(f"wait needs a CUDA event or stream; got {type(event).__module__}.Event")


cpdef reachable(stream: Stream):  # type: (...) -> Stream
    """Another thread's default stream has no handle here, but the legacy stream joins it."""
    cdef Timeline timeline = stream._timeline
    if <size_t>timeline.handle != PER_THREAD or stream in vars(per_thread).values():
        return stream
    return own_stream(timeline.context, "default")
