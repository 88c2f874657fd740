"""Read a passage's content words with their context: negation, relatives, doubt, history and side.

Most of this only informs the ranker. The plain cases, which the model never codes, come from `evidence_scope`.
"""

import zlib
from dataclasses import dataclass

import numpy as np

from hf_icd.runtime.text.status import SIDES, Scopes, find_cues, scopes_of
from hf_icd.runtime.text.tokens import Token, language_of, sentences_of

_SCOPED = ("negation", "hypothesis", "history", "relative")
_ROMAN = {"i": "1", "iv": "4", "v": "5"}  # Stemming has turned the others into digits.


@dataclass
class Passage:
    """The content words of a passage. Every array has one entry a word.

    Attributes:
        hashes, before, after: hashes of the stem, and of the tokens beside the word, marks and stop words included.
        clause: rises at every mark and conjunction.
        since: cue kind → how many words back its last cue stands, or 0 if none is in force.
        until_absence: how many words ahead a cue such as "negative" stands, or 0.
        side: 1 + the index in `SIDES` for a word that names a side, else 0.
        grades: (position, digit) for each word that a number follows, as in "type 1".
    """

    words: list[str]
    stems: list[str]
    starts: np.ndarray
    ends: np.ndarray
    sentence: np.ndarray
    clause: np.ndarray
    hashes: np.ndarray
    before: np.ndarray
    after: np.ndarray
    is_upper: np.ndarray
    since: dict[str, np.ndarray]
    until_absence: np.ndarray
    denied: np.ndarray
    excluded: np.ndarray
    negative: np.ndarray
    of_relative: np.ndarray
    side: np.ndarray
    grades: list[tuple[int, str]]

    def __len__(self) -> int:
        return len(self.stems)


def hash_words(words: list[str]) -> np.ndarray:
    """Hash strings in a way that is the same in every process."""
    return np.array([zlib.crc32(word.encode(errors="replace")) for word in words], dtype=np.uint64)


def read_passage(text: str, language: str | None) -> Passage:
    """Find the content words of a text, and their context."""
    lists = language_of(language)
    tokens: list[Token] = []
    kinds: list[str] = []
    sentence_ids: list[int] = []
    governed = Scopes([], [], [], [])
    sentences = [(sentence, find_cues(sentence, language)) for sentence in sentences_of(text, language)]
    for number, ((sentence, cues), scopes) in enumerate(zip(sentences, scopes_of(text, sentences, lists), strict=True)):
        for marked, indices in zip(governed, scopes, strict=True):
            marked += [len(tokens) + index for index in indices]
        tokens += [*sentence, Token(0, 0, ".", "")]
        kinds += [*cues, "end"]
        sentence_ids += [number] * (len(sentence) + 1)

    words = np.flatnonzero([bool(token.stem) for token in tokens])
    kind = np.array(kinds, dtype=str)
    rank = np.searchsorted(words, np.arange(len(tokens)))
    surface = hash_words([token.folded for token in tokens])
    content = [tokens[index] for index in words]
    stops = np.isin(kind, ("turn", "end"))
    aliases = {"negation": ("negation", "denial", "exclusion"), "relative": ("relative", "family")}
    return Passage(
        words=[token.folded for token in content],
        stems=[token.stem for token in content],
        starts=np.array([token.start for token in content], dtype=np.int64),
        ends=np.array([token.end for token in content], dtype=np.int64),
        sentence=np.array(sentence_ids, dtype=np.int64)[words],
        clause=np.cumsum(stops | np.isin(kind, ("comma", "bracket", "colon", "and", "or")))[words],
        hashes=hash_words([token.stem for token in content]),
        before=surface[words - 1],
        after=surface[words + 1],
        is_upper=np.array([text[token.start : token.end].isupper() for token in content], dtype=bool),
        since={name: _distance(np.isin(kind, aliases.get(name, name)), stops, rank)[words] for name in _SCOPED},
        until_absence=_distance(np.isin(kind, ("absence", "exclusion"))[::-1], stops[::-1], -rank[::-1])[::-1][words],
        denied=np.isin(words, governed.denied),
        excluded=np.isin(words, governed.excluded),
        negative=np.isin(words, governed.negative),
        of_relative=np.isin(words, governed.of_relative),
        side=sum(number * (kind[words] == side) for number, side in enumerate(SIDES, 1)) + np.zeros_like(words),
        grades=[
            (position, digit)
            for position, index in enumerate(words.tolist())
            if tokens[index].folded in lists.graded and (digit := digit_of(tokens[index + 1].stem))
        ],
    )


def digit_of(stem: str) -> str:
    """Give the digit of a grade such as "3", "3a" or "iv", or ""."""
    return _ROMAN.get(stem) or (stem[0] if stem[:1].isdigit() and len(stem) < 3 and not stem[1:].isdigit() else "")


def _distance(is_cue: np.ndarray, is_stop: np.ndarray, rank: np.ndarray) -> np.ndarray:
    index = np.arange(len(rank))
    cue, stop = (np.maximum.accumulate(np.where(mask, index, -1)) for mask in (is_cue, is_stop))
    return np.where((cue > stop) & (cue < index), np.maximum(rank - rank[cue], 1), 0)
