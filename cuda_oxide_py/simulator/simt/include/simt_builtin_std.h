// The parts of namespace std that NVRTC has with no #include.
#pragma once

namespace std {
template <class __T> class initializer_list {
    const __T* __first;
    size_t __count;
    constexpr initializer_list(const __T* __p, size_t __n) : __first(__p), __count(__n) {}

public:
    typedef __T value_type;
    constexpr initializer_list() : __first(nullptr), __count(0) {}
    constexpr size_t size() const { return __count; }
    constexpr const __T* begin() const { return __first; }
    constexpr const __T* end() const { return __first + __count; }
};

template <class __T> struct __ox_unref { typedef __T __type; };
template <class __T> struct __ox_unref<__T&> { typedef __T __type; };
template <class __T> constexpr typename __ox_unref<__T>::__type&& move(__T&& __v) {
    return static_cast<typename __ox_unref<__T>::__type&&>(__v);
}
template <class __T> constexpr __T&& forward(typename __ox_unref<__T>::__type& __v) { return static_cast<__T&&>(__v); }
}  // namespace std
