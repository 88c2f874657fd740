"""From words as they are written to stems. A note and the name of a code go through the same steps."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from hf_icd.runtime.core.memo import remembered
from hf_icd.runtime.text.clinical.pieces import Phrases, Pieces, folded_words, indices_of, pieces_of
from hf_icd.runtime.text.clinical.usage import Usage

WITHOUT = "-"  # Opens the stem of a word that is denied: "without aura" gives "-aura".
_SHORTEST_STEM = 4
_CACHED_WORDS = 200_000
_GRADE = re.compile(r"(\d|iv|v|i{1,3})([a-c]\d?)?|[a-e]")
_ROMAN = {"i": "1", "ii": "2", "iii": "3", "iv": "4", "v": "5"}


class Meaning(NamedTuple):
    """What a phrase is read as. `capitals` is how it must be written, and `context` what the note must say."""

    words: tuple[str, ...]
    capitals: str = ""
    context: frozenset[str] = frozenset()


class Spelled(NamedTuple):
    """Words and marks as they are read. Each has a span: the first and the last of the pieces that it stands for."""

    words: list[str]
    spans: list[tuple[int, int]]

    @classmethod
    def of(cls, words: Sequence[str]) -> "Spelled":
        return cls([*words], [*_own_spans(len(words))])

    def replace(self, start: int, end: int, words: Sequence[str]) -> None:
        self.spans[start:end] = [(self.spans[start][0], self.spans[end - 1][1])] * len(words)
        self.words[start:end] = words


class Stemmed(NamedTuple):
    """Like `Spelled`. Only a content word has a stem."""

    words: list[str]
    spans: list[tuple[int, int]]
    stems: list[str]


Choice = Callable[[list[Meaning]], Meaning | None]


class Stemming:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self._stop, self._whole, self._prefixes = map(usage.listed, ("stop", "unstemmed", "prefixes"))
        self._graded, self._lettered, self._negations = map(usage.listed, ("graded", "lettered", "name_negations"))
        self._turns, self._relational = map(usage.listed, ("name_turns", "name_relational"))
        self._joining = self._prefixes | self._graded | self._lettered | usage.grades.keys()
        self._suffixes: dict[str, list[str]] = {}  # By their last letter, the longest first.
        for suffix in sorted(usage.suffixes, key=len, reverse=True):
            self._suffixes.setdefault(suffix[-1], []).append(suffix)
        self._rewrites = Phrases((phrase, Meaning(_folded(words))) for phrase, words in usage.rewrites.items())
        self._shorthand = Phrases(
            (short, Meaning(_folded(words), _capitals(short), frozenset(context.split())))
            for short, meanings in usage.shorthand.items()
            for words, context in meanings
        )
        self.stem = remembered(self._stem, _CACHED_WORDS)
        self.of_name = remembered(self._of_name, _CACHED_WORDS)
        self.implied: dict[str, tuple[str, ...]] = {}
        for word, meant in usage.implies.items():
            stem = self.of_name(word)[-1]
            self.implied[stem] = (*self.implied.get(stem, ()), *self.of_name(meant))

    def stemmed(self, pieces: Pieces, choose: Choice | None = None, defined: Phrases[Meaning] | None = None) -> Stemmed:
        """Spell out shorthand, and stem.

        `choose` picks among the meanings that need a context, and `defined` is the shorthand of the note itself.
        """
        return self.stems_of(self.spelled_out(pieces, choose, defined))

    def stems_of(self, spelled: Spelled) -> Stemmed:
        """It changes `spelled`."""
        for start, end, meanings in reversed(self._rewrites.longest(spelled.words)):
            spelled.replace(start, end, meanings[0].words)
        stems = [*map(self.stem, spelled.words)]
        if not self._joining.isdisjoint(spelled.words):
            self._join(spelled, stems)
        return Stemmed(*spelled, stems)

    def _of_name(self, name: str) -> tuple[str, ...]:
        """Give the distinct stems of a code's name. What follows "without" is marked, up to a comma or a "with"."""
        head, comma, last = name.rpartition(", ")
        if comma:  # Descriptions share their clauses, so each is stemmed once.
            return tuple(dict.fromkeys(self.of_name(head) + self.of_name(last)))
        stems, is_denied, before = [], False, ""
        words = folded_words(name)
        is_plain = self._shorthand.openers.isdisjoint(words)
        stemmed = self.stems_of(Spelled.of(words)) if is_plain else self.stemmed(pieces_of(name))
        for word, stem in zip(stemmed.words, stemmed.stems, strict=True):
            if word in self._negations:
                is_denied = True
            elif stem:
                stems.append(WITHOUT * is_denied + stem)
            elif word in (",", ")") or (word in self._turns and before not in self._relational):
                is_denied = False
            before = word
        return tuple(dict.fromkeys(stems))

    def _stem(self, word: str) -> str:
        if not word[0].isalnum() or word in self._stop:
            return ""
        stem = self.usage.numerals.get(word, word)
        if word not in self._whole and word.isalpha() and stem == word:
            for suffix in filter(word.endswith, self._suffixes.get(word[-1], ())):
                if len(short := word[: -len(suffix)] + self.usage.suffixes[suffix]) >= _SHORTEST_STEM:
                    stem = short
                    break
        return self.usage.same.get(stem, stem)

    def spelled_out(self, pieces: Pieces, choose: Choice | None, defined: Phrases[Meaning] | None) -> Spelled:
        words, spelled, end = pieces.folded, Spelled.of(pieces.folded), 0
        starts = indices_of(self._shorthand.openers, words)
        if defined is not None and (more := indices_of(defined.openers, words)):
            starts = sorted({*starts, *more})
        for index in starts:
            is_unit = len(words[index]) == 1 and index > 0 and words[index - 1][0].isdigit()  # "2 L"
            if index < end or is_unit:
                continue
            own = defined.at(words, index) if defined else ()
            for stop, meanings in (*own, *self._shorthand.at(words, index)):
                written = "".join(pieces.written[index:stop])
                if not (fitting := [meaning for meaning in meanings if meaning.capitals in ("", written)]):
                    continue
                plain = next((meaning for meaning in fitting if not meaning.context), None)
                if chosen := (choose(fitting) if choose else None) or plain:
                    end, shift = stop, len(spelled.words) - len(words)
                    spelled.replace(index + shift, stop + shift, chosen.words)
                    break
        return spelled

    def _join(self, spelled: Spelled, stems: list[str]) -> None:
        """Make one word of a prefix and what follows it ("non-displaced"), and of a grade ("stage 3")."""
        words, at = spelled.words, 0
        while (at := at + 1) < len(words):
            if (before := words[at - 1]) not in self._joining:
                continue
            word, joined = words[at], None
            if before in self._prefixes and word.isalpha():
                joined = before + word, self.stem(before + word)
            elif before in self._graded and (grade := _grade(word)):
                joined = before + grade, f"{stems[at - 1]}#{grade}"
            elif before in self.usage.grades and (grade := _grade(word))[:1].isdigit():
                stems[at] = f"{self.stem(self.usage.grades[before])}#{grade}"
            elif before in self._lettered and len(word) == 1 and word.isalpha():
                stems[at] = word
            if joined:
                at -= 1
                spelled.replace(at, at + 2, joined[:1])
                stems[at : at + 2] = joined[1:]


@lru_cache(maxsize=200)
def _own_spans(count: int) -> list[tuple[int, int]]:
    return [(index, index) for index in range(count)]


def _grade(word: str) -> str:
    found = _GRADE.fullmatch(word)
    return "" if not found else _ROMAN.get(found[1], found[1]) + (found[2] or "") if found[1] else word


def _folded(text: str) -> tuple[str, ...]:
    return tuple(folded_words(text))


def _capitals(short: str) -> str:
    return "" if short == short.lower() else "".join(pieces_of(short).written)
