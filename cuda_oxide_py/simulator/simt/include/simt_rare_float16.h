// The rarer functions of half and bfloat16. simt_float16.h expands this macro for each type.
#pragma once

#define __OX_RARE_TEST(__T, __T2, __name) \
    inline __T2 __h##__name##2(__T2 __a, __T2 __b) { return {__h##__name(__a.x, __b.x), __h##__name(__a.y, __b.y)}; } \
    inline bool __hb##__name##2(__T2 __a, __T2 __b) { return __h##__name(__a.x, __b.x) && __h##__name(__a.y, __b.y); }
// An unordered comparison is the negation of its `__opposite`, and so true of a NaN.
#define __OX_RARE_COMPARISON(__T, __T2, __name, __opposite) \
    inline bool __h##__name##u(__T __a, __T __b) { return !__h##__opposite(__a, __b); } \
    __OX_RARE_TEST(__T, __T2, __name) __OX_RARE_TEST(__T, __T2, __name##u)

#define __OX_RARE_OF_TWO(__T, __T2, __name, __suffix, ...) \
    inline __T __name##__suffix(__T __a, __T __b) { return __VA_ARGS__; } \
    inline __T2 __name##2##__suffix(__T2 __a, __T2 __b) { return {__name##__suffix(__a.x, __b.x), __name##__suffix(__a.y, __b.y)}; }
#define __OX_RARE_ARITHMETIC(__T, __T2, __name) \
    __OX_RARE_OF_TWO(__T, __T2, __name, _rn, __name(__a, __b)) \
    __OX_RARE_OF_TWO(__T, __T2, __name, _sat, __saturatef(__name(__a, __b)))
#define __OX_RARE_EXTREME(__T, __T2, __name) \
    __OX_RARE_OF_TWO(__T, __T2, __name, _nan, __hisnan(__a) || __hisnan(__b) ? __a + __b : __name(__a, __b))
#define __OX_RARE_FMA(__T, __T2, __suffix, ...) \
    inline __T __hfma##__suffix(__T __a, __T __b, __T __c) { float __x = __hfma(__a, __b, __c); return __VA_ARGS__; } \
    inline __T2 __hfma2##__suffix(__T2 __a, __T2 __b, __T2 __c) { \
        return {__hfma##__suffix(__a.x, __b.x, __c.x), __hfma##__suffix(__a.y, __b.y, __c.y)}; \
    }
#define __OX_RARE_INTEGER(__T, __n, __short, __I) \
    __OX_DIRECTED_CONVERSION(__##__short##2##__n, __T, __I) __OX_TO_INTEGER(__##__n##2##__short, __T, __I) \
    inline __T __##__short##2##__n##_rn(__I __x) { return __x; }

#define __OX_RARE_FLOAT16(__T, __T2, __n) \
    __OX_RARE_COMPARISON(__T, __T2, eq, ne) __OX_RARE_COMPARISON(__T, __T2, ne, eq) \
    __OX_RARE_COMPARISON(__T, __T2, lt, ge) __OX_RARE_COMPARISON(__T, __T2, ge, lt) \
    __OX_RARE_COMPARISON(__T, __T2, gt, le) __OX_RARE_COMPARISON(__T, __T2, le, gt) \
    __OX_RARE_ARITHMETIC(__T, __T2, __hadd) __OX_RARE_ARITHMETIC(__T, __T2, __hsub) __OX_RARE_ARITHMETIC(__T, __T2, __hmul) \
    __OX_RARE_EXTREME(__T, __T2, __hmin) __OX_RARE_EXTREME(__T, __T2, __hmax) \
    __OX_RARE_FMA(__T, __T2, _sat, __saturatef(__x)) __OX_RARE_FMA(__T, __T2, _relu, __x <= 0 ? 0 : __x) \
    __OX_DIRECTED_CONVERSION(__float2##__n, __T, float) \
    __OX_DIRECTED_CONVERSION(__int2##__n, __T, int) __OX_DIRECTED_CONVERSION(__uint2##__n, __T, unsigned) \
    __OX_RARE_INTEGER(__T, __n, short, short) __OX_RARE_INTEGER(__T, __n, ushort, unsigned short) \
    __OX_RARE_INTEGER(__T, __n, ll, long long) __OX_RARE_INTEGER(__T, __n, ull, unsigned long long) \
    inline __T2 __hisnan2(__T2 __a) { return {__hisnan(__a.x), __hisnan(__a.y)}; } \
    inline __T2 __hcmadd(__T2 __a, __T2 __b, __T2 __c) { \
        return {__hfma(-__a.y, __b.y, __hfma(__a.x, __b.x, __c.x)), __hfma(__a.y, __b.x, __hfma(__a.x, __b.y, __c.y))}; \
    } \
    inline __T2 __lows2##__n##2(__T2 __a, __T2 __b) { return {__a.x, __b.x}; } \
    inline __T2 __highs2##__n##2(__T2 __a, __T2 __b) { return {__a.y, __b.y}; } \
    inline __T2 __low2##__n##2(__T2 __a) { return {__a.x, __a.x}; } \
    inline __T2 __high2##__n##2(__T2 __a) { return {__a.y, __a.y}; } \
    inline __T2 __lowhigh2highlow(__T2 __a) { return {__a.y, __a.x}; }
