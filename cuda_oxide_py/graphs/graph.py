"""A captured graph. A replay is one submission, over the merged accesses of all its nodes."""

from ..driver.work import GraphLaunch
from ..errors import CaptureError, ClosedError
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..ops.op import DeviceOp, defer
from ..order.context import Context
from ..order.deferred import OnDrop
from ..submit.events import Event, Timer
from ..submit.submission import Submission
from ..typing import StreamLike
from . import picture
from .node import Captured, GraphNode, nodes_of


class Graph:
    """What `ox.capture()` recorded. It keeps all the memory that it touched until it is gone."""

    def __init__(self, context: Context) -> None:
        self._context, self._state = context, "capturing"
        self._accesses = Accesses()
        self._calls: list[Captured] = []
        self._nodes: tuple[int, list[GraphNode]] = 0, []  # Made on demand, from so many calls.
        # What a replay enqueues and touches, and what destroys the driver's graph.
        self._replay: tuple[GraphLaunch, Accesses, OnDrop] | None = None
        self._handle = 0  # The driver's, once there is one.
        self._resizable: list[Block] = []  # PyTorch's memory.
        self._events: dict[Event, Timer | None] = {}  # Those that a replay records.
        self._awaited: list[Event] = []  # The work from outside that a replay has to follow.

    @property
    def nodes(self) -> list[GraphNode]:
        """Its nodes, in the order of their calls."""
        if self._nodes[0] < len(calls := list(self._calls)):
            self._nodes = len(calls), nodes_of(calls)
        return list(self._nodes[1])

    @property
    def edges(self) -> list[tuple[int, int]]:
        """Its dependencies, as pairs of node indices, the earlier first."""
        return [(need, node.index) for node in self.nodes for need in node.needs]

    def launch(self, stream: StreamLike = None) -> None:
        """Enqueue one replay, ordered against all other work on its memory. It does not wait.

        Raises `BorrowError` if a borrow forbids one of its uses, `ClosedError` after `close`,
        `ArgumentError` if one of its tensors has been resized, and `CaptureError` inside a capture
        or if its own capture failed.
        """
        replay = self._replay
        if replay is None:
            if self._state == "closed":
                raise ClosedError("this graph has been closed")
            raise CaptureError(f"this graph cannot be launched: it is {self._state}")
        for block in self._resizable:
            block.check_not_resized()
        with Submission("replay", stream, "graph", self._context, replay[1]) as submission:
            for event in self._awaited:
                submission.choose_stream().wait(event)
            submission.run(replay[0])
        for event, timer in self._events.items():
            event._fence, event._timer = submission.fence, timer

    def op(self) -> DeviceOp[None]:
        """A replay as a lazy op."""
        return defer(self.launch)

    def close(self) -> None:
        """Let go of its memory, which still outlasts the replays in flight. Never waits."""
        if self._state == "capturing":
            raise CaptureError("a graph cannot be closed inside its own capture")
        self._let_go("closed")

    def _let_go(self, state: str) -> None:
        self._replay, self._accesses, self._resizable, self._state = None, Accesses(), [], state
        self._events, self._awaited = {}, []

    def __repr__(self) -> str:
        return f"<Graph of {len(self.nodes)} nodes and {len(self.edges)} edges, {self._state}>"

    def _repr_html_(self) -> str:
        return picture.draw(repr(self).strip("<>"), self.nodes)
