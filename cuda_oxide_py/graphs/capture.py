"""`ox.capture`: sequential code as a parallel CUDA graph.

The sink here takes the block's submissions, and gives each to the innermost open recording, which
makes it a node. All of it is captured on one private stream, which is also CuPy's current one.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from ..backends import active
from ..driver.work import GraphLaunch, Work
from ..errors import CaptureError
from ..interop.imports import add_arrays
from ..interop.libraries import start_torch
from ..interop.torch_streams import current_in_torch
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..order.context import Context, ContextGuard
from ..order.deferred import OnDrop
from ..order.history import Mode
from ..submit.operands import Operands
from ..submit.placement import running_torch
from ..submit.sink import Sink, current_recorder, current_sink, sending_to
from ..submit.stream import Stream, as_stream
from ..submit.submission import Submission
from ..submit.untracked import Untracked, untracked
from ..support.locks import Lock
from ..support.with_block import with_block
from ..typing import Arrays, StreamLike
from ..views.storage import Storage
from ..views.view import View
from .graph import Graph
from .recording import Body, Recording
from .torch_work import TorchWork

_DEEPEST = 32  # Bodies within bodies.


class Capture(Sink):
    """The sink of `ox.capture()`."""

    def __init__(self) -> None:
        self.stream, self._lock = Stream(), Lock()
        self._context = self.stream.context
        self.graph = graph = Graph(self._context)
        self._torch = TorchWork(self.stream)
        with ContextGuard(self._context):
            self._recorder = active().begin_capture(self.stream.ptr)
        # The whole graph, and then each body that is open or has failed.
        self._open = [
            Recording(self._recorder, self.stream, self._torch, graph._accesses, graph._calls)
        ]

    def check_may_wait(self, what: str) -> None:
        raise CaptureError(
            f"{what} waits for the GPU, but work inside ox.capture() does not run until the "
            "graph is launched. Move it after the block."
        )

    def run(self, submission: Submission, work: Work) -> None:
        if type(work) is GraphLaunch:
            raise CaptureError(
                "a graph cannot be launched inside ox.capture(); repeat its calls there"
            )
        submission.accesses.check_borrows()
        with self._lock:
            self._open[-1].add(submission, work)

    def order(self, submission: Submission) -> None:
        """A `use` block begins."""
        with self._lock:
            self._open[-1].gather(submission.accesses, True)
            layout = self._open[-1].layout
            if running_torch() is not None:
                self.own_torch_allocations()
            layout.begin_use(submission.accesses)
            layout.rest()

    def close(self, submission: Submission, work: Work) -> None:
        """A `use` block ends."""
        with self._lock:
            layout = self._open[-1].layout
            layout.note_foreign_work()
            for each in self._open:
                if submission.accesses in each.layout.use_blocks:
                    each.layout.use_blocks.remove(submission.accesses)
            layout.rest()

    def note_export(self, block: Block, keep_alive: object) -> bool:
        """The library may write any of the block. That is ordered when the graph is replayed."""
        written = Accesses()
        written.add_block(block, keep_alive, Mode.WRITE)
        with self._lock:
            recording = self._open[-1]
            recording.keep(written)
            if recording.layout.use_blocks:
                # The block did not name this memory, which may hold a library's results.
                recording.layout.widen_use_block(written)
        return False

    def storage_for(self, nbytes: int, context: Context) -> Storage | None:
        return self._temporary(nbytes, for_cupy=False) if context is self._context else None

    def allocate(self, nbytes: int) -> Any:
        """CuPy's allocator."""
        return self._temporary(nbytes, for_cupy=True).memptr

    def _temporary(self, nbytes: int, for_cupy: bool) -> Storage:
        with self._lock:
            return self._open[-1].temporaries.take(nbytes, for_cupy)

    def own_torch_allocations(self) -> None:
        self._torch.begin(self.graph._accesses)

    def begin_body(self, kind: str, flag: Accesses, view: View) -> Body:
        if len(self._open) > _DEEPEST:
            raise CaptureError(f"loop_while and only_if nest at most {_DEEPEST} deep")
        with self._lock, ContextGuard(self._context):
            body = Body(self._open[-1], kind, flag, view)
            self._open.append(body)
        return body

    def end_body(self, body: Body) -> None:
        with self._lock, ContextGuard(self._context):
            self._check_innermost(body)
            body.close()
            self._open.pop()

    def _check_innermost(self, recording: Recording) -> None:
        if recording is not self._open[-1]:
            raise CaptureError(
                "this capture is incomplete: an error left a loop_while or only_if block in it, "
                "or that block is still open"
            )

    def finish(self) -> None:
        graph, whole = self.graph, self._open[0]
        with self._lock, ContextGuard(self._context):
            self._check_innermost(whole)
            whole.close()
            executable = self._recorder.finish(whole.layout.unused)
        graph._replay = GraphLaunch(executable.handle), graph._accesses, OnDrop(executable.destroy)
        graph._resizable = [block for block, *_ in graph._accesses.listed() if block.resizer]
        graph._state = "ready"

    def end(self) -> None:
        """Whatever happened, leave the stream idle, and keep nothing for tasks that saw us."""
        self._torch.end()
        if self.graph._replay is None:
            self.graph._let_go("incomplete, because its capture failed")
            self._recorder.abandon()
        self.stream = None
        vars(self).clear()


@with_block
def capture(
    read: Arrays = (), write: Arrays = (), stream: StreamLike = None, *, torch: bool = False
) -> Iterator[Graph]:
    """Turn the block's launches, copies, fills and `use` blocks into a graph, and run nothing.

    The graph's edges are the data dependencies, and it owns all that it touched. CuPy's own
    code is captured too; name the arrays from outside that it touches in `read` and `write`.
    With `torch`, so are PyTorch's operations, which otherwise are only inside `use` blocks.

    The capture has a private stream, so `stream` only says which context it is in. Inside the
    block, another capture or any wait for the GPU raises `CaptureError`.
    """
    if current_recorder() is not None:
        raise CaptureError("a capture is open already, and they do not nest")
    with_torch = torch and active().name == "cuda"
    if with_torch:
        start_torch()
    stays_untracked = isinstance(current_sink(), Untracked)
    with contextlib.nullcontext() if stream is None else as_stream(stream).context:
        sink, backend = Capture(), active()
        try:
            with (
                sending_to(sink),
                untracked() if stays_untracked else contextlib.nullcontext(),
                backend.make_current(sink.stream, sink._context._ordinal),
                backend.using_allocator(sink.allocate),
                current_in_torch(sink.stream) if with_torch else contextlib.nullcontext(),
            ):
                if with_torch:
                    sink.own_torch_allocations()
                with Operands() as named:
                    add_arrays(named, read, Mode.READ)
                    add_arrays(named, write, Mode.WRITE)
                    sink.graph._accesses.merge(named.accesses)
                yield sink.graph
            sink.finish()
        finally:
            sink.end()
