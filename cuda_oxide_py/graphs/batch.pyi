from contextlib import AbstractContextManager

from ..typing import ArrayLike

def batch(*arrays: ArrayLike) -> AbstractContextManager[None]: ...
