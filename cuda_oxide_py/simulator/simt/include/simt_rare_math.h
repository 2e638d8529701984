// CUDA's rarer functions. A program gets this file only if it names one, as header_names.py lists.
// The special functions work in long double, so that their results are right to about the last bit.
#pragma once
#include "simt_rounding.h"
#include "simt_packed.h"
#include "simt_rare_float16.h"

constexpr long double __ox_root_of_pi = 1.772453850905516027298L;

// Newton's method. Both uses start on the side from which it approaches without overshooting.
template <class __F> inline long double __ox_newton(long double __x, __F __step_at) {
    for (int __i = 0; __i < 20; __i++) {
        long double __step = __step_at(__x);
        __x += __step;
        if (__builtin_fabsl(__step) <= __builtin_fabsl(__x) * 1e-18L) break;
    }
    return __x;
}

// The x for which erf is `__y` and erfc is `__rest`. Whichever of the two is small must be exact.
__attribute__((noinline)) inline long double __ox_inverse_erf(long double __y, long double __rest) {
    if (!(__rest > 0)) return __rest == 0 ? __builtin_infl() : __builtin_nanl("");
    if (__y <= 0.5) return __ox_newton(0, [=](long double __x) {
        return (__y - __builtin_erfl(__x)) * __ox_root_of_pi / 2 * __builtin_expl(__x * __x);
    });
    // The logarithm of erfc is nearly a parabola, however far out in the tail.
    return __ox_newton(__builtin_sqrtl(-__builtin_logl(__rest)), [=](long double __x) {
        long double __here = __builtin_erfcl(__x);
        return __builtin_logl(__here / __rest) * __here * __ox_root_of_pi / 2 * __builtin_expl(__x * __x);
    });
}
inline long double __ox_inverse_erfc(long double __y) {
    return __y <= 1 ? __ox_inverse_erf(1 - __y, __y) : -__ox_inverse_erf(__y - 1, 2 - __y);
}

__attribute__((noinline)) inline double __ox_scaled_erfc(long double __x) {
    if (!(__x > 25)) return __builtin_expl(__x * __x) * __builtin_erfcl(__x);
    long double __sum = 1;  // The asymptotic series, since the two factors would leave the range.
    for (int __k = 12; __k > 0; __k--) __sum = 1 - (2 * __k - 1) * __sum / (2 * __x * __x);
    return __sum / (__x * __ox_root_of_pi);
}

// The power series, whose terms have one sign. Past 800 the result is infinite anyway.
__attribute__((noinline)) inline double __ox_bessel_i(int __order, long double __x) {
    long double __term = __order ? __x / 2 : 1, __sum = __term;
    if (!(__builtin_fabsl(__x) < 800)) return __term * __builtin_fabsl(__x) * __builtin_infl();
    for (int __k = 1; __builtin_fabsl(__term) > __builtin_fabsl(__sum) * 1e-20L; __k++)
        __sum += __term *= __x * __x / (4 * __k * (__k + __order));
    return __sum;
}

__OX_DERIVED(erfinv, copysign(double(__ox_inverse_erf(fabs(__x), 1.0L - fabs(__x))), __x))
__OX_DERIVED(erfcinv, __ox_inverse_erfc(__x))
__OX_DERIVED(normcdfinv, 0 - __builtin_sqrtl(2) * __ox_inverse_erfc(2.0L * __x))
__OX_DERIVED(erfcx, __ox_scaled_erfc(__x))
__OX_DERIVED(cyl_bessel_i0, __ox_bessel_i(0, __x)) __OX_DERIVED(cyl_bessel_i1, __ox_bessel_i(1, __x))

// Unlike the C library, CUDA has no Bessel functions of a negative order.
#define __OX_RARE_PER_FLOAT(__T, __f) \
    inline __T jn##__f(int __n, __T __x) { return __n < 0 ? __builtin_nan("") : __builtin_jn(__n, __x); } \
    inline __T yn##__f(int __n, __T __x) { return __n < 0 ? __builtin_nan("") : __builtin_yn(__n, __x); } \
    extern "C" __T remquo##__f(__T, __T, int*) noexcept; \
    extern "C" __T scalbln##__f(__T, long) noexcept; \
    inline long double __ox_length(int __n, const __T* __x) { \
        long double __length = 0; \
        for (int __i = 0; __i < __n; __i++) __length = __builtin_hypotl(__length, __x[__i]); \
        return __length; \
    } \
    inline __T norm##__f(int __n, const __T* __x) { return __ox_length(__n, __x); } \
    inline __T rnorm##__f(int __n, const __T* __x) { return 1 / __ox_length(__n, __x); } \
    inline __T norm4d##__f(__T __a, __T __b, __T __c, __T __d) { __T __x[] = {__a, __b, __c, __d}; return norm##__f(4, __x); } \
    inline __T rnorm4d##__f(__T __a, __T __b, __T __c, __T __d) { __T __x[] = {__a, __b, __c, __d}; return rnorm##__f(4, __x); }
__OX_RARE_PER_FLOAT(float, f) __OX_RARE_PER_FLOAT(double, )
inline float jn(int __n, float __x) { return jnf(__n, __x); }
inline float yn(int __n, float __x) { return ynf(__n, __x); }
inline float remquo(float __x, float __y, int* __quotient) { return remquof(__x, __y, __quotient); }
inline float scalbln(float __x, long __n) { return scalblnf(__x, __n); }

// Integers

inline long long llmin(long long __x, long long __y) { return min(__x, __y); }
inline long long llmax(long long __x, long long __y) { return max(__x, __y); }
inline unsigned long long ullmin(unsigned long long __x, unsigned long long __y) { return min(__x, __y); }
inline unsigned long long ullmax(unsigned long long __x, unsigned long long __y) { return max(__x, __y); }
inline int __rhadd(int __x, int __y) { return (1ll + __x + __y) >> 1; }
inline unsigned __uhadd(unsigned __x, unsigned __y) { return (0ll + __x + __y) >> 1; }
inline unsigned __urhadd(unsigned __x, unsigned __y) { return (1ll + __x + __y) >> 1; }
inline unsigned __funnelshift_lc(unsigned __lo, unsigned __hi, unsigned __by) {
    return __ox_join(__hi, __lo) << min(__by, 32u) >> 32;
}
inline unsigned __funnelshift_rc(unsigned __lo, unsigned __hi, unsigned __by) {
    return __ox_join(__hi, __lo) >> min(__by, 32u);
}
// The place of the `__n`th set bit, counted from `__from` upwards, or downwards if `__n` is negative.
inline unsigned __fns(unsigned __bits, unsigned __from, int __n) {
    if (__n == 0) return __from < 32 && __bits >> __from & 1 ? __from : ~0u;
    for (int __direction = __n > 0 ? 1 : -1; __from < 32; __from += __direction)
        if (__bits >> __from & 1 && (__n -= __direction) == 0) return __from;
    return ~0u;
}
inline unsigned short __nv_bswap16(unsigned short __x) { return __builtin_bswap16(__x); }
inline unsigned __nv_bswap32(unsigned __x) { return __builtin_bswap32(__x); }
inline unsigned long long __nv_bswap64(unsigned long long __x) { return __builtin_bswap64(__x); }
