"""Copies to the host, which wait for the writes to their view and hold nothing else up.

A download goes on a private stream, so that it does not queue behind unrelated work. But the driver
has only eight queues, and each stream that waits behind a slow kernel blocks one of them. So
downloads that wait for the same work share a stream.
"""

import asyncio
import contextlib
import math
from collections.abc import Coroutine, Iterator
from typing import Any

import numpy as np

from ..errors import ArgumentError, OutOfMemoryError
from ..memory.accesses import Accesses
from ..order.history import Mode
from ..order.reactor import reached
from ..order.timeline import Fence, Timeline
from ..submit.events import wait_for
from ..submit.operands import IMMEDIATE
from ..submit.sink import check_may_wait
from ..submit.stream import Stream
from ..support.with_block import with_block
from ..typing import HostArray, StreamLike
from ..views import elements, steps
from ..views.staging import move_if_contiguous
from ..views.view import View, new_view, staging_for
from . import transfer

_MOST_STREAMS = 32
_AWAITED_WHOLE = 32 << 20
_AWAITED_PIECE = 8 << 20  # Copying this much on the host keeps an event loop for a few ms.

Needs = dict[Timeline, float]


def destination(view: View, out: HostArray | None, what: str) -> tuple[View, HostArray]:
    check_may_wait(what)
    view = transfer.expanded(view)
    if out is None:
        return view, np.empty(view.shape, view.dtype)
    if not isinstance(out, np.ndarray) or not out.flags.writeable:
        raise ArgumentError(f"out must be a writable NumPy array; got {elements.describe(out)}")
    transfer.check_same(view, out, "out")
    return view, out


def _needs(view: View) -> Needs:
    """The last ticket of each stream that a read waits for. For a sharer's, that is all of it."""
    accesses, block = Accesses(), view._block
    accesses.add(view, Mode.READ)
    needs: Needs = {fence.timeline: fence.ticket for fence in accesses.conflicts()}
    if block.sharers is not None:
        current = [library.current(block.context) for library in block.sharers.libraries]
        needs |= {stream._timeline: math.inf for stream in (*current, *block.sharers.streams)}
    return needs


def _waits_for_no_more(earlier: Needs, needs: Needs) -> bool:
    return all(
        ticket <= max(needs.get(timeline, 0), timeline.completed)
        for timeline, ticket in earlier.items()
    )


@with_block
def _private_stream(view: View) -> Iterator[Stream]:
    """A stream whose downloads wait for nothing that this one would not, or else an idle one."""
    context, needs, taken = view._block.context, _needs(view), None
    free: dict[Stream, Needs] = context._streams.setdefault("downloads", {})
    candidates = list(free.items())
    busy = [(each, earlier) for each, earlier in candidates if not each.query()]
    alike = [each for each, earlier in busy if earlier and _waits_for_no_more(earlier, needs)]
    idle = [each for each, earlier in candidates if (each, earlier) not in busy]
    overflow = [each for each, _ in busy] if len(candidates) >= _MOST_STREAMS else []
    for candidate in *alike, *idle, *overflow:
        if free.pop(candidate, None) is not None:  # Otherwise another thread has taken it first.
            taken = candidate
            break
    taken = taken or Stream(context=context)
    try:
        yield taken
    finally:
        free[taken] = needs


def _start(target: View, view: View, stream: StreamLike) -> list[Fence]:
    if stream is None:
        with _private_stream(view) as private:
            return _start(target, view, private)
    fence = steps.copy_step(target, view, stream, IMMEDIATE)
    return [fence] if fence else []


def _start_to_host(view: View, stream: StreamLike) -> tuple[list[Fence], HostArray]:
    staging = staging_for(view)
    return _start(staging, view, stream), transfer.host_array(staging)


def _fetch(view: View, out: HostArray, stream: StreamLike) -> None:
    staging = staging_for(view)
    wait_for(*_start(staging, view, stream))
    if not move_if_contiguous(staging, out, False):
        np.copyto(out, transfer.host_array(staging))


def download(view: View, out: HostArray | None, stream: StreamLike) -> HostArray:
    """Choosing a private stream costs more than a small download, so one is kept for the purpose.

    It is idle whenever it is free. If an interrupt leaves it busy, it is not given back.
    """
    view, out = destination(view, out, "to_host")
    context = view._block.context
    kept = context._streams.setdefault("idle for downloads", [])
    try:
        own = kept.pop() if stream is None else None
    except IndexError:
        own = None
    for piece, part in transfer.pieces(view, out):
        _fetch(piece, part, own or stream)
    if own is not None:
        kept.append(own)
    elif stream is None and not kept:
        kept.append(Stream(context=context))
    return out


async def _finish(fences: list[Fence], staged: HostArray, result: HostArray) -> HostArray:
    await reached(*fences)
    np.copyto(result, staged)
    return result


async def _in_pieces(snapshot: View, result: HostArray) -> HostArray:
    for piece, part in transfer.pieces(snapshot, result, _AWAITED_PIECE):
        await _finish(*_start_to_host(piece, None), part)
        await asyncio.sleep(0)
    return result


def download_async(
    view: View, out: HostArray | None, stream: StreamLike
) -> Coroutine[Any, Any, HostArray]:
    """It is ordered now, so that writes which are made before the await do not show.

    Pinning memory for a large array and copying it out would stop the loop for seconds. So that is
    copied on the device now, if there is room, and fetched from there in small pieces.
    """
    view, result = destination(view, out, "to_host_async")
    if view.nbytes > _AWAITED_WHOLE and view._block.context._room() > view.nbytes:
        with contextlib.suppress(OutOfMemoryError):
            snapshot = new_view(View, view.shape, view.dtype, stream, view._block.context)
            _start(snapshot, view, stream)
            return _in_pieces(snapshot, result)
    return _finish(*_start_to_host(view, stream), result)
