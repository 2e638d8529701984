// The common part of <cuda/std/utility> and <cuda/std/tuple>.
#pragma once
#include "simt_type_traits.h"

// Structured bindings look for these two in `std`, and libcu++ has its own under the same names.
namespace std {
template <class> struct tuple_size;
template <size_t, class> struct tuple_element;
}

namespace cuda { namespace std {

template <class __T> constexpr remove_reference_t<__T>&& move(__T&& __v) {
    return static_cast<remove_reference_t<__T>&&>(__v);
}
template <class __T> constexpr __T&& forward(remove_reference_t<__T>& __v) { return static_cast<__T&&>(__v); }
template <class __T> inline void swap(__T& __a, __T& __b) {
    __T __kept = move(__a);
    __a = move(__b), __b = move(__kept);
}

template <class __T, __T... __i> struct integer_sequence {
    typedef __T value_type;
    static constexpr size_t size() { return sizeof...(__i); }
};
template <size_t... __i> using index_sequence = integer_sequence<size_t, __i...>;
template <class __T, __T __n> using make_integer_sequence = integer_sequence<__T, __integer_pack(__n)...>;
template <size_t __n> using make_index_sequence = make_integer_sequence<size_t, __n>;

template <class __A, class __B> struct pair {
    typedef __A first_type;
    typedef __B second_type;
    __A first;
    __B second;

    constexpr pair() : first(), second() {}
    constexpr pair(const __A& __a, const __B& __b) : first(__a), second(__b) {}
    template <class __C, class __D> constexpr pair(const pair<__C, __D>& __p) : first(__p.first), second(__p.second) {}
    friend constexpr bool operator==(const pair& __x, const pair& __y) {
        return __x.first == __y.first && __x.second == __y.second;
    }
    friend constexpr bool operator<(const pair& __x, const pair& __y) {
        return __x.first < __y.first || (!(__y.first < __x.first) && __x.second < __y.second);
    }
};
template <class __A, class __B> constexpr pair<__A, __B> make_pair(__A __a, __B __b) { return {__a, __b}; }

// A tuple has one base class for each element, so that `get` finds an element by deduction.
template <size_t, class __T> struct __ox_slot { __T __value; };
template <size_t __i, class __T> constexpr __T& get(__ox_slot<__i, __T>& __slot) { return __slot.__value; }
template <size_t __i, class __T> constexpr const __T& get(const __ox_slot<__i, __T>& __slot) { return __slot.__value; }
template <size_t __i, class __T> constexpr __T&& get(__ox_slot<__i, __T>&& __slot) {
    return static_cast<__T&&>(__slot.__value);
}
template <size_t __i, class __T> type_identity<__T> __ox_type_at(const __ox_slot<__i, __T>&);

template <class, class...> struct __ox_slots;
template <size_t... __i, class... __T> struct __ox_slots<index_sequence<__i...>, __T...> : __ox_slot<__i, __T>... {
    template <class = void> constexpr __ox_slots() : __ox_slot<__i, __T>()... {}
    constexpr __ox_slots(const __T&... __v) : __ox_slot<__i, __T>{__v}... {}
    template <class... __U> constexpr __ox_slots(const __ox_slots<index_sequence<__i...>, __U...>& __other)
        : __ox_slot<__i, __T>{__T(get<__i>(__other))}... {}
    template <class __Other> void __assign(const __Other& __other) {
        bool __done[] = {true, (get<__i>(*this) = get<__i>(__other), true)...};
    }
    // Negative, zero or positive, by the first pair of elements that differ.
    template <class __Other> int __compare(const __Other& __other) const {
        int __orders[] = {0, (get<__i>(*this) == get<__i>(__other) ? 0 : get<__i>(*this) < get<__i>(__other) ? -1 : 1)...};
        for (int __order : __orders)
            if (__order) return __order;
        return 0;
    }
};

template <class... __T> struct tuple : __ox_slots<make_index_sequence<sizeof...(__T)>, __T...> {
    typedef __ox_slots<make_index_sequence<sizeof...(__T)>, __T...> __Base;
    using __Base::__Base;
    template <class... __U> tuple& operator=(const tuple<__U...>& __other) { return this->__assign(__other), *this; }
    friend bool operator==(const tuple& __x, const tuple& __y) { return __x.__compare(__y) == 0; }
    friend bool operator<(const tuple& __x, const tuple& __y) { return __x.__compare(__y) < 0; }
};
template <class... __T> constexpr tuple<__T...> make_tuple(__T... __v) { return tuple<__T...>(__v...); }
template <class... __T> constexpr tuple<__T&...> tie(__T&... __v) { return tuple<__T&...>(__v...); }

#define __OX_OTHER_ORDERS(__C, ...) \
    template <__VA_ARGS__> constexpr bool operator!=(const __C& __x, const __C& __y) { return !(__x == __y); } \
    template <__VA_ARGS__> constexpr bool operator>(const __C& __x, const __C& __y) { return __y < __x; } \
    template <__VA_ARGS__> constexpr bool operator<=(const __C& __x, const __C& __y) { return !(__y < __x); } \
    template <__VA_ARGS__> constexpr bool operator>=(const __C& __x, const __C& __y) { return !(__x < __y); }
__OX_OTHER_ORDERS(tuple<__T...>, class... __T)
#define __OX_PAIR pair<__A, __B>
__OX_OTHER_ORDERS(__OX_PAIR, class __A, class __B)

using ::std::tuple_element;
using ::std::tuple_size;
template <size_t __i, class __T> using tuple_element_t = typename tuple_element<__i, __T>::type;

} }  // namespace cuda::std

namespace std {
template <class... __T> struct tuple_size<cuda::std::tuple<__T...> >
    : cuda::std::integral_constant<size_t, sizeof...(__T)> {};
template <class __T> struct tuple_size<const __T> : tuple_size<__T> {};
template <size_t __i, class... __T> struct tuple_element<__i, cuda::std::tuple<__T...> >
    : decltype(cuda::std::__ox_type_at<__i>(cuda::std::declval<cuda::std::tuple<__T...> >())) {};
template <size_t __i, class __T> struct tuple_element<__i, const __T>
    : cuda::std::add_const<typename tuple_element<__i, __T>::type> {};
}  // namespace std
