// What CUDA C++ has with no #include, for the host compiler. It is C++11 and includes no standard
// header, to keep compiles short. Local names are reserved ones, out of the way of -D macros.
// `__global__`, `__launch_bounds__` and `__cluster_dims__` are left for translate.py.
#pragma once
#include "simt_runtime.h"

#define __device__
#define __host__
#define __constant__
#define __managed__
#define __grid_constant__
#define __shared__ __attribute__((aligned(16))) thread_local
#define __forceinline__ inline
#define __noinline__
#define __align__(__n) __attribute__((aligned(__n)))
#define __maxnreg__(__n)
#define __builtin_assume(__condition) ((void)0)
#define NULL __null

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef long clock_t;
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;

extern "C" const uint3 threadIdx, blockIdx;
extern "C" const dim3 blockDim, gridDim, __ox_cluster_dim;
constexpr int warpSize = 32;

inline void* operator new(size_t, void* __place) noexcept { return __place; }

template <class __To, class __From> inline __To __ox_bits(const __From& __from) {
    __To __to{};
    __builtin_memcpy((void*)&__to, &__from, sizeof __to < sizeof __from ? sizeof __to : sizeof __from);
    return __to;
}

// Calls a kernel through a pointer, given the address of each argument.
template <class __T> struct __ox_stored { typedef __T __type; };
template <class __T> struct __ox_stored<__T&> {  // A reference travels as a pointer.
    typedef __ox_stored __type;
    __T* __address;
    __attribute__((no_sanitize("thread", "alignment"))) operator __T&() const { return *__address; }
};
template <int...> struct __ox_indices {};
template <class, class...> struct __ox_caller;
template <int... __i, class... __P> struct __ox_caller<__ox_indices<__i...>, __P...> {
    __attribute__((no_sanitize("thread", "alignment")))
    static void __call(void (*__kernel)(__P...), char** __arguments) {
        __kernel(*(typename __ox_stored<__P>::__type*)__arguments[__i]...);
    }
};
template <class... __P>
__ox_caller<__ox_indices<__integer_pack(int(sizeof...(__P)))...>, __P...> __ox_caller_of(void (*)(__P...));
__ox_caller<__ox_indices<> > __ox_caller_of(const volatile void*);
template <class __T> constexpr __T* __ox_pointer(__T* __p) { return __p; }

// For evaluation.py. A temporary lives until its call has returned, so its address is enough.
template <class __T> inline void __ox_keep(__T&& __v, int __label) { __ox_push_argument(__builtin_addressof(__v), __label); }
template <class __T> struct __ox_kept {
    static __T __take(int __label) { return static_cast<__T&&>(*(__T*)__ox_pop_argument(__label)); }
};
template <class __T> struct __ox_kept<__T&> {
    static __T& __take(int __label) { return *(__T*)__ox_pop_argument(__label); }
};
template <class __T> struct __ox_kept<__T&&> {
    static __T&& __take(int __label) { return static_cast<__T&&>(*(__T*)__ox_pop_argument(__label)); }
};

// Vector types

#define __OX_VECTORS(__name, __T) \
    struct __name##1 { __T x; }; \
    struct alignas(2 * sizeof(__T)) __name##2 { __T x, y; }; \
    struct alignas(sizeof(__T) < 4 ? 4 * sizeof(__T) : 16) __name##4 { __T x, y, z, w; }; \
    inline __name##1 make_##__name##1(__T x) { return {x}; } \
    inline __name##2 make_##__name##2(__T x, __T y) { return {x, y}; } \
    inline __name##3 make_##__name##3(__T x, __T y, __T z) { return {x, y, z}; } \
    inline __name##4 make_##__name##4(__T x, __T y, __T z, __T w) { return {x, y, z, w}; }
#define __OX_ALL_VECTORS(__name, __T) struct __name##3 { __T x, y, z; }; __OX_VECTORS(__name, __T)
__OX_ALL_VECTORS(char, signed char) __OX_ALL_VECTORS(uchar, unsigned char)
__OX_ALL_VECTORS(short, short) __OX_ALL_VECTORS(ushort, unsigned short)
__OX_ALL_VECTORS(int, int) __OX_VECTORS(uint, unsigned)
__OX_ALL_VECTORS(long, long) __OX_ALL_VECTORS(ulong, unsigned long)
__OX_ALL_VECTORS(longlong, long long) __OX_ALL_VECTORS(ulonglong, unsigned long long)
__OX_ALL_VECTORS(float, float) __OX_ALL_VECTORS(double, double)

// Output, traps, time and memory

extern "C" int printf(const char*, ...) __asm__("__ox_printf");
[[noreturn]] inline void __trap() { __ox_fault("it called __trap()"); }
#ifdef NDEBUG
#define assert(...) ((void)0)
#else
#define assert(...) ((__VA_ARGS__) ? (void)0 : \
    __ox_fault("the assertion `%s` failed at %s:%d", #__VA_ARGS__, __FILE__, __LINE__))
#endif

inline long long clock64() { return __ox_clock(); }
inline clock_t clock() { return __ox_clock(); }
inline void __nanosleep(unsigned) { __ox_yield(); }

inline void* memcpy(void* __to, const void* __from, size_t __n) { return __ox_copy(__to, __from, __n); }
inline void* memset(void* __to, int __byte, size_t __n) { return __ox_fill(__to, __byte, __n); }

inline size_t __cvta_generic_to_shared(const void* __p) { return (const char*)__p - __ox_shared_origin(); }
inline void* __cvta_shared_to_generic(size_t __offset) { return __ox_shared_origin() + __offset; }

#define __OX_LOAD(__name) template <class __T> inline __T __name(const __T* __p) { return *__p; }
#define __OX_STORE(__name) template <class __T> \
    inline void __name(__T* __p, typename __ox_stored<__T>::__type __v) { *__p = __v; }
__OX_LOAD(__ldg) __OX_LOAD(__ldca) __OX_LOAD(__ldcg) __OX_LOAD(__ldcs) __OX_LOAD(__ldlu) __OX_LOAD(__ldcv)
__OX_STORE(__stwb) __OX_STORE(__stcg) __OX_STORE(__stcs) __OX_STORE(__stwt)

// Barriers

inline void __threadfence() { __ox_fence(true); }
inline void __threadfence_block() { __ox_fence(false); }
inline void __threadfence_system() { __ox_fence(true); }
// The compiler copies and merges calls, so only a label can tell which barrier a thread is at.
inline void __syncthreads(int __label = -1) { __ox_sync_block(false, __label); }
inline int __syncthreads_count(int __vote, int __label = -1) { return __ox_sync_block(__vote, __label); }
inline int __syncthreads_or(int __vote, int __label = -1) { return __ox_sync_block(__vote, __label) != 0; }
inline int __syncthreads_and(int __vote, int __label = -1) { return __ox_sync_block(!__vote, __label) == 0; }
#define __syncthreads() __syncthreads(__COUNTER__)
#define __syncthreads_count(...) __syncthreads_count(__VA_ARGS__, __COUNTER__)
#define __syncthreads_or(...) __syncthreads_or(__VA_ARGS__, __COUNTER__)
#define __syncthreads_and(...) __syncthreads_and(__VA_ARGS__, __COUNTER__)

#include "simt_builtin_std.h"
#include "simt_math.h"

// Warps

inline unsigned __ox_thread_rank() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline int __ox_lane() { return __ox_thread_rank() % 32; }
#define __activemask __ox_active_lanes
inline void __syncwarp(unsigned __mask = ~0u) { __ox_meet(__mask, 0, 0); }
inline unsigned __ballot_sync(unsigned __mask, int __vote) { return __ox_meet(__mask, __vote, 0).__nonzero; }
inline int __any_sync(unsigned __mask, int __vote) { return __ballot_sync(__mask, __vote) != 0; }
inline int __all_sync(unsigned __mask, int __vote) { return __ballot_sync(__mask, !__vote) == 0; }
inline int __uni_sync(unsigned __mask, int __vote) {
    __ox_meeting __met = __ox_meet(__mask, __vote, 0);
    return !__met.__nonzero || __met.__nonzero == __met.__lanes;
}

template <class __T> inline __T __ox_from_lane(unsigned __mask, __T __v, int __lane) {
    static_assert(sizeof(__T) <= 8, "a warp shuffle moves at most 8 bytes");
    return __ox_bits<__T>(__ox_meet(__mask, __ox_bits<unsigned long long>(__v), __lane).__value);
}
template <class __T> inline __T __shfl_sync(unsigned __mask, __T __v, int __lane, int __width = 32) {
    return __ox_from_lane(__mask, __v, (__ox_lane() & -__width) + (__lane & (__width - 1)));
}
template <class __T> inline __T __shfl_up_sync(unsigned __mask, __T __v, unsigned __by, int __width = 32) {
    unsigned __own = __ox_lane();
    __by %= 32;
    return __ox_from_lane(__mask, __v, __own % __width >= __by ? __own - __by : __own);
}
template <class __T> inline __T __shfl_down_sync(unsigned __mask, __T __v, unsigned __by, int __width = 32) {
    unsigned __own = __ox_lane();
    __by %= 32;
    return __ox_from_lane(__mask, __v, __own % __width + __by < unsigned(__width) ? __own + __by : __own);
}
template <class __T> inline __T __shfl_xor_sync(unsigned __mask, __T __v, int __flip, int __width = 32) {
    int __own = __ox_lane(), __other = __own ^ (__flip & 31);
    return __ox_from_lane(__mask, __v, __other <= (__own | (__width - 1)) ? __other : __own);
}

// Calls `__visit(lane, value)` for each lane that takes part, in order.
template <class __T, class __F> inline void __ox_each_lane(unsigned __mask, __T __v, __F __visit) {
    for (unsigned __rest = __ox_meet(__mask, 0, 0).__lanes; __rest; __rest &= __rest - 1)
        __visit(__ffs(__rest) - 1, __ox_from_lane(__mask, __v, __ffs(__rest) - 1));
}
template <class __T> inline unsigned __match_any_sync(unsigned __mask, __T __v) {
    unsigned __same = 0;
    unsigned long long __own = __ox_bits<unsigned long long>(__v);
    __ox_each_lane(__mask, __own, [&](int __lane, unsigned long long __other) {
        __same |= unsigned(__other == __own) << __lane;
    });
    return __same;
}
template <class __T> inline unsigned __match_all_sync(unsigned __mask, __T __v, int* __all) {
    unsigned __same = __match_any_sync(__mask, __v);
    *__all = __same == __ox_meet(__mask, 0, 0).__lanes;
    return *__all ? __mask : 0;
}
template <class __T, class __F> inline __T __ox_reduce(unsigned __mask, __T __v, __F __combine) {
    __T __total = __v;
    bool __first = true;
    __ox_each_lane(__mask, __v, [&](int, __T __other) {
        __total = __first ? __other : __T(__combine(__total, __other));
        __first = false;
    });
    return __total;
}
#define __OX_REDUCE(__name, __result) template <class __T> \
    inline __T __reduce_##__name##_sync(unsigned __mask, __T __v) { \
        return __ox_reduce(__mask, __v, [](__T __a, __T __b) { return __result; }); \
    }
__OX_REDUCE(add, __a + __b) __OX_REDUCE(min, min(__a, __b)) __OX_REDUCE(max, max(__a, __b))
__OX_REDUCE(and, __a & __b) __OX_REDUCE(or, __a | __b) __OX_REDUCE(xor, __a ^ __b)

// Atomics. They exist for the types that a device has them for, so that what compiles here
// compiles there. A thread can lose its turn between the load and the swap, hence the loop.

#define __OX_UPDATE(__how, __T, __new) { \
        for (;;) { \
            unsigned long long __bits = __ox_load(__p, sizeof(__T), true); \
            __T __old = __ox_bits<__T>(__bits), __next = __new; \
            if (__ox_swap(__p, __bits, __ox_bits<unsigned long long>(__next), sizeof(__T), __how)) return __old; \
        } \
    }
#define __OX_ATOMIC_BODY(__T, __new) __OX_UPDATE(__ox_settles, __T, __new)
template <class __T> inline __T __ox_atomic_load(const __T* __p) { return __ox_bits<__T>(__ox_load(__p, sizeof(__T), false)); }
template <class __T> inline __T __ox_atomic_exchange(__T* __p, __T __v) __OX_UPDATE(__ox_replaces, __T, __v)
#define __OX_ATOMIC(__name, __T, __new) inline __T __name(__T* __p, __T __v) __OX_UPDATE(__ox_counts, __T, __new)
#define __OX_SETTLING(__name, __T, __new) inline __T __name(__T* __p, __T __v) __OX_ATOMIC_BODY(__T, __new)
#define __OX_EXCHANGE(__T) inline __T atomicExch(__T* __p, __T __v) { return __ox_atomic_exchange(__p, __v); }
#define __OX_CAS(__T) \
    inline __T atomicCAS(__T* __p, __T __if, __T __v) __OX_ATOMIC_BODY(__T, __old == __if ? __v : __old)
#define __OX_ORDER_AND_BIT_ATOMICS(__T) \
    __OX_SETTLING(atomicMin, __T, min(__old, __v)) __OX_SETTLING(atomicMax, __T, max(__old, __v)) \
    __OX_SETTLING(atomicAnd, __T, __old & __v) __OX_SETTLING(atomicOr, __T, __old | __v) \
    __OX_SETTLING(atomicXor, __T, __old ^ __v)
#define __OX_INTEGER_ATOMICS(__T) __OX_ORDER_AND_BIT_ATOMICS(__T) __OX_CAS(__T) \
    __OX_ATOMIC(atomicAdd, __T, __old + __v) __OX_EXCHANGE(__T)
__OX_INTEGER_ATOMICS(int) __OX_INTEGER_ATOMICS(unsigned) __OX_INTEGER_ATOMICS(unsigned long long)
__OX_ORDER_AND_BIT_ATOMICS(long long) __OX_CAS(unsigned short)
__OX_ATOMIC(atomicSub, int, __old - __v) __OX_ATOMIC(atomicSub, unsigned, __old - __v)
__OX_ATOMIC(atomicInc, unsigned, __old >= __v ? 0 : __old + 1)
__OX_ATOMIC(atomicDec, unsigned, __old == 0 || __old > __v ? __v : __old - 1)
__OX_ATOMIC(atomicAdd, float, __old + __v) __OX_ATOMIC(atomicAdd, double, __old + __v)
__OX_EXCHANGE(float)
inline float2 atomicAdd(float2* __p, float2 __v) { return {atomicAdd(&__p->x, __v.x), atomicAdd(&__p->y, __v.y)}; }
inline float4 atomicAdd(float4* __p, float4 __v) {
    return {atomicAdd(&__p->x, __v.x), atomicAdd(&__p->y, __v.y), atomicAdd(&__p->z, __v.z), atomicAdd(&__p->w, __v.w)};
}

#define __OX_SCOPED(__name) \
    template <class __T, class... __V> inline __T __name##_block(__T* __p, __V... __v) { return __name(__p, __v...); } \
    template <class __T, class... __V> inline __T __name##_system(__T* __p, __V... __v) { return __name(__p, __v...); }
__OX_SCOPED(atomicAdd) __OX_SCOPED(atomicSub) __OX_SCOPED(atomicExch) __OX_SCOPED(atomicCAS)
__OX_SCOPED(atomicMin) __OX_SCOPED(atomicMax) __OX_SCOPED(atomicInc) __OX_SCOPED(atomicDec)
__OX_SCOPED(atomicAnd) __OX_SCOPED(atomicOr) __OX_SCOPED(atomicXor)
