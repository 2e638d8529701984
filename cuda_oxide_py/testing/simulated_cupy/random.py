"""`cupy.random`, over generators of NumPy that are its own.

The distributions are CuPy's, but a seed gives other numbers than on a GPU.
"""

import functools
from typing import Any

import numpy as np

from .forwarding import Function, forward
from .lacking import LackingAttribute

_OF_A_GENERATOR = """
    beta binomial chisquare dirichlet exponential f gamma geometric hypergeometric integers
    logseries poisson power random standard_exponential standard_gamma standard_normal uniform
"""
_BELOW_ONE = ("rand", "random", "random_sample")
_ONLY_WIDE_FLOATS = (*_BELOW_ONE, "normal", "randn", "standard_normal")
_ALIASES = dict.fromkeys(("ranf", "sample"), "random_sample")


def _with_dtype(draw: Function, name: str) -> Function:
    """Nearly all of CuPy's distributions take a `dtype`, and few of NumPy's do."""

    def typed(*args: Any, dtype: Any = None, out: Any = None, **keywords: Any) -> Any:
        if args and isinstance(args[-1], type | np.dtype | str):
            dtype, args = args[-1], args[:-1]
        if name in _ONLY_WIDE_FLOATS and dtype is not None and np.dtype(dtype).char not in "fd":
            raise TypeError(f"cupy.random.{name} gives only float32 and float64; got {dtype}")
        if name == "choice" and len(args) < 2 and keywords.get("size") is None:
            raise NotImplementedError("cupy.random.choice needs a size")
        if out is not None:
            out[...] = typed(*args, dtype=out.dtype, **keywords | {"size": out.shape})
            return out
        if dtype is None:
            return draw(*args, **keywords)
        if name in ("randint", "integers"):
            return draw(*args, dtype=dtype, **keywords)
        drawn = np.asarray(draw(*args, **keywords)).astype(dtype)
        if name in _BELOW_ONE:  # Rounding to a narrower type can reach one.
            return np.minimum(drawn, 1 - np.finfo(dtype).epsneg)
        return drawn

    return typed


def _method(source: object, name: str) -> Function:
    draw = getattr(source, _ALIASES.get(name, name), None)
    if draw is None or name.startswith("_") or name in ("get_state", "set_state"):
        raise LackingAttribute(f"cupy.random.{name}")
    return forward(_with_dtype(draw, _ALIASES.get(name, name)), f"cupy.random.{name}")


class RandomState:
    def __init__(self, seed: Any = None, method: object = None) -> None:
        self.seed(seed)

    def seed(self, seed: Any = None) -> None:
        # CuPy takes 64 bits here, and NumPy's own constructor only 32.
        bits = np.random.MT19937(seed if seed is None else int(seed))
        self._source = np.random.RandomState(bits)

    def __getattr__(self, name: str) -> Function:
        return _method(vars(self).get("_source"), name)


class Generator:
    def __init__(self, bit_generator: Any) -> None:
        self._source = np.random.default_rng(bit_generator)

    def __getattr__(self, name: str) -> Function:
        return _method(self._source if name in _OF_A_GENERATOR.split() else None, name)


def default_rng(seed: Any = None) -> Generator:
    return seed if isinstance(seed, Generator) else Generator(seed)


@functools.cache
def get_random_state() -> RandomState:
    return RandomState()


def function(name: str) -> Function:
    """A function of the module. It looks its method up at each call, since `seed` replaces that."""
    state = get_random_state()
    getattr(state, name)  # A name that is lacking raises now.
    return lambda *args, **keywords: getattr(state, name)(*args, **keywords)
