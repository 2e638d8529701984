"""The same kernels and calls through `cupy.RawKernel` and `ox.RawKernel` give the same bytes."""

import pickle
import sys

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import cuda_oxide_py as ox
from cuda_oxide_py.testing import hold

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.gpu

FLOAT3 = np.dtype([(axis, "f4") for axis in "xyz"])
MIXED = np.dtype([("flag", "i1"), ("weight", "f8"), ("count", "i2")], align=True)
MATRIX = np.dtype([("cells", "f4", (4, 4))])

# The C type, what a user passes, and the NumPy type of the bytes that must arrive.
VALUES = [
    ("bool", True, "?"),
    ("bool", np.bool_(True), "?"),
    ("char", np.int8(65), "i1"),
    ("signed char", np.int8(-7), "i1"),
    ("unsigned char", np.uint8(200), "u1"),
    ("short", np.int16(-300), "i2"),
    ("unsigned short", np.uint16(60000), "u2"),
    ("int", np.int32(-70000), "i4"),
    ("int", -70000, "i4"),
    ("int", np.int64(5), "i4"),
    ("unsigned", np.uint32(4_000_000_000), "u4"),
    ("long long", -(2**40), "i8"),
    ("size_t", 2**40, "u8"),
    ("unsigned long long", np.uint64(2**63 + 5), "u8"),
    ("Colour", np.int32(2), "i4"),
    ("float", np.float32(0.1), "f4"),
    ("float", np.array([0.1], "f4"), "f4"),
    ("double", 0.1, "f8"),
    ("double", np.float64("-inf"), "f8"),
    ("__half", np.float16(0.1), "f2"),
    ("__nv_bfloat16", ml_dtypes.bfloat16(0.1), ml_dtypes.bfloat16),
    ("complex<float>", np.complex64(1 - 2j), "c8"),
    ("complex<double>", 1 - 2j, "c16"),
    ("float2", np.complex64(3 + 4j), "c8"),
    ("float3", np.array([(1, 2, 3)], FLOAT3), FLOAT3),
    ("float3", np.array([(1, 2, 3)], FLOAT3)[0], FLOAT3),
    ("Matrix", np.arange(16, dtype="f4").view(MATRIX), MATRIX),
]
POINTEES = [
    *[("bool", "?"), ("char", "i1"), ("unsigned char", "u1"), ("short", "i2"), ("int", "i4")],
    *[("int", "u4"), ("long long", "i8"), ("size_t", "i8"), ("__half", "f2"), ("float", "f4")],
    *[("double", "f8"), ("complex<float>", "c8"), ("complex<double>", "c16"), ("float2", "c8")],
    *[("float4", "f4"), ("uchar4", "u1"), ("__half2", "f2"), ("char", "f8"), ("Matrix", "f4")],
]

SOURCE = r"""
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cupy/complex.cuh>
enum Colour { RED, GREEN, BLUE };
struct Matrix { float cells[4][4]; };
struct Mixed { signed char flag; double weight; short count; };
__constant__ float weights[4];
__device__ int calls;

template <class T> __global__ void twice(T* x) { x[threadIdx.x] += x[threadIdx.x]; }

extern "C" {
__global__ void mixed(char before, Mixed m, short after, double* out) {
    out[0] = before, out[1] = m.flag, out[2] = m.weight, out[3] = m.count, out[4] = after;
}
__global__ void optional(const float* __restrict__ x, const void* bias, float out[]) {
    out[threadIdx.x] = x[threadIdx.x] + (bias ? *(const float*)bias : 0);
}
__global__ void gather(const float** rows, float* out) { out[threadIdx.x] = rows[threadIdx.x][1]; }
__global__ void where(int* out) {
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = 1000 * block + thread;
}
__global__ void reverse(float* x) {
    extern __shared__ float staged[];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[blockDim.x - 1 - threadIdx.x];
}
__global__ void weigh(float* x) { x[threadIdx.x] *= weights[threadIdx.x]; atomicAdd(&calls, 1); }
__global__ void halve(float* x) { *x *= 0.5f; }
__global__ void sample(cudaTextureObject_t texture, float* out) {
    out[blockIdx.x * blockDim.x + threadIdx.x] = tex2D<float>(texture, threadIdx.x, blockIdx.x);
}
__global__ void fetch(cudaTextureObject_t texture, float* out) {
    out[threadIdx.x] = tex1Dfetch<float>(texture, threadIdx.x);
}
__global__ void paint(cudaSurfaceObject_t surface) {
    float value = blockIdx.x * blockDim.x + threadIdx.x;
    surf2Dwrite(value, surface, threadIdx.x * sizeof(float), blockIdx.x);
}
}
"""
for i, (spelling, _, _) in enumerate(VALUES):
    SOURCE += f"""extern "C" __global__ void value{i}(char* out, {spelling} v) {{
        memcpy(out, &v, sizeof v);
    }}\n"""
for i, (spelling, _) in enumerate(POINTEES):
    SOURCE += f"""extern "C" __global__ void copy{i}(const {spelling}* x, {spelling}* y, int n) {{
        if (threadIdx.x < n / sizeof *x) y[threadIdx.x] = x[threadIdx.x];
    }}\n"""
TEMPLATES = ["twice<int>", "twice<complex<double>>"]

SCALE = 'extern "C" __global__ void scale(float* x, float by) { x[threadIdx.x] *= by + EXTRA; }'
CUCOMPLEX = """
#include <cuComplex.h>
extern "C" __global__ void rotate(cuFloatComplex* x, cuFloatComplex by) {
    x[threadIdx.x] = cuCmulf(x[threadIdx.x], by);
}
"""


@pytest.fixture(scope="module")
def modules():
    return [lib.RawModule(code=SOURCE, name_expressions=TEMPLATES) for lib in (cupy, ox)]


@pytest.fixture(params=["cupy", "ox"])
def module(request, modules):
    """Each test states the right answer, and both libraries must give it."""
    return modules[request.param == "ox"]


@pytest.fixture(params=[cupy, ox], ids=["cupy", "ox"])
def lib(request):
    return request.param


def ramp(n, dtype="f4"):
    return cupy.asarray(np.arange(n).astype(dtype))


@pytest.mark.parametrize("i", range(len(VALUES)), ids=[row[0] for row in VALUES])
def test_a_value_arrives_as_the_same_bytes(module, i):
    _, value, dtype = VALUES[i]
    expected = np.asarray(value, dtype).tobytes()
    out = cupy.zeros(len(expected), "u1")
    module.get_function(f"value{i}")((1,), (1,), (out, value))
    assert out.get().tobytes() == expected


@pytest.mark.parametrize("i", range(len(POINTEES)), ids=["-".join(row) for row in POINTEES])
def test_an_array_arrives_as_its_address(module, i):
    x = ramp(32, POINTEES[i][1])
    y = cupy.zeros_like(x)
    module.get_function(f"copy{i}")((1,), (256,), (x, y, np.int32(x.nbytes)))
    assert_array_equal(y.get(), x.get())


def test_a_padded_struct_lies_between_small_parameters(module):
    out, record = cupy.zeros(5), np.array([(-2, 0.5, 300)], MIXED)
    module.get_function("mixed")((1,), (1,), (np.int8(1), record, np.int16(4), out))
    assert_array_equal(out.get(), [1, -2, 0.5, 300, 4])


def test_null_views_memory_pointers_and_arrays_with_no_axes_are_pointers(module):
    kernel, x, out = module.get_function("optional"), ramp(12), cupy.zeros((3, 4), "f4")
    kernel((1,), (4,), (x[8:], None, out[0]))
    kernel((1,), (4,), (x.data, x[5], out[1].data))
    kernel((1,), (4,), (x.data + 16, x.reshape(3, 4)[1], out[2:]))
    assert_array_equal(out.get(), [[8, 9, 10, 11], [5, 6, 7, 8], [8, 9, 10, 11]])


def test_a_table_of_pointers_needs_only_its_targets_named(module):
    rows, out = [ramp(4), ramp(8)[4:]], cupy.zeros(2, "f4")
    table = cupy.asarray(np.array([row.data.ptr for row in rows], np.uintp))
    named = {"read": rows} if isinstance(module, ox.RawModule) else {}
    module.get_function("gather")((1,), (2,), (table, out), **named)
    assert_array_equal(out.get(), [1, 5])


def test_three_axes_numpy_lengths_and_keywords_give_the_same_threads(module):
    out = cupy.zeros((24, 30), "i4")
    module.get_function("where")(grid=(np.int64(2), 3, 4), block=(5, np.int32(3), 2), args=(out,))
    assert_array_equal(out.get(), 1000 * np.arange(24)[:, None] + np.arange(30))


def test_shared_memory_and_streams_are_given_in_the_same_ways(module):
    kernel, stream = module.get_function("reverse"), cupy.cuda.Stream(non_blocking=True)
    with stream:
        x = ramp(64)
        kernel((1,), (64,), (x,), shared_mem=256)
        x += 1
    kernel((1,), (32,), (x,), shared_mem=128, stream=stream)
    stream.synchronize()
    assert_array_equal(x.get(), [*range(33, 65), *range(32, 0, -1)])


def test_templates_are_found_by_their_name_expressions(module):
    for name, dtype in zip(TEMPLATES, ["i4", "c16"], strict=True):
        x = ramp(4, dtype)
        module.get_function(name)((1,), (4,), (x,))
        assert_array_equal(x.get(), [0, 2, 4, 6])


def test_globals_are_memory_pointers_for_cupy_arrays(module):
    weights = cupy.ndarray(4, "f4", module.get_global("weights"))
    calls = cupy.ndarray(1, "i4", module.get_global("calls"))
    weights[...], calls[...] = ramp(4), 0
    x = ramp(4)
    module.get_function("weigh")((1,), (4,), (x,))
    assert_array_equal(x.get(), [0, 1, 4, 9])
    assert_array_equal(calls.get(), [4])


def test_denormals_are_flushed_alike(module):
    x = cupy.asarray(np.array([np.finfo("f4").tiny], "f4"))
    module.get_function("halve")((1,), (1,), (x,))
    assert x.get().tobytes() == bytes(4)


def channel():
    kind = cupy.cuda.runtime.cudaChannelFormatKindFloat
    return cupy.cuda.texture.ChannelFormatDescriptor(32, 0, 0, 0, kind)


def texture_of(resource):
    runtime, texture = cupy.cuda.runtime, cupy.cuda.texture
    clamped = (runtime.cudaAddressModeClamp,) * 2
    reading = runtime.cudaFilterModePoint, runtime.cudaReadModeElementType
    return texture.TextureObject(resource, texture.TextureDescriptor(clamped, *reading))


def linear_texture(array):
    kind = cupy.cuda.runtime.cudaResourceTypeLinear
    layout = {"arr": array, "chDesc": channel(), "sizeInBytes": array.nbytes}
    return texture_of(cupy.cuda.texture.ResourceDescriptor(kind, **layout))


def test_a_surface_is_written_and_a_texture_reads_it_back(module):
    runtime, texture = cupy.cuda.runtime, cupy.cuda.texture
    image = texture.CUDAarray(channel(), 8, 4, flags=runtime.cudaArraySurfaceLoadStore)
    resource = texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=image)
    surface, sampler = texture.SurfaceObject(resource), texture_of(resource)
    out = cupy.zeros(32, "f4")
    module.get_function("paint")((4,), (8,), (surface,))
    module.get_function("sample")((4,), (8,), (sampler, out))
    assert_array_equal(out.get(), np.arange(32))


def test_a_texture_reads_linear_memory(module):
    sampler, out = linear_texture(ramp(32)), cupy.zeros(32, "f4")
    module.get_function("fetch")((1,), (32,), (sampler, out))
    assert_array_equal(out.get(), np.arange(32))


def test_a_texture_is_held_and_its_memory_is_ordered(modules, streams):
    a, b, *_ = streams
    kernel, x, out = modules[1].get_function("fetch"), ox.zeros(32, "f4"), ox.zeros(32, "f4")
    sampler = linear_texture(x.to_cupy())
    ox.synchronize()
    references = sys.getrefcount(sampler)
    with hold(a):
        x.fill(7, stream=a)
        kernel((1,), (32,), (sampler, out), stream=b)
        assert not b.query()
        assert sys.getrefcount(sampler) > references
    assert_array_equal(out.to_host(), 7)
    ox.reclaim.drain()
    assert sys.getrefcount(sampler) == references


def test_options_and_pickles_behave_alike(lib):
    kernel = pickle.loads(pickle.dumps(lib.RawKernel(SCALE, "scale", ("-DEXTRA=1", "-std=c++11"))))
    x = ramp(4)
    kernel((1,), (4,), (x, np.float32(2)))
    assert_array_equal(x.get(), [0, 3, 6, 9])


def test_cucomplex_is_translated_alike(lib):
    x = ramp(4, "c8")
    lib.RawKernel(CUCOMPLEX, "rotate", translate_cucomplex=True)((1,), (4,), (x, np.complex64(1j)))
    assert_array_equal(x.get(), [0, 1j, 2j, 3j])


def test_the_attributes_are_equal(modules):
    theirs, ours = (module.get_function("reverse") for module in modules)
    assert ours.attributes == theirs.attributes
    for name in [*theirs.attributes, "name", "code", "options", "backend", "file_path"]:
        assert getattr(ours, name) == getattr(theirs, name), name
    assert type(ours.kernel) is type(theirs.kernel)


def test_a_template_from_a_cupy_module_converts_with_its_signature(modules):
    kernel, x = ox.RawKernel.from_cupy(modules[0].get_function("twice<int>")), ramp(4, "i4")
    assert kernel.signature == "int*"
    kernel((1,), (4,), (x,))
    assert_array_equal(x.get(), [0, 2, 4, 6])
