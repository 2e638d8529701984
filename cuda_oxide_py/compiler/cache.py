"""Compiled code on disk, shared between processes.

A file is a version tag, the SHA-256 of its payload, and the payload. It appears by rename, so
nobody reads half of one, and a file that is damaged anyway reads as missing.
"""

import contextlib
import hashlib
import os
import secrets
import tempfile
from collections.abc import Callable
from importlib.resources.abc import Traversable
from pathlib import Path

_TAG = b"cuda-oxide-py 1\n"


def directory() -> Path:
    """Where compiled kernels are kept between runs."""
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("CUDA_OXIDE_CACHE_DIR") or Path(home, "cuda-oxide-py"))


def why_unwritable() -> str | None:
    """What stops kernels from being kept between runs, if anything does."""
    try:
        directory().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=directory()):
            return None
    except OSError as error:
        return error.strerror or str(error)


def read(file: Traversable) -> bytes | None:
    """The payload of a file that `write` made, or None if it is missing or damaged."""
    try:
        content = file.read_bytes()
    except OSError:
        return None
    payload = content[len(_TAG) + 32 :]
    return payload if content.startswith(_TAG + hashlib.sha256(payload).digest()) else None


def write(file: Path, payload: bytes) -> None:
    """Store `payload`, for `read`."""
    replace(file, _TAG + hashlib.sha256(payload).digest() + payload)


def replace(file: Path, content: bytes) -> None:
    """Make or replace a file in one step."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f"draft-{secrets.token_hex(8)}")
    try:
        draft.write_bytes(content)
        draft.replace(file)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def cached(name: str, build: Callable[[], bytes], keep: bool = True) -> bytes:
    """The payload kept under `name`, built first if need be. `name` must cover every input.

    Without `keep`, it is built and the disk is left alone.
    """
    if not keep:
        return build()
    file = directory() / name
    payload = read(file)
    if payload is None:
        payload = build()
        with contextlib.suppress(OSError):  # a read-only home only costs time
            write(file, payload)
    return payload
