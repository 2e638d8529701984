"""Every error that the runtime raises on purpose, and its warnings."""

__all__ = [
    "ArgumentError",
    "BorrowError",
    "CaptureError",
    "CastError",
    "ClosedError",
    "CompileError",
    "ContextMismatchError",
    "DeadlockError",
    "DeviceError",
    "LaunchError",
    "LaunchWarning",
    "OutOfMemoryError",
    "OxideError",
    "PerformanceWarning",
]


class OxideError(Exception):
    """The base of every error raised by this package."""

    kernel: str | None = None
    """The name of the kernel whose call, compile or check raised it."""
    parameter: int | None = None
    """The index in `args` of the argument at fault, if there is one."""


class ArgumentError(OxideError, TypeError):
    """An argument has the wrong count, type, layout or range. Nothing was enqueued."""


class CastError(OxideError, TypeError):
    """Memory cannot be viewed as the requested element type."""


class LaunchError(OxideError, ValueError):
    """A launch does not fit the kernel, its contract or the device. Nothing was enqueued."""


class BorrowError(OxideError):
    """An access conflicts with an open borrow, or writes through a read-only view."""


class ClosedError(OxideError):
    """A handle was used after `close()`, or a borrowed view after its block."""


class ContextMismatchError(OxideError):
    """Storage was used on a stream of a context that has no access to it."""


class CompileError(OxideError):
    """A kernel did not compile or load, or uses something that the simulator cannot run."""


class CaptureError(OxideError):
    """An operation is impossible during a graph capture, ours or another library's."""


class DeviceError(OxideError):
    """The device or its driver failed, or is out of reach from this process."""


class OutOfMemoryError(OxideError, MemoryError):
    """An allocation failed even after everything that could be reclaimed was."""


class DeadlockError(OxideError):
    """A wait on the simulator is behind a `hold` that the waiting thread itself has open."""


class LaunchWarning(UserWarning):
    """A launch goes ahead, but probably does not do what was meant."""


class PerformanceWarning(UserWarning):
    """Something works, but more slowly than it could. The message names the cause."""
