"""References that Python does not know the owner of."""

import ctypes

# The prototype is our own, since any library can change that of `ctypes.pythonapi.Py_IncRef`.
_increase = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("Py_IncRef", ctypes.pythonapi))


def add_reference(thing: object) -> None:
    _increase(thing)
