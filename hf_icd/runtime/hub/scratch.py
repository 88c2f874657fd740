"""Temporary files and folders, which can hold patients' words. What a killed run leaves, a later one removes.

A run holds a lock on `NAME.lock` for as long as it uses `NAME`. The system frees the lock of a process that dies.
"""

import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_LOCK = ".lock"
_SCRATCH = r"\.hf-icd-[0-9a-f]{16}\.partial"


@contextmanager
def claimed(path: Path, wait: bool = False) -> Iterator[bool]:
    """Mark a name as in use, or raise `Timeout` if it is. Give False where no lock can be had."""
    lock = FileLock(f"{path}{_LOCK}", timeout=-1 if wait else 0)
    try:
        lock.acquire()
    except Timeout:
        raise
    except OSError as error:  # A folder that can't be written to, or a file system without locks.
        if isinstance(error, PermissionError) and Path(lock.lock_file).exists():  # Or another user's lock.
            raise
    try:
        yield lock.is_locked
    finally:
        if lock.is_locked:
            if os.name == "posix":  # Elsewhere the lock removes its own file.
                remove(Path(lock.lock_file))
            lock.release()


def sweep(folder: Path, pattern: str) -> None:
    """Remove this user's entries whose whole name matches, and their locks, unless a live run has claimed them."""
    with suppress(OSError):
        names = os.listdir(folder)  # noqa: PTH208, since a folder may have a million.
        for name in filter(re.compile(f"(?:{pattern})(?:{re.escape(_LOCK)})?").fullmatch, names):
            entry = folder / name.removesuffix(_LOCK)
            with suppress(OSError):  # `Timeout` is one.
                if _is_own(folder / name):
                    with claimed(entry) as is_free:
                        if is_free:
                            remove(entry)


@contextmanager
def scratch_path(folder: Path) -> Iterator[Path]:
    """Give an unused hidden name in a folder, and remove what has that name afterwards."""
    sweep_scratch(folder)
    path = folder / f".hf-icd-{secrets.token_hex(8)}.partial"
    with claimed(path, wait=True):
        try:
            yield path
        finally:
            remove(path)


def sweep_scratch(folder: Path) -> None:
    """Remove the paths that `scratch_path` gave to runs that were killed."""
    sweep(folder, _SCRATCH)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Give a private folder among the system's temporary files."""
    with scratch_path(Path(tempfile.gettempdir())) as path:
        path.mkdir(mode=0o700)
        yield path


def remove(path: Path) -> None:
    """Remove a file or a folder as far as that is possible, and never fail."""
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _is_own(path: Path) -> bool:
    return not path.is_symlink() and (os.name != "posix" or path.stat().st_uid == os.geteuid())
