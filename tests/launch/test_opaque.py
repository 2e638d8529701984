"""Which launches hide memory from the runtime."""

import ctypes

import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.order.observer import Observer, observing

module = ox.RawModule("""
struct Pair { float* x; int n; };
extern "C" {
__global__ void pointer(float* x) {}
__global__ void number(unsigned long long address) {}
__global__ void pair(Pair p) {}
__global__ void pairs(const Pair* p) {}
}""")
PAIR = np.dtype([("x", "u8"), ("n", "i4")], align=True)


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_void_p), ("n", ctypes.c_int))


def is_opaque(name, *args, **keywords):
    found = []

    class Watch(Observer):
        def admit(self, submission, work):
            found.append(submission.accesses.opaque)
            return work

    with observing(Watch()):
        module.get_function(name)(1, 1, args, **keywords)
    return found[-1]


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("pointer", lambda x: ox.unsafe.pointer(x.ptr)),
        ("number", lambda x: ox.unsafe.pointer(x.ptr)),
        ("pair", lambda x: np.array((x.ptr, 1), PAIR)),
        ("pair", lambda x: Pair(x.ptr, 1)),
        ("pair", lambda x: ox.unsafe.Bytes(bytes(Pair(x.ptr, 1)))),
        ("pairs", lambda x: ox.asarray(np.array([x.ptr, 1], "u8"))),
    ],
)
def test_a_launch_with_addresses_is_opaque_unless_it_names_memory(name, make):
    x = ox.zeros(4, "f4")
    for _ in range(2):  # The second takes whatever route the first has opened.
        assert is_opaque(name, make(x))
        assert not is_opaque(name, make(x), write=x)
        assert not is_opaque(name, make(x), read=[x])


def test_arrays_null_and_plain_integers_hide_nothing():
    x = ox.zeros(4, "f4")
    assert not is_opaque("pointer", x)
    assert not is_opaque("pointer", None)
    assert not is_opaque("number", x.ptr)
    assert not is_opaque("number", np.uint64(x.ptr))


def test_in_a_capture_an_opaque_launch_keeps_its_place_and_others_run_side_by_side():
    x, y, z = (ox.zeros(4, "f4") for _ in range(3))
    pointer, address = module.get_function("pointer"), ox.unsafe.pointer(z.ptr)

    def edges(**named):
        with ox.capture() as graph:
            for argument, keywords in (x, {}), (y, {}), (address, named), (x, {}), (y, {}):
                pointer(1, 1, (argument,), **keywords)
        return graph.edges

    assert edges() == [(0, 2), (1, 2), (2, 3), (2, 4)]
    assert edges(write=z) == [(0, 3), (1, 4)]
