"""Find the cues of a sentence, and the items of a list that lie between them."""

from dataclasses import dataclass

from hf_icd.runtime.text.language import MARKED_CUES, SIDES, Language
from hf_icd.runtime.text.tokens import Token

ITEM_LENGTH = 6  # Tokens. What is longer is a clause, and no item of a list.
_ITEM_WORDS = 3  # A cue reaches this many adjacent words of each item.
_MARKS = {",": "comma", "،": "comma", ";": "turn", "(": "bracket", ")": "bracket", ":": "colon"}


@dataclass(slots=True)
class Sentence:
    """Tokens with their kinds of cue, or "". A phrase's kind is on its last word, and the others are `inside` it."""

    tokens: list[Token]
    kinds: list[str]
    language: Language

    def __len__(self) -> int:
        return len(self.tokens)

    def has(self, kind: str, start: int, stop: int) -> bool:
        """Tell whether a word of this kind stands in a range, which may pass either end of the sentence."""
        words = self.language.cue(kind)
        return any(token.folded in words for token in self.tokens[max(start, 0) : stop])

    def holds(self, kind: str, item: list[int]) -> bool:
        return any(self.tokens[index].folded in self.language.cue(kind) for index in item)

    def item_from(self, start: int) -> tuple[list[int], int]:
        """Give the first run of adjacent content words from here on, and the index of the cue or mark that ends it."""
        return self._item(range(start, len(self.tokens)))

    def item_before(self, cue: int) -> tuple[list[int], int]:
        """The same, going back from a cue."""
        return self._item(range(cue - 1, max(cue - 1 - ITEM_LENGTH, -1), -1))

    def _item(self, indices: range) -> tuple[list[int], int]:
        words: list[int] = []
        is_open = True
        for index in indices:
            token, kind = self.tokens[index], self.kinds[index]
            if kind not in ("", "inside", "history", *SIDES) and (words or kind != "colon"):
                return words, index
            if token.stem and kind != "inside" and (words or token.folded not in self.language.bridges):
                if is_open and len(words) < _ITEM_WORDS:
                    words.append(index)
            elif words:
                is_open = False
        return words, indices.stop


class CueFinder:
    def __init__(self, language: Language) -> None:
        self._language = language
        phrases = [([mark], kind) for mark, kind in _MARKS.items()]
        phrases += [(phrase.split("_"), kind) for kind in MARKED_CUES for phrase in sorted(language.cue(kind))]
        self._by_first_word: dict[str, list[tuple[list[str], str]]] = {}
        for phrase, kind in sorted(phrases, key=lambda entry: -len(entry[0])):
            self._by_first_word.setdefault(phrase[0], []).append((phrase, kind))

    def mark(self, tokens: list[Token]) -> Sentence:
        """Mark the longest cue that starts at each token."""
        words = [token.folded for token in tokens]
        kinds = [""] * len(words)
        in_reach = False  # Of a negation: the verb of "no refiere" starts no new statement.
        for index, word in enumerate(words):
            if kinds[index] or (in_reach and word in self._language.bridges):
                continue
            for phrase, kind in self._by_first_word.get(word, ()):
                if words[index : index + len(phrase)] == phrase:
                    kinds[index : index + len(phrase)] = ["inside"] * (len(phrase) - 1) + [kind]
                    in_reach = kind in ("negation", "denial")
                    break
            else:
                in_reach = in_reach and not tokens[index].stem
        return Sentence(tokens, kinds, self._language)
