"""Other projects' private names, each tried before it is first needed. Private."""

import sys

# Our compiled modules make a free-threaded Python turn its GIL on, unless it is told not to.
if getattr(sys.flags, "gil", None) == 0:
    raise ImportError(
        "cuda-oxide-py needs the GIL, which guards its record of what each launch touches. "
        "Unset PYTHON_GIL=0, or leave out -X gil=0."
    )
