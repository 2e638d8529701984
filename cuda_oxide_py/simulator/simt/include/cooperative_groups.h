// Cooperative groups: blocks, tiles of a warp, clusters and the grid.
#pragma once

namespace cooperative_groups {

inline unsigned long long __ox_volume(dim3 __v) { return 1ull * __v.x * __v.y * __v.z; }
inline unsigned long long __ox_rank(dim3 __at, dim3 __in) {
    return __at.x + __in.x * (__at.y + 1ull * __in.y * __at.z);
}

struct thread_block {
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

template <unsigned __n, class = void> struct thread_block_tile {
    static_assert(__n <= 32 && !(__n & (__n - 1)), "the simulator's tiles have 1, 2, 4, 8, 16 or 32 threads");
    unsigned __parent_rank, __parent_size;

    thread_block_tile(unsigned __rank, unsigned __size) : __parent_rank(__rank), __parent_size(__size) {}
    template <class __Parent> thread_block_tile(const thread_block_tile<__n, __Parent>& __tile)
        : thread_block_tile(__tile.__parent_rank, __tile.__parent_size) {}
    static unsigned __first() { return __ox_lane() / __n * __n; }
    static unsigned __mask() { return ~0u >> (32 - __n) << __first(); }

    static constexpr unsigned num_threads() { return __n; }
    static constexpr unsigned size() { return __n; }
    static unsigned thread_rank() { return __ox_lane() % __n; }
    unsigned meta_group_rank() const { return __parent_rank / __n; }
    unsigned meta_group_size() const { return (__parent_size + __n - 1) / __n; }
    static void sync() { __syncwarp(__mask()); }
    static int any(int __vote) { return __any_sync(__mask(), __vote); }
    static int all(int __vote) { return __all_sync(__mask(), __vote); }
    static unsigned ballot(int __vote) { return __ballot_sync(__mask(), __vote) >> __first(); }
    template <class __T> static __T shfl(__T __v, int __rank) { return __shfl_sync(__mask(), __v, __rank, __n); }
    template <class __T> static __T shfl_up(__T __v, int __by) { return __shfl_up_sync(__mask(), __v, __by, __n); }
    template <class __T> static __T shfl_down(__T __v, int __by) { return __shfl_down_sync(__mask(), __v, __by, __n); }
    template <class __T> static __T shfl_xor(__T __v, int __by) { return __shfl_xor_sync(__mask(), __v, __by, __n); }
};

inline thread_block this_thread_block() { return {}; }
inline cluster_group this_cluster() { return {}; }
inline grid_group this_grid() { return {}; }
template <unsigned __n, class __Parent>
inline thread_block_tile<__n, __Parent> tiled_partition(const __Parent& __parent) {
    return {__parent.thread_rank(), __parent.size()};
}
template <class __Group> inline void sync(const __Group& __group) { __group.sync(); }
inline void sync(thread_block, int __line = __builtin_LINE()) { thread_block::sync(__line); }

#define __OX_COMBINER(__name, __result) template <class __T> struct __name { \
        __T operator()(__T __a, __T __b) const { return __result; } \
    };
__OX_COMBINER(plus, __a + __b) __OX_COMBINER(less, __b < __a ? __b : __a)
__OX_COMBINER(greater, __a < __b ? __b : __a) __OX_COMBINER(bit_and, __a & __b)
__OX_COMBINER(bit_or, __a | __b) __OX_COMBINER(bit_xor, __a ^ __b)
template <class __Tile, class __T, class __F> inline __T reduce(const __Tile&, __T __v, __F __combine) {
    return __ox_reduce(__Tile::__mask(), __v, __combine);
}

}  // namespace cooperative_groups
