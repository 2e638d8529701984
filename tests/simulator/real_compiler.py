"""A mark for the tests that expect NVRTC's verdict, since the simulator also runs without it."""

import pytest

from cuda_oxide_py.compiler import nvrtc
from cuda_oxide_py.errors import CompileError


def _has_nvrtc():
    try:
        return bool(nvrtc.identity())
    except CompileError:
        return False


needs_nvrtc = pytest.mark.skipif(not _has_nvrtc(), reason="needs NVRTC")
