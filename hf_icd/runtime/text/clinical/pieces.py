"""Cut text into words and marks, and find known phrases among them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, compress, count
from typing import Any, Generic, NamedTuple, TypeVar

from hf_icd.runtime.core.memo import remembered

# A dash counts only with a space beside it. An "'s" is dropped.
_ANY_PIECE = r"\d+(?:\.\d+)+|[^\W_]{1,60}|['’]s\b|\(\s?[-–−+]\s?\)|[,;:()\[\]/+?&]|(?<=\s)[-–—]+|[-–](?=\s)|—"
_PIECE = re.compile(rf"(?! )([a-zA-Z][a-z]{{0,59}}+(?![^\W_])|{_ANY_PIECE})")  # The same, the usual word first.
ACCENTS = "[\u0300-\u036f]"
_MARKED_PIECE = re.compile(f"({_ANY_PIECE})".replace(r"[^\W_]{1,60}", rf"(?:[^\W_]{ACCENTS}*){{1,60}}"))
_MARKS = {"[": "(", "]": ")", "(–)": "(-)", "(−)": "(-)"}
_NO_PHRASE: dict[str, Any] = {}
Value = TypeVar("Value")


class Pieces(NamedTuple):
    """Words and marks, as columns. An object for each would take most of the time of reading a note."""

    starts: list[int]
    ends: list[int]
    written: list[str]
    folded: list[str]


def pieces_of(text: str, start: int = 0, end: int | None = None, with_marks: bool = False) -> Pieces:
    """`with_marks` keeps a word whole where its accents are characters of their own."""
    if start and text[start - 1].isspace():  # A dash needs to see it.
        start -= 1
    parts = (_MARKED_PIECE if with_marks else _PIECE).split(text[start:end])
    offsets, written = [*accumulate(map(len, parts), initial=start)], parts[1::2]
    pieces = Pieces(offsets[1:-1:2], offsets[2::2], written, folded := [*map(_fold, written)])
    return pieces if all(folded) else Pieces._make([*compress(column, folded)] for column in pieces)


def folded_words(text: str) -> list[str]:
    """Give `pieces_of(text).folded`, more quickly."""
    return [*filter(None, map(_fold, _PIECE.findall(text)))]


@partial(remembered, most=100_000)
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


@partial(remembered, most=10_000)
def _fold_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", letter.lower())[0]


class Phrases(Generic[Value]):
    """A table of phrases. Case, hyphens and full stops don't count. `openers` are the words that one starts with."""

    def __init__(self, entries: Iterable[tuple[str, Value]]) -> None:
        self._trie: dict[str, Any] = {}  # Word → the same for the next word, and "" → the values of a whole phrase.
        for phrase, value in entries:
            if words := folded_words(phrase):
                node = self._trie
                for word in words:
                    node = node.setdefault(word, {})
                node.setdefault("", []).append(value)
        self.openers = frozenset(self._trie)

    def at(self, words: Sequence[str], index: int) -> list[tuple[int, list[Value]]]:
        """Give (end, values) for each phrase that starts at an index of some folded words, the longest first."""
        found, node = [], self._trie
        while index < len(words) and words[index] and (node := node.get(words[index], _NO_PHRASE)):
            index += 1
            if "" in node:
                found.append((index, node[""]))
        return found[::-1]

    def longest(self, words: Sequence[str]) -> list[tuple[int, int, list[Value]]]:
        """Give (start, end, values) for the longest phrases, which don't overlap."""
        found: list[tuple[int, int, list[Value]]] = []
        end, size = 0, len(words)
        for start in compress(count(), map(self._trie.__contains__, words)):
            if start >= end:
                node, values, at = self._trie[words[start]], None, start + 1
                while node:
                    if "" in node:
                        values, end = node[""], at
                    node, at = at < size and words[at] and node.get(words[at]), at + 1
                if values:
                    found.append((start, end, values))
        return found


def indices_of(wanted: frozenset[str], words: Sequence[str]) -> Sequence[int]:
    """Most words need no attention, so loops go over these alone."""
    return () if wanted.isdisjoint(words) else [*compress(count(), map(wanted.__contains__, words))]
