"""Policies choose streams, and no choice changes a result."""

import asyncio
import contextlib
import random

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.scheduling import Dataflow, Policy, RoundRobin, SingleStream
from cuda_oxide_py.testing import hold


class Shuffle(Policy):
    """A user's policy, and as bad as one can be."""

    def __init__(self, streams):
        self.choices, self.random, self.told = streams, random.Random(0), []

    def choose(self, follows):
        self.told.append(set(follows))
        return self.random.choice(self.choices)


@contextlib.contextmanager
def placed(policy):
    """Gives, at exit, the index of the policy's stream for each submission of the block."""
    places = []
    with ox.trace() as trace, policy:
        yield places
    places += [policy.streams.index(each.stream) for each in trace.submissions]


def ramps(count):
    """Written on the default stream, which no policy here chooses."""
    return [settled(ramp()) for _ in range(count)]


def test_single_stream_takes_launches_copies_fills_replays_and_use_blocks(kind):
    x, y = ramps(2)
    with ox.capture() as graph:
        kind.affine(x, 2, 0)
    with placed(SingleStream()) as places:
        kind.affine(ox.zeros(N, "f4"), 1, 1)
        x.copy_from(y)
        graph.launch()
        with ox.use(write=y):
            pass
    assert places == [0] * 5


def test_round_robin_takes_turns_and_still_orders_a_chain(kind):
    [x] = ramps(1)
    with placed(RoundRobin(3)) as places:
        for _ in range(7):
            kind.affine(x, 2, 0)
    assert places == [0, 1, 2, 0, 1, 2, 0]
    assert_array_equal(x.to_host(), 128 * ramp())


@pytest.mark.parametrize("interleaved", [False, True])
def test_dataflow_keeps_each_chain_on_a_stream_of_its_own(kind, interleaved):
    weights, *chains = ramps(4)
    order = [0, 1, 2, 2, 1, 0] * 2 if interleaved else [0] * 4 + [1] * 4 + [2] * 4
    with ox.trace() as trace, placed(Dataflow(3)) as places:
        for chain in order:
            kind.add(chains[chain], weights, chains[chain])
            ox.synchronize()  # the choice does not depend on how far the device has come
    assert places == order
    assert not trace.waits
    assert_array_equal([x.to_host() for x in chains], [5 * ramp()] * 3)


def test_dataflow_forks_at_a_second_reader_and_joins_with_one_wait(kind):
    x, left, right, out = ramps(4)
    policy = Dataflow(3)
    with ox.trace() as trace, placed(policy) as places, hold(policy.streams[0]):
        x.fill(2)
        kind.copy(x, left)
        kind.copy(x, right)
        kind.add(left, right, out)
    assert places == [0, 0, 1, 0]
    assert len(trace.waits) == 2
    assert_array_equal(out.to_host(), 4)


def test_an_op_stays_on_one_stream_and_the_next_op_takes_the_next(kind):
    x, y = ramps(2)
    then = ox.defer(x.fill, 1).then(lambda _: y.fill(2)).map(lambda _: kind.add(x, y, x))
    as_argument = ox.defer(kind.affine, ox.defer(y.fill, 1), 2, 0)
    with placed(RoundRobin(3)) as places:
        then.sync()
        as_argument.sync()
    assert places == [0, 0, 0, 1, 1]


def test_zip_spreads_its_branches_even_in_the_middle_of_a_chain(kind):
    x, y, z = ramps(3)
    fork = ox.zip(ox.defer(kind.copy, x, y), ox.defer(kind.copy, x, z))
    op = ox.defer(x.fill, 2).then(lambda _: fork).then(lambda _: kind.add(y, z, x))
    policy = RoundRobin(4)
    with placed(policy) as places:
        op.sync()
        op.sync(policy.streams[3])
    assert places == [0, 1, 2, 0, 3, 3, 3, 3]
    assert_array_equal(x.to_host(), 4)


def test_a_named_stream_and_the_innermost_block_win(kind, streams):
    [x], policy = ramps(1), SingleStream()
    with ox.trace() as trace, streams[0]:
        with policy:
            kind.affine(x, 1, 1, stream=streams[1])
            with streams[2]:
                kind.affine(x, 1, 1)
            kind.affine(x, 1, 1)
        kind.affine(x, 1, 1)
    used = [each.stream for each in trace.submissions]
    assert used == [streams[1], streams[2], policy.streams[0], streams[0]]


def test_a_policy_follows_its_task(kind):
    x, y = ramps(2)
    policies, turn = [SingleStream(), SingleStream()], asyncio.Barrier(2)

    async def work(policy, array):
        with policy:
            await turn.wait()
            await ox.defer(kind.affine, array, 2, 0)
            await turn.wait()

    async def main():
        await asyncio.gather(*map(work, policies, (x, y)))

    with ox.trace() as trace:
        asyncio.run(main())
    assert {each.uses[0].storage: each.stream for each in trace.submissions} == {
        x.storage.id: policies[0].streams[0],
        y.storage.id: policies[1].streams[0],
    }


def test_a_policy_is_told_the_streams_whose_latest_work_is_needed(kind, streams):
    a, b, c, d = streams
    x, y, z, other = ramps(4)
    x.fill(1, stream=a)
    y.fill(1, stream=b)
    z.fill(1, stream=c)
    other.fill(1, stream=c)
    with Shuffle([d]) as policy:
        kind.add(x, y, z)
    assert policy.told == [{a, b}]


def test_a_policy_is_not_asked_during_a_capture(kind, streams):
    [x] = ramps(1)
    with Shuffle(streams) as policy:
        with ox.capture() as graph:
            kind.affine(x, 2, 0)
        assert not policy.told
        graph.launch()
    assert len(policy.told) == 1
    assert_array_equal(x.to_host(), 2 * ramp())


def test_a_policy_in_another_context_allocates_there():
    context = ox.Device(0).create_context(sms=8)
    with RoundRobin(2, context):
        x = ox.full(N, 3, "f4")
    assert x.storage.context is context
    assert_array_equal(x.to_host(), 3)


@pytest.mark.parametrize("name", ["single", "round robin", "dataflow", "shuffle"])
def test_no_policy_changes_a_result(kind, streams, name):
    policy = {
        "single": SingleStream,
        "round robin": lambda: RoundRobin(3),
        "dataflow": lambda: Dataflow(3),
        "shuffle": lambda: Shuffle(streams),
    }[name]()
    arrays, expected = ramps(5), np.array([ramp()] * 5)
    choices = random.Random(1)
    with policy:
        for _ in range(40):
            a, b, out = choices.sample(range(5), 3)
            if choices.random() < 0.3:
                arrays[out] = ox.empty(N, "f4")
            kind.add(arrays[a], arrays[b], arrays[out])
            expected[out] = expected[a] + expected[b]
        assert_array_equal([x.to_host() for x in arrays], expected)


@pytest.mark.parametrize("n", [0, -1, 1025, 2.0, None])
def test_a_policy_needs_a_sensible_number_of_streams(n):
    with pytest.raises(ox.ArgumentError, match=f"streams; got {n}"):
        Dataflow(n)


def test_a_choice_that_is_no_stream_raises_before_anything_is_enqueued(kind):
    [x] = ramps(1)
    with Shuffle([None]), pytest.raises(ox.ArgumentError, match="got NoneType"):
        kind.affine(x, 0, 0)
    assert_array_equal(x.to_host(), ramp())


@pytest.mark.parametrize("base", [RoundRobin, Dataflow])
@pytest.mark.parametrize("way", ["class attribute", "after __init__", "without __init__"])
def test_a_subclass_chooses_among_its_own_streams(simt, streams, base, way):
    class Mine(base):
        def __init__(self):
            if way != "without __init__":
                super().__init__()
            if way != "class attribute":
                self.streams = streams[:2]

    if way == "class attribute":
        Mine.streams = streams[:2]
    arrays = [settled(ramp()) for _ in range(4)]
    with Mine(), ox.trace() as trace:
        for x in arrays:
            simt.affine(x, 2, 0)
    assert [each.stream for each in trace.submissions] == 2 * streams[:2]
