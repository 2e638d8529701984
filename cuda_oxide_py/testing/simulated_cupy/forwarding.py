"""One rule that makes any function of NumPy or SciPy a function of CuPy.

    refuse host arrays -> wait for the stream -> call it on NumPy views -> make results ours

A result inside an operand's memory is a view, and any other is copied to new device memory.
`rules.py` lists the functions that depart from this, and `departures.py` corrects the results.
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...simulator.memory import carry_marks, mark_written
from ...typing import HostArray
from ...views.view import View
from . import rules
from .array import empty_like, ndarray, shared, upload, view_in
from .call import Call
from .departures import perform
from .keywords import by_position, check_keywords
from .lacking import LackingAttribute, Partial
from .layouts import Strided
from .memory import OutOfMemoryError
from .order import wait_to_touch

Function = Callable[..., Any]
_NUMBERS = (bool, int, float, complex, np.generic)


def leaves(value: object) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def unsupported(name: str, value: object) -> TypeError:
    return TypeError(f"Unsupported type {type(value)} in {name}; upload it with cupy.asarray")


def _is_all_on_host(args: tuple[Any, ...]) -> bool:
    has_device_array = any(isinstance(each, ndarray) for each in leaves(args))
    return bool(args) and isinstance(args[0], np.ndarray) and not has_device_array


@functools.lru_cache(maxsize=1024)
def _parameters(function: Function) -> list[str]:
    if isinstance(function, np.ufunc):
        return [""] * function.nin + ["out"] * function.nout
    try:
        return list(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return []


def _first_parameter(function: Function) -> str:
    """Its name if it is one that NumPy and SciPy give to an operand."""
    return next((name for name in _parameters(function)[:1] if name in ("a", "m", "v", "x")), "")


def _positions(function: Function, *names: str) -> list[int]:
    return [index for index, name in enumerate(_parameters(function)) if name in names]


def _overwritable(function: Function, args: tuple[Any, ...], keywords: dict[str, Any]) -> list[int]:
    """The positions of the operands that the caller has given up."""
    given = dict(zip(_parameters(function), args, strict=False)) | keywords
    return [at for name, at in rules.OVERWRITES.items() if given.get(name)]


class HostCall:
    """One call, by its dotted name, such as `cupy.linalg.norm` or `ndarray.sum`."""

    def __init__(self, name: str) -> None:
        self.name, parts = name, name.split(".")
        # A rule names the function, with or without its class; or it names the whole module.
        self._keys = {parts[-1], ".".join(parts[-2:]), *parts[1:-1]}
        short_name = name.removeprefix("cupy.").removeprefix("ndarray.")
        self._short_name = rules.OLD_NAMES.get(short_name, short_name)
        self._operands: list[ndarray] = []

    def is_in(self, rule: frozenset[str]) -> bool:
        return not self._keys.isdisjoint(rule)

    def _check(self, function: Function, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        """Refuse what CuPy refuses."""
        check_keywords(self.name, self._short_name, keywords, isinstance(function, np.ufunc))
        if isinstance(function, np.ufunc):
            for value in args:
                is_operand = isinstance(value, (ndarray, *_NUMBERS)) or is_foreign(value)
                if not (is_operand or (value is None and len(args) > function.nin)):
                    raise unsupported(self.name, value)
        if self.is_in(rules.TAKES_HOST_DATA):
            return
        first = list(leaves(args[:1]))
        is_list = bool(first) and isinstance(args[0], list | tuple)
        if is_list and all(isinstance(each, _NUMBERS) for each in first):
            raise unsupported(self.name, args[0])
        rest = () if self.is_in(rules.TAKES_HOST_SETTINGS) else (args[1:], [*keywords.values()])
        for value in (*first, *leaves(rest)):
            if isinstance(value, np.ndarray):
                raise unsupported(self.name, value)

    def to_host(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            items = [self.to_host(each) for each in value]
            return items if isinstance(value, list) else tuple(items)
        if isinstance(value, slice):
            return slice(*map(self.to_host, (value.start, value.stop, value.step)))
        if isinstance(value, ndarray) or is_foreign(value):
            array = value if isinstance(value, ndarray) else shared(value)
            self._operands.append(array)
            return array._host
        if callable(value) and not isinstance(value, type):
            return functools.partial(self._call_back, value)
        return value

    def _call_back(self, function: Function, *args: Any, **keywords: Any) -> Any:
        """The user's function, as given to `apply_along_axis`, expects device arrays too."""
        result = function(*self.to_device(args), **keywords)
        wait_to_touch(self.name)
        return HostCall(self.name).to_host(result)

    def _view_for(self, result: HostArray) -> ndarray | None:
        for array in self._operands:
            if result is array._host:
                return array
        views = () if result.flags.owndata else (view_in(a, result) for a in self._operands)
        return next((view for view in views if view is not None), None)

    def to_device(self, result: Any) -> Any:
        if isinstance(result, Strided):
            return result.upload()
        if isinstance(result, list | tuple):
            kind = list if isinstance(result, list) else getattr(result, "_make", tuple)
            return kind(map(self.to_device, result))
        if type(result) is dict:
            return {key: self.to_device(value) for key, value in result.items()}
        if not isinstance(result, np.ndarray | np.generic):
            is_object = type(result).__module__.startswith(("scipy.", "numpy.lib"))
            return Forwarded(result, self.name) if is_object else result
        host = np.asarray(result)
        if (view := self._view_for(host)) is not None:
            return view
        if self.is_in(rules.LEAVES_UNWRITTEN):
            return empty_like(host, keep_order=True)
        array = upload(host, self.is_in(rules.KEEPS_ORDER))
        source = self._operands[0]._host if self.is_in(rules.COPIES) and self._operands else None
        if source is not None and (source.shape, source.dtype) == (host.shape, host.dtype):
            carry_marks(array._host, source)
        return array

    def _is_view(self, result: Any) -> bool:
        parts = leaves(result)
        return all(isinstance(a, np.ndarray) and self._view_for(a) is not None for a in parts)

    def _written(
        self, function: Function, args: tuple[Any, ...], keywords: dict[str, Any]
    ) -> list[ndarray]:
        is_first = self.is_in(rules.WRITES_FIRST)
        positions = [0] if is_first else _positions(function, "out", "output")
        positions += _overwritable(function, args, keywords)
        outputs = [args[index] for index in positions if index < len(args)]
        outputs += [keywords.get("out"), keywords.get("output")]
        return [each for each in leaves(outputs) if isinstance(each, ndarray)]

    def _host_call(self, function: Function, args: tuple[Any, ...], given: dict[str, Any]) -> Call:
        may_overwrite = bool(_overwritable(function, args, given))
        for at in _positions(function, *rules.OVERWRITES):  # SciPy would reuse memory its own way.
            args = tuple(False if index == at else each for index, each in enumerate(args))
        args = self.to_host(args)
        keywords = {key: self.to_host(given[key]) for key in given if key not in rules.HINTS}
        if isinstance(keywords.get("axis"), list):  # NumPy takes only a tuple, and CuPy both.
            keywords["axis"] = tuple(keywords["axis"])
        if self.is_in(rules.WRAPS_INDICES) and len(args) < 4:
            keywords.setdefault("mode", "wrap")
        return Call(self._short_name, function, args, keywords, self._operands, may_overwrite)

    def run(self, function: Function, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if keywords:  # The rules look for the operands by position.
            first = _first_parameter(function)
            args, keywords = by_position(self._short_name, args, keywords, first)
        if self.is_in(rules.CALLS_THE_METHOD) and _is_all_on_host(args):
            return function(*args, **keywords)
        self._check(function, args, keywords)
        written = self._written(function, args, keywords)
        call = self._host_call(function, args, keywords)
        with np.errstate(all="ignore"):  # A GPU has no floating-point warnings.
            may_be_view = self._operands and self.is_in(rules.MAY_BE_VIEW)
            if may_be_view and self._is_view(result := perform(call)):
                return self.to_device(result)
            if self._operands and not self.is_in(rules.READS_NOTHING):
                wait_to_touch(self.name, self._operands, written)
            try:
                result = perform(call)
            except MemoryError as error:
                raise OutOfMemoryError(str(error)) from None
        for array in written:
            mark_written(array._host)
        if self.is_in(rules.GIVES_HOST_VALUE):
            return result
        return self.to_device(np.asarray(result) if isinstance(result, _NUMBERS) else result)


def is_foreign(value: object) -> bool:
    """Whether it is a device array of the runtime or of another library."""
    if isinstance(value, View | ndarray):  # Asking these for the interface would export them.
        return isinstance(value, View)
    return hasattr(value, "__cuda_array_interface__")


def forward(function: Function, name: str) -> Function:
    def forwarded(*args: Any, **keywords: Any) -> Any:
        return HostCall(name).run(function, args, keywords)

    module, _, forwarded.__name__ = name.rpartition(".")
    forwarded.__module__, forwarded.__qualname__ = module, forwarded.__name__
    forwarded.__doc__ = function.__doc__
    return forwarded


class Forwarded(Partial):
    """Any other object of NumPy or SciPy, such as a ufunc, `mgrid` or an interpolator."""

    def __init__(self, target: Any, name: str) -> None:
        self._target, self._name = target, name

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return HostCall(self._name).run(self._target, args, keywords)

    def __getitem__(self, key: object) -> Any:
        return HostCall(f"{self._name}.index").run(self._target.__getitem__, (key,), {})

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__name__":
            raise AttributeError(name)
        if not hasattr(self._target, name):
            raise LackingAttribute(f"{self._name}.{name}")
        value, name = getattr(self._target, name), f"{self._name}.{name}"
        return forward(value, name) if callable(value) else HostCall(name).to_device(value)


class ufunc(Forwarded):
    __module__ = "cupy"

    def at(self, a: Any, indices: object, b: object = None) -> None:
        if not isinstance(a, ndarray):
            raise unsupported(f"{self._name}.at", a)
        self._target.at(a, indices, b)  # NumPy hands it to the array's `__array_ufunc__`.
