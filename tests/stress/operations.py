"""Ways to mix one array exactly once, through each part of the runtime.

So an operation that is cut short leaves one of two known results: it happened, or it did not.
"""

import itertools
from types import SimpleNamespace

import numpy as np

import cuda_oxide_py as ox

from . import mixing

START = np.arange(64, dtype=np.int32).reshape(4, 16)
OPERATIONS = []


def mixed(values, times):
    result = values.copy()
    mixing.host_mix(result, START, 1, times)
    return result


def operation(method):
    OPERATIONS.append(method.__name__)
    return method


class Workload:
    """The array `x`, and what the operations need. Each call goes to the next of three streams."""

    def __init__(self):
        self.streams = [ox.Stream() for _ in range(3)]
        self.stream = itertools.cycle(self.streams).__next__
        self.x, self.source = ox.asarray(START), ox.asarray(START)
        self.pinned = ox.PinnedHostBuffer(START.shape, np.int32)
        self.prepared = mixing.simt_mix.prepare(ox.LaunchConfig((1,), block=(mixing.THREADS,)))
        self.scalars = (*mixing.layout(START, START), 1, 0)
        with ox.capture() as self.graph:
            self.launch()
        ox.synchronize()

    def mix(self, target, source):
        self.prepared((target, source, *self.scalars), self.stream())

    @operation
    def launch(self):
        self.mix(self.x, self.source)

    @operation
    def launch_tile(self):
        mixing.tile_mix((1,), (self.x, self.source, 1), stream=self.stream())

    @operation
    def upload_and_drop(self):
        self.mix(self.x, ox.asarray(START, stream=self.stream()))

    @operation
    def fill_and_copy(self):
        temporary = ox.zeros(START.shape, np.int32, stream=self.stream())
        self.mix(self.x, temporary.copy_from(self.source, stream=self.stream()))

    @operation
    def download(self):
        self.x.copy_from(mixed(self.x.to_host(), 1), stream=self.stream())

    @operation
    def through_pinned(self):
        self.pinned.copy_from(self.x, stream=self.stream())
        with self.pinned.host() as host:
            mixing.host_mix(host, START, 1)
        self.x.copy_from(self.pinned, stream=self.stream())

    @operation
    def export(self):
        self.mix(self.x.to_cupy(), self.source)

    @operation
    def borrow(self):
        with ox.borrow_mut(self.x.to_cupy()) as lent:
            self.mix(lent, self.source)

    @operation
    def use(self):
        """As a library would: by the stream's handle, and on memory that has sharers."""
        exported = self.x.to_cupy()
        with ox.use(self.source, exported, self.stream()) as stream:
            handle = SimpleNamespace(cuda_stream=stream.ptr)
            with ox.unsafe.untracked():
                self.prepared((self.x, self.source, *self.scalars), handle)

    @operation
    def new_stream(self):
        stream = ox.Stream()
        stream.wait(self.stream().record(ox.Event(timing=True)))
        self.prepared((self.x, self.source, *self.scalars), stream)
        stream.synchronize()

    @operation
    def op(self):
        self.prepared.op((self.x, self.source, *self.scalars)).sync(self.stream())

    @operation
    def batch(self):
        """Only its last call writes `x`, so it is right to stop after any of them."""
        with ox.batch():
            temporary = ox.zeros(START.shape, np.int32)
            for half in slice(8), slice(8, None):
                temporary[:, half].copy_from(self.source[:, half], stream=self.stream())
            self.mix(self.x, temporary)

    @operation
    def replay(self):
        self.graph.launch(self.stream())

    @operation
    def capture(self):
        with ox.capture() as graph:
            self.upload_and_drop()
        graph.launch(self.stream())
