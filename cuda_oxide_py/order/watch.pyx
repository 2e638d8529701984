"""Polling several fences without the GIL, so that the reactor's thread does not slow the others."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.stdint cimport uint64_t

from ..driver.table cimport NOT_READY, Handle, driver, state
from ..driver.work cimport now
from .timeline cimport Fence, Timeline, nap, slot_of

cdef struct Watched:
    void* timeline
    uint64_t ticket
    Handle event


@cython.final
cdef class Watch:
    cdef bint interrupted

    def until_any(self, list fences, double seconds) -> None:
        """Poll until a fence may be done, the time is up, or another thread calls `interrupt`."""
        cdef Py_ssize_t index, count = len(fences)
        cdef double end = now() + seconds, pause = max(state.least_pause, 2e-5)
        cdef bint pending = True
        cdef Fence fence
        cdef Watched* watched = <Watched*>PyMem_Malloc(count * sizeof(Watched))
        if watched == NULL:
            raise MemoryError
        for index, fence in enumerate(fences):
            pending = pending and fence.ticket > fence.timeline.completed
            if pending:
                watched[index] = Watched(
                    <void*>fence.timeline, fence.ticket,
                    slot_of(fence.timeline, fence.ticket).event.handle,
                )
        with nogil:
            while pending and not self.interrupted and now() < end:
                nap(pause)
                for index in range(count):
                    pending = pending and NOT_READY == (<Timeline>watched[index].timeline).query(
                        driver.event_query, watched[index].ticket, watched[index].event
                    )
        PyMem_Free(watched)
        self.interrupted = False

    def interrupt(self) -> None:
        self.interrupted = True
