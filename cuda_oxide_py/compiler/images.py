"""Code that comes compiled: whether it is whole, and what it says of its kernels."""

import re
import struct
from collections.abc import Iterator

from ..errors import CompileError
from .effects import COMPILERS_OWN, Effects

ELF, FATBIN = b"\x7fELF", b"\x50\xed\x55\xba"
_NO_BITS, _VENDOR_SECTIONS = 8, 0x70000000  # section types that need not take room in the file
_SYMBOL_TABLE, _OBJECTS = 2, (1, 13)  # Older cubins have a type of their own for variables.


def validate(image: bytes) -> None:
    """Raise `CompileError` unless `image` looks like whole PTX, or a whole cubin or fatbin.

    The driver is given no length, and believes an image's own headers.
    """
    if not image:
        raise CompileError("the module image is empty")
    if image.startswith((ELF, FATBIN)):
        kind, extent = (
            ("cubin", _cubin_extent) if image.startswith(ELF) else ("fatbin", _fatbin_extent)
        )
        try:
            whole = extent(image) <= len(image)
        except (struct.error, OverflowError):
            whole = False
        if not whole:
            raise CompileError(f"the {kind} is truncated or damaged: it has {len(image)} bytes")
    elif b"\0" in image.rstrip(b"\0") or not re.search(rb"\.version\s+\d", image):
        raise CompileError(
            f"the module image is not PTX, a cubin or a fatbin: it starts with {image[:16]!r}"
        )


def _cubin_extent(image: bytes) -> int:
    segments_at, sections_at = struct.unpack_from("<QQ", image, 32)
    segment_size, segments, section_size, sections = struct.unpack_from("<4H", image, 54)
    ends = [segments_at + segments * segment_size, sections_at + sections * section_size]
    for index in range(max(sections, 1)):
        kind, start, size = struct.unpack_from(
            "<4xI16xQQ", image, sections_at + index * section_size
        )
        if kind != _NO_BITS and kind < _VENDOR_SECTIONS:
            ends.append(start + size)
    return int(max(ends))


def _fatbin_extent(image: bytes) -> int:
    header, payload = struct.unpack_from("<HQ", image, 6)
    return int(header + payload)


def is_ptx(image: bytes) -> bool:
    return not image.startswith((ELF, FATBIN))


def guessed_effects(image: bytes) -> Effects:
    """Those of any kernel of an image that cannot be analysed. It may use all the variables."""
    try:
        if image.startswith(ELF):
            return Effects(variables=tuple(_cubin_variables(image)))
    except (struct.error, IndexError, ValueError):
        pass
    return Effects(variables=(("any variable", "write"),))  # A fatbin may be compressed.


def _cubin_variables(image: bytes) -> Iterator[tuple[str, str]]:
    """Machine code finds them through one table, so a cubin does not say who uses which."""
    (start,) = struct.unpack_from("<Q", image, 40)
    stride, count, names = struct.unpack_from("<3H", image, 58)
    sections = [struct.unpack_from("<II16xQQI", image, start + i * stride) for i in range(count)]

    def string(table: int, offset: int) -> str:
        at = sections[table][2] + offset
        return image[at : image.index(b"\0", at)].decode()

    [(_, _, offset, size, strings)] = [each for each in sections if each[1] == _SYMBOL_TABLE]
    for name, info, home in struct.iter_unpack("<IBxH16x", image[offset : offset + size]):
        section = string(names, sections[home][0]) if home < count else ""
        is_variable = info & 15 in _OBJECTS and section.startswith((".nv.global", ".nv.constant3"))
        if is_variable and not COMPILERS_OWN.match(symbol := string(strings, name)):
            yield symbol, "write" if section.startswith(".nv.global") else "read"
