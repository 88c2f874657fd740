"""The terms that step 3 looks up. A term is a set of stems, so the order of a note's words doesn't matter."""

from collections.abc import Iterable, Iterator, Mapping, Set
from enum import IntEnum
from typing import Any, NamedTuple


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


Node = dict[str, Any]  # Stem → node, and "" → the terms that end here.


class TermIndex:
    """Terms are stored as text under their rarest stem, and become a trie when a note first has that stem."""

    def __init__(self, packed: Mapping[str, str]) -> None:
        self.packed = packed
        self._tries: dict[str, Node] = {}

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "TermIndex":
        """The stems of each term must come rarest first."""
        lines: dict[str, list[str]] = {}
        for stems, target, source, has_link in terms:
            lines.setdefault(stems[0], []).append(f"{' '.join(stems[1:])}\t{target}\t{source:d}{'+' * has_link}")
        return cls({stem: "\n".join(sorted(own)) for stem, own in sorted(lines.items())})

    def within(self, stems: Set[str]) -> Iterator[Term]:
        """Give every term whose stems are all among these, in an order that doesn't vary."""
        waiting = [self._tries.get(stem) or self._trie(stem) for stem in sorted(stems) if stem in self.packed]
        while waiting:
            node = waiting.pop()
            yield from node.get("", ())
            waiting += [node[stem] for stem in sorted(node.keys() & stems)]

    def _trie(self, first: str) -> Node:
        root: Node = {}
        for line in self.packed[first].split("\n"):
            rest, target, flags = line.split("\t")
            node, stems = root, rest.split()
            for stem in stems:
                node = node.setdefault(stem, {})
            node.setdefault("", []).append(Term((first, *stems), target, TermSource(int(flags[0])), "+" in flags))
        self._tries[first] = root
        return root
