"""The terms that step 3 looks up. A term is a set of stems, so the order of a note's words doesn't matter."""

import re
from collections.abc import Iterable, Mapping, Set
from enum import IntEnum
from typing import Any, NamedTuple

from hf_icd.runtime.core.memo import remembered


class TermSource(IntEnum):
    """Where a term comes from, the most trusted first. Checkpoints store these numbers."""

    CLINICAL = 0  # The language pack's names.
    INDEX = 1
    TITLE = 2  # A code's description.
    INCLUSION = 3  # An inclusion term, or a name from an ontology.
    SHORTENED = 4  # Another term, less a word that notes leave out.
    SEE = 5  # No code, but other words to look under.
    SEE_ALSO = 6


class Term(NamedTuple):
    """`target` is a label, two with a "+" for a cause and its manifestation, or the stems of a cross-reference."""

    stems: tuple[str, ...]
    target: str
    source: TermSource
    has_link: bool  # Whether it says "with" or "due to".


_SOURCES = {f"{source:d}{'+' * has_link}": (source, has_link) for source in TermSource for has_link in (False, True)}
_CACHED_STEMS = 100_000
_SAME_START = re.compile(r"^(([^ \t]*)[ \t].*(?:\n\2[ \t].*)*)", re.MULTILINE)  # Lines that open with the same stem.

# The terms that end here; stem → the next node, or its stored lines until a note reaches it; and the stems so far.
Node = tuple[tuple[Term, ...], dict[str, "Node | str"], tuple[str, ...]]


class TermIndex:
    """Terms are stored as text under their rarest stem, and become a trie as far as notes lead into it."""

    def __init__(self, packed: Mapping[str, str]) -> None:
        self.packed = packed
        self._root = remembered(self._trie, _CACHED_STEMS)

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "TermIndex":
        """The stems of each term must come rarest first."""
        lines: dict[str, list[str]] = {}
        for stems, target, source, has_link in terms:
            lines.setdefault(stems[0], []).append(f"{' '.join(stems[1:])}\t{target}\t{source:d}{'+' * has_link}")
        return cls({stem: "\n".join(sorted(own)) for stem, own in sorted(lines.items())})

    def within(self, stems: Set[str]) -> list[Term]:
        """Give every term whose stems are all among these, in an order that doesn't vary."""
        found: list[Term] = []
        ordered = sorted(stems)
        waiting = [*filter(None, map(self._root, ordered))]
        while waiting:
            terms, children, path = waiting.pop()
            found += terms
            for stem in filter(children.__contains__, ordered) if children else ():
                if isinstance(child := children[stem], str):
                    rests = f"\n{child}".replace(f"\n{stem}", "\n").replace("\n ", "\n")
                    child = children[stem] = _node((*path, stem), rests[1:])
                waiting.append(child)
        return found

    def _trie(self, stem: str) -> Node | None:
        return _node((stem,), self.packed[stem]) if stem in self.packed else None


def _node(path: tuple[str, ...], lines: str) -> Node:
    """Each line has the stems that follow `path`, a target and a source."""
    children: dict[str, Any] = {}
    for own, stem in _SAME_START.findall(lines):
        children[stem] = f"{children[stem]}\n{own}" if stem in children else own
    ending = [line.split("\t") for line in children.pop("", "").splitlines()]
    return tuple([Term(path, target, *_SOURCES[flags]) for _, target, flags in ending]), children, path
