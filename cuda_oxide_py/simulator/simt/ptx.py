"""From an `asm` statement to C++, for the PTX instructions that kernels use most.

Each register becomes a variable of 64 bits, and each instruction an assignment in the type that it
names. An instruction that is not in these tables is refused.
"""

import re
from collections.abc import Sequence

from ...compiler.text import code_only


class Unsupported(Exception):
    """It holds the instruction."""


_TYPES = {"pred": "bool", "f32": "float", "f64": "double"} | {
    f"{kind}{bits}": f"{sign} {name}"
    for kind, sign in {"s": "signed", "u": "unsigned", "b": "unsigned"}.items()
    for bits, name in {8: "char", 16: "short", 32: "int", 64: "long long"}.items()
}
_OWN_BIT = "(1u << __ox_lane())"
_SPECIAL = {
    "%laneid": "__ox_lane()",
    "%warpid": "__ox_thread_rank() / 32",
    "%lanemask_eq": _OWN_BIT,
    "%lanemask_lt": f"{_OWN_BIT} - 1",
    "%lanemask_le": f"2 * {_OWN_BIT} - 1",
    "%lanemask_gt": f"-2 * {_OWN_BIT}",
    "%lanemask_ge": f"-{_OWN_BIT}",
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer"), "__ox_clock()"),
} | {
    f"%{register}.{axis}": f"{name}.{axis}"
    for register, name in zip(
        ("tid", "ntid", "ctaid", "nctaid"),
        ("threadIdx", "blockDim", "blockIdx", "gridDim"),
        strict=True,
    )
    for axis in "xyz"
}
# Qualifiers that change only speed, or a precision that the simulator always exceeds.
_HINT = re.compile(r"approx|full|ftz|rn|sync|aligned|global|nc|c[agsv]|lu|w[bt]|weak|L[12](::\w+)?")
# Each gives its first operand a value. The others are {0}, {1} and so on, in the type named last.
_VALUES = {
    **{"mov": "{0}", "neg": "-{0}", "abs": "abs({0})", "not": "~{0}"},
    **{"add": "{0} + {1}", "sub": "{0} - {1}", "div": "{0} / {1}", "rem": "{0} % {1}"},
    **dict.fromkeys(("mul", "mul.lo"), "{0} * {1}"),
    **dict.fromkeys(("fma", "mad"), "fma({0}, {1}, {2})"),
    "mad.lo": "{0} * {1} + {2}",
    "mul.hi": "__int128({0}) * {1} >> 8 * sizeof({0})",
    **{"and": "{0} & {1}", "or": "{0} | {1}", "xor": "{0} ^ {1}"},
    **{"min": "min({0}, {1})", "max": "max({0}, {1})", "rcp": "1 / {0}"},
    **{"ex2": "exp2({0})", "lg2": "log2({0})"},
    **{name: f"{name}({{0}})" for name in ("sqrt", "rsqrt", "sin", "cos", "tanh")},
    **{name: f"__ox_ptx_{name}({{all}})" for name in ("shl", "shr", "bfe", "bfi", "lop3", "prmt")},
    "popc": "__popcll({0})",
    "clz": "__clzll({0}) + 8 * sizeof({0}) - 64",
    "brev": "__brevll({0}) >> (64 - 8 * sizeof({0}))",
    "shf.l.wrap": "__funnelshift_l({all})",
    "shf.r.wrap": "__funnelshift_r({all})",
    "selp": "{2} ? {0} : {1}",
    "activemask": "__activemask()",
    **{
        f"setp.{name}": f"{{0}} {sign} {{1}}"
        for name, sign in {"eq": "==", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items()
    },
    "setp.ne": "{0} < {1} || {0} > {1}",
}
_ACTIONS = {
    **dict.fromkeys(("membar.gl", "membar.sys"), "__threadfence()"),
    "membar.cta": "__threadfence_block()",
    **{
        f"fence.{order}{scope}": f"__ox_fence({int(scope != 'cta')})"
        for order in ("", "sc.", "acq_rel.")
        for scope in ("cta", "cluster", "gpu", "sys")
    },
    "trap": "__trap()",
    "nanosleep": "__nanosleep({0})",
    "cp.async.commit_group": "__ox_commit_copies()",
    "cp.async.wait_group": "__ox_finish_copies({0})",
    "cp.async.wait_all": "__ox_commit_copies(), __ox_finish_copies(0)",
    **dict.fromkeys(("prefetch", "griddepcontrol.wait", "griddepcontrol.launch_dependents"), ""),
}
_ATOMICS = {"cas": "atomicCAS"} | {
    name: f"atomic{name.title()}"
    for name in ("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch")
}
_SCOPES = {"cta", "cluster", "gpu", "sys"}
_ORDERS = {"relaxed", "acquire", "release", "acq_rel", "volatile"}
_STRING = re.compile(r'"((?:\\.|[^"\\])*)"')


def _split(text: str, separator: str) -> list[str]:
    """The parts between the separators that no bracket encloses."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r"[][(){}]|" + separator, code_only(text)):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 and token[0] == separator:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


def to_cpp(statement: str) -> str:
    """A block for what is between an `asm` statement's parentheses. Raises `Unsupported`."""
    template, outputs, inputs, *_ = *_split(statement, ":"), "", ""
    written = [each for each in _split(outputs, ",") if each]
    before, after = [], []
    for number, operand in enumerate([*written, *filter(None, _split(inputs, ","))]):
        constraint, _, value = operand[1:].partition('"')
        register = _register(f"%{number}")
        if number < len(written):
            before.append(f"auto& __ox_out{number} = {value};")
            after.append(f"__ox_ptx_store({register}, __ox_out{number});")
            value = f"__ox_out{number}"
        start = "0" if "=" in constraint else f"__ox_ptx_load({value})"
        before.append(f"unsigned long long {register} = {start};")
    text = "".join(_STRING.findall(template)).replace("\\n", "\n").replace("\\t", " ")
    text = re.sub(r"//.*|/\*.*?\*/", "", text).replace("%%", "%")
    body = []
    for line in text.split(";"):
        instruction = line.lstrip("{} \t\n")
        body += [
            line.removesuffix(instruction).replace("\n", ""),
            _instruction(instruction.strip()),
        ]
    barrier = '__asm__ volatile("" ::: "memory");' * ('"memory"' in statement)
    return f"do {{ {' '.join([*before, barrier, *body, *after])} }} while (0)"


def _register(name: str) -> str:
    return f"__ox_ptx_r{name.replace('%', '_')}"


def _value(operand: str, kind: str) -> str:
    if operand in _SPECIAL:
        return f"({kind})({_SPECIAL[operand]})"
    if re.fullmatch(r"0[fFdD][0-9a-fA-F]+", operand):
        return f"__ox_bits<{kind}>(0x{operand[2:]}ull)"
    if re.fullmatch(r"-?\d[\w.+-]*", operand):
        return f"({kind})({operand})"
    if not re.fullmatch(r"%?\w+", operand):
        raise Unsupported(operand)
    return f"__ox_bits<{kind}>({_register(operand)})"


def _assign(operand: str, kind: str, value: str) -> str:
    _value(operand, kind)
    return f"{_register(operand)} = __ox_ptx_load(({kind})({value}));"


def _pointer(operand: str, kind: str, is_shared: bool) -> str:
    base, _, offset = operand.strip("[ ]").partition("+")
    address = (
        f"{_value(base.strip(), 'unsigned long long')} + {_value(offset.strip() or '0', 'long')}"
    )
    return f"(({kind}*){'__cvta_shared_to_generic' * is_shared}({address}))"


def _instruction(text: str) -> str:
    if not text:
        return ""
    if guarded := re.fullmatch(r"@(!?)(%?\w+)\s+(.*)", text, re.DOTALL):
        return f"if ({guarded[1]}{_register(guarded[2])}) {{ {_instruction(guarded[3])} }}"
    if declared := re.fullmatch(r"\.reg\s*\.\w+\s+([%\w\s,]+)", text):
        names = (f"{_register(each)} = 0" for each in _split(declared[1], ","))
        return f"unsigned long long {', '.join(names)};"
    name, _, rest = " ".join(text.split()).partition(" ")
    parts = [each.removesuffix("::cta") for each in name.split(".") if not _HINT.fullmatch(each)]
    kind = _TYPES[parts.pop()] if parts and parts[-1] in _TYPES else "unsigned"
    operands, operation = _split(rest, ","), ".".join(parts)
    try:
        if operation in _ACTIONS:
            action = _ACTIONS[operation]
            return f"{action.format(_value(operands[0], kind) if '{' in action else '')};"
        if operation in _VALUES and not (kind == "bool" and operation == "not"):
            values = [_value(each, kind) for each in operands[1:]]
            result = _VALUES[operation].format(*values, all=", ".join(values))
            if operation == "selp":
                result = _VALUES[operation].format(*values[:2], _register(operands[3]))
            return _assign(operands[0], "bool" if parts[0] == "setp" else kind, result)
        if operation == "cp.async.shared":
            to, source = _pointer(operands[0], "char", True), _pointer(operands[1], "char", False)
            size, copied = (_value(each, kind) for each in (operands[2], operands[-1]))
            return f"__ox_copy_later({to}, {source}, {copied}, {size} - {copied});"
        return _memory_access(parts, kind, operands)
    except (Unsupported, LookupError, ValueError):
        raise Unsupported(name) from None


def _memory_access(parts: Sequence[str], kind: str, operands: Sequence[str]) -> str:
    operation, *qualifiers = parts
    rest = set(qualifiers) - _SCOPES - _ORDERS - {"shared", "v2", "v4"}
    is_shared, is_ordered = "shared" in qualifiers, not _ORDERS.isdisjoint(qualifiers)
    releases = not {"release", "acq_rel"}.isdisjoint(qualifiers)
    fence = f"__ox_fence({int('cta' not in qualifiers)});" * releases
    if operation in ("atom", "red") and {"v2", "v4"}.isdisjoint(qualifiers):
        (update,) = rest
        result, (address, *values) = operands[0], operands[operation == "atom" :]
        listed = ", ".join(_value(each, kind) for each in values)
        call = f"{_ATOMICS[update]}({_pointer(address, kind, is_shared)}, {listed})"
        return fence + (_assign(result, kind, call) if operation == "atom" else f"{call};")
    if operation not in ("ld", "st") or rest:
        raise Unsupported(operation)
    registers, address = operands if operation == "ld" else reversed(operands)
    pointer = _pointer(address, f"{'volatile' * is_ordered} {kind}", is_shared)
    names = _split(registers.strip("{}"), ",")
    steps = [
        _assign(each, kind, f"__ox_at[{at}]")
        if operation == "ld"
        else f"__ox_at[{at}] = {_value(each, kind)};"
        for at, each in enumerate(names)
    ]
    return (
        f"{fence}{{ auto __ox_at = __ox_ptx_aligned({pointer}, {len(names)}); {' '.join(steps)} }}"
    )
