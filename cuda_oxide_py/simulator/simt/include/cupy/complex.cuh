// CuPy's complex<T>.
#pragma once

namespace thrust {

template <class __T> struct alignas(2 * sizeof(__T)) complex {
    typedef __T value_type;
    __T __re, __im;

    complex() = default;
    constexpr complex(__T __r, __T __i = 0) : __re(__r), __im(__i) {}
    template <class __U> constexpr complex(const complex<__U>& __z) : __re(__z.__re), __im(__z.__im) {}
    constexpr __T real() const { return __re; }
    constexpr __T imag() const { return __im; }
    void real(__T __r) { __re = __r; }
    void imag(__T __i) { __im = __i; }
    complex& operator+=(complex __z) { return *this = *this + __z; }
    complex& operator-=(complex __z) { return *this = *this - __z; }
    complex& operator*=(complex __z) { return *this = *this * __z; }
    complex& operator/=(complex __z) { return *this = *this / __z; }
};

#define __OX_Z const complex<__T>&
#define __OX_OPERATOR(__R, __op, ...) \
    template <class __T> inline __R operator __op(__OX_Z __a, __OX_Z __b) { return __VA_ARGS__; } \
    template <class __T> inline __R operator __op(__OX_Z __a, const __T& __b) \
        { return __a __op complex<__T>(__b); } \
    template <class __T> inline __R operator __op(const __T& __a, __OX_Z __b) \
        { return complex<__T>(__a) __op __b; }
#define __OX_OF_COMPLEX(__R, __name, ...) template <class __T> inline __R __name(__OX_Z __z) { return __VA_ARGS__; }

// The host's C library has the hard ones, under C's complex types.
inline __complex__ double __ox_c(complex<double> __z) { return __ox_bits<__complex__ double>(__z); }
inline complex<double> __ox_cxx(__complex__ double __z) { return {__real__ __z, __imag__ __z}; }
#define __OX_FROM_C(__name) __OX_OF_COMPLEX(complex<__T>, __name, __ox_cxx(__builtin_c##__name(__ox_c(__z))))

__OX_OPERATOR(complex<__T>, +, {__a.__re + __b.__re, __a.__im + __b.__im})
__OX_OPERATOR(complex<__T>, -, {__a.__re - __b.__re, __a.__im - __b.__im})
__OX_OPERATOR(complex<__T>, *, {__a.__re * __b.__re - __a.__im * __b.__im, __a.__re * __b.__im + __a.__im * __b.__re})
__OX_OPERATOR(complex<__T>, /, __ox_cxx(__ox_c(__a) / __ox_c(__b)))
__OX_OPERATOR(bool, ==, __a.__re == __b.__re && __a.__im == __b.__im)
__OX_OPERATOR(bool, !=, !(__a == __b))
// The order is NumPy's: by the real parts, and then by the imaginary ones.
__OX_OPERATOR(bool, <, __a.__re == __b.__re ? __a.__im < __b.__im : __a.__re < __b.__re)
__OX_OPERATOR(bool, <=, __a.__re == __b.__re ? __a.__im <= __b.__im : __a.__re < __b.__re)
__OX_OPERATOR(bool, >, __b < __a)
__OX_OPERATOR(bool, >=, __b <= __a)
__OX_OF_COMPLEX(complex<__T>, operator+, __z)
__OX_OF_COMPLEX(complex<__T>, operator-, {-__z.__re, -__z.__im})
__OX_OF_COMPLEX(complex<__T>, conj, {__z.__re, -__z.__im})
__OX_OF_COMPLEX(__T, real, __z.__re)
__OX_OF_COMPLEX(__T, imag, __z.__im)
__OX_OF_COMPLEX(__T, abs, ::hypot(__z.__re, __z.__im))
__OX_OF_COMPLEX(__T, arg, ::atan2(__z.__im, __z.__re))
__OX_OF_COMPLEX(__T, norm, __z.__re * __z.__re + __z.__im * __z.__im)
__OX_OF_COMPLEX(bool, isnan, ::isnan(__z.__re) || ::isnan(__z.__im))
__OX_OF_COMPLEX(bool, isinf, ::isinf(__z.__re) || ::isinf(__z.__im))
__OX_OF_COMPLEX(bool, isfinite, ::isfinite(__z.__re) && ::isfinite(__z.__im))
__OX_FROM_C(exp) __OX_FROM_C(log) __OX_FROM_C(sqrt) __OX_FROM_C(sin) __OX_FROM_C(cos) __OX_FROM_C(tan)
__OX_FROM_C(sinh) __OX_FROM_C(cosh) __OX_FROM_C(tanh) __OX_FROM_C(asin) __OX_FROM_C(acos)
__OX_FROM_C(atan) __OX_FROM_C(asinh) __OX_FROM_C(acosh) __OX_FROM_C(atanh)
template <class __T, class __U> inline complex<__T> pow(__OX_Z __z, const __U& __power) {
    return __ox_cxx(__builtin_cpow(__ox_c(__z), __ox_c(__power)));
}
template <class __T> inline complex<__T> pow(const __T& __x, __OX_Z __power) { return pow(complex<__T>(__x), __power); }
template <class __T> inline complex<__T> pow(__OX_Z __z, __OX_Z __power) { return pow<__T, complex<__T> >(__z, __power); }
__OX_FROM_C(proj)
__OX_OF_COMPLEX(complex<__T>, log2, log(__z) / ::log(__T(2)))
__OX_OF_COMPLEX(complex<__T>, log10, log(__z) / ::log(__T(10)))
__OX_OF_COMPLEX(complex<__T>, log1p, log(__z + __T(1)))
__OX_OF_COMPLEX(complex<__T>, expm1, exp(__z) - __T(1))
__OX_OF_COMPLEX(complex<__T>, rint, {::rint(__z.__re), ::rint(__z.__im)})
// Like fmin and fmax, these pass over a NaN.
template <class __T> inline complex<__T> min(complex<__T> __a, complex<__T> __b) {
    return !isnan(__a) && (isnan(__b) || __a < __b) ? __a : __b;
}
template <class __T> inline complex<__T> max(complex<__T> __a, complex<__T> __b) {
    return !isnan(__a) && (isnan(__b) || __a >= __b) ? __a : __b;
}
template <class __T> inline complex<__T> polar(const __T& __r, const __T& __angle = 0) {
    return {__r * ::cos(__angle), __r * ::sin(__angle)};
}

}  // namespace thrust

using thrust::complex;
using thrust::conj;
using thrust::real;
using thrust::imag;
using thrust::arg;
using thrust::min;
using thrust::max;
