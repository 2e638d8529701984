"""Every call to the simulator fails in turn, and Ctrl-C comes at every call and return in turn.

An operation that is cut short has happened or has not, in its place between its neighbours.
"""

import contextlib
import contextvars
import gc
import inspect
import itertools
import sys
import threading
import warnings

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver import table
from cuda_oxide_py.order.scope import current_scope
from cuda_oxide_py.order.timeline import busy_fences
from cuda_oxide_py.simulator.engine import Refusal
from cuda_oxide_py.simulator.recorder import Recorder

pytest.importorskip("cupy")

from stress import mixing
from stress.leaks import held_bytes
from stress.operations import OPERATIONS, START, Workload, mixed

pytestmark = pytest.mark.sim

INVALID_VALUE, ILLEGAL_ADDRESS = 1, 700
ENGINE_CALLS = "launch launch_graph copy fill record wait query capturing stream_id"
BACKEND_CALLS = (
    "allocate allocate_pinned locate create_kernel_graph begin_capture create_stream "
    "describe_stream stream_done create_timer record_timer"
)
RECORDER_CALLS = "frontier set_frontier finish"


@pytest.fixture(scope="module", autouse=True)
def loaded():
    mixing.load()


@pytest.fixture
def no_leaks():
    """Replaces the usual check: some failures leak with a warning, and `in_turn` knows which."""


class Injection:
    """Strikes at the `turn`th chance that this thread gives it."""

    def __init__(self, turn):
        self.chances, self.turn, self.struck = itertools.count(), turn, None
        self.thread, self.may_leak = threading.current_thread(), False

    def due(self, where):
        if threading.current_thread() is self.thread and next(self.chances) == self.turn:
            self.struck = where
            return True
        return False


def refuse(status):
    raise Refusal(status)


@contextlib.contextmanager
def failing(injection, status):
    def guarded(name, call, fail):
        return lambda *args: fail(status) if injection.due(name) else call(*args)

    with pytest.MonkeyPatch.context() as patch:
        for owner, names, fail in (
            (active().engine, ENGINE_CALLS, refuse),
            (active(), BACKEND_CALLS, table.fail),
            (Recorder, RECORDER_CALLS, table.fail),
        ):
            for name in names.split():
                patch.setattr(owner, name, guarded(name, getattr(owner, name), fail))
        yield


def interrupting(injection, operation, moment):
    """Python looks for signals on entering a function, and when a call of C code returns.

    A tracer cannot stop at the second. A function's "return" stands for it: its work is done,
    but its caller hears only of Ctrl-C.
    """

    def strike(frame, event, argument):
        code = frame.f_code
        where = f"{code.co_qualname} at {code.co_filename}:{frame.f_lineno}"
        yields = event == "return" and code.co_flags & inspect.CO_GENERATOR
        if event == moment and not yields and injection.due(where):
            raise KeyboardInterrupt
        frame.f_trace_lines = False
        return strike

    tracer = sys.gettrace()
    sys.settrace(strike)
    try:
        operation()
    finally:
        sys.settrace(tracer)


def restart_device():
    active().engine.forget_fault()
    for fence in busy_fences():
        fence.timeline.abandon()
    table.set_fault(None)


def check_between_neighbours(workload, cut_short):
    """`cut_short()` runs an operation, and says whether it returned."""
    workload.x.copy_from(START, stream=workload.stream())
    mixing.mix(workload.x, workload.source, 2, workload.stream())
    scope = current_scope()
    returned = cut_short()
    assert current_scope() is scope, "a `with` block is still in force"
    mixing.mix(workload.x, workload.source, 3, workload.streams[-1])
    found, allowed = workload.x.to_host(), []
    for times in (1,) if returned else (0, 1):
        values = START.copy()
        mixing.host_mix(values, START, 2)
        allowed.append(mixed(values, times))
        mixing.host_mix(allowed[-1], START, 3)
    assert any(np.array_equal(found, values) for values in allowed), "wrong bytes"
    for stream in workload.streams:
        stream.synchronize()
    assert np.array_equal(workload.x.to_host(), found), "the operation ran after its successor"


def in_turn(attempt):
    """What went wrong, for every turn of an injection until one comes too late to strike."""
    faults = []
    for turn in itertools.count():
        injection, before = Injection(turn), held_bytes()
        try:
            contextvars.copy_context().run(attempt, Workload(), injection)
        except Exception as error:
            faults.append(f"{injection.struck}: {type(error).__name__}: {error!s:.200}")
        if table.lost():
            restart_device()
        elif (
            not injection.may_leak
            and held_bytes() > before
            and (gc.collect(), held_bytes())[1] > before
        ):
            faults.append(f"{injection.struck}: memory is leaked")
        if injection.struck is None:
            assert turn > 0
            return faults


@pytest.mark.parametrize("status", [INVALID_VALUE, ILLEGAL_ADDRESS])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_failed_call_is_reported_and_leaves_right_bytes_or_a_lost_device(operation, status):
    def attempt(workload, injection):
        def cut_short():
            try:
                with failing(injection, status):
                    getattr(workload, operation)()
            except ox.DeviceError as error:
                assert f"status {status}" in str(error)
                return False
            return True

        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                check_between_neighbours(workload, cut_short)
            except ox.DeviceError:
                assert table.lost()
        assert table.lost() or status != ILLEGAL_ADDRESS or not injection.struck
        messages = [str(each.message) for each in warned]
        assert table.lost() <= len(messages) <= 1 and all("leaked" in text for text in messages)
        injection.may_leak = bool(messages)
        assert not active().engine.fault

    faults = in_turn(attempt)
    assert not faults, "\n".join(faults)


@pytest.mark.filterwarnings("error:the device is lost", "ignore:memory is leaked")
@pytest.mark.parametrize("status", [INVALID_VALUE, ILLEGAL_ADDRESS])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_a_warning_that_is_made_an_error_does_not_replace_the_device_error(operation, status):
    def attempt(workload, injection):
        injection.may_leak = True
        with contextlib.suppress(ox.DeviceError), failing(injection, status):
            getattr(workload, operation)()

    faults = in_turn(attempt)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("moment", ["call", "return"])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_ctrl_c_at_any_call_leaves_the_runtime_right(operation, moment, monkeypatch):
    lost = set()  # in finalizers
    monkeypatch.setattr(sys, "unraisablehook", lambda error: lost.add(error.exc_type))

    def attempt(workload, injection):
        def cut_short():
            with contextlib.suppress(KeyboardInterrupt):
                interrupting(injection, getattr(workload, operation), moment)
                return True
            return False

        check_between_neighbours(workload, cut_short)

    getattr(Workload(), operation)()  # imports and caches are not the subject
    faults = in_turn(attempt)
    assert not faults, "\n".join(faults)
    assert lost <= {KeyboardInterrupt}


def test_a_submission_that_can_get_no_event_enqueues_nothing(monkeypatch):
    workload, launched = Workload(), 0
    streams = itertools.cycle([ox.Stream() for _ in range(256)])
    with monkeypatch.context() as patch, pytest.raises(ox.DeviceError, match="status 1"):
        patch.setattr(active().engine, "create_event", lambda: refuse(INVALID_VALUE))
        while True:  # until the pool of events is empty
            mixing.mix(workload.x, workload.source, 1, next(streams))
            launched += 1
    np.testing.assert_array_equal(workload.x.to_host(), mixed(START, launched))
