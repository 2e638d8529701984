"""Blocks of work that the runtime cannot see into, and whose arrays the caller names."""

import contextlib
from collections.abc import Iterator

from ..backend.select import active
from ..backend.with_block import with_block
from ..ops.graph import Graph, recording
from ..runtime import scope
from ..runtime.block import Borrow
from ..runtime.callsite import call_site
from ..runtime.stream import Stream, StreamLike
from ..runtime.submission import Submission
from .foreign import add_arrays


def _inside(stream: Stream, token: Borrow) -> Iterator[Stream]:
    with active().make_current(stream, stream.context._ordinal):
        brackets = (*scope.current_scope().brackets, token)
        try:
            scope.enter_scope(brackets, stream=stream, context=stream.context, brackets=brackets)
            yield stream
        finally:
            scope.leave_scope(brackets, True)


@with_block
def use(read: object = (), write: object = (), stream: StreamLike = None) -> Iterator[Stream]:
    """Bracket a library call (cuBLAS, cuFFT, NCCL) that reads and writes these arrays.

    Gives the stream to enqueue on, which is also CuPy's current one inside. The arrays are
    borrowed until the block ends; `.ptr` and `.to_cupy()` are the ways to them.
    """
    with Submission(stream, "use", "use") as submission:
        add_arrays(submission, read, False)
        add_arrays(submission, write, True)
        submission.check_contexts()
        chosen, capture = submission.choose_stream(), submission.scope.open_capture
        token = Borrow(f"the use block opened at {call_site()}")
        # One generator and plain `finally` blocks, so that wherever Ctrl-C lands they run in order.
        try:
            submission.claim(token)
            if capture is not None:
                with capture.bracket(submission):
                    yield from _inside(chosen, token)
                return
            submission.run()  # the waits
            try:
                yield from _inside(chosen, token)
            finally:
                submission.closing = True
                submission.run()  # the event that later uses wait for
        finally:
            token.end()


@with_block
def capture(read: object = (), write: object = (), stream: StreamLike = None) -> Iterator[Graph]:
    """Turn the block's launches, copies, fills and `use` blocks into a graph, and run nothing.

    The graph's edges are the data dependencies, and it owns all that it touched. Plain CuPy
    code is captured too; name the arrays from outside that it touches in `read` and `write`.
    The capture has a private stream, so `stream` only says which context it is in.
    """
    inside = contextlib.nullcontext() if stream is None else scope.as_stream(stream).context
    with inside, recording() as recorder:
        with Submission() as named:
            add_arrays(named, read, False)
            add_arrays(named, write, True)
            recorder.own(named)
        yield recorder.graph
