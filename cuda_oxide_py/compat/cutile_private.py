"""Every private name of cuTile that we use. Checked on cuTile 1.9."""

import sys
from operator import attrgetter
from types import FunctionType
from typing import Any

from ..errors import CompileError
from .feature import Feature

# Where a `ct.kernel` keeps its function. A `TileKernel` does the same, and pickles have the name.
FUNCTION = "_pyfunc"


def check_version() -> None:
    """We read cuTile's private IR, so with another version anything could go wrong."""
    import cuda.tile

    if not cuda.tile.__version__.startswith("1.9."):
        raise CompileError(
            f"Tile kernels need cuda-tile 1.9, and {cuda.tile.__version__} is installed; "
            "run: pip install 'cuda-tile==1.9.*'"
        )


def name_for_pickle(function: FunctionType) -> None:
    """Pickle finds a function by its name, which a kernel's decorators have taken over."""
    named = sys.modules.get(function.__module__)
    for part in function.__qualname__.split("."):
        named = getattr(named, part, None)
    if getattr(named, FUNCTION, None) is function:
        function.__qualname__ += f".{FUNCTION}"


class Internals:
    """cuTile has no public way to a kernel's IR, which says which arrays the kernel writes."""

    def __init__(self, ct: Any) -> None:
        from cuda.tile import _bytecode, _cext, _compile, _datatype, _exception, _ir

        self.annotated = attrgetter("_annotated_function")
        self.options = attrgetter("_compiler_options")
        example = ct.kernel(lambda: None)
        attrgetter("pyfunc", "pysig", "parameter_annotations")(self.annotated(example))
        self.options(example)

        self.classify_constant, self.ConstantKind = _cext.classify_constant, _cext.ConstantKind
        self.native_dtype = _cext.foreign_dtype_object_to_native
        self.compile_tile, self.find_compiler = _compile.compile_tile, _compile._find_compiler_bin
        self.bytecode_version = _bytecode.version.BytecodeVersion.V_13_5
        self.CompilerError = _exception.TileCompilerError
        self.TileType, self.TokenType = _ir.type.TileTy, _ir.type.TokenTy
        self.is_numeric, self.STORE = _datatype.is_numeric, _ir.ir.MemoryEffect.STORE


INTERNALS = Feature("cuda.tile", "Tile kernels are refused", Internals, needs_gpu=False)
