from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.ref cimport PyObject
from libc.float cimport FLT_MAX
from libc.math cimport isinf
from libc.stdint cimport int64_t

from ..compat.cpython cimport small_int

cdef bint is_bool(object value) noexcept
cdef bint other_integer(object value, int64_t* integer) except -1
cdef bint other_real(object value, double* real) except -1

cdef inline bint as_integer(PyObject* value, int64_t* integer) except -1:
    return small_int(value, integer) or other_integer(<object>value, integer)

cdef inline bint as_count(PyObject* value, int64_t* count) except -1:
    return small_int(value, count) or (
        not is_bool(<object>value) and other_integer(<object>value, count)
    )

cdef inline bint as_real(PyObject* value, double* real) except -1:
    if type(<object>value) is not float:
        return other_real(<object>value, real)
    real[0] = PyFloat_AS_DOUBLE(<object>value)
    return True

cdef inline bint narrow(double real, float* single) noexcept:
    single[0] = <float>real
    return -FLT_MAX <= real <= FLT_MAX or isinf(real)
