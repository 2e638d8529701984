"""Setting the module that a class reports, which Python refuses for one that is compiled."""

from cpython.object cimport Py_TPFLAGS_HEAPTYPE, PyTypeObject

cdef list names = []  # A type keeps only the address of its name.


def set_module(thing, str module):
    if isinstance(thing, type) and not (<PyTypeObject*>thing).tp_flags & Py_TPFLAGS_HEAPTYPE:
        names.append(f"{module}.{thing.__name__}".encode())
        (<PyTypeObject*>thing).tp_name = <char*><bytes>names[-1]
    else:
        thing.__module__ = module
