// A GPU's result for a cast from floating point to an integer that cannot hold the value.
//
// A GPU saturates, where x86 gives the least integer. The instruction alone cannot be replaced, as
// x86 uses one for both `long` and `unsigned`. But the compiler can call a handler, with the types,
// just before a cast that is out of range. The handler leaves the right result here, and
// casts.py follows each such instruction with a call that picks it up.
#pragma once
#include <math.h>

#include "threads.h"

extern "C" {
__attribute__((visibility("hidden"))) int64_t ox_cast_result, ox_cast_is_pending;
}

// It finds the instruction's result on the stack, and changes no flag and no register in use.
#ifdef __x86_64__
asm(R"(
    .pushsection .text
    .globl __ox_mend_cast
    .type __ox_mend_cast, @function
__ox_mend_cast:
    push %rcx
    mov ox_cast_is_pending(%rip), %rcx
    jrcxz 1f
    movq $0, ox_cast_is_pending(%rip)
    mov ox_cast_result(%rip), %rcx
    mov %rcx, 16(%rsp)
1:  pop %rcx
    ret
    .popsection
)");
#else
asm(R"(
    .pushsection .text
    .globl __ox_mend_cast
    .type __ox_mend_cast, %function
__ox_mend_cast:
    adrp x16, ox_cast_is_pending
    ldr x16, [x16, :lo12:ox_cast_is_pending]
    cbz x16, 1f
    adrp x16, ox_cast_is_pending
    str xzr, [x16, :lo12:ox_cast_is_pending]
    adrp x16, ox_cast_result
    ldr x16, [x16, :lo12:ox_cast_result]
    str x16, [sp, 16]
1:  ret
    .popsection
)");
#endif

namespace {

// A GPU casts to 32 bits at least, and then drops the high ones.
void saturate_next_cast(double value, int from_bits, int to_bits, bool is_signed) {
    if (to_bits > 64) return;
    int bits = to_bits == 64 ? 64 : 32;
    uint64_t top = 1ull << (bits - 1), most = is_signed ? top - 1 : top - 1 + top, least = is_signed ? -top : 0;
    uint64_t result = value != value ? (from_bits == 64 || bits == 64) * top
                    : value >= double(most) ? most
                    : value <= double(int64_t(least)) ? least : int64_t(value);
#ifdef __x86_64__
    // The code for a large `unsigned long` flips the top bit after the instruction.
    if (bits == 64 && !is_signed && value > 0) result ^= top;
#endif
    slice = std::max(slice, 8);  // No other thread may run in between.
    ox_cast_result = result, ox_cast_is_pending = true;
}

}  // namespace
