"""`ox.autotune`: the quickest of several ways to call a function, with its data left as found."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from ..errors import ArgumentError, CompileError, LaunchError
from ..interop.reachable import library_arrays
from ..submit.sink import check_may_wait
from ..support import svg
from ..support.tables import html_table, text_table
from ..typing import Arrays
from .tables import count, duration
from .timing import Timing, check_callable, measure
from .undo import UndoLog

_C = TypeVar("_C")

_LABEL_CHARACTERS, _REASON_CHARACTERS = 60, 120
_BAR_WIDTH, _ROW_HEIGHT = 360, 18


@dataclass(frozen=True)
class Trial(Generic[_C]):
    """What became of one candidate."""

    candidate: _C
    """The value that the function was given."""
    timing: Timing | None
    """Its times, or None if it was skipped."""
    error: str | None = None
    """Why it was skipped: the error's type and its whole message."""


@dataclass(frozen=True, repr=False)
class Tuning(Generic[_C]):
    """The result of `ox.autotune`. It prints as a table and draws itself in a notebook."""

    trials: tuple[Trial[_C], ...]
    """One for each candidate, in the order given."""

    @property
    def best(self) -> _C:
        """The candidate with the lowest device time."""
        return self._ranked()[0][0]

    @property
    def table(self) -> str:
        """The candidates as text: the quickest first, and those that were skipped last."""
        return "\n".join([self._summary(), "", *text_table(self._rows())])

    def _ranked(self) -> list[tuple[_C, Timing]]:
        timed = [(trial.candidate, trial.timing) for trial in self.trials if trial.timing]
        return sorted(timed, key=lambda each: each[1].device_us)

    def _summary(self) -> str:
        return f"the best of {count(len(self.trials), 'candidate')} is {_label(self.best)}"

    def _rows(self) -> list[tuple[str, ...]]:
        ranked = self._ranked()
        least = ranked[0][1].device_us
        rows: list[tuple[str, ...]] = [("candidate", "device", "host", "relative")]
        for candidate, timing in ranked:
            relative = f"{timing.device_us / least:.2f}" if least else ""
            rows.append(
                (_label(candidate), _time(timing.device_us), _time(timing.host_us), relative)
            )
        skipped = [trial for trial in self.trials if not trial.timing]
        return rows + [(_label(trial.candidate), "", "", _outcome(trial)) for trial in skipped]

    def __repr__(self) -> str:
        return self.table

    def _repr_html_(self) -> str:
        content = svg.scrolling(_bars(self._ranked())) + svg.scrolling(html_table(self._rows()))
        return f"<div>{svg.caption(self._summary())}{content}</div>"


def _one_line(text: str, characters: int) -> str:
    return svg.shortened(" ".join(text.split()), characters)


def _label(candidate: object) -> str:
    return _one_line(repr(candidate), _LABEL_CHARACTERS)


def _time(microseconds: float) -> str:
    return duration(microseconds / 1e3)


def _outcome(trial: Trial[_C]) -> str:
    if trial.timing:
        return _time(trial.timing.device_us)
    return f"skipped, {_one_line(trial.error or '', _REASON_CHARACTERS)}"


def _bars(ranked: list[tuple[_C, Timing]]) -> str:
    left = max(len(_label(candidate)) for candidate, _ in ranked) * svg.CHARACTER + 8
    scale = _BAR_WIDTH / (ranked[-1][1].device_us or 1)
    colour_of, shapes = svg.colours(["other", "best"]), []
    for row, (candidate, timing) in enumerate(ranked):
        top, width = row * _ROW_HEIGHT, timing.device_us * scale
        colour = colour_of["other" if row else "best"]
        shapes += [
            svg.text(left - 6, top + 13, _label(candidate), "end"),
            svg.box(left, top + 2, width, _ROW_HEIGHT - 4, colour, repr(timing).strip("<>")),
            svg.text(left + width + 6, top + 13, _time(timing.device_us)),
        ]
    height = len(ranked) * _ROW_HEIGHT
    return svg.picture(left + _BAR_WIDTH + 80, height, "the device time of each candidate", shapes)


def _is_unfit(error: Exception) -> bool:
    """Whether an error says that the candidate does not compile or fit, for us or for a library."""
    theirs = [("cupy.cuda.compiler", "CompileException"), ("torch", "OutOfMemoryError")]
    kinds = tuple(getattr(sys.modules.get(module), name, ()) for module, name in theirs)
    return isinstance(error, (CompileError, LaunchError, MemoryError, *kinds))


def _timed(f: Callable[[], object], log: UndoLog) -> Timing:
    with log.watching():
        try:
            return measure(f, log.trim)
        finally:
            log.put_back()


def autotune(
    f: Callable[[_C], object], candidates: Iterable[_C], *, write: Arrays = (), quiet: bool = False
) -> Tuning[_C]:
    """Time `f(candidate)` for each candidate, as `timeit` does, and find the quickest.

    What our launches, copies, fills, replays and `use` blocks write is put back after each
    candidate, also on errors. `write` names the arrays that other libraries or threads write for
    `f`. It waits for all this work. Unless `quiet`, it prints its progress to `sys.stderr`, and
    then its table.

    A candidate that does not compile, or does not fit the device or its memory, is skipped. If all
    are, the last one's error is raised. Any other error of `f` ends the search and is raised.
    Raises `ArgumentError` if there are no candidates, and `CaptureError` inside a capture.
    """
    check_callable("autotune", f)
    check_may_wait("ox.autotune")
    if not isinstance(candidates, Iterable):
        raise ArgumentError(f"candidates must be an iterable; got {type(candidates).__name__}")
    if not (waiting := list(candidates)):
        raise ArgumentError("autotune needs at least one candidate")
    trials: list[Trial[_C]] = []
    log = UndoLog(write, library_arrays(f))
    try:
        for number, candidate in enumerate(waiting, 1):
            try:
                trial = Trial(candidate, _timed(partial(f, candidate), log))
            except Exception as error:
                if not _is_unfit(error):
                    error.add_note(f"ox.autotune was trying the candidate {_label(candidate)}")
                    raise
                if number == len(waiting) and not any(each.timing for each in trials):
                    earlier = "".join(f"\n{_label(t.candidate)}: {_outcome(t)}" for t in trials)
                    error.add_note(f"ox.autotune found no candidate that runs{earlier}")
                    raise
                trial = Trial(candidate, None, f"{type(error).__name__}: {error}")
            trials.append(trial)
            if not quiet:
                progress = f"[{number}/{len(waiting)}] {_label(candidate)}: {_outcome(trial)}"
                print(progress, file=sys.stderr, flush=True)
    finally:
        log.close()
    tuning = Tuning(tuple(trials))
    if not quiet:
        print(tuning)
    return tuning
