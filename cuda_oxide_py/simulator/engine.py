"""The simulator's streams and events: a graph of steps that run only when someone asks.

A step needs the step before it on its stream, and the steps that the stream was told to wait
for. A query runs what its event needs and nothing earlier, in an order drawn from the seed.
With a seed other than 0, later work on other streams may overtake as well. Both are legal on a
GPU, and both turn a missing dependency into a wrong answer.

Ctrl-C can stop Python code after its effect. So a launch, copy or fill is only prepared here, and
the bridge enqueues it. Steps run on a thread of their own, since signals reach only the main one.
"""

import queue
import random
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from ..driver.code import Geometry
from ..driver.interface import PER_THREAD_STREAM, Strided
from ..errors import DeadlockError
from . import memory
from .function import Fault, SimFunction
from .queues import Queue, Step, serials
from .shuffle import shuffle

ILLEGAL_ADDRESS, INVALID_HANDLE = 700, 400

Enqueue = Callable[[], object]  # It puts prepared work on its stream, and runs no Python.


class Refusal(Exception):
    """A call fails with a driver status."""

    def __init__(self, status: int) -> None:
        self.status = status


class Graph:
    """Captured steps, kept as a template for each replay."""

    def __init__(self, steps: dict[int, Step]) -> None:
        self.handle = next(serials)
        self.steps = steps  # By node.

    def destroy(self) -> None:
        self.steps = {}


class Engine:
    """Every stream and event of the simulator. The bridge calls it by method name."""

    def __init__(self, seed: int, current_context: Callable[[], int]) -> None:
        self.fault: str | None = None
        self.graphs = weakref.WeakValueDictionary[int, Graph]()
        self.events: dict[int, tuple[Step, ...]] = {}
        self.queues: dict[int, Queue] = {}
        self._legacy_queues: dict[int, Queue] = {}
        self._per_thread = threading.local()
        self._current_context = current_context
        self._holds_ended = 0
        self._requests: queue.SimpleQueue[tuple[tuple[Step, ...], threading.Lock]]
        self._requests = queue.SimpleQueue()
        self.reseed(seed)
        threading.Thread(target=self._serve, name="cuda-oxide-simulator", daemon=True).start()

    def reseed(self, seed: int) -> None:
        self.seed, self._random = seed, random.Random(seed)
        shuffle.reseed(seed)

    def forget_fault(self) -> None:
        """Throw away all pending work, as a new process would start without it."""
        tails = [step for each in list(self.queues.values()) for step in each.tail]
        for step in _unfinished(tails + [s for steps in list(self.events.values()) for s in steps]):
            step.finished_at, step.needs, step.work = time.perf_counter(), [], None
        self.fault = None

    def create_queue(self, context: int, priority: int = 0) -> Queue:
        created = Queue(context, priority)
        self.queues[created.handle] = created
        return created

    def create_blocking(self) -> Queue:
        context = self._current_context()
        created, legacy = self.create_queue(context), self._legacy_queue(context)
        created.partners.add(legacy)
        legacy.partners.add(created)
        return created

    def destroy_queue(self, stream: int) -> None:
        destroyed = self.queues.pop(stream)
        for partner in destroyed.partners:
            partner.partners.discard(destroyed)

    def _legacy_queue(self, context: int) -> Queue:
        if context not in self._legacy_queues:
            self._legacy_queues.setdefault(context, self.create_queue(context))
        return self._legacy_queues[context]

    def queue(self, stream: int) -> Queue:
        if self.fault:
            raise Refusal(ILLEGAL_ADDRESS)
        if stream <= PER_THREAD_STREAM:
            context = self._current_context()
            if stream != PER_THREAD_STREAM:
                return self._legacy_queue(context)
            own: dict[str, Queue] = vars(self._per_thread)
            return own.get(str(context)) or own.setdefault(str(context), self.create_blocking())
        if stream not in self.queues:
            raise Refusal(INVALID_HANDLE)
        return self.queues[stream]

    def stream_id(self, stream: int) -> int:
        return self.queue(stream).handle

    def capturing(self, stream: int) -> bool:
        return self.queue(stream).captured is not None

    def launch(
        self, stream: int, function: SimFunction, geometry: Geometry, arguments: list[bytes]
    ) -> Enqueue:
        return partial(self.queue(stream).append, function.bind(geometry, arguments))

    def rewrite_node(
        self,
        graph: int,
        node: int,
        function: SimFunction,
        geometry: Geometry,
        arguments: list[bytes],
    ) -> None:
        self.graphs[graph].steps[node].work = function.bind(geometry, arguments)

    def copy(self, stream: int, target: int, source: int, nbytes: int) -> Enqueue:
        sides = Strided(target, ()), Strided(source, ())
        return partial(self.queue(stream).append, partial(memory.copy, *sides, (), nbytes))

    def fill(self, stream: int, target: int, pattern: bytes, count: int) -> Enqueue:
        work = partial(memory.fill, Strided(target, ()), (), count * len(pattern), pattern)
        return partial(self.queue(stream).append, work)

    def launch_graph(self, graph: int, stream: int) -> Enqueue:
        target = self.queue(stream)
        template = list(self.graphs[graph].steps.values())
        return partial(target.append, None, _copied(template, target.end()))

    def run_now(self, template: Sequence[Step]) -> None:
        """Run captured steps from inside a step's work."""
        self._run_in_any_order(_copied(template, ()))

    def create_event(self) -> int:
        event = next(serials)
        self.events[event] = ()
        return event

    def record(self, event: int, stream: int) -> None:
        self.events[event] = self.queue(stream).end()

    def wait(self, stream: int, event: int) -> None:
        self.queue(stream).append(None, self.events[event])

    def hold(self, stream: int) -> Callable[[], None]:
        step = self.queue(stream).append(None, holder=threading.get_ident())

        def end() -> None:
            step.holder = None
            self._holds_ended += 1

        return end

    def check_deadlock(self, event: int) -> None:
        if any(step.holder == threading.get_ident() for step in _unfinished(self.events[event])):
            raise DeadlockError(
                "this wait can never end: the work is behind a hold that this thread has open"
            )

    def query(self, event: int, advance: bool) -> bool:
        return self.reach(self.events[event], advance)

    def reach(self, targets: tuple[Step, ...], advance: bool = True) -> bool:
        """Whether the targets are finished, after running what they need and is not held."""
        if advance and any(
            not step.finished_at and step.stalled_in != self._holds_ended for step in targets
        ):
            served = threading.Lock()  # Ctrl-C can break an Event, which is written in Python
            served.acquire()
            self._requests.put((targets, served))
            served.acquire()
        if self.fault:
            raise Refusal(ILLEGAL_ADDRESS)
        return all(step.finished_at for step in targets)

    def _serve(self) -> None:
        while True:
            targets, served = self._requests.get()
            try:
                if not self.fault:
                    self._run(targets)
            except Fault as fault:
                self.fault = str(fault)
            except Exception as error:
                self.fault = f"the simulator failed with {error!r}"
            served.release()

    def _run(self, targets: tuple[Step, ...]) -> None:
        epoch = self._holds_ended
        steps = _unfinished(targets)
        if self.seed and steps:
            overtaking = [
                step
                for each in list(self.queues.values())
                for step in each.tail
                if each.captured is None and not step.finished_at and step.serial > steps[0].serial
            ]
            steps = _unfinished([*targets, *(s for s in overtaking if self._random.random() < 0.5)])
        self._run_in_any_order(steps)
        for step in targets:
            step.stalled_in = epoch

    def _run_in_any_order(self, steps: list[Step]) -> None:
        missing = dict.fromkeys(steps, 0)
        followers: dict[Step, list[Step]] = {step: [] for step in steps}
        for step in steps:
            for need in step.needs:
                if not need.finished_at:
                    missing[step] += 1
                    followers[need].append(step)
        ready = [step for step in steps if not missing[step]]
        while ready:
            # Waits do nothing, so they draw no number: how many there are depends on timing.
            idle = next((index for index, step in enumerate(ready) if not step.work), None)
            step = ready.pop(self._random.randrange(len(ready)) if idle is None else idle)
            if step.holder is not None:
                continue
            if step.work:
                step.work()
            step.finished_at, step.needs, step.work = time.perf_counter(), [], None
            for follower in followers[step]:
                missing[follower] -= 1
                if not missing[follower]:
                    ready.append(follower)


def _copied(template: Sequence[Step], start: Sequence[Step]) -> list[Step]:
    """Captured steps as new ones that follow `start`. A step may need one that is listed later."""
    copies = {node: Step(() if node.needs else start, node.work) for node in template}
    for node, copy in copies.items():
        copy.needs += [copies[need] for need in node.needs]
    return list(copies.values())


def _unfinished(targets: Iterable[Step]) -> list[Step]:
    """The targets and all that they need, oldest first, without what has run."""
    found: set[Step] = set()
    stack = list(targets)
    while stack:
        step = stack.pop()
        if not step.finished_at and step not in found:
            found.add(step)
            stack.extend(step.needs)
    return sorted(found, key=lambda step: step.serial)
