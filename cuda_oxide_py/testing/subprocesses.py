"""Passing the patch on to the Python processes that patched code starts.

A child that imported the real CuPy would go unchecked, or with no GPU would skip its tests. Python
runs `sitecustomize` as it starts, so the folder of ours goes on the children's `PYTHONPATH`.
"""

import os
from contextlib import ExitStack
from pathlib import Path

_VARIABLE = "CUDA_OXIDE_PATCH_CUPY"  # `startup/sitecustomize.py` reads it.
_FOLDER = str(Path(__file__).parent / "startup")


def _set(name: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(name, None)
    else:
        os.environ[name] = value


def _path() -> list[str]:
    return os.environ["PYTHONPATH"].split(os.pathsep) if os.environ.get("PYTHONPATH") else []


def _leave_path() -> None:
    """The program may have added folders of its own meanwhile, and those stay."""
    _set("PYTHONPATH", os.pathsep.join(each for each in _path() if each != _FOLDER) or None)


def pass_patch_on(strict: bool, undo: ExitStack) -> None:
    undo.callback(_set, _VARIABLE, os.environ.get(_VARIABLE))
    _set(_VARIABLE, "strict" if strict else "warn")
    if _FOLDER not in _path():
        undo.callback(_leave_path)
        _set("PYTHONPATH", os.pathsep.join([_FOLDER, *_path()]))
