// What a simulated kernel may ask of runtime.cpp, which includes this file too.
#pragma once

struct uint3 { unsigned x, y, z; };
struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 __v) : x(__v.x), y(__v.y), z(__v.z) {}
    constexpr operator uint3() const { return uint3{x, y, z}; }
};

// What a lane learns when its warp meets.
struct __ox_meeting {
    unsigned long long __value;  // the source lane's
    unsigned __nonzero;          // the lanes whose value was not 0
    unsigned __lanes;            // the lanes that took part
};

// The channels of a texture's element, or the bytes of a surface's.
struct __ox_texel { unsigned __words[4]; };

// What an atomic does with the old value, which the checks need to know.
enum __ox_update {
    __ox_counts,    // It adds to it, or subtracts.
    __ox_settles,   // It compares or combines, so a plain read before it may be only a guess.
    __ox_replaces,  // The same, and the old value need not have been written.
};

extern "C" {
[[noreturn]] void __ox_fault(const char*, ...);
int __ox_printf(const char*, ...);
void __ox_yield();
long long __ox_clock();
void* __ox_copy(void*, const void*, __SIZE_TYPE__);
void* __ox_fill(void*, int, __SIZE_TYPE__);
unsigned long long __ox_load(const volatile void*, __SIZE_TYPE__, bool);  // true if a swap follows
bool __ox_swap(volatile void*, unsigned long long, unsigned long long, __SIZE_TYPE__, __ox_update);
void __ox_fence(bool);  // true for the whole device, false for the block
void __ox_note_return();

// Counts the threads that passed true. The label tells the barriers of the source apart.
int __ox_sync_block(bool, int);
void __ox_sync_cluster();
void __ox_sync_grid();
bool __ox_is_cooperative();
__ox_meeting __ox_meet(unsigned, unsigned long long, int);
__ox_meeting __ox_meet_tile(unsigned, unsigned long long, unsigned);  // for a size above 32
unsigned __ox_active_lanes();
char* __ox_shared_origin();
void* __ox_shared_of_rank(const void*, unsigned);

// Each thread's asynchronous copies. After the bytes come some zeros.
void __ox_copy_later(void*, const void*, __SIZE_TYPE__, __SIZE_TYPE__);
void __ox_commit_copies();
void __ox_finish_copies(unsigned);  // all but so many of the newest batches

__ox_texel __ox_fetch(unsigned long long, int);
__ox_texel __ox_tex(unsigned long long, int, float, float, float, int);
__ox_texel __ox_read_surface(unsigned long long, int, int, int, int, int);
void __ox_write_surface(unsigned long long, int, int, int, int, int, __ox_texel);

// Each thread's stack of arguments that were evaluated early. evaluation.py says why.
void __ox_push_argument(const volatile void*, int);
void* __ox_pop_argument(int);

// Small floating-point formats, given their exponent and fraction bits.
unsigned __ox_narrow(double, int, int);
float __ox_widen(unsigned, int, int);
}
