"""Writing a file so that a failure leaves the earlier one whole."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from hf_icd.data.files.documents import DOCUMENT_SUFFIXES
from hf_icd.runtime.core.errors import IcdError


@contextmanager
def open_output(output: str | os.PathLike | None) -> Iterator[TextIO]:
    """Give a UTF-8 file that takes the place of `output` when the block ends well, or standard output for None."""
    if output is None:
        yield sys.stdout
        return
    if is_stream(output):
        with _open_text(Path(output)) as file:
            yield file
        return
    path = prepare_output(output)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with _open_text(partial) as file:
            keep_permissions(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def is_stream(output: str | os.PathLike) -> bool:
    """Tell whether this is a pipe or a device, which must be written to and never replaced."""
    path = Path(output)
    return path.is_fifo() or path.is_char_device() or path == Path("/dev/stdout") or path.parent == Path("/dev/fd")


def prepare_output(output: str | os.PathLike) -> Path:
    """Make the file's folder, and give the file itself where `output` is a link."""
    path = Path(output).expanduser()
    if path.is_dir():
        raise IcdError(f"{path} is a folder: give a file to write to.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.resolve() if path.is_symlink() else path


def keep_permissions(earlier: Path, partial: Path) -> None:
    """Results hold patient data: a file that only its owner could read stays so."""
    if earlier.exists():
        shutil.copymode(earlier, partial)


def check_not_an_input(output: str | os.PathLike | None, inputs: Iterable[Any]) -> None:
    if output is None or not (path := Path(output).expanduser()).is_file():
        return
    for item in inputs:
        if isinstance(item, list | tuple):
            check_not_an_input(output, item)
        elif isinstance(item, str | os.PathLike) and os.path.exists(item):  # noqa: PTH110, since it never raises.
            is_note = path.suffix.lower() in (".txt", ".ann", *DOCUMENT_SUFFIXES) and path.resolve().is_relative_to(
                Path(item).resolve()
            )
            if is_note or path.samefile(item):
                raise IcdError(f"{output} is also an input: write to another file.")


def _open_text(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
