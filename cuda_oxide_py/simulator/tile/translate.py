"""Turn a block of Tile IR into a Python function, so that a launch decodes nothing.

Control flow becomes Python's own. Every other operation becomes a call of a function that was
built for it, with its operands in order:

    def block(launch, v0, v1, v2):
        v3 = f0(launch)
        v4 = f1(launch, v0, (v1,), (v2,))

The text holds only these numbered names, never anything from the kernel's source.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from ...compiler.tile_ir import Block, Op, Value, carried
from ..function import Fault
from . import arithmetic, memory, tiles
from .elements import Unsupported, constant, undefined

_PURE = arithmetic.BUILDERS | tiles.BUILDERS
_HINTS = frozenset({"assume_div_by", "assume_bounded", "assign"})
_ELEMENTWISE = {*arithmetic.BUILDERS, *_HINTS, "typed_const", "end_branch"}
# They let a launch start before the last one ends, which the simulator never does.
_IGNORED = ("grid_dependency_control_wait", "grid_dependency_control_launch_dependents")


def translate(body: Block) -> Callable[..., None]:
    """The function `(launch, *parameters)` that runs one block of the grid."""
    writer = _Writer()
    lines = [f"def block(launch, {_names(body.parameters)}):", *writer.block(body, None, None)]
    exec(compile("\n".join(lines), "<tile kernel>", "exec"), writer.namespace)
    function: Callable[..., None] = writer.namespace["block"]
    return function


def _names(values: Sequence[Value]) -> str:
    return "".join(f"v{value.number}, " for value in values)


def _expression(operand: Value | tuple[Value, ...] | None) -> str:
    if isinstance(operand, tuple):
        return f"({_names(operand)})"
    return "None" if operand is None else f"v{operand.number}"


def _assign(targets: Sequence[Value], values: Sequence[Value]) -> str:
    return f"{_names(targets)} = {_names(values)}" if targets else "pass"


def _counter(op: Op) -> Callable[..., Iterator[Any]]:
    def count(start: Any, stop: Any, step: Any) -> Iterator[Any]:
        if step <= 0:
            raise Fault(f"a loop's step must be positive, got {step}, at {op.location}")
        return map(start.dtype.type, range(start, stop, step))

    return count


class _Writer:
    def __init__(self) -> None:
        self.namespace: dict[str, Any] = {}

    def block(self, block: Block, loop: Op | None, owner: Op | None) -> list[str]:
        lines = [line for op in block.ops for line in self._lines(op, loop, owner)]
        return ["    " + line for line in lines or ["pass"]]

    def _bind(self, function: Callable[..., Any]) -> str:
        name = f"f{len(self.namespace)}"
        self.namespace[name] = function
        return name

    def _lines(self, op: Op, loop: Any, owner: Any) -> list[str]:
        operands = op.operands
        match op.code:
            case "typed_const":
                self.namespace[_expression(op.results[0])] = constant(
                    op.attributes["value"], op.results[0]
                )
                return []
            case "make_dummy":
                result = op.results[0]
                self.namespace[_expression(result)] = (
                    np.zeros(result.shape, np.int64) if result.is_address else undefined(result)
                )
                return []
            case "ifelse":
                then, otherwise = (self.block(block, loop, op) for block in op.blocks)
                return [f"if {_expression(operands['cond'])}:", *then, "else:", *otherwise]
            case "loop":
                return self._loop(op)
            case "continue" | "break":
                return [_assign(carried(loop), operands["values"]), op.code]
            case "end_branch" if owner.code == "ifelse":
                return [_assign(owner.results, operands["outputs"])]
            case "end_branch":
                return [f"return {_names(operands['outputs'])}"]
            case "return":
                return ["return"]
            case "tile_reduce" | "tile_scan":
                return self._fold(op)
            case code if code in _HINTS:
                return [_assign(op.results, list(op.inputs))]
            case code if code in _IGNORED:
                return []
        return [self._call(op)]

    def _loop(self, op: Op) -> list[str]:
        [body] = op.blocks
        head = "while True:"
        if op.operands["start"] is not None:
            bounds = _names([op.operands[name] for name in ("start", "stop", "step")])
            head = f"for {_expression(body.parameters[0])} in {self._bind(_counter(op))}({bounds}):"
        return [
            _assign(carried(op), op.operands["initial_values"]),
            head,
            *self.block(body, op, op),
            _assign(op.results, carried(op)),
        ]

    def _fold(self, op: Op) -> list[str]:
        [body] = op.blocks
        name = combine = f"combine{op.results[0].number}"
        # The body is written for scalars. Most are elementwise, and take whole tiles as they are.
        if not all(inner.code in _ELEMENTWISE for inner in body.ops):
            combine = f"{self._bind(tiles.lane_by_lane)}({name})"
        fold = self._bind(tiles.reduce(op) if op.code == "tile_reduce" else tiles.scan(op))
        return [
            f"def {name}({_names(body.parameters)}):",
            *self.block(body, None, op),
            f"{_names(op.results)} = {fold}({combine}, {_expression(op.operands['xs'])})",
        ]

    def _call(self, op: Op) -> str:
        arguments = [_expression(operand) for operand in op.operands.values()]
        try:
            if op.code in _PURE:
                function = _PURE[op.code](op)
            elif op.code in memory.BUILDERS:
                function = memory.BUILDERS[op.code](op)
                arguments.insert(0, "launch")
            else:
                raise Unsupported(f"the Tile operation {op.code}")
        except Unsupported as error:
            raise Unsupported(f"{error}, at {op.location}") from None
        call = f"{self._bind(function)}({', '.join(arguments)})"
        return " = ".join(filter(None, [", ".join(map(_expression, op.results)), call]))
