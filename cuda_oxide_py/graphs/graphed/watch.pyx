"""A plain call, with an eye on the Python code that runs and the compiled functions that it calls.

The profiler's hook hears of the calls, and the tracer's of the exceptions that code catches. Both
are this thread's alone, and whoever had them gets them back.
"""

cimport cython

from ...driver.table cimport pause_collector, resume_collector

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ...compat.cupy_capture import HOST_SEEDED
from .kinds import LIBRARIES, PACKAGE, PLUMBING, is_pure, reaches_outside
from .reach import Ran  # no-cython-lint

cdef enum Owner:
    USER
    LIBRARY
    RUNTIME

cdef dict BARRED = {
    HOST_SEEDED: "draws random numbers from a seed on the host",
    "torch.autograd": "runs a backward pass",
}


@cython.final
cdef class Watch:
    """Use it for one call."""

    cdef readonly list ran  # type: list[Ran]  # The user's code, once each.
    cdef readonly list path  # type: list[object]  # What two calls that did the same agree on.
    cdef readonly str complaint  # type: str | None  # The first effect that a replay would lack.
    cdef set codes
    cdef list owners  # That of each open frame.

    def __init__(self) -> None:
        self.ran, self.path, self.codes, self.owners = [], [], set(), [USER]

    def call(self, function: Callable[..., Any], tuple args, dict keywords) -> Any:
        profiler, tracer, seeds = sys.getprofile(), sys.gettrace(), host_seeds()
        pause_collector()  # It would run code that has nothing to do with the call.
        try:
            sys.setprofile(self.profile)
            sys.settrace(self.trace)
            result = function(*args, **keywords)
        finally:
            sys.settrace(tracer)
            sys.setprofile(None if hasattr(profiler, "enable") else profiler)
            if hasattr(profiler, "enable"):  # It is cProfile's, which is not a function.
                profiler.enable()
            resume_collector()
        if host_seeds() != seeds:
            self.complaint = self.complaint or "it draws random numbers on the host"
        return result

    def profile(self, frame: Any, str event, argument: Any) -> None:
        if event == "call":
            self.owners.append(self.enter(frame))
        elif event == "return":
            self.owners.pop()
        elif event == "c_call" and self.complaint is None:
            owner = self.owners[-1]
            if (owner == LIBRARY and reaches_outside(argument)) or (
                owner == USER and not is_pure(argument)
            ):
                self.complain(f"calls {argument.__qualname__}, which is not known to be pure")

    cdef Owner enter(self, object frame) except *:
        module = str(frame.f_globals.get("__name__"))
        package = module.partition(".")[0]
        if package == PACKAGE:
            return RUNTIME
        is_plumbing = package in PLUMBING or package.startswith("namedtuple_")
        is_ours = self.owners[-1] == RUNTIME and package in sys.stdlib_module_names
        if package in LIBRARIES or is_plumbing or is_ours:
            if module in BARRED:
                self.complain(BARRED[module])
            return RUNTIME if self.owners[-1] == RUNTIME else LIBRARY
        code = frame.f_code
        self.path.append(id(code))
        if id(code) not in self.codes:
            self.codes.add(id(code))
            self.ran.append((code, frame.f_globals))
        return USER

    cdef int complain(self, str what) except -1:
        frame = sys._getframe()
        while frame.f_back is not None and (
            id(frame.f_code) not in self.codes
            or str(frame.f_globals.get("__name__")).partition(".")[0] in sys.stdlib_module_names
        ):
            frame = frame.f_back
        self.complaint = self.complaint or f"{frame.f_code.co_filename}:{frame.f_lineno} {what}"
        return 0

    def trace(self, frame: Any, str event, argument: Any) -> Any:
        frame.f_trace_lines = False
        if event == "exception" and id(frame.f_code) in self.codes:
            self.path.append(argument[0])
        return self.trace


def is_watching() -> bool:
    """Whether a call is being watched on this thread."""
    return type(getattr(sys.getprofile(), "__self__", None)) is Watch


cdef list host_seeds():
    """The states of NumPy's and PyTorch's global generators, whose calls no hook hears of."""
    cdef list found = []
    if "numpy.random" in sys.modules:
        state = np.random.get_state(legacy=False)
        found += [state, *[np.array(each).tolist() for each in state.pop("state").values()]]
    if (torch := sys.modules.get("torch")) is not None and hasattr(torch, "get_rng_state"):
        found.append(torch.get_rng_state().numpy().tobytes())
    return found
