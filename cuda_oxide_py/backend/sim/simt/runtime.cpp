// Runs a grid on the calling thread, with a fiber for each CUDA thread that has to wait.
//
// A fiber runs one CUDA thread after another until one blocks, so a kernel with no barrier uses
// one stack. The next to run is a woken thread, else a new one, else one whose time slice ended.
// A further cluster (or block) becomes resident only when all resident threads are waiting.
//
// The compiler makes kernels call in here for each memory access, each basic block and each use of
// shared memory. A fault abandons every fiber and jumps back to `ox_launch`.
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "include/simt_runtime.h"

// Mirrored by `_Launch` in runtime.py.
struct Launch {
    void (*call)(void* kernel, char** arguments);
    void* kernel;
    const char* arguments;
    const uint32_t* sizes;
    const uint16_t* valid;
    uint64_t arena, arena_size, count, static_shared, dynamic_shared;
    uint64_t resident_blocks, cooperative, guard, guard_size;
    double patience;
    uint3 grid, block, cluster;
};

extern "C" {
uint3 threadIdx, blockIdx;
dim3 blockDim, gridDim, __ox_cluster_dim;
char ox_message[1024], ox_output[1 << 20];
size_t ox_output_size;
void ox_switch(void** save, void* resume);
}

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

namespace {

constexpr size_t PAGE = 4096, MAX_BLOCKS = 512, MAX_FIBERS = 32768, MAX_PARAMETER_BYTES = 32768;
constexpr size_t STACK = 576 << 10;  // a device thread may have 512 KiB of local memory
constexpr size_t GUARDED = 1024;     // each guard page costs two of a process's 65,530 mappings
constexpr size_t MARGIN = 1ull << 35;  // a wild 32-bit index lands on nothing
// A block's shared memory is a window with its static variables in the middle. DYNAMIC_OFFSET in
// assembly.py says where the dynamic part is from there.
constexpr size_t WINDOW = 16 << 20, STATIC_AT = 8 << 20, DYNAMIC_AT = 12 << 20;
constexpr int TIME_SLICE = 1 << 14;  // in basic blocks
constexpr int POISON = 0xCD;

struct Fiber;
struct Queue {
    Fiber *first, *last;
    void push(Fiber*);
    Fiber* pop();
};
struct Barrier {
    unsigned expected, arrived, votes;
    Queue waiting;
};
struct Warp {
    unsigned live, meeting, asking;
    Fiber* lanes[32];
};
struct Cluster {
    Barrier barrier;
    Cluster* next_free;
};
struct Block {
    uint3 index;
    Cluster* cluster;
    char* window;
    Barrier barrier;
    Warp warps[32];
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

Launch launch;
char *stacks, *windows;
char* arguments[MAX_PARAMETER_BYTES];
alignas(PAGE) char argument_space[MAX_PARAMETER_BYTES * 32];
char signal_stack[1 << 16];
Fiber fibers[MAX_FIBERS];
Block blocks[MAX_BLOCKS];
Cluster clusters[MAX_BLOCKS];

Fiber* current;
Queue woken, preempted, idle;
Barrier grid_barrier;
Cluster* free_clusters;
Block *starting, *starting_end;  // the blocks of the newest cluster that have unstarted threads
uint3 next_thread;
unsigned next_rank, block_size, cluster_size, clusters_used, fibers_used, fibers_guarded;
uint64_t next_cluster, cluster_count, finished, finished_before;
double stalled_since;
int slice;
long long cycles;
jmp_buf done;
enum { FINISHED = 1, FAULTED };

unsigned volume(uint3 v) { return v.x * v.y * v.z; }
uint3 unflatten(uint64_t n, uint3 shape) {
    return {unsigned(n % shape.x), unsigned(n / shape.x % shape.y), unsigned(n / shape.x / shape.y)};
}
char* stack_of(Fiber* fiber) { return stacks + (fiber - fibers) * STACK; }

void become(Fiber* fiber) {
    current = fiber;
    threadIdx = fiber->index;
    blockIdx = fiber->block->index;
    slice = TIME_SLICE;
}

// Scheduling

bool admit_cluster() {
    if (next_cluster == cluster_count) return false;
    Cluster* cluster = free_clusters;
    if (cluster) free_clusters = cluster->next_free;
    else if (clusters_used && (clusters_used + 1) * cluster_size > launch.resident_blocks) return false;
    else cluster = &clusters[clusters_used++];

    uint3 grid = launch.grid, shape = launch.cluster;
    uint3 at = unflatten(next_cluster++, {grid.x / shape.x, grid.y / shape.y, grid.z / shape.z});
    cluster->barrier = {cluster_size * block_size};
    starting = &blocks[(cluster - clusters) * cluster_size];
    starting_end = starting + cluster_size;
    for (Block* block = starting; block < starting_end; block++) {
        uint3 in = unflatten(block - starting, shape);
        block->index = {at.x * shape.x + in.x, at.y * shape.y + in.y, at.z * shape.z + in.z};
        block->cluster = cluster;
        block->barrier = {block_size};
        block->window = windows + (block - blocks) * WINDOW;
        memset(block->window + STATIC_AT, POISON, launch.static_shared);
        memset(block->window + DYNAMIC_AT, POISON, launch.dynamic_shared);
        for (unsigned first = 0; first < block_size; first += 32) {
            Warp& warp = block->warps[first / 32];
            warp.live = block_size - first >= 32 ? ~0u : (1u << (block_size - first)) - 1;
            warp.meeting = warp.asking = 0;
        }
    }
    return true;
}

bool can_start_thread() { return starting < starting_end || admit_cluster(); }

void assign_thread(Fiber* fiber) {
    fiber->block = starting;
    fiber->index = next_thread;
    fiber->rank = next_rank++;
    if (++next_thread.x < launch.block.x) return;
    next_thread.x = 0;
    if (++next_thread.y < launch.block.y) return;
    next_thread.y = 0;
    if (++next_thread.z < launch.block.z) return;
    next_thread.z = next_rank = 0;
    starting++;
}

[[noreturn]] void run_threads();

Fiber* fresh_fiber() {
    if (Fiber* fiber = idle.pop()) return fiber;
    Fiber* fiber = &fibers[fibers_used++];
    if (fibers_guarded < fibers_used && fibers_guarded < GUARDED)
        mprotect(stack_of(&fibers[fibers_guarded++]), PAGE, PROT_NONE);
    // What `ox_switch` pops: six registers, then where to go. The stagger spreads cache sets.
    void** top = (void**)(stack_of(fiber) + STACK - 64 * (fibers_used % 32 + 1));
    top[-2] = (void*)run_threads;
    fiber->stack_pointer = top - 8;
    fiber->waits_for = nullptr;
    return fiber;
}

Fiber* choose() {
    if (Fiber* fiber = woken.pop()) return fiber;
    if (can_start_thread()) {
        Fiber* fiber = fresh_fiber();
        assign_thread(fiber);
        return fiber;
    }
    if (Fiber* fiber = preempted.pop()) return fiber;
    for (Fiber* fiber = fibers; fiber < fibers + fibers_used; fiber++) {
        if (!fiber->waits_for) continue;
        become(fiber);
        __ox_fault("%s can never complete, as every running thread is waiting", fiber->waits_for);
    }
    _longjmp(done, FINISHED);
}

void run_another() {
    Fiber* self = current;
    become(choose());
    if (current != self) ox_switch(&self->stack_pointer, current->stack_pointer);
}

void wait_for(const char* what) {
    current->waits_for = what;
    run_another();
    current->waits_for = nullptr;
}

// Barriers. As on a device, a thread that has returned is not waited for.

void open_if_full(Barrier& barrier) {
    if (barrier.arrived < barrier.expected) return;
    while (Fiber* fiber = barrier.waiting.pop()) {
        fiber->answer = barrier.votes;
        woken.push(fiber);
    }
    barrier.arrived = barrier.votes = 0;
}

unsigned arrive(Barrier& barrier, bool vote, const char* what) {
    barrier.arrived++;
    barrier.votes += vote;
    barrier.waiting.push(current);
    open_if_full(barrier);
    wait_for(what);
    return current->answer;
}

#define FOR_LANES(lane, mask) \
    for (unsigned rest = (mask), lane; rest && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

void meet_if_all_came(Warp& warp, unsigned mask) {
    unsigned lanes = mask & warp.live, nonzero = 0;
    if (lanes & ~warp.meeting) return;
    FOR_LANES(lane, lanes) {
        if ((warp.lanes[lane]->mask & warp.live) != lanes) return;
        nonzero |= unsigned(warp.lanes[lane]->offered != 0) << lane;
    }
    warp.meeting &= ~lanes;
    FOR_LANES(lane, lanes) {
        Fiber* fiber = warp.lanes[lane];
        bool present = lanes >> fiber->source & 1;
        uint64_t value = present ? warp.lanes[fiber->source]->offered : ~0ull / 0xFF * POISON;
        fiber->met = {value, nonzero, lanes};
        woken.push(fiber);
    }
}

void retire(Fiber* fiber) {
    Block& block = *fiber->block;
    Warp& warp = block.warps[fiber->rank / 32];
    warp.live &= ~(1u << fiber->rank % 32);
    FOR_LANES(lane, warp.meeting) {
        if (warp.meeting >> lane & 1) meet_if_all_came(warp, warp.lanes[lane]->mask);
    }
    block.barrier.expected--;
    open_if_full(block.barrier);
    block.cluster->barrier.expected--;
    open_if_full(block.cluster->barrier);
    if (!block.cluster->barrier.expected) {
        block.cluster->next_free = free_clusters;
        free_clusters = block.cluster;
    }
    finished++;
}

void run_threads() {
    for (Fiber* self = current;;) {
        launch.call(launch.kernel, arguments);
        retire(self);
        if (!woken.first && can_start_thread()) {
            assign_thread(self);
            become(self);
        } else {
            idle.push(self);
            run_another();
        }
    }
}

// An endless loop cannot be told from a slow one, so the test is whether any thread ever returns.
void check_progress() {
    static unsigned calls;
    if (++calls % 256) return;
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    double now = time.tv_sec + 1e-9 * time.tv_nsec;
    if (finished != finished_before) {
        finished_before = finished;
        stalled_since = now;
    } else if (now - stalled_since > launch.patience) {
        __ox_fault("it seems to loop for ever, as no thread has returned for %g s "
                   "(CUDA_OXIDE_SIM_TIMEOUT sets this limit)", launch.patience);
    }
}

// Memory

bool in_arena_bounds(uint64_t offset, size_t size) {
    if (size > launch.arena_size - offset) return false;
    uint64_t last = offset + size - 1;
    for (uint64_t page = offset / PAGE; page < last / PAGE; page++)
        if (launch.valid[page] != PAGE) return false;
    return last % PAGE < launch.valid[last / PAGE];
}

bool within(uint64_t offset, size_t size, uint64_t start, uint64_t length) {
    return offset - start < length && size <= length - (offset - start);
}

inline void check(uint64_t address, size_t size, bool write) {
    const char* problem = nullptr;
    if (uint64_t offset = address - launch.arena; offset < launch.arena_size) {
        if (!in_arena_bounds(offset, size)) problem = "is out of bounds or already freed";
    } else if (offset = address - uint64_t(windows); offset < MAX_BLOCKS * WINDOW) {
        bool ours = blocks[offset / WINDOW].cluster == current->block->cluster;
        if (!ours || !(within(offset % WINDOW, size, STATIC_AT, launch.static_shared) ||
                       within(offset % WINDOW, size, DYNAMIC_AT, launch.dynamic_shared)))
            problem = "is out of bounds of the block's shared memory";
    } else if (address - uint64_t(stacks) < MAX_FIBERS * STACK) {
        if (!within(address, size, uint64_t(stack_of(current)), STACK))
            problem = "is out of bounds of the thread's local memory";
    } else if (address - launch.guard < launch.guard_size) {
        problem = "is out of bounds of the module's variables";
    } else if (address < PAGE) {
        problem = "goes through a null pointer";
    }
    if (problem)
        __ox_fault("a %s of %zu bytes at %#lx %s", write ? "write" : "read", size, address, problem);
}

char* reserve(size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char* start = (char*)mmap(nullptr, size + 2 * MARGIN, PROT_NONE, flags, -1, 0);
    if (start == MAP_FAILED || mprotect(start + MARGIN, size, PROT_READ | PROT_WRITE)) return nullptr;
    madvise(start + MARGIN, size, MADV_NOHUGEPAGE);  // only a page or two of each part is touched
    return start + MARGIN;
}

// Signals are ours only during a launch, and only on the launching thread.

constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
struct sigaction previous_actions[NSIG];
__attribute__((tls_model("initial-exec"))) __thread bool launching;

void on_signal(int number, siginfo_t* info, void*) {
    if (!launching) {
        sigaction(number, &previous_actions[number], nullptr);
        raise(number);
    } else if (number == SIGFPE) {
        __ox_fault("an integer division overflows");
    } else if (number == SIGILL) {
        __ox_fault("it ran an illegal instruction");
    } else if (size_t((char*)info->si_addr - stacks + PAGE) < MAX_FIBERS * STACK) {
        __ox_fault("its stack overflows");
    } else {
        __ox_fault("a wild pointer reaches the illegal address %#lx", uint64_t(info->si_addr));
    }
}

int run_grid() {
    if (int outcome = _setjmp(done)) return outcome;
    void* host;
    become(choose());
    ox_switch(&host, current->stack_pointer);
    __builtin_unreachable();
}

// What the compiler passes to the handlers of its own checks.
struct Site {
    const char* file;
    unsigned line, column;
};
struct IndexSite : Site {
    struct { uint16_t kind, info; char name[1]; }* array;
};

}  // namespace

extern "C" {

bool ox_start() { return (stacks = reserve(MAX_FIBERS * STACK)) && (windows = reserve(MAX_BLOCKS * WINDOW)); }

// Returns false after a fault, which `ox_message` describes.
bool ox_launch(const Launch* request) {
    launch = *request;
    gridDim = launch.grid, blockDim = launch.block, __ox_cluster_dim = launch.cluster;
    block_size = volume(launch.block), cluster_size = volume(launch.cluster);
    uint64_t block_count = uint64_t(launch.grid.x) * launch.grid.y * launch.grid.z;
    cluster_count = block_count / cluster_size;
    grid_barrier = {unsigned(block_count)};
    woken = preempted = idle = {};
    free_clusters = nullptr;
    starting = starting_end = blocks;
    next_thread = {};
    next_cluster = next_rank = clusters_used = fibers_used = ox_output_size = 0;
    finished++;

    const char* packed = launch.arguments;
    for (size_t i = 0, at = 0; i < launch.count; i++) {
        size_t size = launch.sizes[i], align = size & -size;  // a type's alignment divides its size
        at = (at + align - 1) & -align;
        arguments[i] = (char*)memcpy(argument_space + at, packed, size);
        packed += size, at += size;
    }

    stack_t ours = {signal_stack, 0, sizeof signal_stack}, theirs;
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    sigaltstack(&ours, &theirs);
    for (int number : SIGNALS) sigaction(number, &action, &previous_actions[number]);
    launching = true;
    int outcome = run_grid();
    launching = false;
    for (int number : SIGNALS) sigaction(number, &previous_actions[number], nullptr);
    sigaltstack(&theirs, nullptr);

    if (fibers_used > GUARDED)
        madvise(stack_of(fibers + GUARDED), (fibers_used - GUARDED) * STACK, MADV_DONTNEED);
    return outcome == FINISHED;
}

void __ox_fault(const char* format, ...) {
    int used = snprintf(ox_message, sizeof ox_message, "block (%u, %u, %u), thread (%u, %u, %u): ",
                        blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    va_list values;
    va_start(values, format);
    vsnprintf(ox_message + used, sizeof ox_message - used, format, values);
    va_end(values);
    _longjmp(done, FAULTED);
}

// Output past the end of the buffer is lost, as on a device.
int __ox_printf(const char* format, ...) {
    size_t room = sizeof ox_output - ox_output_size;
    va_list values;
    va_start(values, format);
    int length = vsnprintf(ox_output + ox_output_size, room, format, values);
    va_end(values);
    if (length > 0 && size_t(length) < room) ox_output_size += length;
    return length;
}

void __ox_yield() {
    check_progress();
    preempted.push(current);
    run_another();
}

// Reading the clock advances it, so that a delay loop is short.
long long __ox_clock() { return cycles += 4096; }

void __ox_check(const volatile void* address, size_t size, bool write) {
    if (size) check(uint64_t(address), size, write);
}

bool __ox_compare_and_swap(void* address, const void* expected, const void* desired, size_t size) {
    check(uint64_t(address), size, true);
    slice -= 256;  // lets a thread that spins on an atomic give way soon
    if (memcmp(address, expected, size)) return false;
    memcpy(address, desired, size);
    return true;
}

int __ox_sync_block(bool vote) {
    check_progress();
    return arrive(current->block->barrier, vote, "__syncthreads()");
}

void __ox_sync_cluster() {
    check_progress();
    arrive(current->block->cluster->barrier, false, "a cluster sync");
}

void __ox_sync_grid() {
    if (!launch.cooperative) __ox_fault("a grid sync needs a cooperative launch");
    Barrier& barrier = current->block->barrier;
    check_progress();
    arrive(barrier, false, "a grid sync");
    if (current->rank == 0) arrive(grid_barrier, false, "a grid sync");
    arrive(barrier, false, "a grid sync");
}

bool __ox_is_cooperative() { return launch.cooperative; }

__ox_meeting __ox_meet(unsigned mask, unsigned long long value, int source) {
    Fiber* self = current;
    Warp& warp = self->block->warps[self->rank / 32];
    unsigned lane = self->rank % 32;
    if (!(mask >> lane & 1)) __ox_fault("lane %u is not in its own warp mask %#x", lane, mask);
    check_progress();
    self->mask = mask, self->offered = value, self->source = source & 31;
    warp.lanes[lane] = self;
    warp.meeting |= 1u << lane;
    meet_if_all_came(warp, mask);
    wait_for("a warp operation");
    return self->met;
}

// The lanes that reach this same call while the first of them stands aside.
unsigned __ox_active_lanes() {
    Fiber* self = current;
    Warp& warp = self->block->warps[self->rank / 32];
    unsigned own = 1u << self->rank % 32;
    self->site = __builtin_return_address(0);
    warp.lanes[self->rank % 32] = self;
    warp.asking |= own;
    __ox_yield();
    if (warp.asking & own) {
        unsigned together = 0;
        FOR_LANES(lane, warp.asking) together |= unsigned(warp.lanes[lane]->site == self->site) << lane;
        FOR_LANES(lane, together) warp.lanes[lane]->answer = together;
        warp.asking &= ~together;
    }
    return self->answer;
}

void* __ox_shared_of_rank(const void* address, unsigned rank) {
    if (rank >= cluster_size) __ox_fault("a cluster of %u blocks has no rank %u", cluster_size, rank);
    Block& peer = blocks[(current->block->cluster - clusters) * cluster_size + rank];
    return peer.window + size_t((const char*)address - windows) % WINDOW;
}

// Rounds to nearest even. The result's exponent may be too large; the caller knows what then.
unsigned __ox_narrow(double magnitude, int exponent_bits, int fraction_bits) {
    int least = 2 - (1 << (exponent_bits - 1));
    int exponent = magnitude < ldexp(1, least) ? least : ilogb(magnitude);
    return ((exponent - least) << fraction_bits) + lrint(ldexp(magnitude, fraction_bits - exponent));
}

float __ox_widen(unsigned magnitude, int exponent_bits, int fraction_bits) {
    int least = 2 - (1 << (exponent_bits - 1)), above = magnitude >> fraction_bits;
    above -= above > 0;
    return ldexp(magnitude - (above << fraction_bits), least + above - fraction_bits);
}

// Calls that the compiler inserts.

// Stands in for `__tls_get_addr`: shared variables are compiled as thread-local ones.
void* __ox_shared_address(const size_t* module_and_offset) {
    return current->block->window + STATIC_AT + module_and_offset[1];
}

void __sanitizer_cov_trace_pc() {
    if (--slice < 0) __ox_yield();
}

void __ox_empty_loop() { __ox_fault("it entered an empty loop, and would loop for ever"); }

#define ACCESS(size) \
    void __asan_load##size##_noabort(uint64_t address) { check(address, size, false); } \
    void __asan_store##size##_noabort(uint64_t address) { check(address, size, true); }
ACCESS(1) ACCESS(2) ACCESS(4) ACCESS(8) ACCESS(16)
void __asan_loadN_noabort(void* address, size_t size) { __ox_check(address, size, false); }
void __asan_storeN_noabort(void* address, size_t size) { __ox_check(address, size, true); }
void __asan_handle_no_return() {}
void __asan_before_dynamic_init() {}
void __asan_after_dynamic_init() {}

void __ubsan_handle_divrem_overflow_abort(Site* site) {
    __ox_fault("an integer division by zero at %s:%u", site->file, site->line);
}
void __ubsan_handle_out_of_bounds_abort(IndexSite* site) {
    __ox_fault("an index is out of bounds of %s at %s:%u", site->array->name, site->file, site->line);
}
void __ubsan_handle_type_mismatch_v1_abort(Site* site, void* address) {
    __ox_fault("the address %p is misaligned at %s:%u", address, site->file, site->line);
}
void __ubsan_handle_missing_return(Site* site) {
    __ox_fault("the function at %s:%u ends with no return value", site->file, site->line);
}
void __ubsan_handle_builtin_unreachable(Site* site) {
    __ox_fault("it reached the unreachable at %s:%u", site->file, site->line);
}

}  // extern "C"
