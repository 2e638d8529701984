"""What right CuPy programs pass is accepted, and the mistakes beside it are still refused."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from kernels import TILE, N, ramp, settled, tile_affine
from numpy.testing import assert_array_equal
from programs import python

import cuda_oxide_py as ox

module = ox.RawModule(
    """extern "C" {
__global__ void first_byte(const unsigned char* x, int* out) { *out = *x; }
__global__ void scribble(unsigned char* x) { *x = 7; }
__global__ void count(const bool* mask, int* out) { atomicAdd(out, mask[threadIdx.x]); }
__global__ void set(bool* mask) { *mask = true; }
}"""
)


def test_any_array_passes_for_bytes_but_bool_is_not_written_through_them():
    out = ox.zeros(1, "i4")
    module.get_function("first_byte")((1,), (1,), (ox.full(2, 0x0105, "i8"), out))
    assert out.to_host() == 5
    with pytest.raises(ox.ArgumentError, match="neither 0 nor 1"):
        module.get_function("scribble")((1,), (1,), (ox.zeros(1, bool),))


def test_bytes_can_be_cast_for_a_bool_that_is_only_read():
    mask, out = ox.asarray(np.uint8([1, 0, 1])), ox.zeros(1, "i4")
    with pytest.raises(ox.ArgumentError, match="cast=True"):
        module.get_function("count")((1,), (3,), (mask, out))
    module.get_function("count")((1,), (3,), (ox.arg(mask, cast=True), out))
    assert out.to_host() == 2
    with pytest.raises(ox.ArgumentError, match="an array of bool is needed"):
        module.get_function("set")((1,), (1,), (ox.arg(mask, cast=True),))


def test_whole_floats_count_as_integers_in_a_shape():
    mask, out = ox.full(4, True), ox.zeros(1, "i4")
    module.get_function("count")((np.ceil(2.5),), (4.0,), (mask, out), shared_mem=64 / 2)
    assert out.to_host() == 12
    for wrong in float("nan"), float("inf"), 0.5:
        with pytest.raises(ox.LaunchError, match="takes integers"):
            module.get_function("count")((wrong,), (4,), (mask, out))


def test_a_stream_needs_only_ptr_and_a_launch_takes_a_handle(simt, streams):
    x, handle = settled(ramp()), streams[1].ptr
    with ox.trace() as trace:
        simt.affine(x, 2, 0, stream=SimpleNamespace(ptr=handle))
        simt.affine(x, 1, 0, stream=handle)
        tile_affine((N // TILE,), (x, 1.0, 1.0), stream=handle)
        tile_affine.prepare(ox.LaunchConfig(N // TILE))((x, 1.0, 1.0), handle)
    assert [each.stream for each in trace.submissions] == [streams[1]] * 4
    assert_array_equal(x.to_host(), 2 * ramp() + 2)
    for wrong in x, x.storage:
        with pytest.raises(ox.ArgumentError, match="stream must be"):
            simt.affine(x, 2, 0, stream=wrong)
    with pytest.raises(ox.ArgumentError, match="not the handle of a stream"):
        tile_affine((1,), (x, 1.0, 1.0), stream=-1)


def test_kernels_have_a_name_as_functions_do():
    count = module.get_function("count")
    names = [each.__name__ for each in (count, count.prepare(ox.LaunchConfig(1, 1)), tile_affine)]
    assert (names, ox.RawKernel.__name__) == (["count", "count", "tile_affine"], "RawKernel")


def test_a_compile_error_is_cupys_too():
    compiler = pytest.importorskip("cupy.cuda.compiler")
    with pytest.raises(compiler.CompileException, match="nonsense") as caught:
        ox.RawKernel('extern "C" __global__ void k() { nonsense; }', "k").compile()
    assert isinstance(caught.value, ox.CompileError)
    assert caught.value.get_message() == str(pickle.loads(pickle.dumps(caught.value)))


def test_our_classes_can_be_put_in_cupys_place(monkeypatch):
    cupy = pytest.importorskip("cupy")
    theirs = cupy.RawModule
    monkeypatch.setattr(cupy, "RawModule", ox.RawModule)
    code, out = 'extern "C" __global__ void k(int* x) { *x = 77; }', ox.zeros(1, "i4")
    cupy.RawModule(code=code).get_function("k")((1,), (1,), (out,))
    assert out.to_host() == 77
    assert ox.RawModule.from_cupy(theirs(code=code)).code == code


@pytest.mark.gpu
def test_cupys_structs_for_arrays_pass_as_they_do_there(streams):
    import cupy

    kernels = ox.RawModule(
        """#include <cupy/carray.cuh>
        struct Span { float* data; int length, step; };
        extern "C" __global__ void by_span(Span x) { x.data[threadIdx.x * x.step] += x.length; }
        extern "C" __global__ void by_carray(CArray<float, 1> x) { x[threadIdx.x] *= 2; }"""
    )
    x = cupy.zeros(8, "f4")[::2]
    kernels.get_function("by_span")(
        (1,), (4,), (x.mdspan(index_type=cupy.int32),), stream=streams[0]
    )
    for given in x.cstruct, x:
        kernels.get_function("by_carray")((1,), (4,), (given,))
    assert_array_equal(x.get(), 16)
    with pytest.raises(ox.ArgumentError, match="32 bytes"):
        kernels.get_function("by_carray")((1,), (4,), (cupy.zeros((2, 2), "f4"),))


def test_each_wait_shows_what_a_kernel_has_printed():
    output = python(
        "-c",
        """import asyncio, ctypes, cuda_oxide_py as ox
say = ox.RawKernel('extern "C" __global__ void say(int* x, int n) { printf("%d", *x = n); }', "say")
x, stream = ox.zeros(1, "i4"), ox.Stream()
awaited = lambda: asyncio.run(asyncio.wait_for(stream, 60))
for n, wait in enumerate([ox.synchronize, stream.synchronize, x.to_host, awaited]):
    say((1,), (1,), (x, n), stream=stream)
    wait()
    ctypes.CDLL(None).fflush(None)
    print(".", end="", flush=True)
""",
    )
    assert output == "0.1.2.3."
