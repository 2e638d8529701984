"""CuPy arrays and PyTorch tensors as they are passed, read without an exchange protocol.

Those protocols cost more than a launch, and order the wrong streams. Uses are recorded by address,
so nothing has to be remembered of an array from a pool, and most are never seen again. But one that
keeps coming, or that is imported, captured or traced, keeps one block for as long as the library's
own object for the allocation lives: the base array in CuPy, the storage in PyTorch.
"""

cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport int64_t, uint64_t

from ..compat.cpython cimport read_attribute as read, weak_target
from ..memory.borrows cimport Borrow
from ..order.region cimport contiguous
from ..submit.placement cimport cupy_library, pytorch
from ..submit.sink cimport current_sink, direct
from ..views.view cimport MAX_NDIM
from .dlpack cimport DL_CUDA, Describe, DLTensor, element_of
from .library_blocks cimport (
    cupy_block, passing_cupy_block, passing_torch_block, protect_tensor, torch_block
)

from operator import attrgetter

from ..errors import ArgumentError
from ..views import elements
from ..compat import cupy_private, torch_private
from ..order import observer
from . import libraries
from .dlpack import DESCRIBER
from .protocols import import_by_protocol
from .round_trips import link_if_ours

cdef str C_CONTIGUOUS = cupy_private.C_CONTIGUOUS
cdef list observers = observer.observers

cdef enum:
    PLACES = 4096
    PATIENCE = 8  # A new array often has the address of a dead one, so only one in so many is kept.


@cython.final
cdef class Seen:
    """What has been learnt of the two libraries and of their arrays."""

    cdef dict allocations  # By the address of the library's object for each.
    cdef list arrays  # A `CachedArray` or None for each hash of a CuPy array's address.
    cdef unsigned char visits[PLACES]  # How many unknown objects have had each hash.
    # Each of these is None or NULL until the library's first array comes.
    cdef object cupy_type
    cdef object read_data, read_ptr, read_base, read_dtype, read_size, read_flag
    cdef object torch_type, is_tracing
    cdef Describe describe  # It stays NULL if PyTorch has no such function that we can call.
    # The element type of the last array, and its size.
    cdef object cupy_element
    cdef uint64_t cupy_itemsize
    # The element type of the last tensor, and what DLPack calls it.
    cdef object torch_element
    cdef unsigned torch_code

    def __cinit__(self):
        self.allocations, self.arrays = {}, [None] * PLACES


cdef Seen seen = Seen()


@cython.final
cdef class Allocation:
    cdef Block block  # None once the library's object has died.
    cdef object key, watcher
    # These are for an export of ours: its view's rights, and what keeps its bytes alive.
    cdef Borrow borrow
    cdef bint readonly
    cdef object owner

    def forget(self, _):
        if seen.allocations.get(self.key) is self:
            del seen.allocations[self.key]
        self.watcher = self.block = self.borrow = self.owner = None


cdef Allocation remember(object base, Block block):
    cdef Allocation entry = Allocation.__new__(Allocation)
    if block.library is pytorch and block.pooled and block.resizer is None:
        block.resizer = PyWeakref_NewRef(base, None)
    entry.block, entry.key = block, <size_t><void*>base
    entry.watcher = PyWeakref_NewRef(base, entry.forget)
    if entry.key in seen.allocations:
        seen.allocations[entry.key].forget(None)
    seen.allocations[entry.key] = entry
    return entry


cdef Allocation discover(object base, Block block):
    """Remember an allocation that is new to us. Unless it is from a pool, it may be our own."""
    owner = None if block.pooled else link_if_ours(block)
    cdef Allocation entry = remember(base, block)
    entry.owner = owner
    return entry


def remember_block(base: object, Block block not None) -> None:
    if isinstance(base, seen.torch_type or ()):
        sharers, base = block.sharers, base.untyped_storage()
        block = torch_block(base, block.context._ordinal, block.region.start, block.region.end)
        block.sharers = sharers
    if known_allocation(base, 0, 0) is None:
        remember(base, block)


cupy_library.remember = pytorch.remember = remember_block


cdef inline bint is_passing(object base, bint lasting) except -1:
    """Whether an unknown allocation can do with a block for this use alone."""
    seen.visits[place_of(base)] += 1
    return (
        seen.visits[place_of(base)] % PATIENCE != 0
        and not (lasting or observers)
        and current_sink() is direct
    )


def remember_export(base: object, View view not None) -> None:
    """An array that we made over a view has that view's block and rights."""
    cdef Allocation entry = remember(base, view._block)
    entry.borrow, entry.readonly = view._borrow, view._readonly
    entry.owner = view.storage._foreign_owner


def export_owner(base: object) -> object:
    """What keeps an allocation's bytes alive, if we exported it. Otherwise None."""
    cdef Allocation entry = seen.allocations.get(<size_t><void*>base)
    return None if entry is None else entry.owner


cdef inline Allocation known_allocation(object base, uint64_t start, uint64_t end):
    """None unless the allocation that `base` stands for is known, and has these bytes."""
    cdef PyObject* found = PyDict_GetItem(seen.allocations, <size_t><void*>base)
    if found == NULL:
        return None
    cdef Region* whole = &(<Allocation>found).block.region
    return <Allocation>found if start == end or whole.start <= start < end <= whole.end else None


cdef View bind(View view, object base, Allocation entry):
    view._block, view._keep_alive = entry.block, base
    if entry.borrow is None or entry.borrow.open:
        view._borrow, view._readonly = entry.borrow, entry.readonly
    return view


cdef View from_cupy(object array, bint lasting):
    cdef View view = View.__new__(View)
    cdef Contiguous found
    view._block = read_contiguous(array, &found, lasting)
    if view._block is not None:
        view._address, view._keep_alive = found.region.start, <object>found.base
        view.set_element(<object>found.element)
        view.set_shape(array.shape)
        view.measure()
        return view
    view._address = array.data.ptr
    view.set_element(array.dtype)
    view.set_shape(array.shape)
    if not getattr(array, C_CONTIGUOUS, False):
        view.set_strides(array.strides)
    view.measure()
    base, start, end = array.base, view.region.start, view.region.end
    base = array if base is None else base
    entry = known_allocation(base, start, end)
    if entry is None and is_passing(base, lasting):
        view._block, view._keep_alive = passing_cupy_block(array.data, start, end), base
        if view._block is not None:
            return view
    return bind(view, base, entry or discover(base, cupy_block(base, start, end)))


@cython.final
cdef class CachedArray:
    """What a launch needs of a CuPy array, kept so that the next one reads only its address.

    That is all that can change in place, apart from the shape, which leaves the bytes as they are.
    """

    cdef Contiguous contiguous
    cdef object array  # A weak reference.
    cdef object element
    cdef Allocation allocation


cdef inline Py_ssize_t place_of(object array) noexcept:
    return <size_t><void*>array * 0x9E3779B97F4A7C15ULL >> 52


cdef Block read_contiguous(object array, Contiguous* found, bint lasting):
    """Read a CuPy array that is contiguous, not empty and free to use.

    Gives its block, or else None.
    """
    if type(array) is not seen.cupy_type:
        return None
    data = read(seen.read_data, array)
    cdef uint64_t start = read(seen.read_ptr, data)
    cdef CachedArray cached = <CachedArray>seen.arrays[place_of(array)]
    if (
        cached is not None
        and weak_target(cached.array) == <PyObject*>array
        and cached.allocation.block is not None
        and cached.contiguous.region.start == start
    ):
        found[0] = cached.contiguous
        return cached.allocation.block
    element, base = read(seen.read_dtype, array), read(seen.read_base, array)
    if element is not seen.cupy_element:
        seen.cupy_itemsize, seen.cupy_element = element.itemsize, element
    cdef uint64_t end = start + seen.cupy_itemsize * <uint64_t>read(seen.read_size, array)
    if start == end or not read(seen.read_flag, array):
        return None
    base = array if base is None else base
    cdef Allocation known = known_allocation(base, start, end)
    found.region, found.element = contiguous(start, end), <PyObject*>element
    found.base = <PyObject*>base
    if known is None and is_passing(base, lasting):
        block = passing_cupy_block(data, start, end)
        if block is not None:
            return block
    cdef Allocation entry = known or discover(base, cupy_block(base, start, end))
    if entry.borrow is not None or entry.readonly:
        return None
    # A slice of a lasting array is often new each time too.
    if known is not None and (array is base or not is_passing(array, False)):
        reference = PyWeakref_NewRef(array, None)
        if cached is None:
            cached = seen.arrays[place_of(array)] = CachedArray.__new__(CachedArray)
        cached.array, cached.contiguous, cached.element = reference, found[0], element
        cached.allocation = entry
    return entry.block


cdef int describe_in_python(object tensor, View view) except -2:
    """Each of these two gives the tensor's device, or -1 if that is no GPU."""
    if not tensor.is_cuda:
        return -1
    if tensor.layout is not libraries.torch().strided:
        raise ArgumentError(f"got a PyTorch tensor that is no strided array: {tensor.layout}")
    view.set_element(elements.parse(tensor.dtype))
    view.set_shape(tuple(tensor.shape))
    for axis, stride in enumerate(tensor.stride()):
        view.steps[<int>axis] = <int64_t>stride * view.itemsize
    view._address = tensor.data_ptr()
    return tensor.get_device()


cdef int describe_in_c(object tensor, View view) except -2:
    cdef DLTensor found
    cdef int axis
    try:
        seen.describe(<PyObject*>tensor, &found)
    except Exception as error:
        raise libraries.no_memory(tensor, error) from None
    if found.device_type != DL_CUDA:
        return -1
    if found.ndim > MAX_NDIM:
        raise ArgumentError(f"an array has at most {MAX_NDIM} axes; got {found.ndim}")
    cdef unsigned code = found.code | found.bits << 8 | found.lanes << 16
    if code != seen.torch_code:
        seen.torch_element, seen.torch_code = element_of(&found), code
    view.set_element(seen.torch_element)
    view._address, view.rank = <uint64_t>found.data + found.byte_offset, found.ndim
    for axis in range(found.ndim):
        view.lengths[axis] = found.shape[axis]
        view.steps[axis] = found.strides[axis] * view.itemsize
    return found.device


cdef View from_torch(object tensor, bint lasting, bint by_default=False):
    """`by_default` says that the use is a plain one, and names no stream."""
    cdef View view = View.__new__(View)
    describe = describe_in_python if seen.describe == NULL else describe_in_c
    cdef int device = describe(tensor, view)
    if device < 0:
        return None
    if seen.is_tracing():
        raise libraries.TracedTensor("torch.jit.trace cannot record this use of a tensor")
    if view.itemsize >= 8 and view.element.kind == "c" and tensor.is_conj():
        raise ArgumentError("got a lazily conjugated tensor; pass tensor.resolve_conj()")
    view._autograd = tensor
    view.measure()
    # Only the imaginary part of a conjugate is negated lazily, and that has gaps.
    if (not view._contiguous or view.count == 1) and tensor.is_neg():
        raise ArgumentError("got a lazily negated tensor; pass tensor.resolve_neg()")
    start, end = view.region.start, view.region.end
    if by_default:
        view._block, view._keep_alive = passing_torch_block(device, start, end), tensor
        if view._block is not None:
            return view
    storage = tensor.untyped_storage()
    entry = known_allocation(storage, start, end)
    if entry is None:
        view._block, view._keep_alive = torch_block(storage, device, start, end), storage
        if not (view._block.pooled and is_passing(storage, lasting)):
            entry = discover(storage, view._block)
    if entry is not None:
        bind(view, storage, entry)
    if view._block.pooled and view._block.library is pytorch and start != end:
        protect_tensor(tensor, view._block, by_default and not pytorch.alone.was_extended)
    return view


cdef int learn_cupy(object array) except -1:
    """The class is that of the array in hand, since the simulator has a stand-in for CuPy."""
    kind = [each for each in type(array).__mro__ if each.__module__ == "cupy"][0]
    seen.read_data, seen.read_ptr, seen.read_base = kind.data, type(array.data).ptr, kind.base
    seen.read_dtype, seen.read_size = kind.dtype, kind.size
    seen.read_flag = getattr(kind, C_CONTIGUOUS, property(attrgetter("flags.c_contiguous")))
    seen.cupy_type = kind
    return 0


cpdef View library_view(object array, bint lasting=True):  # type: (...) -> View | None
    """A view of a CuPy array or a CUDA tensor; None for anything else."""
    cdef object kind = type(array)
    if kind is seen.cupy_type:
        return from_cupy(array, lasting)
    if kind is seen.torch_type:
        return from_torch(array, lasting)
    if libraries.is_cupy(array):
        if seen.cupy_type is None:
            learn_cupy(array)
        return from_cupy(array, lasting)
    if libraries.is_torch(array):
        libraries.check_has_memory(array)
        seen.is_tracing = torch_private.tracing_test()
        seen.describe = <Describe><size_t>(DESCRIBER.found or 0)
        seen.torch_type = libraries.torch().Tensor
        return from_torch(array, lasting)
    return None


cpdef View view_of(object array, Mode mode, Operands operands):  # type: (...) -> View | None
    """Any device array as a view that lasts for one submission; None if it is not one."""
    if isinstance(array, View):
        return <View>array
    cdef View view
    if type(array) is seen.torch_type and operands.stream is None and operands.sink is direct:
        view = from_torch(array, False, operands.scope.policy is None and not observers)
    else:
        view = library_view(array, False)
    return import_by_protocol(array, mode, operands) if view is None else view
