// The atomics that CuPy adds to CUDA's.
#pragma once
#include "carray.cuh"

// This is a template so that neither type has to be complete yet.
template <class __T, class = typename cuda::std::enable_if<
    cuda::std::is_same<__T, float16>::value || cuda::std::is_same<__T, bfloat16>::value>::type>
inline __T atomicAdd(__T* __p, __T __v) __OX_UPDATE(__ox_counts, __T, __T(__old + __v))

__OX_ATOMIC(atomicAdd, long long, __old + __v)
__OX_SETTLING(atomicMin, float, fminf(__old, __v)) __OX_SETTLING(atomicMax, float, fmaxf(__old, __v))
// CuPy 14 rounds these two to float on a GPU, so a test that needs more precision must fail here too.
__OX_SETTLING(atomicMin, double, fminf(__old, __v)) __OX_SETTLING(atomicMax, double, fmaxf(__old, __v))
