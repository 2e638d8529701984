"""The simulator as a backend."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from ..compiler.source import Source
from ..driver import table
from ..driver.code import Function, Module
from ..driver.interface import (
    LEGACY_STREAM,
    LIMITS,
    TENSOR_MAP_BYTES,
    Allocation,
    DeviceProperties,
    KernelNode,
    TiledMap,
)
from ..errors import CompileError, DeviceError
from ..support.with_block import with_block
from . import bridge, function, memory
from .builtin import CopyKernel, FillKernel, MovesKernel
from .engine import ILLEGAL_ADDRESS, Engine, Graph, Refusal
from .queues import Queue, Step
from .recorder import Recorder
from .simt import compile_module
from .tile import load_program

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    from ..compiler.tile import TileProgram


def _setting(name: str, default: int, allowed: range) -> int:
    text = os.environ.get(name) or str(default)
    if not (text.isdecimal() and int(text) in allowed):
        raise DeviceError(
            f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}; got {text!r}"
        )
    return int(text)


class Simulator:
    """See `Backend`."""

    name = "sim"
    granule = 1  # so that one byte past the end is already out of bounds
    idle_period = 0.5  # long, because a sweep makes work run, which hides races
    scrub = staticmethod(memory.poison)
    locate = staticmethod(memory.locate)

    def __init__(self) -> None:
        self._devices = _setting("CUDA_OXIDE_SIM_DEVICES", 1, range(1, 9))
        seed = _setting("CUDA_OXIDE_SIM_SEED", 0, range(1 << 64))
        self._contexts = list(range(self._devices))  # handle - 1 -> device
        self._limits = dict(zip(LIMITS, (1024, 1 << 20, 8 << 20, 2, 2048, 64, 0), strict=True))
        self._current = threading.local()
        self.vmm = memory.VirtualMemory()
        self.engine = Engine(seed, lambda: bridge.current_context() or 1)
        bridge.install(self.engine)
        table.install(None, self._describe)

    def _describe(self, status: int) -> str:
        if status == ILLEGAL_ADDRESS and self.engine.fault:
            return self.engine.fault
        return f"a call to the simulator failed with status {status}"

    def _queue(self, stream: int) -> Queue:
        try:
            return self.engine.queue(stream)
        except Refusal as refusal:
            table.fail(refusal.status)

    def device_count(self) -> int:
        return self._devices

    def current_device(self) -> int:
        return 0

    def properties(self, device: int) -> DeviceProperties:
        return DeviceProperties(
            name="cuda-oxide-py simulator",
            compute_capability=(9, 0),
            total_memory=memory.TOTAL_MEMORY,
            l2_cache_size=0,
            multiprocessors=function.MULTIPROCESSORS,
            warp_size=32,
            max_threads_per_multiprocessor=function.THREADS_PER_MULTIPROCESSOR,
            max_threads_per_block=1024,
            max_block=(1024, 1024, 64),
            max_grid=(2**31 - 1, 65535, 65535),
            max_shared_mem=function.OPT_IN_SHARED,
            cooperative_launch=True,
            cluster_launch=True,
            stream_priorities=range(-5, 1),
        )

    def primary_context(self, device: int) -> int:
        return device + 1

    def prepare(self, device: int) -> tuple[int, int, int]:
        return CopyKernel().handle, FillKernel().handle, MovesKernel().handle

    def create_context(self, device: int, multiprocessors: int) -> tuple[int, int]:
        self._contexts.append(device)
        return len(self._contexts), -(-multiprocessors // 8) * 8

    def get_limit(self, name: str) -> int:
        return self._limits[name]

    def set_limit(self, name: str, value: int) -> None:
        self._limits[name] = value

    def can_access_peer(self, device: int, other: int) -> bool:
        return True

    def enable_peer(self, other_context: int) -> None:
        """All simulated devices share the arena; the runtime enforces who may use what."""

    def create_stream(self, context: int, priority: int) -> tuple[int, Callable[[], object]]:
        handle = self.engine.create_queue(context, priority).handle
        return handle, partial(self.engine.destroy_queue, handle)

    def create_blocking_stream(self) -> tuple[int, Callable[[], object]]:
        handle = self.engine.create_blocking().handle
        return handle, partial(self.engine.destroy_queue, handle)

    def is_blocking(self, stream: int) -> bool:
        return bool(self._queue(stream).partners)

    def is_green(self, stream: int) -> bool:
        return self._devices < self._queue(stream).context

    def describe_stream(self, stream: int) -> tuple[int, int, int]:
        queue = self._queue(stream)
        return queue.context, self._contexts[queue.context - 1], queue.priority

    def stream_done(self, stream: int) -> bool:
        try:
            return self.engine.reach(self._queue(stream).end())
        except Refusal as refusal:
            table.fail(refusal.status)

    def wait_event(self, stream: int, event: int) -> None:
        self._queue(stream).append(None, self.engine.events[event])

    def current_stream(self, device: int, /) -> object:
        return vars(self._current).get(str(device), LEGACY_STREAM)

    def is_library_capturing(self) -> bool:
        currents = [each for each in vars(self._current).values() if each != LEGACY_STREAM]
        return any(self.engine.capturing(each.__cuda_stream__()[1]) for each in currents)

    def flush_output(self, device: int) -> None:
        """A simulated kernel prints as it runs."""

    @with_block
    def make_current(self, stream: Any, device: int) -> Iterator[None]:
        before = self.current_stream(device)
        setattr(self._current, str(device), stream)
        try:
            yield
        finally:
            setattr(self._current, str(device), before)

    def capturing_cupy(
        self, allocate: Callable[[int], Any], kept: list[object]
    ) -> contextlib.nullcontext[None]:
        return contextlib.nullcontext()  # with no driver, CuPy cannot allocate at all

    def create_timer(self) -> tuple[int, Callable[[], object]]:
        event = self.engine.create_event()
        return event, partial(self.engine.events.pop, event)

    def record_timer(self, event: int, stream: int) -> None:
        self.engine.events[event] = (self._queue(stream).append(None),)

    def elapsed_ms(self, start: int, end: int) -> float:
        (first,), (last,) = self.engine.events[start], self.engine.events[end]
        return (last.finished_at - first.finished_at) * 1e3

    def watch_activities(self) -> None:
        """Other libraries' work runs on the host here."""

    def check_deadlock(self, event: int) -> None:
        self.engine.check_deadlock(event)

    def hold(self, stream: int) -> Callable[[], None]:
        self._queue(stream)
        return self.engine.hold(stream)

    def allocate(self, nbytes: int, device: int) -> Allocation:
        owner = memory.Memory(nbytes, device)
        return Allocation(owner.ptr, owner, pooled=True)

    def room(self, device: int) -> int:
        return memory.room(device)

    def allocate_pinned(self, nbytes: int) -> Allocation:
        return self.allocate(nbytes, memory.PINNED)

    def create_kernel_graph(
        self, nodes: Sequence[KernelNode]
    ) -> tuple[int, list[int], Callable[[], object]]:
        """It is rewritten before every launch, so its nodes can begin with no work."""
        steps: list[Step] = []
        for node in nodes:
            steps.append(Step(steps[need] for need in node.needs))
        graph = Graph(dict(enumerate(steps)))
        self.engine.graphs[graph.handle] = graph
        return graph.handle, list(range(len(steps))), graph.destroy

    def encode_tensor_map(self, described: TiledMap) -> bytes:
        """Only inline PTX could use it, which is refused. So it is the address and no more."""
        return described.address.to_bytes(TENSOR_MAP_BYTES, "little")

    def begin_capture(self, stream: int) -> Recorder:
        return Recorder(self.engine, self._queue(stream))

    def capture_id(self, stream: int) -> int:
        return 0  # With no owners to tell apart, all captures may count as one.

    def foreign_graph(self, stream: int) -> None:
        """The stand-in for CuPy has no graphs."""

    def compile_module(self, source: Source, kernels: tuple[str, ...]) -> Module:
        return compile_module(source, kernels)

    def load_module(self, image: bytes) -> NoReturn:
        raise CompileError("the simulator cannot run PTX, a cubin or a fatbin; it needs the source")

    def load_tile(
        self, program: "TileProgram", device: DeviceProperties, shipped: "Traversable | None"
    ) -> Function:
        return load_program(program)
