"""The driver's results as values or errors, and its objects at the end of the process."""

from typing import Any

from cuda.bindings import driver

from ...compat.references import add_reference
from .. import table


def check(result: tuple[Any, ...]) -> Any:
    """None, the one value, or the tuple of values that follow the status."""
    if result[0]:
        table.fail(int(result[0]))
    return result[1:] if len(result) > 2 else result[1] if len(result) == 2 else None


def keep_past_exit(*things: object) -> None:
    """CuPy's destructors call the driver, which waits, and after a fault or a fork they raise."""
    add_reference(things)


def describe(status: int) -> str:
    if status not in map(int, driver.CUresult):  # CuPy passes on the runtime API's own errors.
        return f"CUDA error {status}"
    code = driver.CUresult(status)
    return f"{code.name} ({driver.cuGetErrorString(code)[1].decode()})"
