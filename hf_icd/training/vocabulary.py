"""Vocabularies for the convolutional models, and the subwords of each word."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from hf_icd.runtime.models.labels.tokenization import split_words

_STEM_LENGTHS = (4, 5, 6, 8)


def document_frequencies(splitter: Any, texts: Iterable[str]) -> Counter[str]:
    """Count the texts that each word is in. What lies between spaces recurs, so it is split only once."""
    split = cache(partial(split_words, splitter))
    return Counter(word for text in texts for word in set().union(*map(split, set(text.split()))))


def frequent_words(frequencies: Counter[str], minimum: int) -> list[str]:
    return sorted(word for word, count in frequencies.items() if count >= minimum)


def entries(tokenizer: Any) -> list[str]:
    """List a vocabulary by id."""
    return tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))


def continuations(words: Sequence[str]) -> list[str]:
    """Give the entries that spell unknown words: every character, first or not, and the common endings."""
    characters = sorted({character for word in words for character in word})
    endings = Counter(word[-length:] for word in words for length in range(2, 9) if len(word) > length + 2)
    return [*characters, *(f"##{piece}" for piece in characters + frequent_words(endings, 10))]


def subword_table(vocabulary: Sequence[str], buckets: int, width: int) -> np.ndarray:
    """Hash each entry's subwords to rows 1 and up: the word, its beginnings, then its character 4-grams."""
    table = np.zeros((len(vocabulary), width), dtype=np.int32)
    for row, entry in enumerate(vocabulary):
        marked = f"{entry[2:]}>" if entry.startswith("##") else f"<{entry}>"
        stems = [marked[: length + 1] for length in _STEM_LENGTHS]
        grams = [marked[start : start + 4] for start in range(1, len(marked) - 3)]
        pieces = [marked, *stems, *grams][:width]
        table[row, : len(pieces)] = [1 + zlib.crc32(piece.encode()) % (buckets - 1) for piece in pieces]
    return table
