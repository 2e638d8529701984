// The threads of the running launch and their groups, as the scheduler and the checks see them.
#pragma once
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>
#include <vector>

#include "clock.h"
#include "launch.h"

extern "C" {
uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim, __ox_cluster_dim;
Report ox_report;
char ox_message[1024];
}

namespace {

constexpr size_t PAGE = 4096, MAX_BLOCKS = 512, MAX_FIBERS = 32768;
constexpr size_t STACK = 576 << 10;  // a device thread may have 512 KiB of local memory
// A block's shared memory is a window with its static variables in the middle. DYNAMIC_OFFSET in
// assembly.py says where the dynamic part is from there. Below both are their marks.
constexpr size_t WINDOW = 16 << 20, STATIC_AT = 8 << 20, DYNAMIC_AT = 12 << 20, MARKS_BELOW = 6 << 20;
constexpr int POISON = 0xCD;

// What fences and flags have taught a thread. order.h has the rules.
struct Knowledge {
    Clock acquired;         // the accesses that are before its own
    Clock fenced;           // those that its next store to a flag will publish
    Clock fenced_in_block;  // the same, to its own block only

    void join(const Knowledge& other) {
        acquired.join(other.acquired);
        fenced.join(other.fenced);
        fenced_in_block.join(other.fenced_in_block);
    }
};

struct Fiber;
struct Queue {
    Fiber *first, *last;
    void push(Fiber*);
    Fiber* pop();
};
struct Barrier {
    unsigned expected, arrived, votes;
    Queue waiting;
    uint32_t opened_at;
    Knowledge brought;
};
struct Warp {
    unsigned all, live, meeting, asking;
    Fiber* lanes[32];
    uint32_t met_at;  // when all its lanes last met
    bool met_in_part;
    uint32_t heard_at[32][32];  // If so: for each lane, when it last heard from each other.
};
struct Cluster {
    Barrier barrier;
    Cluster* next_free;
    uint32_t first_thread, started_at;
};
struct Block {
    uint3 index;
    uint32_t first_thread;
    Cluster* cluster;
    char* window;
    Barrier barrier;
    int barrier_label;  // which `__syncthreads()` of the source its threads are waiting at
    uint32_t skipper;   // one more than the number of a thread that ran to the kernel's end, or 0
    Warp warps[32];
    bool has_tiles;
    Barrier tiles[32];  // For tiles of several warps: two of 512 threads from index 2 on, and so on.
};
struct AsyncCopy {
    char* to;
    const char* from;
    size_t size, zeros;
    void* site;
    unsigned batch;
};
struct KeptArgument {
    void* address;
    int label;
};
struct Fiber {
    void* stack_pointer;
    Fiber* next;
    Block* block;
    uint3 index;
    unsigned rank;
    const char* waits_for;
    unsigned mask, answer;
    int source;
    uint64_t offered;
    void* site;
    __ox_meeting met;
    uint32_t number;  // in the launch: its block's, by cluster, and then `rank_bits` for its rank
    uint32_t synchronized_at;
    bool returned;  // by a return statement, since its last barrier
    Knowledge knowledge;
    unsigned batches;  // how many it has committed
    std::vector<AsyncCopy> copies;
    std::vector<KeptArgument> kept;
};

void Queue::push(Fiber* fiber) {
    fiber->next = nullptr;
    (first ? last->next : first) = fiber;
    last = fiber;
}

Fiber* Queue::pop() {
    Fiber* fiber = first;
    if (fiber) first = fiber->next;
    return fiber;
}

#define FOR_LANES(lane, mask) \
    for (unsigned rest = (mask), lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

Launch launch;
char *windows, *stacks;
// Zeroed pages stand for constructed objects, so only those that a launch uses take memory.
Fiber* const fibers = (Fiber*)calloc(MAX_FIBERS, sizeof(Fiber));
Block* const blocks = (Block*)calloc(MAX_BLOCKS, sizeof(Block));
Cluster* const clusters = (Cluster*)calloc(MAX_BLOCKS, sizeof(Cluster));
Fiber* current;
int slice;  // the basic blocks that are left of its turn
void* site;  // where the current thread last called the runtime from
Barrier& grid_barrier = *new Barrier();  // No destructor may run at exit, under a running kernel.
unsigned block_size, cluster_size, rank_bits;
jmp_buf done;
enum { FINISHED = 1, FAILED };

uint3 unflatten(uint64_t n, uint3 shape) {
    return {unsigned(n % shape.x), unsigned(n / shape.x % shape.y), unsigned(n / shape.x / shape.y)};
}

uint3 index_of_block(uint64_t cluster, unsigned rank) {
    uint3 grid = launch.grid, shape = launch.cluster, in = unflatten(rank, shape);
    uint3 at = unflatten(cluster, {grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
    return {at.x * shape.x + in.x, at.y * shape.y + in.y, at.z * shape.z + in.z};
}

char* stack_of(Fiber* fiber) { return stacks + (fiber - fibers) * STACK; }
Warp& warp_of(const Fiber* fiber) { return fiber->block->warps[fiber->rank / 32]; }
bool is_shared(uint64_t address) { return address - uint64_t(windows) < MAX_BLOCKS * WINDOW; }
uint32_t in_image(const void* code) { return uint64_t(code) - launch.image; }

// Findings

Party party_of(uint32_t thread, uint32_t site, Kind kind = READ) {
    uint32_t block = thread >> rank_bits, rank = thread - (block << rank_bits);
    return {index_of_block(block / cluster_size, block % cluster_size), unflatten(rank, launch.block), site, kind};
}

// A finding about what the current thread is doing.
Report report_of(Finding finding, uint64_t address = 0, size_t size = 0, Kind kind = READ) {
    bool shared = is_shared(address);
    if (shared) address = (address - uint64_t(windows)) % WINDOW - STATIC_AT;
    return {address, size, finding, shared, {blockIdx, threadIdx, in_image(site), kind}};
}

// Abandons every fiber, and jumps back to `ox_launch`.
[[noreturn]] void fail(const Report& report) {
    ox_report = report;
    _longjmp(done, FAILED);
}

#define STOP(...) (snprintf(ox_message, sizeof ox_message, __VA_ARGS__), fail(report_of(FAULT)))
#define NOTE_SITE() (site = __builtin_return_address(0))

}  // namespace
