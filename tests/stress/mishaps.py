"""What can only be tried in a process of its own: `python -m tests.stress.mishaps NAME...`.

Each mishap checks itself, and its name is printed once it has passed.
"""

import asyncio
import contextvars
import gc
import os
import signal
import sys
import threading
import traceback
import warnings
from concurrent import futures
from random import Random

import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

from . import mixing
from .errands import ERRANDS, START, Desk, mixed
from .leaks import held_bytes
from .program import assert_same, raising

FATAL = """
extern "C" __global__ void fatal(int* target, int holds) {
    assert(holds);
    *target = 1;
}
"""
left_in_flight = []


def slow(stream):
    mixing.delay(stream, 200_000_000 if ox.backend() == "cuda" else 0)


def _calls_that_need_the_device(desk, event):
    x, stream = desk.x, desk.streams[1]
    return [
        x.to_host,
        ox.synchronize,
        ox.reclaim.drain,
        stream.synchronize,
        event.synchronize,
        event.query,
        ox.Stream,
        desk.graph.launch,
        desk.pinned.to_host,
        x.to_cupy,
        lambda: x.fill(0),
        lambda: ox.empty(4, "f4"),
        lambda: mixing.mix(x, x, 1, stream),
        lambda: mixing.tile_mix((1,), (x, x, 1)),
        lambda: ox.defer(x.fill, 0).sync(),
        lambda: asyncio.run(asyncio.wait_for(event, 10)),
    ]


def _all_raise(calls):
    for call in calls:
        with raising(ox.DeviceError):
            call()


def _lose_the_device(null_pointer):
    warnings.simplefilter("always", RuntimeWarning)
    desk, fatal, released = Desk(), ox.RawKernel(FATAL, "fatal"), []
    stream, backing = desk.streams[0], ox.asarray(START)
    fatal((1,), (1,), (backing.fill(1), 1))  # loaded now, not under the hold
    ox.synchronize()
    box = ox.DeviceBox(backing.ptr, backing.size, np.int32, released.append)

    async def await_while_it_fails():
        with futures.ThreadPoolExecutor() as threads:
            with hold(stream):
                args = (None, 1) if null_pointer else (backing, 0)
                fatal((1,), (1,), args, stream=stream)
                box.fill(1, stream=stream)
                box.close()
                blocked, awaited, unwatched = (
                    ox.defer(desk.x.fill, 1).submit(stream) for _ in range(3)
                )
                event = stream.record()
                waits = threads.submit(blocked.result), asyncio.ensure_future(awaited)
                with raising(TimeoutError):  # long enough for the reactor to take the await over
                    await asyncio.wait_for(asyncio.shield(waits[1]), 0.02)
            with raising(ox.DeviceError):
                await asyncio.wait_for(waits[1], 30)
            with raising(ox.DeviceError):
                waits[0].result(30)
        assert unwatched.done()
        return unwatched, event

    unwatched, event = asyncio.run(await_while_it_fails())
    _all_raise([unwatched.result, *_calls_that_need_the_device(desk, event)])
    gc.collect()
    ox.reclaim.sweep()
    assert not released
    assert ox.memory_stats().pending_bytes >= backing.nbytes


def illegal_address():
    _lose_the_device(null_pointer=True)


def device_assert():
    _lose_the_device(null_pointer=False)


def _room():
    if ox.backend() == "cuda":
        import cupy

        return cupy.cuda.runtime.memGetInfo()[0]
    from cuda_oxide_py.backend.sim import memory

    memory.TOTAL_MEMORY = 32 << 20
    return memory.TOTAL_MEMORY


def out_of_memory():
    """Each array is too large for the blocks before it, and no three fit at once."""
    desk, room = Desk(), _room()
    a, b, _ = desk.streams
    for percent in 35, 40, 45, 50:
        large = ox.empty((room * percent // 6400, 16), np.int32, stream=a)
        large[-4:].copy_from(START, stream=a)
        slow(b)
        mixing.mix(desk.x, large[-4:], 1, b)
        del large
    kept = ox.empty(room * 6 // 10, np.uint8)
    slow(b)
    desk.launch()
    with raising(ox.OutOfMemoryError):
        ox.empty(kept.shape, np.uint8)
    assert_same(desk.x.to_host(), mixed(START, 5))
    del kept
    ox.reclaim.drain()
    if ox.backend() == "cuda":
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()


def _interrupted(errand, seconds):
    """Run an errand until the timer's Ctrl-C comes, and say how often it was completed."""
    completed = 0
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while signal.getitimer(signal.ITIMER_REAL)[0]:  # a finalizer may swallow the interrupt
            errand()
            completed += 1
        for _ in range(100):  # the signal may be on its way still
            os.sched_yield()
    except KeyboardInterrupt:
        pass
    return completed


def ctrl_c():
    """An interrupted call has happened or it has not, and all goes on from there."""
    random, before, desk = Random(0), held_bytes(), Desk()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    sys.unraisablehook = lambda lost: (
        lost.exc_type is KeyboardInterrupt or sys.__unraisablehook__(lost)
    )
    values = START
    for errand in ERRANDS:
        getattr(desk, errand)()
        values = mixed(values, 1)
    for errand in random.choices(ERRANDS, k=300):
        completed = _interrupted(getattr(desk, errand), random.uniform(1e-5, 2e-3))
        mixing.mix(desk.x, desk.source, 2, desk.stream())
        without, once_more = mixed(values, completed), mixed(values, completed + 1)
        for expected in without, once_more:
            mixing.host_mix(expected, START, 2)
        values = desk.x.to_host()
        assert_same(values, without if np.array_equal(values, without) else once_more)
    sys.unraisablehook = sys.__unraisablehook__
    del desk
    gc.collect()
    assert held_bytes() <= before, ox.memory_report()


def ctrl_c_in_a_wait():
    desk = Desk()
    stream = desk.streams[0]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # Another thread's hold, since the simulator refuses a wait behind one's own.
    with futures.ThreadPoolExecutor(1) as holder:
        holding = hold(stream)
        holder.submit(holding.__enter__).result()
        try:
            mixing.mix(desk.x, desk.source, 1, stream)
            desk.pinned.copy_from(desk.x, stream=stream)
            future = ox.defer(desk.x.copy_from, desk.pinned).submit(stream)
            waits = desk.x.to_host, desk.pinned.to_host, stream.synchronize, future.result
            for wait in *waits, ox.synchronize, ox.reclaim.drain:
                with raising(KeyboardInterrupt):
                    signal.setitimer(signal.ITIMER_REAL, 0.03)
                    wait()
        finally:
            holding.__exit__(None, None, None)
    assert_same(future.result().to_host(), mixed(START, 1))
    desk.pinned.fill(0)


def fork():
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    desk, released = Desk(), []
    box = ox.DeviceBox(desk.source.ptr, 1, np.int32, released.append)
    slow(desk.streams[0])
    mixing.mix(desk.x, desk.source, 1, desk.streams[0])
    calls = _calls_that_need_the_device(desk, desk.streams[0].record())
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            _all_raise(calls)
            del desk, box, calls
            gc.collect()
            ox.reclaim.sweep()
            assert not released
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    assert_same(desk.x.to_host(), mixed(START, 1))


def exit_with_work_in_flight():
    """Last, since it leaves one of everything behind, and a thread in the middle of a wait."""
    desk = Desk()
    for errand in ERRANDS:
        getattr(desk, errand)()
    stream, waiting = desk.streams[0], threading.Event()
    slow(stream)
    future = ox.defer(desk.x.fill, 1).submit(stream)
    desk.graph.launch(stream)
    ox.zeros(1 << 22, "f4", stream=stream)
    left_in_flight.extend([desk, future, desk.x.to_cupy(), desk.x.__dlpack__()])

    async def wait():
        waiting.set()
        await future

    threading.Thread(target=asyncio.run, args=(wait(),), daemon=True).start()
    waiting.wait()


if __name__ == "__main__":
    mixing.load()
    for name in sys.argv[1:]:
        try:
            contextvars.Context().run(globals()[name])  # so that none inherits a `with` block
            print(name, flush=True)
        except Exception:
            traceback.print_exc(file=sys.stdout)  # stderr is kept for what the runtime says
