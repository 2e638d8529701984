"""The limit that a launch is measured against: the driver's own calls in a C loop."""

from ...backend.table cimport Handle, Status, check, driver


def launch_loop(size_t function, size_t parameters, list streams, size_t event, int calls):
    """One block of 128 threads, on each stream in turn.

    With an event, it is recorded after each launch; with two streams, it is waited for as well.
    """
    cdef Handle handles[64]
    cdef Handle stream
    cdef int call, count = min(len(streams), 64)
    cdef Status status = 0
    for call in range(count):
        handles[call] = <Handle><size_t>streams[call]
    for call in range(calls):
        stream = handles[call % count]
        if event and count == 2:
            status |= driver.stream_wait(stream, <Handle>event, 0)
        status |= driver.launch(
            <Handle>function, 1, 1, 1, 128, 1, 1, 0, stream, <void**>parameters, NULL
        )
        if event:
            status |= driver.event_record(<Handle>event, stream)
    check(status)
