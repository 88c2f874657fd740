"""One edition's tabular list as a tree, with what each code's description adds to its parent's."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.references import CATEGORY, any_names, lineage
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.text.clinical.pieces import indices_of, pieces_of
from hf_icd.runtime.text.clinical.stems import WITHOUT, Stemming

FULL_LENGTH = len("S72.001A")
Prepared = Mapping[str, dict[str, str]]  # The name of a method → a label → the answer, as text.
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")


class Branch(NamedTuple):
    """A child of a code, by the stems that set it apart from its siblings.

    Attributes:
        needed: those that a note must say.
        optional: those in brackets, those after "without", and those that the guidelines assume.
        choices: sets of needed stems of which one will do: "heel and midfoot".
        is_vague: whether it says "unspecified" where its parent doesn't.
    """

    label: str
    needed: frozenset[str]
    optional: frozenset[str]
    choices: tuple[frozenset[str], ...]
    is_vague: bool

    def pack(self) -> str:
        return "\t".join([self.label, "?" * self.is_vague, *map(_joined, (self.needed, self.optional, *self.choices))])


class Tabular:
    """Everything is worked out when it is first asked for, unless `prepared` holds it: see `prepare`."""

    def __init__(
        self, catalog: Catalog, frequencies: Mapping[str, int], stemming: Stemming, prepared: Prepared | None = None
    ) -> None:
        usage, self._prepared = stemming.usage, defaultdict(dict, prepared or {})
        self._set_of = cache(_set_of)  # Many codes share a set.
        self.catalog, self.frequencies, self._stemming = catalog, frequencies, stemming
        self._descriptions = catalog.descriptions[ICD10CM]
        self._either = usage.listed("and") | usage.listed("or")
        self.assumed = frozenset(stemming.of_name(usage.words.get("assumed", "")))
        self.residual = frozenset(stemming.of_name(usage.words.get("residual", "")))
        self._vague = re.compile(usage.signals.get("unspecified", "(?!)"), re.IGNORECASE)
        self.branches, self.stems, self.vocabulary = cache(self._branches), cache(self._stems), cache(self._vocabulary)
        self.specified: dict[tuple[str, frozenset[str]], Any] = {}  # The answers of step 4.
        self.has, self.needed, self.meaning = cache(self._has), cache(self._needed), cache(self._meaning)
        self.nearest = cache(self._nearest)
        self.is_final, self.is_vague, self._common = cache(self._is_final), cache(self._is_vague), cache(self._held)

    def prepare(self, categories: Iterable[str], labels: Collection[str]) -> dict[str, dict[str, str]]:
        """Give the slowest answers for some categories and labels, as text to store."""
        return {
            "vocabulary": {category: _joined(self.vocabulary(category)) for category in categories},
            "stems": {label: _joined(self.stems(label)) for label in labels},
            "unneeded": {label: _joined(self.stems(label) ^ self.needed(label)) for label in labels},
            "branches": {label: "\n".join(map(Branch.pack, own)) for label in labels if (own := self.branches(label))},
        }

    def describe(self, label: str) -> str:
        return self._descriptions.get(label) or self.catalog.describe(label, ICD10CM)

    def _is_final(self, label: str) -> bool:
        if label in self._prepared["stems"]:
            return label not in self._prepared["branches"]
        return bool(self.catalog.billable(label, ICD10CM))

    def _is_vague(self, label: str) -> bool:
        return bool(self._vague.search(self.describe(label)))

    def _nearest(self, label: str) -> str | None:
        """Give a label of any edition, or else the nearest one above it that this edition has."""
        return next(filter(self.has, lineage(label)), None)

    def frequency(self, label: str) -> int:
        """Count the reports of a code and of all below it."""
        return self.frequencies.get(label, 0)

    def _meaning(self, label: str) -> frozenset[str]:
        """Give all the stems that hold for a code: its own, its headings', and those that they imply."""
        stems = self.stems(label).union(*map(self._common, lineage(label)[1:]))
        return stems.union(*(self._stemming.implied.get(stem, ()) for stem in stems))

    def says_code_first(self, label: str, other: str) -> bool:
        return _has_note(self.catalog.code_first, label, other)

    def says_code_also(self, label: str, other: str) -> bool:
        return _has_note(self.catalog.code_also, label, other)

    def _held(self, heading: str) -> frozenset[str]:
        """Give a heading's stems, but not those that only some of its codes say: "abdominal and pelvic"."""
        return self.stems(heading).difference(*self._choices(heading))

    def _has(self, label: str) -> bool:
        return label in self._descriptions or self.catalog.billable(label, ICD10CM) is not None

    def _stems(self, label: str) -> frozenset[str]:
        """Give all the stems of a code's description."""
        if (stored := self._prepared["stems"].get(label)) is not None:
            return _set_of(stored)
        return frozenset(self._stemming.of_name(self.describe(label)))

    def _needed(self, label: str) -> frozenset[str]:
        """Give those that say what the patient has."""
        if (stored := self._prepared["unneeded"].get(label)) is not None:
            return self.stems(label) ^ self._set_of(stored) if stored else self.stems(label)
        bare = self._stemming.of_name(_BRACKETS.sub(" ", self.describe(label)))
        return frozenset(stem for stem in bare if not stem.startswith(WITHOUT)) - self.assumed

    def _vocabulary(self, category: str) -> frozenset[str]:
        """Give the stems that can tell a category's codes apart. One code stands for each 7th character."""
        if (stored := self._prepared["vocabulary"].get(category)) is not None:
            return _set_of(stored)
        below = self.catalog.descendants(category[:CATEGORY], ICD10CM)
        samples = {label[-1] if len(label) == FULL_LENGTH else label: label for label in below}
        return frozenset().union(*map(self.stems, samples.values()))

    def _branches(self, label: str) -> tuple[Branch, ...]:
        if stored := self._prepared["branches"].get(label):
            return tuple(map(self._unpacked, stored.split("\n")))
        if self.is_final(label):
            return ()
        children: list[str] = []
        for code in self.catalog.descendants(label, ICD10CM):
            if not (children and code.startswith(children[-1])):
                children.append(code)
        if not children:
            return ()
        holders = Counter(stem for child in children for stem in self.stems(child))
        above = frozenset().union(*map(self._common, lineage(label)))
        shared = {stem for stem, count in holders.items() if count > len(children) * (0.5 if stem in above else 0.99)}
        counts = {child: len(self._vague.findall(self.describe(child))) for child in children}
        branches = []
        for child in children:
            needed = self.needed(child) - shared
            is_vague = counts[child] > min(counts.values())
            if is_vague:
                needed -= self.stems(label)
            optional = self.stems(child) - shared - needed
            branches.append(Branch(child, needed, optional, self._choices(child), is_vague))
        return tuple(branches)

    def _unpacked(self, line: str) -> Branch:
        label, vague, *sets = line.split("\t")
        needed, optional, *choices = map(self._set_of, sets)
        return Branch(label, needed, optional, tuple(choices), bool(vague))

    def _choices(self, label: str) -> tuple[frozenset[str], ...]:
        title = _BRACKETS.sub(" ", self.describe(label))
        if self._either.isdisjoint(title.split()):
            return ()
        words, _, stems = self._stemming.stemmed(pieces_of(title))
        return tuple(frozenset(filter(None, stems[max(at - 1, 0) : at + 3])) for at in indices_of(self._either, words))


def _has_note(notes: Mapping[str, list[str]], label: str, other: str) -> bool:
    """Tell whether a note at a code, or at a heading above it, names another."""
    return any_names(chain.from_iterable(filter(None, map(notes.get, lineage(label)))), other)


def _joined(stems: Iterable[str]) -> str:
    return " ".join(sorted(stems))


def _set_of(joined: str) -> frozenset[str]:
    return frozenset(joined.split())
