"""The notebook extension: the `%%cuda` cell magic, and recovery from a simulated fault."""

import keyword
import shlex
import sys
from typing import Any

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand

from .._api import RawModule
from ..compiler.names import non_template_kernels
from ..testing.recovery import clear_fault


def _variables(wanted: list[str]) -> dict[str, str]:
    """The kernel for each Python name, from words such as `add` and `twice=scale<2>`."""
    found: dict[str, str] = {}
    for word in wanted:
        variable, renamed, kernel = word.partition("=")
        if not renamed:
            variable, kernel = word.rpartition("::")[2], word
        if not variable.isidentifier() or keyword.iskeyword(variable) or variable in found:
            problem = "would name two kernels" if variable in found else "is not a Python name"
            raise UsageError(f"{variable!r} {problem}; choose one, as in %%cuda name={kernel}")
        found[variable] = kernel
    return found


def _recover(result: Any) -> None:
    """Reset the simulator after a cell in which it faulted, so that no restart is needed."""
    if fault := clear_fault():
        if fault not in str(result and result.error_in_exec):
            print(fault, file=sys.stderr)
        print("The simulated device was reset; its pending work is lost.", file=sys.stderr)


def register(shell: Any) -> None:
    def cuda(line: str, cell: str) -> None:
        """Compile the cell as CUDA C++, and define an `ox.RawKernel` for each of its kernels.

            %%cuda [-compiler-option ...] [kernel ...] [name=kernel ...]

        If the line names kernels, only those are defined. A template has to be named there.
        """
        try:
            words = shlex.split(line)
        except ValueError as error:
            raise UsageError(f"cannot read the %%cuda line: {error}") from None
        named = _variables([word for word in words if not word.startswith("-")])
        module = RawModule(
            "\n" + cell,  # so that the compiler counts lines as the cell does
            options=[word for word in words if word.startswith("-")],
            name_expressions=[kernel for kernel in named.values() if "<" in kernel],
        )
        variables = named or _variables(non_template_kernels(cell))
        if not variables:
            module.compile()  # a syntax error is the likelier cause
            raise UsageError(
                "this cell has no __global__ function to define; name an instance of a template, "
                "as in %%cuda scale32=scale<float>"
            )
        kernels = {variable: module.get_function(name) for variable, name in variables.items()}
        shell.push(kernels)
        for variable, kernel in kernels.items():
            print(f"{variable}({kernel.signature})")

    shell.events.register("post_run_cell", _recover)
    shell.register_magic_function(no_var_expand(cuda), "cell")
