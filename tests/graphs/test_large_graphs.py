"""Graphs with more nodes than the capture's shortcuts look at: wide, deep and random ones."""

import random

import numpy as np
import pytest
from kernels import N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.graphs import dependencies, layout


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


@pytest.mark.parametrize("window", [4, 2048])
@pytest.mark.parametrize("seed", range(3))
def test_the_edges_are_exactly_the_conflicts_that_no_others_imply(simt, seed, window, monkeypatch):
    monkeypatch.setattr(layout, "_MOST_BRANCHES", window)
    monkeypatch.setattr(dependencies, "_WINDOW", window)
    monkeypatch.setattr(dependencies, "_IN_WINDOW", (1 << window) - 1)
    draw, host = random.Random(seed), ramp(512) % 7
    x, calls = settled(host), []
    with ox.capture() as graph:
        while len(calls) < 300:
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
