"""Sequential code as a parallel CUDA graph.

Everything is captured on one private stream. Before each node, the capture's frontier is set to
the nodes that its data depends on, found in a use history of the capture's own. In between, the
frontier is left at all the leaves, so plain CuPy code, whose data we cannot see, comes after
everything; when the frontier turns out to have moved, that code becomes a barrier.
"""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..backend.select import active
from ..backend.with_block import with_block
from ..errors import CaptureError, ClosedError
from ..runtime import scope, storage
from ..runtime.backlog import OnDrop
from ..runtime.block import Block, Origin
from ..runtime.callsite import call_site
from ..runtime.context import current_context
from ..runtime.history import History
from ..runtime.stream import Stream, StreamLike
from ..runtime.submission import Submission, replay
from ..runtime.timeline import Inside, Mark, Timeline
from .op import DeviceOp, defer


@dataclass(frozen=True)
class GraphNode:
    """One captured call."""

    index: int
    kind: str
    """`"launch"`, `"copy"`, `"fill"`, `"use"`, or `"foreign"` for plain CuPy or untracked work."""
    name: str
    site: str
    needs: tuple[int, ...]
    """The nodes that it waits for, without those that another of them implies."""


class Graph:
    """What `ox.capture()` recorded. It keeps all the memory that it touched until it is gone."""

    _draw: "Callable[[Graph], str] | None" = None

    def __init__(self) -> None:
        self._nodes: list[GraphNode] = []
        self._uses: Submission | None = Submission(None, "graph", "graph")
        self._executable: tuple[int, OnDrop] | None = None
        self._state = "capturing"

    @property
    def nodes(self) -> list[GraphNode]:
        """Its nodes, in the order of their calls."""
        return list(self._nodes)

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Its dependencies, as pairs of node indices, the earlier first."""
        return [(need, node.index) for node in self._nodes for need in node.needs]

    def launch(self, stream: StreamLike = None) -> None:
        """Enqueue one replay, ordered against all other work on its memory."""
        executable, uses = self._executable, self._uses
        if executable is None or uses is None:
            if self._state == "closed":
                raise ClosedError("this graph has been closed")
            raise CaptureError(f"this graph cannot be launched: it is {self._state}")
        replay(uses, executable[0], stream)

    def op(self) -> DeviceOp[None]:
        """A replay as a lazy op."""
        return defer(self.launch)

    def close(self) -> None:
        """Let go of its memory, which still outlasts the replays in flight. Never waits."""
        if self._state == "capturing":
            raise CaptureError("a graph cannot be closed inside its own capture")
        self._executable, self._uses, self._state = None, None, "closed"

    def __repr__(self) -> str:
        return f"<Graph of {len(self._nodes)} nodes and {len(self.edges)} edges, {self._state}>"

    def _repr_html_(self) -> str | None:
        return Graph._draw and Graph._draw(self)


class Capture:
    """The open capture of a scope. `Submission` hands it work instead of enqueueing."""

    def __init__(self) -> None:
        self.open, self.graph, self.stream = True, Graph(), Stream()
        self._context = current_context()
        self._lock = threading.RLock()
        self._history = History()
        self._places: dict[object, int] = {}
        self._node_of: dict[Timeline, int] = {}
        self._ancestors: list[int] = []  # a bit for each node
        self._tails: list[frozenset[int]] = []  # the driver's nodes at the end of each of ours
        self._leaves: set[int] = set()
        self._barrier: set[int] = set()
        self._last_in_bracket: set[int] = set()
        self._brackets: list[Submission] = []
        self._resting: tuple[set[int], frozenset[int]] = set(), frozenset()
        assert self.graph._uses is not None
        self.graph._uses.prefer(self._context)
        with Inside(self._context):
            self._recorder = active().begin_capture(self.stream.ptr)

    def own(self, submission: Submission) -> None:
        assert self.graph._uses is not None
        self.graph._uses.merge(submission, self._places)

    def touch(self, block: Block, keeper: object) -> None:
        """Another library is given this memory, and may write any of it."""
        with self._lock, Submission() as submission:
            submission.add_block(block, keeper, True)
            self.own(submission)
            if self._brackets:
                # The block did not name it, so it is named now: a library's results, for one.
                moves = not self._needs([submission]) <= self._resting[0]
                if moves:
                    self._note_foreign_work()
                self._brackets[0].add_block(block, keeper, True)
                if moves:
                    self._rest()

    def allocate(self, nbytes: int) -> Any:
        """CuPy's allocator. Nothing is reused, since parallel branches could then share a block."""
        return storage.allocate(nbytes, self._context, None, Origin.DEVICE).memptr

    def add(self, submission: Submission) -> None:
        with self._lock:
            self._note_foreign_work()
            uses = [submission, *self._brackets]
            needs = self._needs(uses)
            self._aim(needs)
            try:
                submission.enqueue_only()
            finally:
                self.own(submission)
                self._add_node(submission.kind, submission.name, uses, needs)
                self._rest()

    @with_block
    def bracket(self, submission: Submission) -> Iterator[None]:
        with self._lock:
            self._note_foreign_work()
            self.own(submission)
            self._brackets.append(submission)
            self._rest()
        try:
            yield
        finally:
            with self._lock:
                self._note_foreign_work()
                self._brackets.remove(submission)
                self._rest()

    def _needs(self, submissions: list[Submission]) -> set[int]:
        # `use` blocks were all given one stream, and libraries keep a workspace for each stream.
        in_line = self._last_in_bracket if self._brackets else set()
        return (
            self._barrier
            | in_line
            | {
                self._node_of[mark.timeline]
                for submission in submissions
                for _, _, region, write in submission.listed_uses()
                for mark in self._history.needs(region, write)
            }
        )

    def _reduced(self, needs: set[int]) -> list[int]:
        implied = 0
        for need in needs:
            implied |= self._ancestors[need]
        return sorted(need for need in needs if not implied >> need & 1)

    def _aim(self, needs: set[int]) -> frozenset[int]:
        frontier = frozenset[int]().union(*(self._tails[need] for need in self._reduced(needs)))
        self._recorder.set_frontier(frontier)
        return frontier

    def _rest(self) -> None:
        """Set the frontier for whatever another library enqueues next."""
        needs = self._needs(self._brackets) if self._brackets else self._leaves
        self._resting = needs, self._aim(needs)

    def _note_foreign_work(self) -> None:
        needs, frontier = self._resting
        if self._recorder.frontier() == frontier:
            return
        if self._brackets:
            self._add_node("use", "use", self._brackets, needs)
        else:
            self._barrier = {self._add_node("foreign", "foreign", [], needs)}

    def _add_node(self, kind: str, name: str, uses: list[Submission], needs: set[int]) -> int:
        index, direct = len(self._tails), self._reduced(needs)
        ancestors = 0
        for need in direct:
            ancestors |= self._ancestors[need] | 1 << need
        self._tails.append(self._recorder.frontier())
        self._ancestors.append(ancestors)
        self._leaves = self._leaves - needs | {index}
        if self._brackets:
            self._last_in_bracket = {index}
        self.graph._nodes.append(GraphNode(index, kind, name, call_site(), tuple(direct)))
        # A node is a stream of its own that never finishes, as far as the history can tell.
        mark = Mark(Timeline(self._context, 0, None, False), 1)
        self._node_of[mark.timeline] = index
        for submission in uses:
            for _, _, region, write in submission.listed_uses():
                self._history.add(region, write, mark)
        return index

    def finish(self) -> None:
        with self._lock, Inside(self._context):
            self._note_foreign_work()
            executable = self._recorder.finish()
        self.graph._executable = executable.handle, OnDrop(executable.destroy)
        self.graph._state = "ready"

    def end(self) -> None:
        """Whatever happened, leave the stream idle, and keep nothing for tasks that saw us."""
        graph = self.graph
        if graph._executable is None:
            graph._uses, graph._state = None, "incomplete, because its capture failed"
            self._recorder.abandon()
        self.__dict__ = {"open": False}


@with_block
def recording() -> Iterator[Capture]:
    if scope.current_scope().open_capture is not None:
        raise CaptureError("a capture is open already, and they do not nest")
    capture, backend = Capture(), active()
    try:
        scope.enter_scope(capture, capture=capture)
        with (
            backend.make_current(capture.stream, capture.stream.context._ordinal),
            backend.using_allocator(capture.allocate),
        ):
            yield capture
        capture.finish()
    finally:
        capture.open = False  # first, because Ctrl-C cannot come before a plain store
        try:
            scope.leave_scope(capture, True)
        finally:
            capture.end()
