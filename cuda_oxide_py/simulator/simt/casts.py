"""Adds to g++'s assembly the calls that give an out-of-range cast a GPU's result. See casts.h."""

import re

from .processors import Processor

_HANDLER = "__ubsan_handle_float_cast_overflow"
_LONGEST_WAY = 200  # In lines, from a handler to its cast. It ends a walk round a loop.


def saturate(assembly: str, processor: Processor) -> str:
    if _HANDLER not in assembly:
        return assembly
    lines = assembly.split("\n")
    labels = {line[:-1]: at for at, line in enumerate(lines) if line.endswith(":")}
    mended = []
    for at, line in enumerate(lines):
        if cast := processor.cast.fullmatch(line):
            mended += [line, *processor.mending(cast[1])]
        elif _HANDLER not in line:
            mended.append(line)
        elif _reaches_cast(lines, labels, at + 1, processor):
            mended.append(line.replace(_HANDLER, "__ox_cast_overflows"))
    return "\n".join(mended)


def _reaches_cast(lines: list[str], labels: dict[str, int], at: int, processor: Processor) -> bool:
    """The compiler may drop a cast and keep its handler, whose result the next cast would take.

    That one has a check of its own, which is a branch and then a call. A branch with no call is the
    start of x86's cast to `unsigned long`.
    """
    has_branched = False
    for _ in range(_LONGEST_WAY):
        line, at = lines[at], at + 1
        instruction, _, operand = line.strip().partition("\t")
        if processor.cast.fullmatch(line):
            return True
        if (
            instruction == "ret"
            or _HANDLER in line
            or (has_branched and instruction == processor.call)
        ):
            break
        if instruction == processor.jump:
            at = labels.get(operand, at)
        elif re.search(r"(?:^|, )\.L\d+$", operand):
            has_branched = True
    return False
