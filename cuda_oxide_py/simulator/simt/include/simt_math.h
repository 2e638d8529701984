// CUDA's math functions and arithmetic intrinsics, on the host's C library.
#pragma once

// `__type` exists only for built-in numbers, which keeps the templates here from other types.
template <class __A, class __B = __A, class __C = __A,
          bool = __is_class(__A) || __is_class(__B) || __is_class(__C)>
struct __ox_real {};
template <class __A, class __B, class __C> struct __ox_real<__A, __B, __C, false> {
    template <class __T> static double __promote(__T);
    static float __promote(float);
    typedef decltype(__promote(__A()) + __promote(__B()) + __promote(__C())) __type;
};

#define __OX_OVERLOADS_1(__R, __name) \
    inline __R __name(float __x) { return __name##f(__x); } \
    template <class __A, class = typename __ox_real<__A>::__type> \
    inline auto __name(__A __x) -> decltype(__name(0.0)) { return __name(double(__x)); }
#define __OX_MATH_1(__name) \
    extern "C" double __name(double) noexcept; \
    extern "C" float __name##f(float) noexcept; \
    __OX_OVERLOADS_1(float, __name)
#define __OX_ROUND_TO(__R, __name) \
    extern "C" __R __name(double) noexcept; \
    extern "C" __R __name##f(float) noexcept; \
    __OX_OVERLOADS_1(__R, __name)
#define __OX_DERIVED(__name, __result) \
    inline double __name(double __x) { return __result; } \
    inline float __name##f(float __x) { return __name(double(__x)); } \
    __OX_OVERLOADS_1(float, __name)
#define __OX_MATH_2(__name) \
    extern "C" double __name(double, double) noexcept; \
    extern "C" float __name##f(float, float) noexcept; \
    inline float __name(float __x, float __y) { return __name##f(__x, __y); } \
    template <class __A, class __B, class __R = typename __ox_real<__A, __B>::__type> \
    inline __R __name(__A __x, __B __y) { return __name(__R(__x), __R(__y)); }
#define __OX_MATH_WITH(__name, __Double, __Float) \
    extern "C" double __name(double, __Double) noexcept; \
    extern "C" float __name##f(float, __Float) noexcept; \
    inline float __name(float __x, __Float __y) { return __name##f(__x, __y); }

__OX_MATH_1(sin) __OX_MATH_1(cos) __OX_MATH_1(tan) __OX_MATH_1(asin) __OX_MATH_1(acos)
__OX_MATH_1(atan) __OX_MATH_1(sinh) __OX_MATH_1(cosh) __OX_MATH_1(tanh) __OX_MATH_1(asinh)
__OX_MATH_1(acosh) __OX_MATH_1(atanh) __OX_MATH_1(exp) __OX_MATH_1(exp2) __OX_MATH_1(exp10)
__OX_MATH_1(expm1) __OX_MATH_1(log) __OX_MATH_1(log2) __OX_MATH_1(log10) __OX_MATH_1(log1p)
__OX_MATH_1(logb) __OX_MATH_1(sqrt) __OX_MATH_1(cbrt) __OX_MATH_1(erf) __OX_MATH_1(erfc)
__OX_MATH_1(tgamma) __OX_MATH_1(lgamma) __OX_MATH_1(fabs) __OX_MATH_1(floor) __OX_MATH_1(ceil)
__OX_MATH_1(trunc) __OX_MATH_1(round) __OX_MATH_1(rint) __OX_MATH_1(nearbyint)
__OX_MATH_1(j0) __OX_MATH_1(j1) __OX_MATH_1(y0) __OX_MATH_1(y1)
__OX_ROUND_TO(long, lrint) __OX_ROUND_TO(long, lround) __OX_ROUND_TO(int, ilogb)
__OX_ROUND_TO(long long, llrint) __OX_ROUND_TO(long long, llround)
__OX_MATH_2(pow) __OX_MATH_2(atan2) __OX_MATH_2(hypot) __OX_MATH_2(fmod) __OX_MATH_2(remainder)
__OX_MATH_2(fmin) __OX_MATH_2(fmax) __OX_MATH_2(fdim) __OX_MATH_2(copysign) __OX_MATH_2(nextafter)
__OX_MATH_WITH(ldexp, int, int) __OX_MATH_WITH(scalbn, int, int)
__OX_MATH_WITH(frexp, int*, int*) __OX_MATH_WITH(modf, double*, float*)
__OX_DERIVED(rsqrt, 1 / sqrt(__x)) __OX_DERIVED(rcbrt, 1 / cbrt(__x))
__OX_DERIVED(normcdf, erfc(-__x / sqrt(2.0)) / 2)
// Reducing to the nearest integer is exact, and keeps the precision beside each zero.
__OX_DERIVED(sinpi, __x == rint(__x) ? __x * 0 : sin((__x - rint(__x)) * 3.141592653589793) * (fmod(rint(__x), 2.0) ? -1 : 1))
__OX_DERIVED(cospi, sinpi(0.5 - fabs(remainder(__x, 2.0))))

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
extern "C" double nan(const char*) noexcept;
extern "C" float nanf(const char*) noexcept;
inline float fma(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
template <class __A, class __B, class __C, class __R = typename __ox_real<__A, __B, __C>::__type>
inline __R fma(__A __x, __B __y, __C __z) { return fma(__R(__x), __R(__y), __R(__z)); }
inline float pow(float __x, int __n) { return powf(__x, __n); }

#define __OX_PER_FLOAT(__T, __f) \
    inline bool isnan(__T __x) { return __x != __x; } \
    inline bool isinf(__T __x) { return __builtin_isinf(__x); } \
    inline bool isfinite(__T __x) { return __builtin_isfinite(__x); } \
    inline bool signbit(__T __x) { return __builtin_signbit(__x); } \
    inline __T abs(__T __x) { return fabs(__x); } \
    inline __T min(__T __x, __T __y) { return fmin(__x, __y); } \
    inline __T max(__T __x, __T __y) { return fmax(__x, __y); } \
    inline __T rhypot##__f(__T __x, __T __y) { return 1 / hypot(__x, __y); } \
    inline __T norm3d##__f(__T __x, __T __y, __T __z) { return hypot(hypot(__x, __y), __z); } \
    inline __T rnorm3d##__f(__T __x, __T __y, __T __z) { return 1 / norm3d##__f(__x, __y, __z); } \
    inline void sincos##__f(__T __x, __T* __s, __T* __c) { *__s = sin(__x), *__c = cos(__x); } \
    inline void sincospi##__f(__T __x, __T* __s, __T* __c) { *__s = sinpi(__x), *__c = cospi(__x); }
__OX_PER_FLOAT(float, f) __OX_PER_FLOAT(double, )
inline void sincos(float __x, float* __s, float* __c) { sincosf(__x, __s, __c); }
inline void sincospi(float __x, float* __s, float* __c) { sincospif(__x, __s, __c); }
inline double min(float __x, double __y) { return fmin(__x, __y); }
inline double min(double __x, float __y) { return fmin(__x, __y); }
inline double max(float __x, double __y) { return fmax(__x, __y); }
inline double max(double __x, float __y) { return fmax(__x, __y); }

#define __OX_MIN_MAX(__R, __A, __B) \
    inline __R min(__A __x, __B __y) { return (__R)__x < (__R)__y ? __x : __y; } \
    inline __R max(__A __x, __B __y) { return (__R)__x > (__R)__y ? __x : __y; }
#define __OX_PER_INTEGER(__T) \
    inline __T abs(__T __x) { return __x < 0 ? -__x : __x; } \
    __OX_MIN_MAX(__T, __T, __T) __OX_MIN_MAX(unsigned __T, unsigned __T, unsigned __T) \
    __OX_MIN_MAX(unsigned __T, __T, unsigned __T) __OX_MIN_MAX(unsigned __T, unsigned __T, __T)
__OX_PER_INTEGER(int) __OX_PER_INTEGER(long) __OX_PER_INTEGER(long long)
inline long labs(long __x) { return abs(__x); }
inline long long llabs(long long __x) { return abs(__x); }
inline unsigned umin(unsigned __x, unsigned __y) { return min(__x, __y); }
inline unsigned umax(unsigned __x, unsigned __y) { return max(__x, __y); }

// Fast and explicitly rounded forms

#define __OX_FAST(__name) inline float __##__name(float __x) { return __name(__x); }
__OX_FAST(expf) __OX_FAST(exp10f) __OX_FAST(logf) __OX_FAST(log2f) __OX_FAST(log10f)
__OX_FAST(sinf) __OX_FAST(cosf) __OX_FAST(tanf) __OX_FAST(tanhf)
inline float __powf(float __x, float __y) { return powf(__x, __y); }
inline void __sincosf(float __x, float* __s, float* __c) { sincosf(__x, __s, __c); }
inline float __fdividef(float __x, float __y) { return __x / __y; }
inline float fdividef(float __x, float __y) { return __x / __y; }
inline float __saturatef(float __x) { return fminf(fmaxf(__x, 0), 1); }
inline float __frsqrt_rn(float __x) { return rsqrtf(__x); }
inline float __fmaf_rn(float __x, float __y, float __z) { return fmaf(__x, __y, __z); }
inline double __fma_rn(double __x, double __y, double __z) { return fma(__x, __y, __z); }
#define __OX_NEAREST(__T, __prefix) \
    inline __T __prefix##add_rn(__T __x, __T __y) { return __x + __y; } \
    inline __T __prefix##sub_rn(__T __x, __T __y) { return __x - __y; } \
    inline __T __prefix##mul_rn(__T __x, __T __y) { return __x * __y; } \
    inline __T __prefix##div_rn(__T __x, __T __y) { return __x / __y; } \
    inline __T __prefix##rcp_rn(__T __x) { return 1 / __x; } \
    inline __T __prefix##sqrt_rn(__T __x) { return sqrt(__x); }
__OX_NEAREST(float, __f) __OX_NEAREST(double, __d)

// Conversions

template <class __I> inline __I __ox_saturate(double __x) {
    constexpr __I __most = __I(-1) > 0 ? __I(-1) : __I(~0ull >> (65 - 8 * sizeof(__I)));
    return __x != __x ? 0 : __x >= double(__most) ? __most : __x <= double(__I(~__most)) ? ~__most : __I(__x);
}
template <class __I, class __From> inline __I __ox_to_integer(double __x) {
    bool __is_wide = sizeof(__I) == 8 || sizeof(__From) == 8;  // Then NaN gives the top bit alone.
    return __x != __x && __is_wide ? __I(1ull << (8 * sizeof(__I) - 1)) : __ox_saturate<__I>(__x);
}
#define __OX_TO_INTEGER(__name, __From, __I) \
    inline __I __name##_rn(__From __x) { return __ox_to_integer<__I, __From>(rint(double(__x))); } \
    inline __I __name##_rz(__From __x) { return __ox_to_integer<__I, __From>(double(__x)); } \
    inline __I __name##_rd(__From __x) { return __ox_to_integer<__I, __From>(floor(double(__x))); } \
    inline __I __name##_ru(__From __x) { return __ox_to_integer<__I, __From>(ceil(double(__x))); }
#define __OX_CONVERT(__short, __I) \
    __OX_TO_INTEGER(__float2##__short, float, __I) __OX_TO_INTEGER(__double2##__short, double, __I) \
    inline float __##__short##2float_rn(__I __x) { return __x; } \
    inline double __##__short##2double_rn(__I __x) { return __x; }
__OX_CONVERT(int, int) __OX_CONVERT(uint, unsigned)
__OX_CONVERT(ll, long long) __OX_CONVERT(ull, unsigned long long)
inline float __double2float_rn(double __x) { return __x; }

#define __OX_AS(__name, __To, __From) inline __To __name(__From __x) { return __ox_bits<__To>(__x); }
__OX_AS(__float_as_int, int, float) __OX_AS(__int_as_float, float, int)
__OX_AS(__float_as_uint, unsigned, float) __OX_AS(__uint_as_float, float, unsigned)
__OX_AS(__double_as_longlong, long long, double) __OX_AS(__longlong_as_double, double, long long)
inline int __double2hiint(double __x) { return __double_as_longlong(__x) >> 32; }
inline int __double2loint(double __x) { return __double_as_longlong(__x); }
inline unsigned long long __ox_join(unsigned __hi, unsigned __lo) { return (0ull + __hi) << 32 | __lo; }
inline double __hiloint2double(int __hi, int __lo) { return __longlong_as_double(__ox_join(__hi, __lo)); }

// Integers

inline int __popc(unsigned __x) { return __builtin_popcount(__x); }
inline int __popcll(unsigned long long __x) { return __builtin_popcountll(__x); }
inline int __clz(int __x) { return __x ? __builtin_clz(__x) : 32; }
inline int __clzll(long long __x) { return __x ? __builtin_clzll(__x) : 64; }
inline int __ffs(int __x) { return __builtin_ffs(__x); }
inline int __ffsll(long long __x) { return __builtin_ffsll(__x); }
inline unsigned long long __brevll(unsigned long long __x) {
    unsigned long long __reversed = 0;
    for (int __i = 0; __i < 64; __i++) __reversed = __reversed << 1 | (__x >> __i & 1);
    return __reversed;
}
inline unsigned __brev(unsigned __x) { return __brevll(__x) >> 32; }
inline int __hadd(int __x, int __y) { return (0ll + __x + __y) >> 1; }
inline int __mul24(int __x, int __y) { return (__x << 8 >> 8) * (__y << 8 >> 8); }
inline unsigned __umul24(unsigned __x, unsigned __y) { return (__x & 0xFFFFFF) * (__y & 0xFFFFFF); }
inline int __mulhi(int __x, int __y) { return (0ll + __x) * __y >> 32; }
inline unsigned __umulhi(unsigned __x, unsigned __y) { return (0ull + __x) * __y >> 32; }
inline long long __mul64hi(long long __x, long long __y) { return __int128_t(__x) * __y >> 64; }
inline unsigned long long __umul64hi(unsigned long long __x, unsigned long long __y) {
    return __uint128_t(__x) * __y >> 64;
}
inline unsigned __sad(int __x, int __y, unsigned __z) { return max(__x, __y) - min(__x, __y) + __z; }
inline unsigned __usad(unsigned __x, unsigned __y, unsigned __z) { return max(__x, __y) - min(__x, __y) + __z; }
inline unsigned __funnelshift_l(unsigned __lo, unsigned __hi, unsigned __by) {
    return __ox_join(__hi, __lo) << __by % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned __lo, unsigned __hi, unsigned __by) {
    return __ox_join(__hi, __lo) >> __by % 32;
}
inline unsigned __byte_perm(unsigned __lo, unsigned __hi, unsigned __picks) {
    unsigned __result = 0;
    for (int __i = 0; __i < 4; __i++)
        __result |= (__ox_join(__hi, __lo) >> 8 * (__picks >> 4 * __i & 7) & 0xFF) << 8 * __i;
    return __result;
}
