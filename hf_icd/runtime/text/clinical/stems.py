"""From words as they are written to stems. A note and the name of a code go through the same steps."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hf_icd.runtime.text.clinical.pieces import Lexeme, Phrases, pieces_of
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


class Stemmed(NamedTuple):
    """A word or a mark that stands for the pieces from `first` to `last`. Only a content word has a stem."""

    first: int
    last: int
    word: str
    stem: str


Choice = Callable[[list[Meaning]], Meaning | None]


class Stemming:
    def __init__(self, usage: Usage) -> None:
        self.usage = usage
        self._stop, self._whole, self._prefixes = map(usage.listed, ("stop", "unstemmed", "prefixes"))
        self._graded, self._lettered, self._negations = map(usage.listed, ("graded", "lettered", "name_negations"))
        self._turns, self._relational = map(usage.listed, ("name_turns", "name_relational"))
        self._joining = self._prefixes | self._graded | self._lettered | usage.grades.keys()
        self._suffixes = tuple(sorted(usage.suffixes, key=len, reverse=True))
        self._rewrites = Phrases((phrase, Meaning(_folded(words))) for phrase, words in usage.rewrites.items())
        self._shorthand = Phrases(
            (short, Meaning(_folded(words), _capitals(short), frozenset(context.split())))
            for short, meanings in usage.shorthand.items()
            for words, context in meanings
        )
        self.stem = lru_cache(_CACHED_WORDS)(self._stem)
        self.of_name = lru_cache(_CACHED_WORDS)(self._of_name)
        self.implied: dict[str, tuple[str, ...]] = {}
        for word, meant in usage.implies.items():
            stem = self.of_name(word)[-1]
            self.implied[stem] = (*self.implied.get(stem, ()), *self.of_name(meant))

    def stemmed(
        self, pieces: Sequence[Lexeme], choose: Choice | None = None, defined: Phrases[Meaning] | None = None
    ) -> list[Stemmed]:
        """Spell out shorthand, and stem.

        `choose` picks among the meanings that need a context, and `defined` is the shorthand of the note itself.
        """
        return self.stems_of(list(self.spelled_out(pieces, choose, defined)))

    def stems_of(self, spelled: list[Stemmed]) -> list[Stemmed]:
        words, found, index = [word.word for word in spelled], [], 0
        for start, end, meaning in (*self._rewrites.find(words), (len(words), len(words), Meaning(()))):
            found += spelled[index:start]
            found += [Stemmed(spelled[start].first, spelled[end - 1].last, word, "") for word in meaning.words]
            index = end
        return self._joined(found)

    def _of_name(self, name: str) -> tuple[str, ...]:
        """Give the distinct stems of a code's name. What follows "without" is marked, up to a comma or a "with"."""
        head, comma, last = name.rpartition(", ")
        if comma:  # Descriptions share their clauses, so each is stemmed once.
            return tuple(dict.fromkeys(self.of_name(head) + self.of_name(last)))
        stems, is_denied, before = [], False, ""
        for _, _, word, stem in self.stemmed(pieces_of(name)):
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
        if word not in self._whole and word.endswith(self._suffixes) and word.isalpha() and stem == word:
            for suffix in filter(word.endswith, self._suffixes):
                if len(short := word[: -len(suffix)] + self.usage.suffixes[suffix]) >= _SHORTEST_STEM:
                    stem = short
                    break
        return self.usage.same.get(stem, stem)

    def spelled_out(
        self, pieces: Sequence[Lexeme], choose: Choice | None, defined: Phrases[Meaning] | None
    ) -> Iterator[Stemmed]:
        words, end = [piece.folded for piece in pieces], 0
        for index, word in enumerate(words):
            if index < end:
                continue
            end, read_as = index + 1, None
            is_unit = len(word) == 1 and index > 0 and words[index - 1][0].isdigit()  # "2 L"
            if (word in self._shorthand or (defined and word in defined)) and not is_unit:
                own = defined.at(words, index) if defined else ()
                for stop, meanings in (*own, *self._shorthand.at(words, index)):
                    written = "".join(piece.written for piece in pieces[index:stop])
                    fitting = [meaning for meaning in meanings if meaning.capitals in ("", written)]
                    plain = next((meaning for meaning in fitting if not meaning.context), None)
                    if chosen := (choose(fitting) if choose and fitting else None) or plain:
                        end, read_as = stop, chosen.words
                        break
            for own_word in (word,) if read_as is None else read_as:
                yield Stemmed(index, end - 1, own_word, "")

    def _joined(self, words: list[Stemmed]) -> list[Stemmed]:
        """Make one word of a prefix and what follows it ("non-displaced"), and of a grade ("stage 3")."""
        joined: list[Stemmed] = []
        for first, last, word, _ in words:
            if not joined or (before := joined[-1]).word not in self._joining:
                joined.append(Stemmed(first, last, word, self.stem(word)))
            elif before.word in self._prefixes and word.isalpha():
                joined[-1] = Stemmed(before.first, last, before.word + word, self.stem(before.word + word))
            elif before.word in self._graded and (grade := _grade(word)):
                joined[-1] = Stemmed(before.first, last, before.word + grade, f"{before.stem}#{grade}")
            elif before.word in self.usage.grades and (grade := _grade(word))[:1].isdigit():
                joined.append(Stemmed(first, last, word, f"{self.stem(self.usage.grades[before.word])}#{grade}"))
            else:
                is_letter = before.word in self._lettered and len(word) == 1 and word.isalpha()
                joined.append(Stemmed(first, last, word, word if is_letter else self.stem(word)))
        return joined


def _grade(word: str) -> str:
    found = _GRADE.fullmatch(word)
    return "" if not found else _ROMAN.get(found[1], found[1]) + (found[2] or "") if found[1] else word


def _folded(text: str) -> tuple[str, ...]:
    return tuple(piece.folded for piece in pieces_of(text))


def _capitals(short: str) -> str:
    return "" if short == short.lower() else "".join(piece.written for piece in pieces_of(short))
