"""A compile whose only product is the names of probes, for `compiler.fields`."""

import hashlib
from dataclasses import replace

from ...compiler import fields, headers, signature
from ...compiler.cache import cached
from ...compiler.source import Source
from ...compiler.text import located
from ...errors import CompileError
from . import toolchain, translate


def lower_fields(source: Source, probes: list[str]) -> str:
    """The probes' mangled names, or nothing if they do not compile."""
    standard = f"-std={fields.standard(translate.flags(source)[0].removeprefix('-std='))}"
    table = ", ".join(f"(void*)&{probe}" for probe in probes)
    code = located(source.code, source.filename)
    code = f"{fields.prelude()}{code}void* __ox_fields[] = {{{table}}};"
    try:
        probed = replace(source, code=code, options=(*source.options, standard))
        text, _ = translate.preprocess(probed, [])
        unit = translate.translate(text)
    except CompileError:
        return ""

    def compile_names() -> bytes:
        flags = standard, "-w", "-Wno-narrowing", "-fno-exceptions", "-fno-rtti"
        assembly = toolchain.run("-xc++-cpp-output", *flags, "-S", "-o-", "-", text=unit)
        names = {} if assembly.returncode else signature.probes_in(assembly.stdout)
        return " ".join(names.values()).encode()

    key = f"{toolchain.fingerprint()} {standard} {unit}".encode(errors="surrogateescape")
    keep = headers.digest(source.code, source.options) is not None
    return cached(f"fields-{hashlib.sha256(key).hexdigest()}", compile_names, keep).decode()
