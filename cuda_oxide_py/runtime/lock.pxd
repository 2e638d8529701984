cdef bint locked
cdef Py_ssize_t waiters
cdef void* holder

cdef extern from "Python.h":
    void* this_thread "PyThreadState_Get"()

cdef int wait_for_turn() except -1
cdef void pass_on() noexcept

cdef inline int acquire() except -1:
    global locked, holder
    if locked:
        wait_for_turn()
    locked, holder = True, this_thread()
    return 0

cdef inline void take_free() noexcept:
    """For a caller that has seen it free, and will run no Python before it lets go."""
    global locked, holder
    locked, holder = True, NULL

cdef inline void release() noexcept:
    global locked
    if waiters:
        pass_on()
    else:
        locked = False
