"""Turn a catalogue's descriptions and other names into terms: tuples of stems that might name a code."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntFlag
from functools import lru_cache

from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, OTHER
from hf_icd.runtime.text.language import ENGLISH
from hf_icd.runtime.text.tokens import fold, language_of, stems_of

Term = tuple[str, tuple[str, ...]]  # A label and its stems.

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_SQUARE = re.compile(r"\[([^\[\]]*)\]")
_FEW = 3


class Source(IntFlag):
    """Where a term comes from. One term can have several sources."""

    DESCRIPTION = 1
    SYNONYM = 2  # An inclusion term, an index entry or a row of a user's table.
    SHARED = 4  # What the descriptions of a code's children have in common.
    DEFAULT = 8  # A term of an ancestor, for which this code is the default.
    UNLISTED = 16  # Too vague or too detailed to search for. Its code is reached from a relative's match.
    COMMON = 32  # From the list of common conditions.


@lru_cache(maxsize=8)
def _filler(language: str | None) -> re.Pattern[str]:
    return re.compile("|".join({language_of(language).filler: 0, ENGLISH.filler: 0}), re.VERBOSE | re.IGNORECASE)


@lru_cache(maxsize=1024)
def term_stems(name: str, language: str | None) -> tuple[str, ...]:
    """Reduce a name to what a note would say: no bracketed text, no "unspecified"."""
    bare = _BRACKETS.sub(" ", name).replace("ión", "ion")  # The one accent that the filler patterns meet.
    return stems_of(_filler(language).sub(" ", bare), language) or stems_of(name, language)


def catalog_terms(
    catalog: Catalog,
    system: str,
    language: str | None,
    seen: Collection[str],
    common: Mapping[str, Sequence[str]],
    final_only: bool,
) -> Iterator[tuple[Term, Source]]:
    """Give every term of one code system, each code's description first.

    Args:
        seen: the labels of the training notes.
        common: label → more names, for the codes that are common in any practice.
        final_only: give no terms to codes that are not final. Their default descendants get them in any case.
    """
    own = catalog.descriptions.get(system, {})
    names = catalog.terms.get(system, {})
    found: list[tuple[Term, Source]] = []
    for label in sorted(_nameable(own, system) | set(seen)):
        description = catalog.describe(label, system) or (label if system == OTHER else "")
        source = Source.DESCRIPTION if own.get(label) else Source.SHARED
        if system == ICD10PCS and len(label) == 7 and len(catalog.descendants(label[:4], system)) > _FEW:
            source |= Source.UNLISTED
        found.append(((label, term_stems(description, language)), source))
        for name in (*names.get(label, ()), *_SQUARE.findall(description)):
            found.append(((label, term_stems(name, language)), Source.SYNONYM))
        found += [((label, stems_of(name, language)), Source.COMMON) for name in common.get(label, ())]
    owners = Counter(stems for (_, stems), source in found if source == Source.SHARED)
    defaults = DefaultCodes(catalog, system, language)
    passed_on = []
    for (label, stems), source in filter(lambda entry: entry[0][1], found):
        if system == ICD10CM and source == Source.SHARED and owners[stems] > _FEW:
            source |= Source.UNLISTED
        is_final = catalog.billable(label, system) is not False
        if is_final or not final_only:
            yield (label, stems), source
        if not is_final and (final_only or system == ICD10CM) and Source.UNLISTED not in source:
            passed_on.append(((defaults.of(label, final_only), stems), source | Source.DEFAULT))
    yield from passed_on


def _nameable(labels: Collection[str], system: str) -> set[str]:
    """List the codes and their ancestors. A diagnosis's 7th character tells the encounter, which no phrase names."""
    if system == OTHER:
        return set(labels)
    lengths = (3, 5, 6, 7) if system == ICD10CM else (4, 7)
    return {label[:length] for label in labels for length in lengths if system == ICD10CM or len(label) > 3}


class DefaultCodes:
    """Finds the final code that a coder takes when the note says no more than a category.

    At each level that is the child that adds least to its parent, an "unspecified" one before an "other" one.
    """

    def __init__(self, catalog: Catalog, system: str, language: str | None) -> None:
        self.catalog, self.system, self.language = catalog, system, language
        self._children: dict[str, str | None] = {}

    def of(self, label: str, with_encounter: bool = True) -> str:
        """Without `with_encounter`, stop short of a diagnosis's 7th character."""
        while with_encounter or len(label) < 7:
            if label not in self._children:
                self._children[label] = self._child(label)
            if (child := self._children[label]) is None:
                break
            label = child
        return label

    def _child(self, label: str) -> str | None:
        children = self.catalog.descendants(label, self.system)
        if self.system == ICD10CM:
            children = sorted({code[: len(label) + 1 + (len(label) == 3)] for code in children})
        if len(children) < 2 or len(children[0]) == 8:  # The first 7th character is the initial encounter.
            return children[0] if children else None
        said = set(term_stems(self.catalog.describe(label, self.system), self.language))
        return min(children, key=lambda child: self._detail(child, said))

    def _detail(self, label: str, said: set[str]) -> float:
        lists, description = language_of(self.language), self.catalog.describe(label, self.system)
        vague = len(re.findall(lists.unspecified, fold(description)))
        other = len(re.findall(lists.other, fold(description)))
        added = len(set(term_stems(description, self.language)) - said)
        return min(added, 3) + 2 * other - 2 * vague - 0.5 * (label[-1] == "9")
