"""Fourier transforms, with the layouts that cuFFT leaves, and in place where CuPy's are.

CuPy has two ways. One plan can do two or three adjacent axes that include the first or the last,
and it keeps C or Fortran order. Otherwise each axis in turn is swapped with the last and copied,
so the last one to be transformed ends up contiguous.
"""

import warnings
from typing import Any

import numpy as np

from ...typing import HostArray
from .call import Call, Rule, for_each
from .layouts import Strided

_COMPLEX = "fft fft2 fftn ifft ifft2 ifftn"
_FROM_REAL = "ihfft rfft rfft2 rfftn"
_TO_REAL = "hfft irfft irfft2 irfftn"


def _axes(call: Call, kind: str) -> list[int]:
    """Those that are transformed, in the order given."""
    ndim = call.first.ndim
    if kind.endswith("fft"):
        return [call.get(2, "axis", -1) % ndim]
    sizes = call.get(1, "shape" if "fftpack" in call.name else "s")
    axes = call.get(2, "axes", (-2, -1) if kind.endswith("2") else None)
    if axes is None:
        axes = range(-(ndim if sizes is None else np.size(sizes)), 0)
    return [int(axis) % ndim for axis in np.ravel(axes)]


def _has_one_plan(host: HostArray, axes: list[int], is_complex: bool) -> bool:
    order = sorted(axes) if is_complex else [*sorted(axes[:-1]), axes[-1]]
    is_adjacent = order == list(range(order[0], order[0] + len(order)))
    is_at_an_end = order[0] == 0 or order[-1] == host.ndim - 1
    is_supported = is_complex or not host.flags.f_contiguous
    return len(order) in (2, 3) and is_adjacent and is_at_an_end and is_supported


def _swapped(values: HostArray, axis: int) -> HostArray:
    return values.swapaxes(axis, -1).copy().swapaxes(axis, -1)


def _overwrite(call: Call, axes: list[int], result: HostArray, is_inverse: bool) -> Any:
    """Writes what CuPy would into the operand. Returns the result if it is there, or else None."""
    host, operand = call.first, call.operand_for(call.first)
    if operand is None or host.dtype != result.dtype:
        return None
    if _has_one_plan(host, axes, is_complex=True):
        part = host if host.shape == result.shape else host[tuple(map(slice, result.shape))]
        order = "F" if host.flags.f_contiguous else "C"
        if part.shape != result.shape or not (host.flags.forc and part.flags[order]):
            return None
        part[...] = result
        return part
    is_whole = operand.base is None and host.flags.c_contiguous and host.shape == result.shape
    if not is_whole or axes[0] != host.ndim - 1:
        return None
    if len(axes) == 1:
        host[...] = result
        return host
    # Only the first step is in place, and it leaves the operand half transformed.
    norm = None if "fftpack" in call.name else call.get(3, "norm")
    host[...] = (np.fft.ifft if is_inverse else np.fft.fft)(host, norm=norm)
    return None


def _transform(call: Call) -> Any:
    kind, host = call.name.rpartition(".")[2], call.first
    if not isinstance(host, np.ndarray):
        return call.run()
    is_complex, given = kind in _COMPLEX.split(), call
    if host.dtype == np.float16:
        call = call.on(host.astype(np.float32))
    elif host.dtype.kind == "c" and kind in _FROM_REAL.split():
        warning = "the transform of real data discards the imaginary part"
        warnings.warn(warning, np.exceptions.ComplexWarning, stacklevel=2)
        call = call.on(host.real.copy("K"))
    result, axes = call.run(), _axes(call, kind)
    if not axes or kind == "ihfft":
        return result
    if host.dtype == np.float16 and kind in _TO_REAL.split() and len(axes) == 1:
        result = result.astype(host.dtype) if call.name.startswith("fft.") else result
    if is_complex and call.may_overwrite:
        in_place = _overwrite(given, axes, result, kind.startswith("i"))
        if in_place is not None:
            return in_place
    if _has_one_plan(host, axes, is_complex):
        is_fortran = (call.first if host.dtype.kind == "c" else host.copy("K")).flags.f_contiguous
        return Strided(result.copy("F" if is_fortran else "C"))
    ends_with_real_step = kind not in _FROM_REAL.split() or len(axes) == 1
    return Strided(_swapped(result, axes[-1 if ends_with_real_step else -2]))


def _cosine(call: Call) -> Any:
    """Type 2 is the real part of a complex transform, and a sine transform is that backwards."""
    kind, number = call.name.rpartition(".")[2], call.get(1, "type", 2)
    if number not in (2, 3):
        raise NotImplementedError(f"CuPy's {kind} has only the types 2 and 3; got {number}")
    result = call.run()
    axes = call.get(3, "axes") if kind.endswith("n") else call.get(3, "axis", -1)
    if result.dtype.kind == "c" or np.size(axes) == 0:
        return result
    axis = -1 if axes is None else int(np.ravel(axes)[-1])
    if (number == 2) == kind.startswith("i"):
        return Strided(_swapped(result, axis))
    backwards = axis if "dst" in kind else ()
    spectrum = np.flip(result, backwards).astype(np.promote_types(result.dtype, np.complex64))
    return Strided(np.flip(_swapped(spectrum, axis).real, backwards))


def _resample(call: Call) -> Any:
    result, axis = call.run(), call.get(3, "axis", 0)
    if isinstance(result, tuple):
        return Strided(_swapped(result[0], axis)), result[1]
    return Strided(_swapped(result, axis))


_ALL = f"{_COMPLEX} {_FROM_REAL} {_TO_REAL}"
RULES: dict[str, Rule] = {
    **for_each(_ALL, _transform, "fft."),
    **for_each(_ALL, _transform, "cupyx.scipy.fft."),
    **for_each(_COMPLEX, _transform, "cupyx.scipy.fftpack."),
    **for_each("dct dctn dst dstn idct idctn idst idstn", _cosine, "cupyx.scipy.fft."),
    "cupyx.scipy.signal.resample": _resample,
}
