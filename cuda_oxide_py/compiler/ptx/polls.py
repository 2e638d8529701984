"""Finds the loads by which a function waits for somebody else to write."""

from collections import defaultdict
from collections.abc import Iterator

from .parser import NAME, Function

# A load with none of these may be served from a register or a stale cache for ever.
_FRESH = ".volatile", ".acquire", ".relaxed", ".cv"
_ENDS = "bra", "brx", "ret", "exit", "trap"


def polling_loads(function: Function, also: tuple[str, ...] = ()) -> set[int]:
    """The positions of the fresh loads that are in a loop whose exit depends on them.

    Instructions whose opcodes begin with one of `also` count as such loads.
    """
    instructions = function.instructions
    fresh = {
        position
        for position, (opcode, _, _) in enumerate(instructions)
        if opcode.startswith(also)
        or (opcode.startswith("ld.") and any(word in opcode for word in _FRESH))
    }
    if not fresh:
        return fresh
    found, following = set(), _successors(function)
    for loop in _loops(following):
        writers = defaultdict(list)
        for position in loop:
            for name in NAME.findall("".join(instructions[position].operands[:1])):
                writers[name].append(position)
        names = [instructions[each].guard for each in loop if not loop.issuperset(following[each])]
        while names:
            for position in writers.pop(names.pop() or "", ()):
                opcode, operands, guard = instructions[position]
                if position in fresh:
                    found.add(position)
                elif not opcode.startswith("st."):
                    names += [guard, *NAME.findall(" ".join(operands[1:]))]
    return found


def _successors(function: Function) -> list[list[int]]:
    """Where each instruction can go next. One position past the last stands for the end."""
    end = len(function.instructions)
    following = []
    for position, (opcode, _, guard) in enumerate(function.instructions):
        jumps = [function.targets.get(position, end)] if opcode.partition(".")[0] in _ENDS else []
        following.append(jumps if jumps and not guard else [*jumps, position + 1])
    return [*following, []]


def _loops(following: list[list[int]]) -> Iterator[set[int]]:
    """The instructions of each loop: those that reach a jump back without passing its target."""
    preceding, latches = defaultdict(list), defaultdict(list)
    path, is_on_path = [(0, iter(following[0]))], {0: True}
    while path:
        position, remaining = path[-1]
        if (after := next(remaining, None)) is None:
            is_on_path[path.pop()[0]] = False
            continue
        preceding[after].append(position)
        if after not in is_on_path:
            is_on_path[after] = True
            path.append((after, iter(following[after])))
        elif is_on_path[after]:
            latches[after].append(position)
    for header, pending in latches.items():
        loop = {header}
        while pending:
            if (position := pending.pop()) not in loop:
                loop.add(position)
                pending += preceding[position]
        yield loop
