"""A capture's reuse of its dead temporaries. The thresholds are scaled down to a few arrays."""

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.graphs import temporaries
from cuda_oxide_py.submit.sink import current_sink

SIZE = 4 * N


@pytest.fixture(autouse=True)
def two_dead_are_many(monkeypatch):
    monkeypatch.setattr(temporaries, "_MOST_DEAD", 2 * SIZE)


def arrays_alive():
    ox.reclaim.drain()
    return ox.memory_stats().live_bytes // SIZE


def doubled(kind, x):
    out = ox.empty(N, "f4")
    kind.add(x, x, out)
    return out


def chain(kind, x, length):
    for _ in range(length):
        x = doubled(kind, x)
    return x


def test_a_long_chain_takes_a_few_arrays(kind):
    x, out = settled(ramp()), settled(ramp())
    before = arrays_alive()
    with ox.capture() as graph:
        out.copy_from(chain(kind, x, 32))
    assert arrays_alive() - before == 3
    assert graph.edges == [(node, node + 1) for node in range(32)]
    for _ in range(2):
        graph.launch()
        assert_array_equal(out.to_host(), ramp() * 2.0**32)


def test_below_the_threshold_branches_stay_apart(simt, monkeypatch):
    monkeypatch.setattr(temporaries, "_MOST_DEAD", 100 * SIZE)
    arrays = [settled(ramp()) for _ in range(8)]
    with ox.capture() as graph:
        for x in arrays:
            x.copy_from(chain(simt, x, 3))
    assert graph.edges == [(node - 1, node) for node in range(32) if node % 4]


@pytest.fixture
def guessing(monkeypatch):
    monkeypatch.setattr(temporaries, "_MOST_DEAD", 1000 * SIZE)
    monkeypatch.setattr(temporaries, "_WORTH_A_GUESS", SIZE)


def test_a_chain_reuses_at_once_since_that_adds_no_edge(kind, guessing):
    x, out = settled(ramp()), settled(ramp())
    before = arrays_alive()
    with ox.capture() as graph:
        out.copy_from(chain(kind, x, 32))
    assert arrays_alive() - before == 2
    assert graph.edges == [(node, node + 1) for node in range(32)]


@pytest.mark.parametrize("keeps_results", [False, True])
def test_branches_get_at_most_one_edge_from_guessing(simt, guessing, keeps_results):
    arrays, results = [settled(ramp()) for _ in range(8)], []
    with ox.capture() as graph:
        for x in arrays:
            results.append(chain(simt, x, 4) if keeps_results else x.copy_from(chain(simt, x, 3)))
    assert len([edge for edge in graph.edges if edge[0] // 4 != edge[1] // 4]) == keeps_results
    graph.launch()
    assert_array_equal([it.to_host() for it in results], [ramp() * (8 << keeps_results)] * 8)


def test_a_dead_block_serves_a_smaller_array(simt, guessing):
    x = settled(ramp(4 * N))
    before = arrays_alive()
    with ox.capture() as graph:
        for length in range(4 * N, N, -32):
            x, earlier = ox.empty(length, "f4"), x
            simt.add(earlier, earlier, x)
            del earlier
    assert arrays_alive() - before <= 10  # Two blocks, and the result's bytes put aside.
    graph.launch()
    assert_array_equal(x.to_host(), ramp(N + 32) * 2.0**12)


def test_a_dropped_array_that_its_first_kernel_loads_keeps_its_count(kind):
    x, out = settled(ramp()), settled(ramp())
    with ox.capture() as graph:
        count = ox.empty(N, "f4")
        kind.affine(count, 1, 1)
        out.copy_from(count)
        address = count._address
        del count
        assert address not in {doubled(kind, x)._address for _ in range(8)}
    del graph


def test_branches_that_share_a_block_take_turns(kind):
    arrays = [settled(ramp() + index) for index in range(8)]
    with ox.capture() as graph:
        for x in arrays:
            x.copy_from(doubled(kind, x))
    assert (1, 4) in graph.edges
    for _ in range(3):
        graph.launch()
    assert_array_equal([x.to_host() for x in arrays], [8 * (ramp() + i) for i in range(8)])


def test_a_result_that_outlives_the_capture_is_right_in_a_reused_block(simt):
    x = settled(ramp())
    with ox.capture() as graph:
        out = chain(simt, x, 8)
    for scale in 1, 3:
        x.copy_from(scale * ramp())
        graph.launch()
        assert_array_equal(out.to_host(), 256 * scale * ramp())


def test_an_array_in_a_reused_block_can_carry_a_value_between_replays(simt):
    x = settled(ramp())
    with ox.capture() as graph:
        step = chain(simt, x, 8)
        total = ox.empty(N, "f4")
        simt.add(total, step, total)
    total.fill(1)
    for _ in range(3):
        graph.launch()
    assert_array_equal(total.to_host(), 1 + 3 * 256 * ramp())


@pytest.mark.parametrize("why", ["read first", "partly written", "address known"])
def test_a_block_that_may_still_matter_is_not_reused(simt, why):
    x, out = settled(ramp()), settled(ramp())
    with ox.capture() as graph:
        kept = ox.empty(N, "f4")
        if why == "read first":
            simt.copy(kept, out)
        elif why == "partly written":
            kept[:64].fill(0)
        simt.copy(x, kept)
        address = kept.ptr if why == "address known" else kept._address
        del kept
        addresses = {doubled(simt, x)._address for _ in range(8)}
    assert len(addresses) == 2
    assert address not in addresses
    del graph


def test_memory_from_outside_the_capture_is_not_reused(simt):
    x, out = settled(ramp()), settled(ramp())
    with ox.capture() as graph:
        y, address = doubled(simt, x), x._address
        del x
        out.copy_from(chain(simt, y, 8))
        assert address not in {doubled(simt, y)._address for _ in range(8)}
    for _ in range(2):
        graph.launch()
    assert_array_equal(out.to_host(), 512 * ramp())


def test_a_body_reuses_only_its_own(simt):
    x, out, flag = settled(ramp()), settled(ramp()), ox.full(1, 1, "i4")
    with ox.capture() as graph:
        outside = {doubled(simt, x)._address for _ in range(4)}
        with ox.only_if(flag):
            inside = {doubled(simt, x)._address for _ in range(8)}
            out.copy_from(chain(simt, x, 8))
    assert len(inside) == 2
    assert inside.isdisjoint(outside)
    graph.launch()
    assert_array_equal(out.to_host(), 256 * ramp())


def test_an_array_that_a_skipped_branch_would_have_written_keeps_its_value(simt):
    x, out, flag = settled(ramp()), settled(ramp()), ox.full(1, 1, "i4")
    with ox.capture() as graph:
        latest = ox.empty(N, "f4")
        with ox.only_if(flag):
            simt.copy(x, latest)
        out.copy_from(latest)
        del latest
        chain(simt, x, 8)
    graph.launch()
    flag.fill(0)
    graph.launch()
    assert_array_equal(out.to_host(), ramp())


def test_an_array_that_a_body_reads_first_carries_its_value_to_the_next_replay(simt):
    x, out, flag = settled(ramp()), settled(0 * ramp()), ox.zeros(1, "i4")
    with ox.capture() as graph:
        previous = ox.empty(N, "f4")
        with ox.only_if(flag):
            out.copy_from(previous)
        simt.copy(x, previous)
        del previous
        chain(simt, x, 8)
    graph.launch()
    flag.fill(1)
    graph.launch()
    assert_array_equal(out.to_host(), ramp())


@pytest.mark.parametrize("seed", range(20))
def test_random_lifetimes_give_what_numpy_does(simt, seed):
    random = np.random.default_rng(seed)
    state = [settled(ramp() % 3), settled(ramp() % 5)]
    steps = random.integers(0, 4, (40, 3))

    def run(inputs, add):
        slots = inputs * 2
        for a, b, out in steps:
            slots[out] = add(slots[a], slots[b])
        return slots

    def add(a, b):
        out = ox.empty(N, "f4")
        simt.add(a, b, out)
        return out

    with ox.capture() as graph:
        results = run(state, add)
    for _ in range(2):
        graph.launch()
        expected = run([ramp() % 3, ramp() % 5], np.add)
        assert_array_equal([each.to_host() for each in results], expected)


@pytest.mark.parametrize("has_body", [False, True])
def test_cupys_array_is_not_reused_if_a_skipped_body_could_have_written_it(has_body):
    pytest.importorskip("cupy")
    flag = ox.zeros(1, "i4")
    with ox.capture():
        allocate = current_sink().allocate  # This is what CuPy calls.
        memory = allocate(SIZE)
        if has_body:
            with ox.only_if(flag):
                pass
        address = memory.ptr
        del memory
        later = [allocate(SIZE).ptr for _ in range(8)]
    assert (address in later) != has_body


@pytest.mark.gpu
def test_cupys_temporaries_are_reused_too():
    import cupy

    x = y = cupy.ones(N, "f4") + 0
    before = arrays_alive()
    with ox.capture(read=x) as graph:
        for _ in range(32):
            y = y + 1
    assert arrays_alive() - before <= 2
    graph.launch()
    assert_array_equal(y.get(), 33)
