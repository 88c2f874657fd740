"""Apply the status rules to each sentence, and carry a heading's status to the list below it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hf_icd.runtime.text.cues import Sentence
from hf_icd.runtime.text.family import of_relative
from hf_icd.runtime.text.negation import denied, excluded, negative
from hf_icd.runtime.text.tokens import line_breaks

_LINE_TOKENS = 10  # A longer line is no item of the list under a heading.


class Scopes(NamedTuple):
    """Indices into a sentence."""

    denied: list[int]
    excluded: list[int]
    negative: list[int]
    of_relative: list[int]


def scopes_of(text: str, sentences: Sequence[Sentence]) -> Iterator[Scopes]:
    """Give the scopes of each sentence. A "Family history:" or "Denies:" alone on its line governs the list below."""
    heading, previous_end = "", 0
    for sentence in sentences:
        scopes = Scopes(denied(sentence), excluded(sentence), negative(sentence), of_relative(sentence))
        if heading and line_breaks(text[previous_end : sentence.tokens[0].start]) < 2 and _is_list_item(sentence.kinds):
            (scopes.of_relative if heading == "family" else scopes.denied).extend(range(len(sentence)))
        else:
            heading = _heading(text, sentence)
        previous_end = sentence.tokens[-1].end
        yield scopes


def _heading(text: str, sentence: Sentence) -> str:
    """Give the kind of a cue whose colon ends its line. The sentence holds the next line too."""
    for index, token in enumerate(sentence.tokens[:-1]):
        if token.folded == ":" and line_breaks(text[token.end : sentence.tokens[index + 1].start]):
            kinds = sentence.kinds[max(index - 1, 0) : index + 1]
            return next((kind for kind in kinds if kind in ("family", "denial")), "")
    return ""


def _is_list_item(kinds: list[str]) -> bool:
    is_heading = "colon" in kinds and "relative" not in kinds[: kinds.index("colon")]
    return len(kinds) <= _LINE_TOKENS and not is_heading and not {"turn", "history", "family"} & set(kinds)
