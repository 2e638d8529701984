"""Linear algebra, with factors in cuSOLVER's column order, and with no check for failure.

To raise `LinAlgError`, CuPy would have to wait for the GPU. It returns numbers that are not finite
instead, so code that counts on the exception must not pass here.
"""

from typing import Any

import numpy as np

from ...typing import HostArray
from .call import Call, Rule, for_each
from .layouts import Strided, stored

_JACOBI_LARGEST = 32  # A batch of larger matrices takes another routine.


def _by_columns(matrices: HostArray, rows: int = 0, columns: int = 0) -> Strided:
    """Each matrix is in Fortran order, in the room of one with so many rows and columns."""
    *batch, own_rows, own_columns = matrices.shape
    return Strided(stored(matrices, [-2], [*batch, rows or own_rows, columns or own_columns]))


def _nan_on_failure(call: Call) -> HostArray:
    matrices = call.first
    try:
        return np.asarray(call.run())
    except np.linalg.LinAlgError:
        if matrices.ndim < 2 or matrices.shape[-1] != matrices.shape[-2]:
            raise
    is_cholesky, size = call.name == "linalg.cholesky", matrices.shape[-1]
    failed = np.zeros(matrices.shape[:-2], bool)
    for index in np.ndindex(failed.shape):
        try:
            (np.linalg.cholesky if is_cholesky else np.linalg.inv)(matrices[index])
        except np.linalg.LinAlgError:
            failed[index] = True
    harmless = np.where(failed[..., None, None], np.eye(size, dtype=matrices.dtype), matrices)
    result: HostArray = call.on(harmless).run()
    result[failed] = np.nan
    return np.tril(result) if is_cholesky else result


def _inverse(call: Call) -> Any:
    power = call.get(1, "n", -1)
    if power >= 0:
        return call.run()
    result = _nan_on_failure(call)
    is_fortran = power == -1 and result.ndim == 2 and call.first.flags.f_contiguous
    return _by_columns(result) if is_fortran else result


def _solve(call: Call) -> Any:
    result = _nan_on_failure(call)
    return _by_columns(result) if np.ndim(call.get(1, "b")) > 1 else result


def _hermitian(call: Call) -> Any:
    is_half = call.first.dtype == np.float16
    result = (call.on(call.first.astype(np.float32)) if is_half else call).run()
    if call.name == "linalg.eigvalsh":
        return result.astype(np.float16) if is_half else result
    values, vectors = (each.astype(np.float16) if is_half else each for each in result)
    return result._make((values, _by_columns(vectors)))


def _qr(call: Call) -> Any:
    result, mode = call.run(), call.get(1, "mode", "reduced")
    rows, columns = call.first.shape[-2:]
    if mode == "raw":
        return result
    if mode == "r":
        return _by_columns(result, rows)
    room = max(columns, result.Q.shape[-1])  # It is formed in a copy of the operand.
    return result._make((_by_columns(result.Q, rows, room), _by_columns(result.R, rows)))


def _svd(call: Call) -> Any:
    result = call.run()
    if not isinstance(result, tuple):
        return result
    *batch, rows, columns = call.first.shape
    left, values, right = result
    is_full = call.get(1, "full_matrices", True)
    if batch and max(rows, columns) <= _JACOBI_LARGEST:  # It always computes square factors.
        left = _by_columns(left, rows, rows)
        if right.dtype.kind != "c":
            right = Strided(stored(right, (), [*batch, columns, columns]))
    elif rows > columns and not batch:
        left, right = _by_columns(left), _by_columns(right, rows if is_full else 0)
    elif is_full and not batch:  # The smaller factor is written over a copy of the operand.
        left = Strided(stored(left, (), [rows, columns]))
    return result._make((left, values, right))  # type: ignore[attr-defined]


def _general_eigen(call: Call) -> Any:
    """The result is complex even if all of its values are real."""

    def as_complex(part: HostArray) -> HostArray:
        return part.astype(np.promote_types(part.dtype, np.complex64))

    result = call.run()
    return (
        result._make(map(as_complex, result)) if call.name == "linalg.eig" else as_complex(result)
    )


def _in_place_or_by_columns(call: Call, result: HostArray, operand: HostArray) -> Any:
    """cuSOLVER works in place, so CuPy copies an operand only if it has to."""
    is_fit = operand.flags.f_contiguous and operand.dtype == result.dtype
    if call.may_overwrite and is_fit and result.ndim <= 2:
        operand[...] = result
        return operand
    return _by_columns(result) if result.ndim > 1 else result


def _lu_factor(call: Call) -> Any:
    factors, pivots = call.run()
    return _in_place_or_by_columns(call, factors, call.first), pivots


def _substitute(call: Call) -> Any:
    return _in_place_or_by_columns(call, call.run(), call.get(1, "b"))


def _solver(rule: Rule) -> Rule:
    return lambda call: rule(call) if np.ndim(call.first) > 1 else call.run()


_RULES: dict[str, Rule] = {
    **for_each("eigh eigvalsh", _hermitian),
    **for_each("inv matrix_power", _inverse),
    **for_each("eig eigvals", _general_eigen),
    "cholesky": _nan_on_failure,
    "qr": _qr,
    "solve": _solve,
    "svd": _svd,
}
RULES = {f"linalg.{name}": _solver(rule) for name, rule in _RULES.items()} | {
    **for_each("lu_solve solve_triangular", _substitute, "cupyx.scipy.linalg."),
    "cupyx.scipy.linalg.lu_factor": _lu_factor,
}
