"""The lines that the pytest plugin adds to a run's summary: what a green run has not shown.

pytest loads this into every run, so it asks only those modules that the run has loaded.
"""

import sys
from collections import Counter
from typing import Any

import pytest

_PACKAGE = __name__.partition(".")[0]
_FACTS = pytest.StashKey[Counter[str]]()
_KEY = "cuda_oxide_py"
_CHECKED = "launches"


def _ask(module: str, function: str) -> Any:
    loaded = sys.modules.get(f"{_PACKAGE}.{module}")
    return loaded and getattr(loaded, function)()


def _facts() -> Counter[str]:
    facts = Counter(_ask("testing.gpu.checker", "counts") or {})
    facts["_used"] = bool(_ask("testing.cupy_patch", "was_used"))
    facts["_uncompiled"] = _ask("simulator.simt.module", "unchecked_modules") or 0
    return facts


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workeroutput"):  # It is one of pytest-xdist's workers.
        session.config.workeroutput[_KEY] = dict(_facts())


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    facts = node.config.stash.setdefault(_FACTS, Counter())
    facts.update(getattr(node, "workeroutput", {}).get(_KEY, {}))


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    facts, lines = _facts() + config.stash.get(_FACTS, Counter()), []
    was_used, uncompiled = facts.pop("_used", 0), facts.pop("_uncompiled", 0)
    if config.option.ox_cupy and not was_used and not config.option.collectonly:
        lines.append(
            "--ox-cupy: no test launched a kernel or used an array; were they all skipped?"
        )
    if uncompiled:
        lines.append(
            f"NVRTC did not see {uncompiled} of the modules, so a GPU may refuse to compile them; "
            "install the cu12 or cu13 extra"
        )
    if facts:
        lines.append(f"bounds were checked on the GPU in {facts.pop(_CHECKED, 0)} launches")
        lines += [f"not checked: {count} {what}" for what, count in sorted(facts.items())]
    if lines:
        terminalreporter.section("cuda-oxide-py")
        for line in lines:
            terminalreporter.line(line)
