"""What can only be tried in a process of its own: `python -m tests.stress.process_faults NAME...`.

Each fault checks itself, and its name is printed once it has passed.
"""

import asyncio
import contextvars
import gc
import itertools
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
from .leaks import held_bytes
from .operations import OPERATIONS, START, Workload, mixed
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


def _calls_that_need_the_device(workload, event):
    x, stream = workload.x, workload.streams[1]
    return [
        x.to_host,
        ox.synchronize,
        ox.reclaim.drain,
        stream.synchronize,
        event.synchronize,
        event.query,
        ox.Stream,
        workload.graph.launch,
        workload.pinned.to_host,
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
    workload, fatal, released = Workload(), ox.RawKernel(FATAL, "fatal"), []
    stream, backing = workload.streams[0], ox.asarray(START)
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
                    ox.defer(workload.x.fill, 1).submit(stream) for _ in range(3)
                )
                event = stream.record()
                waits = threads.submit(blocked.result), asyncio.ensure_future(awaited)
                # That is long enough for the reactor to take the await over.
                done, _ = await asyncio.wait([waits[1]], timeout=0.02)
                assert not done
            with raising(ox.DeviceError):
                await asyncio.wait_for(waits[1], 30)
            with raising(ox.DeviceError):
                waits[0].result(30)
        assert unwatched.done()
        return unwatched, event

    unwatched, event = asyncio.run(await_while_it_fails())
    _all_raise([unwatched.result, *_calls_that_need_the_device(workload, event)])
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
    from cuda_oxide_py.simulator import memory

    memory.TOTAL_MEMORY = 32 << 20
    return memory.TOTAL_MEMORY


def out_of_memory():
    """Each array is too large for the blocks before it, and no three fit at once."""
    workload, room = Workload(), _room()
    a, b, _ = workload.streams
    for percent in 35, 40, 45, 50:
        large = ox.empty((room * percent // 6400, 16), np.int32, stream=a)
        large[-4:].copy_from(START, stream=a)
        slow(b)
        mixing.mix(workload.x, large[-4:], 1, b)
        del large
    kept = ox.empty(room * 6 // 10, np.uint8)
    slow(b)
    workload.launch()
    with raising(ox.OutOfMemoryError):
        ox.empty(kept.shape, np.uint8)
    assert_same(workload.x.to_host(), mixed(START, 5))
    del kept
    ox.reclaim.drain()
    if ox.backend() == "cuda":
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()


def _interrupted(operation, seconds):
    """Run an operation until the timer's Ctrl-C comes, and say how often it was completed."""
    completed = 0
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        while signal.getitimer(signal.ITIMER_REAL)[0]:  # a finalizer may swallow the interrupt
            operation()
            completed += 1
        for _ in range(100):  # the signal may be on its way still
            os.sched_yield()
    except KeyboardInterrupt:
        pass
    return completed


def ctrl_c():
    """An interrupted call has happened or it has not, and all goes on from there."""
    random, before, workload = Random(0), held_bytes(), Workload()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    sys.unraisablehook = lambda lost: (
        lost.exc_type is KeyboardInterrupt or sys.__unraisablehook__(lost)
    )
    values = START
    for operation in OPERATIONS:
        getattr(workload, operation)()
        values = mixed(values, 1)
    for operation in random.choices(OPERATIONS, k=300):
        completed = _interrupted(getattr(workload, operation), random.uniform(1e-5, 2e-3))
        mixing.mix(workload.x, workload.source, 2, workload.stream())
        without, once_more = mixed(values, completed), mixed(values, completed + 1)
        for expected in without, once_more:
            mixing.host_mix(expected, START, 2)
        values = workload.x.to_host()
        assert_same(values, without if np.array_equal(values, without) else once_more)
    sys.unraisablehook = sys.__unraisablehook__
    del workload
    gc.collect()
    assert held_bytes() <= before, ox.memory_report()


def ctrl_c_in_a_wait():
    workload = Workload()
    stream = workload.streams[0]
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    # Another thread's hold, since the simulator refuses a wait behind one's own.
    with futures.ThreadPoolExecutor(1) as holder:
        holding = hold(stream)
        holder.submit(holding.__enter__).result()
        try:
            mixing.mix(workload.x, workload.source, 1, stream)
            workload.pinned.copy_from(workload.x, stream=stream)
            future = ox.defer(workload.x.copy_from, workload.pinned).submit(stream)
            waits = workload.x.to_host, workload.pinned.to_host, stream.synchronize, future.result
            for wait in *waits, ox.synchronize, ox.reclaim.drain:
                with raising(KeyboardInterrupt):
                    signal.setitimer(signal.ITIMER_REAL, 0.03)
                    wait()
        finally:
            holding.__exit__(None, None, None)
    assert_same(future.result().to_host(), mixed(START, 1))
    workload.pinned.fill(0)


def _in_a_child(check):
    if (child := os.fork()) == 0:
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.alarm(30)
            check()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def fork():
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    workload, released = Workload(), []
    box = ox.DeviceBox(workload.source.ptr, 1, np.int32, released.append)
    slow(workload.streams[0])
    mixing.mix(workload.x, workload.source, 1, workload.streams[0])
    calls = _calls_that_need_the_device(workload, workload.streams[0].record())

    def use_and_drop_everything():
        nonlocal workload, box, calls
        _all_raise(calls)
        workload = box = calls = None
        gc.collect()
        ox.reclaim.sweep()
        assert not released

    _in_a_child(use_and_drop_everything)
    assert_same(workload.x.to_host(), mixed(START, 1))


def fork_while_another_thread_works():
    """The child inherits whatever that thread was in the middle of, but not the thread."""
    warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
    workload, ended = Workload(), threading.Event()
    calls = _calls_that_need_the_device(workload, workload.streams[0].record())

    def work():
        for operation in itertools.takewhile(lambda _: not ended.is_set(), cycle):
            getattr(workload, operation)()

    cycle = itertools.cycle(["launch", "launch_tile", "fill_and_copy", "new_stream", "op"])
    with futures.ThreadPoolExecutor(1) as threads:
        working = threads.submit(work)
        try:
            for _ in range(10):
                _in_a_child(lambda: _all_raise([lambda: workload.pinned.fill(1), *calls]))
        finally:
            ended.set()
        working.result()


def exit_with_work_in_flight():
    """Last, since it leaves one of everything behind, and a thread in the middle of a wait."""
    workload = Workload()
    for operation in OPERATIONS:
        getattr(workload, operation)()
    stream, waiting = workload.streams[0], threading.Event()
    slow(stream)
    future = ox.defer(workload.x.fill, 1).submit(stream)
    workload.graph.launch(stream)
    ox.zeros(1 << 22, "f4", stream=stream)
    left_in_flight.extend([workload, future, workload.x.to_cupy(), workload.x.__dlpack__()])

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
