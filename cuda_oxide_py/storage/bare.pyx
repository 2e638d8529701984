"""CuPy arrays and PyTorch tensors as they are passed, read without an exchange protocol.

Those protocols cost more than a launch, and order the wrong streams. What must be remembered of
an array (its block, and so its party) is kept for as long as the library's own object for the
allocation lives: the base array in CuPy, the storage in PyTorch.
"""

cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.pycapsule cimport PyCapsule_GetPointer
from cpython.weakref cimport PyWeakref_NewRef
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from ..runtime.block cimport Block, Borrow
from .view cimport MAX_NDIM

import weakref

from ..errors import ArgumentError
from . import libraries
from .dlpack import element_of

cdef struct DLTensor:
    void* data
    int32_t device_type, device, ndim
    uint8_t code, bits
    uint16_t lanes
    int64_t* shape
    int64_t* strides
    uint64_t byte_offset

cdef struct ExchangeAPI:
    uint64_t version
    void* unused[4]
    int (*describe)(PyObject*, DLTensor*) except -1

cdef enum:
    DL_CUDA = 2
    DL_COMPLEX = 5

cdef extern from *:
    """
    #define read_attribute(descriptor, owner) \\
        Py_TYPE(descriptor)->tp_descr_get(descriptor, owner, NULL)
    #define weak_target(reference) (((PyWeakReference*)(reference))->wr_object)
    """
    object read "read_attribute"(object descriptor, object owner)
    PyObject* weak_target(object reference)

cdef dict known = {}
cdef list sightings = [None] * 4096  # by the address of the array object; the latest stays
cdef object read_data = None, read_ptr = None
cdef object cupy_type = None, torch_type = None
cdef ExchangeAPI* torch_api = NULL
cdef object torch_element = None, import_other = None
cdef unsigned torch_code = 0


@cython.final
cdef class Known:
    cdef Block block
    cdef Borrow borrow
    cdef bint readonly
    cdef object key, watcher

    def forget(self, _):
        if known.get(self.key) is self:
            del known[self.key]
        self.watcher = self.block = self.borrow = None


cdef Known remember(object base, Block block):
    cdef Known entry = Known.__new__(Known)
    entry.block, entry.key = block, <size_t><void*>base
    entry.watcher = weakref.ref(base, entry.forget)
    if entry.key in known:
        known[entry.key].forget(None)
    known[entry.key] = entry
    return entry


def remember_export(base, View view not None):
    """An array that we made over a view has that view's block and rights."""
    cdef Known entry = remember(base, view._block)
    entry.borrow, entry.readonly = view._borrow, view._readonly


cdef View bind(View view, object base, object make_block):
    cdef PyObject* found = PyDict_GetItem(known, <size_t><void*>base)
    cdef Known entry = None if found == NULL else <Known>found
    if entry is None or (view.count and not (
        entry.block.region.start <= view.region.start and view.region.end <= entry.block.region.end
    )):
        entry = remember(base, make_block(base, view.region.start, view.region.end))
    view._block, view._keeper = entry.block, base
    if entry.borrow is None or entry.borrow.open:
        view._borrow, view._readonly = entry.borrow, entry.readonly
    return view


cdef object cupy_block = libraries.cupy_block, torch_block = libraries.torch_block


cdef View from_cupy(object array):
    cdef View view = View.__new__(View)
    cdef Seen* seen = seen_before(array)
    if seen != NULL:
        view._address = seen.region.start
        view._block, view._keeper = <Block>seen.block, <object>seen.base
        view.set_element(<object>seen.element)
        view.set_shape(array.shape)
        view.measure()
        return view
    view._address = array.data.ptr
    view.set_element(array.dtype)
    view.set_shape(array.shape)
    if not array._c_contiguous:
        view.set_strides(array.strides)
    view.measure()
    base = array.base
    bind(view, array if base is None else base, cupy_block)
    if view._contiguous and view.count and view._borrow is None and not view._readonly:
        Sighting(array, view)
    return view


@cython.final
cdef class Sighting:
    """What a launch needs of a CuPy array, kept so that the next one reads only its address.

    That is all that can change in place, apart from the shape, which leaves the bytes as they are.
    """

    cdef Seen seen
    cdef object array, element
    cdef Known entry

    def __cinit__(self, array, View view):
        self.array, self.element = PyWeakref_NewRef(array, None), view.element
        self.entry = known[<size_t><void*>view._keeper]
        self.seen = Seen(
            view.region, <PyObject*>view.element, <PyObject*>view._block, <PyObject*>view._keeper
        )
        sightings[place_of(array)] = self


cdef inline Py_ssize_t place_of(object array) noexcept:
    return <size_t><void*>array * 0x9E3779B97F4A7C15ULL >> 52


cdef Seen* seen_before(object array) except? NULL:
    global read_data, read_ptr
    if type(array) is not cupy_type:
        return NULL
    cdef Sighting sighting = <Sighting>sightings[place_of(array)]
    if sighting is None or weak_target(sighting.array) != <PyObject*>array:
        return NULL
    if sighting.entry.block is None:
        return NULL
    if read_data is None:
        read_data, read_ptr = cupy_type.data, type(array.data).ptr
    address = read(read_ptr, read(read_data, array))
    return &sighting.seen if <uint64_t>address == sighting.seen.region.start else NULL


cdef View from_torch(object tensor):
    global torch_code, torch_element
    cdef DLTensor found
    cdef View view = View.__new__(View)
    cdef int axis
    try:
        torch_api.describe(<PyObject*>tensor, &found)
    except Exception as error:
        raise ArgumentError(f"got a PyTorch tensor that has no plain memory: {error}") from None
    if found.device_type != DL_CUDA:
        return None
    if found.ndim > MAX_NDIM:
        raise ArgumentError(f"an array has at most {MAX_NDIM} axes; got {found.ndim}")
    if found.code == DL_COMPLEX and tensor.is_conj():
        raise ArgumentError("got a lazily conjugated tensor; pass tensor.resolve_conj()")
    cdef unsigned code = found.code | found.bits << 8 | found.lanes << 16
    if code != torch_code:
        torch_element, torch_code = element_of(found.code, found.bits, found.lanes), code
    view.set_element(torch_element)
    view._address, view.rank = <uint64_t>found.data + found.byte_offset, found.ndim
    for axis in range(found.ndim):
        view.lengths[axis] = found.shape[axis]
        view.steps[axis] = found.strides[axis] * view.itemsize
    view._autograd = tensor
    view.measure()
    # Only the imaginary part of a conjugate is negated lazily, and that has gaps.
    if (not view._contiguous or view.count == 1) and tensor.is_neg():
        raise ArgumentError("got a lazily negated tensor; pass tensor.resolve_neg()")
    return bind(view, tensor.untyped_storage(), torch_block)


cpdef View library_view(object array):
    """A view of a CuPy array or a CUDA tensor; None for anything else."""
    global cupy_type, torch_type, torch_api, bump_versions
    cdef object kind = type(array)
    if kind is cupy_type:
        return from_cupy(array)
    if kind is torch_type:
        return from_torch(array)
    if libraries.is_cupy(array):
        cupy_type = kind
        return from_cupy(array)
    if libraries.is_torch(array) and hasattr(kind, "__dlpack_c_exchange_api__"):
        if torch_api == NULL:
            torch_api = <ExchangeAPI*>PyCapsule_GetPointer(
                kind.__dlpack_c_exchange_api__, "dlpack_exchange_api"
            )
            torch_type = libraries.torch().Tensor
        return from_torch(array)
    return None


cpdef View view_of(object array, bint write, Uses submission):
    """Any device array as a view that lasts for one submission; None if it is not one."""
    global import_other
    if isinstance(array, View):
        return <View>array
    cdef View view = library_view(array)
    if view is not None:
        return view
    if import_other is None:
        from .foreign import import_for as import_other
    return import_other(array, write, submission)
