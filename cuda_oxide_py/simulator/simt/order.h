// Whether an earlier access is ordered before what the current thread does now.
//
// Threads run one at a time, so one counter tells the time, and ticks whenever some synchronize.
// A barrier orders all that its group did before it opened, which takes one comparison to see.
// Only fences and flags need vector clocks:
//
//     write data, fence ---> store to a flag ---> load from it ---> read data
//                 `fenced`         the flag's clock        `acquired`
//
// As on today's devices, the loading side needs no fence. Threads that meet pool what they know,
// so one thread may raise the flag for a whole block.
#pragma once
#include <string.h>

#include <unordered_map>

#include "threads.h"

namespace {

// An access that is remembered. With no site, there is none.
struct Record {
    uint32_t thread, time, site;
};

uint32_t now;

// The keys of a clock. An entry for a group stands for each of its threads.
enum Level : uint64_t { THREAD, WARP, BLOCK, CLUSTER, GRID };
uint64_t key_of(Level level, uint32_t first_thread) { return level << 32 | first_thread; }

// What barriers order for the current thread. None opens during its turn.
struct {
    uint32_t thread, first_in_cluster, cluster_threads;
    uint32_t ordered_until[GRID + 1];  // for the threads that it shares each level with
    uint32_t shared_until;             // for all records of its shared memory
    uint32_t found_at;
    const Warp* warp;
    const Cluster* cluster;
    const uint32_t* heard_at;  // if lanes of its warp have met without the rest
} horizon;

void find_horizon() {
    const Block& block = *current->block;
    const Warp& warp = warp_of(current);
    horizon.thread = current->number;
    if (horizon.warp == &warp && horizon.found_at == now) return;
    uint32_t* until = horizon.ordered_until;
    horizon.warp = &warp, horizon.found_at = now, horizon.cluster = block.cluster;
    horizon.first_in_cluster = block.cluster->first_thread, horizon.cluster_threads = cluster_size << rank_bits;
    until[GRID] = std::max(grid_barrier.opened_at, 1u);  // An empty record has the time 0.
    until[CLUSTER] = std::max(until[GRID], block.cluster->barrier.opened_at);
    until[BLOCK] = std::max(until[CLUSTER], block.barrier.opened_at);
    until[WARP] = std::max(until[BLOCK], warp.met_at);
    until[THREAD] = ~0u;
    // Older records than its cluster are those of blocks that have ended.
    horizon.shared_until = std::max(block.cluster->started_at, until[cluster_size == 1 ? BLOCK : CLUSTER]);
    horizon.heard_at = warp.met_in_part ? warp.heard_at[current->rank % 32] : nullptr;
}

// The smallest group that holds both the current thread and another.
inline Level common_group(uint32_t thread) {
    uint32_t differing = thread ^ horizon.thread;
    if (differing >> rank_bits) return thread - horizon.first_in_cluster < horizon.cluster_threads ? CLUSTER : GRID;
    return Level((differing != 0) + (differing >= 32));
}

// That group, or THREAD if a barrier orders the record. `until` is a time that orders all.
[[gnu::always_inline]] inline Level unordered_in(const Record& record, uint32_t until) {
    if (record.time < until) return THREAD;
    Level level = common_group(record.thread);
    if (record.time < horizon.ordered_until[level]) return THREAD;
    return horizon.heard_at && level == WARP && record.time < horizon.heard_at[record.thread % 32] ? THREAD : level;
}

bool is_acquired(const Record& record) {
    const Clock& clock = current->knowledge.acquired;
    if (!clock) return false;
    uint32_t thread = record.thread, block = thread >> rank_bits;
    return record.time < clock[key_of(THREAD, thread)] || record.time < clock[key_of(WARP, thread / 32 * 32)] ||
           record.time < clock[key_of(BLOCK, block << rank_bits)] ||
           record.time < clock[key_of(CLUSTER, (block - block % cluster_size) << rank_bits)];
}

// Barriers

void order_barrier(Barrier& barrier) {
    barrier.opened_at = ++now;
    for (Fiber* fiber = barrier.waiting.first; fiber; fiber = fiber->next) {
        fiber->knowledge = barrier.brought;
        fiber->synchronized_at = now;
    }
}

// The lanes have met. `mask` also names any that had returned.
void order_lanes(Warp& warp, unsigned lanes, unsigned mask) {
    Knowledge pooled;
    now++;
    FOR_LANES(lane, lanes) pooled.join(warp.lanes[lane]->knowledge);
    FOR_LANES(lane, lanes) warp.lanes[lane]->knowledge = pooled, warp.lanes[lane]->synchronized_at = now;
    if (!(warp.all & ~mask)) {
        warp.met_at = now;
        return;
    }
    if (!warp.met_in_part) memset(warp.heard_at, 0, sizeof warp.heard_at);
    warp.met_in_part = true;
    uint32_t heard[32] = {};
    FOR_LANES(lane, lanes) {
        for (int other = 0; other < 32; other++)
            if (warp.heard_at[lane][other] > heard[other]) heard[other] = warp.heard_at[lane][other];
    }
    FOR_LANES(lane, mask) heard[lane] = now;
    FOR_LANES(lane, lanes) memcpy(warp.heard_at[lane], heard, sizeof heard);
}

// Fences and flags

void fence(bool whole_device) {
    Fiber& self = *current;
    const Block& block = *self.block;
    const Warp& warp = warp_of(current);
    uint32_t first_lane = self.number / 32 * 32;
    Clock own(key_of(THREAD, self.number), self.synchronized_at = ++now);
    // Only the largest group that has met lately needs an entry.
    uint32_t covered = grid_barrier.opened_at;
    auto add = [&](Level level, uint32_t first_thread, uint32_t time) {
        if (time <= covered) return;
        own.join({key_of(level, first_thread), time});
        if (level != THREAD) covered = time;
    };
    add(CLUSTER, block.cluster->first_thread, block.cluster->barrier.opened_at);
    add(BLOCK, block.first_thread, block.barrier.opened_at);
    add(WARP, first_lane, warp.met_at);
    FOR_LANES(lane, warp.met_in_part ? warp.all : 0) add(THREAD, first_lane + lane, warp.heard_at[self.rank % 32][lane]);

    Knowledge& known = self.knowledge;
    own.join(known.acquired);
    own.join(known.fenced);
    if (whole_device) known.fenced = own;
    own.join(known.fenced_in_block);
    known.fenced_in_block = own;
}

// For a meeting that no one time can stand for. The others then learn it with all else it knows.
void learn_own_past() {
    Knowledge known = current->knowledge;
    fence(false);
    known.acquired = current->knowledge.fenced_in_block;
    current->knowledge = known;
}

// What has been published at one address.
struct Flag {
    Clock to_all;
    uint32_t started_at;  // of the cluster that did so, as others will reuse its shared memory
    std::unordered_map<uint32_t, Clock> to_block;
};
auto& flags = *new std::unordered_map<uint64_t, Flag>;

Flag* flag_at(uint64_t address) {
    if (flags.empty()) return nullptr;
    auto found = flags.find(address);
    if (found == flags.end()) return nullptr;
    if (!is_shared(address) || found->second.started_at == current->block->cluster->started_at) return &found->second;
    flags.erase(found);
    return nullptr;
}

void acquire(uint64_t address) {
    if (Flag* flag = flag_at(address)) {
        Clock& acquired = current->knowledge.acquired;
        acquired.join(flag->to_all);
        if (auto own = flag->to_block.find(current->block->first_thread); own != flag->to_block.end())
            acquired.join(own->second);
    }
}

bool has_fenced() { return bool(current->knowledge.fenced_in_block); }

void release(uint64_t address) {
    if (!has_fenced()) return;
    const Knowledge& known = current->knowledge;
    Flag* flag = flag_at(address);
    if (!flag) flag = &flags[address], flag->started_at = current->block->cluster->started_at;
    flag->to_all.join(known.fenced);
    if (!known.fenced.is(known.fenced_in_block)) flag->to_block[current->block->first_thread].join(known.fenced_in_block);
}

}  // namespace
