"""Reads kernels and variables out of g++'s assembly, and redirects its shared memory.

`__shared__` is compiled as `thread_local`, which gives each variable an offset in one segment and
makes every use ask a function for the segment's address. That function is replaced by one that
answers for the current block. An `extern __shared__` array is then an undefined thread-local
symbol, and gets defined at the offset of the block's dynamic shared memory.
"""

import json
import re
from typing import TypedDict

from ...errors import CompileError
from ..function import DEFAULT_SHARED
from .casts import saturate
from .references import POINTER, SYMBOL, definitions
from .toolchain import processor

DYNAMIC_OFFSET = 4 << 20  # DYNAMIC_AT - STATIC_AT in threads.h
IMAGE = "__ehdr_start"  # The linker puts this at the start of the file.
GAP = "__ox_gap"  # It follows the variables, so that running past them damages nothing.
GAP_SIZE = 16 << 20

_EMPTY_LOOP = re.compile(r"((\.L\d+):\n(?:\.L\w+:\n|\t\.loc .*\n)*)\t(?:jmp|b)\t\2\n")
_THREAD_LOCAL = re.compile(rf"({SYMBOL})@(?:tlsgd|tlsld|dtpoff)|:tlsgd:({SYMBOL})")


class Kernel(TypedDict):
    max_threads: int
    cluster: list[int]  # starts with 0 if the kernel requires none
    shared: int
    parameters: list[tuple[str, bool]]  # each as a `Declared`
    # Those that it uses, with their sizes. A size of 0 stands for the dynamic shared memory.
    shared_variables: dict[str, int]
    module_variables: dict[str, int]


class Contents(TypedDict):
    """What a module holds, by symbol."""

    kernels: dict[str, Kernel]
    variables: dict[str, int]  # with their sizes
    entries: dict[str, list[str]]  # by label: the kernel, its caller and its probe
    guards: dict[str, int]  # The shared variables that say whether a constructor has run.
    exported: list[str]  # in the order of the table `__ox_addresses`


def rewrite(assembly: str) -> tuple[str, Contents]:
    """The assembly to link, and what is in it."""
    program = assembly.partition("\t.section\t.debug_")[0]
    defined = list(definitions(program))
    bodies = {each.symbol: each.body for each in defined}
    sizes = {name: int(n) for name, n in re.findall(rf"\t\.size\t({SYMBOL}), (\d+)", assembly)}
    thread_local = {"".join(found) for found in _THREAD_LOCAL.findall(assembly)}
    # Guards of constructors are thread-local too. Poisoned, they keep constructors from running.
    static = {s for s in thread_local & sizes.keys() if not s.startswith(("_ZGV", "__tls_guard"))}
    guards = {s: sizes[s] for s in sorted(thread_local & sizes.keys() - static)}
    dynamic = thread_local - sizes.keys()
    uses = {each.symbol: each.mentions for each in defined}
    public = set(re.findall(rf"\t\.(?:globa?l|weak)\t({SYMBOL})", assembly))
    variables = {s: n for s, n in sizes.items() if s in public and s not in thread_local}

    for initializer in [symbol for symbol in bodies if symbol.startswith("_GLOBAL__sub_I")]:
        for variable in sorted(_reachable(initializer, uses) & sizes.keys() - thread_local):
            raise CompileError(f"the device variable {variable} needs a constant initializer")

    kernels: dict[str, Kernel] = {}
    for symbol, body in bodies.items():
        if note := re.search(r"# __ox_kernel (\d+ \d+ \d+ \d+) __ox_(\w+)", body):
            threads, *cluster = map(int, note[1].split())
            used = sorted(_reachable(symbol, uses))
            shared = sum(sizes[variable] for variable in used if variable in static)
            if shared > DEFAULT_SHARED:
                raise CompileError(
                    f"kernel {symbol} uses too much static shared memory: "
                    f"{shared} bytes, and the limit is {DEFAULT_SHARED}"
                )
            kernels[symbol] = Kernel(
                max_threads=min(threads, 1024),
                cluster=cluster,
                shared=shared,
                parameters=json.loads(bytes.fromhex(note[2])),
                shared_variables={s: sizes.get(s, 0) for s in used if s in static or s in dynamic},
                module_variables={
                    s: sizes[s] for s in used if s in sizes and s not in thread_local
                },
            )

    entries = {
        symbol.removeprefix("__ox_entry_"): re.findall(rf"{POINTER}\t({SYMBOL})", body)
        for symbol, body in bodies.items()
        if symbol.startswith("__ox_entry_")
    }
    callers = [entry[1] for entry in entries.values()]
    used_variables = [each for kernel in kernels.values() for each in kernel["module_variables"]]
    exported = sorted({GAP, IMAGE, *kernels, *variables, *used_variables, *callers})
    call = processor().call
    # The compiler adds no call to an empty block, so a jump to itself would never be noticed.
    assembly = _EMPTY_LOOP.sub(rf"\1\t{call}\t__ox_empty_loop\n", assembly)
    # With their own names, the calls could reach a real sanitizer that the process has loaded.
    assembly = assembly.replace(f"\t{call}\t__tsan_", f"\t{call}\t__ox_")
    assembly = saturate(assembly, processor())
    lines = [
        assembly.replace("__tls_get_addr", "__ox_shared_address").replace(".init_array", ".data"),
        '.section .tdata,"awT",@progbits',  # comes first in the segment
        "__ox_shared: .byte 0",
        *(f".set {s}, __ox_shared + {DYNAMIC_OFFSET}" for s in sorted(dynamic)),
        f'.section .bss.{GAP},"aw",@nobits\n{GAP}: .zero {GAP_SIZE}',
        ".data\n.balign 8\n.globl __ox_addresses\n__ox_addresses:",
        *(f".quad {symbol}" for symbol in exported),
        ".quad 0\n",
    ]
    contents = Contents(
        kernels=kernels, variables=variables, entries=entries, guards=guards, exported=exported
    )
    return "\n".join(lines), contents


def _reachable(root: str, uses: dict[str, set[str]]) -> set[str]:
    found, pending = {root}, [root]
    while pending:
        new = uses.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
