"""Every private name of cuTile that the compiler uses. Checked on cuTile 1.9."""

from operator import attrgetter
from typing import Any

from .feature import Feature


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
