// What device code takes from C's headers: integer types, limits and constants.
#pragma once

#define __OX_INTEGER(__bits) \
    typedef __INT##__bits##_TYPE__ int##__bits##_t; \
    typedef __UINT##__bits##_TYPE__ uint##__bits##_t;
#define __OX_INTEGERS __OX_INTEGER(8) __OX_INTEGER(16) __OX_INTEGER(32) __OX_INTEGER(64) \
    typedef long intptr_t; typedef unsigned long uintptr_t; using ::size_t; using ::ptrdiff_t;
namespace cuda { namespace std { __OX_INTEGERS } }
__OX_INTEGER(8) __OX_INTEGER(16) __OX_INTEGER(32) __OX_INTEGER(64)
typedef long intptr_t;
typedef unsigned long uintptr_t;

#define CHAR_BIT 8
#define SCHAR_MAX 127
#define SCHAR_MIN (-128)
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32768)
#define USHRT_MAX 65535
#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xFFFFFFFFu
#define LONG_MAX __LONG_MAX__
#define LONG_MIN (-LONG_MAX - 1)
#define ULONG_MAX 0xFFFFFFFFFFFFFFFFul
#define LLONG_MAX __LONG_LONG_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 0xFFFFFFFFFFFFFFFFull
#define INT8_MAX SCHAR_MAX
#define INT8_MIN SCHAR_MIN
#define UINT8_MAX UCHAR_MAX
#define INT16_MAX SHRT_MAX
#define INT16_MIN SHRT_MIN
#define UINT16_MAX USHRT_MAX
#define INT32_MAX INT_MAX
#define INT32_MIN INT_MIN
#define UINT32_MAX UINT_MAX
#define INT64_MAX __INT64_MAX__
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX __UINT64_MAX__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__

#ifndef __CUDACC_RTC__
namespace std { __OX_INTEGERS }
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
typedef long ssize_t;
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_E 2.7182818284590452354
#endif
