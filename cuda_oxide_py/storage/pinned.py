"""Page-locked host memory, whose host accesses are ordered like any other use."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from ..errors import ArgumentError
from ..memory.accesses import Accesses
from ..memory.block import Origin
from ..memory.borrows import Borrow
from ..order.history import Mode
from ..order.reactor import reached
from ..order.timeline import Fence
from ..submit.events import wait_for
from ..submit.sink import check_may_wait
from ..support.callsite import call_site
from ..support.with_block import check_not_open
from ..typing import DTypeLike, HostArray, ModeName, Shape, StreamLike
from ..views import elements
from ..views.view import View, new_view
from . import downloads, pickling, transfer
from .array import Array, unpickled


class PinnedHostBuffer(Array):
    """Zeroed, pooled host memory that copies reach without staging. Indexing gives views.

    Any context may use it, and a kernel may take it as a pointer.
    """

    __slots__ = ()

    def __new__(cls, shape: Shape, dtype: DTypeLike, *, stream: StreamLike = None) -> Self:
        self = new_view(cls, shape, elements.device_copy(dtype), stream, None, Origin.PINNED)
        transfer.host_array(self._derive(View, np.dtype(np.uint8), self.nbytes)).fill(0)
        return self

    def __init__(self, shape: Shape, dtype: DTypeLike, *, stream: StreamLike = None) -> None:
        """All is done by `__new__`, since a view never changes."""

    if TYPE_CHECKING:

        def __getitem__(self, key: Any) -> "PinnedHostBuffer": ...

    else:
        __getitem__ = View._index

    def reshape(self, *shape: Any) -> "PinnedHostBuffer":
        """A view with another shape. Never copies."""
        view: PinnedHostBuffer = self._reshaped(type(self), shape[0] if len(shape) == 1 else shape)
        return view

    def host(self, mode: ModeName = "write") -> "HostAccess":
        """For `with` or `async with`: the memory as a NumPy array, once conflicting uses are over.

        GPU work that conflicts raises `BorrowError` until the block ends. Do not keep the array.
        """
        if mode not in ("read", "write"):
            raise ArgumentError(f'mode must be "read" or "write"; got {mode!r}')
        return HostAccess(self, mode == "write")

    def copy_from(self, source: object, *, stream: StreamLike = None) -> Self:
        """Enqueue a download from a device array. From host memory, wait for this one and copy."""
        if isinstance(source, PinnedHostBuffer):
            source = source.to_host()
        if self._copy_from_device(source, stream):
            return self
        target, array = self._matched(transfer.to_numpy(source, self.dtype.base))
        elements.check_bools(array)
        with HostAccess(target, True) as host:
            np.copyto(host, array)
        return self

    def fill(self, value: object) -> Self:
        """Wait for its uses, and set every element."""
        pattern = np.frombuffer(elements.element_bytes(value, self.dtype), self.dtype)[0]
        with self.host() as host:
            host[...] = pattern
        return self

    def to_host(self, out: HostArray | None = None) -> HostArray:
        """A NumPy copy, in `out` if given. Waits for the writes to this view."""
        _, out = downloads.destination(self, out, "to_host")
        with self.host("read") as host:
            np.copyto(out, host)
        return out

    async def to_host_async(self, out: HostArray | None = None) -> HostArray:
        """As `to_host`, without blocking the event loop. It is ordered when it is awaited."""
        _, out = downloads.destination(self, out, "to_host_async")
        async with self.host("read") as host:
            np.copyto(out, host)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        data = self.to_host().tobytes()
        return pickling.reduced("pinned", data=data, shape=self.shape, dtype=self.dtype)

    @classmethod
    def _unpickle(cls, data: bytes, shape: Shape, dtype: np.dtype[Any]) -> Self:
        buffer = cls(shape, dtype)
        return buffer.copy_from(unpickled(data, buffer))


def _turn(view: View, write: bool) -> Generator[tuple[HostArray, list[Fence]], None, None]:
    """Borrow the memory, and give it with the fences to wait for.

    It is a generator so that the borrow ends even if Ctrl-C keeps `__exit__` from running.
    """
    check_may_wait("host access to a pinned buffer")
    array = transfer.host_array(view)
    array.flags.writeable = write
    borrow = Borrow(f"the host access opened at {call_site()}", view._borrow)
    try:
        accesses = Accesses()
        accesses.add(view, Mode.WRITE if write else Mode.READ)
        accesses.claim(borrow)
        yield array, accesses.conflicts()
    finally:
        borrow.end()
        array.flags.writeable = False


class HostAccess:
    """Made by `PinnedHostBuffer.host`. Entering borrows the memory and waits for earlier uses."""

    def __init__(self, view: View, write: bool) -> None:
        self._view, self._write = view, write

    def __enter__(self) -> HostArray:
        check_not_open(vars(self).get("_turn"))
        self._turn = _turn(self._view, self._write)
        try:
            self._array, fences = next(self._turn)
            wait_for(*fences)
        except BaseException:
            self._turn.close()
            raise
        return self._array

    async def __aenter__(self) -> HostArray:
        check_not_open(vars(self).get("_turn"))
        self._turn = _turn(self._view, self._write)
        try:
            self._array, fences = next(self._turn)
            await reached(*fences)
        except BaseException:
            self._turn.close()
            raise
        return self._array

    def __exit__(self, *error: object) -> None:
        array = vars(self).pop("_array")
        try:
            if self._write:
                elements.check_bools(array)
        except ArgumentError:
            elements.repair_bools(array)
            raise
        finally:
            self._turn.close()

    async def __aexit__(self, *error: object) -> None:
        self.__exit__(*error)
