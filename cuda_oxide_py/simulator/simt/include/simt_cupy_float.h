// What CuPy's float16 and bfloat16 have in common. Both store 16 bits and compute as floats.
#pragma once
#include "cupy/carray.cuh"

// The neighbour of `__x` on the side of `__y`. Magnitudes are ordered as their bits are.
template <class __T> inline __T __ox_next_after(__T __x, __T __y) {
    if (!(__x < __y || __x > __y)) return __x == __y ? __x : __T(__builtin_nanf(""));
    if (__x == 0) return __T::from_bits(__y < 0 ? 0x8001 : 1);
    return __T::from_bits(__x.to_bits() + ((__x < __y) == (__x > 0) ? 1 : -1));
}

#define __OX_ASSIGNING(__T, __op) \
    template <class __A> __T& operator __op##=(const __A& __v) { return *this = *this __op __v; }
#define __OX_OF_TWO(__T, __name) inline __T __name(__T __x, __T __y) { return __name(float(__x), float(__y)); }
// `__minus` is what `isinf` gives for negative infinity.
#define __OX_CUPY_FLOAT(__T, __Stored, __minus) \
    class __T { \
        __Stored __value; \
    public: \
        __T() = default; \
        __T(float __v) : __value(__v) {} \
        template <class __A> explicit __T(const __A& __v) : __value(double(__v)) {} \
        explicit __T(const __Stored##_raw& __raw) : __value(__raw) {} \
        template <class __A> __T& operator=(const __A& __v) { return *this = __T(__v); } \
        operator float() const { return __value; } \
        __OX_ASSIGNING(__T, +) __OX_ASSIGNING(__T, -) __OX_ASSIGNING(__T, *) __OX_ASSIGNING(__T, /) \
        unsigned short to_bits() const { return __value.__x; } \
        static __T from_bits(unsigned short __bits) { return __T(__Stored##_raw{__bits}); } \
        int iszero() const { return float(*this) == 0; } \
        int isnan() const { return ::isnan(float(*this)); } \
        int isinf() const { return !::isinf(float(*this)) ? 0 : signbit() ? __minus : 1; } \
        int isfinite() const { return ::isfinite(float(*this)); } \
        int signbit() const { return to_bits() >> 15; } \
    }; \
    inline int iszero(__T __x) { return __x.iszero(); } \
    inline int isnan(__T __x) { return __x.isnan(); } \
    inline int isinf(__T __x) { return __x.isinf(); } \
    inline int isfinite(__T __x) { return __x.isfinite(); } \
    inline int signbit(__T __x) { return __x.signbit(); } \
    __OX_OF_TWO(__T, min) __OX_OF_TWO(__T, max) __OX_OF_TWO(__T, fmin) __OX_OF_TWO(__T, fmax)
