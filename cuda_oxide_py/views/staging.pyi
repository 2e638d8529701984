from ..typing import HostArray
from .view import View

def move_if_contiguous(staging: View, array: HostArray, to_staging: bool) -> bool: ...
