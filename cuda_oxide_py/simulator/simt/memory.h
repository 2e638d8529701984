// The faults of an access, which are found whether or not a check is on.
#pragma once
#include "accesses.h"

namespace {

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

[[noreturn]] void fail_access(uint64_t address, size_t size, Kind kind, const char* problem) {
    snprintf(ox_message, sizeof ox_message, "a %s of %zu bytes at %#lx %s", writes(kind) ? "write" : "read", size, address, problem);
    fail(report_of(BAD_ACCESS, address, size, kind));
}

// Faults unless the thread may touch the bytes. False if they are its own local memory.
[[gnu::always_inline]] inline bool check_address(uint64_t address, size_t size, Kind kind) {
    const char* problem = nullptr;
    if (uint64_t offset = address - launch.arena; offset < launch.arena_size) {
        if (!in_arena_bounds(offset, size)) problem = "is out of bounds or already freed";
    } else if (offset = address - uint64_t(windows); is_shared(address)) {
        bool ours = blocks[offset / WINDOW].cluster == current->block->cluster;
        if (!ours || !(within(offset % WINDOW, size, STATIC_AT, launch.static_shared) ||
                       within(offset % WINDOW, size, DYNAMIC_AT, launch.dynamic_shared)))
            problem = "is out of bounds of the block's shared memory";
    } else if (address - uint64_t(stacks) < MAX_FIBERS * STACK) {
        if (within(address, size, uint64_t(stack_of(current)), STACK)) return false;
        problem = "is out of bounds of the thread's local memory";
    } else if (address - launch.gap < launch.gap_size) {
        problem = "is out of bounds of the module's variables";
    } else if (address < PAGE) {
        problem = "goes through a null pointer";
    }
    if (problem) fail_access(address, size, kind, problem);
    return true;
}

template <Kind kind> [[gnu::noinline]] void access(const volatile void* pointer, size_t size, __ox_update update = __ox_counts) {
    uint64_t address = uint64_t(pointer);
    if (size && check_address(address, size, kind) && launch.checks) run_checks<kind>(address, size, update);
}

// Makes the current thread's asynchronous copies, but for those of its newest batches.
void finish_copies(int newest) {
    auto& copies = current->copies;
    auto copy = copies.begin();
    for (; copy != copies.end() && int(current->batches - copy->batch) > newest; copy++) {
        site = copy->site;
        access<READ>(copy->from, copy->size);
        access<WRITE>(copy->to, copy->size + copy->zeros);
        memmove(copy->to, copy->from, copy->size);
        memset(copy->to + copy->size, 0, copy->zeros);
    }
    copies.erase(copies.begin(), copy);
}

}  // namespace
