"""The reviews folder: its format version, its lock, and files that only its owner can read."""

import json
import os
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock, Timeout

from hf_icd.app.review import FORMAT_VERSION
from hf_icd.data.notes.reviews import MARKER_FILE
from hf_icd.runtime.core.errors import IcdError


def claim(folder: Path) -> FileLock:
    """Make or check the folder, and keep other servers out of it."""
    if folder.is_file():
        raise IcdError(f"{folder} is a file: give a folder for --reviews.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / MARKER_FILE).exists():
        _check_version(folder / MARKER_FILE)
    elif any(not path.name.startswith(".") and path.name != "lost+found" for path in folder.iterdir()):
        raise IcdError(f"{folder} holds other files and no reviews: give a new or empty folder for --reviews.")
    else:
        mark_version(folder)
    lock = FileLock(folder / ".lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise IcdError(f"Another server is using {folder}: stop it, or give another folder for --reviews.") from None
    return lock


def mark_version(folder: Path) -> None:
    replace_file(folder / MARKER_FILE, [json.dumps({"format_version": FORMAT_VERSION}) + "\n"])


def replace_file(path: Path, lines: Iterable[str]) -> None:
    """Replace a file in one step."""
    partial = path.with_name(".partial")
    try:
        write_file(partial, lines, "wb")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_file(path: Path, lines: Iterable[str], mode: str) -> None:
    """Wait until the disk has it."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(line.encode() for line in lines)
        file.flush()
        os.fsync(file.fileno())


def _check_version(path: Path) -> None:
    try:
        version = json.loads(path.read_bytes())["format_version"]
        is_newer = version > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise IcdError(f"{path} is damaged: restore it from a backup.") from None
    if is_newer:
        raise IcdError(f"{path} has format version {version} and this hf_icd reads up to {FORMAT_VERSION}: upgrade it.")
