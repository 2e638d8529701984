"""Finds where two answers to one call differ, allowing only for rounding."""

import re

_ROUNDING = {"float16": 2e-3, "float32": 4e-6, "complex64": 4e-6}
# Each vector of these is defined only up to its sign, so only their magnitudes are compared.
_SIGNS_ARE_FREE = re.compile(r"linalg\.(svd|eigh?)\(")
_VALUES_ARE_FREE = re.compile(r"cp\.(random|empty)|partition\(")


def _values_agree(call, type_name, ours, theirs):
    if _VALUES_ARE_FREE.search(call):
        return True
    if not (isinstance(ours, list) and isinstance(theirs, list)):
        return ours == theirs
    allowed = _ROUNDING.get(type_name, 1e-9) * max(theirs[2], 1)
    if re.search(r" ; [fF] ", call):  # A wide result may come from narrow arithmetic.
        allowed = max(allowed, _ROUNDING["float32"] * theirs[2])
    if _SIGNS_ARE_FREE.search(call):  # The parts of a complex vector also turn with its phase.
        return type_name.startswith("complex") or abs(ours[2] - theirs[2]) <= allowed
    return ours[0] == theirs[0] and all(abs(ours[at] - theirs[at]) <= allowed for at in (1, 2))


def differences(call, ours, theirs, place=""):
    """Yields a line for each fact that is not as in `theirs`."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        if theirs.get("raises") in ours.get("bases", ()):  # The same `except` catches both.
            return
        for key in sorted((ours.keys() | theirs.keys()) - {"bases", "message"}):
            mine, other = ours.get(key), theirs.get(key)
            if key != "values" or not _values_agree(call, theirs.get("type", ""), mine, other):
                yield from differences(call, mine, other, key)
    elif place in ("tuple", "list") and ours and theirs and len(ours) == len(theirs):
        for mine, other in zip(ours, theirs, strict=True):
            yield from differences(call, mine, other, "item")
    elif ours != theirs:
        yield f"{place} is {ours}, and CuPy's is {theirs}"
