// Texture and surface objects. The runtime does the addressing and the filtering.
#pragma once

enum cudaSurfaceBoundaryMode { cudaBoundaryModeTrap, cudaBoundaryModeClamp, cudaBoundaryModeZero };

// A fetch gives a word for each channel, whatever type it is asked for.
template <class __T> inline __T __ox_channel(unsigned __word, __T*) { return __word; }
inline float __ox_channel(unsigned __word, float*) { return __uint_as_float(__word); }
template <class __T> inline auto __ox_from_texel(__ox_texel __t, int) -> decltype(__T().x, __T()) {
    typedef decltype(__T().x) __Channel;
    __Channel __all[sizeof(__T) / sizeof(__Channel)];
    for (unsigned __c = 0; __c < sizeof(__T) / sizeof(__Channel); __c++) __all[__c] = __ox_channel(__t.__words[__c], __all);
    return __ox_bits<__T>(__all);
}
template <class __T> inline __T __ox_from_texel(__ox_texel __t, long) { return __ox_channel(__t.__words[0], (__T*)0); }

#define __OX_LIST(...) __VA_ARGS__
#define __OX_TEXTURE(__name, __parameters, __texel) \
    template <class __T> inline __T __name(cudaTextureObject_t __o, __OX_LIST __parameters) { \
        return __ox_from_texel<__T>(__texel, 0); \
    } \
    template <class __T> inline void __name(__T* __to, cudaTextureObject_t __o, __OX_LIST __parameters) { \
        *__to = __ox_from_texel<__T>(__texel, 0); \
    }
// CuPy makes no mipmaps, so every level of detail is the first.
#define __OX_SAMPLED(__name, __parameters, __Gradient, ...) \
    __OX_TEXTURE(__name, __parameters, __ox_tex(__o, __VA_ARGS__)) \
    __OX_TEXTURE(__name##Lod, (__OX_LIST __parameters, float), __ox_tex(__o, __VA_ARGS__)) \
    __OX_TEXTURE(__name##Grad, (__OX_LIST __parameters, __Gradient, __Gradient), __ox_tex(__o, __VA_ARGS__))
__OX_TEXTURE(tex1Dfetch, (int __x), __ox_fetch(__o, __x))
__OX_SAMPLED(tex1D, (float __x), float, 1, __x, 0, 0, 0)
__OX_SAMPLED(tex2D, (float __x, float __y), float2, 2, __x, __y, 0, 0)
__OX_SAMPLED(tex3D, (float __x, float __y, float __z), float4, 3, __x, __y, __z, 0)
__OX_SAMPLED(tex1DLayered, (float __x, int __layer), float, 1, __x, 0, 0, __layer)
__OX_SAMPLED(tex2DLayered, (float __x, float __y, int __layer), float2, 2, __x, __y, 0, __layer)

#define __OX_BOUNDARY cudaSurfaceBoundaryMode __mode = cudaBoundaryModeTrap
#define __OX_SURFACE(__name, __parameters, ...) \
    template <class __T> inline __T __name##read(cudaSurfaceObject_t __o, __OX_LIST __parameters, __OX_BOUNDARY) { \
        return __ox_bits<__T>(__ox_read_surface(__o, __VA_ARGS__, sizeof(__T), __mode)); \
    } \
    template <class __T> inline void __name##read(__T* __to, cudaSurfaceObject_t __o, __OX_LIST __parameters, __OX_BOUNDARY) { \
        *__to = __ox_bits<__T>(__ox_read_surface(__o, __VA_ARGS__, sizeof(__T), __mode)); \
    } \
    template <class __T> inline void __name##write(__T __v, cudaSurfaceObject_t __o, __OX_LIST __parameters, __OX_BOUNDARY) { \
        __ox_write_surface(__o, __VA_ARGS__, sizeof(__T), __mode, __ox_bits<__ox_texel>(__v)); \
    }
__OX_SURFACE(surf1D, (int __x), __x, 0, 0)
__OX_SURFACE(surf2D, (int __x, int __y), __x, __y, 0)
__OX_SURFACE(surf3D, (int __x, int __y, int __z), __x, __y, __z)
__OX_SURFACE(surf1DLayered, (int __x, int __layer), __x, 0, __layer)
__OX_SURFACE(surf2DLayered, (int __x, int __y, int __layer), __x, __y, __layer)
