// CUB's warp reductions and scans, on shuffles. Where CUB leaves a result undefined, as in every
// lane but the first of a reduction, it is a partial one here too.
#pragma once
#include "simt_functional.h"
#include "simt_limits.h"

namespace cub {

struct NullType {};
template <class __K, class __V> struct KeyValuePair {
    typedef __K Key;
    typedef __V Value;
    __K key;
    __V value;

    KeyValuePair() = default;
    KeyValuePair(const __K& __key, const __V& __value) : key(__key), value(__value) {}
};
// Of two equal values, the one with the lower key wins.
#define __OX_ARG(__name, __op) struct __name { \
        template <class __Pair> __Pair operator()(const __Pair& __a, const __Pair& __b) const { \
            return __b.value __op __a.value || (__b.value == __a.value && __b.key < __a.key) ? __b : __a; \
        } \
    };
__OX_ARG(ArgMin, <) __OX_ARG(ArgMax, >)

typedef cuda::std::plus<> __ox_plus;

template <class __Items, class __Op>
inline auto __ox_fold(const __Items& __items, __Op __op) -> cuda::std::decay_t<decltype(__items[0])> {
    auto __total = __items[0];
    for (size_t __i = 1; __i < sizeof __items / sizeof __total; __i++) __total = __op(__total, __items[__i]);
    return __total;
}

// Consecutive lanes of one warp, among them the caller's.
struct __ox_lanes {
    int __first, __count;

    // A warp holds several logical warps only if their size is a power of two.
    static __ox_lanes __logical(int __n) { return {__n & (__n - 1) ? 0 : __ox_lane() & -__n, __n}; }
    int __rank() const { return __ox_lane() - __first; }
    unsigned __mask() const { return ~0u >> (32 - __count) << __first; }

    // The value of the lane with that rank, or the caller's own if there is no such lane.
    template <class __T> __T __from(int __rank_of_source, const __T& __v) const {
        struct __Words { unsigned long long __at[(sizeof(__T) + 7) / 8]; };
        int __lane = unsigned(__rank_of_source) < unsigned(__count) ? __first + __rank_of_source : __ox_lane();
        __Words __words = __ox_bits<__Words>(__v);
        for (unsigned long long& __word : __words.__at) __word = __shfl_sync(__mask(), __word, __lane);
        return __ox_bits<__T>(__words);
    }
    // The values from the caller's rank up to `__end`, combined in order.
    template <class __T, class __Op> __T __reduce(__T __v, __Op __op, int __end) const {
        for (int __by = 1; __by < __count; __by *= 2) {
            __T __later = __from(__rank() + __by, __v);
            if (__rank() + __by < min(__end, __count)) __v = __op(__v, __later);
        }
        return __v;
    }
    // The values from rank 0 to the caller's, combined in order.
    template <class __T, class __Op> __T __scan(__T __v, __Op __op) const {
        for (int __by = 1; __by < __count; __by *= 2) {
            __T __earlier = __from(__rank() - __by, __v);
            if (__rank() >= __by) __v = __op(__earlier, __v);
        }
        return __v;
    }
};

template <class __T, int __n = 32> class WarpReduce {
    static_assert(0 < __n && __n <= 32, "a logical warp has from 1 to 32 threads");
    __ox_lanes __lanes = __ox_lanes::__logical(__n);

    // Each bit of `__lasts` marks the last lane of a segment.
    template <class __Op> __T __segmented(__T __v, unsigned __lasts, __Op __op) {
        unsigned __ahead = __lasts >> __ox_lane();
        return __lanes.__reduce(__v, __op, __ahead ? __lanes.__rank() + __ffs(__ahead) : __n);
    }

public:
    struct TempStorage {};
    WarpReduce(TempStorage&) {}

    template <class __Op> __T Reduce(__T __v, __Op __op, int __valid = __n) { return __lanes.__reduce(__v, __op, __valid); }
    template <int __m, class __Op> __T Reduce(const __T (&__items)[__m], __Op __op) {
        return Reduce(__ox_fold(__items, __op), __op);
    }
#define __OX_NAMED_REDUCTION(__name, __Op) \
    __T __name(__T __v, int __valid = __n) { return Reduce(__v, __Op(), __valid); } \
    template <int __m> __T __name(const __T (&__items)[__m]) { return Reduce(__items, __Op()); }
    __OX_NAMED_REDUCTION(Sum, __ox_plus)
    __OX_NAMED_REDUCTION(Min, cuda::minimum<>) __OX_NAMED_REDUCTION(Max, cuda::maximum<>)

    template <class __Op> __T HeadSegmentedReduce(__T __v, bool __is_head, __Op __op) {
        return __segmented(__v, __ballot_sync(__lanes.__mask(), __is_head) >> 1, __op);
    }
    template <class __Op> __T TailSegmentedReduce(__T __v, bool __is_tail, __Op __op) {
        return __segmented(__v, __ballot_sync(__lanes.__mask(), __is_tail), __op);
    }
    __T HeadSegmentedSum(__T __v, bool __is_head) { return HeadSegmentedReduce(__v, __is_head, __ox_plus()); }
    __T TailSegmentedSum(__T __v, bool __is_tail) { return TailSegmentedReduce(__v, __is_tail, __ox_plus()); }
};

template <class __T, int __n = 32> class WarpScan {
    static_assert(0 < __n && __n <= 32, "a logical warp has from 1 to 32 threads");
    __ox_lanes __lanes = __ox_lanes::__logical(__n);

public:
    struct TempStorage {};
    WarpScan(TempStorage&) {}

    __T Broadcast(__T __v, unsigned __rank) { return __lanes.__from(__rank, __v); }

    template <class __Op> void Scan(__T __v, __T& __inclusive, __T& __exclusive, __Op __op) {
        InclusiveScan(__v, __inclusive, __op);
        __exclusive = __lanes.__from(__lanes.__rank() - 1, __inclusive);
    }
    template <class __Op> void Scan(__T __v, __T& __inclusive, __T& __exclusive, __T __initial, __Op __op) {
        InclusiveScan(__v, __inclusive, __initial, __op);
        __T __before = __lanes.__from(__lanes.__rank() - 1, __inclusive);
        __exclusive = __lanes.__rank() ? __before : __initial;
    }

    // A total never includes the initial value.
    template <class __Op> void InclusiveScan(__T __v, __T& __out, __Op __op) { __out = __lanes.__scan(__v, __op); }
    template <class __Op> void InclusiveScan(__T __v, __T& __out, __Op __op, __T& __total) {
        InclusiveScan(__v, __out, __op);
        __total = Broadcast(__out, __n - 1);
    }
    template <class __Op> void InclusiveScan(__T __v, __T& __out, __T __initial, __Op __op) {
        __out = __op(__initial, __lanes.__scan(__v, __op));
    }
    template <class __Op> void InclusiveScan(__T __v, __T& __out, __T __initial, __Op __op, __T& __total) {
        InclusiveScan(__v, __v, __op, __total);
        __out = __op(__initial, __v);
    }
    template <class __Op> void ExclusiveScan(__T __v, __T& __out, __Op __op) { Scan(__v, __v, __out, __op); }
    template <class __Op> void ExclusiveScan(__T __v, __T& __out, __Op __op, __T& __total) {
        Scan(__v, __v, __out, __op);
        __total = Broadcast(__v, __n - 1);
    }
    template <class __Op> void ExclusiveScan(__T __v, __T& __out, __T __initial, __Op __op) {
        Scan(__v, __v, __out, __initial, __op);
    }
    template <class __Op> void ExclusiveScan(__T __v, __T& __out, __T __initial, __Op __op, __T& __total) {
        ExclusiveScan(__v, __v, __op, __total);
        __out = __lanes.__rank() ? __T(__op(__initial, __v)) : __initial;
    }

    void InclusiveSum(__T __v, __T& __out) { InclusiveScan(__v, __out, __ox_plus()); }
    void InclusiveSum(__T __v, __T& __out, __T& __total) { InclusiveScan(__v, __out, __ox_plus(), __total); }
    void ExclusiveSum(__T __v, __T& __out) { ExclusiveScan(__v, __out, __T(), __ox_plus()); }
    void ExclusiveSum(__T __v, __T& __out, __T& __total) { ExclusiveScan(__v, __out, __T(), __ox_plus(), __total); }
};

}  // namespace cub
