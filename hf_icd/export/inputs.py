"""Refusing an output that would replace a file that the run reads."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hf_icd.data.files.documents import DOCUMENT_SUFFIXES
from hf_icd.data.files.sources import folder_files
from hf_icd.data.files.tables import TABLE_SUFFIXES
from hf_icd.data.notes.scanning import STDIN, texts_or_tables
from hf_icd.runtime.core.errors import IcdError

_NOTE_SUFFIXES = (".txt", ".text", ".ann", *DOCUMENT_SUFFIXES)
_LIST_SUFFIXES = (".xml", ".txt", ".zip", *TABLE_SUFFIXES)


def check_apart(outputs: Iterable[str | os.PathLike], notes: Any, lists: Any = (), model: Any = None) -> None:
    """Refuse an output that is a file of the notes, of the model, or of the `lists`: labels, terms and catalogues.

    An input that is no path, such as a data frame or a loaded model, is passed over.
    """
    for output in outputs:
        if (path := Path(output).expanduser()).is_file():
            read = (*_files(notes, _notes_in), *_files(lists, _lists_in), *_files(model, _model_in))
            if any(_is_same(path, file) for file in read):
                raise IcdError(f"{output} is also an input: write to another file.")


def _files(given: Any, in_folder: Callable[[Path], Iterable[str]]) -> Iterator[Path | int]:
    if isinstance(given, list | tuple):
        for item in given:
            yield from _files(item, in_folder)
    elif isinstance(given, str | os.PathLike):
        name = os.path.expanduser(given)  # noqa: PTH111  Unlike `Path`'s, these take any string.
        if name == STDIN:
            with suppress(AttributeError, OSError, ValueError):
                yield sys.stdin.fileno()
        elif os.path.isdir(name):  # noqa: PTH112
            yield from (Path(name, own) for own in in_folder(Path(name)))
        elif os.path.exists(name):  # noqa: PTH110
            yield from (Path(name), Path(name).with_suffix(".ann"))  # brat's annotations lie beside their text.


def _notes_in(folder: Path) -> list[str]:
    """Beside text files, tables are not read, so results may be kept there."""
    names = folder_files(folder)
    _, tables = texts_or_tables(names)
    return _ending_in(names, _NOTE_SUFFIXES) + tables


def _lists_in(folder: Path) -> list[str]:
    return _ending_in(folder_files(folder), _LIST_SUFFIXES)


def _model_in(folder: Path) -> set[str]:
    from transformers.utils import CONFIG_NAME  # It is slow to import.

    from hf_icd.runtime.hub.manifest import read_text, recorded_files

    return {CONFIG_NAME, *recorded_files(read_text(folder / CONFIG_NAME))}


def _ending_in(names: Iterable[str], suffixes: tuple[str, ...]) -> list[str]:
    return [name for name in names if name.lower().removesuffix(".gz").endswith(suffixes)]


def _is_same(path: Path, file: Path | int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.stat(file))  # noqa: PTH116, since it may be a descriptor.
    except OSError:
        return False
