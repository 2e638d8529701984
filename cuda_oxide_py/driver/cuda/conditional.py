"""Conditional nodes of graphs, and the kernel that tells one whether to run its body."""

import functools
from typing import Any, NamedTuple

from cuda.bindings import driver

from ...compat import cupy_private
from .builtin import launch_one_thread
from .driver import check

# The driver supplies this function when it loads the kernel.
SOURCE = """
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(
    unsigned long long handle, unsigned int value);

extern "C" __global__ void ox_test_flag(unsigned long long handle, const char* flag, long size) {
    cudaGraphSetConditional(handle, size == 1 ? *flag != 0 : *(const int*)flag != 0);
}
"""
# CUDA 13 added edge data to this call; CUDA 12 has that form under a suffix.
_add_node = getattr(driver, "cuGraphAddNode_v2", driver.cuGraphAddNode)


class Conditional(NamedTuple):
    node: int
    handle: int  # What a kernel sets it by.
    body: Any


@functools.cache
def load_test(device: int) -> Any:
    """It is apart from the other built-in kernels, so that only its users pay for loading it."""
    return cupy_private.original("RawModule")(code=SOURCE).get_function("ox_test_flag").kernel


def add_conditional(graph: Any, repeats: bool) -> Conditional:
    context, kinds = check(driver.cuCtxGetCurrent()), driver.CUgraphConditionalNodeType
    handle = check(driver.cuGraphConditionalHandleCreate(graph, context, 0, 0))
    node = driver.CUgraphNodeParams()
    node.type = driver.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL
    node.conditional.type = (
        kinds.CU_GRAPH_COND_TYPE_WHILE if repeats else kinds.CU_GRAPH_COND_TYPE_IF
    )
    node.conditional.handle, node.conditional.ctx, node.conditional.size = handle, context, 1
    added = check(_add_node(graph, None, None, 0, node))
    body = driver.CUgraph(int(node.conditional.phGraph_out[0]))
    return Conditional(int(added), int(handle), body)


def launch_test(conditional: Conditional, address: int, nbytes: int, stream: int) -> None:
    kernel = load_test(int(check(driver.cuCtxGetDevice())))
    launch_one_thread(int(kernel.ptr), stream, conditional.handle, address, nbytes)
