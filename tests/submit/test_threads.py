"""One thread's trouble, a blocked driver call or a long compile, delays only what needs it."""

import contextlib
import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from kernels import ramp, settled
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver.work import PythonWork
from cuda_oxide_py.order.observer import Observer, observing
from cuda_oxide_py.submit.placement import Library
from cuda_oxide_py.submit.stream import from_handle


@contextlib.contextmanager
def blocked_in_the_driver(threads, stream, target, value):
    """Another thread fills `target`, and is stuck inside that call, as behind a full queue."""
    entered, room = threading.Event(), threading.Event()

    def slowly(work, handle):
        entered.set()
        assert room.wait(30)
        work(handle)

    class Blocker(Observer):
        def admit(self, submission, work):
            return work if entered.is_set() else PythonWork(partial(slowly, work))

    def submit():
        with observing(Blocker()):
            target.fill(value, stream=stream)

    job = threads.submit(submit)
    entered.wait()
    try:
        yield
    finally:
        room.set()
        job.result()


def test_a_stream_that_is_blocked_in_the_driver_delays_no_other(kind, streams):
    x, y = settled(ramp()), settled(ramp())
    with ThreadPoolExecutor(1) as threads, blocked_in_the_driver(threads, streams[0], x, 7):
        kind.affine(y, 2, 0, stream=streams[1])
        assert_array_equal(y.to_host(), 2 * ramp())
        assert not streams[0].query()
    assert_array_equal(x.to_host(), 7)


@pytest.mark.parametrize("stream", [0, 1], ids=["same stream", "another stream"])
def test_work_that_needs_a_blocked_submission_is_enqueued_after_it(kind, streams, stream):
    x, timeline = settled(ramp()), streams[stream]._timeline
    with ThreadPoolExecutor(2) as threads:
        with blocked_in_the_driver(threads, streams[0], x, 7):
            issued = timeline.issued
            dependent = threads.submit(kind.affine, x, 2, 0, stream=streams[stream])
            while timeline.issued == issued:
                assert not dependent.done()
            with pytest.raises(TimeoutError):
                dependent.result(0.05)
        dependent.result()
    assert_array_equal(x.to_host(), 14)


def test_a_finalizer_can_submit_work_wherever_a_refusal_lets_the_collector_run(simt, streams):
    x, y, errors = settled(ramp()), settled(0 * ramp()), []

    class Cycle:
        def __init__(self):
            self.itself = self

        def __del__(self):
            try:
                simt.affine(y, 1, 1, stream=streams[1])
            except Exception as error:
                errors.append(error)

    thresholds = gc.get_threshold()
    try:
        with ox.borrow(x):
            for allocations in range(1, 41):
                gc.collect(0)
                Cycle()
                gc.set_threshold(allocations)
                with pytest.raises(ox.BorrowError):
                    simt.affine(x, 1, 1, stream=streams[0])
                gc.set_threshold(*thresholds)
    finally:
        gc.set_threshold(*thresholds)
    gc.collect()
    assert errors == []
    assert_array_equal(y.to_host(), 40)


def kernel_setting(value):
    return ox.RawKernel(f'extern "C" __global__ void set(int* x) {{ *x = {value}; }}', "set")


def test_different_code_compiles_at_once_and_loaded_code_does_not_wait(monkeypatch):
    compile_module, meeting, compiled = active().compile_module, threading.Barrier(3), []
    x = ox.zeros(3, "i4")
    kernel_setting(9000).compile()

    def compile_in_company(source, kernels):
        compiled.append(source)
        meeting.wait(30)
        meeting.wait(30)
        return compile_module(source, kernels)

    monkeypatch.setattr(active(), "compile_module", compile_in_company)
    with ThreadPoolExecutor(3) as threads:
        jobs = [threads.submit(kernel_setting(n).compile) for n in (9001, 9002, 9001)]
        meeting.wait(30)
        kernel_setting(9000)((1,), (1,), (x,))
        meeting.wait(30)
        for job in jobs:
            job.result()
    for index in 1, 2:
        kernel_setting(9000 + index)((1,), (1,), (x[index:],))
    assert (len(compiled), list(x.to_host())) == (2, [9000, 9001, 9002])


def test_a_librarys_current_stream_is_not_mixed_up_with_another_threads(streams):
    """The death of the stream that a library remembers runs finalizers, and so lets threads in."""
    main, context, last = threading.get_ident(), streams[0].context, ox.Stream()
    library = Library(lambda device: handle if threading.get_ident() == main else streams[1].ptr)
    handle = last.ptr
    library.current(context)
    for other in [ox.Stream() for _ in range(64)]:  # These push `last` out of the caches.
        from_handle(other.ptr, None, context)
    with ThreadPoolExecutor(1) as pool:
        death = weakref.finalize(last, lambda: pool.submit(library.current, context).result())
        handle = streams[0].ptr
        del last
        assert library.current(context) is streams[0]
    assert not death.alive
    assert library.current(context) is streams[0]


BESIDE_A_FULL_STREAM = """
import threading
import cupy
import cuda_oxide_py as ox

source = 'extern "C" __global__ void bump(int* x) { *x += 1; }'
ours, theirs = ox.RawKernel(source, "bump"), cupy.RawKernel(source, "bump")
x, y, idle = ox.zeros(1, "i4"), cupy.zeros(1, "i4"), ox.Stream()
full, ours_ran, filled = cupy.cuda.Stream(non_blocking=True), threading.Event(), threading.Event()
ours.compile(), theirs.compile(), ox.synchronize()

def fill():
    full.launch_host_func(lambda _: ours_ran.wait(), None)
    for count in range(1200):
        if count == 1000:
            filled.set()
        theirs((1,), (1,), (y,), stream=full)

filler = threading.Thread(target=fill)
filler.start()
filled.wait()
for _ in range(20_000):  # The other thread is blocked in the driver for nearly all of these.
    ours((1,), (1,), (x,), stream=idle)
ours_ran.set()
filler.join()
full.synchronize()
print(x.item(), y.item())
"""


@pytest.mark.gpu
@pytest.mark.timeout(40)
def test_launches_go_on_while_another_thread_is_blocked_on_a_full_stream():
    assert python("-c", BESIDE_A_FULL_STREAM) == "20000 1200\n"


@pytest.mark.sim
def test_launches_reuse_events_since_making_one_can_block(simt, streams, monkeypatch):
    x = settled(0 * ramp())
    monkeypatch.setattr(active().engine, "create_event", lambda: pytest.fail("made an event"))
    for _ in range(3000):
        simt.affine(x, 1, 1, stream=streams[0])
    assert_array_equal(x.to_host(), 3000)
