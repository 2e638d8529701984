"""One call of a graphed function as one submission.

    the state's arrays that move --copy--> staging --+
    those that stay where they are ------------------+--> the graph --copy--> new arrays
                                                                  '---copy--> back to the state

The graph's first and last nodes make those copies, and are rewritten with each call's addresses.
So the graph owns none of the user's arrays, and no call overwrites what an earlier one gave.
"""

cimport cython
from cpython.ref cimport PyObject
from libc.stdint cimport uint64_t

from ...driver.walk cimport MOST_MOVES, Move, moves_launch
from ...driver.work cimport KernelLaunch, Work
from ...interop.library_arrays cimport Contiguous, library_view, read_contiguous
from ...memory.accesses cimport Accesses, append
from ...order.context cimport Context
from ...order.history cimport READ, WRITE, Mode
from ...submit.submission cimport Submission, new_submission, recycle
from ...views.view cimport View
from .state cimport State

from typing import Any

from ...driver.work import GraphLaunch
from ...submit.stream import Stream  # no-cython-lint
from ...views.steps import copy_step
from .arrays import Copy  # no-cython-lint
from .changes import Step  # no-cython-lint


@cython.final
cdef class Moves:
    """Some copies of contiguous bytes, as few launches."""

    cdef readonly list launches  # type: list[Work]

    def __init__(self, Context context, list moves: list[tuple[int, int, int]]) -> None:
        """Each move has its target, source and size."""
        self.launches = [
            moves_launch(context._primary.moves_kernel, moves[first:first + MOST_MOVES])
            for first in range(0, len(moves), MOST_MOVES)
        ]

    cdef inline Move* at(self, Py_ssize_t index):
        return <Move*>(<KernelLaunch>self.launches[index // MOST_MOVES]).words + index % MOST_MOVES


@cython.final
cdef class Input:
    """What the graph does with one group of the state's arrays."""

    cdef public uint64_t address  # Where the graph has it.
    cdef public bint is_staged, is_written
    cdef public Py_ssize_t move_in, move_back  # Each is the index of its move, or -1.
    # A group with gaps goes back by a copy for each array, from these.
    cdef public list staged_views  # type: list[View] | None

    def __init__(self, uint64_t address, bint is_staged) -> None:
        self.address, self.is_staged, self.move_in, self.move_back = address, is_staged, -1, -1


@cython.final
cdef class Replay:
    """The caller lets one thread run it at a time."""

    cdef public list inputs  # type: list[Input]
    cdef public list outputs  # type: list[Copy]  # Their moves are the first of `after`.
    cdef public Moves before, after
    cdef public uint64_t moved  # The bytes of all the moves.
    cdef public list steps  # type: list[Step]  # The last gives the result.
    cdef public list bumped  # type: list[int]  # The arrays whose writes autograd must hear of.
    cdef public list met  # type: list[Stream]
    cdef Accesses own
    cdef Work work
    cdef Context context
    cdef object owner

    def adopt(
        self, size_t graph, list nodes, Accesses own, Context context, owner: object
    ) -> None:
        """Take a graph, with its nodes for the moves and the accesses that are not to the state."""
        self.work = GraphLaunch(graph, nodes, self.before.launches + self.after.launches)
        self.own, self.context, self.owner = own, context, owner

    def fits(self, State state not None) -> bool:
        """Whether the arrays that are not staged are still where the graph has them."""
        cdef Input each
        for index, each in enumerate(self.inputs):
            if not each.is_staged and each.address != <uint64_t>(<tuple>state.groups[index])[0]:
                return False
        return True

    def has_hidden_alias(self, State state not None) -> bool:
        """Whether the graph also reaches a staged array by some way that the walk has not seen."""
        cdef uint64_t start, end
        cdef Py_ssize_t place
        for index, each in enumerate(self.inputs):
            start, end, _ = <tuple>state.groups[index]
            for place in range(self.own.count if (<Input>each).is_staged else 0):
                if self.own.items[place].region.start < end:
                    if start < self.own.items[place].region.end:
                        return True
        return False

    def run(self, State state not None) -> Any:
        """If it raises `BorrowError`, nothing has happened."""
        cdef list values = state.nodes + state.arrays
        cdef Submission submission = new_submission("replay", None, "graph", None)
        submission.home = self.context
        try:
            add_inputs(self, state, submission.accesses)
            add_outputs(self, values, submission.accesses)
            add_own(self, state, submission)
            submission.run(self.work)
        except BaseException as error:
            submission.end(error)
            raise
        submission.end(None)
        stream = submission.stream
        recycle(submission)
        for index, each in enumerate(self.inputs):
            for member, staged in enumerate((<Input>each).staged_views or ()):
                copy_step(state.views[state.groups[index][2][member]], staged, stream)
        for step in self.steps:
            values.append(step(values))
        return values[-1]


cdef inline int add_view(Accesses accesses, View view, Mode mode) except -1:
    return append(
        accesses, &view.region, mode, <PyObject*>view._block, <PyObject*>view._keep_alive,
        NULL if view._borrow is None else <PyObject*>view._borrow,
    )


cdef int add_inputs(Replay self, State state, Accesses accesses) except -1:
    cdef Input each
    cdef View view
    for index, each in enumerate(self.inputs):
        start, _, members = <tuple>state.groups[index]
        for member in <list>members:
            view = state.views[member]
            add_view(accesses, view, WRITE if each.is_written and not view._readonly else READ)
        if each.move_in >= 0:
            self.before.at(each.move_in).source = start
        if each.move_back >= 0:
            self.after.at(each.move_back).target = start
    return 0


cdef uint64_t add_new(Accesses accesses, object array) except 0:
    """Add a write to a new array, and give its address. One of CuPy's needs no view for that."""
    cdef Contiguous found
    block = read_contiguous(array, &found, False)
    if block is not None:
        append(accesses, &found.region, WRITE, <PyObject*>block, found.base, NULL)
        return found.region.start
    cdef View view = array if isinstance(array, View) else library_view(array, False)
    add_view(accesses, view, WRITE)
    return view._address


cdef int add_outputs(Replay self, list values, Accesses accesses) except -1:
    for index, output in enumerate(self.outputs):
        allocate, lead, members = <tuple>output
        array = allocate()
        self.after.at(index).target = add_new(accesses, array) + <uint64_t>lead
        for derive in <list>members:
            values.append(array if derive is None else derive(array))
    return 0


cdef int add_own(Replay self, State state, Submission submission) except -1:
    cdef Accesses accesses = submission.accesses, own = self.own
    cdef Py_ssize_t index
    for index in range(own.count):
        item = &own.items[index]
        append(accesses, &item.region, item.mode, item.block, item.keep_alive, item.borrow)
    accesses.private, accesses.opaque, accesses.use_hooks = True, own.opaque, own.use_hooks
    if own.holds is not None:
        accesses.holds = list(own.holds)
    if self.bumped:
        accesses.tensors = [(<View>state.views[each])._autograd for each in self.bumped]
        accesses.tensors = [each for each in accesses.tensors if each is not None]
    for stream in state.streams + self.met:
        if stream is not submission.choose_stream():
            submission.meet(stream)
    return 0
