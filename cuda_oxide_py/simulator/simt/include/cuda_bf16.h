#pragma once
#include "cuda_fp16.h"

__OX_FLOAT16(__nv_bfloat16, __nv_bfloat162, bfloat16, 8, 7)
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
