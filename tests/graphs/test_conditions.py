"""Loops and branches that the device decides."""

import contextlib

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

module = ox.RawModule("""
__device__ int rounds;
extern "C" {
__global__ void count_down(int* left) { *left -= 1; }
__global__ void is_odd(const int* number, bool* odd) { *odd = *number % 2; }
__global__ void count_round() { rounds += 1; }
__global__ void read_rounds(int* out) { *out = rounds; }
__global__ void poke(float* x) { *x += 1; }
}""")


@pytest.fixture(scope="module")
def k():
    names = "count_down", "is_odd", "count_round", "read_rounds", "poke"
    kernels = {name: module.get_function(name) for name in names}
    return lambda name, *args: kernels[name](1, 1, args)


@pytest.mark.parametrize("rounds", [0, 1, 5, 256])
def test_a_loop_reads_its_flag_before_each_round(kind, k, rounds):
    x, left = settled(ramp()), ox.full(1, rounds, "i4")
    with ox.capture() as graph:
        kind.affine(x, 2, 0)
        with ox.loop_while(left):
            kind.affine(x, 1, 1)
            k("count_down", left)
        kind.affine(x, 3, 0)
    graph.launch()
    assert_array_equal(x.to_host(), 3 * (2 * ramp() + rounds))
    assert left.to_host() == 0


@pytest.mark.parametrize("dtype", ["?", "i4", "u4"])
def test_a_branch_is_decided_again_at_each_replay(kind, dtype):
    x, flag = settled(ramp()), ox.zeros((), dtype)
    with ox.capture() as graph, ox.only_if(flag):
        kind.affine(x, 1, 1)
    for value in True, False, False, True:
        flag.fill(value)
        graph.launch()
    assert_array_equal(x.to_host(), ramp() + 2)


def test_a_bool_flag_is_one_byte(simt):
    x, flags = settled(ramp()), ox.asarray(np.array([False, True, True, True]))
    with ox.capture() as graph, ox.only_if(flags[0]):
        simt.affine(x, 1, 1)
    graph.launch()
    assert_array_equal(x.to_host(), ramp())


def test_bodies_nest(simt, k):
    x, outer, inner, odd = (
        ox.zeros(N, "f4"),
        ox.full(1, 5, "i4"),
        ox.empty(1, "i4"),
        ox.empty(1, "?"),
    )
    with ox.capture() as graph, ox.loop_while(outer):
        k("is_odd", outer, odd)
        with ox.only_if(odd):
            inner.copy_from(outer)
            with ox.loop_while(inner):
                simt.affine(x, 1, 1)
                k("count_down", inner)
        k("count_down", outer)
    graph.launch()
    assert_array_equal(x.to_host(), 5 + 3 + 1)
    [loop] = graph.nodes
    assert [node.kind for node in loop.body] == ["launch", "only_if", "launch"]
    assert [node.kind for node in loop.body[1].body] == ["copy", "loop_while"]


def test_a_body_waits_only_for_what_it_touches(simt, k):
    x, y, z, left = settled(ramp()), settled(ramp()), settled(ramp()), ox.empty(1, "i4")
    with ox.capture() as graph:
        left.fill(2)
        simt.affine(x, 2, 0)
        simt.affine(y, 2, 0)
        with ox.loop_while(left):
            simt.affine(x, 1, 1)
            k("count_down", left)
        simt.affine(y, 2, 0)
        simt.copy(x, z)
    assert graph.edges == [(0, 3), (1, 3), (2, 4), (3, 5)]
    assert [node.needs for node in graph.nodes[3].body] == [(), ()]
    graph.launch()
    assert_array_equal([y.to_host(), z.to_host()], [4 * ramp(), 2 * ramp() + 2])


def test_a_flag_is_not_overwritten_before_its_branch_has_read_it(simt):
    x, flag = settled(ramp()), ox.empty(1, "i4")
    with ox.capture() as graph:
        flag.fill(1)
        with ox.only_if(flag):
            simt.affine(x, 1, 1)
        flag.fill(0)
    assert graph.edges == [(0, 1), (1, 2)]


def test_what_a_body_hides_keeps_its_order_outside_it(simt, k):
    x, y, flag, out = settled(ramp()), settled(ramp()), ox.full(1, 1, "i4"), ox.empty(1, "i4")
    with ox.capture() as through_pointer:
        x.fill(7)
        with ox.only_if(flag):
            k("poke", ox.unsafe.pointer(x.ptr))
        simt.copy(x, y)
    with ox.capture() as through_variable:
        with ox.only_if(flag):
            k("count_round")
        k("read_rounds", out)
    assert through_pointer.edges == [(0, 1), (1, 2)]
    assert through_variable.edges == [(0, 1)]
    through_pointer.launch()
    assert y[:2].to_host().tolist() == [8, 7]


def test_a_replay_is_ordered_by_its_bodies_and_owns_their_memory(simt, k, streams):
    a, b, c, _ = streams
    x, step, left = settled(ramp()), settled(ramp()), ox.zeros(1, "i4")
    with ox.capture() as graph, ox.loop_while(left):
        simt.add(x, step, x)
        k("count_down", left)
    del step
    graph.op().sync()
    with hold(a):
        left.fill(3, stream=a)
        graph.launch(b)
        simt.affine(x, 2, 0, stream=c)
        del graph
        assert not c.query()
    assert_array_equal(x.to_host(), 8 * ramp())


class Solver:
    def __init__(self):
        self.u, self.fields = settled(ramp()), {"v": settled(ramp())}


def doubled(simt, x):
    out = ox.empty(N, "f4")
    simt.add(x, x, out)
    return out


@pytest.mark.parametrize("block", [ox.loop_while, ox.only_if])
@pytest.mark.parametrize("name", ["x", "u", "solver.u", "solver.fields\\['v'\\]"])
def test_a_body_that_rebinds_what_it_read_is_refused(simt, k, block, name):
    x, u, v, solver, left = *map(settled, [ramp()] * 3), Solver(), ox.full(1, 5, "i4")
    with pytest.raises(ox.CaptureError, match=f"reads {name},"), ox.capture(), block(left):
        k("count_down", left)
        if name == "x":
            x = doubled(simt, x)
        elif name == "u":
            simt.add(u, u, v)
            u, v = v, u
        elif name == "solver.u":
            solver.u = doubled(simt, solver.u)
        else:
            solver.fields["v"] = doubled(simt, solver.fields["v"])


def test_a_body_may_use_a_name_again_for_a_temporary_of_its_own(simt, k):
    x, left = settled(ramp()), ox.full(1, 3, "i4")
    with ox.capture() as graph:
        scratch = x
        with ox.loop_while(left):
            scratch = doubled(simt, x)
            x.copy_from(scratch)
            k("count_down", left)
    graph.launch()
    assert_array_equal(x.to_host(), 8 * ramp())


def test_a_loop_that_cannot_write_its_flag_is_refused(simt):
    x, flag = settled(ramp()), ox.full(1, 1, "i4")
    with pytest.raises(ox.CaptureError, match="never end"), ox.capture(), ox.loop_while(flag):
        simt.affine(x, 1, 1)


def test_bodies_side_by_side_in_a_body_are_chained(simt, k):
    outer, once, left = (ox.full(1, n, "i4") for n in (1, 1, 3))
    a, b, c = (settled(ramp()) for _ in range(3))
    with ox.capture() as graph, ox.only_if(outer):
        with ox.only_if(once):
            simt.affine(a, 1, 1)
        with ox.loop_while(left):
            simt.affine(b, 1, 1)
            k("count_down", left)
        simt.affine(c, 2, 0)
        simt.add(a, b, a)
        simt.add(a, c, a)
    assert [node.needs for node in graph.nodes[0].body[:3]] == [(), (0,), ()]
    graph.launch()
    assert_array_equal(a.to_host(), 4 * ramp() + 4)


def test_an_empty_body_replays():
    with ox.capture() as graph, ox.only_if(ox.full(1, 1, "i4")):
        pass
    graph.op().sync()
    assert [(node.kind, node.body) for node in graph.nodes] == [("fill", ()), ("only_if", ())]


@pytest.mark.gpu
def test_a_body_may_hold_cupy_code():
    import cupy

    x, going = cupy.ones(4, "f4"), cupy.ones((), bool)
    cupy.less(cupy.multiply(x, 1, out=x).sum(), 100, out=going)  # This loads CuPy's kernels.
    with ox.capture(write=[x, going]) as graph, ox.loop_while(going):
        x *= 2
        cupy.less(x.sum(), 100, out=going)
    graph.launch()
    assert x.get().tolist() == [32] * 4


@pytest.mark.parametrize("block", [ox.loop_while, ox.only_if])
def test_a_body_needs_a_capture_and_one_word_on_the_device(block):
    with (
        pytest.raises(ox.CaptureError, match=r"must be inside ox\.capture"),
        block(ox.zeros(1, "i4")),
    ):
        pass
    with ox.capture() as graph:
        for flag, message in [
            (True, "a device array is needed"),
            (ox.empty(2, "i4"), r"got int32 with shape \(2,\)"),
            (ox.empty(1, "i8"), "got int64"),
            (ox.empty(1, "f4"), "got float32"),
        ]:
            with pytest.raises(ox.ArgumentError, match=message), block(flag):
                pass
    assert graph.nodes == []


def test_an_error_in_a_body_fails_the_capture_even_if_it_is_caught(simt):
    x, flag = settled(ramp()), ox.full(1, 1, "i4")
    with pytest.raises(ox.CaptureError, match="incomplete"), ox.capture() as graph:  # noqa: SIM117
        with pytest.raises(KeyError), ox.loop_while(flag):
            raise KeyError
    with pytest.raises(ox.CaptureError, match="cannot be launched"):
        graph.launch()
    with ox.capture() as graph:
        simt.affine(x, 2, 0)
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp())


def test_bodies_nest_up_to_a_limit(simt):
    flag, x = ox.full(1, 1, "i4"), settled(ramp())
    with ox.capture() as graph, contextlib.ExitStack() as bodies:
        for _ in range(32):
            bodies.enter_context(ox.only_if(flag))
        with pytest.raises(ox.CaptureError, match="at most 32 deep"), ox.only_if(flag):
            pass
        simt.affine(x, 2, 0)
    graph.launch()
    assert_array_equal(x.to_host(), 2 * ramp())
