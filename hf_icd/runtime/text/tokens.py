"""Split text into tokens and sentences, and reduce words to stems, in any script."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import regex
import Stemmer

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.memo import remembered
from hf_icd.runtime.text.language import Language

PASSAGE_CHARACTERS = 20_000
_LONGEST_WORD = 60
_FULL_LINE = 50  # Characters. Exports wrap their lines at 60 or more.
# Scripts without spaces are matched by character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"[{_UNSPACED}]\p{{M}}*|\d+(?:[.,]\d+)+|[[\p{{L}}\p{{N}}\p{{M}}\xad]--[{_UNSPACED}]]{{1,{_LONGEST_WORD}}}"
_WORDS = regex.compile(_WORD, regex.V1)
_ASCII_WORDS = re.compile(rf"[0-9]+(?:[.,][0-9]+)+|[A-Za-z0-9]{{1,{_LONGEST_WORD}}}")  # The same, far quicker.
_TOKENS = regex.compile(rf"{_WORD}|[.!?](?![\p{{Ll}}\d])|[,;:()+。，、；：！？।؟،]|(?:\r\n?|\n)\s*", regex.V1)
_FULL_STOPS = frozenset(".!?。！？।؟")
_ACCENTS = regex.compile(r"(?!(?<=n)\u0303)[\u0300-\u036f\xad]")
_CACHED_WORDS = 200_000
_LONGEST_UNSTEMMED = 3  # Letters. Such a word is often an abbreviation.


class Token(NamedTuple):
    """A word or a mark. `stem` is empty unless it is a content word."""

    start: int
    end: int
    folded: str
    stem: str


def fold(text: str) -> str:
    """Lower the case and drop accents, except the tilde of ñ."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())))


def is_folded_token(text: str) -> bool:
    return text == fold(text) and bool(_TOKENS.fullmatch(text))


def has_stemmer(name: str) -> bool:
    try:
        Stemmer.Stemmer(name, 0)
    except (KeyError, UnicodeError):
        return False
    return True


class Tokeniser:
    """Tokens and stems by one language's data."""

    def __init__(self, language: Language) -> None:
        if language.stemmer and not has_stemmer(language.stemmer):
            raise IcdError(f"The installed PyStemmer has no stemmer for {language.stemmer!r}: upgrade it.")
        self.language = language
        self._stem = Stemmer.Stemmer(language.stemmer, 0).stemWord if language.stemmer else str
        self._word = remembered(self._fold_and_stem, _CACHED_WORDS)

    def __reduce__(self) -> tuple[type, tuple[Language]]:
        """A stemmer can't be copied, or sent to another process."""
        return type(self), (self.language,)

    def _fold_and_stem(self, word: str) -> tuple[str, str]:
        folded, language = fold(word), self.language
        if not folded[:1].isalnum() or folded in language.stop:
            return folded, ""
        if folded in language.numerals:
            return folded, language.numerals[folded]
        if language.stems_folded:
            return folded, self._stem(folded) if len(folded) > _LONGEST_UNSTEMMED else folded
        return folded, fold(self._stem(unicodedata.normalize("NFC", word.lower()))) or folded

    def stems(self, name: str) -> tuple[str, ...]:
        """Give the distinct stems of a code's name. A stop word in capitals counts: "ALL", "hepatitis A"."""
        stems, name_stop = [], self.language.name_stop
        for position, word in enumerate((_ASCII_WORDS if name.isascii() else _WORDS).findall(name)):
            folded, stem = self._word(word)
            if stem and folded not in name_stop:
                stems.append(stem)
            elif word.isupper() and (position or len(word) > 1) and not (" " in name and name.isupper()):
                stems.append(folded)
        return tuple(dict.fromkeys(stems))

    def sentences(self, text: str) -> list[list[Token]]:
        """Tokenise a text. A line break ends a sentence, unless the line stops where no sentence can, or is wrapped."""
        sentences: list[list[Token]] = [[]]
        line_start = 0
        for match in _TOKENS.finditer(text):
            word, sentence = match[0], sentences[-1]
            if word[0] in "\r\n":
                line, line_start = text[line_start : match.start()], match.end()
                is_open = sentence and not sentence[-1].stem and sentence[-1].folded != ")"
                goes_on = text[line_start : line_start + 1].islower()
                is_wrapped = goes_on and (len(line) >= _FULL_LINE or line[:2].istitle())
                if line_breaks(word) > 1 or not (is_open or is_wrapped):
                    sentences.append([])
            elif word in _FULL_STOPS:
                if not (sentence and len(sentence[-1].folded) == 1 and text[match.end() : match.end() + 2].islower()):
                    sentences.append([])  # But not after the E of "E. coli".
            else:
                folded, stem = self._word(word)
                if not stem and word.isupper() and (len(word) > 1 or (sentence and sentence[-1].stem)):
                    is_shouted = text[max(match.start() - 6, 0) : match.end() + 6].isupper()
                    stem = "" if is_shouted else folded  # No stop word: "ALL", or the A of "hepatitis A".
                sentence.append(Token(match.start(), match.end(), folded, stem))
        return [sentence for sentence in sentences if sentence]


def line_breaks(text: str) -> int:
    return text.count("\n") or text.count("\r")


def passages_of(text: str) -> Iterator[tuple[int, str]]:
    """Cut a long note at sentence ends, so that cost and memory are linear in its length. Gives (offset, text)."""
    start = 0
    while start < len(text):
        end = start + PASSAGE_CHARACTERS
        if end < len(text):
            cuts = (text.rfind(mark, start + PASSAGE_CHARACTERS // 2, end) for mark in (". ", "。", "\n", " "))
            end = next((cut + 1 for cut in cuts if cut >= 0), end)
        yield start, text[start:end]
        start = end
