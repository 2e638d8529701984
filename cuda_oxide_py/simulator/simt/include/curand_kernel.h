// cuRAND's device API: distributions over the generators of simt_generators.h. Each draws the same
// integers as on a GPU, and so gives the same values up to rounding. The one exception is marked.
#pragma once
#include "simt_generators.h"

typedef curandStatePhilox4_32_10 __ox_philox;
typedef curandStateMRG32k3a __ox_mrg;

// Uniform, above 0 and up to 1

template <class __S> inline double __ox_uniform_53_bits(__S* __s) {
    unsigned long long __bits = curand(__s);
    __bits ^= (0ull + curand(__s)) << 21;
    return (__bits + 0.5) / (1ull << 53);
}
inline double curand_uniform_double(curandState* __s) { return __ox_uniform_53_bits(__s); }
inline double curand_uniform_double(__ox_philox* __s) { return (curand(__s) + 1.0) / (1ull << 32); }
inline double curand_uniform_double(__ox_mrg* __s) { return curand_MRG32k3a(__s) * 2.3283065498378288e-10; }
template <class __S> inline float curand_uniform(__S* __s) { return (float(curand(__s)) + 0.5f) / (1ull << 32); }
inline float curand_uniform(__ox_mrg* __s) { return curand_uniform_double(__s); }

#define __OX_TWICE(__draw) __draw, __draw
inline float4 curand_uniform4(__ox_philox* __s) { return {__OX_TWICE(curand_uniform(__s)), __OX_TWICE(curand_uniform(__s))}; }
inline double2 curand_uniform2_double(__ox_philox* __s) { return {__OX_TWICE(__ox_uniform_53_bits(__s))}; }
inline double4 curand_uniform4_double(__ox_philox* __s) {
    return {__OX_TWICE(__ox_uniform_53_bits(__s)), __OX_TWICE(__ox_uniform_53_bits(__s))};
}

// Normal and log-normal, by the Box-Muller transform

inline double __ox_uniform_53_bits(__ox_mrg* __s) { return curand_uniform_double(__s); }

// `__uniform` draws from the state.
#define __OX_NORMALS(__T, __suffix, __uniform) \
    template <class __S> inline __T##2 curand_normal2##__suffix(__S* __s) { \
        __T __radius = sqrt(-2 * log(__uniform(__s))), __turn = __uniform(__s); \
        return {__radius * sinpi(2 * __turn), __radius * cospi(2 * __turn)}; \
    } \
    template <class __S> inline __T##2 curand_log_normal2##__suffix(__S* __s, __T __mean, __T __deviation) { \
        __T##2 __pair = curand_normal2##__suffix(__s); \
        return {exp(__mean + __deviation * __pair.x), exp(__mean + __deviation * __pair.y)}; \
    } \
    template <class __S> inline __T curand_normal##__suffix(__S* __s) { \
        __OX_ONE_OF_PAIR(__suffix, 1, curand_normal2##__suffix(__s)) \
    } \
    template <class __S> inline __T curand_log_normal##__suffix(__S* __s, __T __mean, __T __deviation) { \
        __OX_ONE_OF_PAIR(__suffix, 2, curand_log_normal2##__suffix(__s, __mean, __deviation)) \
    } \
    inline __T##4 curand_normal4##__suffix(__ox_philox* __s) { \
        __T##2 __a = curand_normal2##__suffix(__s), __b = curand_normal2##__suffix(__s); \
        return {__a.x, __a.y, __b.x, __b.y}; \
    } \
    inline __T##4 curand_log_normal4##__suffix(__ox_philox* __s, __T __mean, __T __deviation) { \
        __T##2 __a = curand_log_normal2##__suffix(__s, __mean, __deviation); \
        __T##2 __b = curand_log_normal2##__suffix(__s, __mean, __deviation); \
        return {__a.x, __a.y, __b.x, __b.y}; \
    }
// Returns the spare value if it is of this `__kind`. Otherwise it draws a pair, and keeps the second.
#define __OX_ONE_OF_PAIR(__suffix, __kind, __draw) \
    if (__s->boxmuller_flag##__suffix == __kind) return __s->boxmuller_flag##__suffix = 0, __s->boxmuller_extra##__suffix; \
    auto __pair = __draw; \
    __s->boxmuller_flag##__suffix = __kind, __s->boxmuller_extra##__suffix = __pair.y; \
    return __pair.x;
__OX_NORMALS(float, , curand_uniform)
__OX_NORMALS(double, _double, __ox_uniform_53_bits)

// Poisson

// Hormann's transformed rejection. A GPU has another method here, which rests on its approximate
// instructions. So the distribution is the same, but not the values or the number of draws.
template <class __S> inline unsigned __ox_poisson_by_rejection(__S* __s, double __mean) {
    double __b = 0.931 + 2.53 * sqrt(__mean), __a = 0.02483 * __b - 0.059, __scale = 1.1239 + 1.1328 / (__b - 3.4);
    for (;;) {
        double __u = curand_uniform_double(__s) - 0.5, __edge = 0.5 - fabs(__u), __v = curand_uniform_double(__s);
        double __k = floor((2 * __a / __edge + __b) * __u + __mean + 0.43);
        double __bound = __v * __scale / (__a / (__edge * __edge) + __b);
        if (__k >= 0 && log(__bound) <= __k * log(__mean) - __mean - lgamma(__k + 1)) return __k;
    }
}
inline unsigned __ox_nearly_poisson(double __mean, double __normal) { return sqrt(__mean) * __normal + __mean + 0.5; }

template <class __S> inline unsigned curand_poisson(__S* __s, double __mean) {
    if (__mean > 4000) return __ox_nearly_poisson(__mean, curand_normal_double(__s));
    if (__mean >= 64) return __ox_poisson_by_rejection(__s, __mean);
    unsigned __count = 0;  // Knuth's method: how many uniform factors keep the product above exp(-mean).
    for (float __product = expf(__mean); (__product *= curand_uniform(__s)) > 1;) __count++;
    return __count;
}
inline uint4 curand_poisson4(__ox_philox* __s, double __mean) {
    if (!(__mean > 4000)) return {__OX_TWICE(curand_poisson(__s, __mean)), __OX_TWICE(curand_poisson(__s, __mean))};
    double4 __z = curand_normal4_double(__s);
    return {__ox_nearly_poisson(__mean, __z.x), __ox_nearly_poisson(__mean, __z.y),
            __ox_nearly_poisson(__mean, __z.z), __ox_nearly_poisson(__mean, __z.w)};
}
