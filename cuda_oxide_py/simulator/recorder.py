"""A stream capture on the simulator, with conditional nodes."""

import time
from collections.abc import Sequence
from functools import partial

from ..driver.interface import Strided
from . import memory
from .engine import Engine, Graph
from .queues import Queue, Step


class Conditional:
    """The work of a conditional node."""

    def __init__(self, engine: Engine, repeats: bool) -> None:
        self._engine, self._repeats, self._is_set = engine, repeats, False
        self.body: list[Step] = []

    def test(self, address: int, nbytes: int) -> None:
        self._is_set = bool(memory.runs(Strided(address, ()), (), nbytes).any())

    def __call__(self) -> None:
        while self._is_set:
            self._engine.run_now(self.body)
            self._is_set &= self._repeats


class Recorder:
    """See `interface.Recorder`. A node is its step's serial."""

    def __init__(self, engine: Engine, queue: Queue) -> None:
        self._engine, self._queue, self._eager_tail = engine, queue, queue.tail
        self._around: list[tuple[dict[int, Step], Conditional]] = []  # For each open body.
        self._conditionals: dict[int, Conditional] = {}
        self._forks: dict[Queue, tuple[Step, ...]] = {}  # Each has its tail from before.
        self._capture_into({})

    def _capture_into(self, steps: dict[int, Step]) -> None:
        self._end_forks()
        self._steps = self._queue.captured = steps
        self._queue.tail = ()

    def _end_forks(self) -> None:
        while self._forks:
            fork, tail = self._forks.popitem()
            fork.tail, fork.captured = tail, None

    def _steps_without(self, unused: Sequence[int]) -> dict[int, Step]:
        for node in unused:
            del self._steps[node]
        return self._steps

    def frontier(self) -> frozenset[int]:
        return frozenset(step.serial for step in self._queue.tail)

    def set_frontier(self, nodes: frozenset[int]) -> None:
        self._queue.tail = tuple(self._steps[node] for node in sorted(nodes))

    def frontier_of(self, fork: int) -> frozenset[int]:
        return frozenset(step.serial for step in self._engine.queues[fork].tail)

    def link(self, earlier: int, later: int) -> None:
        follower = self._engine.queues[later]
        if follower.captured is None:
            self._forks[follower], follower.tail, follower.captured = follower.tail, (), self._steps
        follower.tail = tuple(dict.fromkeys(follower.tail + self._engine.queues[earlier].tail))

    def record_timer(self, event: int) -> None:
        def note_time() -> None:
            moment = Step(())
            moment.finished_at = time.perf_counter()
            self._engine.events[event] = (moment,)

        self._queue.append(note_time)

    def join(self, nodes: frozenset[int]) -> int:
        self.set_frontier(nodes)
        return self._queue.append(None).serial

    def roots(self) -> frozenset[int]:
        return frozenset(node for node, step in self._steps.items() if not step.needs)

    def add_edges(self, earlier: frozenset[int], later: frozenset[int]) -> None:
        for node in later:
            self._steps[node].needs += [self._steps[need] for need in sorted(earlier)]

    def begin_body(self, repeats: bool) -> int:
        conditional = Conditional(self._engine, repeats)
        self._queue.tail = ()
        node = self._queue.append(conditional).serial
        self._conditionals[node] = conditional
        self._around.append((self._steps, conditional))
        self._capture_into({})
        return node

    def test_flag(self, node: int, address: int, nbytes: int) -> None:
        self._queue.append(partial(self._conditionals[node].test, address, nbytes))

    def end_body(self, unused: Sequence[int]) -> None:
        steps, conditional = self._around.pop()
        conditional.body = list(self._steps_without(unused).values())
        self._capture_into(steps)

    def finish(self, unused: Sequence[int]) -> Graph:
        self.abandon()
        graph = Graph(self._steps_without(unused))
        self._engine.graphs[graph.handle] = graph
        return graph

    def abandon(self) -> None:
        self._end_forks()
        self._queue.tail, self._queue.captured = self._eager_tail, None
