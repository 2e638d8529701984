"""A function's instructions, reduced to the few steps by which an address can move or be used."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from . import values
from .parser import INTEGER, NAME, Function
from .polls import polling_loads
from .values import Value


class Address(NamedTuple):
    base: str
    offset: int
    space: str  # "" for a generic address.


class Compute(NamedTuple):
    result: str
    operands: list[str]
    rule: Callable[..., Value]
    into: str | None = None  # The function that has the result, if that is another.


class Zero(NamedTuple):
    """A literal 0, which is a null pointer if the register is otherwise a pointer."""

    result: str


class Load(NamedTuple):
    result: str
    address: Address
    width: int
    polls: bool = False


class Store(NamedTuple):
    operand: str
    address: Address
    width: int


class Call(NamedTuple):
    results: list[str]
    callee: str
    arguments: list[str]


class Unknown(NamedTuple):
    """An instruction that may do anything with its operands."""

    operands: list[str]


Step = Compute | Zero | Load | Store | Call | Unknown

ANYTHING = "?"  # An operand with no definition, and so a number.
PRIVATE = "?private"  # The address of memory that no array is in, such as the heap of `malloc`.
ANY_WIDTH = 1 << 32

_ADDRESS = re.compile(rf"\[\s*+([\w$%]++)\s*+(?:\+?\s*+({INTEGER.pattern})\s*+)?\]")
_TYPE = re.compile(r"(?:[bsuf]|bf)(8|16|32|64|128)(?:x2)?")
_SPACES = "global", "const", "shared", "local", "param"
# These move no address, and change no array.
_IDLE = frozenset(
    (
        *("setp", "testp", "isspacep", "bra", "brx", "ret", "exit", "trap", "brkpt", "bar"),
        *("barrier", "membar", "fence", "nanosleep", "pmevent", "prefetch", "prefetchu"),
        *("applypriority", "griddepcontrol", "setmaxnreg"),
    )
)
# These reach only memory on the chip, or make a cache policy.
_ON_CHIP = "mbarrier", "ldmatrix", "stmatrix", "wgmma", "tcgen05", "createpolicy"
# For those whose result is one of their first operands, how many that can be.
_CHOICES = {"mov": 1, "cvta": 1, "mapa": 1, "selp": 2, "slct": 2, "min": 3, "max": 3}
_RULES: dict[str, tuple[Callable[..., Value], int]] = {
    "add": (values.plus, 2),
    "sub": (values.minus, 2),
    "mul": (values.times, 2),
    "mad": (values.multiply_add, 3),
    "shl": (values.shifted, 2),
    "and": (values.masked, 2),
    "or": (values.with_bits, 2),
}


class Opcode(NamedTuple):
    name: str
    words: frozenset[str]
    spaces: list[str]
    width: int  # That of its last type, in bytes.
    is_float: bool


@lru_cache(4096)
def decode(opcode: str) -> Opcode:
    name, *words = [word.partition("::")[0] for word in opcode.split(".")]
    types = [found for word in words if (found := _TYPE.fullmatch(word))]
    width, is_float = (int(types[-1][1]) // 8, "f" in types[-1][0]) if types else (4, False)
    return Opcode(name, frozenset(words), [w for w in words if w in _SPACES], width, is_float)


def steps_of(function: Function) -> list[Step]:
    polling = polling_loads(function)
    steps: list[Step] = []
    for position, (text, operands, _) in enumerate(function.instructions):
        opcode = decode(text)
        if operands and opcode.name not in _IDLE:
            try:
                steps += list(_steps(opcode, operands, position in polling))
            except ValueError:  # It is not known here, or has other operands than it should.
                steps.append(Unknown(NAME.findall(" ".join(operands))))
    return steps


def _items(operand: str) -> list[str]:
    """Those of a vector, of a list, or of a pair of results."""
    return re.findall(r"[^\s,|{}()]+", operand)


def address_of(operand: str, space: str, skip: int = 0) -> Address:
    found = _ADDRESS.fullmatch(operand)
    if found is None:
        raise ValueError(operand)
    return Address(found[1], int(found[2] or "0", 0) + skip, space)


def _steps(opcode: Opcode, operands: list[str], polls: bool) -> Iterator[Step]:
    name, width, space = opcode.name, opcode.width, [*opcode.spaces, ""][0]
    addresses = [each for each in operands if each[0] == "["]
    if name == "call":
        has_results = operands[0][0] == "("
        callee, arguments, *_ = [*operands[has_results:], "()"]
        yield Call(_items(operands[0]) if has_results else [], callee, _items(arguments))
    elif name == "alloca":
        yield Call(operands[:1], name, [])
    elif not addresses or name in _ON_CHIP:
        yield from () if operands[0][0] == "[" else _arithmetic(opcode, *operands)
    elif name == "cp":
        yield from _copy(opcode, addresses)
    elif len(addresses) > 1 or "bulk" in opcode.words:
        raise ValueError(name)
    elif name in ("ld", "ldu"):
        for index, result in enumerate(_items(operands[0])):
            yield Load(result, address_of(addresses[0], space, index * width), width, polls)
    elif name == "st":
        _, stored, *_ = operands
        for index, operand in enumerate(_items(stored)):
            yield Store(operand, address_of(addresses[0], space, index * width), width)
    elif name in ("atom", "red", "wmma"):
        at, width = operands.index(addresses[0]), ANY_WIDTH if name == "wmma" else width
        # A reduction has no result, but it still loads.
        for result in ["$reduced"] if name == "red" else _items(" ".join(operands[:at])):
            yield Load(result, address_of(addresses[0], space), width)
        # An update can leave a sum of the old value and the new, which is neither of them.
        for operand in [ANYTHING, *_items(" ".join(operands[at + 1 :]))]:
            if "load" not in opcode.words:
                yield Store(operand, address_of(addresses[0], space), width)
    else:
        raise ValueError(name)


def _arithmetic(opcode: Opcode, result: str, *inputs: str) -> Iterator[Step]:
    name = opcode.name
    is_scalar = NAME.fullmatch(result) and inputs and inputs[0][0] != "{"
    if not is_scalar or opcode.words & {"hi", "cc", "sat"}:
        names = [] if opcode.is_float and name != "mov" else NAME.findall(" ".join(inputs))
        yield from (Compute(each, names, values.mixed) for each in NAME.findall(result))
    elif name == "cvta" and opcode.words & {"shared", "local"}:
        yield Compute(result, [inputs[0], PRIVATE], values.on_chip)
    elif name in _CHOICES:
        for each in inputs[: _CHOICES[name]]:
            is_null = each == "0" and opcode.width == 8
            yield Zero(result) if is_null else Compute(result, [_symbol_of(each)], values.same)
    elif opcode.is_float:  # What comes of it is a number, so no address is lost track of.
        yield Compute(result, [], values.mixed)
    elif name in _RULES and len(inputs) == _RULES[name][1]:
        yield Compute(result, list(inputs), _RULES[name][0])
    elif name == "cvt" and opcode.width == 4 and opcode.words & {"s64", "u64"}:
        yield Compute(result, [inputs[0]], values.same)
    else:
        yield Compute(result, NAME.findall(" ".join(inputs)), values.mixed)


def _symbol_of(operand: str) -> str:
    """A variable's address with an offset is too rare to follow."""
    if "+" in operand or "[" in operand or "(" in operand:
        raise ValueError(operand)
    return operand


def _copy(opcode: Opcode, addresses: list[str]) -> Iterator[Step]:
    """`cp.async` and its bulk forms, whose opcode names the space of each end."""
    if opcode.words & {"prefetch", "mbarrier"} and len(addresses) == 1:
        return
    ends = []
    for operand, space in zip(addresses[:2], opcode.spaces, strict=True):
        if "tensor" in opcode.words and space == "global":
            # A tensor map begins with the address of its array.
            descriptor = address_of(f"{operand.partition(',')[0]}]", "")
            operand = f"[{descriptor.base}$array]"
            yield Load(operand[1:-1], descriptor, 8)
        ends.append(address_of(operand, space))
    target, source = ends
    yield Load(f"{source.base}$copy", source, ANY_WIDTH)
    yield Store(f"{source.base}$copy", target, ANY_WIDTH)
