"""Short names for other libraries' kernels, whose symbols can be thousands of characters long."""

import ctypes
import re
from functools import cache, lru_cache
from typing import Any

# PyTorch's kernels are a few loops, and the operation is one of their template arguments.
_OPERATION = re.compile(
    r"\b(\w*Functor\w*|\w+_(?:kernel_cuda|kernel_impl|cuda_out|kernel)|\w+Ops?)\b"
)
_WRAPPERS = re.compile(r"[AB]?(?:Un|Bin)aryFunctor|ReduceOp|gpu_kernel_impl\w*|func_wrapper\w*")


@cache
def _demangler() -> Any:
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_void_p
    return function


def _demangled(symbol: bytes) -> str:
    text = _demangler()(symbol, None, None, None) if symbol.startswith(b"_Z") else None
    try:
        return (ctypes.string_at(text) if text else symbol).decode(errors="replace")
    finally:
        ctypes.CDLL(None).free(ctypes.c_void_p(text))


@lru_cache(4096)
def readable(symbol: bytes) -> str:
    """A kernel's name without its namespaces, its parameters and its element types."""
    full = _demangled(symbol).replace("(anonymous namespace)::", "")
    full = re.sub(r"^(?:void |std::enable_if<.*?>::type )", "", full)
    head, *rest = re.split(r"[<(]", full, maxsplit=1)
    name = head.rpartition("::")[2]
    if name.startswith("cupy"):
        return name.partition("__")[0]
    operations = _OPERATION.findall(rest[0]) if rest and head.startswith("at::") else []
    operation = next((each for each in operations if not _WRAPPERS.fullmatch(each)), None)
    return f"{operation} ({name})" if operation else name
