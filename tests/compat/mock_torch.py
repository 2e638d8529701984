"""Enough of PyTorch for a launch on the simulator. Importing this installs it as `torch`."""

import ctypes
import sys
from types import ModuleType
from types import SimpleNamespace as Namespace

import dlpack_structs as dlpack

calls = []
torch = sys.modules["torch"] = ModuleType("torch")


class Tensor:
    """A float32 tensor, which is its own storage, over one of ours."""

    is_cuda, layout, dtype = True, "strided", "float32"

    def __init__(self, memory):
        self.memory, self.shape = memory, memory.shape
        self.data_ptr, self.nbytes = lambda: memory.ptr, lambda: memory.nbytes
        self.detach = self.untyped_storage = lambda: self
        self.is_neg = self.resizable = lambda: False
        self.get_device = lambda: 0

    def stride(self):
        calls.append("described in Python")
        return (1,)


@dlpack.Describe
def describe(tensor, out):
    calls.append("described in C")
    tensor.layout_in_c = (ctypes.c_int64 * 1)(*tensor.shape), (ctypes.c_int64 * 1)(1)
    out[0] = dlpack.Tensor(tensor.data_ptr(), 2, 0, 1, 2, 32, 1, *tensor.layout_in_c)
    return 0


def _logged(name, result=None):
    return lambda *args: calls.append(name) or result


table = dlpack.ExchangeTable(major=1, minor=3, describe=describe)
_NAME = b"dlpack_exchange_api"
Tensor.__dlpack_c_exchange_api__ = dlpack.new_capsule(ctypes.addressof(table), _NAME, None)
frames = Namespace(
    _FrameAction=Namespace(SKIP=1),
    _FrameExecStrategy=lambda *actions: actions,
    set_code_exec_strategy=lambda code, strategy: skipped.add(code),
)
skipped = set()
torch.Tensor = torch.UntypedStorage = Tensor
torch.strided, torch.compile = "strided", None
torch.jit = Namespace(is_tracing=bool)
torch.autograd = Namespace(graph=Namespace(increment_version=_logged("public version")))
torch.cuda = Namespace(current_stream=_logged("public stream", Namespace(cuda_stream=0)))
torch._C = Namespace(
    _dynamo=Namespace(eval_frame=frames),
    _increment_version=_logged("private version"),
    _cuda_getCurrentRawStream=_logged("private stream", 0),
)
