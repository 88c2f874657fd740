"""Read a passage's content words with their context: negation, relatives, doubt, history and side.

Most of this only informs the ranker. `denied` and `of_relative` mark the plain cases, which the model never codes.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .evidence_languages import Language
from .evidence_text import Token, language_of, sentences_of

SIDES = ("left", "right", "both")
_SCOPED = ("negation", "hypothesis", "history", "relative")
_MARKS = {",": "comma", "،": "comma", ";": "turn", "(": "bracket", ")": "bracket", ":": "colon"}
_ITEM_WORDS = 3  # A plain negation reaches this many adjacent words of each item in a list,
_ITEM_LENGTH = 6  # and ends at an item that is longer than this: that is a clause.
_BARE_LIST = 3  # Items that make a list without "or".


@dataclass
class Passage:
    """The content words of a passage. Every array has one entry a word.

    Attributes:
        hashes, before, after: hashes of the stem, and of the tokens beside the word, marks and stop words included.
        clause: rises at every mark and conjunction.
        since: cue kind → how many words back its last cue stands, or 0 if none is in force.
        until_absence: how many words ahead a cue such as "negative" stands, or 0.
        side: 1 + the index in `SIDES` for a word that names a side, else 0.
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
    of_relative: np.ndarray
    side: np.ndarray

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
    denied, excluded, of_relative = [], [], []
    for number, sentence in enumerate(sentences_of(text, language)):
        cues = _find_cues(sentence, language)
        denied += [len(tokens) + index for index in _denied(sentence, cues, lists)]
        excluded += [len(tokens) + index for index in _excluded(sentence, cues, lists)]
        of_relative += [len(tokens) + index for index in _of_relative(sentence, cues, lists)]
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
        denied=np.isin(words, denied),
        excluded=np.isin(words, excluded),
        of_relative=np.isin(words, of_relative),
        side=sum(number * (kind[words] == side) for number, side in enumerate(SIDES, 1)) + np.zeros_like(words),
    )


def _distance(is_cue: np.ndarray, is_stop: np.ndarray, rank: np.ndarray) -> np.ndarray:
    index = np.arange(len(rank))
    cue, stop = (np.maximum.accumulate(np.where(mask, index, -1)) for mask in (is_cue, is_stop))
    return np.where((cue > stop) & (cue < index), np.maximum(rank - rank[cue], 1), 0)


@lru_cache(maxsize=8)
def _cue_table(language: str | None) -> dict[str, list[tuple[list[str], str]]]:
    """First word → (phrase, kind), longest phrase first."""
    table: dict[str, list[tuple[list[str], str]]] = {mark: [([mark], kind)] for mark, kind in _MARKS.items()}
    for kind, phrases in language_of(language).cues.items():
        if kind not in ("affected", "escort", "answer", "aside"):
            for phrase in sorted(phrases):
                table.setdefault(phrase.split("_")[0], []).append((phrase.split("_"), kind))
    return {word: sorted(entries, key=lambda entry: -len(entry[0])) for word, entries in table.items()}


def _find_cues(sentence: list[Token], language: str | None) -> list[str]:
    """Give each token's cue kind, or "". A phrase's kind is on its last word, and the others are `inside` it."""
    table, bridges = _cue_table(language), language_of(language).bridges
    words = [token.folded for token in sentence]
    kinds = [""] * len(words)
    in_reach = False  # Of a negation: the verb of "no refiere" starts no new statement.
    for index, word in enumerate(words):
        if kinds[index]:
            continue
        if in_reach and word in bridges:
            continue
        for phrase, kind in table.get(word, ()):
            if words[index : index + len(phrase)] == phrase:
                kinds[index : index + len(phrase)] = ["inside"] * (len(phrase) - 1) + [kind]
                in_reach = kind in ("negation", "denial")
                break
        else:
            in_reach = in_reach and not sentence[index].stem
    return kinds


def _denied(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words that a negation plainly governs.

    "Denies" governs a whole list. "No" governs its first item, and the rest if the list ends in "or" or is long.
    But after "no allergies, diabetes, asthma" the patient has both.
    """
    found: list[int] = []
    for cue, kind in enumerate(kinds):
        if kind == "prefix":
            found += range(cue + 1, min(cue + 2, len(sentence)))
        elif kind in ("negation", "denial") or (kind == "exclusion" and not _before(sentence, kinds, lists, cue)[0]):
            found += _denied_list(sentence, kinds, lists, cue)
    return found


def _denied_list(sentence: list[Token], kinds: list[str], lists: Language, cue: int) -> list[int]:
    items: list[list[int]] = []
    sure, start, is_plain = 1, cue + 1, kinds[cue] == "negation"
    while True:
        item, end = _item(sentence, kinds, lists, range(start, len(sentence)))
        items.append(item)
        is_short = end - start <= _ITEM_LENGTH + 2 * (start == cue + 1)
        joint = kinds[end] if is_short and end < len(sentence) else ""
        is_closed = joint == "negation" and sentence[end].folded in lists.stop  # By "nor" or "ni".
        if is_closed or not is_plain:
            sure = max(sure, len(items))
        elif joint == "or":
            sure = len(items) + 1
        start = end + 1
        is_statement = start < len(sentence) and sentence[start].folded in lists.cues["affected"]
        if joint not in ("comma", "or", "and") or (joint == "and" and is_plain) or is_statement:
            break
    is_aside = any(sentence[index].folded in lists.cues.get("aside", ()) for index in items[0])
    if lists.has_bare_lists and len(items) >= _BARE_LIST and not is_aside:
        sure = len(items)
    return [index for item in items[:sure] for index in item]


def _excluded(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words before "was ruled out" or a closing "negative", and those joined to them by "and" or "or"."""
    found = []
    for cue, kind in enumerate(kinds):
        is_closing = kinds[cue + 1 : cue + 2] in ([], ["comma"], ["turn"], ["bracket"])
        if kind == "exclusion" or (is_closing and sentence[cue].folded in lists.cues.get("answer", ())):
            item, end = _before(sentence, kinds, lists, cue)
            found += item
            is_plural = any(token.folded in ("were", "are", "fueron") for token in sentence[max(cue - 2, 0) : cue])
            if item and is_plural and end >= 0 and kinds[end] in ("and", "or"):
                found += _before(sentence, kinds, lists, end)[0]
    return found


def _before(sentence: list[Token], kinds: list[str], lists: Language, cue: int) -> tuple[list[int], int]:
    return _item(sentence, kinds, lists, range(cue - 1, max(cue - 1 - _ITEM_LENGTH, -1), -1))


def _item(sentence: list[Token], kinds: list[str], lists: Language, indices: range) -> tuple[list[int], int]:
    """Give the first run of adjacent content words along `indices`, and the index of the cue or mark that ends them."""
    words: list[int] = []
    is_open = True
    for index in indices:
        token, kind = sentence[index], kinds[index]
        if kind not in ("", "inside", "history", *SIDES) and (words or kind != "colon"):
            return words, index
        if token.stem and kind != "inside" and (words or token.folded not in lists.bridges):
            if is_open and len(words) < _ITEM_WORDS:
                words.append(index)
        elif words:
            is_open = False
    return words, indices.stop


def _of_relative(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words after "family history" or "her mother had", but not after "brought by her mother with"."""
    found = []
    is_theirs = False
    for index, kind in enumerate(kinds):
        if kind == "relative":
            is_escort = any(token.folded in lists.cues["escort"] for token in sentence[max(index - 2, 0) : index])
            is_affected = any(token.folded in lists.cues["affected"] for token in sentence[index + 1 : index + 3])
            is_theirs = is_theirs or (is_affected and not is_escort)
        elif kind == "family":
            is_theirs = "negation" not in kinds[max(index - 3, 0) : index]
        elif kind in ("turn", "informant", "negation", "absence"):
            is_theirs = False
        elif is_theirs:
            found.append(index)
    return found
