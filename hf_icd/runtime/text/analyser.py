"""The analyse stage: from a note's text to its passages."""

from collections.abc import Iterator

import numpy as np

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.text.clinical.reader import Reader
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.cues import CueFinder
from hf_icd.runtime.text.language import SIDES, Language
from hf_icd.runtime.text.layout import Layout, NoteLayout
from hf_icd.runtime.text.passage import Passage, digit_of, hash_words
from hf_icd.runtime.text.roots import Roots
from hf_icd.runtime.text.status import Scopes, scopes_of
from hf_icd.runtime.text.tokens import Token, Tokeniser, passages_of

# Raise this when the code of `text/` reads any note differently, and keep the old reading for the old version.
# Version 2 added the clinical reader, which an analyser without a `Usage` does not run.
ANALYSER_VERSION = 2
# A key of `Passage.since` → the kinds of cue that count for it.
_SINCE = {
    "negation": ("negation", "denial", "exclusion"),
    "hypothesis": ("hypothesis",),
    "history": ("history",),
    "relative": ("relative", "family"),
}
_FULL_STOP = Token(0, 0, ".", "")


class Analyser:
    """Reads text by one language's data and one version of the rules. A checkpoint records both."""

    def __init__(self, language: Language, version: int = ANALYSER_VERSION, usage: Usage | None = None) -> None:
        if version > ANALYSER_VERSION:
            raise IcdError(
                f"This model reads text with analyser version {version} and this hf_icd has up to {ANALYSER_VERSION}: "
                "upgrade hf_icd."
            )
        self.language, self.version = language, version
        self.reader = Reader(usage) if usage else None
        self.tokeniser, self.roots, self._cues = Tokeniser(language), Roots(language), CueFinder(language)

    def analyse(self, text: str) -> Iterator[Passage]:
        """Give each passage of a note that has a word with a letter."""
        layout = self.reader and NoteLayout(self.reader.read(text))
        for offset, part in passages_of(text):
            passage = self.passage(part, offset)
            if layout:
                passage.layout = layout.at(passage.starts)
            if any(stem[0].isalpha() for stem in passage.stems):
                yield passage

    def passage(self, text: str, offset: int = 0) -> Passage:
        """Find the content words, and their context, of a text that starts at `offset` in its note."""
        tokens: list[Token] = []
        kinds: list[str] = []
        sentence_ids: list[int] = []
        governed = Scopes([], [], [], [])
        sentences = [self._cues.mark(sentence) for sentence in self.tokeniser.sentences(text)]
        for number, (sentence, scopes) in enumerate(zip(sentences, scopes_of(text, sentences), strict=True)):
            for marked, indices in zip(governed, scopes, strict=True):
                marked += [len(tokens) + index for index in indices]
            tokens += [*sentence.tokens, _FULL_STOP]
            kinds += [*sentence.kinds, "end"]
            sentence_ids += [number] * (len(sentence) + 1)

        words = np.flatnonzero([bool(token.stem) for token in tokens])  # Which tokens are content words.
        content = [tokens[index] for index in words]
        kind = np.array(kinds, dtype=str)
        position = np.searchsorted(words, np.arange(len(tokens)))  # Of each token, among the content words.
        surface = hash_words([token.folded for token in tokens])
        stops = np.isin(kind, ("turn", "end"))
        is_absence = np.isin(kind, ("absence", "exclusion"))
        return Passage(
            words=[token.folded for token in content],
            stems=[token.stem for token in content],
            starts=np.array([token.start for token in content], dtype=np.int64) + offset,
            ends=np.array([token.end for token in content], dtype=np.int64) + offset,
            sentence=np.array(sentence_ids, dtype=np.int64)[words],
            clause=np.cumsum(stops | np.isin(kind, ("comma", "bracket", "colon", "and", "or")))[words],
            hashes=hash_words([token.stem for token in content]),
            before=surface[words - 1],
            after=surface[words + 1],
            is_upper=np.array([text[token.start : token.end].isupper() for token in content], dtype=bool),
            since={name: _since(np.isin(kind, cues), stops, position)[words] for name, cues in _SINCE.items()},
            until_absence=_since(is_absence[::-1], stops[::-1], -position[::-1])[::-1][words],
            denied=np.isin(words, governed.denied),
            excluded=np.isin(words, governed.excluded),
            negative=np.isin(words, governed.negative),
            of_relative=np.isin(words, governed.of_relative),
            side=sum(number * (kind[words] == side) for number, side in enumerate(SIDES, 1)) + np.zeros_like(words),
            grades=[
                (number, digit)
                for number, index in enumerate(words.tolist())
                if tokens[index].folded in self.language.graded and (digit := digit_of(tokens[index + 1].stem))
            ],
            layout=Layout.blank(len(words)),
        )


def _since(is_cue: np.ndarray, is_stop: np.ndarray, position: np.ndarray) -> np.ndarray:
    """Give each token's distance in content words from the last cue, or 0 if a stop lies between them."""
    index = np.arange(len(position))
    cue, stop = (np.maximum.accumulate(np.where(mask, index, -1)) for mask in (is_cue, is_stop))
    return np.where((cue > stop) & (cue < index), np.maximum(position - position[cue], 1), 0)
