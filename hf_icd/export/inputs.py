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
from hf_icd.data.notes.scanning import STDIN
from hf_icd.runtime.core.errors import IcdError

_NOTE_SUFFIXES = (".txt", ".text", ".ann", *DOCUMENT_SUFFIXES)
_LIST_SUFFIXES = (".xml", ".txt", ".zip", *TABLE_SUFFIXES)


def check_apart(outputs: Iterable[str | os.PathLike], notes: Any, lists: Any = (), model: Any = None) -> None:
    """`lists` are the paths of labels, terms and catalogues. Whatever is no path is passed over."""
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
    texts = [name for name in _ending_in(names, (".txt", ".text")) if not _is_manual(name)]
    notes, tables = _ending_in(names, _NOTE_SUFFIXES), _ending_in(names, TABLE_SUFFIXES)
    return notes if texts or len(_ending_in(names, DOCUMENT_SUFFIXES)) > len(tables) else notes + tables


def _is_manual(name: str) -> bool:
    return Path(name).stem.lower() in ("readme", "license", "leeme")


def _lists_in(folder: Path) -> list[str]:
    return _ending_in(folder_files(folder), _LIST_SUFFIXES)


def _model_in(folder: Path) -> set[str]:
    from hf_icd.runtime.hub.manifest import CONFIG_NAME, read_text, recorded_files  # It is slow to import.

    return {CONFIG_NAME, *recorded_files(read_text(folder / CONFIG_NAME))}


def _ending_in(names: Iterable[str], suffixes: Iterable[str]) -> list[str]:
    endings = tuple(suffixes)
    return [name for name in names if name.lower().removesuffix(".gz").endswith(endings)]


def _is_same(path: Path, file: Path | int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.stat(file))  # noqa: PTH116, since it may be a descriptor.
    except OSError:
        return False
