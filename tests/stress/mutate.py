"""Break each rule in turn, in a copy, and see a test fail: `python -m tests.stress.mutate [NAME]`.

The stateful test goes first. Whatever it misses goes to the rest of the suite.
"""

import argparse
import contextlib
import re
import sys

from .mutants import MUTANTS
from .project_copy import NOT_ABOUT_THE_RUNTIME, project_copy

STATEFUL = ["tests/stress/test_random_programs.py::test_random_programs_match_one_call_at_a_time"]
# A source of the same size, patched within a second, would leave stale bytecode in use.
NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}


def failures(copy, *arguments):
    # A mutant can hang in compiled code, where only a thread can end the run.
    arguments = ["--tb=no", "-rfE", "--timeout=60", "--timeout-method=thread", *arguments]
    run = copy.pytest(arguments, NO_BYTECODE, capture_output=True)
    named = re.findall(r"^(?:FAILED|ERROR) (.+?)(?: - .*)?$", run.stdout, re.MULTILINE)
    return named or ([f"a crash with status {run.returncode}"] if run.returncode else [])


def steady_failures(copy, arguments):
    """A test that fails only now and then has noticed nothing, so it must fail alone as well."""
    found = failures(copy, "-x", *arguments)
    if found and "::" in found[0] and not failures(copy, found[0]):
        return steady_failures(copy, [*arguments, f"--deselect={found[0]}"])
    return found


@contextlib.contextmanager
def applied(copy, mutant):
    source, module = copy.package / mutant.path, copy.package / (mutant.inlined_in or mutant.path)
    compiled = module.suffix == ".pyx"
    originals = {path: path.read_bytes() for path in [source, *[copy.binary(module)] * compiled]}
    source.write_text(mutant.patched(source.read_text()))
    if compiled:
        copy.build(module)
    yield
    for path, content in originals.items():
        path.write_bytes(content)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the mutants with these words in their names")
    names = parser.parse_args().names or [""]
    chosen = [mutant for mutant in MUTANTS if any(name in mutant.name for name in names)]
    missed = []
    with project_copy("-O0") as copy:
        broken = failures(copy, *NOT_ABOUT_THE_RUNTIME)
        if any("::" not in test or test in STATEFUL for test in broken):
            sys.exit(f"with no mutant, the suite fails already: {broken}")
        for test in broken:
            print(f"left out, since it fails with no mutant: {test}")
        rest = [*NOT_ABOUT_THE_RUNTIME, *(f"--deselect={test}" for test in broken + STATEFUL)]
        for mutant in chosen:
            with applied(copy, mutant):
                by_model = failures(copy, "-x", *STATEFUL)
                noticed = by_model or steady_failures(copy, rest)
            if not (by_model if mutant.essential else noticed):
                missed.append(mutant.name)
            verdict = "the stateful test" if by_model else noticed[0] if noticed else "NOTHING"
            print(f"{mutant.name:<48} noticed by {verdict}", flush=True)
    print(f"{len(chosen) - len(missed)} of {len(chosen)} noticed")
    sys.exit(f"missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
