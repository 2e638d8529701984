"""Under a policy, work that hides its memory keeps its place among the calls."""

import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.scheduling import Dataflow, Policy, RoundRobin, SingleStream
from cuda_oxide_py.submit.placement import default_stream
from cuda_oxide_py.testing import hold

double = ox.RawKernel('extern "C" __global__ void double_(float* x) { *x *= 2; }', "double_")


class Fresh(Policy):
    """It lists no streams, and never chooses one twice."""

    def choose(self, follows):
        return ox.Stream()


@pytest.fixture
def x():
    double.compile()
    made = ox.full(1, 1, "f4")
    ox.synchronize()
    return made


def hidden(x, **keywords):
    double(1, 1, (ox.unsafe.pointer(x.ptr),), **keywords)


def replayed(x):
    with ox.capture() as graph:
        hidden(x)
    graph.launch()


def result(x):
    ox.synchronize()
    return x.to_host().item()


@pytest.mark.parametrize("policy", [RoundRobin, Dataflow, SingleStream, Fresh])
@pytest.mark.parametrize("opaque", [hidden, replayed])
def test_opaque_work_runs_between_its_neighbours(x, policy, opaque):
    y = ox.empty(1, "f4")
    for value in range(1, 5):
        with policy():
            x.fill(value)
            opaque(x)
            opaque(x)
            y.copy_from(x)
        assert result(y) == 4 * value


@pytest.mark.parametrize(("first", "second"), [("tracked", "opaque"), ("opaque", "tracked")])
def test_the_later_of_two_waits_although_they_share_no_listed_memory(x, first, second):
    steps = {"tracked": lambda: double(1, 1, (x,)), "opaque": lambda: hidden(x)}
    with RoundRobin(2) as policy, hold(policy.streams[0]):
        steps[first]()
        steps[second]()
        assert not policy.streams[1].query()


def test_the_branches_of_an_op_keep_the_order_too(x):
    other = ox.empty(1, "f4")
    late = ox.defer(other.fill, 0).then(lambda _: hidden(x))
    with RoundRobin(2) as policy, hold(policy.streams[0]):
        ox.zip(ox.defer(x.fill, 3), late).submit()
        assert not policy.streams[1].query()
    assert result(x) == 6


@pytest.mark.parametrize(
    ("outside", "inside"), [(hidden, lambda x: x.fill(3)), (lambda x: x.fill(3), hidden)]
)
def test_order_holds_across_both_ends_of_the_block(x, outside, inside):
    policy, default = SingleStream(), default_stream(ox.current_context(), None)
    with hold(default):
        outside(x)
        with policy:
            inside(x)
        assert not policy.streams[0].query()
    ox.synchronize()
    with hold(policy.streams[0]):
        with policy:
            inside(x)
        outside(x)
        assert not default.query()


def test_opaque_work_follows_the_stream_whose_block_is_around_the_policy(x, streams):
    with streams[0], hold(streams[0]):
        x.fill(3)
        with SingleStream() as policy:
            hidden(x)
        assert not policy.streams[0].query()
    assert result(x) == 6


def test_naming_the_memory_lets_other_work_go_by(x):
    other = ox.empty(1, "f4")
    with RoundRobin(2) as policy, hold(policy.streams[0]):
        hidden(x, write=x)
        other.fill(5)
        assert other.to_host() == 5


def test_opaque_work_on_the_users_own_streams_is_not_ordered(x, streams):
    other = ox.full(1, 1, "f4")
    ox.synchronize()
    with hold(streams[0]):
        hidden(x, stream=streams[0])
        hidden(other, stream=streams[1])
        streams[1].synchronize()
        assert other.to_host() == 2
