"""Whether patched code has done anything that a GPU would.

A library that cannot find what it wants in CuPy often drops its GPU tests without a word. A run
that is green for that reason launches no kernel and makes no array, and pytest's summary says so.
"""

import threading
import uuid
from contextlib import ExitStack
from typing import Any

from ..driver.work import Work
from ..order.observer import Observer

used = threading.Event()


def note_use() -> None:
    if not used.is_set():  # Setting takes a lock, and this is called for every array.
        used.set()


class LaunchNoter(Observer):
    """Notes the launches of every kind of kernel, whoever made it."""

    def admit(self, submission: Any, work: Work) -> Work:
        if submission.kind == "launch":
            note_use()
        return work


def watch_allocations(cupy: Any, undo: ExitStack) -> None:
    """Note the real CuPy's arrays. Its hooks see the pools' requests from this thread alone."""

    def note_request(hook: object, **request: object) -> None:
        note_use()

    name = str(uuid.uuid4())  # CuPy refuses two hooks of one name, and patches can nest.
    members = {"name": name, "malloc_preprocess": note_request}
    undo.enter_context(type("UseNoter", (cupy.cuda.MemoryHook,), members)())
