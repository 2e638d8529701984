"""Each ordering and lifetime rule, as the one change of the source that breaks it."""

from typing import NamedTuple


class Mutant(NamedTuple):
    """The stateful test alone must notice an `essential` one."""

    name: str
    path: str
    old: str
    new: str
    essential: bool = False
    inlined_in: str | None = None  # for a .pxd file, the module to build again

    def patched(self, source):
        found = source.count(self.old)
        assert found == 1, f"{self.path} has {self.old!r} {found} times; update this mutant"
        return source.replace(self.old, self.new)


SUBMISSION, HISTORY = "runtime/submission.pyx", "runtime/history.pyx"
POOL, BLOCK, TIMELINE = "runtime/pool.pyx", "runtime/block.pyx", "runtime/timeline.pyx"
PARTY, GRAPH = "runtime/party.py", "ops/graph.py"
PINNED, BORROW, BRACKETS = "storage/pinned.py", "storage/borrow.py", "storage/brackets.py"
HAZARD = "(use.write or record.write)"

MUTANTS = [
    # Order
    Mutant("no waits", SUBMISSION, "find_waits(self, timeline)", "self.check_borrows()", True),
    Mutant("no read after write", SUBMISSION, HAZARD, "use.write", True),
    Mutant("no write after read", SUBMISSION, HAZARD, "record.write", True),
    Mutant("no write after write", SUBMISSION, HAZARD, "(use.write != record.write)", True),
    Mutant("a read waits for a read", SUBMISSION, HAZARD, "True"),
    Mutant("any earlier wait implies this one", SUBMISSION, " and ticket <= waited.ticket", ""),
    Mutant(
        "the first conflict stands for all", SUBMISSION, "ticket <= other.wanted", "other.wanted"
    ),
    Mutant(
        "no wait for an event",
        SUBMISSION,
        "want(self, mark.timeline, mark.ticket, -1, False)",
        "pass",
    ),
    Mutant("a read replaces a write", HISTORY, " and not record.write", ""),
    Mutant(
        "a read replaces other streams' reads", HISTORY, "record.timeline == new.timeline and ", ""
    ),
    Mutant("a part replaces the whole", HISTORY, "and covers(", "and overlap("),
    Mutant(
        "a rectangle replaces its neighbour",
        "runtime/history.pxd",
        " and (b.start - a.start) % a.pitch + b.width <= a.width",
        "",
        inlined_in=HISTORY,
    ),
    Mutant("a reversed view starts at its pointer", HISTORY, "if strides[axis] < 0:", "if False:"),
    Mutant(
        "the search skips long records",
        "runtime/history.pxd",
        " + self.longest <= region.start",
        " < region.start",
        inlined_in=SUBMISSION,
    ),
    Mutant(
        "sharing forgets the uses so far", BLOCK, "shared.insert(private.records[index])", "pass"
    ),
    Mutant("borrows refuse nothing", BLOCK, "(write or claim.exclusive)", "False"),
    Mutant("a use block has no closing event", BRACKETS, "submission.closing = True", "return"),
    Mutant("a download is not waited for", "storage/transfer.py", "wait_for(*marks)", "pass"),
    Mutant("the host does not wait for pinned memory", PINNED, "wait_for(*marks)", "pass"),
    Mutant("a task does not wait for pinned memory", PINNED, "await reached(*marks)", "pass"),
    Mutant(
        "an overlapping copy goes directly",
        "storage/transfer.py",
        "target._overlaps(source) or ",
        "",
    ),
    # Lifetime
    Mutant("no parking", POOL, "parked.append(block)", "release(block)", True),
    Mutant("holds end at the next sweep", POOL, "if (<Block>block).busy():", "if False:", True),
    Mutant("a large block is not parked", POOL, " and not block.busy():", ":"),
    Mutant(
        "no hold on a foreign owner",
        SUBMISSION,
        "hold_foreign(<Block>use.block, <object>use.keeper)",
        "pass",
        True,
    ),
    Mutant(
        "no hold on other objects",
        SUBMISSION,
        "event, self.stream, self.holds)",
        "event, self.stream, None)",
    ),
    Mutant(
        "a reused block loses its records",
        POOL,
        "del parked[index]",
        "del parked[index]; block.history = block.usage = type(shared)()",
    ),
    Mutant(
        "a block is reused across streams",
        POOL,
        "block.usage.pending(&block.region, timeline) == NULL",
        "True",
    ),
    Mutant(
        "a busy stream is not kept",
        TIMELINE,
        "self.kept_stream = stream",
        "self.kept_stream = True",
    ),
    Mutant("no cap on submissions in flight", SUBMISSION, "IN_FLIGHT = 512", "IN_FLIGHT = 1000000"),
    Mutant(
        "a forked child goes on",
        "runtime/reclaim.py",
        "os.register_at_fork(after_in_child=",
        "dict(after_in_child=",
    ),
    # Parties
    Mutant(
        "no wait for a party",
        SUBMISSION,
        "wait_for_stream(timeline, partner._timeline)",
        "pass",
        True,
    ),
    Mutant(
        "no hand-back to a party", SUBMISSION, "wait_for_event(partner._timeline, event)", "0", True
    ),
    Mutant("a use does not see the current stream", SUBMISSION, "party.see(current)", "pass"),
    Mutant(
        "an import does not see the current stream",
        "storage/foreign.py",
        "party.see(library.current(block.context))",
        "pass",
    ),
    Mutant(
        "an export's birth is not ordered",
        PARTY,
        "hand_over(block, keeper, stream, extent._region, write=not extent._readonly)",
        "pass",
    ),
    Mutant(
        "an export's death is not ordered",
        PARTY,
        "hand_over(block, keeper, stream, closing=True, alone=True)",
        "pass",
    ),
    Mutant(
        "a death on another thread is not waited for",
        "runtime/backlog.pyx",
        "if chore_thread == thread or",
        "if chore_thread != NULL or",
    ),
    Mutant("an import's export dies unmarked", PARTY, "block.origin != Origin.FOREIGN and ", ""),
    Mutant(
        "a lent storage's death is not ordered",
        "runtime/storage.pyx",
        "if self.member is not None:",
        "if False:",
    ),
    Mutant(
        "a borrow takes nothing over",
        BORROW,
        "hand_over(block, keeper, stream, view._region)",
        "pass",
    ),
    Mutant("a borrow hands nothing back", BORROW, "if handed is not None:", "if False:"),
    # Graphs
    Mutant("a graph owns nothing", GRAPH, ".merge(submission, self._places)", "", True),
    Mutant("a graph has no edges", GRAPH, "self._history.add(region, write, mark)", "pass", True),
    Mutant(
        "a replay forgets a later write",
        "runtime/uses.pyx",
        ".write |= use.write",
        ".write |= False",
    ),
    Mutant(
        "foreign work in a graph is no barrier",
        GRAPH,
        "self._barrier = {self._add_node(",
        "_ = {self._add_node(",
    ),
]
