"""Cut text into words and marks, and find known phrases among them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import Generic, NamedTuple, TypeVar

# A dash counts only with a space beside it. An "'s" is dropped.
_PIECE = re.compile(r"\d+(?:\.\d+)+|[^\W_]{1,60}|['’]s\b|\(\s?[-–−+]\s?\)|[,;:()\[\]/+?&]|(?<=\s)[-–—]+|[-–](?=\s)|—")
ACCENTS = "[\u0300-\u036f]"
_MARKED_PIECE = re.compile(_PIECE.pattern.replace(r"[^\W_]{1,60}", rf"(?:[^\W_]{ACCENTS}*){{1,60}}"))
_MARKS = {"[": "(", "]": ")", "(–)": "(-)", "(−)": "(-)"}
Value = TypeVar("Value")


class Pieces(NamedTuple):
    """Words and marks, as columns. An object for each would take most of the time of reading a note."""

    starts: list[int]
    ends: list[int]
    written: list[str]
    folded: list[str]


def pieces_of(text: str, start: int = 0, end: int | None = None, with_marks: bool = False) -> Pieces:
    """`with_marks` keeps a word whole where its accents are characters of their own."""
    found = [*(_MARKED_PIECE if with_marks else _PIECE).finditer(text, start, len(text) if end is None else end)]
    written = [*map(re.Match.group, found)]
    folded = [*map(_fold, written)]
    if not all(folded):
        found, written, folded = [*compress(found, folded)], [*compress(written, folded)], [*filter(None, folded)]
    return Pieces([*map(re.Match.start, found)], [*map(re.Match.end, found)], written, folded)


def folded_words(text: str) -> list[str]:
    """Give `pieces_of(text).folded`, more quickly."""
    return [*filter(None, map(_fold, _PIECE.findall(text)))]


@lru_cache(maxsize=100_000)
def _fold(written: str) -> str:
    if written[0] in "'’":
        return ""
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
    """A table of phrases. Case, hyphens and full stops don't count. `openers` are the words that one starts with."""

    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self._values: dict[tuple[str, ...], list[Value]] = {}
        lengths: dict[str, set[int]] = {}
        for phrase, value in entries:
            if words := tuple(folded_words(phrase)):
                self._values.setdefault(words, []).append(value)
                lengths.setdefault(words[0], set()).add(len(words))
        self._lengths = {word: sorted(own, reverse=True) for word, own in lengths.items()}
        self.openers = frozenset(lengths)

    def at(self, words: Sequence[str], index: int) -> Iterator[tuple[int, list[Value]]]:
        """Give (end, values) for each phrase that starts at an index of some folded words, the longest first."""
        for length in self._lengths.get(words[index], ()):
            if index + length <= len(words) and (values := self._values.get(tuple(words[index : index + length]))):
                yield index + length, values

    def longest(self, words: Sequence[str]) -> list[tuple[int, int, list[Value]]]:
        """Give (start, end, values) for the longest phrases, which don't overlap."""
        found, end = [], 0
        for start in indices_of(self.openers, words):
            for length in self._lengths[words[start]] if start >= end else ():
                if start + length <= len(words) and (values := self._values.get(tuple(words[start : start + length]))):
                    found.append((start, end := start + length, values))
                    break
        return found


def indices_of(wanted: frozenset[str], words: Sequence[str]) -> Sequence[int]:
    """Most words need no attention, so loops go over these alone."""
    return () if wanted.isdisjoint(words) else [index for index, word in enumerate(words) if word in wanted]
