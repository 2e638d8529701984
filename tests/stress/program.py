"""Random programs over the whole API, each call mirrored at once in NumPy.

The mirror is what running the calls one at a time gives. `Program.step` takes one of `ACTIONS`
and draws its arrays, views and streams from the generator that it is given.
"""

import asyncio
import contextlib
import contextvars
import itertools
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Any, NamedTuple

import cupy
import numpy as np

import cuda_oxide_py as ox
from cuda_oxide_py.backends import active
from cuda_oxide_py.submit.stream import as_stream

from . import mixing, other_libraries

ROWS, COLUMNS = 8, 16  # every array is at least this large, and no window is larger
SHAPES = (8, 16), (8, 16), (16, 16), (8, 32), (16, 32)
MOST = 5  # of each kind of thing that a program keeps
ACTIONS, CAPTURABLE = [], []
GROUPED = ["launch_simt", "launch_tile", "count_atomically", "copy", "fill", "use_a_temporary"]
IN_A_BODY = [*GROUPED, "gather", "carry", "loop", "bodies_side_by_side"]


def action(method):
    ACTIONS.append(method.__name__)
    return method


def capturable(method):
    CAPTURABLE.append(method.__name__)
    return action(method)


class World:
    """What programs share. A GPU's delays are in cycles; the simulator is late by itself."""

    def __init__(self, streams, delays=(0, 0, 200_000, 1_000_000), longest_burst=3):
        mixing.load()
        self.streams, self.longest_burst = streams, longest_burst
        self.delays = delays if ox.backend() == "cuda" else (0,)
        self.slots = itertools.count()  # A `cycle` keeps what it gives, which looks like a leak.
        self.libraries = other_libraries.available()
        policies = ox.scheduling
        self.policies = policies.SingleStream(), policies.RoundRobin(3), policies.Dataflow(3)
        self.mix = mixing.simt_mix.prepare(ox.LaunchConfig((1,), block=(mixing.THREADS,)))


@dataclass
class Array:
    """One library for each allocation: two would have to be ordered by their user."""

    ours: Any
    mirror: np.ndarray
    library: Any = None
    theirs: Any = None


class Window(NamedTuple):
    """A view of an array. `argument` is ours, or the other library's."""

    ours: Any
    mirror: np.ndarray
    argument: Any


class GivenUp(Exception):
    """Raised half way through a chain of ops or a capture."""


def assert_same(found, expected):
    if not np.array_equal(found, expected):
        raise AssertionError(f"wrong bytes:\n{found}\none call at a time gives:\n{expected}")


@contextlib.contextmanager
def raising(error):
    try:
        yield
    except error:
        return
    raise AssertionError(f"{error.__name__} was not raised")


class Program:
    """Not for two threads at once, but any thread may take the next step."""

    def __init__(self, world, random):
        self.world, self.random = world, random
        self.arrays, self.pinned, self.graphs, self.futures, self.downloads = [], [], [], [], []
        self.placed, self.recorded, self.records_torch, self.depth = False, None, False, 0
        for _ in range(3):
            self.allocate()
        self.allocate_pinned()

    def step(self, name, random):
        self.random, self.placed = random, random.random() < 0.3
        places = random.choice([self.world.policies, self.world.streams])
        with random.choice(places) if self.placed else contextlib.nullcontext():
            getattr(self, name)()

    def finish(self):
        """Compare everything that is left, and let go of it."""
        while self.futures:
            self.settle_future()
        while self.downloads:
            self.finish_download()
        self.graphs.clear()
        for arrays in self.arrays, self.pinned:
            while arrays:
                array = arrays.pop()
                assert_same(array.ours.to_host(), array.mirror)

    # Choices

    def stream(self):
        if self.random.random() < (0.8 if self.placed else 0.03):
            return None
        return self.random.choice(self.world.streams)

    def salt(self):
        return self.random.getrandbits(20)

    def delay(self):
        return self.random.choice(self.world.delays)

    def values(self, shape):
        return np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape) + self.salt()

    def shape(self):
        if self.random.random() < 0.4:
            return ROWS, COLUMNS
        return self.random.randint(1, ROWS), self.random.randint(1, COLUMNS)

    def axis(self, length, room, steps=(1, 1, 1, 1, 2, -1), alignment=1):
        step = self.random.choice(steps)
        step = step if abs(step) * (length - 1) < room else 1
        reach = abs(step) * (length - 1) + 1
        start = self.random.randrange(0, room - reach + 1, alignment)
        if step < 0:
            return slice(start + reach - 1, start - 1 if start else None, step)
        return slice(start, start + reach, step)

    def window(self, shape, arrays=None, aligned=False):
        array = self.random.choice(arrays or self.arrays)
        rows, columns = array.mirror.shape
        turned = not (aligned or arrays) and shape[1] <= rows and self.random.random() < 0.2
        if aligned:
            key = self.axis(shape[0], rows, (1,)), self.axis(shape[1], columns, (1,), 4)
        else:
            key = self.axis(shape[turned], rows), self.axis(shape[not turned], columns)
        bare = array.theirs is not None and min(key[0].step, key[1].step) > 0
        passed = array.theirs if bare and self.random.random() < 0.5 else array.ours
        views = array.ours[key], array.mirror[key], passed[key]
        return Window(*[view.T for view in views]) if turned else Window(*views)

    def pair(self, shape, aligned=False):
        """A target and a source that are apart or the same, since a kernel has no order inside."""
        target, source = (self.window(shape, aligned=aligned) for _ in range(2))
        return target, target if np.shares_memory(target.mirror, source.mirror) else source

    def mix_args(self, target, source, salt):
        arrays = [ox.arg(each.argument, strided=True) for each in (target, source)]
        return (*arrays, *mixing.layout(target.mirror, source.mirror), salt, self.delay())

    def mirror(self, effect, *args):
        """Apply a call's effect now, or at each replay."""
        if self.recorded is None:
            effect(*args)
        else:
            self.recorded.append(partial(effect, *args))

    def mix(self, target, source):
        salt = self.salt()
        self.world.mix(self.mix_args(target, source, salt), self.stream())
        self.mirror(mixing.host_mix, target.mirror, source.mirror, salt)

    @contextlib.contextmanager
    def on_its_stream(self, library, *arrays):
        """A library's own arrays change streams only as its own operations would need them to."""
        is_own = any(each.ours.storage.ownership != "owned" for each in arrays)
        usual, its = as_stream(cupy.cuda.Stream.null), as_stream(library.stream)
        if is_own:
            its.wait(usual)
        with library.current():
            yield
        if is_own:
            usual.wait(its)

    def keep(self, things, thing):
        if len(things) >= MOST:
            things.pop(self.random.randrange(len(things)))
        things.append(thing)

    # Storage

    @action
    def allocate(self):
        values, way = self.values(self.random.choice(SHAPES)), self.random.randrange(3)
        if way == 0:
            ours = ox.asarray(values, stream=self.stream())
        elif way == 1:
            values[...] = values[0, 0]
            ours = ox.empty(values.shape, np.int32, stream=self.stream())
            ours.fill(values[0, 0], stream=self.stream())
        else:
            ours = ox.DeviceBuffer.from_host(values, stream=self.stream()).tensor(values.shape)
        self.keep(self.arrays, Array(ours, values, self.random.choice(self.world.libraries)))

    @action
    def keep_a_slice(self):
        array = self.random.choice(self.arrays)
        rows, columns = array.mirror.shape
        key = self.axis(ROWS, rows, (1,)), self.axis(COLUMNS, columns, (1,), 4)
        self.keep(self.arrays, Array(array.ours[key], array.mirror[key], array.library))

    @action
    def drop(self):
        """With a read in flight, and an allocation after it that would like the same block."""
        array = self.arrays.pop(self.random.randrange(len(self.arrays)))
        shape = self.shape()
        target, source = self.window(shape), self.window(shape, [array])
        if not np.shares_memory(target.mirror, source.mirror):
            self.mix(target, source)
        if self.random.random() < 0.5:
            array.ours.close()
        del array, source
        if self.random.random() < 0.3:
            ox.memory_stats()
        self.allocate()

    @capturable
    def use_a_temporary(self):
        shape, value = (ROWS, COLUMNS), self.salt()
        ours = ox.full(shape, value, np.int32, stream=self.stream())
        self.mix(self.window(shape), Window(ours, np.full(shape, value, np.int32), ours))

    @action
    def sweep(self):
        ox.reclaim.sweep()

    # Work

    @capturable
    def launch_simt(self):
        """A burst of one launch on changing streams, which costs the mirror little."""
        (target, source), salt = self.pair(self.shape()), self.salt()
        args = self.mix_args(target, source, salt)
        times = self.random.randint(1, self.world.longest_burst)
        for turn in range(times):
            mixing.simt_mix((1,), (mixing.THREADS,), args, stream=self.stream())
            args = args if turn else (*args[:-1], 0)
        self.mirror(mixing.host_mix, target.mirror, source.mirror, salt, times)

    @capturable
    def launch_tile(self):
        blocks, salt = self.random.randint(1, 2), self.salt()
        target, source = self.pair((blocks * mixing.TILE_ROWS, mixing.TILE_COLUMNS), aligned=True)
        mixing.tile_mix((blocks,), (target.argument, source.argument, salt), stream=self.stream())
        self.mirror(mixing.host_mix, target.mirror, source.mirror, salt)

    @capturable
    def count_atomically(self):
        arrays = [self.random.choice(self.arrays)]
        for _ in range(self.random.randint(1, 3)):
            target, amount = self.window(self.shape(), arrays), self.salt() % 100
            mixing.count(target.argument, target.mirror, amount, self.stream())
            self.mirror(np.add, target.mirror, np.int32(amount), target.mirror)

    @capturable
    def gather(self):
        """The target goes in a struct, and the sources in a list."""
        target = self.window(self.shape())
        drawn = (self.window((1, 1)) for _ in range(3))
        sources = [each for each in drawn if not np.shares_memory(each.mirror, target.mirror)]
        rows, columns, *strides = mixing.layout(target.mirror, target.mirror)[:4]
        listed = self.random.choice([list, ox.ArrayList])(each.argument for each in sources)
        args = (ox.arg(target.argument, strided=True), *strides), listed, len(sources)
        mixing.indirect.get_function("gather")(rows, columns, args, stream=self.stream())
        self.mirror(mixing.host_gather, target.mirror, *(each.mirror for each in sources))

    @capturable
    def carry(self):
        """Through a module's variable."""
        module = mixing.indirect
        (target, source), slot = self.pair((1, 1)), next(self.world.slots) % mixing.SLOTS
        carried = source.argument, slot, self.delay()
        module.get_function("carry")(1, 1, carried, stream=self.stream())
        module.get_function("deliver")(1, 1, (target.argument, slot), stream=self.stream())
        self.mirror(mixing.host_gather, target.mirror, source.mirror)

    @capturable
    def launch_by_address(self):
        """An integer for a pointer is a use of the whole block, if that is ours."""
        if arrays := [each for each in self.arrays if each.ours.storage.ownership == "owned"]:
            target, salt = self.window(self.shape(), arrays), self.salt()
            scalars = *mixing.layout(target.mirror, target.mirror), salt, self.delay()
            self.world.mix((target.ours.ptr, target.ours.ptr, *scalars), self.stream())
            self.mirror(mixing.host_mix, target.mirror, target.mirror, salt)

    @capturable
    def hide_an_address(self):
        """Only call order protects it, so the launches around it go to the same place."""
        (target, source), stream = self.pair((1, 1)), self.random.choice(self.world.streams)
        for is_hidden in False, True, False:
            salt = self.salt()
            if is_hidden:
                args = target.ours.ptr, source.argument
                mixing.indirect.get_function("hidden")(1, 1, args, stream=stream)
                self.mirror(mixing.host_gather, target.mirror, source.mirror)
            else:
                self.world.mix(self.mix_args(target, source, salt), stream)
                self.mirror(mixing.host_mix, target.mirror, source.mirror, salt)

    @capturable
    def copy(self):
        shape = self.shape()
        target, source = self.window(shape), self.window(shape)
        target.ours.copy_from(source.argument, stream=self.stream())
        self.mirror(lambda to, start: np.copyto(to, start.copy()), target.mirror, source.mirror)

    @capturable
    def fill(self):
        target, value = self.window(self.shape()), self.salt()
        target.ours.fill(value, stream=self.stream())
        self.mirror(target.mirror.fill, value)

    @capturable
    def upload(self):
        target = self.window(self.shape())
        values = self.values(target.mirror.shape)
        target.ours.copy_from(values, stream=self.stream())
        self.mirror(np.copyto, target.mirror, values.copy())
        values.fill(-1)

    @action
    def download(self):
        source = self.window(self.shape())
        assert_same(source.ours.to_host(), source.mirror)

    @action
    def start_download(self):
        if len(self.downloads) >= MOST:
            self.finish_download()
        source = self.window(self.shape())
        self.downloads.append((source.ours.to_host_async(), source.mirror.copy()))

    @action
    def finish_download(self):
        if self.downloads:
            download, expected = self.downloads.pop(0)
            assert_same(asyncio.run(download), expected)

    # Pinned memory

    @action
    def allocate_pinned(self):
        values = self.values(self.random.choice(SHAPES))
        del self.pinned[:-1]
        pinned = ox.PinnedHostBuffer(values.shape, np.int32).copy_from(values)
        self.pinned.append(Array(pinned, values))

    @capturable
    def copy_pinned(self):
        shape = self.shape()
        target, source = self.random.sample(
            [self.window(shape), self.window(shape, self.pinned)], 2
        )
        target.ours.copy_from(source.ours, stream=self.stream())
        self.mirror(np.copyto, target.mirror, source.mirror)

    @action
    def touch_pinned(self):
        view, mode = self.window(self.shape(), self.pinned), self.random.choice(["read", "write"])
        with view.ours.host(mode) as host:
            assert_same(host, view.mirror)
            if mode == "write":
                host[...] = view.mirror[...] = self.values(host.shape)

    # Borrows and other libraries

    @action
    def borrow(self):
        target, source = self.pair(self.shape())
        with contextlib.ExitStack() as borrows:
            lent = target._replace(argument=borrows.enter_context(ox.borrow_mut(target.argument)))
            with raising(ox.BorrowError):
                target.ours.fill(-1, stream=self.stream())
            # Views whose rows have different pitches can be taken to overlap.
            read = lent
            with contextlib.suppress(ox.BorrowError):
                read = source._replace(argument=borrows.enter_context(ox.borrow(source.argument)))
            self.mix(lent, read)
            self.mix(lent, lent)
        with raising(ox.ClosedError):
            lent.argument.fill(-1)

    @capturable
    def use(self):
        library, salt = self.random.choice(self.world.libraries), self.salt()
        is_torch = isinstance(library, other_libraries.PyTorch)  # It has no negative strides.
        target = self.window(self.shape(), aligned=is_torch)
        with contextlib.ExitStack() as block:
            if not (is_torch and self.records_torch and self.random.random() < 0.5):
                stream = block.enter_context(ox.use(write=[target.ours], stream=self.stream()))
                if cycles := self.delay():
                    mixing.delay(stream, cycles)
            library.work_on_ours(target.ours, salt)
        self.mirror(library.host_work, target.mirror, salt)

    @action
    def use_their_temporary(self):
        """The library drops it with our read in flight, and would like the same block at once."""
        library, values = self.random.choice(self.world.libraries), self.values((ROWS, COLUMNS))
        target = self.window(values.shape)
        with self.on_its_stream(library, target):
            theirs = library.allocate(values.copy())
            self.mix(target, Window(None, values, theirs))
            del theirs
            library.allocate(-values)

    @action
    def reuse_their_temporary_elsewhere(self):
        """The next owner of the block writes it on a stream that has waited for nothing."""
        library, values = self.random.choice(self.world.libraries), self.values((ROWS, COLUMNS))
        target, salt = self.window(values.shape), self.salt()
        first, second = self.random.sample(self.world.streams, 2)
        with self.on_its_stream(library, target):
            theirs = library.allocate(values.copy())
            as_stream(library.stream).synchronize()  # Its other free blocks are then idle.
            self.world.mix(self.mix_args(target, Window(None, values, theirs), salt), first)
            del theirs
            following = library.empty(values.shape)
            with ox.unsafe.untracked():
                args = self.mix_args(*[Window(None, values, following)] * 2, salt)
                self.world.mix((*args[:-1], 0), second)
            second.synchronize()
        mixing.host_mix(target.mirror, values, salt)

    @action
    def launch_in_their_capture(self):
        library = self.random.choice(self.arrays).library
        arrays, shape = [each for each in self.arrays if each.library is library], self.shape()
        target, source = (self.window(shape, arrays) for _ in range(2))
        source = target if np.shares_memory(target.mirror, source.mirror) else source
        salt, replays = self.salt(), self.random.randint(1, 2)
        args = self.mix_args(
            *(each._replace(argument=each.ours) for each in (target, source)), salt
        )
        with library.capture() as replay:
            contextvars.Context().run(self.world.mix, args)  # No `with` block names a stream there.
        with self.on_its_stream(library, target, source):
            for _ in range(replays):
                replay()
            # The runtime learns of the replays' stream from a use, as for any of a library's work.
            with ox.use(read=[target.ours, source.ours], stream=self.stream()):
                pass
        mixing.host_mix(target.mirror, source.mirror, salt, replays)

    @action
    def import_array(self):
        library = self.random.choice(self.world.libraries)
        values = self.values(self.random.choice(SHAPES))
        with library.current():
            theirs = library.allocate(values.copy())
            array = Array(ox.asarray(theirs), values, library)
        if self.random.random() < 0.7:
            with self.on_its_stream(library, array):
                array.theirs = theirs
        self.keep(self.arrays, array)

    def export(self, array):
        with self.on_its_stream(array.library, array):
            array.theirs = self.random.choice(array.library.exports)(array.ours)
            again = ox.asarray(array.theirs)  # so that the stream is known when it is passed bare
        if self.random.random() < 0.3:  # The program goes on with both names.
            self.keep(self.arrays, Array(again, array.mirror, array.library))

    @action
    def work_outside(self):
        """On an import or an export, which may die with the work in flight."""
        array, salt = self.random.choice(self.arrays), self.salt()
        if array.theirs is None:
            self.export(array)
        with self.on_its_stream(array.library, array):
            if cycles := self.delay():
                mixing.delay(array.library.stream, cycles)
            array.library.work(array.theirs, salt)
        array.library.host_work(array.mirror, salt)
        if self.random.random() < 0.4:
            array.theirs = None

    # Batches

    @action
    def batch(self):
        """Anything may be done inside one."""
        with contextlib.suppress(GivenUp), ox.batch():
            for name in self.random.choices([*ACTIONS, *GROUPED * 6], k=self.random.randint(1, 8)):
                getattr(self, name)()
            if self.random.random() < 0.2:
                raise GivenUp

    @action
    def batch_a_loop(self):
        """The same calls in each round, so that the later ones go as a graph."""
        names, seed = self.random.choices(GROUPED, k=5), self.salt()
        outer, was_placed, self.placed = self.random, self.placed, True
        for _ in range(3):
            self.random = Random(seed)
            with ox.batch():
                for name in names:
                    getattr(self, name)()
        self.random, self.placed = outer, was_placed

    # Ops and graphs

    def mix_op(self):
        (target, source), salt = self.pair(self.shape()), self.salt()
        mixing.host_mix(target.mirror, source.mirror, salt)
        return self.world.mix.op(self.mix_args(target, source, salt))

    @action
    def submit_op(self):
        first = self.mix_op().shared()
        second, third, target, value = (
            self.mix_op(),
            self.mix_op(),
            self.window((2, 2)),
            self.salt(),
        )
        ox.defer(target.ours.fill, -1)  # never submitted
        both = ox.zip(first.then(lambda _: second), first.then(lambda _: third))
        chain = both.then(lambda _: ox.defer(target.ours.fill, value)).map(lambda _: value)
        self.keep(self.futures, (chain.submit(self.stream()), value))
        target.mirror.fill(value)

    @action
    def fail_half_way(self):
        def give_up(_):
            raise GivenUp

        with raising(GivenUp):
            self.mix_op().then(give_up).sync(self.stream())

    @action
    def settle_future(self):
        if self.futures:
            future, value = self.futures.pop(0)
            if self.random.random() < 0.5:
                assert future.result() == value
            else:
                assert asyncio.run(asyncio.wait_for(future, 60)) == value

    @action
    def cancel_future(self):
        if self.futures:
            future, _ = self.futures.pop()
            assert future.cancel() == future.cancelled()

    def fork(self):
        """In a capture: CuPy's work and our launch, on a stream that waits for the capture."""
        library, (target, source), salt = (
            self.world.libraries[0],
            self.pair(self.shape()),
            self.salt(),
        )
        main, side = as_stream(active().current_stream(0)), ox.Stream()
        side.wait(main.record())
        with active().make_current(side, 0):
            library.work_on_ours(target.ours, salt)
            self.mirror(library.host_work, target.mirror, salt)
            self.mix(target, source)
        main.wait(side)

    def bodies_side_by_side(self):
        self.loop(["loop", "loop", "launch_simt"])

    def loop(self, names=None):
        """In a capture: a body that the device repeats, runs once or skips."""
        rounds, block = self.random.randint(0, 2), self.random.choice([ox.loop_while, ox.only_if])
        left, outer, self.recorded = ox.full((1, 1), rounds, np.int32), self.recorded, []
        self.depth += 1
        choices = IN_A_BODY if self.depth < 3 else GROUPED
        with block(left):
            for name in names or self.random.choices(choices, k=self.random.randint(0, 3)):
                getattr(self, name)()
            mixing.count(left, left, -1, None)
        outer += self.recorded * (rounds if block is ox.loop_while else min(rounds, 1))
        self.recorded, self.depth = outer, self.depth - 1

    @action
    def capture(self):
        self.recorded, abandoned = [], self.random.random() < 0.1
        has_torch = isinstance(self.world.libraries[-1], other_libraries.PyTorch)
        self.records_torch = has_torch and self.random.random() < 0.3
        try:
            with contextlib.suppress(GivenUp):
                with ox.capture(torch=self.records_torch) as graph:
                    names = [*CAPTURABLE, "loop", "loop", "bodies_side_by_side", "fork", "fork"]
                    for name in self.random.choices(names, k=self.random.randint(1, 6)):
                        getattr(self, name)()
                    if abandoned:
                        raise GivenUp
                self.keep(self.graphs, (graph, self.recorded))
        finally:
            self.recorded, self.records_torch = None, False
        self.replay()

    @action
    def replay(self):
        if self.graphs:
            place = self.random.randrange(len(self.graphs))
            graph, effects = self.graphs[place]
            if self.random.random() < 0.7:
                graph.launch(self.stream())
            else:
                graph.op().submit(self.stream())
            for effect in effects:
                effect()
            if self.random.random() < 0.2:
                self.graphs.pop(place)[0].close()
