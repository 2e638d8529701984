// The two 8-bit formats, as storage with conversions. Those from wider types saturate.
#pragma once
#include "cuda_bf16.h"

typedef unsigned char __nv_fp8_storage_t;

#define __OX_FLOAT8(__T, __exponent, __fraction, __largest, __infinity) \
    struct __T { \
        __nv_fp8_storage_t __x; \
        __T() = default; \
        explicit __T(double __v) : __x(isnan(__v) ? 0x7F : signbit(__v) << 7 | \
            min(__ox_narrow(fmin(fabs(__v), 1e6), __exponent, __fraction), __largest)) {} \
        explicit operator float() const { \
            unsigned __magnitude = __x & 0x7F; \
            float __v = __magnitude <= __largest ? __ox_widen(__magnitude, __exponent, __fraction) \
                : __magnitude == __infinity ? __builtin_inff() : __builtin_nanf(""); \
            return __x & 0x80 ? -__v : __v; \
        } \
        explicit operator double() const { return float(*this); } \
        explicit operator __half() const { return float(*this); } \
        explicit operator __nv_bfloat16() const { return float(*this); } \
    };
__OX_FLOAT8(__nv_fp8_e4m3, 4, 3, 0x7Eu, 0u)
__OX_FLOAT8(__nv_fp8_e5m2, 5, 2, 0x7Bu, 0x7Cu)
