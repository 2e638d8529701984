// Runs a grid on the calling thread, with a fiber for each CUDA thread that has to wait.
//
// A fiber runs one CUDA thread after another until one blocks, so a kernel with no barrier uses
// one stack. The next to run is a woken thread, else a new one, else one whose time slice ended.
// A further cluster (or block) becomes resident only when all resident threads are waiting.
//
// The compiler makes kernels call in here for each memory access, each basic block and each use of
// shared memory. Faults are found in memory.h, and the optional checks are in accesses.h.
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <time.h>

#include "casts.h"
#include "machine.h"
#include "runs.h"
#include "textures.h"

extern "C" {
char ox_output[1 << 20];
size_t ox_output_size;
}

namespace {

constexpr size_t MAX_PARAMETER_BYTES = 32768;
constexpr size_t GUARDED = 1024;     // each guard page costs two of a process's 65,530 mappings
constexpr size_t MARGIN = 1ull << 35;  // a wild 32-bit index lands on nothing
constexpr int TIME_SLICE = 1 << 14;  // in basic blocks

char* arguments[MAX_PARAMETER_BYTES];
alignas(PAGE) char argument_space[MAX_PARAMETER_BYTES * 32];
char signal_stack[1 << 16];

Queue woken, preempted, idle;
Cluster* free_clusters;
Block *starting, *starting_end;  // the blocks of the newest cluster that have unstarted threads
uint3 thread_indices[1024];      // by rank
unsigned thread_order[1024], cluster_order[MAX_BLOCKS];
unsigned threads_started, resident_clusters, clusters_used, fibers_used, fibers_guarded;
uint64_t next_cluster, cluster_count, finished, finished_before;
double stalled_since;
long long cycles;

unsigned volume(uint3 v) { return v.x * v.y * v.z; }

void become(Fiber* fiber) {
    current = fiber;
    threadIdx = fiber->index;
    blockIdx = fiber->block->index;
    slice = TIME_SLICE;
    if (launch.checks) find_horizon();
}

// Scheduling

// Counts from 0, in an order drawn from the launch's seed if it has one.
void draw_order(unsigned* order, unsigned count) {
    for (unsigned at = 0; at < count; at++) {
        order[at] = at;
        if (!launch.seed) continue;
        launch.seed ^= launch.seed << 13, launch.seed ^= launch.seed >> 7, launch.seed ^= launch.seed << 17;
        std::swap(order[at], order[(launch.seed >> 32) * (at + 1) >> 32]);
    }
}

// Only clusters that could be resident together change places, so one may wait for an earlier one.
uint64_t draw_cluster() {
    unsigned at = next_cluster % resident_clusters;
    if (!at) draw_order(cluster_order, std::min<uint64_t>(resident_clusters, cluster_count - next_cluster));
    return next_cluster++ - at + cluster_order[at];
}

bool admit_cluster() {
    if (next_cluster == cluster_count) return false;
    Cluster* cluster = free_clusters;
    if (cluster) free_clusters = cluster->next_free;
    else if (clusters_used == resident_clusters) return false;
    else cluster = &clusters[clusters_used++];

    uint64_t number = draw_cluster();
    if (launch.seed) draw_order(thread_order, block_size);
    cluster->barrier = {cluster_size * block_size};
    cluster->first_thread = number * cluster_size << rank_bits;
    cluster->started_at = ++now;
    starting = &blocks[(cluster - clusters) * cluster_size];
    starting_end = starting + cluster_size;
    for (Block* block = starting; block < starting_end; block++) {
        block->index = index_of_block(number, block - starting);
        block->first_thread = cluster->first_thread + ((block - starting) << rank_bits);
        block->skipper = 0;
        block->cluster = cluster;
        block->barrier = {block_size};
        for (unsigned tile = 0; block->has_tiles && tile < 32; tile++) block->tiles[tile] = {};
        block->has_tiles = false;
        block->window = windows + (block - blocks) * WINDOW;
        memset(block->window + STATIC_AT, POISON, launch.static_shared);
        memset(block->window + DYNAMIC_AT, POISON, launch.dynamic_shared);
        if (launch.checks & UNINIT) {
            memset(block->window + STATIC_AT - MARKS_BELOW, true, launch.static_shared);
            memset(block->window + DYNAMIC_AT - MARKS_BELOW, true, launch.dynamic_shared);
            for (const Range* guard = launch.guards; guard < launch.guards + launch.guard_count; guard++)
                memset(block->window + STATIC_AT - MARKS_BELOW + guard->start, false, guard->size);
        }
        for (unsigned first = 0; first < block_size; first += 32) {
            Warp& warp = block->warps[first / 32];
            warp.all = warp.live = block_size - first >= 32 ? ~0u : (1u << (block_size - first)) - 1;
            warp.meeting = warp.asking = warp.met_at = warp.met_in_part = 0;
        }
    }
    return true;
}

bool can_start_thread() { return starting < starting_end || admit_cluster(); }

void assign_thread(Fiber* fiber) {
    fiber->block = starting;
    fiber->rank = thread_order[threads_started];
    fiber->index = thread_indices[fiber->rank];
    if (launch.checks & RACES) {
        fiber->number = starting->first_thread + fiber->rank;
        fiber->synchronized_at = 0, fiber->returned = false, fiber->knowledge = {};
    }
    if (++threads_started == block_size) threads_started = 0, starting++;
}

[[noreturn]] void run_threads();

Fiber* fresh_fiber() {
    if (Fiber* fiber = idle.pop()) return fiber;
    Fiber* fiber = &fibers[fibers_used++];
    if (fibers_guarded < fibers_used && fibers_guarded < GUARDED)
        mprotect(stack_of(&fibers[fibers_guarded++]), PAGE, PROT_NONE);
    // The stagger spreads cache sets.
    void** top = (void**)(stack_of(fiber) + STACK - 64 * (fibers_used % 32 + 1));
    top[ENTRY_AT - FIRST_FRAME] = (void*)run_threads;
    fiber->stack_pointer = top - FIRST_FRAME;
    fiber->copies.clear(), fiber->kept.clear();  // A fault may have left some.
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
        site = fiber->site;
        STOP("%s can never complete, as every running thread is waiting", fiber->waits_for);
    }
    _longjmp(done, FINISHED);
}

void run_another() {
    Fiber* self = current;
    judge_overwrites();
    become(choose());
    if (current != self) ox_switch(&self->stack_pointer, current->stack_pointer);
}

void wait_for(const char* what) {
    current->waits_for = what, current->site = site;
    run_another();
    site = current->site;
    current->waits_for = nullptr;
}

// Barriers. As on a device, a thread that has returned is not waited for.

void open_if_full(Barrier& barrier) {
    if (barrier.arrived < barrier.expected) return;
    if (launch.checks & RACES) order_barrier(barrier);
    while (Fiber* fiber = barrier.waiting.pop()) {
        fiber->answer = barrier.votes;
        woken.push(fiber);
    }
    barrier.arrived = barrier.votes = 0;
}

unsigned arrive(Barrier& barrier, bool vote, const char* what) {
    if (launch.checks & RACES) barrier.brought.join(current->knowledge);
    barrier.arrived++;
    barrier.votes += vote;
    barrier.waiting.push(current);
    open_if_full(barrier);
    wait_for(what);
    return current->answer;
}

void meet_if_all_came(Warp& warp, unsigned mask) {
    unsigned lanes = mask & warp.live, nonzero = 0;
    if (lanes & ~warp.meeting) return;
    FOR_LANES(lane, lanes) {
        if ((warp.lanes[lane]->mask & warp.live) != lanes) return;
        nonzero |= unsigned(warp.lanes[lane]->offered != 0) << lane;
    }
    warp.meeting &= ~lanes;
    if (launch.checks & RACES) order_lanes(warp, lanes, mask);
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
    Warp& warp = warp_of(fiber);
    if (launch.checks & RACES) {
        judge_overwrites();
        check_departure();
        // The next barrier orders what it did, and so what it knew.
        if (fiber->returned) block.barrier.brought.join(fiber->knowledge);
    }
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
        if (!self->copies.empty()) finish_copies(-1);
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
        STOP("it seems to loop for ever, as no thread has returned for %g s "
                   "(CUDA_OXIDE_SIM_TIMEOUT sets this limit)", launch.patience);
    }
}

void give_way() {
    check_progress();
    limit_wait_for_race();
    preempted.push(current);
    run_another();
}

// Memory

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

void on_signal(int number, siginfo_t* info, void* context) {
    if (!launching) {
        sigaction(number, &previous_actions[number], nullptr);
        raise(number);
        return;
    }
    uint64_t instruction = instruction_of(*(ucontext_t*)context);
    if (launch.image <= instruction && instruction < launch.gap) site = (void*)(instruction + 1);
    if (number == SIGFPE) {
        STOP("an integer division overflows");
    } else if (number == SIGILL) {
        STOP("it ran an illegal instruction");
    } else if (size_t((char*)info->si_addr - stacks + PAGE) < MAX_FIBERS * STACK) {
        STOP("its stack overflows");
    } else {
        STOP("a wild pointer reaches the illegal address %#lx", uint64_t(info->si_addr));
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
struct Type {
    uint16_t kind, info;
    char name[1];
};
struct IndexSite : Site {
    Type *array, *index;
};
struct CastSite : Site {
    Type *from, *to;
};

}  // namespace

extern "C" {

bool ox_start() { return (stacks = reserve(MAX_FIBERS * STACK)) && (windows = reserve(MAX_BLOCKS * WINDOW)); }

// Returns false after a fault, which `ox_report` describes.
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
    next_cluster = threads_started = clusters_used = fibers_used = ox_output_size = now = 0;
    resident_clusters = std::max<unsigned>(launch.resident_blocks / cluster_size, 1);
    rank_bits = 32 - __builtin_clz((block_size - 1) | 31);
    unwritten = {}, ox_cast_is_pending = false;
    if (launch.checks) forget_runs(), horizon = {};
    finished++;
    draw_order(thread_order, block_size);
    uint3* index = thread_indices;
    for (unsigned z = 0; z < blockDim.z; z++)
        for (unsigned y = 0; y < blockDim.y; y++)
            for (unsigned x = 0; x < blockDim.x; x++) *index++ = {x, y, z};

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
    const Report* race = outcome == FINISHED ? race_with_atomic() : nullptr;
    if (race) outcome = FAILED, ox_report = *race;
    // Poison leads to other faults, which would hide their cause.
    if (unwritten.size && (outcome == FINISHED || ox_report.finding != RACE)) outcome = FAILED, ox_report = unwritten;
    if (launch.checks & RACES) forget_races();
    return outcome == FINISHED;
}

void __ox_fault(const char* format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(ox_message, sizeof ox_message, format, values);
    va_end(values);
    NOTE_SITE();
    fail(report_of(FAULT));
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
    NOTE_SITE();
    give_way();
}

// Reading the clock advances it, so that a delay loop is short.
long long __ox_clock() { return cycles += 4096; }

void* __ox_copy(void* to, const void* from, size_t size) {
    NOTE_SITE();
    access<READ>(from, size);
    access<WRITE>(to, size);
    return memmove(to, from, size);
}

void* __ox_fill(void* to, int byte, size_t size) {
    NOTE_SITE();
    access<WRITE>(to, size);
    return memset(to, byte, size);
}

void __ox_copy_later(void* to, const void* from, size_t size, size_t zeros) {
    current->copies.push_back({(char*)to, (const char*)from, size, zeros, NOTE_SITE(), current->batches});
}

void __ox_commit_copies() { current->batches++; }
void __ox_finish_copies(unsigned newest) { finish_copies(newest); }

void __ox_push_argument(const volatile void* address, int label) { current->kept.push_back({(void*)address, label}); }

void* __ox_pop_argument(int label) {
    auto& kept = current->kept;
    if (kept.empty() || kept.back().label != label)
        NOTE_SITE(), STOP("the simulator cannot evaluate this list from left to right; put its values in variables first");
    void* address = kept.back().address;
    kept.pop_back();
    return address;
}

unsigned long long __ox_load(const volatile void* address, size_t size, bool begins_update) {
    NOTE_SITE();
    if (begins_update) check_address(uint64_t(address), size, ATOMIC);
    else access<VOLATILE_READ>(address, size);
    unsigned long long bits = 0;
    memcpy(&bits, (const void*)address, size);
    return bits;
}

bool __ox_swap(volatile void* address, unsigned long long expected, unsigned long long desired, size_t size, __ox_update update) {
    NOTE_SITE();
    slice -= 256;  // lets a thread that spins on an atomic give way soon
    if (memcmp((void*)address, &expected, size)) return false;
    access<ATOMIC>(address, size, update);
    memcpy((void*)address, &desired, size);
    return true;
}

void __ox_fence(bool whole_device) {
    if (launch.checks & RACES) fence(whole_device);
}

void __ox_note_return() { current->returned = true; }

int __ox_sync_block(bool vote, int label) {
    current->site = NOTE_SITE();
    check_progress();
    if (launch.checks & RACES) check_arrival(label);
    return arrive(current->block->barrier, vote, "__syncthreads()");
}

void __ox_sync_cluster() {
    NOTE_SITE();
    check_progress();
    arrive(current->block->cluster->barrier, false, "a cluster sync");
}

void __ox_sync_grid() {
    NOTE_SITE();
    if (!launch.cooperative) STOP("a grid sync needs a cooperative launch");
    Barrier& barrier = current->block->barrier;
    check_progress();
    arrive(barrier, false, "a grid sync");
    if (current->rank == 0) arrive(grid_barrier, false, "a grid sync");
    arrive(barrier, false, "a grid sync");
}

bool __ox_is_cooperative() { return launch.cooperative; }

__ox_meeting __ox_meet(unsigned mask, unsigned long long value, int source) {
    Fiber* self = current;
    Warp& warp = warp_of(self);
    unsigned lane = self->rank % 32;
    NOTE_SITE();
    if (!(mask >> lane & 1)) STOP("lane %u is not in its own warp mask %#x", lane, mask);
    check_progress();
    self->mask = mask, self->offered = value, self->source = source & 31;
    warp.lanes[lane] = self;
    warp.meeting |= 1u << lane;
    meet_if_all_came(warp, mask);
    wait_for("a warp operation");
    return self->met;
}

// The threads of a tile of several warps meet, as the lanes of one do above.
__ox_meeting __ox_meet_tile(unsigned size, unsigned long long value, unsigned source) {
    Fiber* self = current;
    Barrier& barrier = self->block->tiles[(1024 + self->rank) / size];
    NOTE_SITE();
    check_progress();
    self->block->has_tiles = true, self->offered = value, self->source = source;
    barrier.expected = size;
    if (launch.checks & RACES) learn_own_past();
    if (barrier.arrived == size - 1) {
        uint64_t offers[1024];
        offers[self->rank % size] = value;
        for (Fiber* fiber = barrier.waiting.first; fiber; fiber = fiber->next) offers[fiber->rank % size] = fiber->offered;
        for (Fiber* fiber = barrier.waiting.first; fiber; fiber = fiber->next) fiber->met.__value = offers[fiber->source];
        self->met.__value = offers[source];
    }
    unsigned votes = arrive(barrier, value, "a tile's sync");
    return {self->met.__value, votes, 0};
}

// The lanes that reach this same call while the first of them stands aside.
unsigned __ox_active_lanes() {
    Fiber* self = current;
    Warp& warp = warp_of(self);
    unsigned own = 1u << self->rank % 32;
    self->site = NOTE_SITE();
    warp.lanes[self->rank % 32] = self;
    warp.asking |= own;
    give_way();
    if (warp.asking & own) {
        unsigned together = 0;
        FOR_LANES(lane, warp.asking) together |= unsigned(warp.lanes[lane]->site == self->site) << lane;
        FOR_LANES(lane, together) warp.lanes[lane]->answer = together;
        warp.asking &= ~together;
    }
    return self->answer;
}

char* __ox_shared_origin() { return current->block->window + STATIC_AT; }

void* __ox_shared_of_rank(const void* address, unsigned rank) {
    NOTE_SITE();
    if (rank >= cluster_size) STOP("a cluster of %u blocks has no rank %u", cluster_size, rank);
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
    if (--slice < 0) NOTE_SITE(), give_way();
}

void __ox_empty_loop() { NOTE_SITE(), STOP("it entered an empty loop, and would loop for ever"); }

// These are ThreadSanitizer's calls, which assembly.py renames.
#define ACCESS(name, kind, size) \
    void __ox_##name##size(void* address) { NOTE_SITE(), sized_access<kind, size>(address); }
#define ACCESSES(size) ACCESS(read, READ, size) ACCESS(write, WRITE, size) \
    ACCESS(volatile_read, VOLATILE_READ, size) ACCESS(volatile_write, VOLATILE_WRITE, size)
ACCESSES(1) ACCESSES(2) ACCESSES(4) ACCESSES(8) ACCESSES(16)
void __ox_read_range(void* address, size_t size) { NOTE_SITE(), access<READ>(address, size); }
void __ox_write_range(void* address, size_t size) { NOTE_SITE(), access<WRITE>(address, size); }
void __ox_vptr_update(void* address) { NOTE_SITE(), access<WRITE>(address, 8); }
void __ox_init() {}

void __ubsan_handle_divrem_overflow_abort(Site* at) {
    NOTE_SITE(), STOP("an integer division by zero at %s:%u", at->file, at->line);
}
void __ubsan_handle_out_of_bounds_abort(IndexSite* at, uint64_t index) {
    int unused_bits = 64 - std::min(64, 1 << (at->index->info >> 1));
    long value = at->index->info & 1 ? long(index << unused_bits) >> unused_bits : index;
    NOTE_SITE(), STOP("an index is out of bounds of %s: it is %ld", at->array->name, value);
}
void __ox_cast_overflows(CastSite* at, uint64_t bits) {
    if (at->from->info > 64) return;
    double value = at->from->info == 32 ? with_bits_of<float>(uint32_t(bits)) : with_bits_of<double>(bits);
    saturate_next_cast(value, at->from->info, 1 << (at->to->info >> 1), at->to->info & 1);
}
void __ubsan_handle_type_mismatch_v1_abort(Site*, void* address) {
    snprintf(ox_message, sizeof ox_message, "the address %p is misaligned", address);
    NOTE_SITE(), fail(report_of(BAD_ACCESS, uint64_t(address)));
}
void __ubsan_handle_missing_return(Site* at) {
    NOTE_SITE(), STOP("the function at %s:%u ends with no return value", at->file, at->line);
}
void __ubsan_handle_builtin_unreachable(Site*) { NOTE_SITE(), STOP("it reached __builtin_unreachable()"); }

}  // extern "C"
