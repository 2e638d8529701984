#pragma once
#include "../cuda_fp16.h"
#include "../simt_cupy_float.h"

__OX_CUPY_FLOAT(float16, __half, 1)
inline float16 copysign(float16 __x, float16 __y) {
    return float16::from_bits((__x.to_bits() & 0x7FFF) | __y.signbit() << 15);
}
// CuPy's gives NaN for a step from infinity.
inline float16 nextafter(float16 __x, float16 __y) {
    return __x.isinf() ? float16(__builtin_nanf("")) : __ox_next_after(__x, __y);
}
