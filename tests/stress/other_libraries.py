"""Other libraries, each working on its default stream or on its own, without telling the runtime.

`work` changes an array in place on the current stream, and `host_work` is the same in NumPy.
`capture` records a block on a private stream, and gives a function that replays on the current one.
"""

import collections
import contextlib
import functools
import importlib.util
import threading
import weakref
from types import SimpleNamespace

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.driver.work import GraphLaunch
from cuda_oxide_py.submit.stream import as_stream

from . import mixing


class _Real:
    def work_on_ours(self, tensor, salt):
        """Through a temporary, which a capture has to own."""
        array = self.exports[0](tensor)
        array[...] = array ^ salt

    def work(self, array, salt):
        array ^= salt

    def host_work(self, array, salt):
        array ^= salt


class CuPy(_Real):
    def __init__(self, legacy=False):
        self.stream = cupy.cuda.Stream.null if legacy else cupy.cuda.Stream(non_blocking=True)
        self.exports = [ox.Tensor.to_cupy, cupy.from_dlpack, cupy.asarray]

    def current(self):
        return self.stream

    def allocate(self, values):
        return cupy.asarray(values)

    def empty(self, shape):
        return cupy.empty(shape, np.int32)

    @contextlib.contextmanager
    def capture(self):
        graphs = []
        with cupy.cuda.Stream(non_blocking=True) as stream:
            stream.begin_capture()
            try:
                yield lambda: graphs[0].launch()
            finally:
                graphs.append(stream.end_capture())


@functools.cache
def _first_graph():
    """Later graphs share its pool: PyTorch 2.11 keeps 48 KiB of host memory for each new pool."""
    import torch

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        torch.zeros(1, device="cuda")
    return graph


class PyTorch(_Real):
    # PyTorch allows one capture at a time. It also lists its graphs in its random generator with
    # no lock, so none may be destroyed while another thread begins a capture.
    _capturing = threading.RLock()

    def __init__(self, legacy=False):
        import torch

        self._torch, self._captured_on = torch, ox.Stream().to_torch()
        self.stream = torch.cuda.default_stream() if legacy else torch.cuda.Stream()
        self.exports = [ox.Tensor.to_torch, torch.from_dlpack]
        self._pool = _first_graph().pool()

    def current(self):
        return self._torch.cuda.stream(self.stream)

    def allocate(self, values):
        return self._torch.tensor(values, device="cuda")

    def empty(self, shape):
        return self._torch.empty(shape, dtype=self._torch.int32, device="cuda")

    @contextlib.contextmanager
    def capture(self):
        """`torch.cuda.graph` would wait for the whole device, and so ruin other captures."""
        graphs = []

        def replay():
            graphs[0].replay()

        weakref.finalize(replay, self._destroy, graphs)
        with self._capturing, self._torch.cuda.stream(self._captured_on):
            graphs.append(self._torch.cuda.CUDAGraph())
            graphs[0].capture_begin(pool=self._pool, capture_error_mode="thread_local")
            try:
                yield replay
            finally:
                graphs[0].capture_end()

    def _destroy(self, graphs):
        with self._capturing:
            graphs.clear()


def _cupy_over(address, shape, strides, owner):
    nbytes = 4 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    memory = cupy.cuda.UnownedMemory(address, nbytes, owner, 0)
    return cupy.ndarray(shape, np.int32, cupy.cuda.MemoryPointer(memory, 0), strides)


def _by_interface(tensor):
    address = tensor.__cuda_array_interface__["data"][0]
    return _cupy_over(address, tensor.shape, tensor.strides, tensor)  # as CuPy holds it


def _by_dlpack(tensor):
    capsule = tensor.__dlpack__(stream=as_stream(active().current_stream(0)).ptr)
    return _cupy_over(tensor.ptr, tensor.shape, tensor.strides, capsule)


class _SimulatedStream:
    """A stream that the runtime did not make, and knows only by its handle, as it does CuPy's."""

    def __init__(self):
        self.ptr, destroy = active().create_stream(ox.Device(0).primary_context()._handle, 0)
        weakref.finalize(self, destroy)

    def __cuda_stream__(self):
        return 0, self.ptr


class Simulated:
    """CuPy's arrays with untracked launches for its arithmetic, which needs a driver."""

    def __init__(self, legacy=False):
        self.stream = as_stream(cupy.cuda.Stream.null) if legacy else ox.Stream()
        self.exports = [ox.Tensor.to_cupy, _by_dlpack, _by_interface]
        self._in_flight = collections.deque()

    def current(self):
        return active().make_current(self.stream, 0)

    def allocate(self, values):
        """Freed and poisoned the moment that it dies, unless our own work is still on it."""
        from cuda_oxide_py.simulator.arena import as_bytes

        address, memory, _ = active().allocate(values.nbytes, 0)
        as_bytes(address, values.nbytes)[:] = values.reshape(-1).view(np.uint8)
        return _cupy_over(address, values.shape, values.strides, SimpleNamespace(memory=memory))

    def empty(self, shape):
        return self.allocate(np.zeros(shape, np.int32))

    def work(self, array, salt):
        stream, pointer = active().current_stream(0), ox.unsafe.pointer(array.data.ptr)
        with ox.unsafe.untracked():
            args = (pointer, pointer, *mixing.layout(array, array), salt, 0)
            mixing.simt_mix((1,), (mixing.THREADS,), args, stream=stream)
        memory = getattr(array.data.mem._owner, "memory", None)
        if memory is not None:
            self._in_flight.append((stream.record(), memory))
        if len(self._in_flight) > 64:
            with contextlib.suppress(IndexError):  # other threads took the rest
                done, memory = self._in_flight.popleft()
                done.synchronize()

    def work_on_ours(self, tensor, salt):
        self.work(tensor.to_cupy(), salt)

    @contextlib.contextmanager
    def capture(self):
        stream, graphs = _SimulatedStream(), []

        def replay():
            current = as_stream(active().current_stream(0))
            GraphLaunch(graphs[0].handle)(current.ptr)

        recorder = active().begin_capture(stream.ptr)
        try:
            with active().make_current(stream, 0):
                yield replay
        finally:
            graphs.append(recorder.finish(()))

    def host_work(self, array, salt):
        mixing.host_mix(array, array, salt)


def available():
    """Some libraries, with their kernels loaded. The first is CuPy, or stands for it."""
    if ox.backend() == "sim":
        return [Simulated(), Simulated(), Simulated(legacy=True)]
    found = [CuPy(), CuPy(), CuPy(legacy=True)]
    found += [PyTorch(), PyTorch(legacy=True)] if importlib.util.find_spec("torch") else []
    for library in found:
        with library.current():
            array = library.allocate(np.zeros((8, 16), np.int32))
            for view in array, array[:, :4], array[:, :1], array[:1, :1], array[:4, :4].T:
                library.work(view, 1)
            library.stream.synchronize()
    return found
