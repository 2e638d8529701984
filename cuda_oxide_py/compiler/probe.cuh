// Turns a kernel's type into one integer per parameter, to be read from a mangled name.
// This text comes before the user's and sees their -D macros, so every name in it is reserved.
// It is C++11. The numbers are those of Form and Kind in parameters.py.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

typedef unsigned long long __ox_word;
template <__ox_word __ox_n> struct __ox_number { static const __ox_word __ox_value = __ox_n; };

// Kind. Other libraries hide `complex` in versioned namespaces, so it is known by its members.
template <class, class = void> struct __ox_kind : __ox_number<0> {};
template <class __ox_T> struct __ox_kind<__ox_T*> : __ox_number<1> {};
template <class __ox_T> struct __ox_kind<__ox_T* __restrict__> : __ox_number<1> {};
template <> struct __ox_kind<void> : __ox_number<2> {};
template <> struct __ox_kind<bool> : __ox_number<3> {};
template <> struct __ox_kind<char> : __ox_number<4> {};
template <> struct __ox_kind<signed char> : __ox_number<5> {};
template <> struct __ox_kind<short> : __ox_number<5> {};
template <> struct __ox_kind<int> : __ox_number<5> {};
template <> struct __ox_kind<long> : __ox_number<5> {};
template <> struct __ox_kind<long long> : __ox_number<5> {};
template <> struct __ox_kind<wchar_t> : __ox_number<5> {};
template <> struct __ox_kind<unsigned char> : __ox_number<6> {};
template <> struct __ox_kind<unsigned short> : __ox_number<6> {};
template <> struct __ox_kind<unsigned int> : __ox_number<6> {};
template <> struct __ox_kind<unsigned long> : __ox_number<6> {};
template <> struct __ox_kind<unsigned long long> : __ox_number<6> {};
template <> struct __ox_kind<char16_t> : __ox_number<6> {};
template <> struct __ox_kind<char32_t> : __ox_number<6> {};
#if defined(__CUDACC_RTC_INT128__) || defined(__SIZEOF_INT128__)
template <> struct __ox_kind<__int128_t> : __ox_number<5> {};
template <> struct __ox_kind<__uint128_t> : __ox_number<6> {};
#endif
template <> struct __ox_kind<float> : __ox_number<7> {};
template <> struct __ox_kind<double> : __ox_number<7> {};
template <> struct __ox_kind<__half> : __ox_number<8> {};
template <> struct __ox_kind<__nv_bfloat16> : __ox_number<9> {};
template <> struct __ox_kind<__nv_fp8_e4m3> : __ox_number<10> {};
template <> struct __ox_kind<__nv_fp8_e5m2> : __ox_number<11> {};
template <class __ox_T> __host__ __device__ __ox_T& __ox_instance();
template <template <class> class __ox_C, class __ox_T>
struct __ox_kind<__ox_C<__ox_T>, decltype(void(__ox_instance<__ox_C<__ox_T> >().imag()))>
    : __ox_number<__ox_kind<__ox_T>::__ox_value == 7 &&
                  sizeof(__ox_C<__ox_T>) == 2 * sizeof(__ox_T) ? 12 : 0> {};

template <class __ox_T, bool = __is_enum(__ox_T)> struct __ox_enum_kind : __ox_kind<__ox_T> {};
template <class __ox_T>
struct __ox_enum_kind<__ox_T, true> : __ox_kind<__underlying_type(__ox_T)> {};

// Size and alignment, or zeros for void, functions and incomplete types.
template <class, class = void> struct __ox_layout : __ox_number<0> {};
template <> struct __ox_layout<void> : __ox_number<0> {};
template <class __ox_T> struct __ox_layout<__ox_T, decltype(void(sizeof(__ox_T[1])))>
    : __ox_number<(__ox_word(sizeof(__ox_T)) << 32) + (alignof(__ox_T) << 12)> {};

// An element: bits 32 and up size, 12 to 31 alignment, 4 to 11 kind, 3 const.
// A pointer to rows, `float (*)[4]`, points to floats.
template <class __ox_T> struct __ox_unqualified
    : __ox_number<__ox_layout<__ox_T>::__ox_value + (__ox_enum_kind<__ox_T>::__ox_value << 4)> {};
template <class __ox_T> struct __ox_unqualified<const __ox_T>
    : __ox_number<__ox_unqualified<__ox_T>::__ox_value + 8> {};
template <class __ox_T> struct __ox_unqualified<volatile __ox_T> : __ox_unqualified<__ox_T> {};
template <class __ox_T>
struct __ox_unqualified<const volatile __ox_T> : __ox_unqualified<const __ox_T> {};
template <class __ox_T> struct __ox_element : __ox_unqualified<__ox_T> {};
template <class __ox_T, decltype(sizeof 0) __ox_n>
struct __ox_element<__ox_T[__ox_n]> : __ox_element<__ox_T> {};

// A parameter: its element, and its form in bits 0 to 2.
template <class __ox_T, __ox_word __ox_form>
struct __ox_passed : __ox_number<__ox_element<__ox_T>::__ox_value + __ox_form> {};
template <class __ox_T, __ox_word = sizeof(__ox_T), class = void>
struct __ox_by_value : __ox_passed<__ox_T, 0> {};
template <class __ox_T>
struct __ox_by_value<__ox_T, 16, decltype(void((typename __ox_T::__ox_span_element*)0))>
    : __ox_passed<typename __ox_T::__ox_span_element, 3> {};
template <class __ox_T>
struct __ox_by_value<__ox_T, 32, decltype(void((typename __ox_T::__ox_rows_element*)0))>
    : __ox_passed<typename __ox_T::__ox_rows_element, 4> {};
template <class __ox_T> struct __ox_parameter : __ox_by_value<__ox_T> {};
template <class __ox_T> struct __ox_parameter<__ox_T*> : __ox_passed<__ox_T, 1> {};
template <class __ox_T> struct __ox_parameter<__ox_T* __restrict__> : __ox_passed<__ox_T, 1> {};
template <class __ox_T> struct __ox_parameter<__ox_T&> : __ox_passed<__ox_T, 2> {};

// Integers, not a type per parameter: a mangled name abbreviates a type that it repeats.
template <__ox_word...> struct __ox_words {};
template <class... __ox_P> __host__ __device__
__ox_words<__ox_parameter<__ox_P>::__ox_value...> __ox_describe(void (*)(__ox_P...));
// A name expression may name a variable.
__host__ __device__ __ox_words<> __ox_describe(const volatile void*);

template <int, class> __global__ void __ox_probe() {}
