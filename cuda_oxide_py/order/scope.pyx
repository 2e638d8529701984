"""The `with` blocks that are in force: the default stream, context and policy, and the sink.

A thread-local would leak one asyncio task's settings into the next, so they are one `Scope` in one
context variable. That brings two problems of its own.

A task or callback inherits the scope in which it was made, and can outlive that block. It keeps
the stream, context and policy. But an ended scope lets go of its ended parents, so callbacks that
schedule each other build no chain.

Blocks in generators need not end in the reverse order of their entry. So an exit looks for its own
scope, and applies the blocks inside it again.
"""

cimport cython
from cpython.contextvars cimport PyContextVar_Get
from cpython.exc cimport PyErr_CheckSignals
from cpython.ref cimport Py_DECREF, PyObject

import inspect
from contextvars import ContextVar
from typing import Self


cdef extern from "Python.h":
    void* PyEval_GetFrame()

cdef long SUSPENDABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


@cython.final
@cython.trashcan(True)  # Freeing a long chain of parents must not overflow the stack.
cdef class Scope:
    """The settings of the enclosing `with` blocks. They never change once the block is entered."""


cdef Scope outermost = Scope()
outermost.use_blocks = ()
cdef object variable = ContextVar("cuda_oxide_py.scope", default=outermost)


cpdef Scope current_scope():
    cdef PyObject* found
    PyContextVar_Get(variable, NULL, &found)
    cdef Scope scope = <Scope>found
    Py_DECREF(scope)
    return scope


cdef bint is_inside(object owner) except -1:
    """Whether the caller is in a block that is still open, or was made there. It runs no Python."""
    cdef Scope scope = current_scope()
    while scope is not None and scope.owner is not owner:
        scope = scope.parent
    return scope is not None and owner is not None


cdef Scope nested(Scope parent, object owner, object frame, dict changes):
    cdef Scope scope = Scope()
    scope.parent, scope.owner, scope.frame, scope.changes = parent, owner, frame, changes
    scope.stream = changes.get("stream", parent.stream)
    scope.context = changes.get("context", parent.context)
    scope.policy = changes.get("policy", parent.policy)
    scope.run = changes.get("run", parent.run)
    scope.use_blocks = changes.get("use_blocks", parent.use_blocks)
    scope.sink = changes.get("sink", parent.sink)
    return scope


cdef object suspendable_frame():
    """The calling frame, if it can be suspended. Blocks in any other frame nest strictly."""
    cdef void* frame = PyEval_GetFrame()
    if frame == NULL or not (<object>frame).f_code.co_flags & SUSPENDABLE:
        return None
    return <object>frame


cdef int enter_scope(object owner, dict changes) except -1:
    variable.set(nested(current_scope(), owner, suspendable_frame(), changes))
    try:
        # Python 3.14 would raise a pending Ctrl-C just after `__enter__`, and call no `__exit__`.
        PyErr_CheckSignals()
    except BaseException:
        leave_scope(owner, None)
        raise
    return 0


cdef Scope scope_of(object owner, object error):
    """The scope that an exit ends. None if that block was entered in another task or thread."""
    cdef Scope scope = current_scope(), innermost = None
    frame = suspendable_frame()
    while scope is not None:
        if scope.owner is owner:
            if scope.frame is frame:
                return scope
            innermost = innermost or scope
        scope = scope.parent
    # A wrapper such as ExitStack enters from one frame and exits from another. But an abandoned
    # coroutine is closed wherever it is collected, and must not end a block that it finds there.
    return None if error is GeneratorExit and innermost is not current_scope() else innermost


cdef int leave_scope(object owner, object error) except -1:
    cdef Scope ended = scope_of(owner, error), scope = current_scope(), rest
    cdef list inner = []
    if ended is None:
        return 0
    while scope is not ended:
        if scope.owner is not None:
            inner.append(scope)
        scope = scope.parent
    rest = ended.parent
    for scope in reversed(inner):
        rest = nested(rest, scope.owner, scope.frame, scope.changes)
    variable.set(rest)
    while ended.parent is not outermost and ended.parent.owner is None:
        ended.parent = ended.parent.parent
    ended.owner = ended.frame = ended.changes = None
    return 0


class ScopeBlock:
    """A context manager that applies what its `_scope_changes()` gives, for this task or thread.

    It is compiled so that Ctrl-C cannot land between the end of the block and the exit.
    """

    __slots__ = ()

    def __enter__(self) -> Self:
        enter_scope(self, self._scope_changes())
        return self

    def __exit__(self, *error: object) -> None:
        leave_scope(self, error[0] if error else None)


@cython.final
cdef class scoped:
    """`with scoped(**changes):` applies settings once."""

    cdef dict changes

    def __init__(self, **changes: object) -> None:
        self.changes = changes

    def __enter__(self) -> None:
        enter_scope(self, self.changes)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        leave_scope(self, kind)
