"""The keywords that only NumPy's functions have, and those that CuPy names otherwise."""

from typing import Any

_LACKED_BY_ALL = "device", "initial", "like", "where"
_LACKED_BY_UFUNCS = "axes", "axis", "keepdims", "order", "signature", "subok"
_LACKED = {
    "argpartition partition": "kind order",
    "argsort sort": "order stable",
    "array": "ndmax",
    "astype": "casting subok",
    "broadcast_arrays broadcast_to copy": "subok",
    "count_nonzero": "keepdims",
    "einsum": "order out",
    "indices": "sparse",
    "isin": "kind",
    "lexsort trim_zeros": "axis",
    "linalg.cholesky": "upper",
    "linalg.matrix_rank linalg.pinv linalg.svd": "hermitian rtol",
    "load": "encoding fix_imports max_header_size",
    "nanstd nanvar std var": "correction mean",
    "percentile quantile": "weights",
    "take": "mode",
    "unique": "sorted",
    "unpackbits": "count",
}
_LACKED_BY = {name: lacked.split() for names, lacked in _LACKED.items() for name in names.split()}
_LACKED_BY_FFT = "out", "overwrite_x", "plan"  # `cupyx.scipy.fft` has the last two.

# CuPy's names for the first parameters, where they are not NumPy's.
_LEADING = {
    "array_str ediff1d": "arr",
    "concat concatenate stack": "tup",
    "corrcoef cov flip fliplr flipud matrix_transpose rot90 take_along_axis": "a",
    "delete": "arr indices",
    "extract": "condition a",
    "histogram": "x",
    "intersect1d union1d": "arr1 arr2",
    "linalg.matrix_power linalg.matrix_rank": "M",
    "reshape": "a newshape",
    "unravel_index": "indices dims",
}
_LEADING_OF = {name: first.split() for names, first in _LEADING.items() for name in names.split()}


def check_keywords(full_name: str, name: str, keywords: dict[str, Any], is_ufunc: bool) -> None:
    """`name` is the one that a function shares with its method."""
    lacked = [*_LACKED_BY_ALL, *_LACKED_BY.get(name, ())]
    if name == "copyto":
        lacked.remove("where")
    elif full_name == "cupy.clip":  # These are the names in the method.
        lacked += "max", "min"
    elif name.startswith("fft.") and not name.endswith(("freq", "shift")):
        lacked += _LACKED_BY_FFT
    elif name.endswith("_like") and keywords.get("subok") is not None:
        lacked.append("subok")
    elif is_ufunc and name != "matmul":
        lacked += _LACKED_BY_UFUNCS
    if refused := keywords.keys() & lacked:
        raise TypeError(f"{full_name} got an unexpected keyword argument {min(refused)!r}")


def by_position(
    name: str, args: tuple[Any, ...], keywords: dict[str, Any], first: str
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments, with the operands out of the keywords. `first` is NumPy's name for one."""
    keywords = dict(keywords)
    for parameter in _LEADING_OF.get(name, [first])[len(args) :]:
        if parameter not in keywords:
            break
        args += (keywords.pop(parameter),)
    return args, keywords
