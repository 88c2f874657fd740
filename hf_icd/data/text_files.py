"""Notes in text files, one a file."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from hf_icd.runtime.errors import IcdError
from hf_icd.runtime.interface import Record, check_note


def read_text_files(paths: Iterable[str | os.PathLike]) -> Iterator[Record]:
    """Read files, and the `.txt` files of folders. A note's id is its file's name without the suffix."""
    for path in map(Path, paths):
        if not path.exists():
            raise IcdError(f"There is no file or folder {path}. To code a string, use --text.")
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files:
            raise IcdError(f"{path} holds no .txt files.")
        for file in files:
            try:
                text = file.read_bytes().decode("utf-8-sig")
            except UnicodeDecodeError as error:
                raise IcdError(f"{file} is not UTF-8 text: save it as UTF-8.") from error
            yield {"id": file.stem, "text": check_note(text, f"Note {file}"), "codes": [], "evidence": []}
