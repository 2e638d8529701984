"""CUPTI's callbacks, and the reading of its records. Checked on CUPTI 12.9 and 13.0.

CUPTI calls these from its own thread and from inside driver calls, so none may need the GIL.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free

from collections.abc import Callable


cdef extern from *:
    """
    #include <stdint.h>
    #include <stdlib.h>

    enum { BUFFER_BYTES = 1 << 20, HEADER = 16, MOST_CALLS = 4096 };
    typedef struct Buffer { struct Buffer* next; size_t used; } Buffer;  /* Its records follow. */
    static Buffer* filled;

    static void give_buffer(uint8_t** start, size_t* size, size_t* most_records) {
        uint8_t* made = (uint8_t*)malloc(HEADER + BUFFER_BYTES);
        *start = made ? made + HEADER : NULL, *size = made ? BUFFER_BYTES : 0, *most_records = 0;
    }
    static void take_buffer(void* c, uint32_t stream, uint8_t* start, size_t size, size_t used) {
        Buffer* buffer = (Buffer*)(start - HEADER);
        buffer->used = used, buffer->next = __atomic_load_n(&filled, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(
            &filled, &buffer->next, buffer, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {}
    }
    static Buffer* take_filled(void) {
        return __atomic_exchange_n(&filled, NULL, __ATOMIC_ACQUIRE);
    }

    /* The ids of the driver calls that this thread makes while it is noting them. */
    static __thread uint32_t* calls;
    static __thread int call_count;
    static void note_call(void* user, int domain, uint32_t which, const uint32_t* data) {
        if (calls && data[0] == 0 && call_count < MOST_CALLS) calls[call_count++] = data[16];
    }
    """
    enum:
        HEADER
        MOST_CALLS

    ctypedef struct Buffer:
        Buffer* next
        size_t used

    void give_buffer()
    void take_buffer()
    void note_call()
    Buffer* take_filled()
    uint32_t* calls
    int call_count

ctypedef int (*NextRecord)(uint8_t*, size_t, uint8_t**) noexcept

cdef enum:  # Of `CUpti_ActivityKind`.
    COPY = 1
    FILL = 2
    KERNEL = 10

KINDS: tuple[int, ...] = KERNEL, COPY, FILL
CALLBACKS: tuple[int, ...] = <size_t>give_buffer, <size_t>take_buffer, <size_t>note_call
cdef dict COPIES = {1: b"upload", 2: b"download"}


def calls_of(function: Callable[..., object], *args: object) -> tuple[int, ...]:
    """Call a function, and give CUPTI's ids for the launches, copies and fills that it makes."""
    cdef uint32_t noted[MOST_CALLS]
    cdef uint32_t* outer = calls
    cdef int before = call_count
    (&calls)[0], (&call_count)[0] = noted, 0
    try:
        function(*args)
        return tuple([noted[index] for index in range(call_count)])
    finally:
        (&calls)[0], (&call_count)[0] = outer, before


def take_records(size_t next_record) -> list[tuple[int, str, bytes, int, int, int, int]]:
    """The call, kind, name, device, stream, start and end of all that has been delivered."""
    cdef Buffer* buffer = take_filled()
    cdef Buffer* following
    cdef uint8_t* record
    cdef list found = []
    while buffer != NULL:
        record = NULL
        while (<NextRecord>next_record)(<uint8_t*>buffer + HEADER, buffer.used, &record) == 0:
            if word(record, 0) in (KERNEL, COPY, FILL) and (<uint64_t*>record)[3]:
                found.append(read(record))
        following = buffer.next
        free(buffer)
        buffer = following
    return found


cdef inline uint32_t word(const uint8_t* record, size_t offset) noexcept:
    return (<const uint32_t*>(record + offset))[0]


cdef tuple read(const uint8_t* record):
    """Each new version of a record has kept these fields where they were."""
    times = (<const uint64_t*>record)[2], (<const uint64_t*>record)[3]
    if word(record, 0) == KERNEL:
        symbol = (<const char**>(record + 104))[0]
        name = b"kernel" if symbol == NULL else <bytes>symbol
        return (word(record, 92), "launch", name, word(record, 40), word(record, 48), *times)
    kind, name = ("fill", b"fill")
    if word(record, 0) == COPY:
        kind, name = "copy", COPIES.get(record[4], b"copy")
    return (word(record, 44), kind, name, word(record, 32), word(record, 40), *times)
