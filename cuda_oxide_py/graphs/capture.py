"""`ox.capture`: sequential code as a parallel CUDA graph.

The sink here takes the block's submissions, and gives each to the innermost open recording, which
makes it a node. All of it is captured on one private stream, which is also the libraries' current
one.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..backends import active
from ..driver.work import GraphLaunch, Work
from ..errors import CaptureError, DeviceError
from ..interop.imports import add_arrays
from ..interop.libraries import start_torch
from ..interop.torch_streams import current_in_torch
from ..memory.accesses import Accesses
from ..memory.block import Block
from ..order.context import Context, ContextGuard
from ..order.deferred import OnDrop
from ..order.history import Mode
from ..submit.events import Event, Timer
from ..submit.operands import Operands
from ..submit.placement import CUPY, running_torch, torch_library
from ..submit.sink import Sink, current_recorder, current_sink, sending_to
from ..submit.stream import Stream, as_stream
from ..submit.submission import Submission
from ..submit.untracked import Untracked, untracked
from ..support.locks import Lock
from ..support.with_block import with_block
from ..typing import Arrays, StreamLike
from ..views.storage import Storage
from ..views.view import View
from .forks import Forks
from .graph import Graph
from .recording import Body, Recording
from .torch_work import TorchWork, free_dead_pools

_DEEPEST = 32  # Bodies within bodies.
# How CuPy and PyTorch refuse to draw random numbers in a capture that is not their own.
_HOST_SEED = re.compile(r"cuRAND API during stream capture|generator not in capture mode", re.I)


class Capture(Sink):
    """The sink of `ox.capture()`. `with_torch` is None if PyTorch had not started CUDA."""

    def __init__(self, with_torch: bool | None) -> None:
        self.stream, self._lock, self._with_torch = Stream(), Lock(), with_torch
        self._context = self.stream.context
        self.graph = graph = Graph(self._context)
        self.kept: list[object] = []  # What CuPy's nodes need besides memory.
        self._torch = TorchWork(self.stream, bool(with_torch))
        with ContextGuard(self._context):
            self._recorder = active().begin_capture(self.stream.ptr)
        libraries = {"CuPy": CUPY, "PyTorch": torch_library()} if with_torch else {"CuPy": CUPY}
        self._forks = Forks(self._recorder, self.stream, libraries)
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
            forks = self._enter(submission)
            self._open[-1].add(
                submission.kind, submission.name, submission.accesses, work, submission.enqueue_bare
            )
            self._leave(forks)

    def order(self, submission: Submission) -> None:
        """A `use` block begins."""
        with self._lock:
            forks = self._enter(submission)
            self._open[-1].gather(submission.accesses, "use")
            layout = self._open[-1].layout
            if running_torch() is not None:
                self.own_torch_allocations()
            layout.begin_use(submission.accesses)
            layout.rest()
            self._leave(forks)

    def close(self, submission: Submission, work: Work) -> None:
        """A `use` block ends."""
        with self._lock:
            layout, forks = self._open[-1].layout, []
            try:
                forks = self._enter(submission)
            finally:
                layout.note_foreign_work()
                for each in self._open:
                    if submission.accesses in each.layout.use_blocks:
                        each.layout.use_blocks.remove(submission.accesses)
                layout.rest()
            self._leave(forks)

    def _enter(self, submission: Submission) -> list[Stream]:
        """Take in the forks that a call is made on, and give them."""
        self._check_torch()
        forks = self._forks.involved(submission.named_stream, submission.name)
        for fork in forks:
            with ContextGuard(self._context):
                self._forks.take_in(fork)
        return forks

    def _leave(self, forks: list[Stream]) -> None:
        for fork in forks:
            self._open[-1].has_forks = True
            with ContextGuard(self._context):
                self._forks.lead(fork)

    def _check_torch(self) -> None:
        if self._with_torch is None and running_torch() is not None:
            raise CaptureError(
                "PyTorch started CUDA inside this capture, so its work ran at once and would be "
                "missing from the graph; start it before, or say ox.capture(torch=True)"
            )

    def add_barrier(
        self, kind: str, accesses: Accesses, work: Work, enqueue: Callable[[Work], object]
    ) -> frozenset[int]:
        """Add work that comes after all before it and before all after it. Gives its nodes."""
        everything = Accesses()
        everything.opaque = True
        with self._lock, ContextGuard(self._context):
            recording = self._open[-1]
            self._forks.take_in_all()
            recording.gather(accesses, kind)
            try:
                recording.layout.add(kind, kind, everything, work, enqueue)
            finally:
                recording.layout.rest()
            return frozenset(recording.layout.tails[-1])

    def hides_memory(self) -> bool:
        """Whether any of the work so far may touch memory that we have not seen."""
        with self._lock, ContextGuard(self._context):
            self._forks.take_in_all()
            self._open[0].layout.note_foreign_work()
        kinds = {call.kind for call in self.graph._calls}
        return self.graph._accesses.opaque or not kinds.isdisjoint({"foreign", "use"})

    def record(self, stream: Stream, event: Event) -> None:
        timer = Timer(self._context) if event._timing else None
        if timer is not None:
            if len(self._open) > 1:
                raise CaptureError("an event cannot keep the time inside loop_while or only_if")
            record = self._recorder.record_timer
            self.add_barrier("event", Accesses(), Work(), lambda _: record(timer._handle))
            self.kept.append(timer)
        with self._lock, ContextGuard(self._context):
            self._forks.take_in(stream)
        self.graph._events[event], event._fence, event._timer = timer, None, None

    def wait(self, stream: Stream, awaited: Event | Stream | int) -> None:
        """Our nodes are in order already. So this is for forks, and for work from outside."""
        with self._lock, ContextGuard(self._context):
            outside: Event | Stream | None
            if isinstance(awaited, int):
                _, outside = Operands(self.stream).ask_producer(
                    lambda beside: active().wait_event(beside.ptr, awaited)
                )
            elif isinstance(awaited, Stream):
                outside = None if self._forks.take_in(awaited) else awaited
            else:
                outside = awaited
            if outside is not None:
                self._await_at_replays(outside)
            self._leave([stream])

    def _await_at_replays(self, awaited: Event | Stream) -> None:
        moment = Event()
        if isinstance(awaited, Stream):
            awaited._record_now(moment)
        else:
            moment._fence = awaited._fence  # The event itself may be recorded again.
        if moment._fence is not None:
            self.graph._awaited.append(moment)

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
        with self._lock:
            is_here = context is self._context
            return self._open[-1].temporaries.take(nbytes, None) if is_here else None

    def allocate(self, nbytes: int) -> Any:
        """CuPy's allocator."""
        with self._lock:
            arena = self._forks.current("CuPy", "an allocation")
            return self._open[-1].temporaries.take(nbytes, arena).memptr

    def own_torch_allocations(self) -> None:
        self._torch.begin()

    def begin_body(self, kind: str, flag: Accesses, view: View) -> Body:
        if len(self._open) > _DEEPEST:
            raise CaptureError(f"loop_while and only_if nest at most {_DEEPEST} deep")
        with self._lock, ContextGuard(self._context):
            self._forks.take_in_all()
            body = Body(self._open[-1], kind, flag, view)
            self._open.append(body)
        return body

    def end_body(self, body: Body, check: Callable[[Body], None]) -> None:
        with self._lock, ContextGuard(self._context):
            self._check_innermost(body)
            self._forks.take_in_all()
            check(body)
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
            self._check_torch()
            self._forks.take_in_all()
            whole.close()
            executable = self._recorder.finish(whole.unused)
        graph._handle, owner = executable.handle, OnDrop(executable.destroy)
        self._torch.end(graph._accesses, whole.layout.hides_memory)
        if self.kept:
            graph._accesses.hold(self.kept)
        graph._replay = GraphLaunch(executable.handle), graph._accesses, owner
        graph._resizable = [block for block, *_ in graph._accesses.listed() if block.resizer]
        graph._state = "ready"

    def end(self) -> None:
        """Whatever happened, leave the stream idle, and keep nothing for tasks that saw us."""
        try:
            if self.graph._replay is None:
                self.graph._let_go("incomplete, because its capture failed")
                with contextlib.suppress(DeviceError), ContextGuard(self._context):
                    self._forks.take_in_all()
                self._recorder.abandon()
        finally:
            self._torch.end(Accesses(), False)
            self.stream = None
            vars(self).clear()


@with_block
def capture(
    read: Arrays = (), write: Arrays = (), stream: StreamLike = None, *, torch: bool | None = None
) -> Iterator[Graph]:
    """Turn the block's launches, copies, fills and `use` blocks into a graph, and run nothing.

    The graph's edges are the data dependencies, and it owns all that it touched. CuPy's own
    code is captured too; name the arrays from outside that it touches in `read` and `write`.
    So is PyTorch's, once that has started CUDA. `torch=True` starts it first, and `torch=False`
    captures its work only inside `use` blocks.

    The capture has a private stream, so `stream` only says which context it is in. Inside the
    block, another capture or any wait for the GPU raises `CaptureError`.
    """
    if current_recorder() is not None:
        raise CaptureError("a capture is open already, and they do not nest")
    if torch and active().name == "cuda":
        start_torch()
    with_torch = False if torch is False else running_torch() and True
    if running_torch() is not None:
        free_dead_pools()
    stays_untracked = isinstance(current_sink(), Untracked)
    with contextlib.nullcontext() if stream is None else as_stream(stream).context:
        sink, backend = Capture(with_torch), active()
        try:
            with (
                sending_to(sink),
                untracked() if stays_untracked else contextlib.nullcontext(),
                backend.capturing_cupy(sink.allocate, sink.kept),
                backend.make_current(sink.stream, sink._context._ordinal),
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
        except RuntimeError as error:
            if not _HOST_SEED.search(str(error)):
                raise
            raise CaptureError(
                "these random numbers come from a seed on the host, so every replay would repeat "
                "them; draw them outside, or from a cupy.random.default_rng()"
            ) from error
        finally:
            sink.end()
