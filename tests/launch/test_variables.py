"""A module's variables order the kernels that use them, on any stream."""

import itertools

import pytest
from struct_cases import NAMED, VARIABLES

import cuda_oxide_py as ox
from cuda_oxide_py.scheduling import RoundRobin, SingleStream
from cuda_oxide_py.submit.placement import default_stream
from cuda_oxide_py.testing import hold


class Loaded:
    """A module whose variables no other test has, with a method for each kernel."""

    def __init__(self, mark):
        self.module = ox.RawModule(f"{VARIABLES}// {mark}")
        self._kernels = {name: self.module.get_function(name) for name in NAMED}

    def __getattr__(self, name):
        return lambda *args, **keywords: self._kernels[name](1, 1, args, **keywords)


_marks = itertools.count()


@pytest.fixture
def k():
    return Loaded(next(_marks))


@pytest.fixture
def ys():
    made = [ox.full(1, 1, "f4") for _ in range(4)]
    ox.synchronize()
    return made


@pytest.mark.parametrize("handed_out", [False, True])
def test_a_capture_has_edges_only_between_kernels_that_name_one_variable(k, ys, handed_out):
    if handed_out:
        k.module.get_global("state", "f4")
    with ox.capture() as graph:
        k.set(5.0)
        k.none(ys[0])
        k.bump()
        k.called(ys[1])
        k.called(ys[2])
        k.none(ys[3])
    assert graph.edges == [(0, 3), (0, 4)]
    graph.launch()
    assert [y.to_host().item() for y in ys] == [1, 5, 5, 1]


def test_constants_give_no_edges_and_static_variables_do(k, ys):
    with ox.capture() as graph:
        k.scale(ys[0])
        k.scale(ys[1])
        k.look_up(ys[2], 1)
        k.look_up(ys[3], 2)
    assert graph.edges == []
    with ox.capture() as graph:
        for y in ys[:2]:
            k.count(y, 0)
    assert graph.edges == [(0, 1)]
    graph.launch()
    assert [y.to_host().item() for y in ys[:2]] == [1, 3]


def test_a_variable_is_ordered_with_its_view_inside_a_capture(k, ys):
    state = k.module.get_global("state", "f4")
    with ox.capture() as graph:
        state.fill(3)
        k.called(ys[0])
    assert graph.edges == [(0, 1)]


@pytest.mark.parametrize(("kernel", "variable"), [("scale", "factor"), ("called", "state")])
def test_a_graph_from_before_get_global_is_ordered_with_it(k, ys, streams, kernel, variable):
    a, b, *_ = streams
    with ox.capture() as graph:
        getattr(k, kernel)(ys[0])
    view = k.module.get_global(variable, "f4")
    with hold(a):
        view.fill(7, stream=a)
        graph.launch(b)
        assert not b.query()
    assert ys[0].to_host() == 7


def test_a_policy_orders_the_kernels_that_name_a_variable_and_no_others(k, ys):
    with RoundRobin(4) as policy, hold(policy.streams[0]):
        k.set(5.0)
        k.none(ys[0])
        k.bump()
        k.called(ys[1])
        policy.streams[1].synchronize()
        policy.streams[2].synchronize()
        assert not policy.streams[3].query()
    assert ys[1].to_host() == 5


def test_a_policy_keeps_its_order_with_the_default_stream(k, ys):
    policy, default = SingleStream(), default_stream(ox.current_context(), None)
    for value in 5.0, 6.0:
        with hold(default):
            k.set(value)
            with policy:
                k.called(ys[0])
            assert not policy.streams[0].query()
        assert ys[0].to_host() == value
    with hold(policy.streams[0]):
        with policy:
            k.set(7.0)
        k.called(ys[0])
        assert not default.query()
    assert ys[0].to_host() == 7


def test_a_batch_keeps_the_order_of_kernels_that_name_a_variable(k, ys):
    with ox.batch():
        for value, y in enumerate(ys):
            k.set(value)
            k.called(y)
    assert [y.to_host().item() for y in ys] == [0, 1, 2, 3]


def test_on_the_users_streams_a_variable_orders_the_kernels_that_use_it(k, ys, streams):
    a, b, c, _ = streams
    with hold(a):
        k.set(5.0, stream=a)
        k.called(ys[0], stream=b)
        k.bump(stream=c)
        c.synchronize()
        assert not b.query()
    assert ys[0].to_host() == 5


def test_a_variable_that_is_constant_only_in_a_dead_branch_is_written():
    module = ox.RawModule("""
        #ifdef NEVER
        __constant__
        #else
        __device__
        #endif
        int v;
        extern "C" __global__ void set() { v = 4; }
        extern "C" __global__ void get(int* out) { *out = v; }""")
    put, get, out = module.get_function("set"), module.get_function("get"), ox.zeros(1, "i4")
    with ox.capture() as graph:
        put(1, 1, ())
        get(1, 1, (out,))
    assert graph.edges == [(0, 1)]
