// All that the runtime needs to know of the processor: x86-64 or AArch64.
#pragma once
#include <stdint.h>
#include <ucontext.h>

// Saves the registers that a call preserves, and goes on with another stack.
extern "C" void ox_switch(void** save, void* resume);

#ifdef __x86_64__

asm(R"(
    .pushsection .text
ox_switch:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

// In words: what `ox_switch` takes from a new stack, and where in that it finds the code to run.
constexpr int FIRST_FRAME = 8, ENTRY_AT = 6;
inline uint64_t instruction_of(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

#else

asm(R"(
    .pushsection .text
ox_switch:
    stp x29, x30, [sp, -160]!
    stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]
    stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]
    stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]
    mov x2, sp
    str x2, [x0]
    mov sp, x1
    ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]
    ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]
    ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
    ldp x29, x30, [sp], 160
    ret
    .popsection
)");

constexpr int FIRST_FRAME = 20, ENTRY_AT = 1;
inline uint64_t instruction_of(const ucontext_t& context) { return context.uc_mcontext.pc; }

#endif
