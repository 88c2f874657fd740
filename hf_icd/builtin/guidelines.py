"""The installed guidelines, packed as a model carries them."""

import gzip
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path, PurePath

from hf_icd.builtin.cache import cached, fingerprint
from hf_icd.builtin.compiling import compile_book, manual_of
from hf_icd.builtin.progress import building
from hf_icd.builtin.shipped_book import shipped_book
from hf_icd.builtin.translating import translate_book
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.data.catalogs.terminology import official_files, with_official_files
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.guidelines.book import GUIDELINES_FILE, unpack_book
from hf_icd.runtime.text.packs import has_usage


def packed_guidelines(language: str | None, official: Sequence[str | PathLike] = ()) -> bytes:
    """Give the book for a language, from the shipped terminology and any official files of other years."""
    language = language if has_usage(language) else None
    return _packed(language, official) if official else _shipped(language)


@cache
def _shipped(language: str | None) -> bytes:
    return (language == "en" and shipped_book()) or _packed(language, ())


def _packed(language: str | None, official: Sequence[str | PathLike]) -> bytes:
    files = (file for path in official for file in official_files(Path(path)))
    key = fingerprint(PurePath(name).name.encode(errors="replace") + content for name, content in files)
    kind = "-".join(["guidelines", language or "any", *["own"] * bool(official)])
    return cached(kind, key, _load, lambda: _build(language, official), _save)


def _build(language: str | None, official: Sequence[str | PathLike]) -> bytes:
    english = None if language in (None, "en") else unpack_book(packed_guidelines("en", official))
    terminology = with_official_files(shipped := shipped_terminology(), official)
    if language == "en" and official and replace(terminology, procedures=shipped.procedures) == shipped:
        book = unpack_book(_shipped(language))  # The files are of procedures alone.
        return replace(book, procedures=manual_of(terminology, book.reader.stemming)).pack()
    with building("the code book", 2) as step:
        step("translating its terms" if english else "compiling its terms")
        book = (
            translate_book(english, terminology, language)
            if english and language
            else compile_book(terminology, language)
        )
        step("packing it")
        return book.pack()


def _load(folder: Path) -> bytes:
    try:
        packed = (folder / GUIDELINES_FILE).read_bytes()
        if gzip.decompress(packed):
            return packed
    except (OSError, EOFError, zlib.error):
        pass
    raise IcdError(f"{folder} holds no whole code book.")


def _save(packed: bytes, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    (folder / GUIDELINES_FILE).write_bytes(packed)
