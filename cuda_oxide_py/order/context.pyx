"""Devices, and the contexts on them. They are two things, because one device can have many.

The driver acts on whichever context is current on the calling thread, and CuPy and PyTorch rely on
finding theirs there. So every call of ours pushes the context that it needs, and pops it again.
A context also pools the events of its streams, since an event belongs to one context. Making
one blocks for as long as any thread's launch does, so the pool is filled when the context opens.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc

from ..driver.table cimport check, check_alive, driver
from .scope cimport current_scope, enter_scope, leave_scope

import operator
from functools import partial
from typing import Never, Self

from ..driver.interface import LIMITS, DeviceProperties
from ..support.locks import Lock
from ..backends import active
from ..errors import ArgumentError, ContextMismatchError, DeviceError
from .observer import after_waits
from .sweeper import sweeper

cdef enum:
    UNTIMED = 2  # The flag for an event that does not keep the time, and is cheaper for it.
    FIRST_EVENTS = 2048  # They take under a millisecond to make, and fill two streams.


class Device:
    """One GPU, by its ordinal. Equal ordinals are equal devices.

    Raises `DeviceError` if there is no such GPU.
    """

    def __init__(self, ordinal: int = 0) -> None:
        check_alive()
        self._ordinal, count = operator.index(ordinal), Device.count()
        if not 0 <= self._ordinal < count:
            raise DeviceError(f"there is no device {ordinal}; this machine has {count}")

    @staticmethod
    def count() -> int:
        """How many devices there are."""
        return active().device_count()

    @property
    def ordinal(self) -> int:
        """Its number, as CuPy and PyTorch count."""
        return self._ordinal

    @property
    def properties(self) -> DeviceProperties:
        """Its name, its size and the limits that launches are checked against."""
        return primary_context(self._ordinal)._properties

    @property
    def name(self) -> str:
        """Its product name."""
        return self.properties.name

    @property
    def compute_capability(self) -> tuple[int, int]:
        """Major and minor, such as `(9, 0)`."""
        return self.properties.compute_capability

    @property
    def total_memory(self) -> int:
        """Its memory in bytes."""
        return self.properties.total_memory

    def primary_context(self) -> Context:
        """The context that CuPy and PyTorch use. It is always the same object.

        The first call starts the device, and waits for whatever is running on it.
        """
        return primary_context(self._ordinal)

    def create_context(self, sms: int | None = None) -> Context:
        """A green context with at least `sms` multiprocessors, or all of them.

        It lasts as long as the process. Raises `ArgumentError` if the device has fewer.
        """
        primary, total = primary_context(self._ordinal), self.properties.multiprocessors
        wanted = total if sms is None else operator.index(sms)
        if not 1 <= wanted <= total:
            raise ArgumentError(f"sms must be from 1 to {total} on {self.name}; got {sms}")
        with ContextGuard(primary):
            handle, given = active().create_context(self._ordinal, wanted)
        return open_context(handle, self, primary, given)

    def can_access_peer(self, other: Device) -> bool:
        """Whether this device's kernels can reach the other's memory."""
        if not isinstance(other, Device):
            raise ArgumentError(f"can_access_peer needs a Device; got {type(other).__name__}")
        return self == other or active().can_access_peer(self._ordinal, other._ordinal)

    def __eq__(self, other):
        return isinstance(other, Device) and self._ordinal == other._ordinal

    def __hash__(self):
        return hash(self._ordinal)

    def __repr__(self):
        return f"Device({self._ordinal})"


@cython.final
cdef class Context:
    """Where streams and storage belong. `with context:` makes it the default, and nests."""

    def __init__(self, *args: Never, **kwargs: Never) -> None:
        raise TypeError("use Device(n).primary_context() or Device(n).create_context()")

    cdef Status enter(self, bint* pushed) noexcept nogil:
        """Make it current on this thread. Give `pushed` to `leave` afterwards."""
        cdef Handle current = NULL
        cdef Status status = driver.context_get(&current)
        pushed[0] = False
        if current == NULL and self._ordinal == 0 and not status:
            # A new thread is on device 0 already. CuPy binds a thread once and trusts that it
            # stays bound, so this binding must outlast us.
            current = self._primary.handle
            status = driver.context_push(current)
        if current != self.handle and not status:
            status = driver.context_push(self.handle)
            pushed[0] = not status
        return status

    cdef int stock_events(self, int count) except -1:
        """Add new events to the free list."""
        cdef bint pushed
        cdef Handle handle
        cdef Status status
        cdef PooledEvent* event
        for _ in range(count):
            with nogil:
                status = self.enter(&pushed) or driver.event_create(&handle, UNTIMED)
                leave(pushed)
            check(status)
            event = <PooledEvent*>PyMem_Calloc(1, sizeof(PooledEvent))
            if event == NULL:
                raise MemoryError
            event.handle, event.next, self.free_events = handle, self.free_events, event
        return 0

    cdef PooledEvent* take_event(self) except NULL:
        """It calls the driver only if the free list is empty."""
        if self.free_events == NULL:
            self.stock_events(MORE_EVENTS)
        cdef PooledEvent* event = self.free_events
        self.free_events, event.users = event.next, 1
        return event

    cdef void release_event(self, PooledEvent* event) noexcept:
        event.users -= 1
        if not event.users:
            event.next, self.free_events = self.free_events, event

    @property
    def _handle(self) -> int:
        return <size_t>self.handle

    def _room(self) -> int:
        """About how many bytes can still be allocated on its device."""
        with ContextGuard(self._primary):
            return active().room(self._ordinal)

    @property
    def device(self) -> Device:
        """The device that it is on."""
        return self._device

    @property
    def is_primary(self) -> bool:
        """Whether it is the context that CuPy and PyTorch use."""
        return self._primary is self

    @property
    def sms(self) -> int:
        """How many multiprocessors its kernels run on."""
        return self.multiprocessors

    def enable_peer(self, other: Context) -> None:
        """Let this context's streams use the other's storage. It is one way, and safe to repeat.

        Raises `DeviceError` if the hardware has no path between the two devices.
        """
        if not isinstance(other, Context):
            raise ArgumentError(f"enable_peer needs a Context; got {type(other).__name__}")
        if not self.device.can_access_peer(other.device):
            raise DeviceError(f"{self.device} cannot reach the memory of {other.device}")
        if self.device != other.device:
            with ContextGuard(self._primary):
                active().enable_peer(other._primary._handle)
        self.peers.add(other)

    def disable_peer(self, other: Context) -> None:
        """Refuse new uses of the other's storage. Work in flight goes on."""
        self.peers.discard(other)

    def get_limit(self, name: str) -> int:
        """A driver limit such as `"stack_size"`. All contexts of a device share them."""
        with ContextGuard(self._primary):
            return active().get_limit(known_limit(name))

    def set_limit(self, name: str, value: int) -> None:
        """Set a driver limit. The driver may round it, and may wait for the GPU."""
        if not 0 <= operator.index(value) < 1 << 63:
            raise ArgumentError(f"the limit {name} must be from 0 to 2**63; got {value}")
        with ContextGuard(self._primary):
            active().set_limit(known_limit(name), operator.index(value))

    def __enter__(self) -> Self:
        same = current_scope().context is self
        enter_scope(self, {} if same else {"context": self, "stream": None, "policy": None})
        return self

    def __exit__(self, *error: object) -> None:
        leave_scope(self, error[0] if error else None)

    def __reduce__(self):
        raise TypeError("a context belongs to one process, so it cannot be pickled")

    def __repr__(self):
        kind = "primary" if self.is_primary else f"{self._handle:#x} with {self.sms} SMs"
        return f"<Context {kind} on device {self._ordinal}>"


cdef object known_limit(object name):
    if name not in LIMITS:
        raise ArgumentError(f"there is no limit {name!r}; the limits are {', '.join(LIMITS)}")
    return name


cdef void leave(bint pushed) noexcept nogil:
    cdef Handle popped
    if pushed:
        driver.context_pop(&popped)


@cython.final
cdef class ContextGuard:
    """`with ContextGuard(context):` lets the block call the backend without disturbing anyone."""

    cdef Context context
    cdef bint entered, pushed
    cdef int capture_mode

    def __init__(self, Context context not None) -> None:
        self.context = context

    def __enter__(self) -> None:
        check_alive()
        check(self.context.enter(&self.pushed))
        self.entered, self.capture_mode = True, RELAXED
        driver.exchange_capture_mode(&self.capture_mode)

    def __exit__(self, *error: object) -> None:
        self.restore()

    def __dealloc__(self):
        self.restore()  # On Python 3.14, Ctrl-C can come between `__enter__` and the block.

    cdef void restore(self) noexcept:
        if self.entered:
            self.entered = False
            driver.exchange_capture_mode(&self.capture_mode)
            leave(self.pushed)


@cython.final
cdef class Registry:
    """Every context that has been opened. They all live as long as the process."""

    cdef dict primaries, by_handle
    cdef Context last_default  # Remembered because asking CuPy for its device is slow.
    cdef object opening

    def __cinit__(self):
        self.primaries, self.by_handle, self.opening = {}, {}, Lock()


cdef Registry registry = Registry()


cdef Context open_context(size_t handle, object device, Context primary, int multiprocessors):
    cdef Context context = Context.__new__(Context)
    context.handle, context._ordinal, context._device = <Handle>handle, device.ordinal, device
    context._primary = primary or context
    context._streams, context.peers, context.spare_blocks = {}, set(), {}
    if primary is None:
        with ContextGuard(context):
            context._properties = active().properties(device.ordinal)
            copy, fill, moves = active().prepare(device.ordinal)
        context.copy_kernel, context.fill_kernel = <Handle><size_t>copy, <Handle><size_t>fill
        context.moves_kernel = <Handle><size_t>moves
    context._properties = context._primary._properties
    context.multiprocessors = multiprocessors or context._properties.multiprocessors
    context.stock_events(FIRST_EVENTS)
    registry.by_handle[handle] = context
    return context


cpdef Context primary_context(int ordinal):
    context = registry.primaries.get(ordinal)
    if context is not None:
        return context
    with registry.opening:
        if ordinal not in registry.primaries:
            device = Device(ordinal)
            context = open_context(active().primary_context(ordinal), device, None, 0)
            if sweeper.thread is None:
                sweeper.start(active().idle_period, partial(ContextGuard, context))
            registry.primaries[ordinal] = context
    return registry.primaries[ordinal]


cdef Context context_of_stream(size_t handle, Context guess):
    """The context of another library's stream. The driver is asked from inside `guess`."""
    with ContextGuard(guess):
        theirs, device, _ = active().describe_stream(handle)
        is_green = active().is_green(handle)
    cdef Context context = registry.by_handle.get(theirs) or primary_context(device)
    # Another library's green context is a part of the primary one, and takes its events.
    if context._handle != theirs and not is_green:
        raise ContextMismatchError(
            f"the stream belongs to the context {theirs:#x}, which is neither the primary context "
            f"of device {device} nor a green one; make the stream in the primary context"
        )
    return context


def flush_output() -> None:
    """Show what finished kernels have printed or reported. Call it after a wait."""
    for context in list(registry.primaries.values()):
        with ContextGuard(context):
            active().flush_output(context._ordinal)
    for look in after_waits:
        look()


cdef Context default_context(Scope scope):
    cdef Handle current = NULL
    cdef Context last = registry.last_default
    if scope.context is not None:
        return <Context>scope.context
    if last is not None:
        driver.context_get(&current)
        if current == last.handle or (current == NULL and last._ordinal == 0):
            return last
    check_alive()
    registry.last_default = last = primary_context(active().current_device())
    return last


cdef int check_default_stream(Context context) except -1:
    """Handle 0 means the default stream of whichever context is current, and that must be ours."""
    cdef Handle current = NULL
    driver.context_get(&current)
    if current == context.handle or current == NULL or <size_t>current in registry.by_handle:
        return 0
    if current != primary_context(active().current_device()).handle:
        raise ContextMismatchError(
            f"another library has made the context {<size_t>current:#x} current, whose default "
            "stream cannot be ordered with ours; make a stream of that context the current one"
        )
    return 0


def current_context() -> Context:
    """The context of the enclosing `with`; else the primary context of CuPy's current device."""
    return default_context(current_scope())


def given_context(context: Context | None) -> Context:
    """What a user passed as `context=`, or the current one for None."""
    if context is not None and not isinstance(context, Context):
        advice = "; pass its .primary_context()" if isinstance(context, Device) else ""
        raise ArgumentError(f"context must be an ox.Context; got {type(context).__name__}{advice}")
    return context or current_context()
