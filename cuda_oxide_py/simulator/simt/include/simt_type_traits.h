// The common part of <cuda/std/type_traits>, mostly on the compiler's own built-in tests.
#pragma once

namespace cuda { namespace std {

using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;

template <class __T, __T __v> struct integral_constant {
    static constexpr __T value = __v;
    typedef __T value_type;
    typedef integral_constant type;
    constexpr operator __T() const { return __v; }
    constexpr __T operator()() const { return __v; }
};
template <class __T, __T __v> constexpr __T integral_constant<__T, __v>::value;
template <bool __v> using bool_constant = integral_constant<bool, __v>;
typedef bool_constant<true> true_type;
typedef bool_constant<false> false_type;

template <class __T> struct type_identity { typedef __T type; };
template <class...> using void_t = void;
template <bool, class = void> struct enable_if {};
template <class __T> struct enable_if<true, __T> : type_identity<__T> {};
template <bool, class __T, class> struct conditional : type_identity<__T> {};
template <class __T, class __U> struct conditional<false, __T, __U> : type_identity<__U> {};
template <bool __v, class __T = void> using enable_if_t = typename enable_if<__v, __T>::type;
template <bool __v, class __T, class __U> using conditional_t = typename conditional<__v, __T, __U>::type;
template <class __T> __T&& declval() noexcept;

// Changes of a type

#define __OX_CHANGE(__name, ...) \
    template <class __T> struct __name : type_identity<__VA_ARGS__> {}; \
    template <class __T> using __name##_t = typename __name<__T>::type;
#define __OX_STRIPS(__name, __pattern) template <class __T> struct __name<__pattern> : type_identity<__T> {};
__OX_CHANGE(remove_const, __T) __OX_STRIPS(remove_const, const __T)
__OX_CHANGE(remove_volatile, __T) __OX_STRIPS(remove_volatile, volatile __T)
__OX_CHANGE(remove_reference, __T) __OX_STRIPS(remove_reference, __T&) __OX_STRIPS(remove_reference, __T&&)
__OX_CHANGE(remove_extent, __T) __OX_STRIPS(remove_extent, __T[])
template <class __T, size_t __n> struct remove_extent<__T[__n]> : type_identity<__T> {};
__OX_CHANGE(remove_pointer, __T) __OX_STRIPS(remove_pointer, __T*) __OX_STRIPS(remove_pointer, __T* const)
__OX_STRIPS(remove_pointer, __T* volatile) __OX_STRIPS(remove_pointer, __T* const volatile)
__OX_CHANGE(remove_cv, remove_const_t<remove_volatile_t<__T> >)
__OX_CHANGE(remove_cvref, remove_cv_t<remove_reference_t<__T> >)
__OX_CHANGE(add_const, const __T) __OX_CHANGE(add_volatile, volatile __T) __OX_CHANGE(add_cv, const volatile __T)
__OX_CHANGE(add_pointer, remove_reference_t<__T>*) __OX_CHANGE(underlying_type, __underlying_type(__T))
template <class __T> type_identity<__T&> __ox_referred(int);
template <class __T> type_identity<__T> __ox_referred(...);
__OX_CHANGE(add_lvalue_reference, typename decltype(__ox_referred<__T>(0))::type)

// Questions about a type

#if __cplusplus >= 201402L
#define __OX_VALUE_OF(__name) template <class... __T> constexpr auto __name##_v = __name<__T...>::value;
#else
#define __OX_VALUE_OF(__name)
#endif
#define __OX_QUESTION(__name, ...) \
    template <class __T> struct __name : bool_constant<__VA_ARGS__> {}; __OX_VALUE_OF(__name)
#define __OX_DIFFERS(__change) !is_same<__T, __change##_t<__T> >::value
template <class __T, class __U> struct is_same : bool_constant<__is_same(__T, __U)> {};
template <class __T, class __U> struct is_base_of : bool_constant<__is_base_of(__T, __U)> {};
template <class __T> struct alignment_of : integral_constant<size_t, alignof(__T)> {};
__OX_VALUE_OF(is_same) __OX_VALUE_OF(is_base_of) __OX_VALUE_OF(alignment_of)

template <class __T, class... __Choices> struct __ox_one_of : false_type {};
template <class __T, class __First, class... __Rest> struct __ox_one_of<__T, __First, __Rest...>
    : bool_constant<__is_same(remove_cv_t<__T>, __First) || __ox_one_of<__T, __Rest...>::value> {};
__OX_QUESTION(is_void, __ox_one_of<__T, void>::value)
__OX_QUESTION(is_floating_point, __ox_one_of<__T, float, double, long double>::value)
__OX_QUESTION(is_unsigned, __ox_one_of<__T, bool, unsigned char, unsigned short, unsigned, unsigned long,
                                       unsigned long long, __uint128_t, char16_t, char32_t>::value)
__OX_QUESTION(is_signed, is_floating_point<__T>::value ||
    __ox_one_of<__T, char, signed char, short, int, long, long long, __int128_t, wchar_t>::value)
__OX_QUESTION(is_arithmetic, is_signed<__T>::value || is_unsigned<__T>::value)
__OX_QUESTION(is_integral, is_arithmetic<__T>::value && !is_floating_point<__T>::value)
__OX_QUESTION(is_const, __OX_DIFFERS(remove_const)) __OX_QUESTION(is_volatile, __OX_DIFFERS(remove_volatile))
__OX_QUESTION(is_pointer, __OX_DIFFERS(remove_pointer)) __OX_QUESTION(is_array, __OX_DIFFERS(remove_extent))
__OX_QUESTION(is_reference, __OX_DIFFERS(remove_reference))
__OX_QUESTION(is_lvalue_reference, is_reference<__T>::value && !__OX_DIFFERS(add_lvalue_reference))
__OX_QUESTION(is_rvalue_reference, is_reference<__T>::value && __OX_DIFFERS(add_lvalue_reference))
__OX_QUESTION(is_function, !is_const<const __T>::value && !is_reference<__T>::value)  // Only these ignore const.
__OX_QUESTION(is_enum, __is_enum(__T)) __OX_QUESTION(is_class, __is_class(__T))
__OX_QUESTION(is_union, __is_union(__T)) __OX_QUESTION(is_empty, __is_empty(__T))
__OX_QUESTION(is_trivially_copyable, __is_trivially_copyable(__T))
__OX_QUESTION(is_standard_layout, __is_standard_layout(__T))

template <class __T> void __ox_accepts(__T);
template <class __From, class __To, class = void>
struct __ox_converts : bool_constant<is_void<__From>::value && is_void<__To>::value> {};
template <class __From, class __To>
struct __ox_converts<__From, __To, decltype(__ox_accepts<__To>(declval<__From>()))> : bool_constant<!is_array<__To>::value> {};
template <class __From, class __To> struct is_convertible : __ox_converts<__From, __To> {};
__OX_VALUE_OF(is_convertible)

// Changes that depend on those questions

template <class __T, class __U = remove_reference_t<__T> > using __ox_decayed =
    conditional_t<is_array<__U>::value || is_function<__U>::value, remove_extent_t<__U>*, remove_cv_t<__U> >;
__OX_CHANGE(decay, __ox_decayed<__T>)

// The integer among `__1` to `__8` that has the size and the qualifiers of `__T`.
template <class __T, class __1, class __2, class __4, class __Long, class __8> struct __ox_sized {
    static_assert(is_integral<__T>::value || is_enum<__T>::value, "only an integer has a signed or unsigned form");
    typedef conditional_t<__ox_one_of<__T, long long, unsigned long long>::value, __8, __Long> __wide;
    typedef conditional_t<sizeof(__T) == 1, __1, conditional_t<sizeof(__T) == 2, __2,
            conditional_t<sizeof(__T) == 4, __4, __wide> > > __plain;
    typedef conditional_t<is_const<__T>::value, const __plain, __plain> __constant;
    typedef conditional_t<is_volatile<__T>::value, volatile __constant, __constant> type;
};
__OX_CHANGE(make_signed, typename __ox_sized<__T, signed char, short, int, long, long long>::type)
__OX_CHANGE(make_unsigned,
    typename __ox_sized<__T, unsigned char, unsigned short, unsigned, unsigned long, unsigned long long>::type)

template <class __T, class... __Rest> struct common_type : decay<__T> {};
template <class __T, class __U, class... __Rest> struct common_type<__T, __U, __Rest...>
    : common_type<decltype(true ? declval<__T>() : declval<__U>()), __Rest...> {};
template <class... __T> using common_type_t = typename common_type<__T...>::type;
template <class __F, class... __A>
struct invoke_result : type_identity<decltype(declval<__F>()(declval<__A>()...))> {};
template <class __F, class... __A> using invoke_result_t = typename invoke_result<__F, __A...>::type;
template <class> struct result_of;
template <class __F, class... __A> struct result_of<__F(__A...)> : invoke_result<__F, __A...> {};

} }  // namespace cuda::std
