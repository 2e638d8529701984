"""Which bytes each submission in flight touches, and so which of them a new access must follow.

Records hold absolute addresses. A block whose address nobody else knows has a history of its own,
with a record or two in it. All other memory (imports, exports, anything whose `.ptr` was read) is
in the one `shared` history, so two names for the same bytes meet without a lookup.

A sorted array would do for a few records. But a graph can have thousands of readers of one array,
or one record over a whole matrix and another for each row, and then every search would be linear.
So each mode has an interval tree, and a read never looks at other reads. The trees are treaps:
search trees that stay balanced by also being heaps of random priorities.

The columns of a matrix all reach across each other, so their bounds rule none out. Each subtree
therefore also knows where within a row its records lie, if they have one pitch.

A record is dead once its ticket is complete. Dead records are cleared in bulk, which keeps retiring
a ticket free of any work for each argument. Nothing here runs Python, so other threads never see
a history half changed.
"""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport UINT64_MAX
from libc.string cimport memcmp

from .region cimport contiguous, covers, innermost_pitch, overlap, width_within
from .timeline cimport add_wait

ctypedef int (*Visit)(Record* record, Mode mode, void* search) except -1

cdef struct ConflictSearch:
    PyObject* waiter
    PyObject* waits
    Py_ssize_t cause

cdef struct PendingSearch:
    PyObject* besides
    Record* found

cdef Region EVERYWHERE = contiguous(0, UINT64_MAX)


cdef inline uint64_t tickets_to_go(const Record* record) noexcept:
    """How far its stream is from completing it. Zero means that the record is dead."""
    cdef uint64_t completed = (<Timeline>record.timeline).completed
    return record.ticket - completed if record.ticket > completed else 0


cdef inline int walk(
    History history, const Region* region, Mode mode, Visit visit, void* search
) except -1:
    """Visit every record that an access conflicts with, dead or not."""
    cdef int earlier
    for earlier in range(MODES):
        if history.roots[earlier] != NULL and conflict(mode, <Mode>earlier):
            walk_tree(history.roots[earlier], region, <Mode>earlier, visit, search)
    return 0


cdef inline bint may_meet(const Record* tree, const Region* region) noexcept:
    """False if no record of the tree overlaps the region."""
    if tree == NULL or tree.reach <= region.start:
        return False
    if not tree.period:
        return True
    cdef uint64_t low = region.start % tree.period, high = low + width_within(region, tree.period)
    # Either range may run on into the next row.
    return (
        (low < tree.high and tree.low < high)
        or high > tree.low + tree.period
        or tree.high > low + tree.period
    )


cdef int walk_tree(
    Record* node, const Region* region, Mode mode, Visit visit, void* search
) except -1:
    while may_meet(node, region):
        if node.left != NULL:
            walk_tree(node.left, region, mode, visit, search)
        if node.region.start >= region.end:
            break
        if overlap(region, &node.region):
            visit(node, mode, search)
        node = node.right
    return 0


cdef int note_conflict(Record* record, Mode mode, void* state) except -1:
    cdef ConflictSearch* search = <ConflictSearch*>state
    if search.waiter != record.timeline and (
        <object>search.waiter is None
        or tickets_to_go(record)
        and (<Timeline>search.waiter).must_wait_for(<Timeline>record.timeline, record.ticket)
    ):
        add_wait(<list>search.waits, <Timeline>record.timeline, record.ticket, search.cause, mode)
    return 0


cdef int note_pending(Record* record, Mode mode, void* state) except -1:
    cdef PendingSearch* search = <PendingSearch*>state
    cdef uint64_t most = 0 if search.found == NULL else tickets_to_go(search.found)
    if record.timeline != search.besides and tickets_to_go(record) > most:
        search.found = record
    return 0


cdef int note_count(Record* record, Mode mode, void* count) except -1:
    (<Py_ssize_t*>count)[0] += 1
    return 0


cdef int note_record(Record* record, Mode mode, void* records) except -1:
    (<list>records).append(<size_t>record)
    return 0


cdef int copy_if_pending(Record* record, Mode mode, void* history) except -1:
    if tickets_to_go(record):
        (<History>history).add(&record.region, mode, <Timeline>record.timeline, record.ticket)
    return 0


@cython.final
@cython.no_gc
cdef class History:
    """The records of some memory, in one tree for each mode."""

    def __dealloc__(self):
        remove_from(self, &EVERYWHERE, True, NULL)

    cdef int find_conflicts(
        self, const Region* region, Mode mode, Timeline waiter, list waits, Py_ssize_t cause
    ) except -1:
        """Add what `waiter` has to wait for to `waits`. With no waiter, add every conflict."""
        cdef ConflictSearch search = ConflictSearch(<PyObject*>waiter, <PyObject*>waits, cause)
        return walk(self, region, mode, note_conflict, &search)

    cdef Record* last_pending(self, const Region* region, Timeline besides) noexcept:
        """The live record of the region that has furthest to go, leaving out one timeline."""
        cdef PendingSearch search = PendingSearch(<PyObject*>besides, NULL)
        walk(self, region, WRITE, note_pending, &search)
        return search.found

    cdef int stamp(
        self, const Region* region, Mode mode, Timeline timeline, uint64_t ticket
    ) except -1:
        """Record an access that is ordered after its conflicts."""
        cdef Record* own = find(self.roots[<int>mode], region, <PyObject*>timeline)
        # Whatever would have to wait for a record that a write covers now waits for the write.
        if mode == WRITE and self.count > (own != NULL):
            remove_from(self, region, True, own)
        if own == NULL:
            own = insert(self, region, mode, timeline)
        own.ticket, self.latest, self.latest_mode = ticket, own, mode
        return 0

    cdef int add(
        self, const Region* region, Mode mode, Timeline timeline, uint64_t ticket
    ) except -1:
        """Record an access that need not be ordered with the others."""
        cdef Record* record = find(self.roots[<int>mode], region, <PyObject*>timeline)
        if record == NULL:
            record = insert(self, region, mode, timeline)
        record.ticket, self.latest = max(record.ticket, ticket), NULL
        return 0

    cdef Py_ssize_t count_overlaps(self, const Region* region, Mode mode) except -1:
        """How many records of one mode overlap a region."""
        cdef Py_ssize_t count = 0
        walk_tree(self.roots[<int>mode], region, mode, note_count, &count)
        return count

    cdef Region take_overlaps(self, const Region* region, Mode mode, list waits) except *:
        """Move those records, of which there must be some, to `waits`. Gives what covers them."""
        cdef list records = []
        walk_tree(self.roots[<int>mode], region, mode, note_record, <void*>records)
        cdef Region span = (<Record*><size_t>records[0]).region
        self.latest = NULL
        for address in records:
            record = <Record*><size_t>address
            if not same(&span, &record.region):
                span = contiguous(span.start, max(span.end, record.region.end))
            add_wait(waits, <Timeline>record.timeline, record.ticket, -1, mode)
            self.roots[<int>mode] = without(self.roots[<int>mode], record, &self.count)
        return span

    cdef int absorb(self, History other) except -1:
        """Take over another history's live records and its claims."""
        walk(other, &EVERYWHERE, WRITE, copy_if_pending, <void*>self)
        if other.claims is not None:
            self.claims.extend(other.claims)
        return 0

    cdef void purge(self) noexcept:
        """Clear the dead records."""
        remove_from(self, &EVERYWHERE, False, NULL)
        self.purge_at = 2 * self.count


shared = History()
shared.claims = []


cdef Record* insert(
    History history, const Region* region, Mode mode, Timeline timeline
) except NULL:
    """A new record, which needs its ticket."""
    if history.count > history.purge_at + 8:
        history.purge()
    cdef Record* record = <Record*>PyMem_Malloc(sizeof(Record))
    if record == NULL:
        raise MemoryError
    record.region, record.timeline, record.ticket = region[0], <PyObject*>timeline, 0
    with_children(record, NULL, NULL)
    Py_XINCREF(record.timeline)
    history.roots[<int>mode] = inserted(history.roots[<int>mode], record)
    history.count += 1
    return record


cdef inline int compare(const Region* region, PyObject* timeline, const Record* node) noexcept:
    """The order of a tree: by first byte, and then by whatever tells two records apart."""
    cdef const Region* other = &node.region
    if region.start != other.start:
        return -1 if region.start < other.start else 1
    if region.end != other.end:
        return -1 if region.end < other.end else 1
    if timeline != node.timeline:
        return -1 if timeline < node.timeline else 1
    return 0 if same(region, other) else memcmp(region, other, sizeof(Region))


cdef inline Record* find(Record* node, const Region* region, PyObject* timeline) noexcept:
    cdef int side
    while node != NULL:
        side = compare(region, timeline, node)
        if not side:
            break
        node = node.left if side < 0 else node.right
    return node


cdef inline uint64_t priority(const Record* node) noexcept:
    """A hash of the node's own address is random enough, and needs no storing."""
    cdef uint64_t mixed = <uint64_t>node * 0x9E3779B97F4A7C15ULL
    return (mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9ULL


cdef inline Record* with_children(Record* node, Record* left, Record* right) noexcept:
    node.left, node.right, node.reach = left, right, node.region.end
    node.period = innermost_pitch(&node.region)
    if node.period:
        node.low = node.region.start % node.period
        node.high = node.low + width_within(&node.region, node.period)
    widen(node, left)
    widen(node, right)
    return node


cdef inline void widen(Record* node, const Record* tree) noexcept:
    """Widen what a node knows of its subtree."""
    if tree != NULL:
        node.reach = max(node.reach, tree.reach)
        if node.period != tree.period:
            node.period = 0
        elif node.period:
            node.low, node.high = min(node.low, tree.low), max(node.high, tree.high)


cdef Record* inserted(Record* node, Record* new) noexcept:
    """Insert as a leaf, and rotate it up past the nodes of lower priority. Gives the new root."""
    cdef Record* child
    if node == NULL:
        return new
    if compare(&new.region, new.timeline, node) < 0:
        child = inserted(node.left, new)
        if child == new and priority(child) > priority(node):
            return with_children(child, child.left, with_children(node, child.right, node.right))
        node.left = child
    else:
        child = inserted(node.right, new)
        if child == new and priority(child) > priority(node):
            return with_children(child, with_children(node, node.left, child.left), child.right)
        node.right = child
    widen(node, child)
    return node


cdef Record* joined(Record* left, Record* right) noexcept:
    """One tree from two, where all of `left` comes before all of `right`."""
    if left == NULL or right == NULL:
        return right if left == NULL else left
    if priority(left) > priority(right):
        return with_children(left, left.left, joined(left.right, right))
    return with_children(right, joined(left, right.left), right.right)


cdef Record* without(Record* node, Record* record, Py_ssize_t* count) noexcept:
    if node == record:
        return freed(node, node.left, node.right, count)
    if compare(&record.region, record.timeline, node) < 0:
        return with_children(node, without(node.left, record, count), node.right)
    return with_children(node, node.left, without(node.right, record, count))


cdef inline Record* freed(Record* node, Record* left, Record* right, Py_ssize_t* count) noexcept:
    """Free a record, and give the tree of its children."""
    Py_XDECREF(node.timeline)
    PyMem_Free(node)
    count[0] -= 1
    return joined(left, right)


cdef void remove_from(History history, const Region* region, bint live_too, Record* kept) noexcept:
    """Remove the dead records that the region covers, or all of them but `kept`."""
    cdef int mode
    cdef Record** root
    history.latest = NULL
    for mode in range(MODES):
        root = &history.roots[mode]
        if root[0] != NULL:
            root[0] = pruned(root[0], region, live_too, kept, &history.count)


cdef Record* pruned(
    Record* node, const Region* region, bint live_too, Record* kept, Py_ssize_t* count
) noexcept:
    if not may_meet(node, region):
        return node
    cdef Record* left = node.left
    cdef Record* right = node.right
    if node.region.start >= region.start:
        left = pruned(left, region, live_too, kept, count)
    if node.region.start < region.end:
        right = pruned(right, region, live_too, kept, count)
    if node == kept or not covers(region, &node.region) or (not live_too and tickets_to_go(node)):
        return with_children(node, left, right)
    return freed(node, left, right, count)
