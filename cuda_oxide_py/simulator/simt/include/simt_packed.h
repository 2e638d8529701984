// Intrinsics on the 8-bit or 16-bit integers that are packed into a word: SIMD, dot products and DPX.
#pragma once

template <class __E> inline long __ox_packed(unsigned __word, int __i) { return __E(__word >> 8 * sizeof(__E) * __i); }

// The word whose parts are `__f` of the parts of three words, each read as an `__E`.
template <class __E, class __F> inline unsigned __ox_by_parts(unsigned __a, unsigned __b, unsigned __c, __F __f) {
    unsigned long __word = 0, __mask = ~0u >> (32 - 8 * sizeof(__E));
    for (int __i = 4 / sizeof(__E); __i--;)
        __word = __word << 8 * sizeof(__E) |
            (__f(__ox_packed<__E>(__a, __i), __ox_packed<__E>(__b, __i), __ox_packed<__E>(__c, __i)) & __mask);
    return __word;
}
#define __OX_BY_PARTS(__Part, __third, ...) \
    __ox_by_parts<__Part>(__a, __b, __third, [](long __x, long __y, long __z) -> long { typedef __Part __E; return __VA_ARGS__; })

#define __OX_SIMD_1(__name, __Part, ...) \
    inline unsigned __name(unsigned __a) { unsigned __b = 0; return __OX_BY_PARTS(__Part, 0, __VA_ARGS__); }
#define __OX_SIMD_2(__name, __Part, ...) \
    inline unsigned __name(unsigned __a, unsigned __b) { return __OX_BY_PARTS(__Part, 0, __VA_ARGS__); }
#define __OX_SIMD_TEST(__name, __Part, __op) \
    __OX_SIMD_2(__vcmp##__name, __Part, -(__x __op __y)) __OX_SIMD_2(__vset##__name, __Part, __x __op __y)
// `__s` is the letter for the signedness of the parts, and `__n` is their number.
#define __OX_SIMD_BY_SIGN(__s, __n, __Part) \
    __OX_SIMD_2(__vabsdiff##__s##__n, __Part, abs(__x - __y)) \
    __OX_SIMD_2(__vadd##__s##s##__n, __Part, __ox_saturate<__E>(__x + __y)) \
    __OX_SIMD_2(__vsub##__s##s##__n, __Part, __ox_saturate<__E>(__x - __y)) \
    __OX_SIMD_2(__vavg##__s##__n, __Part, (__x + __y + (__x + __y >= 0)) >> 1) \
    __OX_SIMD_2(__vmin##__s##__n, __Part, min(__x, __y)) __OX_SIMD_2(__vmax##__s##__n, __Part, max(__x, __y)) \
    __OX_SIMD_TEST(lt##__s##__n, __Part, <) __OX_SIMD_TEST(le##__s##__n, __Part, <=) \
    __OX_SIMD_TEST(gt##__s##__n, __Part, >) __OX_SIMD_TEST(ge##__s##__n, __Part, >=) \
    inline unsigned __vsad##__s##__n(unsigned __a, unsigned __b) { \
        unsigned __sum = 0; \
        for (int __i = 0; __i < __n; __i++) __sum += abs(__ox_packed<__Part>(__a, __i) - __ox_packed<__Part>(__b, __i)); \
        return __sum; \
    }
#define __OX_SIMD(__n, __Part) \
    __OX_SIMD_BY_SIGN(s, __n, signed __Part) __OX_SIMD_BY_SIGN(u, __n, unsigned __Part) \
    __OX_SIMD_1(__vabs##__n, signed __Part, abs(__x)) __OX_SIMD_1(__vabsss##__n, signed __Part, __ox_saturate<__E>(abs(__x))) \
    __OX_SIMD_1(__vneg##__n, signed __Part, -__x) __OX_SIMD_1(__vnegss##__n, signed __Part, __ox_saturate<__E>(-__x)) \
    __OX_SIMD_2(__vadd##__n, __Part, __x + __y) __OX_SIMD_2(__vsub##__n, __Part, __x - __y) \
    __OX_SIMD_2(__vhaddu##__n, unsigned __Part, (__x + __y) >> 1) \
    __OX_SIMD_TEST(eq##__n, __Part, ==) __OX_SIMD_TEST(ne##__n, __Part, !=)
__OX_SIMD(2, short) __OX_SIMD(4, char)

// `__sum` plus the dot product of the parts of `__a` with the bytes of `__b` from `__first` on.
template <class __A, class __B> inline unsigned __ox_dot(unsigned __a, unsigned __b, int __first, unsigned __sum) {
    for (int __i = 0; __i < int(4 / sizeof(__A)); __i++) __sum += __ox_packed<__A>(__a, __i) * __ox_packed<__B>(__b, __first + __i);
    return __sum;
}
#define __OX_DOT_OF(__name, __sign, __Part, __first, __A, __B) inline __sign __name(__A __a, __B __b, __sign __c) { \
        return __ox_dot<__sign __Part, __sign char>(__ox_bits<unsigned>(__a), __ox_bits<unsigned>(__b), __first, __c); \
    }
#define __OX_DOT(__name, __Part, __first, __Vector) \
    __OX_DOT_OF(__name, signed, __Part, __first, int, int) __OX_DOT_OF(__name, unsigned, __Part, __first, unsigned, unsigned) \
    __OX_DOT_OF(__name, signed, __Part, __first, __Vector, char4) __OX_DOT_OF(__name, unsigned, __Part, __first, u##__Vector, uchar4)
__OX_DOT(__dp4a, char, 0, char4) __OX_DOT(__dp2a_lo, short, 0, short2) __OX_DOT(__dp2a_hi, short, 2, short2)

// DPX. `__Word` is the type of the arguments, and `__pick` is min or max.
#define __OX_DPX_3(__name, __Word, __Part, ...) \
    inline __Word __name(__Word __a, __Word __b, __Word __c) { return __OX_BY_PARTS(__Part, __c, __VA_ARGS__); }
#define __OX_DPX_ANY(__pick, __type, __Word, __Part) \
    __OX_DPX_3(__vi##__pick##3##__type, __Word, __Part, __pick(__pick(__x, __y), __z)) \
    __OX_DPX_3(__viadd##__pick##__type, __Word, __Part, __pick(long(__E(__x + __y)), __z))
#define __OX_DPX_SIGNED(__pick, __type, __Word, __Part) __OX_DPX_ANY(__pick, __type, __Word, __Part) \
    __OX_DPX_3(__vi##__pick##3##__type##_relu, __Word, __Part, max(__pick(__pick(__x, __y), __z), 0l)) \
    __OX_DPX_3(__viadd##__pick##__type##_relu, __Word, __Part, max(__pick(long(__E(__x + __y)), __z), 0l)) \
    inline __Word __vi##__pick##__type##_relu(__Word __a, __Word __b) { return __vi##__pick##3##__type##_relu(__a, __b, __b); }
// These also tell whether the first argument was picked.
#define __OX_DPX_WHICH(__pick, __s, __Word) \
    inline __Word __vib##__pick##_##__s##32(__Word __a, __Word __b, bool* __first) { \
        return *__first = __pick(__a, __b) == __a, __pick(__a, __b); \
    } \
    inline unsigned __vib##__pick##_##__s##16x2(unsigned __a, unsigned __b, bool* __first_high, bool* __first_low) { \
        unsigned __picked = __v##__pick##__s##2(__a, __b); \
        return *__first_high = !((__picked ^ __a) >> 16), *__first_low = !((__picked ^ __a) << 16), __picked; \
    }
#define __OX_DPX(__pick) \
    __OX_DPX_SIGNED(__pick, _s32, int, int) __OX_DPX_SIGNED(__pick, _s16x2, unsigned, short) \
    __OX_DPX_ANY(__pick, _u32, unsigned, unsigned) __OX_DPX_ANY(__pick, _u16x2, unsigned, unsigned short) \
    __OX_DPX_WHICH(__pick, s, int) __OX_DPX_WHICH(__pick, u, unsigned)
__OX_DPX(min) __OX_DPX(max)
