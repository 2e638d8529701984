"""A kernel's accesses to global memory, each tied to the pointers that it may go through."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..effects import COMPILERS_OWN, Path
from .analysis import linked
from .flow import Flow
from .parser import INTEGER, Instruction, Program
from .steps import Step, address_of, decode
from .values import bits

# The words of the parameters, or the variable, that an address is a sum of. One is its pointer.
Origin = tuple[Path, ...]

_VERBS = {"ld": "reads", "ldu": "reads", "st": "writes", "atom": "updates", "red": "updates"}
_ON_CHIP = {"shared", "local", "param", "const"}
_NOT_MEMORY = "prefetch", "prefetchu", "applypriority", "discard", "createpolicy", "fence"
_MOST_ORIGINS = 4


class Site(NamedTuple):
    verb: str
    base: str  # A register or a variable.
    offset: int
    nbytes: int
    origins: tuple[Origin, ...]  # It is in bounds if it is inside any of these.
    is_swap: bool  # CUDA's headers update a narrow element by swapping the word around it.


def may_be_global(instruction: Instruction) -> bool:
    opcode = decode(instruction.opcode)
    has_address = any(each[0] == "[" for each in instruction.operands)
    is_on_chip = opcode.name in ("mbarrier", "ldmatrix", "stmatrix") or (
        opcode.spaces and _ON_CHIP.issuperset(opcode.spaces)
    )
    return has_address and not is_on_chip and opcode.name not in _NOT_MEMORY


def sites_of(
    program: Program, kernel: str, steps_in: Callable[[str], list[Step]]
) -> tuple[dict[int, Site], int]:
    """The accesses that can be checked, by position, and the number of those that cannot."""
    steps, _ = linked(program, kernel, steps_in)
    flow, sites = Flow(program, kernel, steps), {}
    callees = [program.functions[name] for name in {name for name, _ in steps} - {kernel}]
    untied = sum(may_be_global(each) for callee in callees for each in callee.instructions)
    for position, instruction in enumerate(program.functions[kernel].instructions):
        if may_be_global(instruction):
            site = _site(instruction, flow, kernel, program)
            untied += site is None
            if site is not None and site.origins:
                sites[position] = site
    return sites, untied


def _site(instruction: Instruction, flow: Flow, kernel: str, program: Program) -> Site | None:
    """None if it cannot be tied to a pointer. One that reaches no array has no origins."""
    opcode = decode(instruction.opcode)
    addresses = [each for each in instruction.operands if each[0] == "["]
    vector = re.search(r"\.v([248])\b", instruction.opcode)
    verb, nbytes = _VERBS.get(opcode.name), opcode.width * int(vector[1] if vector else 1)
    if re.search(r"16x2\b", instruction.opcode):
        nbytes *= 2
    if opcode.name == "cp" and opcode.words & {"ca", "cg"} and _is_whole(instruction.operands):
        verb, nbytes, addresses = "reads", int(instruction.operands[2], 0), addresses[1:]
    try:
        [address] = [address_of(each, "") for each in addresses]
    except ValueError:
        return None
    origins: list[Origin | None] = []
    for choice in sorted(flow.value(kernel, address.base).choices):
        paths = [flow.paths[bit] for bit in bits(choice & ~flow.scratch)]
        if choice & flow.scratch or any(_is_private(each, program) for each in paths):
            origins.append(None)
        else:
            origins.append(tuple(each for each in paths if _is_given(each)))
    if verb is None or len(origins) > _MOST_ORIGINS:
        return None
    known = tuple(each for each in origins if each)
    if len(known) < len(origins) and any(each is not None for each in origins):
        return None
    return Site(verb, address.base, address.offset, nbytes, known, "cas" in opcode.words)


def _is_whole(operands: list[str]) -> bool:
    """Whether an asynchronous copy reads as many bytes as it writes."""
    sizes = operands[2:4]
    return len(set(sizes)) == 1 and bool(INTEGER.fullmatch(sizes[0]))


def _is_private(path: Path, program: Program) -> bool:
    """Whether it is the address of a parameter, of a constant or of a table of the compiler's."""
    is_variable = isinstance(path[0], str) and program.spaces[path[0]] == "global"
    return len(path) == 1 and (not is_variable or bool(COMPILERS_OWN.match(path[0])))


def _is_given(path: Path) -> bool:
    """Whether the host knows it: it is a variable, or one certain word of a parameter."""
    return len(path) == 1 or (len(path) == 2 and path[1][1] == 0)
