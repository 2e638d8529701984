"""What building a kernel needs to know of the host's processor. machine.h has the rest."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Processor(NamedTuple):
    flags: tuple[str, ...]  # With these, each use of shared memory calls `__tls_get_addr`.
    call: str
    jump: str
    cast: re.Pattern[str]  # An instruction from floating point to integer, and its register.
    mending: Callable[[str], list[str]]  # It passes a register through `__ox_mend_cast`.
    evaluates_backwards: bool  # Whether g++ begins with a call's last argument.


def _mending_for_x86(register: str) -> list[str]:
    whole = re.sub(r"^e(..)$|^r(\d+)d$", r"r\1\2", register)
    widening = [f"\tmovl\t%{register}, %{register}"] * (whole != register)
    return [
        f"\tpushq\t%{whole}",
        "\tcall\t*__ox_mend_cast@GOTPCREL(%rip)",
        f"\tpopq\t%{whole}",
        *widening,
    ]


def _mending_for_arm(register: str) -> list[str]:
    """The instruction saturates by itself, but it gives 0 for every NaN."""
    return [
        f"\tstp\tx16, x30, [sp, -32]!; str {register}, [sp, 16]",
        "\tadrp\tx16, :got:__ox_mend_cast; ldr x16, [x16, :got_lo12:__ox_mend_cast]; blr x16",
        f"\tldp\tx16, x30, [sp]; ldr {register}, [sp, 16]; add sp, sp, 32",
    ]


# By the macro that g++ defines.
PROCESSORS = {
    "__x86_64__": Processor(
        flags=("-mtls-dialect=gnu", "-mno-red-zone"),
        call="call",
        jump="jmp",
        cast=re.compile(r"\tcvtts[sd]2si[lq]?\t.*, %(\w+)"),
        mending=_mending_for_x86,
        evaluates_backwards=True,
    ),
    "__aarch64__": Processor(
        flags=(
            *("-mtls-dialect=trad", "-fno-section-anchors"),
            "--param=stack-clash-protection-guard-size=12",
        ),
        call="bl",
        jump="b",
        cast=re.compile(r"\tfcvtz[su]\t([wxsd]\d+), .*"),
        mending=_mending_for_arm,
        evaluates_backwards=False,
    ),
}
