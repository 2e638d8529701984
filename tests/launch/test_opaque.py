"""Which launches hide memory from the runtime."""

import ctypes

import kernels
import numpy as np
import pytest

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

module = ox.RawModule("""
struct Pair { float* x; int n; };
__device__ float* saved;
extern "C" {
__global__ void pointer(float* x) { if (x) *x += 1; }
__global__ void number(unsigned long long address) { *(float*)address += 1; }
__global__ void count(unsigned long long n, float* x) { x[n % 4] = n; }
__global__ void pair(Pair p) { *p.x += p.n; }
__global__ void pairs(const Pair* p) { *p->x += p->n; }
__global__ void counts(const Pair* p, float* x) { *x = p->n; }
__global__ void table(const unsigned long long* t) { *(float*)t[0] += 1; }
__global__ void save(float* x) { saved = x; }
__global__ void use_saved() { *saved += 1; }
}""")
PAIR = np.dtype([("x", "u8"), ("n", "i4")], align=True)


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_void_p), ("n", ctypes.c_int))


def is_opaque(name, *args, **keywords):
    return kernels.is_opaque(module.get_function(name), *args, **keywords)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("pointer", lambda x: ox.unsafe.pointer(x.ptr)),
        ("pointer", lambda x: x.ptr),
        ("pointer", lambda x: np.uint64(x.ptr)),
        ("number", lambda x: ox.unsafe.pointer(x.ptr)),
        ("number", lambda x: x.ptr),
        ("table", lambda x: ox.asarray(np.array([x.ptr], "u8"))),
        ("save", lambda x: x),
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
    assert not is_opaque("pointer", 0)
    assert not is_opaque("count", x.ptr, x)
    assert not is_opaque("counts", ox.asarray(np.array([x.ptr, 1], "u8")), x)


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


@pytest.mark.parametrize("way", ["number", "table", "use_saved"])
def test_a_hidden_address_keeps_its_place_in_a_capture(way):
    x = ox.zeros(4, "f4")
    args = {"number": (x.ptr,), "table": (ox.asarray(np.array([x.ptr], "u8")),), "use_saved": ()}
    pointer, hidden = module.get_function("pointer"), module.get_function(way)
    module.get_function("save")(1, 1, (x,))
    with ox.capture() as graph:
        pointer(1, 1, (x,))
        hidden(1, 1, args[way])
        pointer(1, 1, (x,))
    assert graph.edges == [(0, 1), (1, 2)]
    graph.launch()
    assert x[0].item() == 3


def test_an_integer_inside_our_block_is_a_use_of_all_of_it(streams):
    a, b, *_ = streams
    x, pointer = ox.zeros(4, "f4"), module.get_function("pointer")
    ox.synchronize()
    with hold(a):
        pointer(1, 1, (x[2:].ptr,), stream=a)
        x[:1].fill(5, stream=b)
        assert not b.query()
    assert x.to_host().tolist() == [5, 0, 1, 0]
    with pytest.raises(ox.ArgumentError, match="aligned to 4"):
        pointer(1, 1, (x.ptr + 1,))
