"""Graphs with more nodes than the capture's shortcuts look at: wide, deep and random ones."""

import random

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.graphs import layout


def test_a_wide_graph_has_no_edges_and_foreign_work_comes_after_all_of_it(simt):
    rows, total = settled(np.zeros((100, N), "f4")), settled(np.zeros(100 * N, "f4"))
    with ox.capture() as graph:
        for index, row in enumerate(rows):
            simt.affine(row, 1, index)
        assert graph.edges == []
        with ox.unsafe.untracked():
            simt.copy(rows.reshape(-1), total)
        for row in rows:
            simt.affine(row, 0, -1)
    graph.launch()
    assert graph.nodes[100].needs == tuple(range(100))
    assert_array_equal(rows.to_host(), -1)
    assert_array_equal(total.to_host(), np.arange(100).repeat(N))


def test_a_node_for_each_row_follows_one_read_of_the_whole(simt):
    rows, before = settled(ramp(600 * N).reshape(600, N)), ox.empty(600 * N, "f4")
    with ox.capture() as graph:
        simt.copy(rows.reshape(-1), before)
        for row in rows:
            simt.affine(row, 2, 0)
    assert graph.edges == [(0, node) for node in range(1, 601)]
    graph.launch()
    graph.launch()
    assert_array_equal(before.to_host(), 2 * ramp(600 * N))


@pytest.mark.parametrize("branches", [4, 256])
@pytest.mark.parametrize("seed", range(3))
def test_the_edges_are_exactly_the_conflicts_that_no_others_imply(
    simt, seed, branches, monkeypatch
):
    monkeypatch.setattr(layout, "_MOST_BRANCHES", branches)
    draw, host = random.Random(seed), ramp(512) % 7
    x, calls = settled(host), []
    with ox.capture() as graph:
        while len(calls) < 700:  # That is more than the window of known ancestors.
            length = draw.choice([1, 3, 8, 60])
            source, target = (draw.randrange(512 - length) for _ in range(2))
            if abs(source - target) >= length:
                read, written = slice(source, source + length), slice(target, target + length)
                simt.copy(x[read], x[written])
                host[written] = host[read]
                calls.append((set(range(512)[read]), set(range(512)[written])))
    ancestors = []
    for node, (read, written) in zip(graph.nodes, calls, strict=True):
        earlier = enumerate(calls[: node.index])
        needs = {index for index, (r, w) in earlier if w & (read | written) or r & written}
        implied = set().union(*(ancestors[need] for need in needs))
        ancestors.append(needs | implied)
        assert set(node.needs) == needs - implied
    graph.launch()
    assert_array_equal(x.to_host(), host)


CROWDS = ox.RawModule(
    """extern "C" {
__global__ void add(int* x) { atomicAdd(x, 1); }
__global__ void sum(const int* x, int n, int* out) { for (*out = 0; n--;) *out += x[n]; }
}"""
)


def edges_given_to_the_driver(graph):
    return sum(len(each.needs) for each in graph._calls)


@pytest.mark.parametrize("writers", ["atomic", "one each"])
def test_many_readers_after_many_writers_take_a_linear_number_of_edges(writers):
    add, total = CROWDS.get_function("add"), CROWDS.get_function("sum")
    count = 300
    x, sums = settled(np.zeros(count, "i4")), settled(np.zeros((count, 1), "i4"))
    with ox.capture() as graph:
        for index in range(count):
            add((1,), (1,), (ox.arg(x, "atomic") if writers == "atomic" else x[index:][:1],))
        for out in sums:
            total((1,), (1,), (x, count, out))
        for index in range(count):
            add((1,), (1,), (x[index:][:1],))
    assert edges_given_to_the_driver(graph) < 20 * 3 * count
    assert graph.nodes[2 * count - 1].needs == tuple(range(count))
    assert graph.nodes[-1].needs == tuple(range(count, 2 * count))
    graph.launch()
    assert_array_equal(sums.to_host(), count)
    assert x.to_host().sum() == 2 * count


@pytest.mark.parametrize("seed", range(4))
def test_the_columns_and_boxes_of_an_array_get_exactly_their_edges(seed):
    draw, shape = random.Random(seed), (5, 4, 12)
    whole, cells = ox.zeros(shape, "i4"), np.arange(240).reshape(shape)
    written = []
    with ox.capture() as graph:
        for _ in range(150):
            first, column = draw.randrange(4), draw.randrange(12)
            rows = draw.choice([slice(None), slice(None), slice(first, None), first])
            key = rows, draw.choice([slice(None), slice(1, 3)]), slice(column, column + 2)
            key = key if draw.random() < 0.9 else (first, 0, column)
            whole[key].fill(1)
            written.append(set(np.ravel(cells[key])))
    ancestors = []
    for node in graph.nodes:
        needs = {index for index in range(node.index) if written[index] & written[node.index]}
        implied = set().union(*(ancestors[need] for need in needs))
        ancestors.append(needs | implied)
        assert set(node.needs) == needs - implied
