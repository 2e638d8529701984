"""`ox.graphed`, and what becomes of each call.

A state is known by its key, and goes through these stages as calls come with it:

    watched   The call runs plainly. If it has any effect that a replay would lack, it stays here.
    timed     It runs plainly again, which also shows the arrays that are others at each call.
    recorded  It is captured, and that graph is replayed at once.
    replayed  No Python of the function's runs.

Watching and recording cost time, which only replays earn back. A function that is too far in debt
rests: it runs plainly, with no look at its state, for ever longer spells.
"""

import traceback
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, update_wrapper
from types import MethodType
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar, overload

from ...errors import ArgumentError, BorrowError, PerformanceWarning
from ...submit.placement import is_being_recorded
from ...support.callsite import warn
from ...support.locks import Lock
from .call import Call, Conduct, Watched, difference
from .kinds import Unreplayable, is_library
from .payoff import Payoff
from .reach import Reach
from .recorder import MOST_STAGED, record
from .replay import Replay
from .state import State
from .watch import is_watching

_P = ParamSpec("_P")
_Q = ParamSpec("_Q")
_R = TypeVar("_R")

_MOST_GRAPHS = 16
_TRIES = 3  # A first call may compile a kernel or make a buffer, which later ones do not.
# What each thing adds to the debt. A replay takes one off.
_PASSING, _WATCHING, _RECORDING, _FAILURE, _MOST_DEBT = 1, 4, 12, 50, 500
_FIRST_REST, _LONGEST_REST = 64, 1 << 14
_GPU_BOUND = "the GPU is its limit, so a replay would not be quicker"


class _Plain(NamedTuple):
    call: Callable[[], Any]


@dataclass(eq=False)
class _Entry:
    """What is known of one state."""

    named: list[object]  # Its key has their addresses, so they must not die.
    all_but_arrays: bytes
    starts: list[int]  # Where each group of arrays was at the latest plain call.
    moving: set[int] = field(default_factory=set)  # The groups that have been seen elsewhere.
    failures: int = 0
    conduct: Conduct | None = None
    bumped: list[int] = field(default_factory=list)
    payoff: Payoff | None = None
    replay: Replay | None = None
    owner: object = None  # A weak reference to the instance that it was recorded for.

    def note_addresses(self, state: State) -> None:
        starts = [start for start, _, _ in state.groups]
        self.moving |= {index for index, start in enumerate(starts) if start != self.starts[index]}
        self.starts = starts


class Graphed(Generic[_P, _R]):
    """What `ox.graphed` returns. A method's counts are those of all its instances together."""

    replays: int
    """How many calls have been served by a graph."""
    reason: str | None
    """Why some calls run as plain Python, or None if none has had to."""

    def __init__(self, function: Callable[_P, _R]) -> None:
        update_wrapper(self, function, updated=())
        self.replays, self.reason = 0, None
        self._function, self._lock = function, Lock()
        inner: Any = getattr(function, "__func__", function)
        is_users = hasattr(inner, "__code__") and not is_library(
            inner.__globals__.get("__name__", "")
        )
        # The entries' keys mean something only with this reach, so the two are replaced together.
        self._known: tuple[Reach, dict[bytes, _Entry]]
        self._known = Reach([(inner.__code__, inner.__globals__)] if is_users else ()), {}
        self._rest, self._next_rest = 0, _FIRST_REST
        self._debt = self._failures = 0
        self._is_method = self._has_warned = self._is_warm = False

    def __set_name__(self, owner: type, name: str) -> None:
        self._is_method = True

    @overload
    def __get__(self, instance: None, owner: type | None = None) -> Self: ...
    @overload
    def __get__(
        self: "Graphed[Concatenate[Any, _Q], _R]", instance: object, owner: type | None = None
    ) -> "Graphed[_Q, _R]": ...
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        is_bound = instance is None or isinstance(self._function, MethodType)
        return self if is_bound else MethodType(self, instance)

    def __reduce__(self) -> Any:
        """Graphs belong to one process, so a copy starts afresh."""
        is_method = isinstance(self._function, MethodType)
        return (Graphed, (self._function,)) if is_method else vars(self)["__qualname__"]

    def __repr__(self) -> str:
        return f"<graphed {self._name}: {self.replays} replays>"

    @property
    def _name(self) -> str:
        return str(vars(self).get("__qualname__") or type(self._function).__qualname__)

    def __call__(self, /, *args: _P.args, **keywords: _P.kwargs) -> _R:
        if self._rest > 0:
            self._rest -= 1
            return self._function(*args, **keywords)
        if not self._is_warm:  # The first call loads kernels and modules.
            self._is_warm = True
            return Call(self._function, args, keywords).rehearse()  # type: ignore[no-any-return]
        if is_being_recorded() or is_watching():
            return self._function(*args, **keywords)
        with self._lock:  # While one thread records, the state has staging in it.
            result = self._serve(Call(self._function, args, keywords))
        return result.call() if type(result) is _Plain else result  # type: ignore[no-any-return]

    def _serve(self, call: Call) -> Any:
        """The result of a replay, or else the plain call to make once the lock is free."""
        reach, entries = self._known
        try:
            state = State(reach, (), (call.function, call.keywords, *call.args))
        except Unreplayable:
            return _Plain(partial(self._watch, call, None))
        entry = entries.get(state.key) or self._add_entry(call, state)
        if entry.replay is not None and entry.replay.fits(state):
            return self._replay(call, entry, state)
        if entry.failures >= _TRIES:
            self._owe(_PASSING)
            return _Plain(call.plainly)
        entry.replay = None
        entry.note_addresses(state)
        if entry.conduct is None:
            return _Plain(partial(self._watch, call, entry))
        if entry.payoff is None:
            entry.payoff = Payoff()
            return _Plain(partial(entry.payoff.time_plain, call.rehearse))
        self._record(call, entry, state)
        return _Plain(call.plainly) if entry.replay is None else self._replay(call, entry, state)

    def _add_entry(self, call: Call, state: State) -> _Entry:
        reach, entries = self._known
        waiting = [key for key, each in entries.items() if each.replay is None]
        if len(waiting) >= _MOST_GRAPHS:
            latest = entries[waiting[-1]].all_but_arrays
            del entries[waiting[0]]
            self._owe(_FAILURE)
            if self._debt > _MOST_DEBT // 2:
                place = difference(call.state(reach), latest)
                self._explain(
                    f"{place} keeps changing; to vary a number, keep it in a device array"
                )
        starts = [start for start, _, _ in state.groups]
        entries[state.key] = _Entry(state.named, state.all_but_arrays, starts)
        return entries[state.key]

    def _watch(self, call: Call, entry: _Entry | None) -> Any:
        reach, _ = self._known
        try:
            with self._lock:
                before = call.state(reach)
        except Unreplayable as error:
            self._fail(entry, str(error))
            before = None
        if before is None:
            return call.plainly()
        watched = Watched(call, reach, before)
        self._owe(_WATCHING)
        with self._lock:
            wider = self._known[0].widened(watched.ran)
            if wider is not self._known[0]:
                self._known = wider, {}
            try:
                conduct = watched.conduct()
            except Unreplayable as error:
                self._fail(entry, str(error))
            else:
                self._failures = 0
                if entry is not None:
                    entry.conduct, entry.bumped = conduct, watched.bumped
        return watched.result

    def _record(self, call: Call, entry: _Entry, state: State) -> None:
        reach, entries = self._known
        sizes = [state.groups[index][1] - state.groups[index][0] for index in entry.moving]
        if sum(sizes) > MOST_STAGED:
            return self._give_up(entry, _GPU_BOUND, warns=False)
        self._owe(_RECORDING)
        assert entry.conduct is not None
        try:
            replay = record(call, reach, entry.moving, entry.conduct)
        except Exception as error:  # If the function itself is at fault, the plain call will say.
            is_expected = "stand-in for CuPy" in str(error) or isinstance(error, MemoryError)
            return self._give_up(entry, _refusal(error, reach), warns=not is_expected)
        recorded = [key for key, each in entries.items() if each.replay is not None]
        for key in recorded[: max(len(recorded) + 1 - _MOST_GRAPHS, 0)]:
            del entries[key]
        replay.bumped, entry.replay = entry.bumped, replay
        if self._is_method and call.args and type(call.args[0]).__weakrefoffset__:
            forget = partial(entries.pop, state.key)
            entry.owner = weakref.ref(call.args[0], lambda _: forget(None))

    def _replay(self, call: Call, entry: _Entry, state: State) -> Any:
        replay, payoff = entry.replay, entry.payoff
        assert replay is not None and payoff is not None
        if not payoff.is_decided and payoff.is_a_loss():
            self._give_up(entry, _GPU_BOUND, warns=False)
            return _Plain(call.plainly)
        if replay.has_hidden_alias(state):
            return _Plain(call.plainly)
        try:
            result = replay.run(state) if payoff.is_decided else payoff.time_replay(replay, state)
        except BorrowError:  # The plain call may use less than a replay has to assume.
            return _Plain(call.plainly)
        self.replays += 1
        if self._debt:
            self._debt, self._next_rest = self._debt - 1, _FIRST_REST
        return result

    def _owe(self, amount: int) -> None:
        self._debt += amount
        if self._debt >= _MOST_DEBT:
            self._debt -= 2 * _FAILURE
            self._rest, self._next_rest = self._next_rest, min(4 * self._next_rest, _LONGEST_REST)

    def _fail(self, entry: _Entry | None, reason: str) -> None:
        self._owe(_FAILURE)
        self._failures += 1
        if entry is not None:
            entry.failures += 1
        if max(self._failures, entry.failures if entry else 0) >= _TRIES:
            self._explain(reason)

    def _give_up(self, entry: _Entry, reason: str, warns: bool) -> None:
        entry.failures, entry.replay = _TRIES, None
        self._explain(reason, warns)

    def _explain(self, reason: str, warns: bool = True) -> None:
        if not self._has_warned:
            self.reason, self._has_warned = f"{self._name} runs as plain Python: {reason}", warns
            if warns:
                warn(self.reason, PerformanceWarning)


def _refusal(error: Exception, reach: Reach) -> str:
    """Why a recording has failed, with the user's innermost line."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [f"{it.f_code.co_filename}:{n}" for it, n in frames if id(it.f_code) in reach.codes]
    if isinstance(error, Unreplayable):
        return str(error)
    return f"{lines[-1] if lines else 'it'} cannot be captured: {error}"


def graphed(function: Callable[_P, _R]) -> Graphed[_P, _R]:
    """Give a function or method the speed of a CUDA graph, and keep its meaning.

    A call gives what the plain function would: its results, its writes in place, and the names that
    it rebinds. After a few calls it replays a graph, and its Python no longer runs. Every call
    checks the arguments, attributes and globals that the function uses.

    What cannot be replayed runs as plain Python. One `PerformanceWarning` then names the cause, and
    `.reason` keeps that text. `.replays` counts the replays.
    """
    if not callable(function) or isinstance(function, type | staticmethod):
        raise ArgumentError(
            f"ox.graphed takes a function or a method; got {type(function).__name__}. Put it "
            "below @staticmethod, @classmethod or @property"
        )
    return Graphed(function)
