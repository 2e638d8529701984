"""PTX text as functions of instructions. It knows the grammar, and nothing of what they mean."""

import re
from collections import ChainMap
from typing import NamedTuple

NAME = re.compile(r"(?<![\w$%.])[A-Za-z_$%][\w$]*")
INTEGER = re.compile(r"-?(?:0x[\da-fA-F]{1,16}|[1-9]\d{0,19}|0)")
DEEPEST_SCOPE = 100

# Comments, strings, and the directives that end with no semicolon.
_NOISE = re.compile(
    r'//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|\.(?:file|loc)\s.*'
    r"|\.(?:version|address_size)\s+[\d.]+|\.target\s+\w+(?:\s*,\s*\w+)*"
)
_TOP_LEVEL = re.compile(r"\s*+(?:\.section\b[^{}]*+\{[^}]*+\}|([^;{=]*+)(=[^;]*+;|[;{]))")
_HEADER = re.compile(
    r"\.(entry|func)\b\s*+(?:\(([^()]*+)\)\s*+)?([\w$]++)\s*+(?:\(([^()]*+)\))?", re.ASCII
)
_STATEMENT = re.compile(
    r"\s*+(?:([{}])|([\w$%]++)\s*+:|(?:@!?([\w$%]++)\s*+)?([\w.:]*+)([^;]*+);)", re.ASCII
)
_OPERAND = re.compile(r"\[[^\]\[]*+\]|\{[^{}]*+\}|\([^()]*+\)|[^,\s]++")
_SPACE = re.compile(r"\.(global|const|shared|local|param|reg)\b")


class Instruction(NamedTuple):
    opcode: str  # With its qualifiers, as in `ld.global.f32`.
    operands: list[str]  # An address, a vector or a list is one operand, with its brackets.
    guard: str | None  # The predicate that it runs under.


class Function(NamedTuple):
    is_kernel: bool
    results: list[str]
    parameters: list[str]
    instructions: list[Instruction]
    targets: dict[int, int]  # For the position of each branch, that of where it goes.
    spaces: dict[str, str]  # The state space of each name that its body declares, but registers.
    # These say where things are in the text, for whoever rewrites it.
    spans: list[tuple[int, int]]  # That of each instruction.
    labelled: set[int]  # The positions of the instructions that a label is before.
    after_name: int
    after_parameters: int  # Where the closing bracket is, or -1 if it has no list.
    body: int  # The first character after its opening brace.


class Program(NamedTuple):
    functions: dict[str, Function]  # Those that have a body.
    spaces: dict[str, str]  # The state space of each variable; "dynamic" for `extern __shared__`.
    initial: dict[str, list[str]]  # The symbols in the initial value of each variable.


def parse(text: str) -> Program:
    """Raises `ValueError` for text that it cannot divide into statements."""
    text = _NOISE.sub(lambda noise: " " * len(noise[0]), text).rstrip("\0 \t\r\n")
    program, at = Program({}, {}, {}), 0
    while at < len(text):
        found = _expect(_TOP_LEVEL, text, at)
        head, tail, at = found[1] or "", found[2] or "", found.end()
        if header := _HEADER.search(head):
            if tail == "{":
                results, parameters = NAME.findall(header[2] or ""), NAME.findall(header[4] or "")
                start = found.start(1)
                closing = -1 if header[4] is None else start + header.end(4)
                places = start + header.end(3), closing, at
                function = Function(
                    header[1] == "entry", results, parameters, [], {}, {}, [], set(), *places
                )
                program.functions[header[3]], at = function, _read_body(text, at, function)
        elif tail == "{":
            raise ValueError(f"the block at character {at} belongs to no function")
        elif space := _SPACE.search(head):
            is_dynamic, symbols = space[1] == "shared" and ".extern" in head, NAME.findall(tail)
            for name in NAME.findall(head):
                program.spaces[name] = "dynamic" if is_dynamic else space[1]
                program.initial[name] = symbols
    return program


def _expect(pattern: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    found = pattern.match(text, at)
    if found is None:
        raise ValueError(f"the statement at character {at} does not end")
    return found


def _read_body(text: str, at: int, function: Function) -> int:
    """Fill the function in, and give the position after it.

    Every call and inline statement declares the same few names in a block of its own. Each such
    name gets a suffix, so that none stands for two things.
    """
    renamed: ChainMap[str, str] = ChainMap()
    labels: ChainMap[str, int] = ChainMap()
    branches, instructions, depth = [], function.instructions, 0
    while depth >= 0:
        found = _expect(_STATEMENT, text, at)
        (brace, label, guard, opcode, rest), at = found.groups(), found.end()
        if brace == "{":
            if depth == DEEPEST_SCOPE:
                raise ValueError(f"blocks nest more than {DEEPEST_SCOPE} deep")
            renamed, labels, depth = renamed.new_child(), labels.new_child(), depth + 1
        elif brace:
            renamed, labels, depth = renamed.parents, labels.parents, depth - 1
        elif label:
            labels[label] = len(instructions)
            function.labelled.add(len(instructions))
        elif opcode.startswith("."):
            space = _SPACE.match(opcode)
            for name in NAME.findall(rest) if space else ():
                if depth:
                    renamed[name] = f"{name}${at}"
                if space and space[1] != "reg":
                    function.spaces[renamed.get(name, name)] = space[1]
        elif opcode or rest.strip():
            if depth:
                rest, guard = _rename(rest, renamed), guard and renamed.get(guard, guard)
            if opcode in ("bra", "bra.uni"):
                branches.append((len(instructions), labels, rest.strip()))
            instructions.append(Instruction(opcode, _OPERAND.findall(rest), guard))
            function.spans.append((at - len(found[0].lstrip()), at))
    function.targets.update({place: seen[name] for place, seen, name in branches if name in seen})
    return at


def as_written(name: str) -> str:
    """A name without the suffix that it may have been given."""
    return re.sub(r"\$\d+$", "", name)


def _rename(text: str, renamed: ChainMap[str, str]) -> str:
    return NAME.sub(lambda name: renamed.get(name[0], name[0]), text)
