"""Writing a file so that a failure leaves the earlier one whole."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hf_icd.runtime.errors import IcdError


@contextmanager
def open_output(output: str | os.PathLike | None) -> Iterator[TextIO]:
    """Give a UTF-8 file that takes the place of `output` when the block ends well, or standard output for None."""
    if output is None:
        yield sys.stdout
        return
    path = Path(output)
    if path.is_dir():
        raise IcdError(f"{path} is a folder: give a file to write to.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
