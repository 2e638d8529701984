"""CUDA as a backend."""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import cupy
from cuda.bindings import driver

from ...compat import cupy_capture, cupy_private, torch_private
from ...errors import CaptureError, CompileError, DeviceError
from ...support.with_block import with_block
from .. import table
from ..code import Function
from ..interface import LEGACY_STREAM, LIMITS, Allocation, DeviceProperties, Location
from . import modules
from .builtin import Builtins
from .capture import Recorder, create_kernel_graph
from .cupti import watch_activities
from .driver import check, keep_past_exit
from .foreign_graphs import capture_id, foreign_graph
from .machine import GREEN_DRIVER, Machine, spelled
from .tensor_map import encode_tensor_map
from .vmm import VirtualMemory

if TYPE_CHECKING:
    from importlib.resources.abc import Traversable

    from ...compiler.tile import TileProgram

_NON_BLOCKING = int(driver.CUstream_flags.CU_STREAM_NON_BLOCKING)
_WHEREABOUTS = [
    getattr(driver.CUpointer_attribute, f"CU_POINTER_ATTRIBUTE_{name}")
    for name in ("MEMORY_TYPE", "DEVICE_ORDINAL", "RANGE_START_ADDR", "RANGE_SIZE")
]


@with_block
def _cupy_errors() -> Iterator[None]:
    # The runtime API numbers its errors as the driver does.
    try:
        yield
    except (cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError) as error:
        table.fail(error.status)


def _is_capturing(stream: int) -> bool:
    return stream > LEGACY_STREAM and bool(driver.cuStreamIsCapturing(stream)[1])


class Cuda:
    """See `Backend`."""

    name = "cuda"
    granule = 512  # as CuPy's pool rounds
    idle_period = 0.02
    scrub = None
    begin_capture = Recorder
    watch_activities = staticmethod(watch_activities)
    capture_id = staticmethod(capture_id)
    foreign_graph = staticmethod(foreign_graph)
    create_kernel_graph = staticmethod(create_kernel_graph)
    encode_tensor_map = staticmethod(encode_tensor_map)
    compile_module = staticmethod(modules.compile_module)
    load_module = staticmethod(modules.load_module)

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self.vmm = VirtualMemory()
        self.current_stream: Callable[[int], object] = cupy.cuda.get_current_stream
        self._builtins: dict[int, Builtins] = {}
        self._idle_streams: dict[int, Any] = {}
        self._green: dict[int, Any] = {}
        self._replaced = threading.local()
        keep_past_exit(self, cupy.get_default_memory_pool(), cupy.get_default_pinned_memory_pool())

    def device_count(self) -> int:
        return int(check(driver.cuDeviceGetCount()))

    def current_device(self) -> int:
        with _cupy_errors():
            return int(cupy.cuda.runtime.getDevice())

    def properties(self, device: int) -> DeviceProperties:
        def get(name: str) -> int:
            attribute = getattr(driver.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
            return int(check(driver.cuDeviceGetAttribute(attribute, device)))

        least, greatest = check(driver.cuCtxGetStreamPriorityRange())
        return DeviceProperties(
            name=check(driver.cuDeviceGetName(256, device)).partition(b"\0")[0].decode(),
            compute_capability=(get("COMPUTE_CAPABILITY_MAJOR"), get("COMPUTE_CAPABILITY_MINOR")),
            total_memory=int(check(driver.cuDeviceTotalMem(device))),
            l2_cache_size=get("L2_CACHE_SIZE"),
            multiprocessors=get("MULTIPROCESSOR_COUNT"),
            warp_size=get("WARP_SIZE"),
            max_threads_per_multiprocessor=get("MAX_THREADS_PER_MULTIPROCESSOR"),
            max_threads_per_block=get("MAX_THREADS_PER_BLOCK"),
            max_block=(get("MAX_BLOCK_DIM_X"), get("MAX_BLOCK_DIM_Y"), get("MAX_BLOCK_DIM_Z")),
            max_grid=(get("MAX_GRID_DIM_X"), get("MAX_GRID_DIM_Y"), get("MAX_GRID_DIM_Z")),
            max_shared_mem=get("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            cooperative_launch=bool(get("COOPERATIVE_LAUNCH")),
            cluster_launch=bool(get("CLUSTER_LAUNCH")),
            stream_priorities=range(greatest, least + 1),
        )

    def primary_context(self, device: int) -> int:
        return int(check(driver.cuDevicePrimaryCtxRetain(device)))

    def prepare(self, device: int) -> tuple[int, int, int]:
        with _cupy_errors():
            builtins = self._builtins[device] = Builtins()
            # Blocks go back to the arena of the stream that was current when they were taken.
            # Nothing ever runs on this one, so what is in its arena is safe on any stream.
            self._idle_streams[device] = cupy.cuda.Stream(non_blocking=True)
        return builtins.handle("copy"), builtins.handle("fill"), builtins.handle("moves")

    def create_context(self, device: int, multiprocessors: int) -> tuple[int, int]:
        if self._machine.driver < GREEN_DRIVER:
            raise DeviceError(
                f"a green context needs a driver for CUDA {spelled(GREEN_DRIVER)}; this one is for "
                f"{spelled(self._machine.driver)}"
            )
        kind = driver.CUdevResourceType.CU_DEV_RESOURCE_TYPE_SM
        share = check(driver.cuDeviceGetDevResource(device, kind))
        if multiprocessors < share.sm.smCount // 8 * 8:
            share = check(driver.cuDevSmResourceSplitByCount(1, share, 0, multiprocessors))[0][0]
        description = check(driver.cuDevResourceGenerateDesc([share], 1))
        flags = driver.CUgreenCtxCreate_flags.CU_GREEN_CTX_DEFAULT_STREAM
        green = check(driver.cuGreenCtxCreate(description, device, flags))
        context = int(check(driver.cuCtxFromGreenCtx(green)))
        self._green[context] = green
        return context, int(share.sm.smCount)

    def get_limit(self, name: str) -> int:
        return int(check(driver.cuCtxGetLimit(driver.CUlimit(LIMITS.index(name)))))

    def set_limit(self, name: str, value: int) -> None:
        check(driver.cuCtxSetLimit(driver.CUlimit(LIMITS.index(name)), value))

    def can_access_peer(self, device: int, other: int) -> bool:
        return bool(check(driver.cuDeviceCanAccessPeer(device, other)))

    def enable_peer(self, other_context: int) -> None:
        result = driver.cuCtxEnablePeerAccess(other_context, 0)
        if result[0] != driver.CUresult.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED:
            check(result)

    def create_stream(self, context: int, priority: int) -> tuple[int, Callable[[], object]]:
        if context in self._green:
            result = driver.cuGreenCtxStreamCreate(self._green[context], _NON_BLOCKING, priority)
        else:
            result = driver.cuStreamCreateWithPriority(_NON_BLOCKING, priority)
        stream = int(check(result))
        return stream, partial(driver.cuStreamDestroy, stream)

    def create_blocking_stream(self) -> tuple[int, Callable[[], object]]:
        stream = int(check(driver.cuStreamCreate(0)))
        return stream, partial(driver.cuStreamDestroy, stream)

    def is_blocking(self, stream: int) -> bool:
        return not check(driver.cuStreamGetFlags(stream)) & _NON_BLOCKING

    def is_green(self, stream: int) -> bool:
        return bool(int(check(driver.cuStreamGetGreenCtx(stream))))

    def describe_stream(self, stream: int) -> tuple[int, int, int]:
        # Drivers for CUDA 12.5 to 12.9 refuse `cuStreamGetCtx` for a green context's stream.
        green = check(driver.cuStreamGetGreenCtx(stream))
        ask = driver.cuCtxFromGreenCtx(green) if int(green) else driver.cuStreamGetCtx(stream)
        context = check(ask)
        check(driver.cuCtxPushCurrent(context))
        try:
            device = int(check(driver.cuCtxGetDevice()))
            return int(context), device, check(driver.cuStreamGetPriority(stream))
        finally:
            driver.cuCtxPopCurrent()

    def stream_done(self, stream: int) -> bool:
        result = driver.cuStreamQuery(stream)
        return result[0] != driver.CUresult.CUDA_ERROR_NOT_READY and check(result) is None

    def wait_event(self, stream: int, event: int) -> None:
        check(driver.cuStreamWaitEvent(stream, event, 0))

    def is_library_capturing(self) -> bool:
        if _is_capturing(cupy.cuda.get_current_stream().ptr):
            return True
        if not torch_private.has_started_cuda():
            return False
        return _is_capturing(torch_private.current_stream_getter()(cupy.cuda.runtime.getDevice()))

    def flush_output(self, device: int) -> None:
        # The driver prints at its own waits, and never at a query. This stream is always idle.
        check(driver.cuStreamSynchronize(self._idle_streams[device].ptr))

    @with_block
    def make_current(self, stream: Any, device: int) -> Iterator[None]:
        with cupy.cuda.Device(device):
            before = cupy.cuda.get_current_stream()
            try:
                with stream.to_cupy():
                    yield
            finally:
                before.use()  # leaving a `with` forgets a stream that was chosen by `use()`

    @with_block
    def capturing_cupy(self, allocate: Callable[[int], Any], kept: list[object]) -> Iterator[None]:
        def allocate_and_hook(nbytes: int) -> Any:
            cupy_capture.hook_loaded_modules()  # CuPy imports them at their first use.
            return allocate(nbytes)

        thread_allocator, set_thread_allocator = cupy_private.THREAD_ALLOCATOR.require(CaptureError)
        outer, before = cupy.cuda.get_allocator(), thread_allocator()
        try:
            self._replaced.allocator = outer  # `allocate` comes back to us, and must not recurse.
            set_thread_allocator(allocate_and_hook)
            with cupy_capture.capturing(kept, cupy.cuda.get_current_stream()):
                yield
        finally:
            self._replaced.allocator = None
            set_thread_allocator(before)

    def create_timer(self) -> tuple[int, Callable[[], object]]:
        event = int(check(driver.cuEventCreate(0)))
        return event, partial(driver.cuEventDestroy, event)

    def record_timer(self, event: int, stream: int) -> None:
        check(driver.cuEventRecord(event, stream))

    def elapsed_ms(self, start: int, end: int) -> float:
        return float(check(driver.cuEventElapsedTime(start, end)))

    def check_deadlock(self, event: int) -> None:
        """The driver does not tell what an event waits for; a hold times out instead."""

    def hold(self, stream: int) -> Callable[[], None]:
        return self._builtins[int(check(driver.cuCtxGetDevice()))].hold(stream)

    def allocate(self, nbytes: int, device: int) -> Allocation:
        idle, before = self._idle_streams[device], cupy.cuda.get_current_stream(device)
        try:
            idle.use()
            memptr = (getattr(self._replaced, "allocator", None) or cupy.cuda.alloc)(nbytes)
        except cupy.cuda.runtime.CUDARuntimeError as error:
            table.fail(error.status)
        except RuntimeError:  # An allocator that draws on PyTorch's may insist on PyTorch's stream.
            memptr = cupy.get_default_memory_pool().malloc(nbytes)
        finally:
            before.use()
        pooled = isinstance(memptr.mem, cupy.cuda.memory.PooledMemory)
        if not pooled:
            idle.synchronize()  # a stream-ordered allocator's memory exists only from here on
        return Allocation(memptr.ptr, memptr, pooled)

    def room(self, device: int) -> int:
        free = int(check(driver.cuMemGetInfo())[0])
        pool = getattr(cupy.cuda.get_allocator(), "__self__", None)
        if not isinstance(pool, cupy.cuda.MemoryPool):
            return free
        under_limit = pool.get_limit() - pool.total_bytes() if pool.get_limit() else free
        return int(min(free, under_limit) + pool.free_bytes())

    def allocate_pinned(self, nbytes: int) -> Allocation:
        with _cupy_errors():
            memory = cupy.cuda.alloc_pinned_memory(nbytes)
        pooled = isinstance(memory.mem, cupy.cuda.pinned_memory.PooledPinnedMemory)
        return Allocation(memory.ptr, memory, pooled)

    def locate(self, address: int) -> Location | None:
        found = driver.cuPointerGetAttributes(len(_WHEREABOUTS), _WHEREABOUTS, address)
        kind, device, start, size = map(int, check(found))
        return Location(max(device, 0), start, start + size) if kind else None

    def load_tile(
        self, program: "TileProgram", device: DeviceProperties, shipped: "Traversable | None"
    ) -> Function:
        major, minor = device.compute_capability
        if why := self._machine._replace(capability=(major, minor)).why_no_tiles():
            raise CompileError(f"{program.name} is a Tile kernel, which cannot run here: {why}")
        cubin = program.cubin(f"sm_{major}{minor}", shipped)
        return modules.load_module(cubin).function(program.symbol)
