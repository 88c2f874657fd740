"""The references by which the tabular list's notes name other codes.

A reference is a code (`E10`) or a range (`A00-A09`), and takes in all that lies below. After a space may come a mask
for the undotted code: `E08-E13 ???21*` is "E08-E13 with .21", and `S92 ??????B` is "S92 with 7th character B".
"""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import lru_cache

CATEGORY = 3  # Characters.


def names(reference: str, label: str) -> bool:
    """Tell whether a reference takes in a label."""
    span, _, mask = reference.partition(" ")
    first, _, last = span.partition("-")
    if not (first <= label and label[: len(last or first)] <= (last or first)):
        return False
    return not mask or fnmatchcase(label.replace(".", ""), mask)


def any_names(references: Iterable[str], label: str) -> bool:
    return any(names(reference, label) for reference in references)


@lru_cache(maxsize=200_000)
def within(label: str, spans: str) -> bool:
    """Tell whether a label is in any of some codes or ranges with spaces between them: `"I50 I11-I13"`."""
    return any_names(spans.split(), label)


@lru_cache(maxsize=20_000)
def lineage(label: str) -> tuple[str, ...]:
    """Give a label and those that it starts with, up to its category."""
    return tuple(label[:length] for length in range(len(label), CATEGORY - 1, -1) if label[length - 1] != ".")
