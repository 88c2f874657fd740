"""From one label's attention weights to the words shown as its evidence."""

import unicodedata

import numpy as np

from hf_icd.runtime.core.interface import Span

_NEIGHBOUR_SHARE = 0.1  # A neighbour joins the evidence if it has this share of the peak's attention.
_REACH = 6  # tokens on each side of the peak
_BREAKS = frozenset(".;:\n")


def span_around_peak(weights: np.ndarray, offsets: np.ndarray, text: str) -> Span:
    """Give the run of attended tokens around the most attended one, in whole words and within its sentence."""
    span = _run_around(int(weights.argmax()), weights, offsets, text)
    if not text[span["start"] : span["end"]].strip():  # To a byte-level tokenizer, a lone space is a token.
        is_visible = np.array([bool(text[start:end].strip()) for start, end in offsets.tolist()])
        span = _run_around(int(np.where(is_visible, weights, -1).argmax()), weights, offsets, text)
    return span


def _run_around(peak: int, weights: np.ndarray, offsets: np.ndarray, text: str) -> Span:
    ends = []
    for step in (-1, 1):
        end = peak
        for position in range(peak + step, peak + step * (_REACH + 1), step):
            if not 0 <= position < len(weights) or abs(position - end) > 2:  # One weak word ("of") may be bridged.
                break
            left, right = sorted((position, position - step))
            if _BREAKS.intersection(text[offsets[left, 0] : offsets[right, 1]]):
                break
            if weights[position] >= _NEIGHBOUR_SHARE * weights[peak]:
                end = position
        ends.append(end)
    return _whole_words(int(offsets[ends[0], 0]), int(offsets[ends[1], 1]), text)


def _whole_words(start: int, end: int, text: str) -> Span:
    """A token may be part of a word, and its offsets leave out a final combining accent."""
    while start < end - 1 and text[start].isspace():  # Some tokenizers count the space before a word.
        start += 1
    first, last = max(start - 30, 0), min(end + 30, len(text))
    while start > first and _continues_word(text[start - 1]):
        start -= 1
    while end < last and _continues_word(text[end]):
        end += 1
    return {"start": start, "end": end}


def _continues_word(character: str) -> bool:
    return unicodedata.category(character) in ("Ll", "Lu", "Mn", "Mc")
