"""The `with` blocks that are in force: the default stream, context and policy, and the sink.

A thread-local would leak one asyncio task's settings into the next, so they are one `Scope` in one
context variable. That brings two problems of its own.

A task or callback inherits the scope in which it was made, and can outlive that block. It keeps
the stream, context and policy. But a sink closes with its block for everybody, and an ended
scope lets go of its ended parents, so callbacks that schedule each other build no chain.

Blocks in generators need not end in the reverse order of their entry. So an exit looks for its own
scope, and applies the blocks inside it again.
"""

cimport cython
from cpython.contextvars cimport PyContextVar_Get
from cpython.ref cimport Py_DECREF, PyObject

from ..driver.table cimport state

import inspect
from contextvars import ContextVar

from ..backends import started
from ..errors import CaptureError


cdef extern from "Python.h":
    void* PyEval_GetFrame()

cdef long SUSPENDABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


cdef class Sink:
    """Receives the submissions of a scope. This base class is the live sink, which enqueues them.

    `ox.capture()`, `ox.batch()` and `ox.unsafe.untracked()` each put their own in front of it.
    """

    def __cinit__(self):
        self.open = True

    @property
    def outer(self):
        """The nearest open sink behind this one."""
        return first_open(self.enclosing)

    @property
    def recording_stream(self):
        """The stream that all work goes on, if the sink records it for later; else None."""
        return None

    cpdef submit(self, submission, work):
        submission.enqueue(work)

    def check_may_wait(self, what):
        """Raise if the host cannot wait for work that is submitted here."""
        backend = started()
        if backend is not None and state.fault is None and backend.is_library_capturing():
            raise CaptureError(
                f"{what} waits for the GPU, but another library is capturing a graph, whose work "
                "does not run until that is replayed. Move it after the capture."
            )

    def note_export(self, block, keep_alive):
        """Another library is given a block. True if its stream has to be ordered now."""
        return True

    def storage_for(self, nbytes, context):
        """Device memory from the sink's own supply, or None to take it from the pool."""
        return None


live = Sink()


cdef class Passing(Sink):
    """A sink that does something to each submission, and leaves the rest to the one behind it."""

    @property
    def recording_stream(self):
        outer = first_open(self.enclosing)
        return None if outer is live else outer.recording_stream

    def check_may_wait(self, what):
        self.outer.check_may_wait(what)

    def note_export(self, block, keep_alive):
        return self.outer.note_export(block, keep_alive)

    def storage_for(self, nbytes, context):
        return self.outer.storage_for(nbytes, context)


cdef inline Sink first_open(Sink sink):
    while not sink.open:
        sink = sink.enclosing
    return sink


@cython.final
@cython.trashcan(True)  # Freeing a long chain of parents must not overflow the stack.
cdef class Scope:
    """The settings of the enclosing `with` blocks. They never change once the block is entered."""

    cdef Sink current_sink(self):
        return first_open(self.innermost_sink)

    @property
    def sink(self):
        return self.current_sink()


cdef Scope outermost = Scope()
outermost.use_blocks, outermost.innermost_sink = (), live
cdef object variable = ContextVar("cuda_oxide_py.scope", default=outermost)


cpdef Scope current_scope():
    cdef PyObject* found
    PyContextVar_Get(variable, NULL, &found)
    cdef Scope scope = <Scope>found
    Py_DECREF(scope)
    return scope


cdef bint is_inside(Sink sink) except -1:
    """Whether the caller is in a sink's block, or was made there. It runs no Python."""
    cdef Sink each = current_scope().innermost_sink
    while each is not sink and each is not None:
        each = each.enclosing
    return each is sink


def check_may_wait(str what):
    """Send the work that `what` waits for. Raise `CaptureError` if it is only being recorded."""
    current_scope().current_sink().check_may_wait(what)


def is_recording():
    """Whether work that is submitted now is recorded, to run later."""
    return current_scope().current_sink().recording_stream is not None


cdef Scope nested(Scope parent, object owner, object frame, dict changes):
    cdef Scope scope = Scope()
    scope.parent, scope.owner, scope.frame, scope.changes = parent, owner, frame, changes
    scope.stream = changes.get("stream", parent.stream)
    scope.context = changes.get("context", parent.context)
    scope.policy = changes.get("policy", parent.policy)
    scope.run = changes.get("run", parent.run)
    scope.use_blocks = changes.get("use_blocks", parent.use_blocks)
    scope.innermost_sink = changes.get("sink", parent.current_sink())
    return scope


cdef object suspendable_frame():
    """The calling frame, if it can be suspended. Blocks in any other frame nest strictly."""
    cdef void* frame = PyEval_GetFrame()
    if frame == NULL or not (<object>frame).f_code.co_flags & SUSPENDABLE:
        return None
    return <object>frame


cdef int enter_scope(object owner, dict changes) except -1:
    variable.set(nested(current_scope(), owner, suspendable_frame(), changes))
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

    def __enter__(self):
        enter_scope(self, self._scope_changes())
        return self

    def __exit__(self, *error):
        leave_scope(self, error[0] if error else None)


@cython.final
cdef class scoped:
    """`with scoped(**changes):` applies settings once. A `sink` among them closes at the end."""

    cdef dict changes
    cdef Sink sink

    def __init__(self, **changes):
        self.changes, self.sink = changes, changes.get("sink")

    def __enter__(self):
        if self.sink is not None:
            self.sink.enclosing = current_scope().current_sink()
        enter_scope(self, self.changes)

    def __exit__(self, kind, error, traceback):
        if self.sink is not None:
            self.sink.open = False
        leave_scope(self, kind)
