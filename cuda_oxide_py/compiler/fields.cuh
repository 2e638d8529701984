// Turns one parameter of a kernel into integers that describe what it holds or points to.
// It follows probe.cuh, and is C++17. fields.py reads the integers, and appends the overloads of
// `__ox_takes` and `__ox_bind` for each number of fields, which the language cannot abstract.
//
// A type is three integers and then its parts: the word of probe.cuh, its offset in the whole that
// it belongs to, and `__ox_shape`.
template <int> struct __ox_count {};
template <class> struct __ox_type {};
template <class... __ox_F> struct __ox_members { const volatile void* __ox_at[sizeof...(__ox_F)]; };

template <__ox_word... __ox_a, __ox_word... __ox_b> __host__ __device__
constexpr __ox_words<__ox_a..., __ox_b...> operator+(__ox_words<__ox_a...>, __ox_words<__ox_b...>) {
    return {};
}

// An aggregate takes one pair of empty braces for each of its fields, and no more.
__host__ __device__ __ox_number<0> __ox_takes(...);
template <class __ox_T, int __ox_n = 0> __host__ __device__ constexpr int __ox_count_fields() {
    using __ox_more = decltype(__ox_takes(__ox_type<__ox_T>{}, __ox_count<__ox_n + 1>{}));
    if constexpr (__ox_more::__ox_value) return __ox_count_fields<__ox_T, __ox_n + 1>();
    else return __ox_n;
}

// A constant expression cannot subtract the addresses of fields, but it can compare them.
template <class __ox_T> union __ox_overlay { char __ox_bytes[sizeof(__ox_T)]; __ox_T __ox_whole; };
template <class __ox_T> struct __ox_sample { static const __ox_overlay<__ox_T> __ox_it; };
template <class __ox_T, int __ox_n> __host__ __device__ constexpr auto __ox_members_of() {
    auto& __ox_whole = const_cast<__ox_T&>(__ox_sample<__ox_T>::__ox_it.__ox_whole);
    return __ox_bind(__ox_whole, __ox_count<__ox_n>{});
}
template <class __ox_T, int __ox_n>
__host__ __device__ constexpr __ox_word __ox_offset(int __ox_i, __ox_word __ox_from) {
    auto __ox_field = __ox_members_of<__ox_T, __ox_n>().__ox_at[__ox_i];
    while (__ox_field != __ox_sample<__ox_T>::__ox_it.__ox_bytes + __ox_from) ++__ox_from;
    return __ox_from;
}

enum __ox_shape : __ox_word {
    __ox_whole_value,  // It has no parts, or none that can be listed.
    __ox_with_target,  // One part follows: what it points to.
    __ox_array,        // One part follows: its element.
    __ox_struct,       // Its fields follow, as many as the shape exceeds this by.
};

template <class __ox_T> struct __ox_bare { using __ox_is = __ox_T; };
template <class __ox_T> struct __ox_bare<__ox_T* __restrict__> { using __ox_is = __ox_T*; };
template <class __ox_T> struct __ox_bare<const __ox_T> : __ox_bare<__ox_T> {};
template <class __ox_T> struct __ox_bare<volatile __ox_T> : __ox_bare<__ox_T> {};
template <class __ox_T> struct __ox_bare<const volatile __ox_T> : __ox_bare<__ox_T> {};

template <class __ox_T, __ox_word __ox_at, int __ox_hops> struct __ox_node;
template <class __ox_T, __ox_word __ox_at, int __ox_hops>
using __ox_part = __ox_node<typename __ox_bare<__ox_T>::__ox_is, __ox_at, __ox_hops>;

template <class __ox_T, int __ox_n, int __ox_hops, __ox_word __ox_from, class __ox_F, class... __ox_R>
__host__ __device__ constexpr auto __ox_list(__ox_members<__ox_F, __ox_R...>*) {
    constexpr int __ox_i = __ox_n - 1 - sizeof...(__ox_R);
    constexpr __ox_word __ox_at = __ox_offset<__ox_T, __ox_n>(__ox_i, __ox_from);
    auto __ox_first = __ox_part<__ox_F, __ox_at, __ox_hops>::__ox_get();
    constexpr __ox_word __ox_end = __ox_at + sizeof(__ox_F);
    if constexpr (sizeof...(__ox_R) == 0) return __ox_first;
    else return __ox_first + __ox_list<__ox_T, __ox_n, __ox_hops, __ox_end>((__ox_members<__ox_R...>*)0);
}

// `hops` is how many more pointers are followed, since a struct can point to its own type.
template <class __ox_T, __ox_word __ox_word_of, __ox_word __ox_at, int __ox_hops>
__host__ __device__ constexpr auto __ox_pointing() {
    constexpr bool __ox_ends = !__ox_hops || !__ox_layout<__ox_T>::__ox_value;
    if constexpr (__ox_ends) return __ox_words<__ox_word_of, __ox_at, __ox_whole_value>{};
    else return __ox_words<__ox_word_of, __ox_at, __ox_with_target>{} +
                __ox_part<__ox_T, 0, __ox_hops - 1>::__ox_get();
}

template <class __ox_T, __ox_word __ox_at, int __ox_hops> struct __ox_node {
    __host__ __device__ static constexpr auto __ox_get() {
        constexpr __ox_word __ox_w = __ox_parameter<__ox_T>::__ox_value;
        constexpr __ox_word __ox_form = __ox_w & 7, __ox_sort = __ox_w >> 4 & 255;
        if constexpr (__ox_form == 3) {
            return __ox_pointing<typename __ox_T::__ox_span_element, __ox_w, __ox_at, __ox_hops>();
        } else if constexpr (__ox_form == 4) {
            return __ox_pointing<typename __ox_T::__ox_rows_element, __ox_w, __ox_at, __ox_hops>();
        } else if constexpr (__ox_form || __ox_sort || !__is_class(__ox_T)) {
            return __ox_words<__ox_w, __ox_at, __ox_whole_value>{};
        } else if constexpr (!__is_aggregate(__ox_T)) {
            return __ox_words<__ox_w, __ox_at, __ox_whole_value>{};
        } else if constexpr (constexpr int __ox_n = __ox_count_fields<__ox_T>(); __ox_n == 0) {
            return __ox_words<__ox_w, __ox_at, __ox_whole_value>{};
        } else {
            using __ox_all = decltype(__ox_members_of<__ox_T, __ox_n>());
            return __ox_words<__ox_w, __ox_at, __ox_struct + __ox_n>{} +
                   __ox_list<__ox_T, __ox_n, __ox_hops, 0>((__ox_all*)0);
        }
    }
};
template <class __ox_T, __ox_word __ox_at, int __ox_hops> struct __ox_node<__ox_T*, __ox_at, __ox_hops> {
    __host__ __device__ static constexpr auto __ox_get() {
        return __ox_pointing<__ox_T, __ox_parameter<__ox_T*>::__ox_value, __ox_at, __ox_hops>();
    }
};
template <class __ox_T, decltype(sizeof 0) __ox_n, __ox_word __ox_at, int __ox_hops>
struct __ox_node<__ox_T[__ox_n], __ox_at, __ox_hops> {
    __host__ __device__ static constexpr auto __ox_get() {
        return __ox_words<__ox_layout<__ox_T[__ox_n]>::__ox_value, __ox_at, __ox_array>{} +
               __ox_part<__ox_T, 0, __ox_hops>::__ox_get();
    }
};

template <int __ox_i, class __ox_P, class... __ox_R> __host__ __device__
constexpr auto __ox_describe_one(void (*)(__ox_P, __ox_R...)) {
    if constexpr (__ox_i == 0) return __ox_part<__ox_P, 0, 2>::__ox_get();
    else return __ox_describe_one<__ox_i - 1>((void (*)(__ox_R...))0);
}
