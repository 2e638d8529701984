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

#define INT_MAX __INT_MAX__
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 0xFFFFFFFFu
#define LLONG_MAX __LONG_LONG_MAX__
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 0xFFFFFFFFFFFFFFFFull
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
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define M_PI 3.14159265358979323846
#define M_E 2.7182818284590452354
#endif
