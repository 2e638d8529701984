"""One parameter of a SIMT kernel, as the compiler sees it."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple


class Form(IntEnum):
    """How a parameter travels."""

    VALUE = 0
    POINTER = 1
    REFERENCE = 2  # It travels as a pointer.
    SPAN = 3  # ox::Span<T>: pointer and length, 8 bytes each
    ROWS = 4  # ox::Rows<T>: pointer, rows, width and pitch in elements, 8 bytes each
    UNKNOWN = 5  # no source: only the size is known


class Kind(IntEnum):
    """What a value is, or what a pointer, span or rows points to."""

    STRUCT = 0  # vector types too; size 0 means an incomplete type
    POINTER = 1
    VOID = 2
    BOOL = 3
    CHAR = 4
    INT = 5
    UINT = 6
    FLOAT = 7
    HALF = 8
    BFLOAT16 = 9
    FP8_E4M3 = 10
    FP8_E5M2 = 11
    COMPLEX = 12  # CuPy's complex<T>, thrust's and cuda::std's


_INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long long", 16: "__int128"}
_NAMES = {
    Kind.POINTER: "T*",
    Kind.VOID: "void",
    Kind.BOOL: "bool",
    Kind.CHAR: "char",
    Kind.HALF: "__half",
    Kind.BFLOAT16: "__nv_bfloat16",
    Kind.FP8_E4M3: "__nv_fp8_e4m3",
    Kind.FP8_E5M2: "__nv_fp8_e5m2",
}


class Field(NamedTuple):
    offset: int
    parameter: "Parameter"


@dataclass(frozen=True, eq=False)
class StructLayout:
    """The fields of a struct. An array has a length, and its element as its one field."""

    fields: tuple[Field, ...]
    length: int | None = None


@dataclass(frozen=True)
class Parameter:
    """A parameter's form; the other fields describe the element when it has one.

    A struct's field, and what a pointer points to, are described as if they were parameters.
    """

    form: Form
    kind: Kind
    size: int
    align: int
    const: bool = False
    # These two are None unless the compiler has listed them.
    layout: StructLayout | None = field(default=None, compare=False, repr=False)
    target: "Parameter | None" = field(default=None, compare=False, repr=False)

    @property
    def nbytes(self) -> int:
        """The bytes that the parameter takes in a launch."""
        if self.form in (Form.VALUE, Form.UNKNOWN):
            return self.size
        return {Form.SPAN: 16, Form.ROWS: 32}.get(self.form, 8)

    @property
    def takes_array(self) -> bool:
        return self.form in (Form.POINTER, Form.REFERENCE, Form.SPAN, Form.ROWS)

    @property
    def may_hold_pointers(self) -> bool:
        """Whether there can be an address among its own bytes."""
        if self.layout is not None:
            return any(each.parameter.may_hold_pointers for each in self.layout.fields)
        return self.takes_array or self._has_room_for_pointer

    @property
    def may_point_to_pointers(self) -> bool:
        """Whether there can be an address in an array that is passed for it."""
        if self.target is not None:
            return self.target.may_hold_pointers
        return self.takes_array and (self.kind == Kind.POINTER or self._has_room_for_pointer)

    @property
    def _has_room_for_pointer(self) -> bool:
        """A pointer aligns its struct to 8 bytes, unless that is packed to 1."""
        return self.kind == Kind.STRUCT and not 0 < self.size < 8 and self.align not in (2, 4)

    @property
    def element(self) -> str:
        """The C spelling of the value or the pointee."""
        if self.kind == Kind.INT:
            return "signed char" if self.size == 1 else _INTEGERS[self.size]
        if self.kind == Kind.UINT:
            return f"unsigned {_INTEGERS[self.size]}"
        if self.kind == Kind.FLOAT:
            return "float" if self.size == 4 else "double"
        if self.kind == Kind.COMPLEX:
            return "complex<float>" if self.size == 8 else "complex<double>"
        return _NAMES.get(self.kind, f"struct[{self.size} bytes]")

    def __str__(self) -> str:
        if self.form == Form.UNKNOWN:
            return f"{self.size} bytes"
        if self.form == Form.VALUE:
            return self.element
        element = f"const {self.element}" if self.const else self.element
        if self.form in (Form.SPAN, Form.ROWS):
            return f"ox::{self.form.name.title()}<{element}>"
        return element + ("*" if self.form == Form.POINTER else "&")
