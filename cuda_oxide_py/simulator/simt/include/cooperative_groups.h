// Cooperative groups: blocks, their tiles, lanes of a warp, clusters and the grid.
#pragma once
#include "simt_async_copy.h"

namespace cooperative_groups {

inline unsigned long long __ox_volume(dim3 __v) { return 1ull * __v.x * __v.y * __v.z; }
inline unsigned long long __ox_rank(dim3 __at, dim3 __in) {
    return __at.x + __in.x * (__at.y + 1ull * __in.y * __at.z);
}

// The two halves of a split barrier. All the waiting and the ordering is in the second.
#define __OX_SPLIT_BARRIER \
    struct arrival_token {}; \
    static arrival_token barrier_arrive() { return {}; } \
    static void barrier_wait(arrival_token&& = {}) { sync(); }

struct thread_block {
    __OX_SPLIT_BARRIER
    static void sync(int __line = __builtin_LINE()) { __ox_sync_block(false, -__line); }
    static unsigned thread_rank() { return __ox_thread_rank(); }
    static unsigned num_threads() { return __ox_volume(blockDim); }
    static unsigned size() { return num_threads(); }
    static dim3 group_index() { return blockIdx; }
    static dim3 thread_index() { return threadIdx; }
    static dim3 dim_threads() { return blockDim; }
    static dim3 group_dim() { return blockDim; }
};

struct cluster_group {
    __OX_SPLIT_BARRIER
    static dim3 dim_threads() { return {dim_blocks().x * blockDim.x, dim_blocks().y * blockDim.y, dim_blocks().z * blockDim.z}; }
    static void sync() { __ox_sync_cluster(); }
    static dim3 dim_blocks() { return __ox_cluster_dim; }
    static dim3 block_index() {
        return {blockIdx.x % dim_blocks().x, blockIdx.y % dim_blocks().y, blockIdx.z % dim_blocks().z};
    }
    static unsigned num_blocks() { return __ox_volume(dim_blocks()); }
    static unsigned block_rank() { return __ox_rank(block_index(), dim_blocks()); }
    static unsigned num_threads() { return num_blocks() * thread_block::size(); }
    static unsigned size() { return num_threads(); }
    static unsigned thread_rank() { return block_rank() * thread_block::size() + __ox_thread_rank(); }
    template <class __T> static __T* map_shared_rank(__T* __p, int __rank) {
        return (__T*)__ox_shared_of_rank((const void*)__p, __rank);
    }
};

struct grid_group {
    __OX_SPLIT_BARRIER
    static bool is_valid() { return __ox_is_cooperative(); }
    static void sync() { __ox_sync_grid(); }
    static dim3 dim_blocks() { return gridDim; }
    static dim3 group_dim() { return gridDim; }
    static dim3 block_index() { return blockIdx; }
    static unsigned long long num_blocks() { return __ox_volume(gridDim); }
    static unsigned long long block_rank() { return __ox_rank(blockIdx, gridDim); }
    static unsigned long long num_threads() { return num_blocks() * thread_block::size(); }
    static unsigned long long size() { return num_threads(); }
    static unsigned long long thread_rank() { return block_rank() * thread_block::size() + __ox_thread_rank(); }
    static dim3 dim_clusters() {
        dim3 __in = __ox_cluster_dim;
        return {gridDim.x / __in.x, gridDim.y / __in.y, gridDim.z / __in.z};
    }
    static dim3 cluster_index() {
        dim3 __in = __ox_cluster_dim;
        return {blockIdx.x / __in.x, blockIdx.y / __in.y, blockIdx.z / __in.z};
    }
    static unsigned long long num_clusters() { return __ox_volume(dim_clusters()); }
    static unsigned long long cluster_rank() { return __ox_rank(cluster_index(), dim_clusters()); }
};

// Moves a value of any size between threads, eight bytes at a time.
template <class __T, class __F> inline __T __ox_by_words(__T __v, __F __move) {
    unsigned long long __words[(sizeof(__T) + 7) / 8] = {};
    __builtin_memcpy(__words, (const void*)&__v, sizeof __v);
    for (auto& __word : __words) __word = __move(__word);
    __builtin_memcpy((void*)&__v, __words, sizeof __v);
    return __v;
}

// What follows from a group's `__exchange`, in which each thread names the rank that it hears from.
template <class __Self> struct __ox_shuffles {
    const __Self& __self() const { return static_cast<const __Self&>(*this); }
    template <class __T> __T shfl(__T __v, unsigned __rank) const {
        return __ox_by_words(__v, [&](unsigned long long __word) { return __self().__exchange(__word, __rank % __self().size()); });
    }
    template <class __T> __T shfl_up(__T __v, unsigned __by) const {
        unsigned __own = __self().thread_rank();
        return shfl(__v, __own >= __by ? __own - __by : __own);
    }
    template <class __T> __T shfl_down(__T __v, unsigned __by) const {
        unsigned __own = __self().thread_rank();
        return shfl(__v, __own + __by < __self().size() ? __own + __by : __own);
    }
};

// Any lanes of one warp.
struct coalesced_group : __ox_shuffles<coalesced_group> {
    unsigned __mask, __meta_rank, __meta_size;

    explicit coalesced_group(unsigned __lanes, unsigned __rank = 0, unsigned __size = 1)
        : __mask(__lanes), __meta_rank(__rank), __meta_size(__size) {}
    unsigned __lanes_from(unsigned __rank) const {
        unsigned __rest = __mask;
        while (__rank--) __rest &= __rest - 1;
        return __rest;
    }
    unsigned __by_rank(unsigned __lanes) const {
        unsigned __ranks = 0, __rank = 0;
        for (unsigned __rest = __mask; __rest; __rest &= __rest - 1) __ranks |= unsigned((__lanes & __rest & -__rest) != 0) << __rank++;
        return __ranks;
    }
    unsigned long long __exchange(unsigned long long __word, unsigned __rank) const {
        return __ox_meet(__mask, __word, __ffs(__lanes_from(__rank)) - 1).__value;
    }

    unsigned num_threads() const { return __popc(__mask); }
    unsigned size() const { return num_threads(); }
    unsigned thread_rank() const { return __popc(__mask & ((1u << __ox_lane()) - 1)); }
    unsigned meta_group_rank() const { return __meta_rank; }
    unsigned meta_group_size() const { return __meta_size; }
    void sync() const { __syncwarp(__mask); }
    int any(int __vote) const { return __any_sync(__mask, __vote); }
    int all(int __vote) const { return __all_sync(__mask, __vote); }
    unsigned ballot(int __vote) const { return __by_rank(__ballot_sync(__mask, __vote)); }
    template <class __T> unsigned match_any(__T __v) const { return __by_rank(__match_any_sync(__mask, __v)); }
    template <class __T> unsigned match_all(__T __v, int& __all) const { return __by_rank(__match_all_sync(__mask, __v, &__all)); }
};

template <unsigned __n, class = void> struct thread_block_tile : thread_block_tile<__n, void> {
    using thread_block_tile<__n, void>::thread_block_tile;
};
template <unsigned __n> struct thread_block_tile<__n, void> : __ox_shuffles<thread_block_tile<__n>> {
    unsigned __parent_rank, __parent_size;

    thread_block_tile(unsigned __rank, unsigned __size) : __parent_rank(__rank), __parent_size(__size) {}
    static unsigned __first() { return __ox_lane() / __n * __n; }
    static unsigned __mask() { return __n >= 32 ? ~0u : ((1u << __n % 32) - 1) << __first(); }
    static unsigned long long __exchange(unsigned long long __word, unsigned __rank) {
        return __n > 32 ? __ox_meet_tile(__n, __word, __rank).__value : __ox_meet(__mask(), __word, __first() + __rank).__value;
    }
    operator coalesced_group() const { return coalesced_group(__mask(), meta_group_rank(), meta_group_size()); }

    static constexpr unsigned num_threads() { return __n; }
    static constexpr unsigned size() { return __n; }
    static unsigned thread_rank() { return __ox_thread_rank() % __n; }
    unsigned meta_group_rank() const { return __parent_rank / __n; }
    unsigned meta_group_size() const { return (__parent_size + __n - 1) / __n; }
    static void sync() { __exchange(0, 0); }
    static int any(int __vote) { return __n > 32 ? __ox_meet_tile(__n, __vote, 0).__nonzero != 0 : __any_sync(__mask(), __vote); }
    static int all(int __vote) { return !any(!__vote); }
    static unsigned ballot(int __vote) { return __ballot_sync(__mask(), __vote) >> __first(); }
    template <class __T> __T shfl_xor(__T __v, unsigned __by) const { return this->shfl(__v, thread_rank() ^ __by); }
    template <class __T> static unsigned match_any(__T __v) { return __match_any_sync(__mask(), __v) >> __first(); }
    template <class __T> static unsigned match_all(__T __v, int& __all) { return __match_all_sync(__mask(), __v, &__all) >> __first(); }
};

// Any of the groups, with its kind known only at run time.
class thread_group {
    void (*__sync)(unsigned);
    unsigned __mask = 0;
    unsigned long long __size, __rank;

public:
    template <class __Group, class = decltype(&__Group::sync)> thread_group(const __Group& __group)
        : __sync([](unsigned) { __Group::sync(); }), __size(__group.size()), __rank(__group.thread_rank()) {}
    thread_group(const coalesced_group& __group)
        : __sync([](unsigned __lanes) { __syncwarp(__lanes); }), __mask(__group.__mask), __size(__group.size()), __rank(__group.thread_rank()) {}
    unsigned __lanes() const { return __mask; }
    unsigned long long num_threads() const { return __size; }
    unsigned long long size() const { return __size; }
    unsigned long long thread_rank() const { return __rank; }
    void sync() const { __sync(__mask); }
};

template <unsigned = 1024> struct block_tile_memory {};
inline thread_block this_thread_block() { return {}; }
template <unsigned __n> inline thread_block this_thread_block(block_tile_memory<__n>&) { return {}; }
inline cluster_group this_cluster() { return {}; }
inline grid_group this_grid() { return {}; }
inline thread_block_tile<1> this_thread() { return {0, 1}; }
__attribute__((always_inline)) inline coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

// Partitions

template <unsigned __n, class __Parent>
inline thread_block_tile<__n, __Parent> tiled_partition(const __Parent& __parent) {
    return {unsigned(__parent.thread_rank()), unsigned(__parent.size())};
}
inline coalesced_group __ox_tile_of(unsigned __lanes, unsigned __n, unsigned __rank, unsigned __size) {
    if (!__n || __n > 32 || __n & (__n - 1)) __ox_fault("tiled_partition got %u, but a power of two up to 32 is needed", __n);
    coalesced_group __all(__lanes);
    unsigned __first = __all.thread_rank() / __n * __n;
    return coalesced_group(__all.__lanes_from(__first) & ~__all.__lanes_from(__first + __n), __rank / __n, (__size + __n - 1) / __n);
}
inline coalesced_group tiled_partition(const coalesced_group& __parent, unsigned __n) {
    return __ox_tile_of(__parent.__mask, __n, __parent.thread_rank(), __parent.size());
}
template <class __Parent> inline thread_group tiled_partition(const __Parent& __given, unsigned __n) {
    thread_group __parent = __given;
    return __ox_tile_of(__parent.__lanes() ? __parent.__lanes() : ~0u, __n, __parent.thread_rank(), __parent.size());
}
template <class __Label> inline coalesced_group labeled_partition(const coalesced_group& __parent, __Label __label) {
    unsigned __same = __match_any_sync(__parent.__mask, __label), __leader = __same & -__same;
    unsigned __leaders = __ballot_sync(__parent.__mask, __leader == 1u << __ox_lane());
    return coalesced_group(__same, __popc(__leaders & (__leader - 1)), __popc(__leaders));
}
inline coalesced_group binary_partition(const coalesced_group& __parent, bool __side) {
    unsigned __yes = __ballot_sync(__parent.__mask, __side), __no = __parent.__mask & ~__yes;
    return __yes && __no ? coalesced_group(__side ? __yes : __no, __side, 2) : coalesced_group(__parent.__mask);
}

// Collectives

template <class __Group> inline void sync(const __Group& __group) { __group.sync(); }
inline void sync(thread_block, int __line = __builtin_LINE()) { thread_block::sync(__line); }
template <class __Group> inline auto thread_rank(const __Group& __group) -> decltype(__group.size()) { return __group.thread_rank(); }
template <class __Group> inline auto group_size(const __Group& __group) -> decltype(__group.size()) { return __group.size(); }

#define __OX_COMBINER(__name, __result) template <class __T> struct __name { \
        __T operator()(__T __a, __T __b) const { return __result; } \
    };
__OX_COMBINER(plus, __a + __b) __OX_COMBINER(less, __b < __a ? __b : __a)
__OX_COMBINER(greater, __a < __b ? __b : __a) __OX_COMBINER(bit_and, __a & __b)
__OX_COMBINER(bit_or, __a | __b) __OX_COMBINER(bit_xor, __a ^ __b)

template <class __Group, class __T, class __F = plus<__T>>
inline __T inclusive_scan(const __Group& __group, __T __v, __F __combine = __F()) {
    for (unsigned __by = 1; __by < __group.size(); __by *= 2) {
        __T __before = __group.shfl_up(__v, __by);
        if (__group.thread_rank() >= __by) __v = __combine(__v, __before);
    }
    return __v;
}
template <class __Group, class __T, class __F = plus<__T>>
inline __T exclusive_scan(const __Group& __group, __T __v, __F __combine = __F()) {
    __v = __group.shfl_up(cooperative_groups::inclusive_scan(__group, __v, __combine), 1);
    return __group.thread_rank() ? __v : __T();
}
template <class __Group, class __T, class __F> inline __T reduce(const __Group& __group, __T __v, __F __combine) {
    unsigned __size = __group.size();
    if (__size & (__size - 1)) return __group.shfl(cooperative_groups::inclusive_scan(__group, __v, __combine), __size - 1);
    for (unsigned __by = __size / 2; __by; __by /= 2) __v = __combine(__v, __group.shfl(__v, __group.thread_rank() ^ __by));
    return __v;
}

// These also combine the group's total into a `cuda::atomic` or a `cuda::atomic_ref`.
template <class __Atomic, class __T, class __F> inline __T __ox_combine_into(__Atomic& __total, __T __v, __F __combine) {
    __T __old = __total.load();
    while (!__total.compare_exchange_weak(__old, __combine(__old, __v), __total.__relaxed())) {}
    return __old;
}
template <class __Group, class __Atomic, class __T, class __F>
inline void reduce_update_async(const __Group& __group, __Atomic&& __total, __T __v, __F __combine) {
    __v = cooperative_groups::reduce(__group, __v, __combine);
    if (__group.thread_rank() == 0) __ox_combine_into(__total, __v, __combine);
}
template <class __Atomic, class __T> inline void __ox_store_into(__Atomic& __total, __T __v) { __total.store(__v, __total.__relaxed()); }
template <class __Total, class __T> inline void __ox_store_into(__Total* __total, __T __v) { *__total = __v; }
template <class __Group, class __Total, class __T, class __F>
inline void reduce_store_async(const __Group& __group, __Total&& __total, __T __v, __F __combine) {
    __v = cooperative_groups::reduce(__group, __v, __combine);
    if (__group.thread_rank() == 0) __ox_store_into(__total, __v);
}
template <bool __inclusive, class __Group, class __Atomic, class __T, class __F>
inline __T __ox_scan_update(const __Group& __group, __Atomic& __total, __T __v, __F __combine) {
    __T __sum = cooperative_groups::inclusive_scan(__group, __v, __combine), __before = __group.shfl_up(__sum, 1), __old{};
    if (__group.thread_rank() == __group.size() - 1) __old = __ox_combine_into(__total, __sum, __combine);
    __old = __group.shfl(__old, __group.size() - 1);
    return __inclusive ? __combine(__old, __sum) : __group.thread_rank() ? __combine(__old, __before) : __old;
}
#define __OX_SCAN_UPDATE(__name, __inclusive) template <class __Group, class __Atomic, class __T, class __F = plus<__T>> \
    inline __T __name(const __Group& __group, __Atomic&& __total, __T __v, __F __combine = __F()) { \
        return __ox_scan_update<__inclusive>(__group, __total, __v, __combine); \
    }
__OX_SCAN_UPDATE(inclusive_scan_update, true) __OX_SCAN_UPDATE(exclusive_scan_update, false)

template <class __Group, class __F, class... __A> inline void invoke_one(const __Group& __group, __F&& __f, __A&&... __a) {
    if (__group.thread_rank() == 0) __f(static_cast<__A&&>(__a)...);
}
template <class __Group, class __F, class... __A>
inline auto invoke_one_broadcast(const __Group& __group, __F&& __f, __A&&... __a) -> decltype(__f(static_cast<__A&&>(__a)...)) {
    decltype(__f(static_cast<__A&&>(__a)...)) __result{};
    if (__group.thread_rank() == 0) __result = __f(static_cast<__A&&>(__a)...);
    return __group.shfl(__result, 0);
}

template <class __Group> inline void memcpy_async(const __Group& __group, void* __to, const void* __from, size_t __n) {
    __ox_share_copy_later(__group, __to, __from, __n);
    __ox_commit_copies();
}
template <class __Group, class __T>
inline void memcpy_async(const __Group& __group, __T* __to, size_t __room, const __T* __from, size_t __count) {
    cooperative_groups::memcpy_async(__group, __to, __from, min(__room, __count) * sizeof(__T));
}
template <unsigned __newest, class __Group> inline void wait_prior(const __Group& __group) { __ox_finish_copies(__newest), __group.sync(); }
template <class __Group> inline void wait(const __Group& __group) { wait_prior<0>(__group); }

}  // namespace cooperative_groups
