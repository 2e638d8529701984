"""Where CuPy's functions differ from NumPy's and SciPy's, or cannot be told from their arguments.

`forwarding.py` applies these by a function's name. They were checked on CuPy 14.3.
"""


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# CuPy has these under names that NumPy has dropped, or warns of.
OLD_NAMES = {
    **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), "inf"),
    **dict.fromkeys(("NAN", "NaN"), "nan"),
    **dict.fromkeys(("cfloat", "complex_"), "complex128"),
    "alltrue": "all",
    "cumproduct": "cumprod",
    "fix": "trunc",
    "float_": "float64",
    "product": "prod",
    "round_": "round",
    "row_stack": "vstack",
    "sometrue": "any",
    "trapz": "trapezoid",
}

# These have nothing to do with device memory, so they are NumPy's own.
UNCHANGED = _names("""
    base_repr binary_repr broadcast_shapes dtype finfo format_float_positional
    format_float_scientific get_printoptions iinfo index_exp isdtype isscalar issubdtype iterable
    mintypecode ndindex next_fast_len printoptions promote_types s_ set_printoptions typename
""")

_DESCRIBE_AN_ARRAY = _names("""
    can_cast common_type iscomplexobj isfortran isrealobj may_share_memory ndim result_type shape
    shares_memory size
""")

# These look at no element, so they need no wait and cannot race.
READS_NOTHING = _DESCRIBE_AN_ARRAY | _names("empty_like ones_like zeros_like")

# These look at no element whenever their result is a view.
MAY_BE_VIEW = _names("""
    T array array_split as_strided asanyarray asarray ascontiguousarray asfortranarray astype
    atleast_1d atleast_2d atleast_3d broadcast_arrays broadcast_to diagonal dsplit expand_dims flip
    fliplr flipud hsplit imag mT matrix_transpose moveaxis permute_dims ravel real require reshape
    rollaxis rot90 sliding_window_view split squeeze swapaxes transpose view vsplit
""")

WRITES_FIRST = _names("""
    at copyto fill_diagonal flat.set ndarray.fill ndarray.partition ndarray.put ndarray.sort place
    put put_along_axis putmask shuffle
""")

# These upload host data in any argument.
TAKES_HOST_DATA = READS_NOTHING | _names("""
    allclose append arange around array asanyarray asarray asarray_chkfinite atleast_1d atleast_2d
    atleast_3d average cond cov cross diag diff einsum empty fftshift frombuffer fromfunction
    fromiter full genfromtxt gradient ifftshift imag index indices isclose iscomplex isreal ix_
    linspace loadtxt logspace ones random real require resize save savetxt savez savez_compressed
    tile tril triu unwrap vander zeros
""")

# After the first argument these take indices or settings, which may be on the host.
TAKES_HOST_SETTINGS = _names("""
    array_split as_strided at broadcast_to delete dsplit fft fft2 fftn flat.set histogram hsplit
    ifft ifft2 ifftn irfftn moveaxis ndimage pad percentile place put quantile reduceat repeat
    reshape rfftn roll sliding_window_view split take transpose unravel_index vsplit
""")

# These only call methods of their arguments, so with no device array they give NumPy's result.
CALLS_THE_METHOD = _names("""
    amax amin array_equal clip copy diagonal dot flip fliplr flipud max mean min prod ravel repeat
    reshape rot90 squeeze std sum swapaxes take trace transpose var
""")

# Any other new array is in C order, whatever its operands are in, unless it is `Strided`.
KEEPS_ORDER = _names("""
    apply_along_axis array asanyarray asarray asarray_chkfinite asfortranarray astype copy empty
    empty_like eye fftshift full full_like gradient ifftshift linspace load logspace nan_to_num ones
    ones_like pad require reshape roll tile unwrap zeros zeros_like
""")

# Any other number that is a whole result becomes an array with no axes.
GIVES_HOST_VALUE = _DESCRIBE_AN_ARRAY | {"item", "tolist"}

# For the `uninit` check: results that nothing has written, and those that copy their operand.
LEAVES_UNWRITTEN = _names("empty empty_like")
COPIES = _names("array ascontiguousarray asfortranarray astype copy")

WRAPS_INDICES = _names("put take")

# Each of these keywords lets a function write over the operand at this position.
OVERWRITES = {"overwrite_x": 0, "overwrite_a": 0, "overwrite_b": 1}
# NumPy and SciPy are not given these. The rules follow CuPy where one changes a result.
HINTS = _names("blocking overwrite_input plan") | OVERWRITES.keys()
