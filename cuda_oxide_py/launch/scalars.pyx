"""Reads the usual numbers for both kinds of launch, with no Python.

`storage.elements` has the rules, and costs several launches. False from here leaves a value to it.
"""

import numpy as np

cdef object numpy_bool = np.bool_, numpy_integer = np.integer, numpy_timedelta = np.timedelta64
cdef object numpy_float32 = np.float32, numpy_float64 = np.float64


cdef bint is_bool(object value) noexcept:
    return type(value) is bool or type(value) is numpy_bool


cdef bint other_integer(object value, int64_t* integer) except -1:
    if is_bool(value):
        integer[0] = <bint>value
        return True
    if not issubclass(type(value), numpy_integer) or type(value) is numpy_timedelta:
        return False
    value = int(value)
    return small_int(<PyObject*>value, integer)


cdef bint other_real(object value, double* real) except -1:
    if type(value) is not numpy_float32 and type(value) is not numpy_float64:
        return False
    real[0] = value
    return True
