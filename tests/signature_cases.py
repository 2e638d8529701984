"""Parameter lists that every way of learning a signature must agree on."""

HEADERS = """
#include <cuda_fp16.h>
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cupy/complex.cuh>
#include <oxide.cuh>
"""

# Each list as it is declared, and as its parameters print.
CASES = {
    "": [],
    "const float* __restrict__ x, int n, size_t": ["const float*", "int", "unsigned long long"],
    "float* const, const double, double const*": ["float*", "double", "const double*"],
    "volatile int*, const volatile unsigned*": ["int*", "const unsigned int*"],
    "void*, const void*, char*, bool": ["void*", "const void*", "char*", "bool"],
    "signed char, unsigned char, short int": ["signed char", "unsigned char", "short"],
    "long, long unsigned long": ["long long", "unsigned long long"],
    "wchar_t, char16_t, char32_t": ["int", "unsigned short", "unsigned int"],
    "const float**, float* const*, float* __restrict__*": ["T**", "const T**", "T**"],
    "float* const __restrict__* p": ["const T**"],
    "float x[], const int y[4][8]": ["float*", "const int*"],
    "half, const __nv_bfloat16*": ["__half", "const __nv_bfloat16*"],
    "__nv_fp8_e4m3*, __nv_fp8_e5m2*": ["__nv_fp8_e4m3*", "__nv_fp8_e5m2*"],
    "complex<float>, const thrust::complex<double>*": ["complex<float>", "const complex<double>*"],
    "float4*, uchar3, double2": ["struct[16 bytes]*", "struct[3 bytes]", "struct[16 bytes]"],
    "half2*, cudaTextureObject_t": ["struct[4 bytes]*", "unsigned long long"],
    "ox::Span<const half>, ox::Rows<float> m": ["ox::Span<const __half>", "ox::Rows<float>"],
    "const ox::Span<int>, ox::Span<int>*": ["ox::Span<int>", "struct[16 bytes]*"],
    "float*, float*, float*, const int& r": ["float*", "float*", "float*", "const int&"],
}

KERNELS = HEADERS + "".join(
    f'extern "C" __global__ void case{i}({text}) {{}}\n' for i, text in enumerate(CASES)
)
