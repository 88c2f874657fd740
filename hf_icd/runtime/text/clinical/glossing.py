"""Reading another language against the English code book: each phrase stands for English words.

A word is looked up in the pack's glossary, whatever its gender and number, and else among its English cognates.
"""

import re
from functools import lru_cache
from itertools import compress

from hf_icd.runtime.text.clinical.pieces import Phrases, Pieces, folded_words, pieces_of
from hf_icd.runtime.text.clinical.stems import Choice, Meaning, Spelled, Stemmed, Stemming
from hf_icd.runtime.text.clinical.usage import Usage

_FILLER = "the"  # For a stop word that has no gloss.
_SHORTEST_ROOT = 4
_CACHED_WORDS = 200_000


class Glossing:
    def __init__(self, usage: Usage, english: Stemming) -> None:
        self._usage, self._own, self._english = usage, Stemming(usage), english
        self._articles, self._stop = usage.listed("articles"), usage.listed("stop")
        self._respellings = [(re.compile(spelling), plain) for spelling, plain in usage.respellings.items()]
        self._inflection, self._ending = (
            re.compile(usage.signals.get(name, "(?!)")) for name in ("inflection", "ending")
        )
        self._lemma, self._cognate = (
            lru_cache(_CACHED_WORDS)(self._lemma_of),
            lru_cache(_CACHED_WORDS)(self._cognate_of),
        )
        entries = ((self._without_articles(phrase), words) for phrase, words in usage.glossary.items())
        self._glossary = Phrases((" ".join(map(self._lemma, own)), (own, words)) for own, words in entries)

    def stemmed(self, pieces: Pieces, choose: Choice | None = None, defined: Phrases[Meaning] | None = None) -> Stemmed:
        """Do what `Stemming.stemmed` does, with English words in place of the note's."""
        return self._english.stems_of(self._glossed(self._own.spelled_out(pieces, choose, defined)))

    def in_english(self, name: str) -> str:
        return " ".join(self._glossed(self._own.spelled_out(pieces_of(name), None, None)).words)

    def root(self, word: str) -> str:
        """Give what a word and its cognate in the other language have in common."""
        plain = self._respelled(word)
        found = self._ending.search(plain, _SHORTEST_ROOT)
        return plain[: found.start()] if found else plain

    def _glossed(self, spelled: Spelled) -> Spelled:
        kept = [word not in self._articles for word in spelled.words]
        words, spans = [*compress(spelled.words, kept)], [*compress(spelled.spans, kept)]
        phrases = {start: (end, own) for start, end, own in self._glossary.longest([*map(self._lemma, words)])}
        glossed, index = Spelled([], []), 0
        while index < len(words):
            end, entries = phrases.get(index, (index + 1, ()))
            if len(entries) > 1:  # Of "cara" and "caro", the one that is written most like the note's word.
                said = " ".join(words[index:end])
                english = max(entries, key=lambda entry: _likeness(" ".join(entry[0]), said))[1]
            elif entries:
                english = entries[0][1]
            else:
                english = _FILLER if words[index] in self._stop else self._cognate(words[index])
            for word in _words(english):
                glossed.words.append(word)
                glossed.spans.append((spans[index][0], spans[end - 1][1]))
            index = end
        return glossed

    def _without_articles(self, phrase: str) -> list[str]:
        return [word for word in folded_words(phrase) if word not in self._articles]

    def _lemma_of(self, word: str) -> str:
        word = self._usage.contractions.get(word, word)
        return self._inflection.sub("", word) if word.isalpha() and word not in self._stop else word

    def _cognate_of(self, word: str) -> str:
        if not word.isalpha() or len(word) < _SHORTEST_ROOT:
            return word
        cognates, plain = self._usage.cognates.get(self.root(word), "").split(), self._respelled(word)
        return max(cognates, key=lambda own: _likeness(self._respelled(own), plain), default=self._lemma(word))

    def _respelled(self, word: str) -> str:
        for spelling, plain in self._respellings:
            word = spelling.sub(plain, word)
        return word


@lru_cache(_CACHED_WORDS)
def _words(english: str) -> list[str]:
    return folded_words(english) if english[:1].isalnum() else english.split()


def _likeness(one: str, other: str) -> tuple[int, int]:
    shared = next((at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), len(one))
    return min(shared, len(other)), -abs(len(one) - len(other))
