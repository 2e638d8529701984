"""`python -m cuda_oxide_py`, which is the same as the `cuda-oxide-py` command."""

import sys

from .tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
