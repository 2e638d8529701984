"""The limit that a launch is measured against: the driver's own calls in a C loop."""

from ...driver.table cimport Handle, Status, check, driver


def launch_loop(size_t function, size_t parameters, list streams, size_t event, int calls) -> None:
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


cdef Handle aimed[4]


def aim(size_t function, size_t parameters, size_t stream, size_t event) -> None:
    aimed[:] = [<Handle>function, <Handle>parameters, <Handle>stream, <Handle>event]


def launch_aimed(grid: object, block: object, args: object, stream: object = None) -> None:
    """The least that a safe launch from Python can be: a call, the GIL let go, and an event."""
    cdef Status status
    with nogil:
        status = driver.launch(
            aimed[0], 1, 1, 1, 128, 1, 1, 0, aimed[2], <void**>aimed[1], NULL
        ) or driver.event_record(aimed[3], aimed[2])
    check(status)
