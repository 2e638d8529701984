"""Rewrites PTX so that each access to global memory is first checked against its array's bytes.

A branch at each access would keep the GPU from issuing a thread's loads together. So there are
none. One predicate says that all has been well, every access runs under it, and it is tested at the
end of the basic block:

    @ok sub  distance, address, start      // Both of these stay as they were at the first failure.
    @ok mov  check, 7
    setp.lt.and  ok, distance, limit, ok   // A distance below zero is a huge one.
    @ok ld.global ...

A thread that fails writes a report, and exits. Barriers do not wait for it then, but a thread that
spins on a lock or a flag would. So every such loop also looks at whether anybody has failed.

Each kernel gets one more parameter: the launch's number, and then a start and a limit for each of
its `Checked.bounds`.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from .lines import Lines
from .parser import NAME, Function, Instruction, as_written, parse
from .polls import polling_loads
from .sites import Origin, Site, sites_of
from .steps import decode, steps_of

# These end a basic block, or may need all the threads of a warp or block.
_TESTED_BEFORE = frozenset(["bar", "barrier", "bra", "brx", "call", "exit", "ret", "trap"])
_GUARDED = frozenset(["atom", "ld", "ldu", "red", "st"])
_SPINS = "atom.", "mbarrier.test_wait", "mbarrier.try_wait"
# A block that has exited takes its shared memory with it, and an access to that is a real fault.
_SHARES_MEMORY = re.compile(r"\bmapa\b|::cluster")
_GUARD = re.compile(r"@(!?[\w$%]+)\s*")
_BITS = {"rs": 16, "r": 32, "f": 32, "rd": 64, "fd": 64}  # By how NVIDIA's compilers name them.
_REGISTER = re.compile(rf"%({'|'.join(_BITS)})\d+")
_WIDEST_GROUP = 4096
_FEW_SITES = 16  # A register for each of so many costs less than clearing it.
_FULL_BLOCK = 64  # With so many registers for each thread, a block of any size fits.
_DECLARATIONS = """
.reg .pred %ox_ok, %ox_go, %ox_in;
.reg .b32 %ox_check, %ox_word;
.reg .b64 %ox_distance, %ox_a, %ox_b, %ox_c, %ox_variable;
"""
_THREAD = [f"%{name}.{axis}" for name in ("ctaid", "tid") for axis in "xyz"]
# A word that becomes 1; the check, the launch, the distance, the block and the thread.
REPORT = "<IIQq6I"


class Places(NamedTuple):
    """The addresses that are written into the code."""

    failed: int  # A word on the device, which the first thread to fail sets.
    report: int  # Pinned memory.
    variables: Mapping[str, int]  # Those of the plain module, whose values these kernels share.


class Check(NamedTuple):
    """One test, for accesses that differ only by a constant."""

    sites: list[tuple[Site, int]]  # Each has its line.
    offset: int  # The lowest of theirs.


class Checked(NamedTuple):
    """What the host needs in order to launch one kernel, and to read its report."""

    checks: list[Check]
    bounds: list[tuple[Origin, int]]  # Each has the bytes that a test covers.
    untied: int  # The accesses that are not checked.


def with_checks(
    ptx: str, filename: str, places: Places, registers: Callable[[str], int]
) -> tuple[str, dict[str, Checked]]:
    """The new text, and its kernels that have checks. Raises `ValueError` for what is not PTX.

    `registers` gives the number that a plain kernel takes.
    """
    program, lines = parse(ptx), Lines(ptx, filename)
    steps = cache(lambda name: steps_of(program.functions[name]))
    edits: list[tuple[int, int, str]] = []
    kernels = {}
    for name, function in program.functions.items():
        opcodes = " ".join(each.opcode for each in function.instructions)
        is_checked = function.is_kernel and not _SHARES_MEMORY.search(opcodes)
        sites, untied = sites_of(program, name, steps) if is_checked else ({}, 0)
        rewriter = _Rewriter(ptx, function, places)
        checks = rewriter.rewrite(sites, lines)
        if is_checked:
            kernels[name] = Checked(checks, list(rewriter.bounds), untied)
            rewriter.add_parameter()
            if registers(name) <= _FULL_BLOCK:
                rewriter.limit_registers()
        edits += rewriter.edits
    pieces, done = list[str](), 0
    for start, end, text in sorted(edits, key=lambda edit: edit[0]):
        pieces += ptx[done:start], text
        done = end
    return "".join([*pieces, ptx[done:]]), kernels


def _groups(function: Function, sites: dict[int, Site]) -> dict[int, list[int]]:
    """The positions of the accesses that one test can cover, under that of the first of them."""
    groups: dict[int, list[int]] = {}
    leaders: dict[str, int] = {}  # For each base that has not changed in this basic block.
    for position, (opcode, operands, guard) in enumerate(function.instructions):
        if position in function.labelled or decode(opcode).name in _TESTED_BEFORE:
            leaders = {}
        if (site := sites.get(position)) is not None:
            leader = position if guard else leaders.setdefault(site.base, position)
            if abs(sites[leader].offset - site.offset) > _WIDEST_GROUP:
                leader = leaders[site.base] = position
            groups.setdefault(leader, []).append(position)
        for result in NAME.findall(operands[0]) if operands and operands[0][0] != "[" else ():
            leaders.pop(result, None)
    return groups


class _Rewriter:
    """That of one function."""

    def __init__(self, ptx: str, function: Function, places: Places) -> None:
        self._ptx, self._function, self._places = ptx, function, places
        self.edits: list[tuple[int, int, str]] = []
        self.bounds: dict[tuple[Origin, int], int] = {}  # The place of each in the parameter.

    def rewrite(self, sites: dict[int, Site], lines: Lines) -> list[Check]:
        function, checks = self._function, list[Check]()
        groups, spins = _groups(function, sites), polling_loads(function, _SPINS)
        start = f"{_DECLARATIONS}mov.pred %ox_ok, 1;\n"
        self.edits.append((function.body, function.body, start))
        is_pending = False  # Whether the predicate may be false here.
        for position, (start_at, end) in enumerate(function.spans):
            instruction, code = function.instructions[position], list[str]()
            text = self._with_addresses(self._ptx[start_at:end], instruction.operands, code)
            if is_pending and position not in sites and _needs_test(instruction):
                code.append("@!%ox_ok bra $ox_failed;")
                is_pending = False
            if position in spins:
                code += self._give_way(is_pending)
            if position in groups:
                members = [(sites[it], lines.at(function.spans[it][0])) for it in groups[position]]
                checks.append(Check(members, min(site.offset for site, _ in members)))
                code += self._test(checks[-1], len(checks) - 1, _GUARD.match(text))
                is_pending = True
            is_guarded = position in sites or (is_pending and _has_computed_address(instruction))
            code += _cleared(instruction) if is_guarded and len(sites) > _FEW_SITES else []
            code += _guarded(text) if is_guarded else [text]
            if is_pending and (position + 1 in function.labelled or end == function.spans[-1][1]):
                code.append("@!%ox_ok bra $ox_failed;")
                is_pending = False
            self.edits.append((start_at, end, "\n\t".join(code)))
        if checks:
            self._add_report()
        return checks

    def _with_addresses(self, text: str, operands: list[str], code: list[str]) -> str:
        """Have an instruction use the plain module's variable, and not this one's copy of it."""
        for name in NAME.findall(" ".join(operands)):
            if name in self._places.variables:
                code.append(f"mov.u64 %ox_variable, {self._places.variables[name]:#x};")
                return NAME.sub(lambda it: "%ox_variable" if it[0] == name else it[0], text)  # noqa: B023
        return text

    def _give_way(self, is_pending: bool) -> list[str]:
        return [
            *["@!%ox_ok bra $ox_failed;"] * is_pending,
            f"mov.u64 %ox_a, {self._places.failed:#x};",
            "ld.volatile.global.u32 %ox_word, [%ox_a];",
            "setp.ne.u32 %ox_go, %ox_word, 0;",
            "@%ox_go exit;",
        ]

    def _test(self, check: Check, number: int, guard: re.Match[str] | None) -> list[str]:
        site = check.sites[0][0]
        nbytes = max(each.offset + each.nbytes for each, _ in check.sites) - check.offset
        base = "%ox_variable" if site.base in self._places.variables else as_written(site.base)
        code = [f"add.s64 %ox_a, {base}, {check.offset};"]
        alone = len(site.origins) == 1 and guard is None
        for index, origin in enumerate(site.origins):
            place = 8 + 16 * self.bounds.setdefault((origin, nbytes), len(self.bounds))
            distance = "%ox_b" if index else "%ox_distance"
            code += [
                f"ld.param.u64 %ox_b, [ox_bounds+{place}];",
                f"ld.param.u64 %ox_c, [ox_bounds+{place + 8}];",
                f"@%ox_ok sub.s64 {distance}, %ox_a, %ox_b;",
            ]
            if alone:
                test = f"setp.lt.and.u64 %ox_ok, {distance}, %ox_c, %ox_ok;"
                return [*code, f"@%ox_ok mov.u32 %ox_check, {number};", test]
            either = f".or.u64 %ox_in, {distance}, %ox_c, %ox_in;"
            code.append("setp.lt" + (either if index else f".u64 %ox_in, {distance}, %ox_c;"))
        code.append(f"@%ox_ok mov.u32 %ox_check, {number};")
        return [*code, f"{guard[0] if guard else ''}and.pred %ox_ok, %ox_ok, %ox_in;"]

    def _add_report(self) -> None:
        """It goes first, behind a jump, since a function's end may be inside another block.

        It has no fence, which would keep the assembler from simplifying the kernel's own atomics.
        """
        fields = [f"mov.u32 %ox_word, {name};" for name in _THREAD]
        stores = [f"st.volatile.global.u32 [%ox_a+{24 + 4 * n}], %ox_word;" for n in range(6)]
        code = [
            "bra.uni $ox_begin;",
            "$ox_failed:",
            f"mov.u64 %ox_a, {self._places.failed:#x};",
            "atom.global.exch.b32 %ox_word, [%ox_a], 1;",
            "setp.ne.u32 %ox_go, %ox_word, 0;",
            "@%ox_go exit;",
            f"mov.u64 %ox_a, {self._places.report:#x};",
            "st.volatile.global.u32 [%ox_a+4], %ox_check;",
            "ld.param.u64 %ox_b, [ox_bounds];",
            "st.volatile.global.u64 [%ox_a+8], %ox_b;",
            "st.volatile.global.u64 [%ox_a+16], %ox_distance;",
            *(line for pair in zip(fields, stores, strict=True) for line in pair),
            "st.volatile.global.u32 [%ox_a], 1;",
            "exit;",
            "$ox_begin:",
        ]
        self.edits.insert(1, (self._function.body, self._function.body, "\n\t".join(code) + "\n"))

    def limit_registers(self) -> None:
        """A kernel that has launch bounds of its own keeps those."""
        brace = self._function.body - 1
        if not re.search(r"\.(max|req)n", self._ptx[self._function.after_name : brace]):
            self.edits.append((brace, brace, f".maxnreg {_FULL_BLOCK}\n"))

    def add_parameter(self) -> None:
        function = self._function
        declared = f".param .align 8 .b8 ox_bounds[{8 + 16 * len(self.bounds)}]"
        if function.after_parameters < 0:
            self.edits.append((function.after_name, function.after_name, f"({declared})"))
        else:
            text = f",\n\t{declared}" if function.parameters else declared
            self.edits.append((function.after_parameters, function.after_parameters, text))


def _has_computed_address(instruction: Instruction) -> bool:
    """A load that was not made leaves any value, which must not become an address."""
    opcode = decode(instruction.opcode)
    return opcode.name in _GUARDED and "param" not in opcode.spaces


def _needs_test(instruction: Instruction) -> bool:
    name = decode(instruction.opcode).name
    has_address = any(each[0] == "[" for each in instruction.operands)
    is_argument = instruction.opcode.startswith("st.param")  # No branch may split a call.
    return name in _TESTED_BEFORE or is_argument or (has_address and name not in _GUARDED)


def _cleared(instruction: Instruction) -> list[str]:
    """A register that a load may leave alone would be kept from the start of the function."""
    result, *inputs = instruction.operands
    names = [] if instruction.guard or result[0] == "[" else NAME.findall(result)
    kinds = {name: _REGISTER.fullmatch(name) for name in names}
    is_read = set(NAME.findall(" ".join(inputs))).__contains__
    return [
        f"mov.b{_BITS[it[1]]} {name}, 0;" for name, it in kinds.items() if it and not is_read(name)
    ]


def _guarded(text: str) -> list[str]:
    found = _GUARD.match(text)
    if found is None:
        return [f"@%ox_ok {text}"]
    return [f"and.pred %ox_go, %ox_ok, {found[1]};", f"@%ox_go {text[found.end() :]}"]
