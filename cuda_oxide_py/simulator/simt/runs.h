// The short way through the checks, for an access that is like a recent one.
//
// Finding an address's allocation, views and shadow takes longer than the checks themselves. All
// three are the same for a whole run of bytes, so a small table keeps them for each recent run.
#pragma once
#include "memory.h"

namespace {

// Valid bytes of one page, which the same views hold.
struct alignas(64) Run {
    uint64_t start, length;
    uint64_t writable_length;  // 0 if a write is a finding
    const Cluster* owner;      // of shared memory
    uint64_t to_marks;         // 0 if the marks do not matter
    Shadow* shadow;            // null if nothing can race
};
Run runs[512];

// Several arrays may share a page, but seldom also a place in the code.
inline Run& run_for(uint64_t address) { return runs[(address / PAGE + address / WINDOW * 7 + uint64_t(site)) % 512]; }
void forget_runs() { memset(runs, 0, sizeof runs); }

// Shrinks the range around an address until no view begins or ends inside it.
void clip_to_views(uint64_t address, uint64_t& start, uint64_t& end) {
    auto cut_at = [&](uint64_t edge) { edge <= address ? start = std::max(start, edge) : end = std::min(end, edge); };
    for (const Bounds* after = views_after(end - 1); after > launch.views && start < after[-1].reach; after--) {
        const Bounds& view = after[-1];
        cut_at(view.start), cut_at(view.end);
        if (address < view.start || address >= view.end) continue;
        uint64_t offset = address - view.start;
        for (const auto& row : view.rows) {
            if (!row.pitch) break;
            uint64_t first = address - (offset %= row.pitch);
            cut_at(first), cut_at(first + row.width), cut_at(first + row.pitch);
        }
    }
}

// The compiler announces reads of these constants too.
const dim3* shape_at(uint64_t address) {
    for (const dim3* shape : {&blockDim, &gridDim, &__ox_cluster_dim})
        if (address - uint64_t(shape) < sizeof(dim3)) return shape;
    return nullptr;
}

// The access has just passed every check.
void remember_run(uint64_t address, size_t size) {
    const uint64_t checks = launch.checks;
    uint64_t start = address / PAGE * PAGE, end = start + PAGE;
    Run run = {};
    Rights rights = {};
    if (is_shared(address)) {
        uint64_t offset = (address - uint64_t(windows)) % WINDOW;
        end = std::min(end, address - offset + (offset < DYNAMIC_AT ? STATIC_AT + launch.static_shared : DYNAMIC_AT + launch.dynamic_shared));
        run.owner = current->block->cluster;
        run.to_marks = checks & UNINIT ? -MARKS_BELOW : 0;
    } else if (address - launch.arena < launch.arena_size) {
        end = start + launch.valid[(address - launch.arena) / PAGE];
        clip_to_views(address, start, end);
        rights = rights_to(address, 1);
        run.to_marks = checks & MARKING ? launch.to_marks : 0;
    } else if (const dim3* shape = shape_at(address)) {
        run_for(address) = {uint64_t(shape), sizeof(dim3)};
        return;
    } else {
        if (address < launch.gap) end = std::min(end, launch.gap);
        else start = std::max(start, launch.gap + launch.gap_size);
        clip_to_views(address, start, end);
        rights = rights_to(address, 1);
    }
    bool constant = checks & CONST && rights.given && !rights.writable;
    bool aliased = checks & CONST && rights.restricted && rights.parameters > 1;
    run.start = start, run.length = end - start, run.writable_length = constant || aliased ? 0 : run.length;
    if (checks & RACES && !constant) run.shadow = &shadow_of(address, size);
    run_for(address) = run;
}

template <Kind kind> [[gnu::noinline]] void access_and_remember(uint64_t address, size_t size) {
    if (!check_address(address, size, kind)) return;
    run_checks<kind>(address, size, __ox_counts);
    remember_run(address, size);
}

template <Kind kind, size_t size> [[gnu::noinline]] void checked_access(uint64_t address) {
    const Run& run = run_for(address);
    uint64_t offset = address - run.start, length = kind == WRITE ? run.writable_length : run.length;
    if (offset >= length || size > length - offset || (run.owner && run.owner != horizon.cluster))
        return access_and_remember<kind>(address, size);
    if (run.to_marks) {
        char* marks = (char*)(address + run.to_marks);
        if (any_marked<size>(marks)) {
            if (kind == READ) return run_checks<kind>(address, size, __ox_counts);
            memset(marks, false, size);
        }
    }
    if (!run.shadow) return;
    if (1u << run.shadow->cell_bits != size || address % size) return check_races<kind>(address, size, false);
    if (kind == WRITE) judge_overwrites();
    race_in_cell<kind>(*run.shadow, address, size, address % PAGE / size, run.owner);
}

template <Kind kind, size_t size> inline void sized_access(const void* pointer) {
    if constexpr (kind == READ || kind == WRITE) {
        if (launch.checks) return checked_access<kind, size>(uint64_t(pointer));
    }
    access<kind>(pointer, size);
}

}  // namespace
