"""Checks on compiled code. The driver is given no length, and believes an image's own headers."""

import re
import struct

from ..errors import CompileError

ELF, FATBIN = b"\x7fELF", b"\x50\xed\x55\xba"
_NO_BITS, _VENDOR_SECTIONS = 8, 0x70000000  # section types that need not take room in the file


def validate(image: bytes) -> None:
    """Raise `CompileError` unless `image` looks like whole PTX, or a whole cubin or fatbin."""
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
