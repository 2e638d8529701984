"""Every call to the simulator fails in turn, and Ctrl-C comes at every function call in turn.

An errand that is cut short has happened or has not, in its place between its neighbours.
"""

import contextlib
import contextvars
import gc
import itertools
import sys
import threading
import warnings

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.backend import table
from cuda_oxide_py.backend.select import active
from cuda_oxide_py.backend.sim.device import _Recorder
from cuda_oxide_py.backend.sim.engine import Refusal
from cuda_oxide_py.runtime.scope import current_scope
from cuda_oxide_py.runtime.timeline import busy_marks

pytest.importorskip("cupy")

from stress import mixing
from stress.errands import ERRANDS, START, Desk, mixed
from stress.leaks import held_bytes

pytestmark = pytest.mark.sim

INVALID_VALUE, ILLEGAL_ADDRESS = 1, 700
ENGINE_CALLS = "launch launch_graph record wait query capturing stream_id"
BACKEND_CALLS = (
    "allocate allocate_pinned locate copy fill begin_capture create_stream describe_stream "
    "stream_done create_timer record_timer"
)
RECORDER_CALLS = "frontier set_frontier finish"


@pytest.fixture(scope="module", autouse=True)
def loaded():
    mixing.load()


@pytest.fixture
def no_leaks():
    """Replaces the usual check: some failures leak with a warning, and `in_turn` knows which."""


class Mishap:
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
def failing(mishap, status):
    def guarded(name, call, fail):
        return lambda *args: fail(status) if mishap.due(name) else call(*args)

    with pytest.MonkeyPatch.context() as patch:
        for owner, names, fail in (
            (active().engine, ENGINE_CALLS, refuse),
            (active(), BACKEND_CALLS, table.fail),
            (_Recorder, RECORDER_CALLS, table.fail),
        ):
            for name in names.split():
                patch.setattr(owner, name, guarded(name, getattr(owner, name), fail))
        yield


def interrupting(mishap, errand):
    """Python looks for signals on entering a function, so each entry is a place for Ctrl-C."""

    def on_call(frame, event, argument):
        code = frame.f_code
        if mishap.due(f"{code.co_qualname} at {code.co_filename}:{frame.f_lineno}"):
            raise KeyboardInterrupt

    tracer = sys.gettrace()
    sys.settrace(on_call)
    try:
        errand()
    finally:
        sys.settrace(tracer)


def restart_device():
    active().engine.forget_fault()
    for mark in busy_marks():
        mark.timeline.abandon()
    table.set_fault(None)


def check_between_neighbours(desk, cut_short):
    """`cut_short()` runs an errand, and says whether it returned."""
    desk.x.copy_from(START, stream=desk.stream())
    mixing.mix(desk.x, desk.source, 2, desk.stream())
    scope = current_scope()
    returned = cut_short()
    assert current_scope() is scope, "a `with` block is still in force"
    mixing.mix(desk.x, desk.source, 3, desk.streams[-1])
    found, allowed = desk.x.to_host(), []
    for times in (1,) if returned else (0, 1):
        values = START.copy()
        mixing.host_mix(values, START, 2)
        allowed.append(mixed(values, times))
        mixing.host_mix(allowed[-1], START, 3)
    assert any(np.array_equal(found, values) for values in allowed), "wrong bytes"
    for stream in desk.streams:
        stream.synchronize()
    assert np.array_equal(desk.x.to_host(), found), "the errand ran after its successor"


def in_turn(attempt):
    """What went wrong, for every turn of a mishap until one comes too late to strike."""
    faults = []
    for turn in itertools.count():
        mishap, before = Mishap(turn), held_bytes()
        try:
            contextvars.copy_context().run(attempt, Desk(), mishap)
        except Exception as error:
            faults.append(f"{mishap.struck}: {type(error).__name__}: {error!s:.200}")
        if table.lost():
            restart_device()
        elif (
            not mishap.may_leak
            and held_bytes() > before
            and (gc.collect(), held_bytes())[1] > before
        ):
            faults.append(f"{mishap.struck}: memory is leaked")
        if mishap.struck is None:
            assert turn > 0
            return faults


@pytest.mark.parametrize("status", [INVALID_VALUE, ILLEGAL_ADDRESS])
@pytest.mark.parametrize("errand", ERRANDS)
def test_a_failed_call_is_reported_and_leaves_right_bytes_or_a_lost_device(errand, status):
    def attempt(desk, mishap):
        def cut_short():
            try:
                with failing(mishap, status):
                    getattr(desk, errand)()
            except ox.DeviceError as error:
                assert f"status {status}" in str(error)
                return False
            return True

        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            try:
                check_between_neighbours(desk, cut_short)
            except ox.DeviceError:
                assert table.lost()
        assert table.lost() or status != ILLEGAL_ADDRESS or not mishap.struck
        messages = [str(each.message) for each in warned]
        assert table.lost() <= len(messages) <= 1 and all("leaked" in text for text in messages)
        mishap.may_leak = bool(messages)
        assert not active().engine.fault

    faults = in_turn(attempt)
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("errand", ERRANDS)
def test_ctrl_c_at_any_call_leaves_the_runtime_right(errand, monkeypatch):
    lost = set()  # in finalizers
    monkeypatch.setattr(sys, "unraisablehook", lambda error: lost.add(error.exc_type))

    def attempt(desk, mishap):
        def cut_short():
            with contextlib.suppress(KeyboardInterrupt):
                interrupting(mishap, getattr(desk, errand))
                return True
            return False

        check_between_neighbours(desk, cut_short)

    getattr(Desk(), errand)()  # imports and caches are not the subject
    faults = in_turn(attempt)
    assert not faults, "\n".join(faults)
    assert lost <= {KeyboardInterrupt}


def test_a_submission_that_can_get_no_event_enqueues_nothing(monkeypatch):
    desk, launched = Desk(), 0
    streams = itertools.cycle([ox.Stream() for _ in range(256)])
    with monkeypatch.context() as patch, pytest.raises(ox.DeviceError, match="status 1"):
        patch.setattr(active().engine, "create_event", lambda: refuse(INVALID_VALUE))
        while True:  # until the pool of events is empty
            mixing.mix(desk.x, desk.source, 1, next(streams))
            launched += 1
    np.testing.assert_array_equal(desk.x.to_host(), mixed(START, launched))
