"""Running Python in a process of its own, as a user would."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def finished(*arguments, cwd=None, stderr=subprocess.PIPE, **environment):
    """The ended process, whatever its status."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )


def python(*arguments, status=0, **options):
    """What it printed on both streams. Fails the test unless it exits with `status`."""
    result = finished(*arguments, stderr=subprocess.STDOUT, **options)
    assert result.returncode == status, result.stdout
    return result.stdout
