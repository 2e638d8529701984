// cuRAND's three pseudorandom generators, with its state layouts, its seeding and so its integers.
//
// XORWOW and MRG32k3a are linear recurrences. Skipping n steps of one is the same as adding up its
// next few states, weighted by the coefficients of x^n modulo its characteristic polynomial. That
// takes no tables, so nothing large has to be compiled. Philox only adds to a counter.
#pragma once

// These loops take values and always end, so the scheduler need not interrupt them.
#define __OX_BOUNDED __attribute__((noinline, no_sanitize_coverage, no_sanitize("bounds")))

// `__start` times the `__n`th power of `__base`.
template <class __T> __OX_BOUNDED __T __ox_times_power(__T __start, __T __base, unsigned long long __n) {
    for (; __n; __n >>= 1) {
        if (__n & 1) __start = __start * __base;
        if (__n > 1) __base = __base * __base;
    }
    return __start;
}

// Normal values come in pairs, and a state keeps the second until it is asked for.
#define __OX_SPARE_NORMALS \
    int boxmuller_flag, boxmuller_flag_double; float boxmuller_extra; double boxmuller_extra_double;

// XORWOW: Marsaglia's xorshift on 160 bits, plus a counter. A subsequence has 2^67 values.

typedef struct curandStateXORWOW { unsigned d, v[5]; __OX_SPARE_NORMALS } curandStateXORWOW_t, curandState_t, curandState;

// A polynomial over GF(2) of a degree below 160, modulo the one of the xorshift.
struct __ox_bit_polynomial { unsigned long long __low, __middle, __high; };
__OX_BOUNDED inline __ox_bit_polynomial operator*(__ox_bit_polynomial __a, __ox_bit_polynomial __b) {
    const __ox_bit_polynomial __x_to_160 = {0x0861003000060001, 0x0F3C003500062121, 0x00000F0E};
    unsigned long long __low = 0, __middle = 0, __high = 0;
    for (int __i = 159; __i >= 0; __i--) {
        unsigned long long __adds = -((__i < 64 ? __b.__low : __i < 128 ? __b.__middle : __b.__high) >> __i % 64 & 1);
        unsigned long long __wraps = -(__high >> 31 & 1);
        __high = (__high << 1 | __middle >> 63) ^ (__wraps & __x_to_160.__high) ^ (__adds & __a.__high);
        __middle = (__middle << 1 | __low >> 63) ^ (__wraps & __x_to_160.__middle) ^ (__adds & __a.__middle);
        __low = __low << 1 ^ (__wraps & __x_to_160.__low) ^ (__adds & __a.__low);
    }
    return {__low, __middle, __high & 0xFFFFFFFF};
}

#define __OX_XORSHIFT(__oldest, __newest) \
    ((__oldest ^ __oldest >> 2) ^ (__oldest ^ __oldest >> 2) << 1 ^ __newest ^ __newest << 4)
struct __ox_xorshift { unsigned __a, __b, __c, __d, __e; };
__OX_BOUNDED inline __ox_xorshift __ox_weighted_sum(__ox_xorshift __s, __ox_bit_polynomial __p) {
    __ox_xorshift __sum = {};
    for (int __i = 0; __i < 160; __i++) {
        if ((__i < 64 ? __p.__low : __i < 128 ? __p.__middle : __p.__high) >> __i % 64 & 1)
            __sum = {__sum.__a ^ __s.__a, __sum.__b ^ __s.__b, __sum.__c ^ __s.__c, __sum.__d ^ __s.__d, __sum.__e ^ __s.__e};
        __s = {__s.__b, __s.__c, __s.__d, __s.__e, __OX_XORSHIFT(__s.__a, __s.__e)};
    }
    return __sum;
}
inline void __ox_skip(curandState* __s, __ox_bit_polynomial __stride, unsigned long long __n) {
    if (!__n) return;
    __ox_xorshift& __words = *(__ox_xorshift*)__s->v;
    __words = __ox_weighted_sum(__words, __ox_times_power({1, 0, 0}, __stride, __n));
}

inline void skipahead(unsigned long long __n, curandState* __s) {
    __ox_skip(__s, {2, 0, 0}, __n);
    __s->d += 362437 * __n;
}
inline void skipahead_sequence(unsigned long long __n, curandState* __s) {
    const __ox_bit_polynomial __x_to_2_to_67 = {0x77BBC24826294934, 0x930052D41A87DAD0, 0x947E6DD2};
    __ox_skip(__s, __x_to_2_to_67, __n);
}
inline void curand_init(unsigned long long __seed, unsigned long long __subsequence, unsigned long long __offset,
                        curandState* __s) {
    unsigned __low = (__seed ^ 0xAAD26B49) * 1099087573, __high = (__seed >> 32 ^ 0xF7DCEFDD) * 2591861531;
    *__s = {6615241 + __low + __high,
            {123456789 + __low, 362436069 ^ __low, 521288629 + __high, 88675123 ^ __high, 5783321 + __low}};
    skipahead_sequence(__subsequence, __s);
    skipahead(__offset, __s);
}
inline unsigned curand(curandState* __s) {
    __ox_xorshift& __w = *(__ox_xorshift*)__s->v;
    __w = {__w.__b, __w.__c, __w.__d, __w.__e, __OX_XORSHIFT(__w.__a, __w.__e)};
    return __w.__e + (__s->d += 362437);
}

// Philox4x32-10, by Salmon and others: a keyed hash of a 128-bit counter, which gives four values.
// The upper half of the counter is the subsequence.

typedef struct curandStatePhilox4_32_10 {
    uint4 ctr, output;
    uint2 key;
    unsigned STATE;  // How many of the four have been used.
    __OX_SPARE_NORMALS
} curandStatePhilox4_32_10_t;

__OX_BOUNDED inline uint4 curand_Philox4x32_10(uint4 __c, uint2 __key) {
    for (unsigned __round = 0; __round < 10; __round++) {
        unsigned long long __left = 0xD2511F53ull * __c.x, __right = 0xCD9E8D57ull * __c.z;
        __c = {unsigned(__right >> 32) ^ __c.y ^ (__key.x + __round * 0x9E3779B9), unsigned(__right),
               unsigned(__left >> 32) ^ __c.w ^ (__key.y + __round * 0xBB67AE85), unsigned(__left)};
    }
    return __c;
}
inline void __ox_advance(curandStatePhilox4_32_10* __s, __uint128_t __by) {
    *(__uint128_t*)&__s->ctr += __by;
    __s->output = curand_Philox4x32_10(__s->ctr, __s->key);
}

inline void skipahead(unsigned long long __n, curandStatePhilox4_32_10* __s) {
    __uint128_t __used = __uint128_t(__n) + __s->STATE;
    __s->STATE = __used % 4;
    if (__used >= 4) __ox_advance(__s, __used / 4);
}
inline void skipahead_sequence(unsigned long long __n, curandStatePhilox4_32_10* __s) {
    __ox_advance(__s, __uint128_t(__n) << 64);
}
inline void curand_init(unsigned long long __seed, unsigned long long __subsequence, unsigned long long __offset,
                        curandStatePhilox4_32_10* __s) {
    *__s = {{}, {}, {unsigned(__seed), unsigned(__seed >> 32)}};
    skipahead_sequence(__subsequence, __s);
    skipahead(__offset, __s);
}
inline unsigned curand(curandStatePhilox4_32_10* __s) {
    unsigned __value = ((unsigned*)&__s->output)[__s->STATE % 4];
    skipahead(1, __s);
    return __value;
}
inline uint4 curand4(curandStatePhilox4_32_10* __s) { return {curand(__s), curand(__s), curand(__s), curand(__s)}; }

// MRG32k3a, by L'Ecuyer: the difference of two recurrences of order three. A subsequence has 2^76
// values, and a sequence 2^127.

typedef struct curandStateMRG32k3a { unsigned s1[3], s2[3]; __OX_SPARE_NORMALS } curandStateMRG32k3a_t;

// x[n + 3] = (w0 x[n] + w1 x[n + 1] + w2 x[n + 2]) mod m. A value of the class is a quadratic
// polynomial, modulo the one of that recurrence.
template <unsigned long __m, unsigned long __w0, unsigned long __w1, unsigned long __w2> struct __ox_recurrence {
    unsigned long __c0, __c1, __c2;

    static constexpr unsigned long __modulus = __m;
    __OX_BOUNDED friend __ox_recurrence operator*(__ox_recurrence __a, __ox_recurrence __b) {
        __ox_recurrence __p = {};
        for (int __i = 2; __i >= 0; __i--) {  // Horner's rule: multiply by x, and add a multiple of `__a`.
            unsigned long __k = __i == 2 ? __b.__c2 : __i ? __b.__c1 : __b.__c0;
            __p = {(__p.__c2 * __w0 % __m + __k * __a.__c0) % __m,
                   (__p.__c2 * __w1 % __m + __k * __a.__c1 + __p.__c0) % __m,
                   (__p.__c2 * __w2 % __m + __k * __a.__c2 + __p.__c1) % __m};
        }
        return __p;
    }
    unsigned __weighted_sum(const unsigned* __x) const {
        return (__c0 * __x[0] % __m + __c1 * __x[1] % __m + __c2 * __x[2] % __m) % __m;
    }
    static unsigned __step(unsigned* __x) {
        unsigned __next = __ox_recurrence{__w0, __w1, __w2}.__weighted_sum(__x);
        __x[0] = __x[1], __x[1] = __x[2];
        return __x[2] = __next;
    }
    static void __skip(unsigned* __x, unsigned long long __n, int __log_stride) {
        if (!__n) return;
        __ox_recurrence __stride = {0, 1, 0};
        for (; __log_stride > 0; __log_stride -= 63)
            __stride = __ox_times_power({1, 0, 0}, __stride, 1ull << min(__log_stride, 63));
        __ox_recurrence __weights = __ox_times_power({1, 0, 0}, __stride, __n);
        unsigned __ahead[3] = {__x[0], __x[1], __x[2]};
        for (int __i = 0; __i < 3; __i++, __step(__ahead)) __x[__i] = __weights.__weighted_sum(__ahead);
    }
};
typedef __ox_recurrence<4294967087, 4294967087 - 810728, 1403580, 0> __ox_mrg1;
typedef __ox_recurrence<4294944443, 4294944443 - 1370589, 0, 527612> __ox_mrg2;

#define __OX_MRG_SKIP(__name, __log_stride) inline void __name(unsigned long long __n, curandStateMRG32k3a* __s) { \
        __ox_mrg1::__skip(__s->s1, __n, __log_stride), __ox_mrg2::__skip(__s->s2, __n, __log_stride); \
    }
__OX_MRG_SKIP(skipahead, 0) __OX_MRG_SKIP(skipahead_subsequence, 76) __OX_MRG_SKIP(skipahead_sequence, 127)

inline void curand_init(unsigned long long __seed, unsigned long long __subsequence, unsigned long long __offset,
                        curandStateMRG32k3a* __s) {
    unsigned long __low = __seed ? unsigned(__seed) ^ 0x55555555 : 1, __high = __seed ? __seed >> 32 ^ 0xAAAAAAAA : 1;
    *__s = {};
    for (int __i = 0; __i < 3; __i++) {
        __s->s1[__i] = 12345 * (__i == 1 ? __high : __low) % __ox_mrg1::__modulus;
        __s->s2[__i] = 12345 * (__i == 1 ? __low : __high) % __ox_mrg2::__modulus;
    }
    skipahead_subsequence(__subsequence, __s);
    skipahead(__offset, __s);
}
// From 1 to the first modulus, both included.
inline double curand_MRG32k3a(curandStateMRG32k3a* __s) {
    long __difference = long(__ox_mrg1::__step(__s->s1)) - __ox_mrg2::__step(__s->s2);
    return __difference > 0 ? __difference : __difference + long(__ox_mrg1::__modulus);
}
inline unsigned curand(curandStateMRG32k3a* __s) { return curand_MRG32k3a(__s) * 1.000000048662; }
