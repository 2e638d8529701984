// What Python tells the runtime of a launch, and what it is told of one that fails.
// runtime.py mirrors each struct and enum here.
#pragma once
#include <stdint.h>

#include "include/simt_runtime.h"

enum Check : uint64_t {
    RACES = 1,
    UNINIT = 2,
    BOUNDS = 4,
    CONST = 8,
    MARKING = 16,  // No check, but other launches need to know what this one writes.
};

// Bytes that the launch was given, as `GivenBytes` in checks.py has them.
struct Bounds {
    uint64_t start, end;
    struct { uint64_t pitch, width; } rows[3];  // up to the first with no pitch
    uint64_t reach;    // the greatest `end` of this view and those before it
    uint64_t padding;  // the longest run of unwritten bytes that may be a struct's padding
    bool writable, parameter, restricted;
};

struct Range {
    uint64_t start, size;
};

struct Launch {
    void (*call)(void* kernel, char** arguments);
    void* kernel;
    const char* arguments;
    const uint32_t* sizes;
    const uint16_t* valid;
    const Bounds* views;    // in the order of their starts
    const Range* scalars;  // the shared variables that are small enough to be flags
    const Range* guards;   // those that only say whether a constructor has run
    uint64_t arena, arena_size, to_marks, count, view_count, scalar_count, guard_count;
    uint64_t static_shared, dynamic_shared, resident_blocks, cooperative;
    uint64_t image, gap, gap_size;  // the module lies between the first two
    uint64_t checks, seed;
    double patience;
    uint3 grid, block, cluster;
};

enum Kind : uint32_t { READ, WRITE, VOLATILE_READ, VOLATILE_WRITE, ATOMIC };
constexpr bool writes(Kind kind) { return kind != READ && kind != VOLATILE_READ; }

enum Finding : uint32_t {
    FAULT,       // `ox_message` says what
    BAD_ACCESS,  // the same, of an address
    RACE,
    TWO_BARRIERS,
    SKIPPED_BARRIER,
    UNWRITTEN,
    OUTSIDE,
    READ_ONLY,
    ALIASED,
};

// One thread's part in a finding. A site is a return address, counted from the module's start.
struct Party {
    uint3 block, thread;
    uint32_t site;
    Kind kind;
};

struct Report {
    uint64_t address, size;  // An address in shared memory counts from the block's variables.
    Finding finding;
    uint32_t shared;
    Party party, earlier;
};
