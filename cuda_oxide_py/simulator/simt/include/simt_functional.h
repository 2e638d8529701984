// The function objects of <cuda/std/functional> and <cuda/functional>.
#pragma once
#include "simt_type_traits.h"

// With `void` for its type, one takes any two arguments.
#define __OX_FUNCTOR(__name, __R, ...) \
    template <class __T = void> struct __name { \
        constexpr __R operator()(const __T& __a, const __T& __b) const { return __VA_ARGS__; } \
    }; \
    template <> struct __name<void> { \
        template <class __A, class __B> constexpr auto operator()(const __A& __a, const __B& __b) const \
            -> ::cuda::std::decay_t<decltype(__VA_ARGS__)> { return __VA_ARGS__; } \
    };

namespace cuda {
namespace std {
__OX_FUNCTOR(plus, __T, __a + __b) __OX_FUNCTOR(minus, __T, __a - __b)
__OX_FUNCTOR(multiplies, __T, __a * __b) __OX_FUNCTOR(divides, __T, __a / __b)
__OX_FUNCTOR(bit_and, __T, __a & __b) __OX_FUNCTOR(bit_or, __T, __a | __b) __OX_FUNCTOR(bit_xor, __T, __a ^ __b)
__OX_FUNCTOR(logical_and, bool, __a && __b) __OX_FUNCTOR(logical_or, bool, __a || __b)
__OX_FUNCTOR(equal_to, bool, __a == __b) __OX_FUNCTOR(not_equal_to, bool, __a != __b)
__OX_FUNCTOR(less, bool, __a < __b) __OX_FUNCTOR(less_equal, bool, __a <= __b)
__OX_FUNCTOR(greater, bool, __a > __b) __OX_FUNCTOR(greater_equal, bool, __a >= __b)
}  // namespace std

// As fmin and fmax do, these pass over a NaN.
template <class __T> constexpr bool __ox_is_nan(const __T&) { return false; }
constexpr bool __ox_is_nan(float __x) { return __x != __x; }
constexpr bool __ox_is_nan(double __x) { return __x != __x; }
__OX_FUNCTOR(minimum, __T, __a < __b || __ox_is_nan(__b) ? __a : __b)
__OX_FUNCTOR(maximum, __T, __a < __b || __ox_is_nan(__a) ? __b : __a)
}  // namespace cuda
