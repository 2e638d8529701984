"""Other libraries, each working on a stream of its own, without telling the runtime.

`work` changes an array in place on the current stream, and `host_work` is the same in NumPy.
"""

import collections
import contextlib
import importlib.util
from types import SimpleNamespace

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.backend.select import active

from . import mixing


class _Real:
    def work(self, array, salt):
        array ^= salt

    def host_work(self, array, salt):
        array ^= salt


class CuPy(_Real):
    def __init__(self):
        self.stream = cupy.cuda.Stream(non_blocking=True)
        self.exports = [ox.Tensor.to_cupy, cupy.from_dlpack, cupy.asarray]

    def current(self):
        return self.stream

    def allocate(self, values):
        return cupy.asarray(values)


class PyTorch(_Real):
    def __init__(self):
        import torch

        self._torch, self.stream = torch, torch.cuda.Stream()
        self.exports = [ox.Tensor.to_torch, torch.from_dlpack]

    def current(self):
        return self._torch.cuda.stream(self.stream)

    def allocate(self, values):
        return self._torch.tensor(values, device="cuda")


def _cupy_over(address, shape, strides, owner):
    nbytes = 4 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    memory = cupy.cuda.UnownedMemory(address, nbytes, owner, 0)
    return cupy.ndarray(shape, np.int32, cupy.cuda.MemoryPointer(memory, 0), strides)


def _by_interface(tensor):
    address = tensor.__cuda_array_interface__["data"][0]
    return _cupy_over(address, tensor.shape, tensor.strides, tensor.storage)


class Simulated:
    """CuPy's arrays with untracked launches for its arithmetic, which needs a driver."""

    def __init__(self):
        self.stream, self.exports = ox.Stream(), [ox.Tensor.to_cupy, _by_interface]
        self._in_flight = collections.deque()

    def current(self):
        return active().make_current(self.stream, 0)

    def allocate(self, values):
        """Freed and poisoned the moment that it dies, unless our own work is still on it."""
        from cuda_oxide_py.backend.sim.arena import as_bytes

        address, memory, _ = active().allocate(values.nbytes, 0)
        as_bytes(address, values.nbytes)[:] = values.reshape(-1).view(np.uint8)
        return _cupy_over(address, values.shape, values.strides, SimpleNamespace(memory=memory))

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

    def host_work(self, array, salt):
        mixing.host_mix(array, array, salt)


def available():
    """Some outsiders, with their kernels loaded. The first is CuPy, or stands for it."""
    if ox.backend() == "sim":
        return [Simulated(), Simulated()]
    found = [CuPy(), CuPy(), *([PyTorch()] if importlib.util.find_spec("torch") else [])]
    for outsider in found:
        with outsider.current():
            array = outsider.allocate(np.zeros((8, 16), np.int32))
            for view in array, array[:, :4], array[:, :1], array[:1, :1], array[:4, :4].T:
                outsider.work(view, 1)
            outsider.stream.synchronize()
    return found
