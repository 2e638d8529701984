"""What a texture or surface object is to a simulated kernel. It mirrors textures.h."""

import ctypes


class Texture(ctypes.Structure):
    """A handle is the address of one of these, in simulated memory."""

    _fields_ = (
        ("tag", ctypes.c_char * 8),  # "texture" or "surface"
        ("data", ctypes.c_uint64),
        ("pitch", ctypes.c_uint64),
        ("lengths", ctypes.c_uint32 * 3),
        ("channels", ctypes.c_uint32),
        ("bits", ctypes.c_uint32),
        ("kind", ctypes.c_uint32),
        ("address_modes", ctypes.c_uint32 * 3),
        ("filters", ctypes.c_uint32),
        ("scales_values", ctypes.c_uint32),
        ("scales_coordinates", ctypes.c_uint32),
        ("border", ctypes.c_float * 4),
    )
