"""A Tile kernel's final IR as records of our own, and which of its arrays it may write or load.

Opcodes, operand names and element names are cuTile's. Its memory-ordering tokens are left out,
because running the operations in sequence already honours them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Value:
    """The result of one operation, or a parameter of a block. A scalar has the shape ()."""

    number: int
    element: str  # "address" for a pointer or a view
    shape: tuple[int, ...]

    @property
    def is_address(self) -> bool:
        return self.element == "address"


@dataclass(frozen=True)
class Op:
    """One operation. An enum among its attributes appears as the member's name."""

    code: str
    results: tuple[Value, ...]
    operands: Mapping[str, Any]  # each a Value, a tuple of them or None, in cuTile's order
    attributes: Mapping[str, Any]
    blocks: tuple["Block", ...]
    stores: bool
    location: str

    @property
    def inputs(self) -> Iterator[Value]:
        for operand in self.operands.values():
            if operand is not None:
                yield from operand if isinstance(operand, tuple) else (operand,)


@dataclass(frozen=True)
class Block:
    """A kernel's body, a loop's, a branch's, or the function that a reduction combines with."""

    parameters: tuple[Value, ...]
    ops: tuple[Op, ...]


def carried(loop: Op) -> tuple[Value, ...]:
    """The parameters of a loop's body that pass from one turn to the next."""
    parameters = loop.blocks[0].parameters
    return parameters if loop.operands["start"] is None else parameters[1:]


_READERS = frozenset({"tile_load", "load_pointer", "num_tiles"})
_PLAIN_STORES = frozenset({"tile_store", "store_pointer", "num_tiles"})


def accessed_pointers(body: Block) -> tuple[set[Value], set[Value]]:
    """The pointer parameters through which the kernel may write, and those that it may load from.

    Each address is traced back to the parameters that it can come from, so a list's table stands
    for its items. cuTile's own alias analysis would not do, as it cannot tell apart two arguments
    that overlap.
    """
    pointers = {parameter for parameter in body.parameters if parameter.is_address}
    sources: defaultdict[Value, set[Value]] = defaultdict(set)
    written: set[Value] = set()
    loaded: set[Value] = set()

    def flow(values: Sequence[Value], *targets: Sequence[Value]) -> None:
        for target in targets:
            for source, value in zip(values, target, strict=True):
                sources[value].add(source)

    def visit(block: Block, loop: Any, owner: Any) -> None:
        for op in block.ops:
            if op.code == "loop":
                flow(op.operands["initial_values"], carried(op), op.results)
            elif op.code in ("continue", "break"):
                flow(op.operands["values"], carried(loop), loop.results)
            elif op.code == "end_branch":
                flow(op.operands["outputs"], owner.results)
            elif op.code not in ("ifelse", "make_dummy"):
                used = {value for value in op.inputs if value.is_address}
                made = [value for value in op.results if value.is_address]
                for value in made:
                    sources[value] |= used or pointers  # one made from a number can be any
                if op.stores or not (made or op.code in _READERS):
                    written.update(used)
                if op.code not in _PLAIN_STORES and (op.stores or op.code in _READERS or not made):
                    loaded.update(used)
            for inner in op.blocks:
                visit(inner, op if op.code == "loop" else loop, op)

    visit(body, None, None)
    for accessed in written, loaded:
        pending = list(accessed)
        while pending:
            found = sources[pending.pop()] - accessed
            accessed |= found
            pending += found
    return written & pointers, loaded & pointers
