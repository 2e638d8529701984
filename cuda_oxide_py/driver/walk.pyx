"""Copies and fills as work: one call of the driver if the bytes are contiguous, else one launch.

The launch is of a kernel in `cuda/builtin.cu`, which walks any strides. It is a launch like the
user's, so it takes the same routes. A batch can only rewrite kernel nodes, so there contiguous
bytes go `as_launch` too, unless they are so badly aligned that the kernel would be slow.
"""

cimport cython
from libc.string cimport memcmp, memcpy, memset

from .table cimport Status, driver
from .work cimport KernelLaunch, LaunchGroup

cdef enum:
    AXES = 18  # These two are as in builtin.cu.
    PATTERN = 256
    WIDEST_UNIT = 16
    THREADS = 256
    MOST_BLOCKS = 8192
    SMALL = 1 << 16  # The kernel is quick for so many bytes, even one at a time.

cdef struct Walk:  # Axes are listed from the innermost, which walks along a run of bytes.
    int64_t count, axes
    int64_t length[AXES]
    int64_t target[AXES]
    int64_t source[AXES]


@cython.final
@cython.no_gc
cdef class ContiguousCopy(Work):
    cdef uint64_t target, source, nbytes

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        return driver.copy(self.target, self.source, self.nbytes, stream)


@cython.final
@cython.no_gc
cdef class ContiguousFill(Work):
    cdef uint64_t target, count
    cdef unsigned value
    cdef int size  # The bytes of the value: 1, 2 or 4.

    cdef Status enqueue(self, Handle stream) noexcept nogil:
        return driver.fill[self.size // 2](self.target, self.value, self.count, stream)


cdef Work copy_work(Handle kernel, Elements elements, Side target, Side source, bint as_launch):
    cdef Walk walk
    merge_axes(&walk, elements, target.steps, source.steps)
    if walk.axes > 1 or (as_launch and is_quick(walk.length[0], target.address | source.address)):
        return new_launch(kernel, walk, target.address, source.address, None)
    return contiguous_copy(target.address, source.address, walk.length[0])


cpdef Work contiguous_copy(uint64_t target, uint64_t source, uint64_t nbytes):
    cdef ContiguousCopy copy = ContiguousCopy.__new__(ContiguousCopy)
    copy.target, copy.source, copy.nbytes = target, source, nbytes
    return copy


cdef Work fill_work(Handle kernel, Elements elements, Side target, bytes pattern, bint as_launch):
    """The length of the pattern must divide that of an element."""
    cdef Walk walk
    cdef Py_ssize_t axis, start, size
    merge_axes(&walk, elements, target.steps, NULL)
    cdef int64_t width = walk.length[0]
    if walk.axes == 1 and not (as_launch and is_quick(width, target.address)):
        for size in 1, 2, 4:
            if target.address % size == 0 and has_period(pattern, size):
                return contiguous_fill(target.address, width, pattern, size)
    while len(pattern) < WIDEST_UNIT and width % (2 * len(pattern)) == 0:
        pattern += pattern
    # The kernel copies from the pattern, so one more axis repeats that along a run.
    for axis in range(walk.axes, 1, -1):
        set_axis(&walk, axis, walk.length[axis - 1], walk.target[axis - 1], 0)
    set_axis(&walk, 1, width // len(pattern), len(pattern), 0)
    walk.axes += 1
    cdef list launches = []
    for start in range(0, len(pattern), PATTERN):
        piece = pattern[start : start + PATTERN]
        walk.length[0] = len(piece)
        launches.append(new_launch(kernel, walk, target.address + start, 0, piece))
    return launches[0] if len(launches) == 1 else LaunchGroup(launches)


cdef KernelLaunch moves_launch(Handle kernel, list moves):
    """One launch for several copies of contiguous bytes. Its words are a `Move` for each."""
    cdef KernelLaunch launch = KernelLaunch.__new__(KernelLaunch)
    launch.allocate(1, MOST_MOVES * sizeof(Move) // 8)
    memset(launch.words, 0, MOST_MOVES * sizeof(Move))
    for index, (target, source, nbytes) in enumerate(moves):
        (<Move*>launch.words)[<Py_ssize_t>index] = Move(target, source, nbytes)
    longest = max([nbytes for _, _, nbytes in moves])
    launch.parameters[0], launch.function = launch.words, kernel
    launch.shape.grid[:] = [min(longest // (2 * WIDEST_UNIT * THREADS) + 1, 1024), len(moves), 1]
    launch.shape.block[:] = [THREADS, 1, 1]
    return launch


cdef inline bint is_quick(uint64_t nbytes, uint64_t addresses) noexcept:
    return nbytes <= SMALL or (nbytes | addresses) % 4 == 0


cdef bint has_period(bytes pattern, Py_ssize_t size) noexcept:
    cdef const char* data = pattern
    return len(pattern) % size == 0 and not memcmp(data, data + size, len(pattern) - size)


cdef Work contiguous_fill(uint64_t target, uint64_t nbytes, const char* pattern, int size):
    cdef ContiguousFill fill = ContiguousFill.__new__(ContiguousFill)
    fill.target, fill.count, fill.size = target, nbytes // size, size
    memcpy(&fill.value, pattern, size)
    return fill


cdef inline void set_axis(
    Walk* walk, Py_ssize_t axis, int64_t length, int64_t target, int64_t source
) noexcept:
    walk.length[axis], walk.target[axis], walk.source[axis] = length, target, source


cdef inline int64_t magnitude(int64_t step) noexcept:
    return step if step > 0 else -step


cdef void merge_axes(
    Walk* walk, Elements elements, const int64_t* target, const int64_t* source
) noexcept:
    """The fewest axes that walk both sides together. A fill has NULL for its source."""
    cdef int order[AXES]
    cdef int axis, place, count = 0, last = 0
    for axis in range(elements.rank):
        if elements.lengths[axis] > 1:
            place = count
            while place and magnitude(target[order[place - 1]]) > magnitude(target[axis]):
                order[place] = order[place - 1]
                place -= 1
            order[place] = axis
            count += 1
    set_axis(walk, 0, elements.itemsize, 1, 1)
    for place in range(count):
        axis = order[place]
        if target[axis] == walk.length[last] * walk.target[last] and (
            source == NULL or source[axis] == walk.length[last] * walk.source[last]
        ):
            walk.length[last] *= elements.lengths[axis]
        else:
            last += 1
            set_axis(
                walk, last, elements.lengths[axis], target[axis], source[axis] if source else 0
            )
    walk.axes = last + 1


cdef KernelLaunch new_launch(
    Handle kernel, Walk walk, uint64_t target, uint64_t source, bytes pattern
):
    """The second parameter is the pattern if there is one, and else the source's address."""
    cdef uint64_t offsets = WIDEST_UNIT | target | source | walk.length[0]
    cdef Py_ssize_t axis, second = 1 if pattern is None else PATTERN // 8
    for axis in range(1, walk.axes):
        offsets |= walk.target[axis] | walk.source[axis]
    cdef int unit = offsets & -offsets  # The widest that every address is aligned to.
    set_axis(&walk, 0, walk.length[0] // unit, unit, unit)
    walk.count = 1
    for axis in range(walk.axes):
        walk.count *= walk.length[axis]
    for axis in range(walk.axes, AXES):
        set_axis(&walk, axis, 0, 0, 0)

    cdef KernelLaunch launch = KernelLaunch.__new__(KernelLaunch)
    cdef Py_ssize_t last = 1 + second + sizeof(Walk) // 8
    launch.allocate(4, last + 1)
    launch.parameters[0], launch.parameters[1] = launch.words, launch.words + 1
    launch.parameters[2], launch.parameters[3] = launch.words + 1 + second, launch.words + last
    launch.words[0], launch.words[1], launch.words[last] = target, source, unit
    if pattern is not None:
        memcpy(launch.parameters[1], <const char*>pattern, len(pattern))
    memcpy(launch.parameters[2], &walk, sizeof(Walk))
    launch.function, launch.fits_a_node = kernel, True
    launch.shape.grid[:] = [min((walk.count + THREADS - 1) // THREADS, MOST_BLOCKS), 1, 1]
    launch.shape.block[:] = [THREADS, 1, 1]
    return launch
