// Arithmetic and conversions that round towards zero, downwards or upwards.
//
// The processor's rounding mode would leak to the next thread that takes its turn. So each
// operation rounds to nearest, finds on which side of that the exact value lies, and steps to the
// neighbour if it must. Quadruple precision holds the product of two doubles exactly.
#pragma once

typedef float __ox_quad __attribute__((mode(TF)));  // 128 bits, under a name that every host has

enum __ox_rounding { __ox_rz, __ox_rd, __ox_ru };

inline float __ox_neighbour(float __x, bool __up) { return nextafterf(__x, __up ? __builtin_inff() : -__builtin_inff()); }
inline double __ox_neighbour(double __x, bool __up) { return nextafter(__x, __up ? __builtin_inf() : -__builtin_inf()); }
template <class __T> inline __T __ox_neighbour(__T __x, bool __up) {  // For the 16-bit formats.
    __x.__x += (__x.__x >> 15) == __up ? -1 : 1;
    return __x;
}

// `__excess` has the sign of the exact value less `__nearest`. It is NaN if that is not finite.
template <class __T> inline __T __ox_rounded(__ox_rounding __how, __T __nearest, __ox_quad __excess) {
    bool __up = __how == __ox_ru || (__how == __ox_rz && signbit(double(__nearest)));
    return (__up ? __excess > 0 : __excess < 0) ? __ox_neighbour(__nearest, __up) : __nearest;
}
template <class __T> inline __T __ox_converted(__ox_rounding __how, long double __x) {
    __T __nearest = __x;
    return __ox_rounded(__how, __nearest, __x - double(__nearest));
}

template <class __T> __attribute__((noinline)) __T __ox_fused(__ox_rounding __how, __T __a, __T __b, __T __c) {
    __ox_quad __product = __ox_quad(__a) * __b, __sum = __product + __c, __of_c = __sum - __product;
    __ox_quad __lost = (__product - (__sum - __of_c)) + (__c - __of_c);  // Knuth's exact error of a sum.
    // Terms that cancel give -0 when rounding downwards.
    __T __nearest = fma(__a, __b, __c);
    if (__how == __ox_rd && __sum == 0 && signbit(double(__product)) != signbit(__c)) __nearest = -0.0;
    return __ox_rounded(__how, __nearest, __sum - __nearest + __lost);
}

#define __OX_DIRECTED_ARITHMETIC(__T, __prefix, __fma, __r) \
    inline __T __fma##__r(__T __a, __T __b, __T __c) { return __ox_fused(__ox##__r, __a, __b, __c); } \
    inline __T __prefix##add##__r(__T __a, __T __b) { return __fma##__r(__a, 1, __b); } \
    inline __T __prefix##sub##__r(__T __a, __T __b) { return __fma##__r(__a, 1, -__b); } \
    inline __T __prefix##mul##__r(__T __a, __T __b) { \
        return __ox_rounded(__ox##__r, __a * __b, __ox_quad(__a) * __b - __a * __b); \
    } \
    inline __T __prefix##div##__r(__T __a, __T __b) { \
        return __ox_rounded(__ox##__r, __a / __b, (__a - __ox_quad(__a / __b) * __b) / __b); \
    } \
    inline __T __prefix##rcp##__r(__T __a) { return __prefix##div##__r(1, __a); } \
    inline __T __prefix##sqrt##__r(__T __a) { \
        return __ox_rounded(__ox##__r, sqrt(__a), __a - __ox_quad(sqrt(__a)) * sqrt(__a)); \
    }
#define __OX_DIRECTED_CONVERSION(__name, __To, __From) \
    inline __To __name##_rz(__From __x) { return __ox_converted<__To>(__ox_rz, __x); } \
    inline __To __name##_rd(__From __x) { return __ox_converted<__To>(__ox_rd, __x); } \
    inline __To __name##_ru(__From __x) { return __ox_converted<__To>(__ox_ru, __x); }
#define __OX_DIRECTED(__r) \
    __OX_DIRECTED_ARITHMETIC(float, __f, __fmaf, __r) __OX_DIRECTED_ARITHMETIC(double, __d, __fma, __r) \
    inline float __fmaf_ieee##__r(float __a, float __b, float __c) { return __fmaf##__r(__a, __b, __c); }

__OX_DIRECTED(_rz) __OX_DIRECTED(_rd) __OX_DIRECTED(_ru)
inline float __fmaf_ieee_rn(float __a, float __b, float __c) { return fmaf(__a, __b, __c); }
__OX_DIRECTED_CONVERSION(__double2float, float, double)
__OX_DIRECTED_CONVERSION(__int2float, float, int) __OX_DIRECTED_CONVERSION(__uint2float, float, unsigned)
__OX_DIRECTED_CONVERSION(__ll2float, float, long long) __OX_DIRECTED_CONVERSION(__ull2float, float, unsigned long long)
__OX_DIRECTED_CONVERSION(__ll2double, double, long long) __OX_DIRECTED_CONVERSION(__ull2double, double, unsigned long long)
