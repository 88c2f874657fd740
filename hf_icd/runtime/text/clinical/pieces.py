"""Cut text into words and marks, and find known phrases among them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

# A dash counts only with a space beside it. An "'s" is dropped.
_PIECE = re.compile(r"['’]s\b|\d+(?:\.\d+)+|[^\W_]{1,60}|\(\s?[-–−+]\s?\)|[,;:()\[\]/+?&]|(?<=\s)[-–—]+|[-–](?=\s)|—")
ACCENTS = "[\u0300-\u036f]"
_MARKED_PIECE = re.compile(_PIECE.pattern.replace(r"[^\W_]{1,60}", rf"(?:[^\W_]{ACCENTS}*){{1,60}}"))
_MARKS = {"[": "(", "]": ")", "(–)": "(-)", "(−)": "(-)"}
Value = TypeVar("Value")


class Lexeme(NamedTuple):
    start: int
    end: int
    written: str
    folded: str


def pieces_of(text: str, start: int = 0, end: int | None = None, with_marks: bool = False) -> list[Lexeme]:
    """`with_marks` keeps a word whole where its accents are characters of their own."""
    found = (_MARKED_PIECE if with_marks else _PIECE).finditer(text, start, len(text) if end is None else end)
    return [Lexeme(*match.span(), word, _fold(word)) for match in found if (word := match[0])[0] not in "'’"]


@lru_cache(maxsize=100_000)
def _fold(written: str) -> str:
    if not written[0].isalnum():
        return "-" if written[0] in "-–—" else _MARKS.get(mark := "".join(written.split()), mark)
    if written.isascii():
        return written.lower()
    letters = unicodedata.normalize("NFKD", written.casefold())
    return "".join(letter for letter in letters if letter.isalnum()) or written


def fold_text(text: str) -> str:
    """Give a text in lower case and without accents, each character in its place."""
    return text.lower() if text.isascii() else "".join(map(_fold_letter, text))


@lru_cache(maxsize=10_000)
def _fold_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", letter.lower())[0]


class Phrases(Generic[Value]):
    """A table of phrases. Case, hyphens and full stops don't count."""

    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self._values: dict[tuple[str, ...], list[Value]] = {}
        lengths: dict[str, set[int]] = {}
        for phrase, value in entries:
            if words := tuple(piece.folded for piece in pieces_of(phrase)):
                self._values.setdefault(words, []).append(value)
                lengths.setdefault(words[0], set()).add(len(words))
        self._lengths = {word: sorted(own, reverse=True) for word, own in lengths.items()}

    def __contains__(self, word: str) -> bool:
        """Tell whether a phrase starts with this word."""
        return word in self._lengths

    def at(self, words: Sequence[str], index: int) -> Iterator[tuple[int, list[Value]]]:
        """Give (end, values) for each phrase that starts at an index of some folded words, the longest first."""
        for length in self._lengths.get(words[index], ()):
            if index + length <= len(words) and (values := self._values.get(tuple(words[index : index + length]))):
                yield index + length, values

    def find(self, words: Sequence[str]) -> Iterator[tuple[int, int, Value]]:
        """Give (start, end, value) for the longest phrases, which don't overlap."""
        index = 0
        while index < len(words):
            found = next(self.at(words, index), None) if words[index] in self._lengths else None
            if found:
                yield index, found[0], found[1][0]
            index = found[0] if found else index + 1
