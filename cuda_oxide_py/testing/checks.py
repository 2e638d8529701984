"""Switches the simulator's checks on, and tells them what each launch was given.

While any check is on, an observer wraps each launch so that the simulator sees its views. The
wrapping comes before any sink, so a launch that a graph replays is checked as well.
"""

import contextlib
import os
import weakref
from collections.abc import Iterator
from functools import cache, partial

from .. import backends
from ..driver.work import PythonWork, Work
from ..errors import ArgumentError, DeviceError
from ..launch.prepared import Launch
from ..launch.simt.kernel import RawKernel
from ..launch.tile.kernel import TileKernel
from ..order.history import Mode
from ..order.observer import ConstCastAway, Observer, observers
from ..simulator.arena import arena
from ..simulator.checks import GivenBytes, UserLaunch, current_launch, named_checks, parse_checks
from ..submit.submission import Submission
from ..submit.untracked import Untracked
from ..support.callsite import call_site
from ..support.with_block import undoing, with_block
from ..views.elements import describe

VARIABLE, GPU_VARIABLE = "CUDA_OXIDE_SIM_CHECK", "CUDA_OXIDE_GPU_CHECK"
_Kernel = RawKernel | TileKernel


class _Checker(Observer):
    needs_idle_blocks = True  # Only those are poisoned again, and fit exactly.

    def __init__(self) -> None:
        self.checks: frozenset[str] = frozenset()
        # Each call of `unchecked` adds a set, for a kernel or for a name.
        self.off_for_kernel = weakref.WeakKeyDictionary[_Kernel, list[frozenset[str]]]()
        self.off_for_name: dict[str, list[frozenset[str]]] = {}

    def switch_to(self, checks: frozenset[str]) -> None:
        self.checks = checks
        arena().marking |= "uninit" in checks
        if checks and self not in observers:
            observers.append(self)
        elif not checks and self in observers:
            observers.remove(self)

    def admit(self, submission: Submission, work: Work) -> Work:
        if submission.kind != "launch":
            return work
        accesses, checks = submission.accesses, checks_for(submission, self.checks)
        if accesses.opaque:
            checks -= {"bounds"}  # An access outside every allocation still faults.
        declared = {each.start for each in accesses.holds or () if type(each) is ConstCastAway}
        views = tuple(
            given_bytes(region, Mode.READ if region["start"] in declared else mode)
            for _, _, region, mode in accesses.listed()
        )
        return PythonWork(partial(_enqueue, UserLaunch(call_site(), checks, views), work))


def kernel_of(submission: Submission) -> _Kernel | None:
    """While any observer is open, a launch holds its kernel."""
    held = [it.kernel if isinstance(it, Launch) else it for it in submission.accesses.holds or ()]
    return next((each for each in held if isinstance(each, _Kernel)), None)


def checks_for(submission: Submission, checks: frozenset[str]) -> frozenset[str]:
    """Those of some checks that have not been switched off for a launch."""
    kernel = kernel_of(submission)
    return checks.difference(
        *_checker.off_for_name.get(submission.name, ()),
        *(() if kernel is None else _checker.off_for_kernel.get(kernel, ())),
        ["bounds"] * isinstance(submission.sink, Untracked),
    )


def given_bytes(region: dict[str, int], mode: Mode) -> GivenBytes:
    rows = [(region[f"pitch{level}"], region[f"width{level}"]) for level in ("", "2", "3")]
    with_pitch = tuple(row for row in rows if row[0])
    return GivenBytes(region["start"], region["end"], with_pitch, writable=mode != Mode.READ)


def _enqueue(call: UserLaunch, launch: Work, stream: int) -> None:
    token = current_launch.set(call)
    try:
        launch(stream)
    finally:
        current_launch.reset(token)


_checker = _Checker()


@cache
def follow_environment() -> None:
    """Switch on the checks that the variable names. Only the first call that succeeds counts."""
    implied = {"bounds"} if os.environ.get(GPU_VARIABLE) == "1" else set()
    try:
        _checker.switch_to(parse_checks(os.environ.get(VARIABLE, "")) | implied)
    except ArgumentError as error:
        raise DeviceError(f"{VARIABLE}: {error}") from None


@with_block
def checking(*checks: str) -> Iterator[None]:
    """Have just these checks on for the launches of the block. It needs the simulator."""
    if backends.backend() != "sim":
        raise DeviceError("the checks need the simulator; set CUDA_OXIDE_BACKEND=sim")
    follow_environment()  # If it came later, it would undo this block's choice.
    before = _checker.checks
    _checker.switch_to(named_checks(checks))
    try:
        yield
    finally:
        _checker.switch_to(before)


def also_checking(*checks: str) -> contextlib.AbstractContextManager[None]:
    """As `checking`, but those that are on stay on."""
    follow_environment()
    return checking(*_checker.checks, *checks)


def unchecked(kernel: _Kernel | str, *checks: str) -> contextlib.AbstractContextManager[object]:
    """Switch some checks off for one kernel, or all if none is named.

    A string stands for every kernel of that name, for those that a library keeps to itself. It
    holds for the launches from now on, or in a `with` statement until the block ends. Raises
    `ArgumentError` for what is no kernel or no check.
    """
    off = named_checks(checks or ["all"])
    if isinstance(kernel, str):
        sets = _checker.off_for_name.setdefault(kernel, [])
    elif isinstance(kernel, _Kernel):
        sets = _checker.off_for_kernel.setdefault(kernel, [])
    else:
        raise ArgumentError(f"got {describe(kernel)}, but a kernel or its name is needed")
    sets.append(off)
    undo = contextlib.ExitStack()
    undo.callback(sets.remove, off)
    return undoing(undo)
