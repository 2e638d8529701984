// cuComplex's functions: on float2 and double2, or on complex<T> under `translate_cucomplex`.
#pragma once

#ifdef __OX_TRANSLATE_CUCOMPLEX
typedef complex<float> cuFloatComplex;
typedef complex<double> cuDoubleComplex;
#else
typedef float2 cuFloatComplex;
typedef double2 cuDoubleComplex;
#endif
typedef cuFloatComplex cuComplex;

#define __OX_CUCOMPLEX(__C, __T, __f) \
    inline __C make_##__C(__T __re, __T __im) { return {__re, __im}; } \
    inline __T cuCreal##__f(__C __z) { return __ox_bits<__T##2>(__z).x; } \
    inline __T cuCimag##__f(__C __z) { return __ox_bits<__T##2>(__z).y; } \
    inline __T cuCabs##__f(__C __z) { return hypot(cuCreal##__f(__z), cuCimag##__f(__z)); } \
    inline __C cuConj##__f(__C __z) { return {cuCreal##__f(__z), -cuCimag##__f(__z)}; } \
    __OX_CUCOMPLEX_OPERATOR(__C, __T, cuCadd##__f, +) __OX_CUCOMPLEX_OPERATOR(__C, __T, cuCsub##__f, -) \
    __OX_CUCOMPLEX_OPERATOR(__C, __T, cuCmul##__f, *) __OX_CUCOMPLEX_OPERATOR(__C, __T, cuCdiv##__f, /) \
    inline __C cuCfma##__f(__C __a, __C __b, __C __c) { return cuCadd##__f(cuCmul##__f(__a, __b), __c); }
#define __OX_CUCOMPLEX_OPERATOR(__C, __T, __name, __op) \
    inline __C __name(__C __a, __C __b) { \
        return __ox_bits<__C>(__ox_bits<__complex__ __T>(__a) __op __ox_bits<__complex__ __T>(__b)); \
    }
__OX_CUCOMPLEX(cuFloatComplex, float, f)
__OX_CUCOMPLEX(cuDoubleComplex, double, )

inline cuComplex make_cuComplex(float __re, float __im) { return {__re, __im}; }
inline cuDoubleComplex cuComplexFloatToDouble(cuComplex __z) { return {cuCrealf(__z), cuCimagf(__z)}; }
inline cuComplex cuComplexDoubleToFloat(cuDoubleComplex __z) { return make_cuComplex(cuCreal(__z), cuCimag(__z)); }
