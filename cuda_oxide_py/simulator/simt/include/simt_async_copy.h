// Asynchronous copies. One is made only when its thread waits for it, so code that forgets to wait
// reads the old bytes, as it may on a GPU.
#pragma once

inline void __pipeline_memcpy_async(void* __to, const void* __from, size_t __n, size_t __zeros = 0) {
    __ox_copy_later(__to, __from, __n - __zeros, __zeros);
}
inline void __pipeline_commit() { __ox_commit_copies(); }
inline void __pipeline_wait_prior(size_t __newest) { __ox_finish_copies(__newest); }

namespace cuda {
template <size_t __alignment> struct aligned_size_t {
    static constexpr size_t align = __alignment;
    size_t value;
    explicit constexpr aligned_size_t(size_t __n) : value(__n) {}
    constexpr operator size_t() const { return value; }
};
}  // namespace cuda

struct __ox_lone_thread {
    static constexpr unsigned size() { return 1; }
    static constexpr unsigned thread_rank() { return 0; }
};

// Calls `__copy` with this thread's part of a copy that its group makes together.
template <class __Group, class __F>
inline void __ox_share_copy(const __Group& __group, void* __to, const void* __from, size_t __n, __F __copy) {
    size_t __part = ((__n + __group.size() - 1) / __group.size() + 15) / 16 * 16, __at = __part * __group.thread_rank();
    if (__at < __n) __copy((char*)__to + __at, (const char*)__from + __at, min(__part, __n - __at));
}
template <class __Group> inline void __ox_share_copy_later(const __Group& __group, void* __to, const void* __from, size_t __n) {
    __ox_share_copy(__group, __to, __from, __n, [](void* __a, const void* __b, size_t __m) { __ox_copy_later(__a, __b, __m, 0); });
}
