"""The shared variables of a linked module, which its ELF file has as thread-local ones."""

import struct

_PT_TLS, _SHT_SYMTAB, _STT_TLS = 7, 2, 6


def _table(image: bytes, start_at: int, sizes_at: int, entry: str) -> list[tuple[int, ...]]:
    (start,) = struct.unpack_from("<Q", image, start_at)
    stride, count = struct.unpack_from("<HH", image, sizes_at)
    return [struct.unpack_from(entry, image, start + i * stride) for i in range(count)]


def thread_local_size(image: bytes) -> int:
    return sum(size for kind, size in _table(image, 32, 54, "<I36xQ") if kind == _PT_TLS)


def thread_local_offsets(image: bytes) -> dict[str, int]:
    """Where each is in its segment, by symbol."""
    sections = _table(image, 40, 58, "<4xI16xQQI")
    _, start, size, link = next(each for each in sections if each[0] == _SHT_SYMTAB)
    names = sections[link][1]
    return {
        image[names + name : image.index(0, names + name)].decode(): offset
        for name, info, offset in struct.iter_unpack("<IB3xQ8x", image[start : start + size])
        if info & 15 == _STT_TLS
    }
