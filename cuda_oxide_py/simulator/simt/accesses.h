// The checks of one access to global or shared memory: `bounds`, `const`, `uninit` and `races`.
#pragma once
#include <dlfcn.h>

#include "races.h"

namespace {

constexpr uint64_t ANY_PADDING = 15;  // for memory whose element type is unknown

inline bool holds(const Bounds& view, uint64_t address, size_t size) {
    if (address + size > view.end) return false;
    uint64_t offset = address - view.start;
    for (const auto& row : view.rows) {
        if (!row.pitch) break;
        if ((offset %= row.pitch) + size > row.width) return false;
    }
    return true;
}

// What the views that hold some bytes say of them together.
struct Rights {
    bool given, writable, restricted;
    unsigned parameters;
    uint64_t padding = ANY_PADDING;
};

inline const Bounds* views_after(uint64_t address) {
    return std::upper_bound(launch.views, launch.views + launch.view_count, address,
                            [](uint64_t at, const Bounds& view) { return at < view.start; });
}

inline Rights rights_to(uint64_t address, size_t size) {
    Rights rights = {};
    const Bounds* after = views_after(address);
    for (; after > launch.views && address < after[-1].reach; after--) {
        const Bounds& view = after[-1];
        if (!holds(view, address, size)) continue;
        rights.padding = rights.given ? std::max(rights.padding, view.padding) : view.padding;
        rights.given = true;
        rights.writable |= view.writable;
        rights.restricted |= view.restricted;
        rights.parameters += view.parameter;
    }
    return rights;
}

// Outside the arena lie the code's own variables and constants, which no view holds. So there an
// access is judged only near host memory that the launch was given, such as a CPU tensor.
bool strays_from_host_memory(uint64_t address) {
    auto is_near = [&](const Bounds& view) {
        uint64_t slack = std::max<uint64_t>(view.end - view.start, PAGE / 2);
        return view.start - launch.arena >= launch.arena_size && address + slack >= view.start && address < view.end + slack;
    };
    const Bounds* after = views_after(address);
    bool near = (after > launch.views && is_near(after[-1])) || (after < launch.views + launch.view_count && is_near(*after));
    Dl_info library;
    return near && address - launch.image >= launch.gap - launch.image && !dladdr((void*)address, &library);
}

// A byte counts as unwritten only while it also holds the poison, so a write that the simulator
// could not see, such as another library's, gives no finding.
bool reads_unwritten(const unsigned char* bytes, const char* marks, size_t size, uint64_t padding) {
    size_t run = 0;
    for (size_t at = 0; at < size; at++) {
        run = marks[at] && bytes[at] == POISON ? run + 1 : 0;
        if (run > padding) return true;
    }
    return run == size;
}

template <size_t size> inline bool any_marked(const char* marks) {
    uint64_t words[2] = {};
    memcpy(words, marks, size);
    return words[0] | words[1];
}

inline bool any_marked(const char* marks, size_t size) {
    return size == 4 ? any_marked<4>(marks) : size == 8 ? any_marked<8>(marks) : bool(memchr(marks, true, size));
}

// A read may be unwritten only because it has won a race, and then the race is the better finding.
// So the launch goes on for a while, and this is reported unless a race is.
Report unwritten;
unsigned slices_since_unwritten;

void found_unwritten(uint64_t address, size_t size, Kind kind) {
    if (!unwritten.size) unwritten = report_of(UNWRITTEN, address, size, kind), slices_since_unwritten = 0;
    if (!(launch.checks & RACES)) fail(unwritten);
}

void limit_wait_for_race() {
    if (unwritten.size && ++slices_since_unwritten > 1 << 14) fail(unwritten);
}

// This is out of line, so that a launch with no checks saves no registers for it.
template <Kind kind> [[gnu::noinline]] void run_checks(uint64_t address, size_t size, __ox_update update) {
    const uint64_t checks = launch.checks;
    const bool shared = is_shared(address), in_arena = address - launch.arena < launch.arena_size;
    const Rights rights = shared ? Rights() : rights_to(address, size);
    if (checks & BOUNDS && !rights.given && !shared && (in_arena || strays_from_host_memory(address)))
        fail(report_of(OUTSIDE, address, size, kind));
    const bool constant = checks & CONST && rights.given && !rights.writable;
    if (writes(kind) && constant) fail(report_of(READ_ONLY, address, size, kind));
    if (writes(kind) && checks & CONST && rights.restricted && rights.parameters > 1)
        fail(report_of(ALIASED, address, size, kind));

    if (shared ? checks & UNINIT : in_arena && checks & MARKING) {
        char* marks = (char*)(shared ? address - MARKS_BELOW : address + launch.to_marks);
        if (any_marked(marks, size)) {
            bool reads = kind == ATOMIC ? update != __ox_replaces : !writes(kind);
            if (reads && checks & UNINIT && reads_unwritten((const unsigned char*)address, marks, size, rights.padding))
                found_unwritten(address, size, kind);
            if (writes(kind)) memset(marks, false, size);
        }
    }
    // Bytes that no thread may write cannot race.
    if (checks & RACES && !constant) check_races<kind>(address, size, kind == ATOMIC && update != __ox_counts);
}

}  // namespace
