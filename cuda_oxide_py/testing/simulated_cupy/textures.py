"""`cupy.cuda.texture`: CUDA arrays, and the texture and surface objects that kernels take.

A CUDA array is plain rows in simulated memory. An object's handle is the address of a description
that the simulator reads, so a kernel that uses a destroyed object faults.
"""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from ...simulator.memory import carry_marks, mark_written
from ...simulator.simt.texture import Texture
from .array import ndarray, upload
from .lacking import Partial
from .order import wait_to_touch
from .streams import CUDARuntimeError

_SIGNED, _UNSIGNED, _FLOAT = range(3)
_ARRAY, _MIPMAPPED, _LINEAR, _PITCHED = range(4)
_ADDRESS_ALIGNMENT, _PITCH_ALIGNMENT = 512, 32
_LONGEST = {1: 131072, 2: 131072, 3: 16384}  # An array's axis, by the number of axes.


def _invalid(code: str, cause: str) -> CUDARuntimeError:
    return CUDARuntimeError(f"cudaErrorInvalid{code}: {cause}")


def _padded(values: Iterable[Any] | None, length: int) -> tuple[Any, ...]:
    given = () if values is None else tuple(values)
    if len(given) > length:
        raise AssertionError(f"got {len(given)} values, and the most is {length}")
    return (*given, *[0] * (length - len(given)))


class ChannelFormatDescriptor(Partial):
    def __init__(self, x: int, y: int, z: int, w: int, f: int) -> None:
        self._format = {"x": x, "y": y, "z": z, "w": w, "f": f}

    def get_channel_format(self) -> dict[str, int]:
        return dict(self._format)

    def _texel(self) -> tuple[int, int, int]:
        """The number of channels, the bits of each, and their kind."""
        *sizes, kind = self._format.values()
        bits, channels = sizes[0], 4 - sizes.count(0)
        allowed = {_SIGNED: (8, 16, 32), _UNSIGNED: (8, 16, 32), _FLOAT: (16, 32)}.get(kind, ())
        if bits not in allowed or channels == 3 or sizes[:channels] != [bits] * channels:
            raise _invalid(
                "ChannelDescriptor", f"{self._format} is not 1, 2 or 4 equal channels of a type"
            )
        return channels, bits, kind


class CUDAarray(Partial):
    def __init__(
        self,
        desc: ChannelFormatDescriptor,
        width: int,
        height: int = 0,
        depth: int = 0,
        flags: int = 0,
    ) -> None:
        if not width or (depth and not height):
            raise ValueError("a CUDA array needs a width, and also a height if it has a depth")
        self.desc, self.flags = desc, flags
        self.width, self.height, self.depth = width, height, depth
        channels, bits, kind = desc._texel()
        shape = [length for length in (depth, height, channels * width) if length]
        self.ndim = len(shape)
        if max(width, height, depth) > _LONGEST[self.ndim]:
            raise _invalid("Value", f"an axis is longer than {_LONGEST[self.ndim]}")
        self._rows = ndarray(shape, f"{'iuf'[kind]}{bits // 8}")
        self.ptr = self._rows.data.ptr

    def copy_from(self, in_arr: Any, stream: Any = None) -> None:
        self._copy(in_arr, self._rows, stream)

    def copy_to(self, out_arr: Any, stream: Any = None) -> None:
        if not out_arr.flags.c_contiguous:
            raise ValueError("The output array must be C-contiguous")
        self._copy(self._rows, out_arr, stream)

    def _copy(self, source: Any, target: Any, stream: Any) -> None:
        if source.shape != target.shape:
            raise ValueError(f"shape mismatch: {source.shape} is copied to {target.shape}")
        if source.dtype != target.dtype:
            raise ValueError(f"dtype mismatch: {source.dtype} is copied to {target.dtype}")
        read, write = ([each] * isinstance(each, ndarray) for each in (source, target))
        with stream or contextlib.nullcontext():
            wait_to_touch("a copy of a CUDAarray", read, write)
        values = source._host if read else source
        np.copyto(target._host if write else target, values)
        if read and write:
            carry_marks(target._host, values)
        elif write:
            mark_written(target._host)


class ResourceDescriptor(Partial):
    def __init__(
        self,
        restype: int,
        cuArr: Any = None,
        arr: Any = None,
        chDesc: Any = None,
        sizeInBytes: int = 0,
        width: int = 0,
        height: int = 0,
        pitchInBytes: int = 0,
    ) -> None:
        if restype == _MIPMAPPED:
            raise NotImplementedError("CuPy has no mipmapped arrays")
        if not isinstance(arr, ndarray | None):
            raise TypeError(f"arr must be a cupy.ndarray, and is a {type(arr).__name__}")
        self.arr: Any = arr
        self.cuArr, self.chDesc = cuArr, chDesc
        self._type, self._size = restype, sizeInBytes
        self._rows = {"width": width, "height": height, "pitchInBytes": pitchInBytes}

    def get_resource_desc(self) -> dict[str, Any]:
        if self._type == _ARRAY:
            return {"resType": _ARRAY, "array": {"array": self.cuArr.ptr}}
        memory = {"devPtr": self.arr.data.ptr, "desc": self.chDesc.get_channel_format()}
        if self._type == _LINEAR:
            return {"resType": _LINEAR, "linear": memory | {"sizeInBytes": self._size}}
        return {"resType": _PITCHED, "pitch2D": memory | self._rows}

    def _described(self, tag: bytes) -> Texture:
        array = self.cuArr if self._type == _ARRAY else None
        channels, bits, kind = (array.desc if array else self.chDesc)._texel()
        size = channels * bits // 8
        if array:
            data, pitch = array.ptr, array.width * size
            lengths = array.width, array.height or 1, array.depth or 1
        elif self._type == _LINEAR:
            data, pitch, lengths = self.arr.data.ptr, 0, (self._size // size, 1, 1)
        else:
            width, height, pitch = self._rows.values()
            data, lengths = self.arr.data.ptr, (width, height, 1)
            if pitch % _PITCH_ALIGNMENT or pitch < width * size or not math.prod(lengths):
                raise _invalid(
                    "Value", f"{self._rows} needs whole rows, {_PITCH_ALIGNMENT} bytes aligned"
                )
        if data % _ADDRESS_ALIGNMENT:
            raise _invalid(
                "Value", f"a texture's memory must be {_ADDRESS_ALIGNMENT} bytes aligned"
            )
        return Texture(tag, data, pitch, lengths, channels, bits, kind)


class TextureDescriptor(Partial):
    def __init__(
        self,
        addressModes: Iterable[int] | None = None,
        filterMode: int = 0,
        readMode: int = 0,
        sRGB: int | None = None,
        borderColors: Iterable[float] | None = None,
        normalizedCoords: int | None = None,
        maxAnisotropy: int | None = None,
    ) -> None:
        self._settings = {
            "addressMode": _padded(addressModes, 3),
            "filterMode": filterMode,
            "readMode": readMode,
            "sRGB": int(sRGB or 0),
            "borderColor": tuple(np.array(_padded(borderColors, 4), np.float32).tolist()),
            "normalizedCoords": int(normalizedCoords or 0),
            "maxAnisotropy": maxAnisotropy or 0,
        }

    def get_texture_desc(self) -> dict[str, Any]:
        return dict(self._settings)


class _Object(Partial):
    def __init__(self, resource: ResourceDescriptor, described: Texture) -> None:
        self.ResDesc = resource
        self._described = upload(np.frombuffer(bytes(described), np.uint8))
        self.ptr = self._described.data.ptr


class TextureObject(_Object):
    def __init__(self, ResDesc: ResourceDescriptor, TexDesc: TextureDescriptor) -> None:
        self.TexDesc = TexDesc
        texture, settings = ResDesc._described(b"texture"), TexDesc.get_texture_desc()
        is_integer = texture.kind != _FLOAT
        if settings["sRGB"] and (texture.kind, texture.bits) == (_UNSIGNED, 8):
            raise NotImplementedError("the simulator's textures have no sRGB conversion")
        if settings["readMode"] and (texture.bits == 32 or not is_integer):
            raise _invalid("NormSetting", "only integers of 8 or 16 bits are read as normalized")
        if settings["filterMode"] and is_integer and not settings["readMode"]:
            raise _invalid("FilterSetting", "linear filtering needs floating-point results")
        texture.address_modes, texture.border = settings["addressMode"], settings["borderColor"]
        texture.filters, texture.scales_values = settings["filterMode"], settings["readMode"]
        texture.scales_coordinates = settings["normalizedCoords"]
        super().__init__(ResDesc, texture)


class SurfaceObject(_Object):
    def __init__(self, ResDesc: ResourceDescriptor) -> None:
        if ResDesc._type != _ARRAY:
            raise _invalid("Value", "a surface needs a CUDAarray")
        super().__init__(ResDesc, ResDesc._described(b"surface"))


def _numbered(prefix: str, names: str) -> dict[str, int]:
    return {prefix + name: number for number, name in enumerate(names.split())}


# The contents of `cupy.cuda.texture`.
NAMES: dict[str, object] = {
    each.__name__: each
    for each in (
        *(ChannelFormatDescriptor, CUDAarray, ResourceDescriptor, TextureDescriptor),
        *(TextureObject, SurfaceObject),
    )
}

# The constants that textures add to `cupy.cuda.runtime`.
RUNTIME_NAMES: dict[str, object] = {
    **_numbered("cudaChannelFormatKind", "Signed Unsigned Float None"),
    **_numbered("cudaResourceType", "Array MipmappedArray Linear Pitch2D"),
    **_numbered("cudaAddressMode", "Wrap Clamp Mirror Border"),
    **_numbered("cudaFilterMode", "Point Linear"),
    **_numbered("cudaReadMode", "ElementType NormalizedFloat"),
    "cudaArrayDefault": 0,
    "cudaArraySurfaceLoadStore": 2,
}
