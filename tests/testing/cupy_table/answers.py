"""Runs one call of the table on CuPy or its stand-in, and describes all that a program can see.

An operand is written as `type layout shape values`, such as `f F 4x6 mixed`.
"""

import functools
import json
import lzma
import math
import warnings
import zlib
from pathlib import Path

import numpy as np

RECORDED = Path(__file__).with_name("recorded.json.xz")
EXTREMES = [-1.5, 0.5, 2.5, -0.0, 200.7, -200.7, 7e4, -7e4, 3e9, -3e9, 1e19, -1e19, 1e30]
EXTREMES += [np.inf, -np.inf, np.nan]


def _values(kind, dtype, shape, seed):
    at = np.arange(math.prod(shape)).reshape(shape)
    mixed = (at * 7 + seed * 5 + at // 5 + 2) % 13 - 4
    if kind == "extreme":
        return np.resize(np.roll(EXTREMES, seed * 3), shape)
    if kind == "large":
        return 1000 + (at * 7919 % 1009 - 504) / 146
    if kind == "index":
        return (at * 2 + seed) % 3
    if kind == "sorted":
        return at - 1
    if kind == "gaps":
        return np.where(at % 5 == 1, np.nan, mixed)
    if kind == "definite":
        return (mixed + mixed.swapaxes(-1, -2)) // 4 + np.eye(shape[-1]) * (20 + at % 7 * 3)
    if dtype.kind == "b":
        return mixed % 3 > 0
    if kind == "positive" or dtype.kind == "u":
        mixed = abs(mixed) + (kind == "positive")
    if dtype.kind == "c":
        return mixed * 0.75 + 0.5j * (at * 3 % 5 - 1.5)
    return mixed * 0.75 if dtype.kind == "f" else mixed


@functools.cache
def _stored(operand, seed):
    """The contiguous host array that holds an operand, and the view of it that the call gets."""
    code, layout, lengths, kind = operand.split()
    shape = tuple(int(each) for each in lengths.split("x") if each != "-")
    host = np.asarray(_values(kind, np.dtype(code), shape, seed)).astype(code)
    stored, view = {
        "C": (lambda: host, lambda x: x),
        "F": (lambda: host.T, lambda x: x.T),
        "strided": (lambda: host.repeat(2, -1), lambda x: x[..., ::2]),
        "reversed": (lambda: host[::-1], lambda x: x[::-1]),
        "permuted": (lambda: host.swapaxes(0, 1), lambda x: x.swapaxes(0, 1)),
    }[layout]
    return stored().copy(), view


def _digest(host):
    """Whole numbers exactly. Others by where they are not finite, and by two sums of the rest."""
    flat = np.ascontiguousarray(host).ravel()
    if flat.dtype.kind not in "fc":
        return zlib.crc32(flat.tobytes()) % 1_000_003
    flat = flat.view(flat.real.dtype).astype(float)
    odd = np.isnan(flat) + 2 * np.isposinf(flat) + 3 * np.isneginf(flat)
    flat = np.arcsinh(np.where(odd, 0, flat))  # So one huge element cannot hide the others.
    weights = np.cos(np.arange(flat.size) * 2.4 + 0.5)
    digits = 11 if host.real.dtype == np.float64 else 7
    signed, size = float(f"{flat @ weights:.{digits}g}"), float(f"{abs(flat).sum():.{digits}g}")
    return [_digest(odd.astype("u1")) if odd.any() else 0, signed, size]


def _describe(cp, value, operands, stores, digest):
    if isinstance(value, list | tuple):
        kind = "list" if isinstance(value, list) else "tuple"
        return {kind: [_describe(cp, each, operands, stores, digest) for each in value]}
    if isinstance(value, cp.ndarray):
        address = value.data.ptr
        alias = [f"is {name}" for name, each in operands.items() if each is value]
        alias += [f"in {n}" for n, s in stores.items() if 0 <= address - s.data.ptr < s.nbytes]
        # The stride of an axis with one element, or of an array with none, leads nowhere.
        pairs = zip(value.shape, value.strides, strict=True)
        return {
            "type": value.dtype.name,
            "shape": list(value.shape),
            "strides": [stride for length, stride in pairs if length > 1 and value.size],
            "alias": alias[0] if alias and value.size else "",
            "values": digest(value.get()),
        }
    if isinstance(value, np.ndarray | np.generic | float | complex):
        host = np.asarray(value)
        return {"host": type(value).__name__, "type": host.dtype.name, "values": digest(host)}
    return {"host": repr(value) if isinstance(value, int | str | np.dtype | None) else "object"}


def _failure(error):
    """Only `raises` is recorded. The rest is for comparing and reporting."""
    bases = [kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"]
    return {"raises": bases[0], "bases": bases, "message": f"{type(error).__name__}: {error}"}


def answer(cp, cupyx, call, digest=_digest):
    """`call` is the source, then the operands `a`, `b` and `c`, with ` ; ` between them."""
    source, *written = call.split(" ; ")
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        hosts = {name: _stored(written[at], at) for at, name in enumerate("abc"[: len(written)])}
        stores = {name: cp.asarray(host) for name, (host, _) in hosts.items()}
        operands = {name: view(stores[name]) for name, (_, view) in hosts.items()}
        names = {"cp": cp, "cupyx": cupyx, "np": np, **operands}
        try:
            code = compile(source, "<call>", "eval")
        except SyntaxError:
            code = compile(source, "<call>", "exec")
        try:
            result = eval(code, names)
        except Exception as error:
            return _failure(error)
        described = {"result": _describe(cp, result, operands, stores, digest)}
        for name, store in stores.items():
            if (now := store.get()).tobytes() != hosts[name][0].tobytes():
                described[f"changed {name}"] = {"type": now.dtype.name, "values": digest(now)}
    return described


def load(path=RECORDED):
    return json.loads(lzma.decompress(path.read_bytes())) if path.exists() else {}


def save(answers, path=RECORDED):
    kept = {
        call: {"raises": it["raises"]} if "raises" in it else it for call, it in answers.items()
    }
    path.write_bytes(lzma.compress(json.dumps(kept, sort_keys=True).encode(), preset=9))
