from ..order.timeline import Fence
from ..submit.stream import Stream
from ..submit.submission import Purpose
from ..typing import StreamLike
from .view import View

def fill(view: View, pattern: bytes, stream: StreamLike, purpose: Purpose = ...) -> None: ...
def copy_step(
    purpose: Purpose, target: View, source: View, stream: StreamLike, after: Stream | None = None
) -> Fence | None: ...
def copy_if_simple(target: View, source: object, stream: StreamLike) -> bool: ...
