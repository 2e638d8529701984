"""One call under `ox.capture`, from which a replay is made. It leaves the state as it found it.

A graph has the addresses of its arrays built in. So those that are others at each call are replaced
by staging while it is recorded, and a replay copies them there.
"""

from collections.abc import Collection
from operator import itemgetter
from typing import Any

from ...interop import libraries
from ...memory.accesses import Accesses
from ...order.context import current_context
from ...order.history import Mode
from ...submit.placement import CUPY
from ...submit.sink import current_recorder
from ...views.view import View
from ..capture import Capture, capture
from ..graph import Graph
from ..temporaries import Temporary
from .arrays import copy_of, deriver, empty_like, family, view_of
from .call import Call, Conduct, Watched
from .changes import Change, Script, Snapshot, replaced
from .kinds import Unreplayable
from .reach import Reach
from .replay import Input, Moves, Replay
from .state import State

# Copying more would take as long as a hundred launches, so the GPU is the limit.
MOST_STAGED = 256 << 20


def record(call: Call, reach: Reach, moving: Collection[int], expected: Conduct) -> Replay:
    """`moving` has the indices of the groups to stage. Any error leaves the state as it was."""
    state, context = call.state(reach), current_context()
    if any(view._block.context._ordinal != context._ordinal for view in state.views):
        raise Unreplayable("it has an array on another device than the current one")
    snapshot, recorder = Snapshot(state), _Recorder(reach)
    try:
        with capture() as graph:
            staged = recorder.stage(call, state, snapshot, moving)
            recorder.run(staged, state, expected, graph)
    finally:
        snapshot.restore()
    replay = recorder.finish(graph, state)
    replay.met = [CUPY.current(context._primary)] if recorder.has_plans else []
    return replay


class _Recorder:
    def __init__(self, reach: Reach) -> None:
        self._reach, self._replay = reach, Replay()
        self._nodes: list[int] = []  # Those of the moves.
        self._moves_in: list[tuple[int, int, int]] = []
        self._staging, self._read_last = Accesses(), Accesses()  # The second is the outputs.
        # Plain calls on the recording's stream use the work areas of the same FFT plans.
        self.has_plans = False

    def _add_moves(self, moves: list[tuple[int, int, int]], accesses: Accesses) -> Moves:
        sink, added = current_recorder(), Moves(current_context(), moves)
        assert isinstance(sink, Capture)
        for launch in added.launches:
            self._nodes += sink.add_barrier(
                "copy", accesses, launch, lambda it: it(sink.stream.ptr)
            )
        self.has_plans = bool(sink.kept)
        return added

    def stage(self, call: Call, state: State, snapshot: Snapshot, moving: Collection[int]) -> Call:
        """Put staging in the place of the arrays that move, and give the call to make."""
        moves, replacements = self._moves_in, dict[int, object]()
        self._replay.inputs = []
        for index, (start, end, members) in enumerate(state.groups):
            each = Input(start, index in moving)
            self._replay.inputs.append(each)
            if each.is_staged:
                arrays = [state.arrays[member] for member in members]
                copy = copy_of(start, end, arrays)
                staging = copy.allocate()
                replacements.update(zip(map(id, arrays), copy.arrays(staging), strict=True))
                each.address, each.move_in = view_of(staging)._address + copy.lead, len(moves)
                moves.append((each.address, start, end - start))
                self._staging.add(view_of(staging), Mode.WRITE)
        self._replay.before = self._add_moves(moves, Accesses())
        snapshot.replace(replacements)
        return call._replace(args=replaced(call.args, replacements))

    def run(self, call: Call, original: State, expected: Conduct, graph: Graph) -> None:
        state = call.state(self._reach)
        addresses = [each.address for each in self._replay.inputs]
        if state.key != original.key or [group[0] for group in state.groups] != addresses:
            raise Unreplayable("an array that changes is held where it cannot be replaced")
        watched = Watched(call, self._reach, state)
        if watched.conduct() != expected:
            raise Unreplayable("two calls from the same state did different things")
        changes = watched.changes()
        moves = self._plan_outputs(state, changes, watched.result)
        self._plan_writes(state, original, graph, moves)
        graph._accesses.merge(self._staging)
        self._replay.after = self._add_moves(moves, self._read_last)
        self._replay.moved = sum(nbytes for *_, nbytes in moves + self._moves_in)
        self._read_last = Accesses()

    def _plan_outputs(
        self, state: State, changes: list[Change], result: object
    ) -> list[tuple[int, int, int]]:
        """Say how a replay makes what the call has made. Gives the moves that fill new arrays."""
        given = State(self._reach, (), (result, *(each.new for each in changes)), within=state)
        self._replay.outputs, moves = [], []
        made: dict[int, int] = {}
        for start, end, members in given.groups:
            if not any(first < end and start < last for first, last, _ in state.groups):
                arrays = [given.arrays[member] for member in members]
                self._replay.outputs.append(copy_of(start, end, arrays))
                moves.append((start, start, end - start))
                for array in arrays:
                    made[id(array)] = len(state.nodes) + len(state.arrays) + len(made)
                    self._read_last.add(view_of(array), Mode.READ)
        script = Script(state, made)
        for array, view in zip(given.arrays, given.views, strict=True):
            if id(array) not in made and state.index_of(array) is None:
                script.alias(array, _derive(script, state, array, view))
        for change in changes:
            script.rebind(change)
        script.add(itemgetter(script.index_of(result)))
        self._replay.steps = script.steps
        return moves

    def _plan_writes(
        self, state: State, original: State, graph: Graph, moves: list[tuple[int, int, int]]
    ) -> None:
        """A library's work may have written any array, so then all the staged ones go back."""
        sink = current_recorder()
        assert isinstance(sink, Capture)
        is_unknown = sink.hides_memory()
        for each, group, (start, end, _) in zip(
            self._replay.inputs, state.groups, original.groups, strict=True
        ):
            views = [state.views[member] for member in group[2]]
            each.is_written = is_unknown or any(
                graph._accesses.reaches(view, Mode.WRITE) for view in views
            )
            if not (each.is_staged and each.is_written):
                continue
            if all(map(_has_no_gaps, views)):
                each.move_back = len(moves)
                moves.append((start, each.address, end - start))
            else:
                each.staged_views = views

    def finish(self, graph: Graph, state: State) -> Replay:
        """Take the graph over, without its hold on the state's arrays."""
        replay = self._replay
        fixed = [
            (start, end)
            for each, (start, end, _) in zip(replay.inputs, state.groups, strict=True)
            if not each.is_staged
        ]
        own = graph._accesses.select(
            [
                not any(start <= region["start"] and region["end"] <= end for start, end in fixed)
                and not (isinstance(kept, Temporary) and kept.is_aliased_by(block))
                for block, kept, region, _ in graph._accesses.listed()
            ]
        )
        own.tensors = None
        assert graph._replay is not None
        replay.adopt(graph._handle, self._nodes, own, graph._context, graph._replay[2])
        return replay


def _has_no_gaps(view: View) -> bool:
    step = view.dtype.itemsize
    for stride, length in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if length > 1 and stride != step:
            return False
        step *= length
    return True


def _derive(script: Script, state: State, array: Any, view: View) -> int:
    """Add the step for a new array that has no memory of its own."""
    if not view.size:
        make = empty_like(array)
        return script.add(lambda _: make())
    needs_gradient = libraries.is_torch(array) and array.requires_grad
    for start, end, members in state.groups:
        for member in members if start <= view._address < end and not needs_gradient else ():
            if family(state.arrays[member]) == family(array):
                derive = deriver(array, view._address - state.views[member]._address)
                index = len(state.nodes) + member
                return script.add(lambda values: derive(values[index]))  # noqa: B023
    raise Unreplayable("it gives a view of its state in another library, or with a gradient")
