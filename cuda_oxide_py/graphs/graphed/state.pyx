"""The walk over a function's state, which every call makes.

It writes down all that could change what the function does: each number, string and type, the
identity of each kernel, and each array's layout and overlap with the others. That is the key. The
arrays' addresses are left out of it, since a replay can copy an array to where its graph wants it.

The order of the walk depends on the key alone. So an index into `nodes` or `arrays` means the same
thing in all states with that key.
"""

cimport cython
from cpython.dict cimport PyDict_Next
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc, PyMem_Realloc
from cpython.ref cimport PyObject
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from ...interop.library_arrays cimport library_view
from ...memory.block cimport Origin
from ...order.context cimport default_context
from ...order.scope cimport current_scope
from ...views.view cimport View

import gc
from types import MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from ...compat import torch_private
from ...errors import OxideError
from ...interop import libraries
from ...storage.transfer import to_numpy
from ...views.view import View
from .kinds import Unreplayable, is_library, is_pure, kind_of, slots_of, why_refused
from .reach import Reach

cdef extern from "Python.h":
    dict PyObject_GenericGetDict(object, void*)

cdef struct Span:
    uint64_t start, end
    Py_ssize_t index

cdef enum:
    MOST_OBJECTS = 10_000
    MOST_BYTES = 1 << 20
    DEEPEST = 100

cdef enum:  # The first are those of `Kind`.
    ARRAY, VALUE, CONSTANT, SAME, HOST_ARRAY, TUPLE, SEQUENCE, SET, DICT, INSTANCE, WHOLE_INSTANCE
    CLASS, MODULE, FUNCTION, BUILTIN, WRAPPER, STREAM, GRAPHED, REFUSED
    INTEGER, REAL, TEXT, AGAIN, END

MISSING = object()  # It stands for a name that is not bound.
cdef object missing = MISSING
# What a library's objects keep for themselves, and no call depends on.
cdef tuple IDLE_ATTRIBUTES = ("lock", "_lock", "_seed_seq")


class Edge(NamedTuple):
    """One step of a detailed walk."""

    parent: int  # The index of the edge that led to the holder, or -1.
    label: str  # How Python would write the step, such as `.u` or `[0]`.
    offset: int  # Where the words begin that are written for what it leads to.


@cython.final
cdef class Words:
    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef inline int add(self, uint64_t word) except -1:
        if self.length + 8 > self.capacity:
            grow(self, 8)
        memcpy(self.data + self.length, &word, 8)
        self.length += 8
        return 0

    cdef int add_bytes(self, const char* data, Py_ssize_t length) except -1:
        self.add(length)
        if self.length + length > self.capacity:
            grow(self, length)
        memcpy(self.data + self.length, data, length)
        self.length += length
        return 0


cdef int grow(Words words, Py_ssize_t more) except -1:
    cdef Py_ssize_t capacity = max(2 * words.capacity, words.length + more, 512)
    cdef char* data = <char*>PyMem_Realloc(words.data, capacity)
    if data == NULL:
        raise MemoryError
    words.data, words.capacity = data, capacity
    return 0


@cython.final
cdef class State:
    """Raises `Unreplayable`. Only a `detailed` walk can name the place, or be asked for `edges`."""

    def __init__(
        self, reach: Reach, tuple names: tuple[str, ...], tuple roots: tuple[object, ...],
        bint detailed=False, State within=None
    ) -> None:
        """`within` is the state of a call, if the roots are what that has made.

        The walk then takes every attribute and no globals, and stops at what that state has.
        """
        self.within, whole = within, within is not None
        self.reach, self.room, self.parent = reach, MOST_OBJECTS, -1
        self.kinds, self.slots, self.namespaces = reach.kinds, reach.slots, reach.namespaces
        self.elements, self.codes = reach.elements, reach.codes
        self.needs_addresses = reach.needs_addresses
        self.attributes = None if whole or reach.takes_any_attribute else reach.attributes
        self.words, self.layouts, self.seen, self.seen_arrays = Words(), Words(), {}, {}
        self.named, self.nodes, self.arrays, self.views, self.streams = [], [], [], [], []
        if detailed:
            self.edges, self.holders = [], []
        for index, root in enumerate(roots):
            follow(self, "{}", names[index] if index < len(names) else "an argument", root)
        self.words.add(END)
        for scope, variables in () if whole else reach.scopes:
            note_holder(self, scope, variables)
            for name in <tuple>variables:
                follow(self, "{}", name, (<dict>scope).get(name, missing))
        for module in () if whole else reach.modules:
            follow(self, "{}", module.__name__, module)
        if self.has_tensors:
            visit(self, torch_private.modes())
        name_it(self, default_context(current_scope()))
        group_arrays(self)
        self.layouts.add_bytes(self.words.data, self.words.length)
        self.key = self.layouts.data[:self.layouts.length]

    @property
    def all_but_arrays(self) -> bytes:
        """The part of the key that rebinding an array leaves as it is."""
        return self.words.data[:self.words.length]

    def path_to(self, Py_ssize_t edge) -> str:
        labels = []
        while edge >= 0:
            edge, label, _ = self.edges[edge]
            labels.append(label)
        return "".join(reversed(labels)) or "the function"

    def index_of(self, thing: object) -> int | None:
        """Its place in `nodes + arrays`."""
        index = self.seen_arrays.get(id(thing))
        return self.seen.get(id(thing)) if index is None else len(self.nodes) + index


cdef int refuse(State self, str why) except -1:
    raise Unreplayable(why if self.edges is None else f"{self.path_to(self.parent)} {why}")


cdef inline int follow(State self, str form, object key, object thing) except -1:
    if self.edges is None:
        return visit(self, thing)
    parent, self.parent = self.parent, len(self.edges)
    self.edges.append(tuple.__new__(Edge, (parent, form.format(key), self.words.length)))
    visit(self, thing)
    self.parent = parent
    return 0


cdef inline int note_holder(State self, object holder, object names) except -1:
    """Note something whose contents a call can change. `names` is None if all of them count."""
    if self.holders is not None:
        self.holders.append((holder, names))
    return 0


cdef inline int name_it(State self, object thing) except -1:
    self.named.append(thing)
    return self.words.add(<uint64_t><void*>thing)


cdef int add_text(State self, object text) except -1:
    cdef bytes data = text if type(text) is bytes else text.encode("utf-8", "surrogatepass")
    if self.words.length + len(data) > MOST_BYTES:
        refuse(self, f"takes the state past its limit of {MOST_BYTES >> 20} MiB on the host")
    return self.words.add_bytes(data, len(data))


cdef int visit(State self, object thing) except -1:
    cdef double real
    cdef long long integer
    cdef int overflows = 0
    self.room -= 1
    if self.room < 0:
        refuse(self, f"takes the state past its limit of {MOST_OBJECTS:,} objects")
    if thing is None or thing is True or thing is False or thing is missing:
        return self.words.add(<uint64_t><void*>thing)
    cls = type(thing)
    if cls is float:
        real = thing
        return self.words.add(REAL) or self.words.add((<uint64_t*>&real)[0])
    if cls is int:
        integer = PyLong_AsLongLongAndOverflow(thing, &overflows)
        if overflows:
            return self.words.add(VALUE) or add_text(self, hex(thing))
        return self.words.add(INTEGER) or self.words.add(integer)
    if cls is str:
        return self.words.add(TEXT) or add_text(self, thing)
    found = self.kinds.get(cls)
    if found is None:
        found = self.kinds[cls] = int(kind_of(cls))
    if self.depth == DEEPEST:
        refuse(self, f"is nested more than {DEEPEST} deep")
    self.depth += 1
    self.words.add(found)
    visit_kind(self, thing, found)
    self.depth -= 1
    return 0


cdef int visit_kind(State self, object thing, int kind) except -1:
    if kind == ARRAY:
        view = device_view(self, thing)
        if view is not None:
            return visit_array(self, thing, view)
        kind = HOST_ARRAY
    if kind == CONSTANT:
        is_element = isinstance(thing, np.dtype)
        return name_it(self, self.elements.setdefault(thing, thing) if is_element else thing)
    if kind == VALUE:
        name_it(self, type(thing))
        return add_text(self, thing.tobytes() if isinstance(thing, np.number) else repr(thing))
    if kind == TUPLE:
        name_it(self, type(thing))
        return visit_items(self, thing)
    if kind == REFUSED:
        refuse(self, why_refused(type(thing)))
    if self.within is not None and id(thing) in self.within.seen:
        return self.words.add(self.within.seen[id(thing)])
    if self.within is not None and kind in (CLASS, MODULE, FUNCTION, BUILTIN, GRAPHED):
        return name_it(self, thing)
    if not is_new(self, thing):
        return 0
    if kind == GRAPHED:
        return visit(self, thing.__wrapped__)
    if kind == SAME or kind == STREAM:
        if kind == STREAM:
            self.streams.append(thing)
        return name_it(self, thing)
    if kind == CLASS or kind == MODULE:
        return visit_namespaces(self, thing)
    if kind == FUNCTION:
        return visit_function(self, thing)
    if kind == BUILTIN:
        return visit_builtin(self, thing)
    if type(thing) is MethodType:
        return visit(self, thing.__func__) or follow(self, "", None, thing.__self__)
    if kind == WRAPPER:
        return visit_wrapper(self, thing)
    return visit_container(self, thing, kind)


cdef bint is_new(State self, object thing) except -1:
    cdef Py_ssize_t count = len(self.nodes)
    cdef Py_ssize_t index = self.seen.setdefault(<size_t><void*>thing, count)
    if index != count:
        self.words.add(AGAIN)
        self.words.add(index)
        return False
    self.nodes.append(thing)
    return True


cdef int visit_items(State self, object items) except -1:
    self.words.add(len(items))
    for index, item in enumerate(items):
        follow(self, "[{}]", index, item)
    return 0


cdef inline object copied(object items):
    """Another thread may change them. Too many are refused anyway, and need no copy."""
    return items if len(items) > MOST_OBJECTS else list(items)


cdef int visit_container(State self, object thing, int kind) except -1:
    cls = type(thing)
    if kind == HOST_ARRAY:
        visit_host_array(self, thing)
    elif kind == SEQUENCE or kind == SET:
        note_holder(self, thing, None)
        visit_items(self, copied(thing))
    elif kind == DICT:
        note_holder(self, thing, None)
        self.words.add(len(thing))
        for key, value in copied(thing.items()) if thing else ():
            visit(self, key)
            follow(self, "[{!r}]", key, value)
    if cls is list or cls is dict:
        return self.words.add(cls is list)
    visit(self, cls)
    return visit_attributes(self, thing, None if kind == WHOLE_INSTANCE else self.attributes)


cdef int visit_attributes(State self, object thing, frozenset names) except -1:
    cls = type(thing)
    if cls not in self.slots:
        self.slots[cls] = cls.__dictoffset__ != 0, slots_of(cls)
    has_dict, slots = <tuple>self.slots[cls]
    if has_dict:
        visit_names(self, PyObject_GenericGetDict(thing, NULL), names)
    if slots:
        slots = [each for each in slots if names is None or each.__name__ in names]
        note_holder(self, thing, slots)
        for slot in slots:
            follow(self, ".{}", slot.__name__, slot_value(slot, thing))
    return 0


def slot_value(slot: Any, thing: object) -> object:
    try:
        return slot.__get__(thing)
    except AttributeError:
        return MISSING


cdef int visit_names(State self, dict namespace, frozenset names, object holder=None) except -1:
    """Another thread may change the dict meanwhile, which an iterator would refuse."""
    cdef Py_ssize_t position = 0
    cdef PyObject* key
    cdef PyObject* value
    note_holder(self, namespace if holder is None else holder, names)
    while PyDict_Next(namespace, &position, &key, &value):
        name, thing = <object>key, <object>value
        if name in names if names is not None else is_attribute(self, name):
            name_it(self, name)
            follow(self, ".{}", name, thing)
    return self.words.add(END)


cdef bint is_attribute(State self, object name) except -1:
    """Python's own entries, and the idle ones, count only if the user's code names them."""
    return not (name.startswith("__") or name in IDLE_ATTRIBUTES) or name in self.reach.attributes


cdef int visit_namespaces(State self, object thing) except -1:
    """Those of a module, or of a class and its bases, unless they are a library's."""
    name_it(self, thing)
    if thing not in self.namespaces:
        if isinstance(thing, type):
            owners = [each for each in thing.__mro__ if not is_library(str(each.__module__))]
            found = [(each, gc.get_referents(vars(each))[0]) for each in owners]
        else:
            found = [] if is_library(thing.__name__) else [(None, vars(thing))]
        self.namespaces[thing] = found
    for owner, namespace in <list>self.namespaces[thing]:
        visit_names(self, namespace, self.attributes, owner)
    return 0


cdef int visit_function(State self, object function) except -1:
    code = function.__code__
    if <size_t><void*>code not in self.codes:
        name_it(self, function)
    else:
        name_it(self, code)
        name_it(self, function.__globals__)
        cells = function.__closure__
        for name, cell in () if cells is None else zip(code.co_freevars, cells):
            note_holder(self, cell, None)
            is_new(self, cell)
            parent, self.parent = self.parent, -1
            follow(self, "{}", name, cell_value(cell))
            self.parent = parent
        follow(self, ".{}", "__defaults__", function.__defaults__)
        follow(self, ".{}", "__kwdefaults__", function.__kwdefaults__)
    return visit_names(self, PyObject_GenericGetDict(function, NULL), self.attributes)


def cell_value(cell: Any) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return MISSING


cdef int visit_builtin(State self, object function) except -1:
    owner = getattr(function, "__self__", None)
    if owner is not None and type(owner) is not ModuleType:
        add_text(self, function.__name__)
        return follow(self, ".{}", "__self__", owner)
    # A watch hears only of the calls to Python's own kind of compiled function.
    # One that wraps another is a library's decorator, such as `memoize`.
    if type(function) is not type(len) and not hasattr(function, "__wrapped__"):
        check_pure(self, function)
    return name_it(self, function)


cdef int check_pure(State self, object function) except -1:
    if not is_pure(function):
        refuse(self, f"calls {function.__name__}, which is compiled and not known to be pure")
    return 0


cdef int visit_wrapper(State self, object wrapper) except -1:
    name_it(self, type(wrapper))
    for part in gc.get_referents(wrapper):
        if type(part) is type(len):  # A watch does not hear of a call that the wrapper makes.
            check_pure(self, part)
        if type(part) is object:  # It is a marker.
            name_it(self, part)
        else:
            follow(self, "", None, part)
    return self.words.add(END)


cdef int visit_host_array(State self, object array) except -1:
    note_holder(self, array, None)
    if getattr(array, "nbytes", 0) > MOST_BYTES:
        refuse(self, f"is past the limit of {MOST_BYTES >> 20} MiB for arrays on the host")
    host = to_numpy(array)
    if host.dtype.hasobject:
        refuse(self, "is an array of objects, whose state cannot be seen")
    add_text(self, repr((host.dtype.descr, host.shape, host.strides)))
    return add_text(self, host.tobytes())


cdef View device_view(State self, object array):
    """None for a tensor on the host."""
    try:
        if isinstance(array, View):
            (<View>array)._check_open()
            return <View>array
        return library_view(array, False)
    except OxideError as error:
        why = f"is not an array that a graph can use: {error}"
    refuse(self, why)


cdef int visit_array(State self, object array, View view) except -1:
    cdef Words layouts = self.layouts
    cdef int axis
    cdef Py_ssize_t count = len(self.arrays)
    cdef Py_ssize_t index = self.seen_arrays.setdefault(<size_t><void*>array, count)
    layouts.add(index)
    if index != count:
        return 0
    self.arrays.append(array)
    self.views.append(view)
    cls, element = type(array), self.elements.setdefault(view.element, view.element)
    layouts.add(<uint64_t><void*>cls)  # The reach keeps both alive.
    layouts.add(<uint64_t><void*>element)
    layouts.add(<uint64_t><void*>view._block.context)
    layouts.add(view.rank)
    for axis in range(view.rank):
        layouts.add(view.lengths[axis])
        layouts.add(view.steps[axis])
    if view._use_hook is not None:
        refuse(self, "has an owner that must hear of every use")
    if view._autograd is array:
        visit_tensor(self, array)
    cdef uint64_t address = view._address
    if is_copyable(array, view) and not self.needs_addresses:
        # Libraries choose their kernels by the alignment, and a copy needs the same remainder.
        address = (address | 256) & -(address | 256) | address % 16 << 16 if view.count else 0
    layouts.add(view._readonly)
    return layouts.add(address)


cdef int visit_tensor(State self, object tensor) except -1:
    self.has_tensors = True
    self.layouts.add(tensor.requires_grad)
    if tensor.requires_grad:
        if not tensor.is_leaf:
            refuse(self, "needs a gradient")
        follow(self, ".{}", "grad", tensor.grad)
    return 0


cpdef bint is_copyable(object array, View view) except -1:
    """Whether a plain array of its library, with the same bytes, could stand in its place."""
    if view._readonly or view._borrow is not None or view._block.immutable:
        return False
    if array is view:
        return view._block.origin != Origin.PINNED
    if view._autograd is array:
        return type(array) is libraries.torch().Tensor and not array.requires_grad
    return type(array).__module__ == "cupy"


cdef int by_start(const void* left, const void* right) noexcept nogil:
    cdef const Span* a = <const Span*>left
    cdef const Span* b = <const Span*>right
    if a.start != b.start:
        return -1 if a.start < b.start else 1
    return -1 if a.index < b.index else 1


cdef int group_arrays(State self) except -1:
    cdef Py_ssize_t index, count = 0
    cdef Span* spans = <Span*>PyMem_Malloc(len(self.views) * sizeof(Span))
    cdef View view
    if spans == NULL:
        raise MemoryError
    try:
        for index in range(len(self.views)):
            view = <View>self.views[index]
            if view.region.start != view.region.end:
                spans[count] = Span(view.region.start, view.region.end, index)
                count += 1
        qsort(spans, count, sizeof(Span), by_start)
        self.groups = [each for each in merged(self, spans, count) if each is not None]
    finally:
        PyMem_Free(spans)
    for start, _, members in self.groups:
        self.layouts.add(len(<list>members))
        for index in <list>members:
            self.layouts.add(index)
            self.layouts.add((<View>self.views[index])._address - <uint64_t>start)
    return 0


cdef list merged(State self, const Span* spans, Py_ssize_t count):
    """Each group is at the index of its lowest array, so their order owes nothing to addresses."""
    cdef list groups = [None] * len(self.views), members
    cdef Py_ssize_t first, following = 0
    cdef uint64_t end
    while following < count:
        first, end, members = following, spans[following].end, []
        while following < count and spans[following].start < end:
            end = max(end, spans[following].end)
            members.append(spans[following].index)
            following += 1
        groups[spans[first].index] = spans[first].start, end, members
    return groups
