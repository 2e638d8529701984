"""The one view type under buffers, tensors and pinned memory: an address, a shape and strides.

A launch reads these fields for every argument, so they are C values that are worked out once, when
the view is made. The public classes add their methods in Python.
"""

cimport cython
from cpython.number cimport PyNumber_Index
from cpython.slice cimport PySlice_GetIndicesEx

from ..memory.block cimport Block, Origin
from ..memory.pool cimport pool
from .storage cimport Storage, owning
from ..memory.borrows cimport Borrow
from ..order.context cimport Context, default_context
from ..submit.placement cimport default_stream
from ..order.region cimport region_of
from ..order.scope cimport Scope, current_scope
from ..submit.sink cimport direct, recording_stream, sink_of
from ..submit.stream cimport as_stream, timeline_of
from ..submit.unsent cimport expose
from .addresses cimport note_address
from ..order.timeline cimport Timeline

import operator
from collections.abc import Sequence
from typing import Any, Never, Self, TypeVar

import numpy as np

from ..errors import ArgumentError, OutOfMemoryError
from ..typing import Shape
from .elements import integers
from .report import memory_report

_V = TypeVar("_V", bound="View")

cdef extern from *:
    bint multiply_overflows "__builtin_mul_overflow"(int64_t, int64_t, int64_t*) nogil

cdef int64_t LARGEST = 1LL << 56  # In bytes. Sums of such spans still fit 64 bits.


@cython.final
cdef class LastElement:
    """The element type that came last. Asking a dtype for its size costs a tenth of a slice."""

    cdef object dtype
    cdef int64_t itemsize


cdef LastElement last = LastElement()


cdef int64_t whole(object number, str what) except? -1:
    try:
        return number if type(number) is int else operator.index(number)
    except TypeError:
        raise ArgumentError(f"{what} must hold integers; got {type(number).__name__}") from None
    except OverflowError:
        raise ArgumentError(f"{what} is too large: sizes are limited to 2**56 bytes") from None


cdef class View(Extent):
    """Immutable once made, apart from being closed or exported."""

    def __init__(self, *arguments: Never, **keywords: Never) -> None:
        raise TypeError(f"a {type(self).__name__} is made by a function such as empty or asarray")

    cpdef int _check_open(self) except -1:
        Extent._check_open(self)
        # A tensor that is passed as it is has just been read, and has no storage of ours.
        if self._block.resizer is not None and type(self._keep_alive) is Storage:
            self._block.check_not_resized()
        return 0

    cdef int set_element(self, object dtype) except -1:
        if dtype is not last.dtype:
            last.itemsize, last.dtype = dtype.itemsize, dtype
        self.element, self.itemsize = dtype, last.itemsize
        return 0

    cdef int set_shape(self, object shape) except -1:
        """Set the shape, with C-contiguous strides."""
        cdef int axis
        cdef int64_t step = self.itemsize
        if type(shape) is not tuple:
            shape = (shape,) if type(shape) is int else integers(shape, "a shape")
        if len(<tuple>shape) > MAX_NDIM:
            raise ArgumentError(f"an array has at most {MAX_NDIM} axes; got {len(shape)}")
        self.rank = len(<tuple>shape)
        for axis in range(self.rank - 1, -1, -1):
            self.lengths[axis], self.steps[axis] = whole((<tuple>shape)[axis], "a shape"), step
            if self.lengths[axis] < 0:
                raise ArgumentError(f"a shape cannot be negative; got {shape}")
            if multiply_overflows(step, max(self.lengths[axis], 1), &step) or step > LARGEST:
                raise ArgumentError(f"shape {shape} is too large: sizes are limited to 2**56 bytes")
        return 0

    cdef int set_strides(self, object strides) except -1:
        cdef int axis
        cdef int64_t reach
        if len(strides) != self.rank:
            raise ArgumentError(f"{self.rank} axes need {self.rank} strides; got {len(strides)}")
        for axis in range(self.rank):
            self.steps[axis] = whole(strides[axis], "strides")
            if multiply_overflows(self.steps[axis], self.lengths[axis], &reach) or not (
                -LARGEST <= reach <= LARGEST
            ):
                raise ArgumentError(f"strides {strides} reach too far: the limit is 2**56 bytes")
        return 0

    cdef int measure(self) except -1:
        """Work out the other fields from the address, the shape, the strides and the rights."""
        cdef int axis
        self.count, self._contiguous = 1, True
        for axis in range(self.rank - 1, -1, -1):
            if self.lengths[axis] != 1 and self.steps[axis] != self.count * self.itemsize:
                self._contiguous = False
            self.count *= self.lengths[axis]
        if self._contiguous or not self.count:
            self._contiguous = True
            self.region.start = self._address
            self.region.end = self._address + self.count * self.itemsize
        else:
            self.region = region_of(
                self._address, self.itemsize, self.rank, self.lengths, self.steps
            )
        self.unrestricted = (
            self.count != 0 and self._keep_alive is not None and self._borrow is None
            and self._use_hook is None and self._autograd is None and not self._readonly
            and self._block is not None and not self._block.immutable
        )
        return 0

    cdef View sibling(self, type cls):
        """Another handle on the same storage, with the same rights and no shape yet."""
        if self._keep_alive is None or self._borrow is not None:
            self._check_open()
        cdef View view = blank(cls)
        view._block, view._keep_alive, view._borrow = self._block, self._keep_alive, self._borrow
        view._use_hook, view._autograd = self._use_hook, self._autograd
        view._readonly = self._readonly
        view._address, view.element, view.itemsize = self._address, self.element, self.itemsize
        return view

    def _derive(
        self, type cls: type[_V], dtype: np.dtype[Any] | None = None, shape: Shape | None = None,
        strides: Sequence[int] | None = None
    ) -> _V:
        """A view of the same bytes. The caller has checked that it stays inside them."""
        cdef View view = self.sibling(cls)
        if dtype is not None:
            view.set_element(dtype)
        view.set_shape(self.shape if shape is None else shape)
        if shape is None or strides is not None:
            view.set_strides(self.strides if strides is None else strides)
        view.measure()
        return view

    def _borrowed(self, Borrow borrow, bint readonly) -> Self:
        cdef View view = self._derive(type(self))
        view._borrow, view._readonly = borrow, readonly or self._readonly
        view.unrestricted = False
        return view

    def _index(self, key: object) -> Self:
        """NumPy's basic indexing."""
        cdef tuple items = key if type(key) is tuple else (key,)
        cdef View view = self.sibling(type(self))
        cdef Py_ssize_t start, stop, step, length, spare = self.rank, ellipses = 0
        cdef int axis = 0
        for item in items:
            ellipses += item is Ellipsis
            spare -= item is not Ellipsis and item is not None
        if spare < 0 or ellipses > 1:
            raise IndexError(
                "an index can have only one ellipsis" if ellipses > 1 else
                f"too many indices: the array has {self.rank} axes, and got {self.rank - spare}"
            )
        for item in items:
            if type(item) is slice:
                PySlice_GetIndicesEx(item, self.lengths[axis], &start, &stop, &step, &length)
                if length:
                    view._address += start * self.steps[axis]
                add_axis(view, length, self.steps[axis] * (step if length > 1 else 1))
                axis += 1
            elif item is None:
                add_axis(view, 1, 0)
            elif item is Ellipsis:
                for _ in range(spare):
                    add_axis(view, self.lengths[axis], self.steps[axis])
                    axis += 1
            else:
                view._address += position(item, axis, self.lengths[axis]) * self.steps[axis]
                axis += 1
        for axis in range(axis, self.rank):
            add_axis(view, self.lengths[axis], self.steps[axis])
        view.measure()
        return view

    def close(self) -> None:
        """Close this handle. Other views live on, and the memory outlasts its uses. Never waits."""
        self._keep_alive = self._use_hook = self._autograd = None
        self.unrestricted = False

    @property
    def closed(self) -> bool:
        """Whether it has been closed, or its borrow has ended."""
        return self._keep_alive is None or (self._borrow is not None and not self._borrow.open)

    @property
    def storage(self) -> Storage:
        """The allocation that it views."""
        Extent._check_open(self)
        return self._keep_alive

    @property
    def ptr(self) -> int:
        """The address of the first element."""
        self._check_open()
        self._block.address_is_out = True
        expose(self._block)
        note_address(self._keep_alive)
        return self._address

    @property
    def offset(self) -> int:
        """`ptr - storage.ptr`, in bytes."""
        return <int64_t>(self._address - (<Storage?>self.storage).start)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The element type."""
        return self.element

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return tuple([self.lengths[axis] for axis in range(self.rank)])

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one index to the next, on each axis."""
        return tuple([self.steps[axis] for axis in range(self.rank)])

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return self.rank

    @property
    def size(self) -> int:
        """The number of elements."""
        return self.count

    @property
    def nbytes(self) -> int:
        """The bytes of its elements."""
        return self.count * self.itemsize

    @property
    def is_contiguous(self) -> bool:
        """Whether the elements lie in C order with no gaps."""
        return self._contiguous

    @property
    def readonly(self) -> bool:
        """Whether writing through it is refused."""
        return self._readonly or (self._block is not None and self._block.immutable)


cdef extern from "Python.h":
    ctypedef struct TypeSlots "PyTypeObject":
        object (*tp_new)(TypeSlots*, object, void*)


cdef inline View blank(type cls):
    return <View>(<TypeSlots*>View).tp_new(<TypeSlots*>cls, (), NULL)


cdef inline int add_axis(View view, int64_t length, int64_t step) except -1:
    if view.rank == MAX_NDIM:
        raise ArgumentError(f"an array has at most {MAX_NDIM} axes")
    view.lengths[view.rank], view.steps[view.rank] = length, step
    view.rank += 1
    return 0


cdef int64_t position(object item, int axis, int64_t length) except -1:
    try:
        if type(item) is not int and (type(item) is bool or getattr(item, "ndim", 0)):
            raise TypeError
        index = PyNumber_Index(item)
    except TypeError:
        raise ArgumentError(
            f"an index is an integer, a slice, None or ...; got {type(item).__name__}. "
            "Other indexing copies, so do it on .to_cupy()."
        ) from None
    if not -length <= index < length:
        raise IndexError(f"index {index} is out of range for axis {axis}, of length {length}")
    return index % length


cdef inline View attach(View view, Storage storage, uint64_t address):
    view._block, view._keep_alive, view._address = storage._block, storage, address
    view.measure()
    return view


def new_view(
    type cls: type[_V], shape: Shape, dtype: np.dtype[Any], stream: object, Context context=None,
    Origin origin=Origin.DEVICE
) -> _V:
    """A contiguous view of new storage, for work on `stream`."""
    cdef View view = blank(cls)
    cdef Scope scope = current_scope()
    stream = scope.stream if stream is None else as_stream(stream)
    view.set_element(dtype)
    view.set_shape(shape)
    view.measure()
    if context is None:
        context = default_context(scope) if stream is None else timeline_of(stream).context
    cdef Storage storage = None
    cdef Timeline first_user = None
    if origin == Origin.DEVICE and sink_of(scope) is not direct:
        storage = sink_of(scope).storage_for(view.count * view.itemsize, context)
    if storage is None:
        if origin == Origin.DEVICE and pool.has_parked():
            first_user = likely_first_user(scope, context, stream)
        storage = from_pool(view.count * view.itemsize, context, first_user, origin)
    return attach(view, storage, storage.start)


cpdef View staging_for(View view):
    """Pinned memory with the view's shape and element type, in C order."""
    cdef View staging = blank(View)
    cdef int64_t step = view.itemsize
    cdef int axis
    staging.element, staging.itemsize, staging.rank = view.element, view.itemsize, view.rank
    for axis in range(view.rank - 1, -1, -1):
        staging.lengths[axis], staging.steps[axis] = view.lengths[axis], step
        step *= max(view.lengths[axis], 1)
    storage = from_pool(view.count * view.itemsize, view._block.context, None, Origin.PINNED)
    return attach(staging, storage, storage.start)


def new_storage(uint64_t nbytes, Context context not None) -> Storage:
    """Device memory from the pool, whatever the scope."""
    return from_pool(nbytes, context, None, Origin.DEVICE)


cdef inline Storage from_pool(uint64_t nbytes, Context context, Timeline first_user, Origin origin):
    cdef Block block = pool.take(nbytes, context, first_user, origin)
    if block is None:
        where = "pinned host memory" if origin == Origin.PINNED else f"device {context._ordinal}"
        raise OutOfMemoryError(f"no room for {nbytes:,} bytes in {where}.\n{memory_report()}")
    return owning(block)


cdef Timeline likely_first_user(Scope scope, Context context, object stream):
    """The timeline that will first use new memory, or None if that cannot be told."""
    if recording_stream(sink_of(scope)) is not None:
        return None
    if stream is not None:
        return timeline_of(stream)
    if scope.policy is None:
        return timeline_of(default_stream(context, None))
    streams = scope.policy.streams
    return timeline_of(as_stream(streams[0])) if len(streams) == 1 else None


def view_span(
    address: int, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int] | None
) -> tuple[int, int]:
    """The first byte of such a view, and the one after its last. Checks that it is possible."""
    cdef View view = layout_only(address, dtype, shape, strides)
    return <int64_t>view.region.start, <int64_t>view.region.end


def layout_only(
    address: int, dtype: np.dtype[Any], shape: Shape, strides: Sequence[int] | None
) -> View:
    """A view with no storage. It counts as closed."""
    cdef View view = View.__new__(View)
    view.set_element(dtype)
    view.set_shape(shape)
    if strides is not None:
        view.set_strides(strides)
    if not 0 <= whole(address, "an address") < LARGEST:
        raise ArgumentError(f"{address:#x} is not an address")
    view._address = address
    view.measure()
    return view


def view_storage(
    type cls: type[_V], Storage storage not None, uint64_t address, dtype: np.dtype[Any],
    shape: Shape, strides: Sequence[int] | None = None, bint readonly=False, use_hook=None,
    autograd=None
) -> _V:
    cdef View view = blank(cls)
    view.set_element(dtype)
    view.set_shape(shape)
    if strides is not None:
        view.set_strides(strides)
    view._readonly, view._use_hook, view._autograd = readonly, use_hook, autograd
    return attach(view, storage, address)
