# Generated from context.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Devices, and the contexts on them. They are two things, because one device can have many.

The driver acts on whichever context is current on the calling thread, and CuPy and PyTorch rely on
finding theirs there. So every call of ours pushes the context that it needs, and pops it again.
A context also pools the events of its streams, since an event belongs to one context. Making
one blocks for as long as any thread's launch does, so the pool is filled when the context opens.
"""
from typing import final
from typing import Any, Final, Never, Self
from ..driver.interface import DeviceProperties

class Device:
    """One GPU, by its ordinal. Equal ordinals are equal devices.

    Raises `DeviceError` if there is no such GPU.
    """

    def __init__(self, ordinal: int=0) -> None:
        ...

    @staticmethod
    def count() -> int:
        """How many devices there are."""

    @property
    def ordinal(self) -> int:
        """Its number, as CuPy and PyTorch count."""

    @property
    def properties(self) -> DeviceProperties:
        """Its name, its size and the limits that launches are checked against."""

    @property
    def name(self) -> str:
        """Its product name."""

    @property
    def compute_capability(self) -> tuple[int, int]:
        """Major and minor, such as `(9, 0)`."""

    @property
    def total_memory(self) -> int:
        """Its memory in bytes."""

    def primary_context(self) -> Context:
        """The context that CuPy and PyTorch use. It is always the same object.

        The first call starts the device, and waits for whatever is running on it.
        """

    def create_context(self, sms: int | None=None) -> Context:
        """A green context with at least `sms` multiprocessors, or all of them.

        It lasts as long as the process. Raises `ArgumentError` if the device has fewer.
        """

    def can_access_peer(self, other: Device) -> bool:
        """Whether this device's kernels can reach the other's memory."""

    def __eq__(self, other):
        ...

    def __hash__(self):
        ...

    def __repr__(self):
        ...

@final
class Context:
    """Where streams and storage belong. `with context:` makes it the default, and nests."""
    _ordinal: Final[int]
    _primary: Final[Context]
    _properties: Final[DeviceProperties]
    _streams: Final[dict[Any, Any]]

    def __init__(self, *args: Never, **kwargs) -> None:
        ...

    @property
    def _handle(self) -> int:
        ...

    def _room(self) -> int:
        """About how many bytes can still be allocated on its device."""

    @property
    def device(self) -> Device:
        """The device that it is on."""

    @property
    def is_primary(self) -> bool:
        """Whether it is the context that CuPy and PyTorch use."""

    @property
    def sms(self) -> int:
        """How many multiprocessors its kernels run on."""

    def enable_peer(self, other: Context) -> None:
        """Let this context's streams use the other's storage. It is one way, and safe to repeat.

        Raises `DeviceError` if the hardware has no path between the two devices.
        """

    def disable_peer(self, other: Context) -> None:
        """Refuse new uses of the other's storage. Work in flight goes on."""

    def get_limit(self, name: str) -> int:
        """A driver limit such as `"stack_size"`. All contexts of a device share them."""

    def set_limit(self, name: str, value: int) -> None:
        """Set a driver limit. The driver may round it, and may wait for the GPU."""

    def __enter__(self) -> Self:
        ...

    def __exit__(self, *error: object) -> None:
        ...

    def __reduce__(self):
        ...

    def __repr__(self):
        ...

@final
class ContextGuard:
    """`with ContextGuard(context):` lets the block call the backend without disturbing anyone."""

    def __init__(self, context: Context) -> None:
        ...

    def __enter__(self) -> None:
        ...

    def __exit__(self, *error: object) -> None:
        ...

    def __dealloc__(self):
        ...

@final
class Registry:
    """Every context that has been opened. They all live as long as the process."""

    def __init__(self):
        ...

def primary_context(ordinal: int) -> Context:
    ...

def flush_output() -> None:
    """Show what finished kernels have printed or reported. Call it after a wait."""

def current_context() -> Context:
    """The context of the enclosing `with`; else the primary context of CuPy's current device."""

def given_context(context: Context | None) -> Context:
    """What a user passed as `context=`, or the current one for None."""
