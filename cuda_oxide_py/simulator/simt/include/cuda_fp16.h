#pragma once
#include "simt_float16.h"

__OX_FLOAT16(__half, __half2, half, 5, 10)
typedef __half half;
typedef __half2 half2;
