// What ptx.py's translations of inline PTX call.
#pragma once

// A register holds a value's bits, with a signed integer's sign extended.
template <class __T> inline unsigned long long __ox_ptx_load(__T __v) { return (unsigned long long)__v; }
inline unsigned long long __ox_ptx_load(float __v) { return __float_as_uint(__v); }
inline unsigned long long __ox_ptx_load(double __v) { return __double_as_longlong(__v); }
template <class __T> inline void __ox_ptx_store(unsigned long long __bits, __T& __to) { __to = __ox_bits<__T>(__bits); }
template <class __T> inline __T* __ox_ptx_aligned(__T* __p, int __count) {
    if (size_t(__p) % (__count * sizeof(__T))) __ox_fault("the address %p is misaligned", __p);
    return __p;
}

template <class __T> inline __T __ox_ptx_shl(__T __v, unsigned __by) { return __by < 8 * sizeof __v ? __v << __by : 0; }
template <class __T> inline __T __ox_ptx_shr(__T __v, unsigned __by) { return __int128(__v) >> min(__by, 64u); }
template <class __T> inline __T __ox_ptx_bfe(__T __v, unsigned char __from, unsigned char __count) {
    if (!__count) return 0;
    unsigned __unused = 8 * sizeof __v - min(size_t(__count), 8 * sizeof __v);
    return __T(__ox_ptx_shr(__v, __from) << __unused) >> __unused;
}
template <class __T> inline __T __ox_ptx_bfi(__T __field, __T __into, unsigned char __from, unsigned char __count) {
    __T __mask = __ox_ptx_shl(__T(__ox_ptx_shl(__T(1), __count) - 1), __from);
    return (__into & ~__mask) | (__ox_ptx_shl(__field, __from) & __mask);
}
inline unsigned __ox_ptx_lop3(unsigned __a, unsigned __b, unsigned __c, unsigned __table) {
    unsigned __result = 0;
    for (int __row = 0; __row < 8; __row++)
        if (__table >> __row & 1) __result |= (__row & 4 ? __a : ~__a) & (__row & 2 ? __b : ~__b) & (__row & 1 ? __c : ~__c);
    return __result;
}
// The top bit of a pick asks for its byte's sign.
inline unsigned __ox_ptx_prmt(unsigned __lo, unsigned __hi, unsigned __picks) {
    unsigned __result = __byte_perm(__lo, __hi, __picks);
    for (int __i = 0; __i < 4; __i++)
        if (__picks >> 4 * __i & 8) __result = __result >> 8 * __i & 0x80 ? __result | 0xFFu << 8 * __i : __result & ~(0xFFu << 8 * __i);
    return __result;
}
