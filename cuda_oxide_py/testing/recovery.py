"""Makes the simulator usable again after a fault, which would end a real context for good."""

import contextlib
from typing import TYPE_CHECKING

from .. import backends
from ..driver import table
from ..errors import DeviceError
from ..order.timeline import busy_fences

if TYPE_CHECKING:
    from ..simulator.engine import Engine


def simulator_engine() -> "Engine | None":
    """The simulator's, if that has started."""
    return getattr(backends.started(), "engine", None)


def clear_fault() -> str | None:
    """The simulator's fault, if it has one. All pending work goes with it."""
    if (engine := simulator_engine()) is None or not (fault := engine.fault):
        return None
    engine.forget_fault()
    for fence in busy_fences():
        fence.timeline.abandon()
    table.set_fault(None)
    return fault


def run_pending() -> None:
    """Have the simulator run all its pending work, as far as a fault."""
    with contextlib.suppress(DeviceError):
        for fence in busy_fences() if simulator_engine() else ():
            fence.done()


def reset() -> None:
    """Make the simulated device usable again after a fault or a finding. It does not wait.

    Work that was pending is thrown away. Arrays, kernels and streams stay valid, and memory holds
    whatever had been written. With no fault it does nothing. Raises `DeviceError` if a real
    device is lost, since only a new process helps there.
    """
    clear_fault()
    table.check_alive()
