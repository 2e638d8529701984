"""Kernels with structs and with variables, which every compiler must describe alike."""

STRUCTS = """
#include <oxide.cuh>
struct Mixed { int n; float s; };
struct Axpy { const float* __restrict__ x; float* y; float a; int n; };
struct Inner { char a; alignas(4) char b; double c; };
struct Outer { Inner inner; float weights[2][2]; float2 v; bool on; ox::Span<float> out; };
struct __attribute__((packed)) Packed { char a; int b; float* out; };
struct Link { Link* next; int value; };
struct Tables { const float* const* from; float* out; int n; };
struct Built { __device__ Built() {} float* out; int n; };
extern "C" {
__global__ void mixed(Mixed m, float* out) { *out = m.n * m.s; }
__global__ void many(const Mixed* m, float* out) { out[threadIdx.x] = m[threadIdx.x].n * m[threadIdx.x].s; }
__global__ void axpy(Axpy p) { if (threadIdx.x < p.n) p.y[threadIdx.x] += p.a * p.x[threadIdx.x]; }
__global__ void outer(Outer o) {
    float all[] = {float(o.inner.a), float(o.inner.b), float(o.inner.c), o.weights[0][1],
                   o.weights[1][0], o.v.y, float(o.on), float(o.out.size)};
    for (int i = 0; i < 8; ++i) o.out[i] = all[i];
}
__global__ void packed(Packed p) { *p.out = p.a + p.b; }
__global__ void linked(Link* first) {}
__global__ void tables(Tables t) { for (int i = 0; i < t.n; ++i) t.out[i] = *t.from[i]; }
__global__ void built(Built b) { *b.out = b.n; }
__global__ void move(const uint4* from, uint4* to) { to[threadIdx.x] = from[threadIdx.x]; }
}
"""  # noqa: E501

UNLISTED = """
struct Bits { int low : 4, high : 28; };
struct Mixed { int n; float s; };
union Either { int i; float f; };
extern "C" __global__ void bits(Bits b, Mixed m, Either e, float* out) { *out = b.high + m.n + e.i; }
"""  # noqa: E501

# The first parameter of each, with every part at its offset.
FIRST_PARAMETERS = {
    "mixed": "{0: int, 4: float}",
    "many": "const struct[8 bytes]* -> {0: int, 4: float}",
    "axpy": "{0: const float* -> float, 8: float* -> float, 16: float, 20: int}",
    "outer": "{0: {0: char, 4: char, 8: double}, 16: 2 of 2 of float, 32: {0: float, 4: float}, "
    "40: bool, 48: ox::Span<float> -> float}",
    "packed": "{0: char, 1: int, 5: float* -> float}",
    "linked": "struct[16 bytes]* -> {0: struct[16 bytes]* -> {0: struct[16 bytes]*, 8: int}, 8: int}",  # noqa: E501
    "tables": "{0: const T** -> const float* -> float, 8: float* -> float, 16: int}",
    "built": "struct[16 bytes]",
}


def outline(parameter):
    if parameter.target is not None:
        return f"{parameter} -> {outline(parameter.target)}"
    if parameter.layout is None:
        return str(parameter)
    if parameter.layout.length is not None:
        return f"{parameter.layout.length} of {outline(parameter.layout.fields[0].parameter)}"
    parts = (f"{offset}: {outline(part)}" for offset, part in parameter.layout.fields)
    return "{" + ", ".join(parts) + "}"


VARIABLES = """
__device__ float state;
__device__ float other;
__constant__ float factor = 2;
__device__ const float table[4] = {1, 2, 3, 4};
static __device__ int unexported[4];
__device__ float* pointing = &state;
__device__ __noinline__ float get() { return state; }
#define BUMP ++other
extern "C" {
__global__ void set(float value) { state = value; }
__global__ void called(float* y) { *y = get(); }
__global__ void pointed(float* y) { *y = *pointing; }
__global__ void bump() { BUMP; }
__global__ void scale(float* y) { *y *= factor; }
__global__ void look_up(float* y, int i) { *y = table[i]; }
__global__ void count(float* y, int i) { static int calls; *y = ++calls + unexported[i]++; }
__global__ void none(float* y) { if (*y < 0) printf("state %f", sinf(*y)); }
}
"""

# What is left of each symbol is the same for all compilers.
NAMED = {
    "set": {"state"},
    "called": {"state"},
    "pointed": {"pointing", "state"},
    "bump": {"other"},
    "scale": {"factor"},
    "look_up": {"table"},
    "count": {"calls", "unexported"},
    "none": set(),
}
