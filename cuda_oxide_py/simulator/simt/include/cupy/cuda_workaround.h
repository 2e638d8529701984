// NVRTC has no standard library, so CuPy puts these names of libcu++ into `std`.
#pragma once
#include "../simt_limits.h"
#include "../simt_utility.h"

namespace std {
#define __OX_IN_STD(__a, __b, __c, __d) \
    using cuda::std::__a; using cuda::std::__b; using cuda::std::__c; using cuda::std::__d;
__OX_IN_STD(integral_constant, true_type, false_type, numeric_limits)
__OX_IN_STD(conditional, enable_if, result_of, declval)
__OX_IN_STD(add_const, add_volatile, add_cv, add_lvalue_reference)
__OX_IN_STD(remove_cv, remove_reference, remove_pointer, alignment_of)
__OX_IN_STD(is_integral, is_floating_point, is_signed, is_unsigned)
__OX_IN_STD(is_array, is_enum, is_function, is_pointer)
__OX_IN_STD(is_same, is_base_of, is_convertible, is_lvalue_reference)
__OX_IN_STD(is_volatile, make_signed, make_unsigned, get)
__OX_IN_STD(integer_sequence, index_sequence, make_integer_sequence, make_index_sequence)
__OX_IN_STD(pair, make_pair, tuple, make_tuple)
}  // namespace std
