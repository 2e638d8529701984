"""The decorators that multiply, skip or seed whole tests. They import pytest only when used."""

import contextlib
import functools
import importlib
import itertools
import os
import random
import sys
import unittest
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np

from ..forwarding import Function
from ..random import get_random_state
from .assertions import require

__all__ = [
    "fix_random",
    "generate_seed",
    "installed",
    "multi_gpu",
    "numpy_satisfies",
    "parameterize",
    "product",
    "product_dict",
    "slow",
    "with_requires",
]
_Case = dict[str, Any]
_seeded_tests: list[None] = []  # One item for each `fix_random` in force.


def _pytest() -> Any:
    return importlib.import_module("pytest")


def product(parameter: dict[str, Any]) -> list[_Case]:
    return product_dict(*([{name: it} for it in parameter[name]] for name in sorted(parameter)))


def product_dict(*parameters: Any) -> list[_Case]:
    return [functools.reduce(dict.__or__, row, {}) for row in itertools.product(*parameters)]


def _label(index: int, case: _Case) -> str:
    """The end of a case's name, spelled as CuPy does so that `-k` selects the same tests."""
    words = [
        f"{name}={getattr(it, '__name__', None) or repr(it)}" for name, it in sorted(case.items())
    ]
    return f"_param_{index}_{{{', '.join(words)}}}"


def _as_attributes(case: _Case) -> _Case:
    return {k: staticmethod(v) if isinstance(v, FunctionType) else v for k, v in case.items()}


def parameterize(*cases: _Case, _ids: bool = True) -> Function:
    """Run a class's tests once for each case, whose items are attributes of `self`."""

    def as_subclasses(base: type) -> None:
        # pytest cannot parametrize these. The subclasses take the place of the class in its module.
        for index, case in enumerate(cases):
            members = {**_as_attributes(case), "__module__": base.__module__}
            subclass = type(base.__name__ + _label(index, case), (base,), members)
            setattr(sys.modules[base.__module__], subclass.__name__, subclass)

    def with_fixture(base: type) -> type:
        labels = [_label(i, case) if _ids else str(i) for i, case in enumerate(cases)]

        def take_case(self: object, request: Any) -> None:
            vars(self).update(request.param)

        fixture = _pytest().fixture(autouse=True, params=cases, ids=labels)(take_case)
        return type(base.__name__, (base,), {"__module__": base.__module__, "_case": fixture})

    return lambda base: (as_subclasses if issubclass(base, unittest.TestCase) else with_fixture)(
        base
    )


def installed(*specifiers: str) -> bool:
    metadata = importlib.import_module("importlib.metadata")

    def is_met(specifier: str) -> bool:
        wanted = importlib.import_module("packaging.requirements").Requirement(specifier)
        # CuPy is the stand-in here, whichever distribution of it is installed.
        if wanted.name == "cupy":
            return bool(wanted.specifier.contains(importlib.import_module("cupy").__version__))
        found = [*metadata.distributions(name=wanted.name)] or [
            metadata.distribution(name)
            for name in metadata.packages_distributions().get(wanted.name, ())
        ]
        return bool(found) and wanted.specifier.contains(found[0].version, prereleases=True)

    return all(map(is_met, specifiers))


def numpy_satisfies(version_range: str) -> bool:
    return installed("numpy" + version_range)


def with_requires(*requirements: str) -> Any:
    reason = f"needs {' and '.join(requirements)}"
    return _pytest().mark.skipif(not installed(*requirements), reason=reason)


def slow(*args: Any, **keywords: Any) -> Any:
    return _pytest().mark.slow(*args, **keywords)


def multi_gpu(gpu_num: int) -> Function:
    mark, limit = _pytest().mark, int(os.environ.get("CUPY_TEST_GPU_LIMIT", -1))
    skip = mark.skipif(limit in range(gpu_num), reason=f"needs {gpu_num} GPUs")
    return lambda test: skip(mark.multi_gpu(test))


@contextlib.contextmanager
def _fixed_seeds() -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        if not _seeded_tests:
            ours = get_random_state()
            undo.callback(random.setstate, random.getstate())
            undo.callback(np.random.set_state, np.random.get_state())
            undo.callback(vars(ours).update, dict(vars(ours)))  # Seeding replaces its source.
            is_fixed = os.environ.get("CUPY_TEST_RANDOM_NONDETERMINISTIC", "0") == "0"
            # CuPy uses these seeds, so the host's numbers are those of a run on a GPU.
            random.seed(99 if is_fixed else None)
            np.random.seed(100 if is_fixed else None)
            ours.seed(101 if is_fixed else None)
        _seeded_tests.append(None)
        undo.callback(_seeded_tests.pop)
        yield


def fix_random() -> Function:
    """Seed Python, NumPy and CuPy for a test, or for each test of a `unittest.TestCase`."""

    def decorate(test: Any) -> Any:
        if isinstance(test, FunctionType):
            return _fixed_seeds()(test)
        if not (isinstance(test, type) and issubclass(test, unittest.TestCase)):
            raise ValueError(f"fix_random takes a test or a unittest.TestCase; got {test!r}")
        set_up = test.setUp

        def seed_and_set_up(self: unittest.TestCase) -> None:
            self.enterContext(_fixed_seeds())
            set_up(self)

        test.setUp = seed_and_set_up  # type: ignore[method-assign]
        return test

    return decorate


def generate_seed() -> int:
    require(_seeded_tests, "generate_seed is for tests under fix_random")
    return int(np.random.randint(np.iinfo(np.int32).max))
