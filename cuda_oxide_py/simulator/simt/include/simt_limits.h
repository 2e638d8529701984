// <cuda/std/limits>, for the built-in integers, float and double.
#pragma once
#include "simt_libc.h"
#include "simt_type_traits.h"

namespace cuda { namespace std {

template <class __T> struct __ox_integer_limits {
    static constexpr bool is_specialized = true, is_integer = true, is_exact = true, is_iec559 = false;
    static constexpr bool is_signed = __T(-1) < 0, has_infinity = false, has_quiet_NaN = false;
    static constexpr int radix = 2, digits = is_same<__T, bool>::value ? 1 : 8 * sizeof(__T) - is_signed;
    static constexpr int digits10 = digits * 30103 / 100000;
    static constexpr __T max() { return __T(~__uint128_t(0) >> (128 - digits)); }
    static constexpr __T min() { return is_signed ? -max() - 1 : 0; }
    static constexpr __T lowest() { return min(); }
    static constexpr __T epsilon() { return 0; }
    static constexpr __T infinity() { return 0; }
    static constexpr __T quiet_NaN() { return 0; }
    static constexpr __T denorm_min() { return 0; }
};
// Another type has no functions, so that it fails to compile where zeros would be wrong.
struct __ox_no_limits { static constexpr bool is_specialized = false; };

template <class __T> struct numeric_limits
    : conditional_t<is_integral<__T>::value, __ox_integer_limits<__T>, __ox_no_limits> {};
template <class __T> struct numeric_limits<const __T> : numeric_limits<__T> {};

#define __OX_FLOAT_LIMITS(__T, __prefix) template <> struct numeric_limits<__T> { \
        static constexpr bool is_specialized = true, is_integer = false, is_exact = false, is_iec559 = true; \
        static constexpr bool is_signed = true, has_infinity = true, has_quiet_NaN = true; \
        static constexpr int radix = 2, digits = __prefix##_MANT_DIG__, digits10 = __prefix##_DIG__; \
        static constexpr int min_exponent = __prefix##_MIN_EXP__, max_exponent = __prefix##_MAX_EXP__; \
        static constexpr __T max() { return __prefix##_MAX__; } \
        static constexpr __T min() { return __prefix##_MIN__; } \
        static constexpr __T lowest() { return -max(); } \
        static constexpr __T epsilon() { return __prefix##_EPSILON__; } \
        static constexpr __T infinity() { return __builtin_inf(); } \
        static constexpr __T quiet_NaN() { return __builtin_nan(""); } \
        static constexpr __T denorm_min() { return __prefix##_DENORM_MIN__; } \
    };
__OX_FLOAT_LIMITS(float, __FLT) __OX_FLOAT_LIMITS(double, __DBL)

} }  // namespace cuda::std
