"""The simulator's tests with the compiled modules under AddressSanitizer.

`python -m tests.stress.sanitize [pytest arguments]`
"""

import subprocess
import sys
import sysconfig
from pathlib import Path

from .project_copy import NOT_ABOUT_THE_RUNTIME, project_copy

# The sanitizer takes over the callbacks that check a simulated kernel's accesses.
NEEDS_BOUNDS_CHECKS = "tests/profiling/test_trace.py::test_a_trace_can_still_be_read_after_a_fault"


def _library(name):
    return subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()


def _nvrtc_folders():
    """The sanitizer's own `dlopen` hides from NVRTC the libraries that lie beside it."""
    found = Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib/libnvrtc-builtins.so*")
    return ":".join(str(each.parent) for each in found)


def main():
    with project_copy("-O1", "-g", "-fsanitize=address", "-fno-omit-frame-pointer") as copy:
        environment = {
            # The sanitizer looks for the C++ library's functions as it starts.
            "LD_PRELOAD": f"{_library('libasan.so')} {_library('libstdc++.so')}",
            "LD_LIBRARY_PATH": _nvrtc_folders(),
            "PYTHONMALLOC": "malloc",  # or it would not see inside Python's own pools
            "ASAN_OPTIONS": ":".join(
                [
                    "detect_leaks=0",  # Python leaves memory behind at exit.
                    "allocator_may_return_null=1",  # Some tests ask for more memory than exists.
                    f"log_path={copy.root / 'report'}",  # pytest cannot swallow a file.
                ]
            ),
        }
        arguments = [
            "--timeout=900",
            f"--deselect={NEEDS_BOUNDS_CHECKS}",
            *(sys.argv[1:] or NOT_ABOUT_THE_RUNTIME),
        ]
        status = copy.pytest(arguments, environment).returncode
        reports = [path.read_text() for path in copy.root.glob("report.*")]
    errors = [report for report in reports if "ERROR" in report]
    print(*errors, f"{len(errors)} errors from AddressSanitizer", sep="\n")
    sys.exit(bool(status or errors))


if __name__ == "__main__":
    main()
