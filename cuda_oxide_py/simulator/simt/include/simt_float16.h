// Everything that half and bfloat16 have in common. Arithmetic is done in double and rounded once.
#pragma once

template <int __exponent, int __fraction> struct __ox_format {
    static constexpr unsigned __sign = 1u << (__exponent + __fraction);
    static constexpr unsigned __infinity = __sign - (1u << __fraction);

    static unsigned __encode(double __x) {
        if (__x != __x) return __sign - 1;
        unsigned __magnitude = isinf(__x) ? __infinity : __ox_narrow(fabs(__x), __exponent, __fraction);
        return min(__magnitude, __infinity) | (signbit(__x) ? __sign : 0);
    }
    static float __decode(unsigned __bits) {
        unsigned __magnitude = __bits & (__sign - 1);
        if (__magnitude > __infinity) return __builtin_nanf("");
        float __x = __magnitude == __infinity ? __builtin_inff() : __ox_widen(__magnitude, __exponent, __fraction);
        return __bits & __sign ? -__x : __x;
    }
};

#define __OX_ARITHMETIC(__T, __T2, __op, __name) \
    inline __T operator __op(const __T& __a, const __T& __b) { return double(float(__a)) __op float(__b); } \
    inline __T2 operator __op(const __T2& __a, const __T2& __b) { return {__a.x __op __b.x, __a.y __op __b.y}; } \
    inline __T& operator __op##=(__T& __a, const __T& __b) { return __a = __a __op __b; } \
    inline __T2& operator __op##=(__T2& __a, const __T2& __b) { return __a = __a __op __b; } \
    inline __T __h##__name(__T __a, __T __b) { return __a __op __b; } \
    inline __T2 __h##__name##2(__T2 __a, __T2 __b) { return __a __op __b; }
#define __OX_COMPARISON(__T, __op, __name) \
    inline bool operator __op(const __T& __a, const __T& __b) { return float(__a) __op float(__b); } \
    inline bool __h##__name(__T __a, __T __b) { return __a __op __b && !__hisnan(__a) && !__hisnan(__b); }
#define __OX_FUNCTION(__T, __T2, __one, __two, __result) \
    inline __T __one(__T __a) { double __x = float(__a); return __result; } \
    inline __T2 __two(__T2 __a) { return {__one(__a.x), __one(__a.y)}; }
#define __OX_NAMED(__T, __T2, __name) __OX_FUNCTION(__T, __T2, h##__name, h2##__name, __name(__x))
#define __OX_EXTREME(__T, __T2, __name) \
    inline __T __h##__name(__T __a, __T __b) { return f##__name(float(__a), float(__b)); } \
    inline __T2 __h##__name##2(__T2 __a, __T2 __b) { return {__h##__name(__a.x, __b.x), __h##__name(__a.y, __b.y)}; }

#ifndef __OX_RARE_FLOAT16  // Only a program that names one of those functions has it.
#define __OX_RARE_FLOAT16(...)
#endif

// `__n` is the type's name inside function names.
#define __OX_FLOAT16(__T, __T2, __n, __exponent, __fraction) \
    struct __T##_raw { unsigned short x; }; \
    struct __T { \
        unsigned short __x; \
        __T() = default; \
        constexpr __T(__T##_raw __raw) : __x(__raw.x) {} \
        template <class __A, class = typename __ox_real<__A>::__type> \
        __T(__A __v) : __x(__ox_format<__exponent, __fraction>::__encode(__v)) {} \
        operator __T##_raw() const { return {__x}; } \
        operator float() const { return __ox_format<__exponent, __fraction>::__decode(__x); } \
    }; \
    struct alignas(4) __T2 { \
        __T x, y; \
        __T2() = default; \
        constexpr __T2(const __T& __a, const __T& __b) : x(__a), y(__b) {} \
    }; \
    inline bool __hisnan(__T __a) { return isnan(float(__a)); } \
    inline int __hisinf(__T __a) { return isinf(float(__a)) ? (float(__a) < 0 ? -1 : 1) : 0; } \
    __OX_ARITHMETIC(__T, __T2, +, add) __OX_ARITHMETIC(__T, __T2, -, sub) \
    __OX_ARITHMETIC(__T, __T2, *, mul) __OX_ARITHMETIC(__T, __T2, /, div) \
    __OX_COMPARISON(__T, ==, eq) __OX_COMPARISON(__T, !=, ne) __OX_COMPARISON(__T, <, lt) \
    __OX_COMPARISON(__T, <=, le) __OX_COMPARISON(__T, >, gt) __OX_COMPARISON(__T, >=, ge) \
    __OX_FUNCTION(__T, __T2, __hneg, __hneg2, -__x) __OX_FUNCTION(__T, __T2, __habs, __habs2, fabs(__x)) \
    __OX_FUNCTION(__T, __T2, hrcp, h2rcp, 1 / __x) \
    __OX_NAMED(__T, __T2, sqrt) __OX_NAMED(__T, __T2, rsqrt) __OX_NAMED(__T, __T2, exp) \
    __OX_NAMED(__T, __T2, exp2) __OX_NAMED(__T, __T2, exp10) __OX_NAMED(__T, __T2, log) \
    __OX_NAMED(__T, __T2, log2) __OX_NAMED(__T, __T2, log10) __OX_NAMED(__T, __T2, sin) \
    __OX_NAMED(__T, __T2, cos) __OX_NAMED(__T, __T2, tanh) __OX_NAMED(__T, __T2, floor) \
    __OX_NAMED(__T, __T2, ceil) __OX_NAMED(__T, __T2, trunc) __OX_NAMED(__T, __T2, rint) \
    __OX_EXTREME(__T, __T2, min) __OX_EXTREME(__T, __T2, max) \
    inline __T operator-(const __T& __a) { return __hneg(__a); } \
    inline __T2 operator-(const __T2& __a) { return __hneg2(__a); } \
    inline __T2 __h2div(__T2 __a, __T2 __b) { return __a / __b; } \
    inline __T __hfma(__T __a, __T __b, __T __c) { return double(float(__a)) * float(__b) + float(__c); } \
    inline __T2 __hfma2(__T2 __a, __T2 __b, __T2 __c) { \
        return {__hfma(__a.x, __b.x, __c.x), __hfma(__a.y, __b.y, __c.y)}; \
    } \
    inline __T __float2##__n(float __x) { return __x; } \
    inline __T __float2##__n##_rn(float __x) { return __x; } \
    inline __T __double2##__n(double __x) { return __x; } \
    inline __T __int2##__n##_rn(int __x) { return __x; } \
    inline __T __uint2##__n##_rn(unsigned __x) { return __x; } \
    inline float __##__n##2float(__T __a) { return __a; } \
    __OX_TO_INTEGER(__##__n##2int, __T, int) __OX_TO_INTEGER(__##__n##2uint, __T, unsigned) \
    __OX_AS(__##__n##_as_ushort, unsigned short, __T) __OX_AS(__ushort_as_##__n, __T, unsigned short) \
    __OX_AS(__##__n##_as_short, short, __T) __OX_AS(__short_as_##__n, __T, short) \
    inline __T2 make_##__n##2(__T __a, __T __b) { return {__a, __b}; } \
    inline __T2 __halves2##__n##2(__T __a, __T __b) { return {__a, __b}; } \
    inline __T2 __##__n##2##__n##2(__T __a) { return {__a, __a}; } \
    inline __T2 __float2##__n##2_rn(float __x) { return {__x, __x}; } \
    inline __T2 __floats2##__n##2_rn(float __x, float __y) { return {__x, __y}; } \
    inline __T2 __float22##__n##2_rn(float2 __v) { return {__v.x, __v.y}; } \
    inline float2 __##__n##22float2(__T2 __a) { return {__a.x, __a.y}; } \
    inline __T __low2##__n(__T2 __a) { return __a.x; } \
    inline __T __high2##__n(__T2 __a) { return __a.y; } \
    inline float __low2float(__T2 __a) { return __a.x; } \
    inline float __high2float(__T2 __a) { return __a.y; } \
    __OX_ATOMIC(atomicAdd, __T, __old + __v) __OX_ATOMIC(atomicAdd, __T2, __old + __v) \
    __OX_RARE_FLOAT16(__T, __T2, __n)
