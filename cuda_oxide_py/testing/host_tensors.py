"""`ox.testing.cpu_tensors`: PyTorch's CPU tensors as the arguments of simulated kernels.

The simulator runs on the host, so a kernel can use a tensor's own bytes. PyTorch's CPU operations
know nothing of streams, so each launch is complete before its call returns.
"""

from collections.abc import Iterator
from typing import Any

from .. import backends
from ..driver.work import Work
from ..errors import DeviceError
from ..interop import libraries
from ..interop.protocols import host_importers
from ..memory.block import foreign_block
from ..order.context import current_context
from ..order.observer import Observer, observing
from ..submit.operands import Operands
from ..submit.submission import Submission
from ..support.with_block import with_block
from ..views import elements
from ..views.storage import foreign_storage
from ..views.view import View, view_storage
from .checks import also_checking


def _import(tensor: Any, operands: Operands) -> View | None:
    """Copies and `ox.asarray` still take such a tensor for data on the host."""
    is_launch = isinstance(operands, Submission) and operands.kind == "launch"
    if not (is_launch and libraries.is_torch(tensor) and tensor.device.type == "cpu"):
        return None
    if tensor.layout is not libraries.torch().strided or tensor.is_conj() or tensor.is_neg():
        return None
    owner, dtype = tensor.untyped_storage(), elements.parse(tensor.dtype)
    block = foreign_block(current_context()._primary, owner.data_ptr(), owner.nbytes())
    layout = tuple(tensor.shape), [each * dtype.itemsize for each in tensor.stride()]
    address = int(tensor.data_ptr())
    return view_storage(
        View, foreign_storage(block, owner), address, dtype, *layout, autograd=tensor
    )


@with_block
def _completing(submission: Submission) -> Iterator[None]:
    yield
    if (fence := submission.fence) is not None:
        fence.wait()


class _Completer(Observer):
    def admit(self, submission: Submission, work: Work) -> Work:
        if submission.kind == "launch":
            submission.enter(_completing(submission))
        return work


@with_block
def cpu_tensors() -> Iterator[None]:
    """Let PyTorch's CPU tensors be kernel arguments, so that `gradcheck` needs no GPU.

    Each launch in the block is complete when its call returns. The `bounds` check is on, since a
    stray write would land in the process's own memory. Raises `DeviceError` on a real GPU.
    """
    if backends.backend() != "sim":
        raise DeviceError("CPU tensors need the simulator; set CUDA_OXIDE_BACKEND=sim")
    with also_checking("bounds"), observing(_Completer()):
        host_importers.append(_import)
        try:
            yield
        finally:
            host_importers.remove(_import)
