"""Devices, and the contexts on them: two identities, because one device can have many."""

import operator
import threading
from typing import TYPE_CHECKING, Any

from ..backend import table
from ..backend.interface import LEGACY_STREAM, LIMITS, DeviceProperties
from ..backend.select import active
from ..errors import ArgumentError, DeviceError
from . import pool, reclaim, scope
from .timeline import ContextCore, Inside

if TYPE_CHECKING:
    from .stream import Stream

_opening = threading.RLock()
_by_handle: dict[int, "Context"] = {}
_primaries: dict[int, "Context"] = {}


class Device:
    """One GPU, by its ordinal. Equal ordinals are equal devices."""

    def __init__(self, ordinal: int = 0) -> None:
        table.check_alive()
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
        return self.primary_context()._properties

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

    def primary_context(self) -> "Context":
        """The context that CuPy and PyTorch use. Always the same object."""
        return scope.primary_context(self._ordinal)

    def create_context(self, sms: int | None = None) -> "Context":
        """A green context with at least `sms` multiprocessors, or all of them.

        It lasts as long as the process.
        """
        primary, total = self.primary_context(), self.properties.multiprocessors
        wanted = total if sms is None else operator.index(sms)
        if not 1 <= wanted <= total:
            raise ArgumentError(f"sms must be from 1 to {total} on {self.name}; got {sms}")
        with Inside(primary):
            handle, given = active().create_context(self._ordinal, wanted)
        return Context._open(handle, self, primary, given)

    def can_access_peer(self, other: "Device") -> bool:
        """Whether this device's kernels can reach the other's memory."""
        if not isinstance(other, Device):
            raise ArgumentError(f"can_access_peer needs a Device; got {type(other).__name__}")
        return self == other or active().can_access_peer(self._ordinal, other._ordinal)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._ordinal == other._ordinal

    def __hash__(self) -> int:
        return hash(self._ordinal)

    def __repr__(self) -> str:
        return f"Device({self._ordinal})"


class Context(ContextCore):
    """Where streams and storage belong. `with context:` makes it the default, and nests."""

    _device: Device
    _properties: DeviceProperties
    _sms: int
    _default_stream: "Stream"
    _side_stream: "Stream"  # for what must run while a capture has the current stream
    _download_streams: "list[Stream]"

    def __init__(self) -> None:
        raise TypeError("use Device(n).primary_context() or Device(n).create_context()")

    @classmethod
    def _open(cls, handle: int, device: Device, primary: "Context | None", sms: int) -> "Context":
        from .stream import Stream

        self = cls.__new__(cls)
        self._bind(handle, device.ordinal, primary)
        self._device, self._download_streams = device, []
        if primary is None:
            with Inside(self):
                self._properties = active().properties(device.ordinal)
                active().prepare(device.ordinal)
            self._default_stream = self._adopt(LEGACY_STREAM, None)
        else:
            self._properties = primary._properties
            self._default_stream = Stream(context=self)
        self._sms = sms or self._properties.multiprocessors
        self._side_stream = Stream(context=self)
        _by_handle[handle] = self
        return self

    def _adopt(self, handle: int, owner: object) -> "Stream":
        from .stream import Stream

        stream = Stream.__new__(Stream)
        stream._bind(self, handle, owner, True)
        return stream

    def _of_stream(self, handle: int) -> "Context":
        with Inside(self):
            context, device, _ = active().describe_stream(handle)
        return _by_handle.get(context) or scope.primary_context(device)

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
        return self._sms

    def enable_peer(self, other: "Context") -> None:
        """Let this context's streams use the other's storage. One way, and safe to repeat."""
        if not isinstance(other, Context):
            raise ArgumentError(f"enable_peer needs a Context; got {type(other).__name__}")
        if not self.device.can_access_peer(other.device):
            raise DeviceError(f"{self.device} cannot reach the memory of {other.device}")
        if self.device != other.device:
            with Inside(self._primary):
                active().enable_peer(other._primary._handle)
        self._peers.add(other)

    def disable_peer(self, other: "Context") -> None:
        """Refuse new uses of the other's storage. Work in flight goes on."""
        self._peers.discard(other)

    def get_limit(self, name: str) -> int:
        """A driver limit such as `"stack_size"`. All contexts of a device share them."""
        with Inside(self._primary):
            return active().get_limit(_known_limit(name))

    def set_limit(self, name: str, value: int) -> None:
        """Set a driver limit. The driver may round it, and may wait for the GPU."""
        if not 0 <= operator.index(value) < 1 << 63:
            raise ArgumentError(f"the limit {name} must be from 0 to 2**63; got {value}")
        with Inside(self._primary):
            active().set_limit(_known_limit(name), operator.index(value))

    def __enter__(self) -> "Context":
        if scope.current_scope().context is self:
            scope.enter_scope(self)
        else:
            scope.enter_scope(self, context=self, stream=None, policy=None)
        return self

    def __exit__(self, *error: object) -> None:
        scope.leave_scope(self)

    def __reduce__(self) -> Any:
        raise TypeError("a context belongs to one process, so it cannot be pickled")

    def __repr__(self) -> str:
        kind = "primary" if self.is_primary else f"{self._handle:#x} with {self._sms} SMs"
        return f"<Context {kind} on device {self._ordinal}>"


def _known_limit(name: str) -> str:
    if name not in LIMITS:
        raise ArgumentError(f"there is no limit {name!r}; the limits are {', '.join(LIMITS)}")
    return name


def open_primary(ordinal: int) -> Context:
    with _opening:
        if ordinal not in _primaries:
            device = Device(ordinal)
            context = Context._open(active().primary_context(ordinal), device, None, 0)
            if not _primaries:
                pool.configure(active(), context._properties.total_memory)
                reclaim.start(context)
            _primaries[ordinal] = context
        return _primaries[ordinal]


def current_context() -> Context:
    """The context of the enclosing `with`; else the primary context of CuPy's current device."""
    return scope.default_context(scope.current_scope())
