"""Memory that is not ours, and ours lent out: DLPack, the array interface and the use protocol.

Another library's work is played by untracked launches, which the runtime knows nothing of.
"""

import contextlib
import ctypes
import gc
import random
import threading
import weakref
from types import SimpleNamespace

import dlpack_structs as dlpack
import numpy as np
import pytest
from kernels import TILE, N, ramp, settled
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.submit.stream import as_stream, is_capturing
from cuda_oxide_py.testing import hold
from cuda_oxide_py.unsafe import untracked


class Interface:
    """Offers a tensor's memory by the CUDA Array Interface."""

    def __init__(self, memory, stream=None, /, **changes):
        self.memory = memory
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (memory.ptr, False),
            "typestr": memory.dtype.str,
            "shape": memory.shape,
            "strides": memory.strides,
            "stream": stream and stream.ptr,
            **changes,
        }


class Producer:
    """Offers float32 memory by DLPack, and counts its exports and their releases."""

    def __init__(self, memory, order=None, *, versioned=True, major=1, flags=0, **changes):
        self.memory, self.order, self.versioned = memory, order, versioned
        self.header = {"major": major, "flags": flags} if versioned else {}
        self.fields = {
            "data": memory.ptr,
            "device_type": 2,
            "ndim": memory.ndim,
            "code": 2,
            "bits": 32,
            "lanes": 1,
            "shape": memory.shape,
            "strides": [step // 4 for step in memory.strides],
            **changes,
        }
        self.asked, self.exports, self.releases = [], [], []
        self.deleter = dlpack.Deleter(self.releases.append)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream, **keywords):
        if keywords and not self.versioned:
            raise TypeError("an old producer knows only stream=")
        self.asked.append(stream)
        if self.order:
            self.order(stream)
        fields = {
            name: (ctypes.c_int64 * 32)(*value) if isinstance(value, list | tuple) else value
            for name, value in self.fields.items()
        }
        layout = dlpack.Versioned if self.versioned else dlpack.Managed
        managed = layout(tensor=dlpack.Tensor(**fields), deleter=self.deleter, **self.header)
        self.exports.append(managed)
        return dlpack.new_capsule(ctypes.addressof(managed), dlpack.NAMES[self.versioned], None)


@pytest.fixture
def produce():
    """Makes producers that outlive their exports, each of which must be released once."""
    made = []
    yield lambda *args, **keywords: made.append(Producer(*args, **keywords)) or made[-1]
    ox.reclaim.drain()
    for producer in made:
        assert sorted(producer.releases) == sorted(map(ctypes.addressof, producer.exports))
    made.clear()


class Allocation:
    """Speaks the use protocol, and logs each use with the submissions that it saw made."""

    def __init__(self, memory, trace=None):
        self.memory, self.log = memory, []
        self.submissions = [] if trace is None else trace.submissions

    @contextlib.contextmanager
    def __cuda_oxide_use__(self, stream, mode):
        before = len(self.submissions)
        try:
            yield ox.Span(self.memory.ptr, self.memory.shape, "f4", self.memory.strides)
        finally:
            self.log.append((stream, mode, len(self.submissions) - before))


def exported(capsule):
    """A DLPack producer that gives this capsule."""
    return SimpleNamespace(__dlpack__=lambda **_: capsule, __dlpack_device__=lambda: (2, 0))


@pytest.fixture(params=["interface", "dlpack", "old dlpack", "use"])
def offer(request, produce):
    return {
        "interface": Interface,
        "dlpack": produce,
        "old dlpack": lambda memory: produce(memory, versioned=False),
        "use": Allocation,
    }[request.param]


def test_an_import_shares_the_address_and_the_layout(offer):
    host = ramp(48).reshape(6, 8)
    memory = settled(host)[::-2, 1:7:3]
    with ox.trace() as trace:
        x = ox.asarray(offer(memory))
    assert not trace.submissions
    assert (x.ptr, x.shape, x.strides) == (memory.ptr, memory.shape, memory.strides)
    assert x.storage.ownership == "foreign"
    assert_array_equal(x.T.to_host(), host[::-2, 1:7:3].T)


def test_overlapping_imports_share_one_history(kind, streams, offer):
    a, b, c, _ = streams
    memory, y = settled(ramp()), settled(ramp(32))
    with ox.trace() as trace, hold(a):
        kind.affine(offer(memory[:64]), 0, 5, n=64, stream=a)
        kind.affine(offer(memory[64:]), 0, 6, n=64, stream=c)
        assert not trace.waits
        kind.copy(offer(memory[48:80]), y, stream=b)
    assert_array_equal(y.to_host(), np.repeat([5, 6], 16))


def test_a_foreign_array_can_be_copied_from_and_borrowed(offer):
    memory, y, pinned = settled(ramp()), ox.empty(N, "f4"), ox.PinnedHostBuffer(N, "f4")
    assert_array_equal(y.copy_from(offer(memory)).to_host(), ramp())
    with ox.borrow_mut(offer(memory)) as mine:
        mine.fill(3)
        with pytest.raises(ox.BorrowError):
            y.copy_from(offer(memory))
    assert_array_equal(pinned.copy_from(offer(memory)).to_host(), 3)


@pytest.mark.parametrize("protocol", [Interface, Allocation])
@pytest.mark.parametrize("wrap", [ox.asarray, lambda array: array], ids=["asarray", "bare"])
def test_a_foreign_owner_is_held_until_its_last_use_is_complete(kind, streams, protocol, wrap):
    owner, y = protocol(settled(ramp())), settled(0 * ramp())
    alive = weakref.ref(owner)
    with hold(streams[0]):
        kind.copy(wrap(owner), y, stream=streams[0])
        del owner
        ox.reclaim.sweep()
        assert alive() is not None
        assert ox.memory_stats().pending_bytes == 4 * N
    ox.reclaim.drain()
    assert alive() is None
    assert_array_equal(y.to_host(), ramp())


def test_a_read_only_import_can_be_read_and_not_written(kind, produce):
    memory, y = settled(ramp()), settled(0 * ramp())
    for array in Interface(memory, data=(memory.ptr, True)), produce(memory, flags=1):
        kind.copy(array, y)
        assert ox.asarray(array)[1:].readonly
        with pytest.raises(ox.BorrowError, match="read-only"):
            kind.affine(array, 1, 1, n=N)
        with pytest.raises(ox.BorrowError, match="read-only"), ox.borrow_mut(array):
            pass
    assert_array_equal(y.to_host(), memory.to_host())


def test_the_interfaces_stream_is_ordered_before_and_after(kind, streams):
    theirs, ours, *_ = streams
    memory, seen = settled(ramp()), settled(ramp())
    with hold(theirs):
        with untracked():
            kind.affine(memory, 0, 3, stream=theirs)
        kind.affine(Interface(memory, theirs), 2, 0, n=N, stream=ours)
        assert not ours.query()
    with hold(ours):
        kind.affine(Interface(memory, theirs), 1, 1, n=N, stream=ours)
        with untracked():
            kind.copy(memory, seen, stream=theirs)
        assert not theirs.query()
    theirs.synchronize()
    assert_array_equal(seen.to_host(), 7)


def test_a_dlpack_producers_pending_writes_reach_every_stream(kind, streams, produce):
    """Case 13."""
    theirs, a, b, _ = streams
    memory, y = settled(ramp()), settled(ramp())
    producer = produce(memory, lambda handle: {a.ptr: a}[handle].wait(theirs))
    with hold(theirs):
        with untracked():
            kind.affine(memory, 0, 3, stream=theirs)
        kind.copy(ox.asarray(producer, stream=a), y, stream=b)
        assert not b.query()
    assert_array_equal(y.to_host(), 3)


def test_a_dlpack_export_is_released_only_after_our_last_use(kind, streams, produce):
    """Cases 13 and 14."""
    producer, y = produce(settled(ramp())), settled(0 * ramp())
    with hold(streams[0]):
        kind.copy(producer, y, stream=streams[0])
        assert ox.memory_stats().pending_bytes == 4 * N
        ox.reclaim.sweep()
        assert not producer.releases
    assert_array_equal(y.to_host(), ramp())
    ox.reclaim.drain()
    assert len(producer.releases) == len(producer.exports) > 0


@pytest.mark.parametrize("also_dlpack", [False, True])
def test_ending_a_borrow_makes_the_producers_stream_wait(kind, streams, produce, also_dlpack):
    """Case 14. Inside the borrow, the halves run at the same time."""
    theirs, a, b, _ = streams
    memory, seen = settled(ramp()), settled(ramp())
    array = produce(memory) if also_dlpack else SimpleNamespace()
    array.__cuda_array_interface__ = Interface(memory, theirs).__cuda_array_interface__
    with hold(a):
        with ox.borrow_mut(array) as mine:
            kind.affine(mine[:64], 0, 1, stream=a)
            kind.affine(mine[64:], 0, 2, stream=b)
            b.synchronize()
        with untracked():
            kind.copy(memory, seen, stream=theirs)
        assert not theirs.query()
    theirs.synchronize()
    assert_array_equal(seen.to_host(), np.repeat([1, 2], 64))


@pytest.mark.parametrize("borrow", [ox.borrow, ox.borrow_mut])
def test_a_borrow_follows_what_the_producer_has_enqueued_since_the_import(kind, streams, borrow):
    theirs, ours, *_ = streams
    memory, seen = settled(ramp()), settled(ramp())
    imported = ox.asarray(Interface(memory, theirs))
    with hold(theirs):
        with untracked():
            kind.affine(memory, 2, 0, stream=theirs)
        with borrow(imported) as mine:
            kind.copy(mine, seen, stream=ours)
        assert not ours.query()
    assert_array_equal(seen.to_host(), 2 * ramp())


def test_a_dlpack_producer_is_always_told_a_stream_that_it_accepts(kind, streams, produce):
    """Case 16."""
    producer = produce(settled(ramp()))
    for handle in 0, 1, 2, streams[0].ptr:
        ox.asarray(producer, stream=SimpleNamespace(__cuda_stream__=lambda h=handle: (0, h)))
    ox.asarray(producer)
    assert producer.asked == [1, 1, 1, streams[0].ptr, 1]
    with ox.capture() as graph:
        kind.affine(producer, 2, 0, n=N)
    assert producer.asked[-1] > 2
    graph.launch()
    assert_array_equal(producer.memory.to_host(), 2 * ramp())


@pytest.mark.parametrize(
    ("dtype", "code"),
    [
        (ox.dtypes.bf16, (4, 16, 1)),
        (ox.dtypes.f8e4m3fn, (10, 8, 1)),
        (ox.dtypes.f8e5m2, (12, 8, 1)),
        (ox.dtypes.f8e8m0fnu, (14, 8, 1)),
        (ox.dtypes.f4e2m1fnx2, (17, 4, 2)),
        (ox.dtypes.bool_, (6, 8, 1)),
        (ox.dtypes.complex128, (5, 128, 1)),
    ],
    ids=str,
)
@pytest.mark.parametrize("version", [None, (1, 0)])
def test_dlpack_carries_the_types_that_numpy_cannot(dtype, code, version):
    """Case 17."""
    x = ox.full((4, 6), 1, dtype)[1:, ::-2]
    capsule = x.__dlpack__(max_version=version)
    tensor = dlpack.tensor_in(capsule, versioned=version is not None)
    assert (tensor.code, tensor.bits, tensor.lanes, tensor.device_type) == (*code, 2)
    back = ox.asarray(exported(capsule))
    assert (back.dtype, back.ptr, back.shape, back.strides) == (dtype, x.ptr, x.shape, x.strides)
    assert hasattr(x, "__cuda_array_interface__") == (code[0] in (5, 6))
    with pytest.raises(ox.ArgumentError, match="unused DLPack capsule"):
        ox.asarray(exported(capsule))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"code": 99}, "unknown DLPack element type: code 99"),
        ({"lanes": 4}, "4 lanes"),
        ({"major": 2}, "DLPack 2.0"),
        ({"flags": 2}, "is a copy"),
        ({"device_type": 1}, "not CUDA"),
        ({"ndim": -1}, "claims -1"),
        ({"shape": None}, "needs a shape"),
        ({"shape": [-1]}, "negative"),
        ({"shape": [1 << 62]}, "too large"),
        ({"strides": [1 << 62]}, "too large"),
        ({"byte_offset": (1 << 64) - 4}, "too large"),
        ({"shape": [1 << 40]}, "past its allocation"),
        ({"data": 0}, "not in any allocation"),
    ],
)
def test_a_failed_dlpack_import_names_the_cause_and_releases_once(produce, changes, cause):
    """Case 17."""
    producer = produce(settled(ramp()), **changes)
    with pytest.raises(ox.ArgumentError, match=cause):
        ox.asarray(producer)
    assert len(producer.releases) == 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"stream": 0}, "stream 0"),
        ({"mask": object()}, "masks"),
        ({"typestr": None}, "typestr must be a string"),
        ({"typestr": ">f4"}, "native byte order"),
        ({"typestr": "<V2"}, "use DLPack"),
        ({"typestr": "|V4", "descr": [("x", "<u2")]}, "says 4 bytes, and descr 2"),
        ({"strides": ()}, "need 1 strides"),
        ({"strides": (1 << 55,)}, "reach too far"),
        ({"shape": (1 << 32, 1 << 32), "strides": None}, "too large"),
        ({"shape": (1 << 40,)}, "past its allocation"),
        ({"data": (-4, False)}, "not an address"),
        ({"data": (8, False)}, "not in any allocation"),
    ],
)
def test_a_bad_array_interface_names_the_cause_and_enqueues_nothing(kind, changes, cause):
    array = Interface(settled(ramp()), **changes)
    with ox.trace() as trace, pytest.raises(ox.ArgumentError, match=cause):
        kind.affine(array, 1, 1, n=N)
    assert not trace.submissions


def imports_inside(array, memory):
    """Whether the array is accepted. If it is, it must lie in the allocation and be readable."""
    try:
        x = ox.asarray(array)
    except ox.ArgumentError:
        return False
    if x.size:
        assert memory.ptr <= x.storage.ptr <= memory.ptr + memory.nbytes - x.storage.nbytes
        corner = x[(-1,) * x.ndim]
        start = corner.ptr - memory.ptr
        expected = memory.to_host().tobytes()[start : start + corner.nbytes]
        assert corner.to_host().tobytes() == expected
    return True


@pytest.mark.sim  # a GPU's driver knows only the bounds of the pool's whole segment
def test_fuzzed_array_interfaces_are_refused_or_stay_inside_their_allocation():
    rng, memory, accepted = random.Random(0), settled(ramp()), 0
    junk = [None, "x", b"", 1.5, -1, 1 << 64, (), [None], {}, (1.5,), ((),), np.ones((2, 2))]
    numbers = [0, 1, 2, 3, 4, 8, 64, 129, -1, -4, 1 << 31, 1 << 55, 1 << 63, -(1 << 63), 1 << 80]
    for _ in range(1500):
        rank = rng.choice([0, 1, 1, 2, 2, 3, 40])
        interface = {
            "data": (memory.ptr + rng.choice([0, 0, 2, 256, 508]), False),
            "typestr": rng.choice(["<f4", "<f4", "|u1", "<c16", "|O", "|V8", "<U1", "f4,(", ""]),
            "descr": rng.choice([None, [("a", "<f8")], [("a", "|O")], [("a",)], [()]]),
            "shape": tuple(rng.choices(numbers, k=rank)),
            "strides": rng.choice([None, tuple(rng.choices(numbers, k=rank))]),
        }
        if rng.random() < 0.3:
            interface[rng.choice([*interface, "stream"])] = rng.choice(junk)
        elif rng.random() < 0.1:
            del interface[rng.choice(list(interface))]
        accepted += imports_inside(SimpleNamespace(__cuda_array_interface__=interface), memory)
    assert 50 < accepted < 1000


@pytest.mark.sim
def test_fuzzed_dlpack_tensors_are_refused_or_stay_inside_their_allocation(produce):
    rng, memory, accepted = random.Random(0), settled(ramp()), 0
    numbers = [0, 1, 1, 2, 2, 3, 64, 129, -1, -4, 1 << 31, 1 << 54, 1 << 62, -(1 << 63)]
    for _ in range(800):
        producer = produce(
            memory,
            versioned=rng.random() < 0.7,
            ndim=rng.choice([0, 1, 1, 2, 2, 3, 16, 17, -1, 1 << 30]),
            code=rng.choice([0, 1, 2, 2, 3, 5, 255]),
            bits=rng.choice([0, 8, 32, 32, 64]),
            shape=rng.choices(numbers, k=17),
            strides=rng.choice([None, rng.choices(numbers, k=17)]),
            byte_offset=rng.choice([0, 0, 0, 2, 256, 508, 512, 1 << 63]),
        )
        accepted += imports_inside(producer, memory)
    assert 20 < accepted < 600


@pytest.mark.parametrize("imported", [False, True], ids=["ours", "an import"])
def test_an_export_is_ordered_at_birth_in_life_and_at_death(kind, streams, imported):
    """Case 15."""
    theirs, a, b, _ = streams
    x, first, second = (settled(ramp()) for _ in range(3))
    x = ox.asarray(Interface(x)) if imported else x
    with hold(a):
        kind.affine(x, 0, 3, stream=a)
        capsule = x.__dlpack__(stream=theirs.ptr)
        with untracked():
            kind.copy(x, first, stream=theirs)
        assert not theirs.query()
        kind.affine(x, 2, 0, stream=b)
    with hold(theirs):
        with untracked():
            kind.copy(x, second, stream=theirs)
        del capsule
        kind.affine(x, 0, -1, stream=b)
        assert not b.query()
    assert_array_equal(x.to_host(), -1)
    assert_array_equal(first.to_host(), 3)
    assert_array_equal(second.to_host(), 6)
    with ox.trace() as trace:
        kind.affine(x, 1, 1, stream=b)
    assert not trace.waits


@pytest.mark.parametrize("origin", ["ours", "an import with a stream"])
def test_memory_outlasts_the_work_of_a_consumer_that_has_let_go(kind, streams, origin):
    consumer, producer, *_ = streams
    x, seen = settled(ramp()), settled(0 * ramp())
    x = x if origin == "ours" else ox.asarray(Interface(x, producer))
    capsule = x.__dlpack__(stream=consumer.ptr)
    ox.synchronize()
    with hold(consumer):
        with untracked():
            kind.copy(x, seen, stream=consumer)
        del x, capsule
        ox.reclaim.sweep()
        assert ox.memory_stats().pending_bytes == 4 * N
    ox.reclaim.drain()
    consumer.synchronize()
    assert_array_equal(seen.to_host(), ramp())


def test_our_array_interface_names_a_stream_that_is_ordered_for_good(kind, streams):
    x, seen = settled(ramp()), settled(ramp())
    kind.affine(x, 0, 3, stream=streams[0])
    interface = x.__cuda_array_interface__
    assert interface["data"] == (x.ptr, False)
    assert (interface["typestr"], interface["shape"], interface["strides"]) == ("<f4", (N,), None)
    with untracked():
        kind.copy(x, seen, stream=SimpleNamespace(__cuda_stream__=(0, interface["stream"])))
    kind.affine(x, 0, -1, stream=streams[1])
    streams[1].synchronize()
    assert_array_equal(seen.to_host(), 3)


def test_records_go_through_the_array_interface():
    host = np.array([(1, 2.5), (3, 4.5)], np.dtype("u1,f8", align=True))
    buffer = ox.DeviceBuffer.from_host(host)
    array = SimpleNamespace(__cuda_array_interface__=buffer.__cuda_array_interface__)
    with ox.borrow(array) as shared:
        assert shared.to_host().tolist() == host.tolist()


def test_an_export_says_that_it_is_read_only_or_is_refused():
    with ox.borrow(settled(ramp())) as shared:
        assert shared.__cuda_array_interface__["data"][1] is True
        assert ox.asarray(exported(shared.__dlpack__(max_version=(1, 0)))).readonly
        with pytest.raises(BufferError, match="read-only"):
            shared.__dlpack__()


def test_an_export_that_would_need_a_copy_or_has_no_code_is_refused():
    x = settled(ramp())
    for keywords in {"copy": True}, {"dl_device": (1, 0)}:
        with pytest.raises(BufferError, match="never copies"):
            x.__dlpack__(**keywords)
    with pytest.raises(BufferError, match="no code for tf32"):
        x.reinterpret(ox.dtypes.tf32).__dlpack__()
    with pytest.raises(ox.ArgumentError, match="cannot be exported"):
        ox.asarray(Allocation(x)).__dlpack__()


@pytest.mark.parametrize("position", range(3))
def test_a_third_party_hears_the_stream_and_the_mode_in_every_position(kind, streams, position):
    args = [settled(ramp()) for _ in range(3)]
    out = args[2]
    with ox.trace() as trace:
        args[position] = theirs = Allocation(args[position], trace)
        kind.add(*args, n=N, stream=streams[0])
    # A Tile kernel's modes follow from the layouts, which may take an empty visit to learn.
    around_work = [use for use in theirs.log if use != (streams[0], "read", 0)]
    assert around_work == [(streams[0], "write" if position == 2 else "read", 1)]
    assert_array_equal(out.to_host(), 2 * ramp())


def test_a_third_party_fills_span_and_rows_parameters(streams):
    add_row = ox.RawKernel(
        """#include <oxide.cuh>
        extern "C" __global__ void add_row(ox::Span<const float> row, ox::Rows<float> m) {
            for (int r = 0; r < m.rows; ++r)
                for (int c = 0; c < m.width; ++c) m[r][c] += row[c % row.size];
        }""",
        "add_row",
    )
    grid = settled(np.zeros((4, 8), "f4"))
    row, rows = Allocation(settled(ramp(3))), Allocation(grid[1:3, 2:7])
    add_row((1,), (1,), (row, rows), stream=streams[1])
    assert (row.log, rows.log) == ([(streams[1], "read", 0)], [(streams[1], "write", 0)])
    assert_array_equal(grid.to_host(), np.pad([[0, 1, 2, 0, 1]] * 2, ((1, 1), (2, 1))))


def test_a_third_party_hears_of_every_use_of_a_lasting_view_and_of_every_replay(kind, streams):
    a, b, *_ = streams
    theirs = Allocation(settled(ramp()))
    x = ox.asarray(theirs)
    with ox.capture() as graph:
        kind.affine(theirs, 2, 0, n=N)
    theirs.log.clear()
    x[:64].fill(1, stream=a)
    graph.launch(stream=b)
    assert_array_equal(x.to_host(stream=a), np.r_[np.ones(64), ramp()[64:]] * 2)
    assert [use[:2] for use in theirs.log] == [(a, "write"), (b, "write"), (a, "read")]
    theirs.memory = settled(ramp())
    with pytest.raises(ox.ArgumentError, match="has moved"):
        x.fill(0)


def test_a_third_party_is_left_when_a_later_argument_is_refused(kind, streams):
    with ox.trace() as trace, pytest.raises(ox.ArgumentError, match="device array is needed"):
        theirs = Allocation(settled(ramp()), trace)
        kind.copy(theirs, ramp(), stream=streams[0])
    assert theirs.log == [(streams[0], "read", 0)]


@pytest.mark.parametrize(
    ("span", "cause"),
    [
        (lambda ptr: (ptr, N), "must yield an ox.Span"),
        (lambda ptr: ox.Span(float(ptr), N, "f4"), "address is an integer"),
        (lambda ptr: ox.Span(ptr, N, "f4", [4.0]), "strides must hold integers"),
        (lambda ptr: ox.Span(ptr, N, object), "not DeviceCopy"),
        (lambda ptr: ox.Span(ptr, 1 << 40, "f4"), "past its allocation"),
    ],
)
def test_a_bad_span_is_refused(kind, span, cause):
    memory = settled(ramp())
    theirs = SimpleNamespace(__cuda_oxide_use__=lambda *_: contextlib.nullcontext(span(memory.ptr)))
    with pytest.raises(ox.ArgumentError, match=cause):
        kind.affine(theirs, 1, 1, n=N)


@pytest.mark.parametrize("fails", [False, True])
def test_use_orders_a_library_call_on_both_sides_even_if_it_fails(kind, streams, fails):
    a, b, c, _ = streams
    x, y = settled(ramp()), settled(ramp())
    with hold(a):
        kind.affine(x, 0, 3, stream=a)
        with contextlib.suppress(KeyError), ox.use(read=x, write=[y], stream=b) as stream:
            assert stream is b
            with untracked():
                kind.copy(x, y)
            if fails:
                raise KeyError
        kind.affine(x, 0, -1, stream=c)
        del x
    assert_array_equal(y.to_host(), 3)


def test_use_is_a_borrow_while_it_is_open_and_tells_third_parties(streams):
    x, theirs = settled(ramp()), Allocation(settled(ramp()))
    with ox.use(read=x, write=theirs, stream=streams[0]):
        assert not theirs.log
        assert_array_equal(x.to_host(), ramp())
        with pytest.raises(ox.BorrowError, match=f"use block opened at {__file__}"):
            x.fill(0)
    assert theirs.log == [(streams[0], "write", 0)]
    with pytest.raises(ox.ArgumentError, match=r"write=: got a host"), ox.use(x, ramp()):
        pass
    assert_array_equal(x.fill(1).to_host(), 1)


def test_use_does_not_vouch_for_bytes_that_it_did_not_name():
    x = settled(ramp())
    with ox.use(write=x[:64]):
        x[:32].__dlpack__()
        with pytest.raises(ox.BorrowError):
            x.__dlpack__()


def test_a_bare_address_is_tracked_only_if_its_array_is_named(simt, streams):
    x = settled(ramp())
    with ox.trace() as trace:
        simt.affine(ox.unsafe.pointer(x.ptr), 2, 0, n=TILE, stream=streams[0])
        simt.affine(ox.unsafe.pointer(x.ptr), 2, 0, n=TILE, stream=streams[0], write=x)
    assert [len(each.uses) for each in trace.submissions] == [0, 1]
    assert_array_equal(x[:TILE].to_host(), 4 * ramp(TILE))
    for address in -1, 1 << 64, 1.0:
        with pytest.raises(ox.ArgumentError, match="not an address"):
            ox.unsafe.pointer(address)


def test_raw_parts_are_borrowed_unless_given_an_owner():
    memory = settled(ramp())
    odd = ox.unsafe.from_raw_parts(memory.ptr + 4, 64, "f4", [8], readonly=True)
    assert (odd.storage.ownership, odd.readonly) == ("borrowed", True)
    assert_array_equal(odd.to_host(), ramp()[1::2])
    pairs = ox.unsafe.from_raw_parts(memory.ptr, (8, 8), "f4,f4", owner=memory)
    assert (type(pairs), len(pairs), pairs.storage.ownership) == (ox.DeviceBuffer, 64, "foreign")


def test_a_box_is_released_once_after_its_last_view_and_its_last_use(kind, streams):
    memory, calls = settled(ramp()), []
    box = ox.DeviceBox(memory.ptr, N, "f4", lambda ptr: calls.append((ptr, threading.get_ident())))
    tail = box[64:].tensor()
    box.close()
    ox.reclaim.drain()
    with hold(streams[0]):
        kind.affine(tail, 0, 1, stream=streams[0])
        del tail
        ox.reclaim.sweep()
        assert not calls
    ox.reclaim.drain()
    [(address, thread)] = calls
    assert address == memory.ptr and thread != threading.get_ident()
    assert_array_equal(memory[64:].to_host(), 1)


def test_a_box_that_is_refused_leaves_the_memory_with_the_caller():
    memory, calls = settled(ramp()), []
    for n, dtype in (1 << 40, "f4"), (-1, "f4"), (1.0, "f4"), (N, object):
        with pytest.raises(ox.ArgumentError):
            ox.DeviceBox(memory.ptr, n, dtype, calls.append)
    ox.reclaim.drain()
    assert not calls


def test_an_owner_that_dies_in_a_cycle_outlasts_the_work_on_an_export_of_its_import(simt, streams):
    memory = settled(ramp())
    owner = Interface(memory, streams[0])
    cycle, finalizer = [ox.asarray(owner)], weakref.finalize(owner, lambda: None)
    cycle += cycle, cycle[0].__cuda_array_interface__
    ox.reclaim.drain()
    with hold(streams[0]):
        with untracked():
            simt.affine(memory, 2, 0, stream=streams[0])
        del owner, cycle
        gc.collect()
        assert finalizer.alive
    ox.reclaim.drain()
    assert not finalizer.alive


def test_an_array_that_is_read_only_by_its_interface_refuses_every_write(kind, produce):
    memory = settled(ramp())
    theirs = produce(memory)
    vars(theirs).update(vars(Interface(memory, data=(memory.ptr, True))))
    x = ox.asarray(theirs)
    for write in lambda: x[1:].fill(0), lambda: x.copy_from(ramp()):
        with pytest.raises(ox.BorrowError, match="read-only"):
            write()
    kind.copy(x, settled(ramp()))
    with pytest.raises(ox.BorrowError, match="read-only"):
        kind.affine(x, 1, 0)
    assert x.readonly
    assert_array_equal(ox.asarray(x.to_cupy()).to_host(), ramp())


def test_numbas_default_stream_is_ordered_although_its_interface_names_none(kind, streams):
    legacy, y = SimpleNamespace(cuda_stream=0), settled(ramp())
    array = type("DeviceNDArray", (Interface,), {"__module__": "numba.cuda"})(settled(ramp()))
    with hold(legacy):
        with untracked():
            kind.affine(array.memory, 0, 3, stream=legacy)
        kind.copy(array, y, stream=streams[0])
    assert_array_equal(y.to_host(), 3)


def test_a_numpy_array_with_the_interface_is_a_device_array(kind):
    memory = ox.PinnedHostBuffer(N, "f4").copy_from(ramp())
    with memory.host() as host:
        mapped = host.view(type("Mapped", (np.ndarray,), vars(Interface(memory))))
    kind.affine(mapped, 2, 0)
    assert ox.asarray(mapped).ptr == memory.ptr
    assert_array_equal(ox.empty(N, "f4").copy_from(mapped).to_host(), 2 * ramp())
    assert ox.asarray(mapped, "f8").dtype == "f8"


def test_a_producer_is_never_given_a_capturing_stream_and_its_work_comes_first(
    kind, streams, produce
):
    x, y = settled(ramp()), settled(ramp())

    def order(handle):
        assert not is_capturing(as_stream(SimpleNamespace(ptr=handle))._timeline)
        as_stream(SimpleNamespace(ptr=handle)).wait(written)

    with hold(streams[0]):
        with untracked():
            kind.affine(x, 0, 3, stream=streams[0])
        written = streams[0].record()
        with ox.capture() as graph:
            kind.copy(produce(x, order), y)
    graph.launch(streams[1])
    assert_array_equal(y.to_host(), 3)
    graph.close()
