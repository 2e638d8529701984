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


SUBMISSION, HISTORY = "submit/submission.pyx", "order/history.pyx"
TIMELINE, ACCESSES = "order/timeline.pyx", "memory/accesses.pyx"
HANDSHAKE, SCOPE = "submit/handshake.pyx", "order/scope.pyx"
POOL, BLOCK, SHARING = "memory/pool.pyx", "memory/block.pyx", "views/sharing.pyx"
LAYOUT, PLANNER = "graphs/layout.pyx", "graphs/planner.pyx"
RULE, HAND_OVER = "order/history.pxd", "submit/hand_over.pyx"
OPERANDS, CACHE = "submit/operands.pyx", "submit/graph_cache.pyx"
RECORDING, TEMPORARIES = "graphs/recording.pyx", "graphs/temporaries.py"
PINNED, BORROW, TRANSFER = "storage/pinned.py", "storage/borrow.py", "storage/transfer.py"
FOREIGN, REGION = "submit/foreign_capture.py", "order/region.pyx"
BATCH, GROUP = "graphs/batch.pyx", "graphs/group.pyx"
GRAPHED, CALL = "graphs/graphed/function.py", "graphs/graphed/call.py"
CONFLICT = "later == WRITE or later != earlier"

MUTANTS = [
    # Order
    Mutant(
        "no waits", SUBMISSION, "self.accesses.find_conflicts(None, timeline, self.waits)", "", True
    ),
    Mutant(
        "a thread gets another's current stream",
        "submit/placement.pyx",
        "replaced = self.last_stream, self.last_timeline, self.last_given",
        "replaced = None",
    ),
    Mutant("no read after write", RULE, CONFLICT, "later == WRITE", True, inlined_in=HISTORY),
    Mutant("no write after read", RULE, CONFLICT, "earlier == WRITE", True, inlined_in=HISTORY),
    Mutant("no write after write", RULE, CONFLICT, "later != earlier", True, inlined_in=HISTORY),
    Mutant("a read waits for a read", RULE, CONFLICT, "True", inlined_in=HISTORY),
    Mutant(
        "no read after an atomic use",
        RULE,
        CONFLICT,
        "WRITE in (later, earlier)",
        inlined_in=HISTORY,
    ),
    Mutant(
        "an atomic use waits for another",
        RULE,
        CONFLICT,
        "not later == READ == earlier",
        inlined_in=HISTORY,
    ),
    Mutant("any earlier wait implies this one", TIMELINE, " and ticket <= waited.ticket", ""),
    Mutant(
        "the first conflict stands for all", TIMELINE, "ticket > wait.ticket", "not wait.ticket"
    ),
    Mutant(
        "no wait for an event",
        TIMELINE,
        "add_wait(waits, fence.timeline, fence.ticket, -1, 0)",
        "pass",
    ),
    Mutant(
        "an event is waited for before it is recorded",
        TIMELINE,
        "await_recorded((<Wait>wait).timeline, (<Wait>wait).ticket)",
        "pass",
    ),
    Mutant(
        "a stream's tickets are enqueued in any order",
        TIMELINE,
        "await_recorded(self, ticket - 1)",
        "pass",
    ),
    Mutant("an event is asked before it is recorded", TIMELINE, "return NOT_READY", "pass"),
    Mutant("a read replaces what it covers", HISTORY, "mode == WRITE and self.count", "self.count"),
    Mutant(
        "a read replaces other streams' reads",
        HISTORY,
        "if timeline != node.timeline:",
        "if False:",
    ),
    Mutant(
        "a write repeats a read",
        "order/history.pxd",
        " and history.latest_mode == mode",
        "",
        inlined_in=ACCESSES,
    ),
    Mutant("a part replaces the whole", HISTORY, "not covers(", "not overlap("),
    Mutant(
        "a rectangle replaces its neighbour",
        REGION,
        "return covers(&row, b)",
        "return True",
    ),
    Mutant("a box's middle rows meet nothing", REGION, "last > first + 1 and", "False and"),
    Mutant("rows of any two pitches meet alike", REGION, "last - first > 2 and", "False and"),
    Mutant(
        "a reversed view starts at its pointer",
        REGION,
        "if strides[axis] < 0:",
        "if False:",
    ),
    Mutant(
        "the search skips long records",
        HISTORY,
        "tree.reach <= region.start",
        "tree.region.end <= region.start",
    ),
    Mutant("sharing forgets the uses so far", BLOCK, "shared.absorb(self.history)", "pass"),
    Mutant(
        "borrows refuse nothing",
        "memory/borrows.pyx",
        "(mode != READ or claim.exclusive)",
        "False",
    ),
    Mutant("a use block has no closing event", "interop/use_block.pyx", "end.close()", "pass"),
    Mutant(
        "a download is not waited for", "storage/downloads.py", "wait_for(*_start", "list(_start"
    ),
    Mutant("the host does not wait for pinned memory", PINNED, "wait_for(*fences)", "pass"),
    Mutant("a task does not wait for pinned memory", PINNED, "await reached(*fences)", "pass"),
    Mutant("an overlapping copy goes directly", TRANSFER, "target._overlaps(source) or ", ""),
    Mutant("streams share a launch's graph", "submit/route.pyx", "timeline.serial << 48)", "0)"),
    Mutant(
        "a node keeps its old arguments",
        "driver/work.pyx",
        "status = rewrite(self, self.graph, 0)",
        "status = 0",
        True,
    ),
    # Scopes
    Mutant(
        "a sink outlasts its block", "submit/sink.pyx", "sink.block = sink.recorder = None", "pass"
    ),
    Mutant("ended scopes form a chain", SCOPE, "ended.parent = ended.parent.parent", "break"),
    Mutant("a block ends those inside it", SCOPE, "inner.append(scope)", "pass"),
    # Lifetime
    Mutant(
        "no parking",
        POOL,
        "if last_access(block) == NULL:\n            release",
        "if True:\n            release",
        True,
    ),
    Mutant("holds end at the next sweep", POOL, "is block and not watch(block)", "is block"),
    Mutant("a parked block waits for one stream only", POOL, "if not watch(block):", "if True:"),
    Mutant(
        "a large block is not parked",
        POOL,
        "SPARE_BLOCK and last_access(block) == NULL:",
        "SPARE_BLOCK:",
    ),
    Mutant(
        "no hold on a foreign owner",
        POOL,
        "if block.owner is not None or last_access(block) == NULL:",
        "if True:",
        True,
    ),
    Mutant(
        "no hold on other objects",
        SUBMISSION,
        "self.timeline.hold_until(self.ticket, accesses.holds)",
        "pass",
    ),
    Mutant(
        "a reused block loses its records",
        POOL,
        "            return block\n",
        "            block.history = block.usage = type(shared)(); return block\n",
    ),
    Mutant(
        "a block is reused across streams",
        POOL,
        "block.usage.last_pending(&block.region, timeline) == NULL",
        "True",
    ),
    Mutant(
        "a busy stream is not kept",
        TIMELINE,
        "self.kept_stream = stream",
        "self.kept_stream = True",
    ),
    Mutant("no cap on submissions in flight", TIMELINE, "IN_FLIGHT = 1020", "IN_FLIGHT = 1000000"),
    Mutant(
        "a forked child goes on",
        "order/sweeper.py",
        "os.register_at_fork(after_in_child=",
        "dict(after_in_child=",
    ),
    Mutant(
        "a stored error keeps its frames",
        "ops/task.py",
        "drop_frames(error, handled_outside)",
        "pass",
    ),
    # Sharers
    Mutant(
        "no wait for sharers",
        HANDSHAKE,
        "or driver.stream_wait(stream, (<Wait>theirs).event.handle, 0)",
        "",
        True,
    ),
    Mutant(
        "sharers do not wait for us",
        HANDSHAKE,
        "driver.stream_wait(timeline.handle, event, 0)",
        "0",
        True,
    ),
    Mutant(
        "a use does not see the current stream", HANDSHAKE, "if current is not None:", "if False:"
    ),
    Mutant(
        "an import does not see the current stream",
        HAND_OVER,
        "handle.imported_at = marker.fence",
        "pass",
    ),
    Mutant(
        "an export's birth is not ordered",
        SHARING,
        "hand_over(block, keep_alive, stream, &region, mode)",
        "0",
    ),
    Mutant(
        "an export's death is not ordered",
        SHARING,
        "record_library_work(block, keep_alive, streams) and ",
        "",
    ),
    Mutant(
        "closing frees what a consumer holds",
        "storage/array.py",
        "self._exported_storage = self.storage",
        "pass",
    ),
    Mutant(
        "a cycle finalizes a shared import's owner",
        "views/storage.pyx",
        "Member(None if self.owns else self.owner)",
        "Member(None)",
    ),
    Mutant("an alias has sharers of its own", SHARING, "alias.sharers = block.sharers", "pass"),
    Mutant(
        "an alias's first stream is lost",
        SHARING,
        "block.see(stream)",
        "pass",
    ),
    Mutant(
        "a death on another thread is not waited for",
        "order/deferred.pyx",
        "if thread in queues.releasing or",
        "if queues.releasing or",
    ),
    Mutant(
        "an import's export dies unrecorded", SHARING, "block.origin != Origin.FOREIGN and ", ""
    ),
    Mutant(
        "a shared storage's death is not ordered",
        "views/storage.pyx",
        "if self.member is not None:",
        "if False:",
    ),
    Mutant(
        "a borrow takes nothing over",
        HAND_OVER,
        "    hand_over(block, keep_alive, stream, &region, WRITE)\n",
        "",
    ),
    Mutant("a borrow hands nothing back", BORROW, "if give_back is not None:", "if False:"),
    Mutant("the legacy stream has no proxy", HANDSHAKE, "theirs = proxy_for(timeline)", "pass"),
    Mutant(
        "a proxy joins other threads' streams",
        HANDSHAKE,
        "is_legacy(stream)",
        "<size_t>theirs.handle == LEGACY",
    ),
    Mutant(
        "every stream counts as blocking",
        HANDSHAKE,
        "active().is_blocking(timeline.raw)",
        "True",
        True,
    ),
    Mutant("blocks change their common sharers", BLOCK, "and not block.sharers.common:", ":"),
    Mutant(
        "any foreign block is reused in order",
        SUBMISSION,
        "return block.reused_after is not self.stream",
        "return False",
        True,
    ),
    Mutant(
        "a thread takes any default stream for its own",
        "submit/stream.pyx",
        "stream in vars(per_thread).values()",
        "True",
    ),
    Mutant(
        "Numba's default stream is missed",
        "interop/protocols.py",
        "LEGACY_STREAM if is_numba else None",
        "None",
    ),
    Mutant(
        "a producer is given the capture's stream",
        OPERANDS,
        "if not is_capturing(timeline_of(stream)):",
        "if True:",
    ),
    Mutant(
        "read-only is known only from DLPack", "interop/protocols.py", "if immutable:", "if False:"
    ),
    Mutant(
        "no cap on dropped foreign arrays",
        POOL,
        "FOREIGN_PENDING = 128 << 20",
        "FOREIGN_PENDING = 2000 << 20",
    ),
    Mutant("a collection waits behind a hold", POOL, "queues.open_holds or ", ""),
    Mutant("a collection makes no room", POOL, "gc.callbacks.append(after_collection)", "pass"),
    Mutant("a free stalls work in flight", POOL, "elif block.free_waits and", "elif False and"),
    Mutant(
        "downloads share any stream",
        "storage/downloads.py",
        "ticket <= max(needs.get(timeline, 0), timeline.completed)",
        "True",
    ),
    Mutant("the patch hides a race", "testing/races.py", "if arrived:", "if False:"),
    # Other libraries' graphs
    Mutant("their graph keeps nothing", FOREIGN, "kept.memory.update(memory)", "pass"),
    Mutant(
        "their graph keeps a library's array",
        FOREIGN,
        "in listed if not block.library}",
        "in listed}",
    ),
    Mutant("their graph does not await earlier uses", FOREIGN, "fence.wait()", "pass"),
    Mutant(
        "their replays are not ordered", FOREIGN, "_share(block, keep_alive, replayers)", "pass"
    ),
    Mutant(
        "a policy takes work out of their graph",
        OPERANDS,
        "library if policy is None else None",
        "library",
    ),
    # Graphs
    Mutant("a graph owns nothing", RECORDING, "self._kept.merge(lasting, ", "(lasting, ", True),
    Mutant("a graph has no edges", LAYOUT, "self.planner.stamp(<Accesses>accesses)", "pass", True),
    Mutant("a chain goes on from any node", PLANNER, "self.chains[chain_end] = None", "pass"),
    Mutant(
        "a replay forgets a later write", ACCESSES, "self.items[place[0] - 1].mode = WRITE", "pass"
    ),
    Mutant(
        "foreign work in a graph is no barrier",
        LAYOUT,
        "self.barrier = self.note_node(",
        "self.note_node(",
    ),
    Mutant(
        "foreign work misses joined leaves",
        LAYOUT,
        "tails.union(self.unused[-1:]) if self.unused else tails",
        "tails",
    ),
    Mutant("opaque work in a graph is no barrier", LAYOUT, "= accesses.opaque and", "= False and"),
    Mutant(
        "opaque work under a policy is not ordered",
        "submit/call_order.pyx",
        "OPAQUE_IN_POLICY if opaque else TRACKED_IN_POLICY",
        "TRACKED_IN_POLICY",
    ),
    Mutant(
        "a body's flag is no access",
        "graphs/conditions.py",
        "test.accesses.add(view, Mode.READ)",
        "pass",
    ),
    Mutant("a graph reuses a live array", TEMPORARIES, "if not each.is_dropped():", "if False:"),
    Mutant(
        "a graph reuses what it read first", TEMPORARIES, "self.disposable is not False", "True"
    ),
    Mutant(
        "a graph reuses a block whose address is out",
        TEMPORARIES,
        "self.arena is not None or",
        "True or",
    ),
    Mutant(
        "a graph forgets that a body may not run",
        RECORDING,
        "around.temporaries.keep_those_in_use()",
        "pass",
    ),
    # Batches
    Mutant("a group has no edges", GROUP, "self.planner.stamp(submission.accesses)", "pass"),
    Mutant(
        "a group ignores named streams",
        GROUP,
        "if submission.named_stream is not None:",
        "if False:",
    ),
    Mutant("a group is overtaken", GROUP, "return bool(waits)", "return False"),
    Mutant(
        "a group holds nothing",
        GROUP,
        "self.accesses.holds.extend(submission.accesses.holds)",
        "pass",
    ),
    Mutant("a group waits for one of its streams", GROUP, "    if others:", "    if False:"),
    Mutant("one stream waits for a group", GROUP, "in others:\n        if", "in ():\n        if"),
    Mutant("a batch defers opaque work", BATCH, "submission.accesses.opaque", "False"),
    Mutant("a batch defers pinned work", BATCH, "block.origin != Origin.DEVICE or ", ""),
    Mutant("a batch goes on after an export", BATCH, " or block.sharers is not None", ""),
    # Large graphs, and the cache
    Mutant(
        "columns that wrap into the next row are missed",
        HISTORY,
        "        or tree.high > low + tree.period\n",
        "",
    ),
    Mutant(
        "a subtree forgets its columns",
        HISTORY,
        "node.low, node.high = min(node.low, tree.low), max(node.high, tree.high)",
        "pass",
    ),
    Mutant(
        "a join does not stand for its crowd",
        PLANNER,
        "self.history.add(&span, <Mode>mode, self.chains[-1], len(self.chains))",
        "pass",
    ),
    Mutant("a crowd is never joined", PLANNER, "count > CROWD and", "False and"),
    Mutant(
        "a busy graph goes to another stream", CACHE, "or last.completed == last.issued", "or True"
    ),
    Mutant("a batch forgets a refusal", GROUP, "self.batch.failure = error", "pass"),
    Mutant(
        "a node takes any arguments for its last",
        "driver/work.pyx",
        "        memcmp(launch.words, last.words, nbytes)\n        or ",
        "        ",
    ),
    # What a kernel touches
    Mutant(
        "a store writes nothing",
        "compiler/ptx/analysis.py",
        "written |= base.sources if outside else 0",
        "pass",
        True,
    ),
    Mutant(
        "an atomic is a load",
        "compiler/ptx/steps.py",
        'if "load" not in opcode.words:',
        "if False:",
    ),
    Mutant(
        "a choice forgets its second operand", "compiler/ptx/steps.py", '"selp": 2', '"selp": 1'
    ),
    Mutant(
        "a call passes nothing",
        "compiler/ptx/analysis.py",
        "zip(callee.parameters, call.arguments, strict=False)",
        "[]",
    ),
    Mutant(
        "scratch memory forgets a store",
        "compiler/ptx/flow.py",
        "new = values.either(cells.get(cell, stored), stored)",
        "new = cells.get(cell, stored)",
    ),
    Mutant(
        "a number among pointers is harmless",
        "compiler/ptx/values.py",
        "if 0 in kept or len(kept) > _MOST_CHOICES:",
        "if len(kept := kept - {0}) > _MOST_CHOICES:",
    ),
    Mutant(
        "a stored pointer has not escaped",
        "compiler/ptx/analysis.py",
        "escaped |= flow.value(function, step.operand).sources",
        "pass",
    ),
    Mutant(
        "an integer is no address",
        "launch/simt/uses.py",
        "self.is_opaque |= not every",
        "pass",
        True,
    ),
    Mutant(
        "a bare table hides nothing",
        "launch/simt/uses.py",
        "while table is not None:",
        "while False:",
    ),
    Mutant(
        "const is believed",
        "launch/simt/uses.py",
        "for index in writable or found:",
        "for index in writable:",
    ),
    Mutant("an unknown instruction is harmless", "compiler/ptx/analysis.py", "sums.add(0)", "pass"),
    Mutant(
        "variables are not ordered",
        "launch/launcher.pyx",
        "kernel.variables.add(submission.accesses)",
        "pass",
        True,
    ),
    Mutant(
        "an integer in our block is no use",
        "launch/simt/packing.pyx",
        "operands.accesses.add_block(storage._block, storage, mode)",
        "pass",
        True,
    ),
    Mutant(
        "any volatile load polls", "compiler/ptx/polls.py", "    if not fresh:\n", "    if True:\n"
    ),
    Mutant("a write waits for a poller", ACCESSES, "if access.polling != UNRECORDED:", "if True:"),
    Mutant(
        "a polled array is not held",
        ACCESSES,
        "self.hold(<object>self.items[index].keep_alive)",
        "pass",
    ),
    Mutant(
        "a recursive kernel gets a node",
        "compiler/ptx/analysis.py",
        "return steps, True",
        "return steps, False",
    ),
    Mutant("a batch defers work on a known address", BATCH, " or block.address_is_out", ""),
    Mutant(
        "a library's earlier streams are remembered",
        BLOCK,
        "(library is not None and library is self.sharers.owner)",
        "False",
    ),
    Mutant(
        "an export's last stream is missed",
        SHARING,
        "if queues.closed or enqueuing()[0]:",
        "if True:",
    ),
    # ox.graphed, and forks
    Mutant("a replay ignores where arrays are", GRAPHED, " and entry.replay.fits(state)", ""),
    Mutant("a replay copies an aliased array", GRAPHED, "replay.has_hidden_alias(state)", "False"),
    Mutant(
        "a function that counts is replayed",
        CALL,
        "after.all_but_arrays != before.all_but_arrays",
        "False",
    ),
    Mutant("an impure function is replayed", CALL, "self._watch.complaint is not None", "False"),
    Mutant(
        "a fork's work is not followed",
        "graphs/forks.pyx",
        "self._recorder.link(stream.ptr, self._stream.ptr)",
        "pass",
    ),
]
