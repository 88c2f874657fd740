"""Writing a file so that a failure leaves the earlier one whole."""

import glob
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.hub.scratch import remove, scratch_path, sweep_scratch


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
    sweep_outputs(path)
    with scratch_path(path.parent) as partial:
        try:
            file = _open_text(partial)
        except OSError as error:
            error.filename = str(path)  # The draft's name would tell the user nothing.
            raise
        with file:
            keep_permissions(path, partial)
            yield file
        partial.replace(path)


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


def sweep_outputs(path: Path) -> None:
    """Remove what killed runs left in this file's folder. Release 0.1.0 named its drafts after its process."""
    sweep_scratch(path.parent)
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.partial") if os.name == "posix" else ():
        if (process := draft.name[len(path.name) + 2 :].removesuffix(".partial")).isdecimal():
            try:
                os.kill(int(process), 0)  # No signal is sent.
            except ProcessLookupError:
                remove(draft)
            except (OSError, OverflowError):
                pass


def _open_text(path: Path) -> TextIO:
    return path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
