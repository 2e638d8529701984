// The `races` check: each access is compared with a few earlier ones of the same bytes.
//
// Keeping every access would take memory without end. For each kind there is only the latest, and
// for kinds that many threads may make at once, also the unordered one from furthest away: a
// barrier that orders that one has ordered the nearer ones too.
#pragma once
#include <stdlib.h>

#include <algorithm>
#include <map>
#include <unordered_set>
#include <vector>

#include "order.h"

namespace {

// A layer holds one record for each cell of a page. The first five go by `Kind`.
enum { FAR_READ = ATOMIC + 1, FAR_VOLATILE_READ, FAR_ATOMIC, LAYERS };
constexpr Kind KIND_OF[LAYERS] = {READ, WRITE, VOLATILE_READ, VOLATILE_WRITE, ATOMIC, READ, VOLATILE_READ, ATOMIC};
constexpr int FAR_LAYER[] = {FAR_READ, 0, FAR_VOLATILE_READ, 0, FAR_ATOMIC};
constexpr unsigned READS = 1 << READ | 1 << FAR_READ, ATOMICS = 1 << ATOMIC | 1 << FAR_ATOMIC;
constexpr unsigned STORES = 1 << WRITE | 1 << VOLATILE_WRITE;
// For each kind of access, the layers that it can race with.
constexpr unsigned CONFLICTS[] = {STORES | ATOMICS, (1 << LAYERS) - 1, 1 << WRITE, READS | STORES, READS | 1 << WRITE};

// Fresh memory costs a page fault for every few hundred records, so some layers outlive a launch.
class Spares {
    static constexpr size_t MOST_BYTES = 8 << 20;
    std::vector<Record*> by_cell_bits[5];
    size_t bytes = 0;
    static size_t size_for(unsigned cell_bits) { return (PAGE >> cell_bits) * sizeof(Record); }

  public:
    [[gnu::noinline]] Record* take(unsigned cell_bits) {
        auto& spares = by_cell_bits[cell_bits];
        if (spares.empty()) return (Record*)calloc(1, size_for(cell_bits));
        Record* layer = spares.back();
        spares.pop_back(), bytes -= size_for(cell_bits);
        return (Record*)memset(layer, 0, size_for(cell_bits));
    }
    void give(Record* layer, unsigned cell_bits) {
        if (bytes >= MOST_BYTES) return free(layer);
        by_cell_bits[cell_bits].push_back(layer), bytes += size_for(cell_bits);
    }
};
auto& spares = *new Spares;

// The records of one page of memory. Its cells are as large as the accesses so far allow.
struct Shadow {
    unsigned cell_bits, present;
    Record* layers[LAYERS];

    [[gnu::always_inline]] Record* layer(int which) {
        if (!layers[which]) layers[which] = spares.take(cell_bits), present |= 1 << which;
        return layers[which];
    }
    void split(unsigned finer_bits) {
        FOR_LANES(which, present) {
            Record* finer = spares.take(finer_bits);
            for (size_t cell = 0; cell < PAGE >> finer_bits; cell++) finer[cell] = layers[which][cell >> (cell_bits - finer_bits)];
            spares.give(layers[which], cell_bits);
            layers[which] = finer;
        }
        cell_bits = finer_bits;
    }
    ~Shadow() { FOR_LANES(which, present) spares.give(layers[which], cell_bits); }
};
auto& shadows = *new std::unordered_map<uint64_t, Shadow>;
struct { uint64_t page; Shadow* shadow; } recent_shadows[256];

inline Shadow& shadow_of(uint64_t address, size_t size) {
    uint64_t page = address / PAGE;
    auto& recent = recent_shadows[page * 0x9E3779B97F4A7C15 >> 56];
    unsigned cell_bits = __builtin_ctzll(address | size | 16);
    if (recent.page != page) {
        auto [found, is_new] = shadows.try_emplace(page);
        if (is_new) found->second.cell_bits = cell_bits;
        recent = {page, &found->second};
    }
    if (cell_bits < recent.shadow->cell_bits) recent.shadow->split(cell_bits);
    return *recent.shadow;
}

// Two stores of one value are no race, but the compiler announces a store before it makes it. So
// the old bytes are kept until the thread next stores, or stands aside.
struct Overwrite {
    Report race;
    const char* address;
    char old[16];
};
auto& overwrites = *new std::vector<Overwrite>;

inline void judge_overwrites() {
    if (overwrites.empty()) return;
    for (const Overwrite& each : overwrites)
        if (memcmp(each.address, each.old, each.race.size)) fail(each.race);
    overwrites.clear();
}

// A compare-and-swap loop begins with a plain read, and so does a test that saves an atomicMax.
// Such a read is only a guess, and may race with atomics. A site is known to guess once any thread
// has followed it with such an atomic, so the other sites are reported when the launch ends.
auto& guessing_sites = *new std::unordered_set<uint32_t>;
auto& suspects = *new std::map<uint32_t, Report>;

[[gnu::noinline]] void found_race(uint64_t address, size_t size, Kind kind, const Record& earlier, Kind earlier_kind) {
    bool atomic = kind == ATOMIC || earlier_kind == ATOMIC;
    uint32_t read_at = kind == READ ? in_image(site) : earlier_kind == READ ? earlier.site : 0;
    if (atomic && read_at && (guessing_sites.count(read_at) || suspects.count(read_at))) return;
    // Accesses to a flag come after their fences. Whoever has been handed it may still reset it.
    if ((earlier_kind == ATOMIC || earlier_kind == VOLATILE_READ) && current->knowledge.acquired && flag_at(address)) return;
    Report race = report_of(RACE, address, size, kind);
    race.earlier = party_of(earlier.thread, earlier.site, earlier_kind);
    if (atomic && read_at) {
        suspects.emplace(read_at, race);
    } else if (STORES >> kind & STORES >> earlier_kind & 1) {
        overwrites.push_back({race, (const char*)address});
        memcpy(overwrites.back().old, (const char*)address, size);
    } else {
        fail(race);
    }
}

template <Kind kind> [[gnu::noinline]] void race_in_layers(const Shadow& shadow, uint64_t address, size_t size, size_t cell, uint32_t until) {
    FOR_LANES(layer, shadow.present & CONFLICTS[kind]) {
        const Record& earlier = shadow.layers[layer][cell];
        if (unordered_in(earlier, until) && !is_acquired(earlier)) found_race(address, size, kind, earlier, KIND_OF[layer]);
    }
}

template <Kind kind> [[gnu::always_inline]] inline void race_in_cell(Shadow& shadow, uint64_t address, size_t size, size_t cell, bool shared) {
    const uint32_t until = shared ? horizon.shared_until : horizon.ordered_until[GRID];
    auto may_race = [&](int layer) __attribute__((always_inline)) {
        return CONFLICTS[kind] >> layer & 1 && shadow.layers[layer] && unordered_in(shadow.layers[layer][cell], until);
    };
    // Most pages see only plain reads and writes.
    if (shadow.present & CONFLICTS[kind] & ~(READS | 1 << WRITE) || may_race(WRITE) || may_race(READ) || may_race(FAR_READ))
        race_in_layers<kind>(shadow, address, size, cell, until);
    if (kind == READ && shadow.layers[WRITE]) {
        // Whatever races with a read of the thread's own store races with that store too.
        const Record& store = shadow.layers[WRITE][cell];
        if (store.thread == horizon.thread && store.site && store.time >= current->synchronized_at) return;
    }
    Record& latest = shadow.layer(kind)[cell];
    if (Level level = FAR_LAYER[kind] ? unordered_in(latest, until) : THREAD) {
        Record& far = shadow.layer(FAR_LAYER[kind])[cell];
        if (unordered_in(far, until) < level) far = latest;
    }
    latest = {horizon.thread, now, in_image(site)};
}

template <Kind kind> inline void race_in_page(uint64_t address, size_t size, bool settles_guess) {
    Shadow& shadow = shadow_of(address, size);
    const size_t step = 1 << shadow.cell_bits;
    for (uint64_t at = address; at < address + size; at += step) {
        size_t cell = at % PAGE >> shadow.cell_bits;
        if (settles_guess && shadow.layers[READ]) {
            const Record& read = shadow.layers[READ][cell];
            if (read.site && read.thread == horizon.thread) guessing_sites.insert(read.site);
        }
        race_in_cell<kind>(shadow, at, step, cell, is_shared(address));
    }
}

template <Kind kind> inline void race_in_range(uint64_t address, size_t size, bool settles_guess = false) {
    for (size_t part; size; address += part, size -= part) {
        part = std::min(size, PAGE - address % PAGE);
        race_in_page<kind>(address, part, settles_guess);
    }
}

bool may_be_flag(uint64_t address) {
    if (!is_shared(address)) return true;
    uint64_t offset = (address - uint64_t(windows)) % WINDOW - STATIC_AT;
    return std::any_of(launch.scalars, launch.scalars + launch.scalar_count,
                       [&](const Range& scalar) { return offset - scalar.start < scalar.size; });
}

// A volatile store after a fence raises a flag, as an atomic does. With no fence it may still be
// a signal that carries no data. In a shared array it is code that relies on a warp's lockstep.
template <Kind kind> [[gnu::noinline]] void check_races(uint64_t address, size_t size, bool settles_guess) {
    if (writes(kind)) judge_overwrites();
    if (kind == VOLATILE_READ || kind == ATOMIC) acquire(address);
    if (kind == ATOMIC || (kind == VOLATILE_WRITE && has_fenced())) {
        race_in_range<ATOMIC>(address, size, settles_guess);
        release(address);
    } else if (kind == VOLATILE_WRITE && !may_be_flag(address)) {
        race_in_range<WRITE>(address, size);
    } else {
        race_in_range<kind>(address, size);
    }
}

// Barriers that diverge. Leaving by a return statement is allowed, as a device allows it.

[[noreturn]] void fail_barrier(Finding finding, const Fiber* waiter, const Party& other) {
    fail({0, 0, finding, false, party_of(waiter->number, in_image(waiter->site)), other});
}

void check_arrival(int label) {
    Block& block = *current->block;
    const Fiber* first = block.barrier.waiting.first;
    if (block.skipper) fail_barrier(SKIPPED_BARRIER, current, party_of(block.skipper - 1, 0));
    if (first && label != block.barrier_label)
        fail_barrier(TWO_BARRIERS, current, party_of(first->number, in_image(first->site)));
    block.barrier_label = label;
    current->returned = false;
}

void check_departure() {
    if (current->returned) return;
    if (const Fiber* first = current->block->barrier.waiting.first)
        fail_barrier(SKIPPED_BARRIER, first, party_of(current->number, 0));
    current->block->skipper = current->number + 1;
}

// The end of a launch

const Report* race_with_atomic() {
    for (const auto& [read_at, race] : suspects)
        if (!guessing_sites.count(read_at)) return &race;
    return nullptr;
}

void forget_races() {
    memset(recent_shadows, 0, sizeof recent_shadows);
    // Clearing a table would keep its buckets, for every later launch to clear again.
    std::decay_t<decltype(shadows)>().swap(shadows);
    std::decay_t<decltype(flags)>().swap(flags);
    guessing_sites.clear(), suspects.clear(), overwrites.clear();
}

}  // namespace
