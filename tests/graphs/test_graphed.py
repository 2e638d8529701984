"""`ox.graphed` gives what the plain function would, whatever is done to fool it."""

import dataclasses
import functools
import gc
import logging
import pickle
import random
import sys
import threading
import time
import warnings
import weakref
from collections import namedtuple

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

pytestmark = pytest.mark.filterwarnings("error::cuda_oxide_py.PerformanceWarning")
CALLS = 12
gain = 1.0
Pair = namedtuple("Pair", "left right")


def added(kind, a, b):
    out = ox.empty(a.shape, "f4")
    kind.add(a, b, out)
    return out


def warm(function, *args):
    """Call it until it has been replayed once more."""
    before = function.replays
    for _ in range(CALLS):
        result = function(*args)
        if function.replays > before:
            return result
    raise AssertionError(function.reason)


class Solver:
    def __init__(self, kind):
        self.kind, self.u, self.v, self.dt = kind, settled(ramp()), settled(0 * ramp()), 1.0

    def plain(self):
        self.u = added(self.kind, self.u, self.v)
        self.kind.affine(self.v, 1, self.dt * gain)
        return self.u

    step = ox.graphed(plain)


def test_rebinding_is_replayed_and_no_earlier_result_is_overwritten(kind):
    ours, theirs, before = Solver(kind), Solver(kind), Solver.step.replays
    results = [(ours.step(), theirs.plain()) for _ in range(CALLS)]
    assert ours.step.replays - before >= CALLS // 2
    assert results[-1][0] is ours.u
    for found, expected in results:
        assert_array_equal(found.to_host(), expected.to_host())


def test_python_no_longer_runs(simt):
    x, lines = settled(ramp()), []
    step = ox.graphed(lambda: simt.affine(x, 1, 1))
    warm(step)
    sys.setprofile(lambda frame, event, _: lines.append(frame.f_code.co_name))
    step()
    sys.setprofile(None)
    assert "affine" not in lines


@pytest.mark.parametrize("changed", ["attribute", "global", "array", "in place", "method"])
def test_a_change_between_calls_is_seen(simt, monkeypatch, changed):
    ours, theirs = Solver(simt), Solver(simt)
    for call in range(3 * CALLS):
        for each in (ours, theirs) if call % CALLS == CALLS - 2 else ():
            if changed == "attribute":
                each.dt = -0.5 * call
            elif changed == "global":
                monkeypatch.setitem(globals(), "gain", float(call))
            elif changed == "array":
                each.v = settled(ramp() * call)
            elif changed == "in place":
                each.u.fill(call)
            else:
                monkeypatch.setitem(globals(), "added", lambda kind, a, b: b)
        assert_array_equal(ours.step().to_host(), theirs.plain().to_host())


def test_an_attribute_that_the_code_does_not_name_is_not_state(simt):
    solver = Solver(simt)
    solver.history, solver.output = [], sys.stdout
    warm(solver.step)
    before = solver.step.replays
    for call in range(4):
        solver.history.append(call)
        solver.step()
    assert solver.step.replays == before + 4


def test_swapped_arrays_keep_their_identity(kind):
    u, v = first, second = settled(ramp()), settled(ramp())

    @ox.graphed
    def step():
        nonlocal u, v
        kind.add(u, u, v)
        u, v = v, u

    for _ in range(CALLS):
        step()
    assert (u, v) == (first, second) and step.replays
    assert_array_equal(u.to_host(), ramp() * 2**CALLS)
    assert_array_equal(v.to_host(), ramp() * 2 ** (CALLS - 1))


def test_views_that_overlap_differently_get_graphs_of_their_own(simt):
    @ox.graphed
    def step(a, b):
        simt.affine(a, 1, 1)
        return added(simt, a, b)

    for shift in [0, 32, N] * CALLS:
        whole, expected = settled(ramp(2 * N)), ramp(2 * N)
        expected[:N] += 1
        found = step(whole[:N], whole[shift : shift + N])
        assert_array_equal(found.to_host(), expected[:N] + expected[shift : shift + N])
        assert_array_equal(whole.to_host(), expected)
    assert step.replays > CALLS


def test_the_gaps_of_a_view_are_not_written_back(streams):
    step = ox.graphed(lambda column: column.fill(1))
    for matrix in [ox.zeros((8, 4), "f4") for _ in range(CALLS)]:
        step(matrix[:, 0])
        assert_array_equal(matrix.to_host(), [[1, 0, 0, 0]] * 8)
    with hold(streams[0]):
        with streams[0]:
            step(matrix[:, 0])
        matrix[:, 1].fill(2, stream=streams[1])
    assert step.replays
    assert_array_equal(matrix.to_host(), [[1, 2, 0, 0]] * 8)


@dataclasses.dataclass(slots=True, frozen=True)
class Result:
    total: object
    size: int


def test_results_have_the_structure_and_the_aliasing_of_the_plain_ones(simt):
    @ox.graphed
    def step(x, box):
        y = added(simt, x, x)
        box["last"] = pair = Pair(y, y[32:])
        return {"pair": pair, "again": [y, x, x[1:], box], "record": Result(y, x.size)}, np.ones(2)

    box, inputs = {"last": None}, [settled(ramp() + call) for call in range(CALLS)]
    for x in inputs:
        found, host = step(x, box)
        y, tail = found["pair"]
        assert found["pair"] is box["last"] and type(box["last"]) is Pair
        assert found["again"][0] is y is found["record"].total and found["record"].size == N
        assert found["again"][1] is x and found["again"][3] is box
        assert (tail.ptr, found["again"][2].ptr) == (y.ptr + 128, x.ptr + 4)
        assert_array_equal(y.to_host(), 2 * x.to_host())
        assert host.tolist() == [1, 1]
        host += 1
    assert step.replays


def test_staging_that_the_graph_never_reads_is_still_the_graphs(simt):
    x = settled(ramp())
    step = ox.graphed(lambda unused: simt.affine(x, 1, 0))
    for each in [settled(ramp()) for _ in range(CALLS)]:
        step(each)
    ox.reclaim.drain()
    others = [ox.zeros(N, "f4") for _ in range(2 * CALLS)]
    step(each)
    assert step.replays and not any(it.to_host().any() for it in others)


def test_more_arrays_than_one_launch_can_copy(simt):
    step = ox.graphed(lambda arrays: [added(simt, each, each) for each in arrays])
    arrays = [settled(ramp()[index:]) for index in range(25)]
    for _ in range(CALLS):
        arrays = step(arrays)
    assert step.replays
    for index, each in enumerate(arrays):
        assert_array_equal(each.to_host(), ramp()[index:] * 2**CALLS)


@pytest.mark.parametrize("offset", range(1, 5))
def test_bytes_at_any_alignment_are_copied_exactly(offset):
    step = ox.graphed(lambda x: (ox.empty_like(x).copy_from(x), x[:3].fill(9))[0])
    for whole in [settled(np.arange(200, dtype="u1")) for _ in range(CALLS)]:
        assert_array_equal(step(whole[offset:150]).to_host(), np.arange(offset, 150))
        assert whole.to_host().tolist() == [*range(offset), 9, 9, 9, *range(offset + 3, 200)]
    assert step.replays


def test_a_numpy_array_is_compared_by_value(simt):
    weights, x = np.ones(N, "f4"), settled(ramp())
    step = ox.graphed(lambda: added(simt, x, ox.asarray(weights)))
    for value in 1, 2:
        weights[-1] = value
        assert_array_equal(step().to_host(), ramp() + weights)
        assert_array_equal(warm(step).to_host(), ramp() + weights)


def test_equal_numbers_of_other_types_or_signs_are_other_states():
    step = ox.graphed(lambda value: (ox.full(1, value, "f4"), value))
    for value in [0.0, -0.0, 0, False, np.float32(0)] * CALLS:
        array, echo = step(value)
        assert repr(echo) == repr(value) and np.signbit(array.item()) == np.signbit(value)


def test_the_graph_keeps_none_of_the_state_and_goes_with_its_instance(simt):
    gc.collect()
    ox.reclaim.drain()
    before, solver = ox.memory_stats().live_bytes, Solver(simt)
    warm(solver.step)
    fixed = weakref.ref(solver.v.storage)
    solver.v = None
    ox.reclaim.drain()
    assert fixed() is None
    del solver
    gc.collect()
    ox.reclaim.drain()
    assert ox.memory_stats().live_bytes <= before


def test_an_array_that_is_also_reached_unseen_is_not_copied(simt):
    code = 'extern "C" __global__ void k(float** all) { all[0][threadIdx.x] += 1; }'
    kernel, arrays = ox.RawKernel(code, "k"), [settled(0 * ramp()) for _ in range(2)]
    listed = ox.ArrayList(arrays[:1])

    @ox.graphed
    def step(x):
        kernel(1, N, (listed,))
        return added(simt, x, x)

    for call in range(1, 2 * CALLS):
        assert_array_equal(step(arrays[call % 2]).to_host(), 0 if call % 2 else 2 * call)


class Effects:
    def __init__(self):
        self.now, self.numbers = functools.partial(time.time), iter(range(10**9))
        self.large = np.zeros(1 << 20)
        self.count, self.log, self.host, self.generator = (
            0,
            [],
            np.zeros(1),
            np.random.default_rng(),
        )


def counts(it):
    it.count += 1


def appends(it):
    it.log.append(1)


def writes_on_the_host(it):
    it.host += 1


@pytest.mark.parametrize(
    ("effect", "named"),
    [
        (counts, "changes it.count"),
        (appends, "changes it.log"),
        (writes_on_the_host, "it.host"),
        (lambda it: time.time(), r"test_graphed.py:\d+ calls time"),
        (lambda it: print(end=""), "calls print"),
        (lambda it: random.random(), "random"),
        (lambda it: np.random.rand(), "random numbers"),
        (lambda it: it.generator.random(), "it.generator draws random"),
        (lambda it: it.now(), "calls time"),
        (lambda it: next(it.numbers), "cannot be seen"),
        (lambda it: logging.getLogger("graphed").error("step"), "plain Python"),
        (lambda it: ox.synchronize(), r"test_graphed.py:\d+ cannot be captured"),
        (lambda it, many=[0] * 20_000: len(many), "limit of 10,000"),
        (lambda it: it.large[0], "limit of 1 MiB"),
        (lambda it: ox.Stream().record(ox.Event()), "uses Event"),
    ],
)
def test_what_cannot_be_replayed_runs_plainly_with_one_warning(simt, effect, named):
    solver, twin, effects = Solver(simt), Solver(simt), Effects()

    @ox.graphed
    def step(it):
        solver.plain()
        effect(it)

    with pytest.warns(ox.PerformanceWarning, match=named) as caught:
        for _ in range(4 * CALLS):
            step(effects)
            twin.plain()
    assert [str(each.message) for each in caught] == [step.reason] and step.replays == 0
    assert caught[0].filename == __file__
    assert effects.count + len(effects.log) + effects.host[0] in (0, 4 * CALLS)
    assert_array_equal(solver.u.to_host(), twin.u.to_host())


def test_a_wait_in_a_rare_branch_leaves_the_usual_one_replayed(simt):
    x = settled(0 * ramp())

    @ox.graphed
    def step(reports):
        simt.affine(x, 1, 1)
        return x[0].item() if reports else None

    with pytest.warns(ox.PerformanceWarning, match="waits for the GPU"):
        found = [step(call % 3 == 2) for call in range(3 * CALLS)]
    assert found[2::3] == list(range(3, 3 * CALLS + 1, 3)) and step.replays > CALLS


def test_a_refusal_that_the_function_catches_is_not_replayed(simt):
    x = settled(0 * ramp())

    @ox.graphed
    def step():
        try:
            x.to_host()
            simt.affine(x, 1, 1)
        except Exception:
            simt.affine(x, 1, -1)

    with pytest.warns(ox.PerformanceWarning, match="different things"):
        for _ in range(CALLS):
            step()
    assert_array_equal(x.to_host(), CALLS)


def test_an_exception_half_way_leaves_what_the_plain_function_would(simt):
    solver, twin = Solver(simt), Solver(simt)

    @ox.graphed
    def step(fails):
        solver.plain()
        if fails:
            raise KeyError
        solver.plain()

    for call in range(2 * CALLS):
        with pytest.raises(KeyError) if call % 2 else warnings.catch_warnings():
            step(call % 2)
        for _ in range(2 - call % 2):
            twin.plain()
    assert step.replays
    assert_array_equal(solver.u.to_host(), twin.u.to_host())


def test_a_number_that_always_changes_is_named_and_costs_little(simt):
    x = settled(0 * ramp())
    step = ox.graphed(lambda now: simt.affine(x, 1, now))
    with pytest.warns(ox.PerformanceWarning, match="now keeps changing"):
        for call in range(40):
            step(call)
    assert step._rest
    for _ in range(100):
        step(0)
    assert step.replays
    assert_array_equal(x.to_host(), sum(range(40)))


def test_at_most_sixteen_graphs_are_kept(simt):
    x = settled(0 * ramp())
    step = ox.graphed(lambda shift: simt.affine(x, 1, shift))
    for shift in range(20):
        warm(step, shift)
    assert len([each for each in step._known[1].values() if each.replay]) == 16


def test_a_disabled_logger_a_cache_and_a_property_are_replayed(simt):
    log, x = logging.getLogger("graphed.quiet"), settled(ramp())
    shift = functools.cache(lambda: 1.0)

    class Model:
        scale = 1.0
        factor = property(lambda self: self.scale)

        def step(self):
            log.debug("step")
            simt.affine(x, self.factor, shift())

    model = Model()
    step = ox.graphed(model.step)
    warm(step)
    Model.scale = 0.0
    step()
    assert_array_equal(x.to_host(), 1)


def test_it_works_inside_a_capture_a_batch_and_another_graphed_function(kind):
    inner = ox.graphed(lambda x: added(kind, x, x))
    outer, x = ox.graphed(lambda x: inner(inner(x))), settled(ramp())
    warm(inner, x)
    assert_array_equal(warm(outer, x).to_host(), 4 * ramp())
    with ox.capture() as graph:
        y = outer(x)
    with ox.batch():
        kind.affine(x, 2, 0)
        z = outer(x)
    graph.launch()
    assert_array_equal([y.to_host(), z.to_host()], [8 * ramp()] * 2)


def test_replays_that_share_a_graph_take_turns_on_any_stream(simt, streams):
    step, inputs = ox.graphed(lambda x: added(simt, x, x)), [settled(ramp() + n) for n in range(8)]
    for x in inputs:
        step(x)
    with hold(streams[0]):
        with streams[0]:
            first = step(inputs[0])
        with streams[1]:
            second = step(inputs[1])
        assert not streams[1].query()
    assert_array_equal([first.to_host(), second.to_host()], [2 * ramp(), 2 * ramp() + 2])


def test_threads_call_it_at_once(simt, streams):
    step, found = ox.graphed(lambda x: added(simt, x, x)), {}

    def work(index):
        x = settled(ramp() + index)
        with streams[index]:
            for _ in range(20):
                x = step(x)
        found[index] = x.to_host()

    threads = [threading.Thread(target=work, args=(index,)) for index in range(4)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert step.replays
    assert_array_equal([found[n] for n in range(4)], [(ramp() + n) * 2**20 for n in range(4)])


def test_a_borrow_is_respected(simt):
    x = settled(ramp())
    step = ox.graphed(lambda: simt.affine(x, 1, 1))
    warm(step)
    with ox.borrow(x), pytest.raises(ox.BorrowError):
        step()


def test_a_profiler_and_a_tracer_are_given_back(simt):
    x, hook, before = settled(ramp()), lambda *_: None, sys.gettrace()
    sys.setprofile(hook)
    try:
        warm(ox.graphed(lambda: simt.affine(x, 1, 1)))
        assert (sys.getprofile(), sys.gettrace()) == (hook, before)
    finally:
        sys.setprofile(None)


@ox.graphed
def documented():
    """Its own words."""


def test_it_looks_like_the_function_and_refuses_what_is_none():
    assert (documented.__name__, documented.__doc__) == ("documented", "Its own words.")
    assert pickle.loads(pickle.dumps(documented)) is documented
    with pytest.raises(ox.ArgumentError, match="takes a function"):
        ox.graphed(3)


@pytest.mark.sim
def test_the_stand_ins_arithmetic_runs_plainly_with_no_warning(simt):
    with ox.testing.patch_cupy():
        import cupy

        step, launch = ox.graphed(lambda x: x + 1), ox.graphed(lambda x: simt.affine(x, 2, 0))
        x = cupy.zeros(N, "f4")
        for _ in range(CALLS):
            x = step(x)
            launch(x)
        assert x[0] == 2 ** (CALLS + 1) - 2
        assert step.replays == 0 < launch.replays
        del x, step, launch
