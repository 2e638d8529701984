"""What the runtime asks of a device, beyond the driver table and the code in `code.py`.

Streams, events, contexts and addresses are integers. The caller makes the right context
current first. Nothing here waits for the GPU unless it says so.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ..compiler.source import Source
from .code import Dim3, Function, Geometry, Module

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    from ..compiler.tile import TileProgram

LEGACY_STREAM, PER_THREAD_STREAM = 1, 2
TENSOR_MAP_BYTES = 128

# In the order of the driver's CUlimit.
LIMITS = (
    "stack_size",
    "printf_fifo_size",
    "malloc_heap_size",
    "device_runtime_sync_depth",
    "device_runtime_pending_launches",
    "l2_fetch_granularity",
    "persisting_l2_size",
)


@dataclass(frozen=True)
class DeviceProperties:
    """What a device is, and the limits that launches are checked against. Sizes are in bytes."""

    name: str
    compute_capability: tuple[int, int]
    total_memory: int
    l2_cache_size: int
    multiprocessors: int
    warp_size: int
    max_threads_per_multiprocessor: int
    max_threads_per_block: int
    max_block: Dim3
    max_grid: Dim3
    max_shared_mem: int  # per block, static and dynamic together, after opting in
    cooperative_launch: bool
    cluster_launch: bool
    stream_priorities: range  # lower is more urgent


class Allocation(NamedTuple):
    """Memory that lasts as long as `owner`."""

    ptr: int
    owner: object
    pooled: bool  # dropping the owner never waits


class Location(NamedTuple):
    """The allocation that an address lies in."""

    device: int
    start: int
    end: int


class Strided(NamedTuple):
    """One side of a copy or fill: an address, and a stride in bytes for each axis."""

    ptr: int
    strides: tuple[int, ...]


class KernelNode(NamedTuple):
    """One launch in a graph that is going to be rewritten."""

    function: int
    geometry: Geometry
    parameters: int  # The address of a pointer to each.
    needs: Sequence[int]  # The positions of the earlier nodes that it waits for.


class TiledMap(NamedTuple):
    """What a TMA descriptor says, in the driver's terms: the innermost axis comes first."""

    element: str  # Such as "float32".
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes, without the innermost.
    box: tuple[int, ...]
    swizzle: int  # A CUtensorMapSwizzle.
    l2_promotion: int  # A CUtensorMapL2promotion.
    nan_fill: bool


class Activity(NamedTuple):
    """One kernel, copy or fill that the device has finished, whoever enqueued it."""

    call: int  # The id of the driver call that did, which a graph's nodes share.
    kind: str
    name: bytes  # A kernel's symbol.
    device: int
    stream: int  # An id, and not a handle.
    start_ms: float  # On the clock of `time.perf_counter`.
    duration_ms: float


class Activities(Protocol):
    """A record of all that is enqueued in the process from now until `close`. Nothing waits."""

    def calls_of(self, work: Callable[[int], object], stream: int) -> tuple[int, ...]:
        """Enqueue work, and give the ids of its calls."""

    def stream_id(self, stream: int) -> int | None: ...

    def finished(self) -> list[Activity]:
        """Some that have finished may be missing while others are pending."""

    def close(self) -> None: ...


class Executable(Protocol):
    """An instantiated graph."""

    @property
    def handle(self) -> int: ...

    def destroy(self) -> None:
        """Safe with launches in flight."""


class Recorder(Protocol):
    """An open stream capture. Nodes are integers."""

    def frontier(self) -> frozenset[int]:
        """The nodes that the next captured work will depend on."""

    def set_frontier(self, nodes: frozenset[int]) -> None: ...

    def frontier_of(self, fork: int) -> frozenset[int]:
        """The same for another stream that is in the capture."""

    def link(self, earlier: int, later: int) -> None:
        """Make one stream follow another that is in the capture. That draws it in, too."""

    def record_timer(self, event: int) -> None:
        """Capture a node that records an event at each replay."""

    def join(self, nodes: frozenset[int]) -> int:
        """Add an empty node that depends on these."""

    def roots(self) -> frozenset[int]:
        """The nodes that depend on no other."""

    def add_edges(self, earlier: frozenset[int], later: frozenset[int]) -> None:
        """Make each of the later nodes depend on each of the earlier ones."""

    def begin_body(self, repeats: bool) -> int:
        """Add a conditional node with no edges, and capture into its body. It may wait."""

    def test_flag(self, node: int, address: int, nbytes: int) -> None:
        """Capture a kernel that lets a conditional node's body run if some bytes are not zero."""

    def end_body(self, unused: Sequence[int]) -> None:
        """Go on with the graph around the body, from an empty frontier. See `finish`."""

    def finish(self, unused: Sequence[int]) -> Executable:
        """End the capture, and leave out these joins, on which no work depends."""

    def abandon(self) -> None: ...


class ForeignGraph(Protocol):
    """A graph that CuPy or PyTorch is capturing."""

    def keep(self, thing: object) -> None:
        """Have the library's object for the graph keep something alive."""

    def note_work(self, stream: int) -> None:
        """Have `wait` cover what has been captured on a stream so far."""

    def wait(self, stream: int) -> None:
        """Make a stream wait for that work, in the latest replay."""


class VirtualMemory(Protocol):
    """Address ranges and physical memory, apart. Undoing any step may wait."""

    def granularity(self, device: int) -> int: ...

    def reserve(self, nbytes: int) -> int: ...

    def free(self, address: int, nbytes: int) -> None: ...

    def create(self, nbytes: int, device: int) -> int: ...

    def release(self, physical: int) -> None: ...

    def map(self, address: int, nbytes: int, physical: int) -> None: ...

    def unmap(self, address: int, nbytes: int) -> None: ...

    def grant(self, address: int, nbytes: int, device: int) -> None: ...


class Backend(Protocol):
    """A kind of device."""

    @property
    def name(self) -> str: ...

    @property
    def granule(self) -> int:
        """What allocation sizes are rounded up to."""

    @property
    def idle_period(self) -> float:
        """The seconds between two sweeps in the background."""

    @property
    def scrub(self) -> Callable[[int, int], object] | None:
        """What to do to finished memory that the runtime hands out again."""

    @property
    def vmm(self) -> VirtualMemory: ...

    def device_count(self) -> int: ...

    def current_device(self) -> int: ...

    def properties(self, device: int) -> DeviceProperties: ...

    def primary_context(self, device: int) -> int: ...

    def prepare(self, device: int) -> tuple[int, int, int]:
        """Load the runtime's own kernels, which may wait. Gives those for copies, fills, moves."""

    def create_context(self, device: int, multiprocessors: int) -> tuple[int, int]:
        """A green context, and the multiprocessors that it really got."""

    def get_limit(self, name: str) -> int: ...

    def set_limit(self, name: str, value: int) -> None: ...

    def can_access_peer(self, device: int, other: int) -> bool: ...

    def enable_peer(self, other_context: int) -> None: ...

    def create_stream(self, context: int, priority: int) -> tuple[int, Callable[[], object]]:
        """A non-blocking stream, and the call that destroys it."""

    def create_blocking_stream(self) -> tuple[int, Callable[[], object]]:
        """A stream that the driver orders with the legacy stream, and the call that destroys it."""

    def is_blocking(self, stream: int) -> bool: ...

    def is_green(self, stream: int) -> bool:
        """Whether it belongs to a green context, which may be another library's."""

    def describe_stream(self, stream: int) -> tuple[int, int, int]:
        """A stream's context, device and priority."""

    def stream_done(self, stream: int) -> bool: ...

    def wait_event(self, stream: int, event: int) -> None: ...

    def current_stream(self, device: int, /) -> object:
        """CuPy's current stream: an object with `__cuda_stream__`, or a handle."""

    def is_library_capturing(self) -> bool:
        """Whether CuPy's or PyTorch's current stream is capturing."""

    def flush_output(self, device: int) -> None:
        """Show what finished kernels have printed."""

    def make_current(self, stream: Any, device: int) -> AbstractContextManager[object]:
        """Make an `ox.Stream` and its device CuPy's current ones for a block."""

    def capturing_cupy(
        self, allocate: Callable[[int], Any], kept: list[object]
    ) -> AbstractContextManager[object]:
        """For a block, CuPy's calls on this thread are being captured.

        It allocates by `allocate`, and what else the graph will need is put in `kept`.
        """

    def create_timer(self) -> tuple[int, Callable[[], object]]:
        """An event that keeps the time, and the call that destroys it."""

    def record_timer(self, event: int, stream: int) -> None: ...

    def elapsed_ms(self, start: int, end: int) -> float: ...

    def watch_activities(self) -> Activities | None:
        """None if there is no way to, or another profiler is using it."""

    def check_deadlock(self, event: int) -> None:
        """Raise `DeadlockError` if this thread is known to be what the event waits for."""

    def hold(self, stream: int) -> Callable[[], None]:
        """Stop later work on the stream from starting until the result is called."""

    def allocate(self, nbytes: int, device: int) -> Allocation:
        """Raises `MemoryError`."""

    def room(self, device: int) -> int:
        """About how many bytes CuPy could still allocate."""

    def allocate_pinned(self, nbytes: int) -> Allocation: ...

    def locate(self, address: int) -> Location | None:
        """None if a device cannot reach the address."""

    def encode_tensor_map(self, described: TiledMap) -> bytes: ...

    def create_kernel_graph(
        self, nodes: Sequence[KernelNode]
    ) -> tuple[int, list[int], Callable[[], object]] | None:
        """An executable, its nodes, and what destroys them; None if the driver refuses a node."""

    def begin_capture(self, stream: int) -> Recorder: ...

    def capture_id(self, stream: int) -> int:
        """A number for the capture that a stream is in, which no other ever has."""

    def foreign_graph(self, stream: int) -> ForeignGraph | None:
        """None if no Python object is known to own the capture that the stream is in."""

    def compile_module(self, source: Source, kernels: tuple[str, ...]) -> Module:
        """May wait, as may the two loads."""

    def load_module(self, image: bytes) -> Module: ...

    def load_tile(
        self, program: "TileProgram", device: DeviceProperties, shipped: "Traversable | None"
    ) -> Function: ...
