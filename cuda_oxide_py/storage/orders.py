"""C and Fortran order. A tensor in Fortran order is the transpose of one in C order."""

from ..errors import ArgumentError
from ..support.nesting import brief
from ..typing import LikeOrder, Order, Shape
from ..views import elements
from ..views.view import View, layout_only


def is_fortran(order: object) -> bool:
    if order not in ("C", "F"):
        raise ArgumentError(f'order must be "C" or "F"; got {brief(order)}')
    return order == "F"


def backwards(shape: Shape) -> tuple[int, ...]:
    return elements.integers(shape, "a shape")[::-1]


def order_like(view: View, order: LikeOrder) -> Order:
    """`"K"` and `"A"` stand for Fortran order if the view is in that alone, and else for C."""
    if order == "K" or order == "A":
        transposed = layout_only(0, view.dtype, view.shape[::-1], view.strides[::-1])
        return "F" if transposed.is_contiguous and not view.is_contiguous else "C"
    return order
