"""Turns the results of cuda-bindings into values or errors."""

from typing import Any

from cuda.bindings import driver

from .. import table


def check(result: tuple[Any, ...]) -> Any:
    """None, the one value, or the tuple of values that follow the status."""
    if result[0]:
        table.fail(int(result[0]))
    return result[1:] if len(result) > 2 else result[1] if len(result) == 2 else None


def describe(status: int) -> str:
    code = driver.CUresult(status)
    return f"{code.name} ({driver.cuGetErrorString(code)[1].decode()})"
