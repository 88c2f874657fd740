"""The references by which the tabular list's notes name other codes.

A reference is a code (`E10`) or a range (`A00-A09`), and takes in all that lies below. After a space may come a mask
for the undotted code: `E08-E13 ???21*` is "E08-E13 with .21", and `S92 ??????B` is "S92 with 7th character B".
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from itertools import repeat
from string import ascii_uppercase, digits

from hf_icd.runtime.core.memo import remembered

CATEGORY = 3  # Characters.
_ORDERED = [letter + digit for letter in ascii_uppercase for digit in digits]
_STARTS = frozenset(_ORDERED)


def names(reference: str, label: str) -> bool:
    """Tell whether a reference takes in a label."""
    span, _, mask = reference.partition(" ")
    first, _, last = span.partition("-")
    if not (first <= label and label[: len(last or first)] <= (last or first)):
        return False
    return not mask or fnmatchcase(label.replace(".", ""), mask)


def any_names(references: Iterable[str], label: str) -> bool:
    return any(map(names, references, repeat(label)))


def start_of(label: str) -> str:
    """Give a label's first two characters, or "" if they are not a letter and a digit."""
    return label[:2] if label[:2] in _STARTS else ""


class Codes:
    """Some references. `starts` holds the `start_of` every label that they take in, for a quick first test."""

    def __init__(self, references: Sequence[str]) -> None:
        spans = [reference.partition(" ")[0].partition("-") for reference in references]
        ranges = {(first[:2], f"{(last or first)[:2]}~") for first, _, last in spans}
        inside = (_ORDERED[bisect_left(_ORDERED, first) : bisect_left(_ORDERED, last)] for first, last in ranges)
        self.starts = frozenset([""]).union(*inside)
        self.has = remembered(partial(any_names, references), 5000)


@partial(remembered, most=20_000)
def codes_of(references: str | tuple[str, ...]) -> Codes:
    """A string has spaces between its references."""
    return Codes(references.split() if isinstance(references, str) else references)


@lru_cache(maxsize=200_000)
def within(label: str, spans: str) -> bool:
    """Tell whether a label is in any of some codes or ranges with spaces between them: `"I50 I11-I13"`."""
    codes = codes_of(spans)
    return start_of(label) in codes.starts and codes.has(label)


@partial(remembered, most=20_000)
def lineage(label: str) -> tuple[str, ...]:
    """Give a label and those that it starts with, up to its category."""
    return tuple([label[:length] for length in range(len(label), CATEGORY - 1, -1) if label[length - 1] != "."])
