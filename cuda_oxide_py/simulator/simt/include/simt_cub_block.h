// CUB's block reductions and scans, with the loads and stores that feed them. Each warp works
// alone, and the warps' totals pass through the TempStorage and one barrier. So, as on a GPU, using
// that storage again without a barrier is a race. Every choice of algorithm runs this same code.
#pragma once
#include "simt_cub_warp.h"

namespace cub {

enum BlockReduceAlgorithm {
    BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS,
    BLOCK_REDUCE_WARP_REDUCTIONS_NONDETERMINISTIC
};
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };
#define __OX_TRANSFERS(__name, __X) enum __name { __X##_DIRECT, __X##_STRIPED, __X##_VECTORIZE, __X##_TRANSPOSE, \
                                                  __X##_WARP_TRANSPOSE, __X##_WARP_TRANSPOSE_TIMESLICED };
__OX_TRANSFERS(BlockLoadAlgorithm, BLOCK_LOAD) __OX_TRANSFERS(BlockStoreAlgorithm, BLOCK_STORE)

// The shape that a collective was instantiated for.
template <int __x, int __y, int __z> struct __ox_block {
    static constexpr int __threads = __x * __y * __z, __warps = (__threads + 31) / 32;
    // An axis of length 1 is ignored, so each row of a block can have a collective of its own.
    int __rank = threadIdx.x + __x * ((__y > 1) * threadIdx.y + __y * (__z > 1) * threadIdx.z), __warp = __rank / 32;

    __ox_block() {
        if (__rank >= __threads)  // On a GPU it would write outside the storage.
            __ox_fault("it entered a CUB collective for blocks of (%d, %d, %d) threads", __x, __y, __z);
    }
    __ox_lanes __lanes() const { return {0, min(32, __threads - 32 * __warp)}; }
};

// Room for `__n` values. It runs no constructor, so that it can be `__shared__` and in a union.
template <class __T, int __n> struct __ox_slots_for {
    alignas(__T) char __bytes[__n * sizeof(__T)];
    __T& operator[](int __i) { return ((__T*)__bytes)[__i]; }
};
#define __OX_STORAGE(__Class, __slots) \
    __ox_slots_for<__T, __slots>& __shared; \
    static __ox_slots_for<__T, __slots>& __own_storage() { __shared__ TempStorage __storage; return __storage; } \
public: \
    struct TempStorage : __ox_slots_for<__T, __slots> {}; \
    __Class() : __shared(__own_storage()) {} \
    __Class(TempStorage& __storage) : __shared(__storage) {}

template <class __T, int __x, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int __y = 1, int __z = 1>
class BlockReduce {
    typedef __ox_block<__x, __y, __z> __Block;
    __Block __block;
    __OX_STORAGE(BlockReduce, __Block::__warps)

    // Only thread 0 gets the result.
    template <class __Op> __T Reduce(__T __v, __Op __op, int __valid = __Block::__threads) {
        __v = __block.__lanes().__reduce(__v, __op, __valid - 32 * __block.__warp);
        if (__block.__rank % 32 == 0) __shared[__block.__warp] = __v;
        __syncthreads();
        if (__block.__rank == 0)
            for (int __warp = 1; __warp < __Block::__warps && 32 * __warp < __valid; __warp++)
                __v = __op(__v, __shared[__warp]);
        return __v;
    }
    template <int __m, class __Op> __T Reduce(__T (&__items)[__m], __Op __op) { return Reduce(__ox_fold(__items, __op), __op); }
    __T Sum(__T __v, int __valid = __Block::__threads) { return Reduce(__v, __ox_plus(), __valid); }
    template <int __m> __T Sum(__T (&__items)[__m]) { return Reduce(__items, __ox_plus()); }
};

template <class __T, int __x, BlockScanAlgorithm = BLOCK_SCAN_RAKING, int __y = 1, int __z = 1> class BlockScan {
    typedef __ox_block<__x, __y, __z> __Block;
    __Block __block;

    // These give what comes before the whole block: nothing, a value, or a callback's answer to the total.
    struct __Nothing { const __T* operator()(BlockScan&, const __T&) const { return nullptr; } };
    struct __Initial {
        __T __value;
        const __T* operator()(BlockScan&, const __T&) const { return &__value; }
    };
    template <class __F> struct __Callback {
        __F& __callback;
        const __T* operator()(BlockScan& __scan, const __T& __total) const {
            __T& __slot = __scan.__shared[__Block::__warps];
            if (__scan.__block.__warp == 0) {  // The whole first warp calls it, and lane 0's answer counts.
                __T __answer = __callback(__total);
                if (__scan.__block.__rank == 0) __slot = __answer;
            }
            __syncthreads();
            return &__slot;
        }
    };

    // Scans `__m` items of each thread, and gives the total without what came before the block.
    template <class __Op, class __Before>
    __T __scan(bool __inclusive, const __T* __in, __T* __out, int __m, __Op __op, const __Before& __before) {
        __T __own = __in[0];
        for (int __i = 1; __i < __m; __i++) __own = __op(__own, __in[__i]);
        __ox_lanes __lanes = __block.__lanes();
        __T __through_own = __lanes.__scan(__own, __op), __running = __lanes.__from(__lanes.__rank() - 1, __through_own);
        if (__lanes.__rank() == __lanes.__count - 1) __shared[__block.__warp] = __through_own;
        __syncthreads();

        bool __started = __lanes.__rank() > 0;
        auto __prepend = [&](const __T& __earlier) {
            __running = __started ? __T(__op(__earlier, __running)) : __earlier;
            __started = true;
        };
        __T __total = __shared[0];
        for (int __warp = 1; __warp < __Block::__warps; __warp++) {
            if (__warp == __block.__warp) __prepend(__total);
            __total = __op(__total, __shared[__warp]);
        }
        if (const __T* __prefix = __before(*this, __total)) __prepend(*__prefix);
        for (int __i = 0; __i < __m; __i++, __started = true) {
            __T __next = __started ? __T(__op(__running, __in[__i])) : __in[__i];
            __out[__i] = __inclusive ? __next : __running;
            __running = __next;
        }
        return __total;
    }
    __OX_STORAGE(BlockScan, __Block::__warps + 1)

    // Each form exists for one item of a thread, and for an array of them.
#define __OX_SCAN(__name, __inclusive, __types, __parameters, __result, __op, __before) \
    template <__OX_BARE __types class = void> void __name(__T __in, __T& __out __OX_BARE __parameters) { \
        __result __scan(__inclusive, &__in, &__out, 1, __op, __before); \
    } \
    template <int __m, __OX_BARE __types class = void> \
    void __name(__T (&__in)[__m], __T (&__out)[__m] __OX_BARE __parameters) { \
        __result __scan(__inclusive, __in, __out, __m, __op, __before); \
    }
#define __OX_BARE(...) __VA_ARGS__
#define __OX_SCANS(__Kind, __inclusive, __start) \
    __OX_SCAN(__Kind##Sum, __inclusive, (), (), , __ox_plus(), __start) \
    __OX_SCAN(__Kind##Sum, __inclusive, (), (, __T& __total), __total =, __ox_plus(), __start) \
    __OX_SCAN(__Kind##Sum, __inclusive, (class __F,), (, __F& __f), , __ox_plus(), __Callback<__F>{__f}) \
    __OX_SCAN(__Kind##Scan, __inclusive, (class __Op,), (, __Op __op), , __op, __Nothing()) \
    __OX_SCAN(__Kind##Scan, __inclusive, (class __Op,), (, __Op __op, __T& __total), __total =, __op, __Nothing()) \
    __OX_SCAN(__Kind##Scan, __inclusive, (class __Op, class __F,), (, __Op __op, __F& __f), , __op, __Callback<__F>{__f}) \
    __OX_SCAN(__Kind##Scan, __inclusive, (class __Op,), (, __T __first, __Op __op), , __op, __Initial{__first}) \
    __OX_SCAN(__Kind##Scan, __inclusive, (class __Op,), (, __T __first, __Op __op, __T& __total), __total =, __op, \
              __Initial{__first})
    __OX_SCANS(Inclusive, true, __Nothing())
    __OX_SCANS(Exclusive, false, __Initial{__T()})
};

// A thread's items lie side by side, or with a striped algorithm, a block's width apart.
template <int __m, bool __striped, int __x, int __y, int __z> class __ox_tile {
    __ox_block<__x, __y, __z> __block;

protected:
    static constexpr int __size = __m * __x * __y * __z;
    int __place(int __i) const { return __striped ? __i * __block.__threads + __block.__rank : __block.__rank * __m + __i; }

public:
    struct TempStorage {};
    __ox_tile() {}
    __ox_tile(TempStorage&) {}
};

template <class __T, int __x, int __m, BlockLoadAlgorithm __how = BLOCK_LOAD_DIRECT, int __y = 1, int __z = 1>
struct BlockLoad : __ox_tile<__m, __how == BLOCK_LOAD_STRIPED, __x, __y, __z> {
    using BlockLoad::__ox_tile::__ox_tile;
    template <class __From> void Load(__From __from, __T (&__items)[__m], int __valid = BlockLoad::__size) {
        for (int __i = 0; __i < __m && this->__place(__i) < __valid; __i++) __items[__i] = __from[this->__place(__i)];
    }
    template <class __From, class __V> void Load(__From __from, __T (&__items)[__m], int __valid, __V __otherwise) {
        for (__T& __item : __items) __item = __otherwise;
        Load(__from, __items, __valid);
    }
};

template <class __T, int __x, int __m, BlockStoreAlgorithm __how = BLOCK_STORE_DIRECT, int __y = 1, int __z = 1>
struct BlockStore : __ox_tile<__m, __how == BLOCK_STORE_STRIPED, __x, __y, __z> {
    using BlockStore::__ox_tile::__ox_tile;
    template <class __To> void Store(__To __to, __T (&__items)[__m], int __valid = BlockStore::__size) {
        for (int __i = 0; __i < __m && this->__place(__i) < __valid; __i++) __to[this->__place(__i)] = __items[__i];
    }
};

}  // namespace cub
