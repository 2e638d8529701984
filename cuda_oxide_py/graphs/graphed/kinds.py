"""What is known of types and of compiled functions. Whatever is not known cannot be replayed."""

import enum
import functools
import operator
import sys
import types
from collections import OrderedDict, deque
from typing import Any

import numpy as np

from ...errors import CaptureError
from ...launch.arguments import Argument
from ...submit.stream import Stream
from ...views.view import View


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PACKAGE = __name__.partition(".")[0]
# Their functions are trusted to depend on their arguments alone, so their globals are not state.
LIBRARIES = words(
    f"{PACKAGE} cupy cupyx cupy_backends numpy ml_dtypes scipy torch triton cuda nvmath "
    "builtins math cmath operator _operator itertools"
)
# The libraries' compiled code calls into these, and a watch cannot tell that from a user's call.
PLUMBING = words(
    "abc _collections_abc collections contextlib enum functools importlib _frozen_importlib "
    "_frozen_importlib_external inspect numbers os re statistics threading types typing "
    "warnings weakref _weakrefset"
)
_PURE = LIBRARIES | words("_abc _bisect _collections _functools _heapq _struct collections re")
_IMPURE_NAMES = words("breakpoint eval exec fromfile globals input locals open print tofile")
# A library may do much to look after itself, but these reach the world outside.
_OUTSIDE = words("_io io posix _random _socket time")
_HARMLESS = "fspath", "getpid", "_path_normpath"
# These libraries' objects have caches, which are no part of what they do.
_KERNELS = words(
    "Autotuner ElementwiseKernel Fusion Heuristics JITFunction RawKernel RawModule "
    "ReductionKernel _JitRawKernel kernel vectorize"
)
_CONSTANTS = (
    np.dtype,
    enum.Enum,
    types.CodeType,
    types.EllipsisType,
    types.GenericAlias,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
    types.MethodDescriptorType,
    types.NotImplementedType,
    types.UnionType,
    types.WrapperDescriptorType,
)
_CONSTANT_NAMES = "_abc_data", "_tuplegetter", "cached_property", "dtype", "Pattern", "Struct"
_VALUE_NAMES = "Decimal", "device", "Device", "PosixPath"
_WRAPPERS = (
    classmethod,
    functools.partial,
    type(functools.cache(len)),
    operator.attrgetter,
    operator.itemgetter,
    operator.methodcaller,
    property,
    slice,
    staticmethod,
    types.MappingProxyType,
    types.MethodType,
    Argument,
)


class Unreplayable(CaptureError):
    """Its message says why a call has to run as plain Python."""


class Kind(enum.IntEnum):
    """How the walk of the state treats an object."""

    ARRAY = 0
    VALUE = 1  # It is compared by its `repr`.
    CONSTANT = 2  # It is compared by identity, and never changes.
    SAME = 3  # It is compared by identity, and what it holds is its library's affair.
    HOST_ARRAY = 4
    TUPLE = 5
    SEQUENCE = 6
    SET = 7
    DICT = 8
    INSTANCE = 9  # Those of its attributes count that some code names.
    WHOLE_INSTANCE = 10  # All its attributes count, since a library's code reads them.
    CLASS = 11
    MODULE = 12
    FUNCTION = 13
    BUILTIN = 14
    WRAPPER = 15  # It is made of the objects that the collector knows it to hold.
    STREAM = 16
    GRAPHED = 17  # Only the function that it wraps counts.
    REFUSED = 18


def package_of(thing: object) -> str:
    return str(getattr(thing, "__module__", None)).partition(".")[0]


def is_library(module: str) -> bool:
    return module.partition(".")[0] in LIBRARIES


def slots_of(cls: type) -> list[Any]:
    """The descriptors of the `__slots__` that it has, and that it inherits."""
    members = [vars(each).values() for each in cls.__mro__ if "__slots__" in vars(each)]
    return [it for each in members for it in each if type(it) is types.MemberDescriptorType]


def _is_plain_python(cls: type) -> bool:
    """Whether its instances have no fields but their attributes."""
    pointers = len(slots_of(cls)) + (cls.__dictoffset__ > 0) + (cls.__weakrefoffset__ > 0)
    return cls.__basicsize__ <= object.__basicsize__ + 8 * pointers and not cls.__itemsize__


def _known_fault(cls: type) -> str | None:
    is_torchs = (package_of(cls), cls.__name__) == ("torch", "Generator")
    is_numpys = cls.__module__.startswith("numpy.random")
    if is_numpys or is_torchs or cls.__name__ in ("Random", "RandomState"):
        return "draws random numbers from a seed on the host"
    if package_of(cls) in LIBRARIES and cls.__name__.endswith(("Stream", "Event")):
        return "is a stream or an event, whose work a graph would miss"
    return None


def why_refused(cls: type) -> str:
    name = f"{cls.__module__}.{cls.__qualname__}"
    return _known_fault(cls) or f"is a {name}, whose state cannot be seen"


def _array_types() -> tuple[type, ...]:
    found = getattr(sys.modules.get("cupy"), "ndarray", View)
    return View, found, getattr(sys.modules.get("torch"), "Tensor", View)


def kind_of(cls: type) -> Kind:
    name, package = cls.__name__, package_of(cls)
    for bases, kind in (
        (_array_types(), Kind.ARRAY),
        (_CONSTANTS, Kind.CONSTANT),
        ((np.ndarray, np.void, bytearray), Kind.HOST_ARRAY),
        ((np.generic, int, float, complex, str, bytes, range), Kind.VALUE),
        (tuple, Kind.TUPLE),
        ((list, deque), Kind.SEQUENCE),
        ((set, frozenset), Kind.SET),
        ((dict, OrderedDict), Kind.DICT),
        (type, Kind.CLASS),
        (types.ModuleType, Kind.MODULE),
        (types.FunctionType, Kind.FUNCTION),
        ((types.BuiltinFunctionType, types.MethodWrapperType), Kind.BUILTIN),
        (_WRAPPERS, Kind.WRAPPER),
        (Stream, Kind.STREAM),
    ):
        if issubclass(cls, bases):
            return kind
    is_known = package in _PURE | PLUMBING | {"decimal", "pathlib"}
    if package == "typing" or (is_known and name in _CONSTANT_NAMES):
        return Kind.CONSTANT
    if is_known and name in _VALUE_NAMES:
        return Kind.VALUE
    if name == "cython_function_or_method":
        return Kind.BUILTIN
    return _kind_of_object(cls)


def _kind_of_object(cls: type) -> Kind:
    packages = {package_of(each) for each in cls.__mro__} - {"builtins", "abc", "typing"}
    if any(map(_known_fault, cls.__mro__)):
        return Kind.REFUSED
    if cls.__name__ == "Graphed" and PACKAGE in packages:
        return Kind.GRAPHED
    if PACKAGE in packages or (cls.__name__ in _KERNELS and packages & LIBRARIES):
        return Kind.SAME
    if _is_plain_python(cls):
        is_read = packages & (LIBRARIES | PLUMBING) and cls is not types.SimpleNamespace
        return Kind.WHOLE_INSTANCE if is_read else Kind.INSTANCE
    return Kind.SAME if packages & (LIBRARIES - {"itertools"}) else Kind.REFUSED


def _home_of(function: Any) -> str:
    owner = getattr(function, "__self__", None)
    if function.__module__ or owner is None:
        return package_of(function)
    # A method is of the class that defines it, which may be `dict` for a class of the user's.
    classes = (owner if isinstance(owner, type) else type(owner)).__mro__
    return package_of(next((it for it in classes if function.__name__ in vars(it)), type))


def is_pure(function: Any) -> bool:
    """Whether a compiled function is known to depend on its arguments, and change nothing else."""
    if type(function) is types.MethodWrapperType:
        return True
    is_random = str(function.__module__).startswith("numpy.random")
    return _home_of(function) in _PURE and not (is_random or function.__name__ in _IMPURE_NAMES)


def reaches_outside(function: Any) -> bool:
    """The narrower test, for what a library's own code calls."""
    name = function.__name__
    is_outside = _home_of(function) in _OUTSIDE and name not in _HARMLESS
    return is_outside or name in ("fromfile", "print", "start_new_thread", "tofile", "warn")
