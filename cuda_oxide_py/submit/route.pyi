# Generated from route.pyx by `make stubs`. Do not edit.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-any-generics
"""Whether launches go by `cuLaunchKernel`, or as a cached graph whose nodes are rewritten.

On the machines that we measured, a graph of one node costs the host about half as much as a plain
launch. It is still enqueued at once and in stream order. But it costs the GPU a little more, and
other machines may differ. So it is taken only for a kernel that is launched often, on a stream that
keeps up with the host, and once both routes have been timed in this process. Rewriting a node's
shape costs more than its arguments, so a shape that comes often has a graph of its own.

A batch's group costs a twentieth of a launch for each node. But a graph's edges are fixed, and a
new graph costs more than launching its nodes. So a group gets one the second time that the same
kernels come with the same edges. Any other goes as a line of nodes, whose kernels are rewritten as
well, for half a launch each. Call order is right for any data, so one line serves all groups of a
length. That is a power of two, and the launches past its end go as they would have alone.
"""
from typing import final

@final
class Router:
    ...

def configure(setting: str | None=None) -> None:
    """Start afresh with a setting, or else with that of `CUDA_OXIDE_LAUNCH`."""

def look_at(stream):
    ...
