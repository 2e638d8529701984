#pragma once
#include "../cuda_bf16.h"
#include "../simt_cupy_float.h"

__OX_CUPY_FLOAT(bfloat16, __nv_bfloat16, -1)
__OX_OF_TWO(bfloat16, _floor_divide)
inline bfloat16 nextafter(bfloat16 __x, bfloat16 __y) { return __ox_next_after(__x, __y); }
