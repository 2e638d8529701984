"""From source to a loaded library, through the disk cache."""

import ctypes
import hashlib
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...compiler import headers
from ...compiler.cache import cached
from ...compiler.names import non_template_kernels
from ...compiler.source import Source
from . import assembly, elf, evaluation, runtime, toolchain, translate

_CHECKS = "alignment,bounds,integer-divide-by-zero,return,unreachable"
_FLAGS = (
    *("-O1", "-fPIC", "-fvisibility=hidden", "-fno-gnu-unique", "-ffp-contract=off"),
    *("-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-extern-tls-init"),
    *("-fno-asynchronous-unwind-tables", "-fno-stack-protector", "-fno-builtin-printf"),
    # Device code puns types and overflows integers, and a device just does so.
    *("-fno-strict-aliasing", "-fwrapv", "-fno-math-errno", "-Wno-narrowing", "-Wno-psabi"),
    *("-Wno-builtin-declaration-mismatch", *translate.DIAGNOSTICS),
    "-fno-ipa-reference-addressable",  # or shared memory that nobody writes would read as zero
    # A call before each access, and one in each basic block. runtime.cpp answers them.
    *("-fsanitize=thread", "--param=tsan-distinguish-volatile=1", "-Wno-tsan"),
    *("--param=tsan-instrument-func-entry-exit=0", "-fsanitize-coverage=trace-pc"),
    # Only the accesses that the source makes, each with its line, and done before the next call.
    *("-fno-tree-loop-im", "-fno-ipa-reference", "-gdwarf-4", "-g1"),
    *(f"-fsanitize={_CHECKS}", f"-fno-sanitize-recover={_CHECKS}", "-fstack-clash-protection"),
    # For casts.h, each cast must come straight after its check.
    *("-fsanitize=float-cast-overflow", "-fno-tree-sink"),
)


class Library(NamedTuple):
    """A loaded translation unit."""

    contents: assembly.Contents
    entries: dict[str, list[str]]  # by expression: the kernel, its caller and its probe
    addresses: dict[str, int]  # For a shared variable, its offset.
    shared: int
    log: str
    source: Source
    image: bytes  # The file, which has the line tables.


def build(source: Source, expressions: Sequence[str]) -> Library:
    """Compile and load `source`, with an entry for each expression and each non-template."""
    text, warnings = translate.preprocess(source, expressions)
    standard, _ = translate.flags(source)
    # The preprocessed text covers every header and macro.
    ours = toolchain.fingerprint("*.py", *runtime.SOURCES)
    key = f"{ours} {standard} {text}".encode(errors="surrogateescape")
    payload = cached(
        f"simt-{hashlib.sha256(key).hexdigest()}",
        lambda: _compile(source, standard, text, list(expressions)),
        keep=headers.digest(source.code, source.options) is not None,
    )
    description, _, image = payload.partition(b"\0")
    contents, entries, log = json.loads(description)
    runtime.library()
    exported = contents["exported"]
    table = (ctypes.c_size_t * len(exported)).in_dll(toolchain.load(image), "__ox_addresses")
    addresses = dict(zip(exported, table, strict=True)) | elf.thread_local_offsets(image)
    shared = elf.thread_local_size(image)
    return Library(contents, entries, addresses, shared, warnings + log, source, image)


def _compile(source: Source, standard: str, text: str, expressions: list[str]) -> bytes:
    unit = translate.translate(text)
    for kernel in non_template_kernels(text):
        unit += translate.entry(len(expressions), kernel).replace("#line", "#", 1)
        expressions.append(kernel)
    processor = toolchain.processor()
    flags = "-xc++-cpp-output", standard, *translate.DIALECT, *_FLAGS, *processor.flags

    def compile_text(variant: str) -> subprocess.CompletedProcess[str]:
        return toolchain.run(*flags, "-S", "-o-", "-", text=variant)

    if processor.evaluates_backwards:
        compiled = evaluation.compile_in_order(unit, compile_text)
    else:
        compiled = compile_text(unit)
    if compiled.returncode:
        raise translate.failure(source, compiled.stderr)
    code, contents = assembly.rewrite(compiled.stdout)
    entries = {expressions[int(label)]: entry for label, entry in contents["entries"].items()}
    description = json.dumps([contents, entries, compiled.stderr])
    return description.encode() + b"\0" + _link(source, code)


def _link(source: Source, code: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        library, output = Path(scratch, "runtime.so"), Path(scratch, "module.so")
        library.write_bytes(runtime.image())
        linked = toolchain.run(
            *("-shared", "-nostdlib", "-Wl,-z,defs", "-o", output, "-xassembler", "-", "-xnone"),
            *(library, "-lm", "-lc", "-lgcc"),
            text=code,
        )
        if linked.returncode:
            missing = sorted(set(re.findall(r"undefined reference to `(.*)'", linked.stderr)))
            log = "\n".join(f"error: the simulator has no definition of {m}" for m in missing)
            raise translate.failure(source, log or linked.stderr)
        return output.read_bytes()
