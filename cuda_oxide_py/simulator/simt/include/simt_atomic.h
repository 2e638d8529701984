// `atomic` and `atomic_ref` of libcu++, on the same steps as atomicAdd and __threadfence, so that
// the race check knows them. An operation that releases is a fence and then a relaxed operation.
#pragma once
#include "simt_libc.h"
#include "simt_type_traits.h"

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

namespace std {
enum memory_order {
    memory_order_relaxed, memory_order_consume, memory_order_acquire,
    memory_order_release, memory_order_acq_rel, memory_order_seq_cst,
#if __cplusplus >= 202002L
    relaxed = 0, consume, acquire, release, acq_rel, seq_cst
#endif
};
}  // namespace std
using std::memory_order;
using std::memory_order_relaxed; using std::memory_order_consume; using std::memory_order_acquire;
using std::memory_order_release; using std::memory_order_acq_rel; using std::memory_order_seq_cst;

inline void atomic_thread_fence(memory_order __order, thread_scope __scope = thread_scope_system) {
    if (__order == memory_order_relaxed || __scope == thread_scope_thread) return;
    __scope == thread_scope_block ? __threadfence_block() : __threadfence();
}

#define __OX_ORDER memory_order __order = memory_order_seq_cst
#define __OX_FETCH(__name, __how, __V, __new) __T fetch_##__name(__V __v, __OX_ORDER) const { \
        __T* __p = __target(__order); \
        __OX_UPDATE(__how, __T, __T(__new)) \
    }
#define __OX_FETCH_AND_ASSIGN(__name, __how, __V, __op) __OX_FETCH(__name, __how, __V, __old __op __v) \
    __T operator __op##=(__V __v) const { return fetch_##__name(__v) __op __v; }

// The operations of both classes. `__Self` has `__address()`.
template <class __Self, class __T, thread_scope __scope> class __ox_atomic {
    static_assert(sizeof(__T) <= 8 && __is_trivially_copyable(__T), "the simulator's atomics have at most 8 bytes");
    typedef std::conditional_t<std::is_pointer<__T>::value, ptrdiff_t, __T> __Step;

    __T* __target(memory_order __order) const {
        if (__order >= memory_order_release) atomic_thread_fence(__order, __scope);
        return static_cast<const __Self*>(this)->__address();
    }
    static bool __same(__T __a, __T __b) { return __ox_bits<unsigned long long>(__a) == __ox_bits<unsigned long long>(__b); }
    static __T __swap_if(__T* __p, __T __expected, __T __v) __OX_ATOMIC_BODY(__T, __same(__old, __expected) ? __v : __old)

public:
    typedef __T value_type;
    static constexpr bool is_always_lock_free = true;
    static constexpr size_t required_alignment = sizeof(__T);
    static constexpr memory_order __relaxed() { return memory_order_relaxed; }  // for cooperative_groups.h
    bool is_lock_free() const { return true; }

    __T load(memory_order = memory_order_seq_cst) const { return __ox_atomic_load(__target(memory_order_relaxed)); }
    operator __T() const { return load(); }
    void store(__T __v, __OX_ORDER) const { exchange(__v, __order); }
    __T operator=(__T __v) const { return store(__v), __v; }
    __T exchange(__T __v, __OX_ORDER) const { return __ox_atomic_exchange(__target(__order), __v); }
    bool compare_exchange_strong(__T& __expected, __T __v, __OX_ORDER, memory_order = memory_order_relaxed) const {
        __T __found = __swap_if(__target(__order), __expected, __v);
        return __same(__found, __expected) || (__expected = __found, false);
    }
    bool compare_exchange_weak(__T& __expected, __T __v, __OX_ORDER, memory_order = memory_order_relaxed) const {
        return compare_exchange_strong(__expected, __v, __order);
    }

    __OX_FETCH_AND_ASSIGN(add, __ox_counts, __Step, +) __OX_FETCH_AND_ASSIGN(sub, __ox_counts, __Step, -)
    __OX_FETCH_AND_ASSIGN(and, __ox_settles, __T, &) __OX_FETCH_AND_ASSIGN(or, __ox_settles, __T, |)
    __OX_FETCH_AND_ASSIGN(xor, __ox_settles, __T, ^)
    __OX_FETCH(min, __ox_settles, __T, __v < __old ? __v : __old)
    __OX_FETCH(max, __ox_settles, __T, __old < __v ? __v : __old)
    __T operator++() const { return *this += 1; }
    __T operator--() const { return *this -= 1; }
    __T operator++(int) const { return fetch_add(1); }
    __T operator--(int) const { return fetch_sub(1); }

    void wait(__T __unwanted, memory_order = memory_order_seq_cst) const {
        while (__same(load(), __unwanted)) __nanosleep(0);
    }
    void notify_one() const {}
    void notify_all() const {}
};

template <class __T, thread_scope __scope = thread_scope_system>
class atomic_ref : public __ox_atomic<atomic_ref<__T, __scope>, std::remove_cv_t<__T>, __scope> {
    __T* __referred;

public:
    explicit atomic_ref(__T& __object) : __referred(&__object) {}
    using __ox_atomic<atomic_ref, std::remove_cv_t<__T>, __scope>::operator=;
    atomic_ref& operator=(const atomic_ref&) = delete;
    std::remove_cv_t<__T>* __address() const { return const_cast<std::remove_cv_t<__T>*>(__referred); }
};

template <class __T, thread_scope __scope = thread_scope_system>
class atomic : public __ox_atomic<atomic<__T, __scope>, __T, __scope> {
    alignas(sizeof(__T)) mutable __T __value;

public:
    atomic() = default;
    constexpr atomic(__T __v) : __value(__v) {}
    atomic(const atomic&) = delete;
    using __ox_atomic<atomic, __T, __scope>::operator=;
    __T* __address() const { return &__value; }
};

namespace std {
using cuda::atomic;
using cuda::atomic_ref;
using cuda::atomic_thread_fence;
}  // namespace std

}  // namespace cuda
