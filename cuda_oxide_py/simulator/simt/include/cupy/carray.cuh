// CuPy's strided arrays and their indexers. Hosts fill both by their bytes, so the layouts are fixed.
#pragma once
#include "../simt_type_traits.h"

namespace cupy { namespace type_traits {
using cuda::std::conditional;
using cuda::std::enable_if;
using cuda::std::is_same;
} }

class bfloat16;
class float16;

#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif

// A grid-stride loop along x.
#define CUPY_FOR(__i, __n) \
    for (ptrdiff_t __i = threadIdx.x + ptrdiff_t(blockDim.x) * blockIdx.x; __i < (__n); \
         __i += ptrdiff_t(gridDim.x) * blockDim.x)

// The extents of an array or an indexer, and one more number for each axis: a stride or an index.
// With no axes there is only the size.
template <int __n> struct __ox_axes {
    ptrdiff_t __size, __shape[__n], __other[__n];

    __ox_axes() : __size(1), __shape(), __other() {}
    template <class __A, class __B> __ox_axes(const __A* __extents, const __B* __numbers) : __size(1) {
        for (int __axis = 0; __axis < __n; __axis++) {
            __size *= __shape[__axis] = __extents[__axis];
            __other[__axis] = __numbers ? __numbers[__axis] : 0;
        }
    }
    // Sets `__index` to the place of element `__flat` in C order.
    void __unravel(ptrdiff_t __flat, ptrdiff_t* __index) const {
        for (int __axis = __n - 1; __axis > 0; __flat /= __shape[__axis--])
            __index[__axis] = __flat % __shape[__axis];
        __index[0] = __flat;
    }
};

template <class __Int> inline const __Int* __ox_per_axis(std::initializer_list<__Int> __numbers, size_t __n) {
    if (__numbers.size() != __n) __ox_fault("it gave %zu numbers for %zu axes", __numbers.size(), __n);
    return __numbers.begin();
}

template <class __T, int __n, bool __contiguous = false, bool __narrow = false, int __core = 0> class CArray {
    static_assert(__core == 0, "the simulator has no CArray with core axes");
    __T* __data;
    __ox_axes<__n> __axes;

public:
    static const int ndim = __n;
    static const bool c_contiguous = __contiguous;
    typedef typename cuda::std::conditional<__narrow, int, ptrdiff_t>::type index_t;

    CArray() : __data(nullptr) {}
    template <class __A, class __B>
    CArray(__T* __p, const __A* __shape, const __B* __strides) : __data(__p), __axes(__shape, __strides) {}
    template <class __A, class __B>
    CArray(__T* __p, std::initializer_list<__A> __shape, std::initializer_list<__B> __strides)
        : CArray(__p, __ox_per_axis(__shape, __n), __ox_per_axis(__strides, __n)) {}
    template <class __A> CArray(__T* __p, const __A* __shape) : CArray(__p, __shape, __shape) {
        static_assert(__contiguous, "a CArray that is not contiguous needs its strides");
        ptrdiff_t __step = sizeof(__T);
        for (int __axis = __n; __axis--; __step *= __shape[__axis]) __axes.__other[__axis] = __step;
    }
    template <class __A>
    CArray(__T* __p, std::initializer_list<__A> __shape) : CArray(__p, __ox_per_axis(__shape, __n)) {}

    ptrdiff_t size() const { return __axes.__size; }
    const ptrdiff_t* shape() const { return __axes.__shape; }
    const ptrdiff_t* strides() const { return __axes.__other; }

    __T& operator[](ptrdiff_t __flat) { return __at_flat(__flat); }
    const __T& operator[](ptrdiff_t __flat) const { return __at_flat(__flat); }
    template <class __Int> __T& operator[](const __Int (&__index)[__n]) { return __at(__index); }
    template <class __Int> const __T& operator[](const __Int (&__index)[__n]) const { return __at(__index); }

private:
    template <class __Int> __T& __at(const __Int* __index) const {
        index_t __bytes = 0;
        for (int __axis = 0; __axis < __n; __axis++) __bytes += index_t(__index[__axis]) * index_t(strides()[__axis]);
        return *(__T*)((char*)__data + __bytes);
    }
    __T& __at_flat(ptrdiff_t __flat) const {
        if (__contiguous) return __data[__flat];
        ptrdiff_t __index[__n];
        __axes.__unravel(__flat, __index);
        return __at(__index);
    }
};

template <class __T, bool __contiguous, bool __narrow> class CArray<__T, 0, __contiguous, __narrow, 0> {
    __T* __data;
    ptrdiff_t __size;

public:
    static const int ndim = 0;
    typedef typename cuda::std::conditional<__narrow, int, ptrdiff_t>::type index_t;

    explicit CArray(__T* __p = nullptr, ptrdiff_t __count = 1) : __data(__p), __size(__count) {}
    template <class __A, class __B> CArray(__T* __p, const __A*, const __B*) : CArray(__p) {}

    ptrdiff_t size() const { return __size; }
    const ptrdiff_t* shape() const { return nullptr; }
    const ptrdiff_t* strides() const { return nullptr; }
    template <class __Index> __T& operator[](const __Index&) { return *__data; }
    template <class __Index> __T operator[](const __Index&) const { return *__data; }
};

template <int __n, bool = false> class CIndexer {
    __ox_axes<__n> __axes;

public:
    static const int ndim = __n;

    CIndexer() {}
    template <class __A> explicit CIndexer(const __A* __shape) : __axes(__shape, (const __A*)nullptr) {}
    template <class __A, class __B> CIndexer(const __A* __shape, const __B* __index) : __axes(__shape, __index) {}
    template <class __A> CIndexer(std::initializer_list<__A> __shape) : CIndexer(__ox_per_axis(__shape, __n)) {}
    template <class __A, class __B> CIndexer(std::initializer_list<__A> __shape, std::initializer_list<__B> __index)
        : CIndexer(__ox_per_axis(__shape, __n), __ox_per_axis(__index, __n)) {}

    ptrdiff_t size() const { return __axes.__size; }
    void set(ptrdiff_t __flat) { __axes.__unravel(__flat, __axes.__other); }
    const ptrdiff_t (&get() const)[__n] { return __axes.__other; }
};

template <bool __narrow> class CIndexer<0, __narrow> {
    ptrdiff_t __size;

public:
    static const int ndim = 0;

    explicit CIndexer(ptrdiff_t __count = 1) : __size(__count) {}
    ptrdiff_t size() const { return __size; }
    void set(ptrdiff_t) {}
    const ptrdiff_t* get() const { return nullptr; }
};

// NumPy's `//`, where an integer divided by zero gives zero.
#define __OX_FLOOR_DIVIDE(__T) \
    inline __T _floor_divide(__T __x, __T __y) { \
        return __y ? __x / __y - (__x % __y && (__x % __y > 0) != (__y > 0)) : 0; \
    }
__OX_FLOOR_DIVIDE(int) __OX_FLOOR_DIVIDE(long long) __OX_FLOOR_DIVIDE(unsigned) __OX_FLOOR_DIVIDE(unsigned long long)
inline float _floor_divide(float __x, float __y) { return floorf(__x / __y); }
inline double _floor_divide(double __x, double __y) { return floor(__x / __y); }
