"""Turn a catalogue's descriptions and other names into terms: tuples of stems that might name a code."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain

from hf_icd.runtime.models.evidence.lexicon import Origin
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.systems import SYSTEMS
from hf_icd.runtime.text.tokens import Tokeniser, fold

Term = tuple[str, tuple[str, ...]]  # A label and its stems.

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_SQUARE = re.compile(r"\[([^\[\]]*)\]")
_DESCRIPTION, _SYNONYM, _SHARED, _DEFAULT, _UNLISTED, _COMMON = map(int, Origin)  # Flags are slow to combine.
_FEW = 3
# A child's detail, in words that it adds: "other" counts as more, and "unspecified" or a final 9 as fewer.
_MOST_ADDED, _RESIDUAL_WORDS, _NINE_WORDS = 3, 2, 0.5


@lru_cache(maxsize=1024)
def term_stems(name: str, tokeniser: Tokeniser) -> tuple[str, ...]:
    """Reduce a name to what a note would say: no bracketed text, no "unspecified"."""
    bare = _BRACKETS.sub(" ", name).replace("ión", "ion")  # The one accent that the filler patterns meet.
    return tokeniser.stems(_compiled(tokeniser.language.filler).sub(" ", bare)) or tokeniser.stems(name)


@lru_cache(maxsize=8)
def _compiled(filler: str) -> re.Pattern[str]:
    return re.compile(filler, re.VERBOSE | re.IGNORECASE)


def catalog_terms(
    catalog: Catalog,
    system: str,
    tokeniser: Tokeniser,
    seen: Collection[str],
    common: Mapping[str, Sequence[str]],
    final_only: bool,
) -> Iterator[tuple[Term, int]]:
    """Give every term of one code system with its `Origin` flags, each code's description first.

    Args:
        seen: the labels of the training notes.
        common: label → more names, for the codes that are common in any practice.
        final_only: give no terms to codes that are not final. Their default descendants get them in any case.
    """
    code_system, own, names = SYSTEMS[system], catalog.descriptions.get(system, {}), catalog.terms.get(system, {})
    found: list[tuple[Term, int]] = []
    described: dict[str, tuple[str, ...]] = {}
    labels = sorted({*chain.from_iterable(map(code_system.nameable, own)), *seen})
    for label in labels:
        description = catalog.describe(label, system) or ("" if code_system.task else label)
        origin = _DESCRIPTION if own.get(label) else _SHARED
        if code_system.is_composed(label) and len(catalog.descendants(code_system.kin_prefix(label), system)) > _FEW:
            origin |= _UNLISTED
        described[description] = described.get(description) or term_stems(description, tokeniser)
        found.append(((label, described[description]), origin))
        for name in (*names.get(label, ()), *_SQUARE.findall(description)):
            found.append(((label, term_stems(name, tokeniser)), _SYNONYM))
        for name in common.get(label, ()):
            found.append(((label, tokeniser.stems(name)), _COMMON))
    owners = Counter(stems for (_, stems), origin in found if origin == _SHARED)
    defaults = DefaultCodes(catalog, system, tokeniser, described)
    passed_on, finals = [], {label: catalog.billable(label, system) is not False for label in labels}
    for (label, stems), origin in filter(lambda entry: entry[0][1], found):
        if code_system.task == DIAGNOSIS and origin == _SHARED and owners[stems] > _FEW:
            origin |= _UNLISTED
        is_final = finals[label]
        if is_final or not final_only:
            yield (label, stems), origin
        if not is_final and (final_only or code_system.task == DIAGNOSIS) and not origin & _UNLISTED:
            passed_on.append(((defaults.of(label, final_only), stems), origin | _DEFAULT))
    yield from passed_on


class DefaultCodes:
    """Finds the final code that a coder takes when the note says no more than a category.

    At each level that is the child that adds least to its parent, an "unspecified" one before an "other" one.
    `described` has the stems of any descriptions that are already known.
    """

    def __init__(
        self,
        catalog: Catalog,
        system: str,
        tokeniser: Tokeniser,
        described: Mapping[str, tuple[str, ...]] | None = None,
    ) -> None:
        self._described = described or {}
        self.catalog, self.system, self.tokeniser = catalog, SYSTEMS[system], tokeniser
        self._vague, self._other = re.compile(tokeniser.language.unspecified), re.compile(tokeniser.language.other)
        self._children: dict[str, str | None] = {}

    def of(self, label: str, with_encounter: bool = True) -> str:
        """Without `with_encounter`, stop short of the character that tells the encounter."""
        stop = None if with_encounter else self.system.encounter_at
        while stop is None or len(label) < stop:
            if label not in self._children:
                self._children[label] = self._child(label)
            if (child := self._children[label]) is None:
                break
            label = child
        return label

    def _child(self, label: str) -> str | None:
        children = self.system.children(label, self.catalog.descendants(label, self.system.name))
        if len(children) < 2 or len(children[0]) - 1 == self.system.encounter_at:  # The initial encounter comes first.
            return children[0] if children else None
        said = self._stems(self.catalog.describe(label, self.system.name))
        return min(children, key=lambda child: self._detail(child, said))

    def _stems(self, description: str) -> set[str]:
        return set(self._described.get(description) or term_stems(description, self.tokeniser))

    def _detail(self, label: str, said: set[str]) -> float:
        description = self.catalog.describe(label, self.system.name)
        folded, added = fold(description), len(self._stems(description) - said)
        vague, other = len(self._vague.findall(folded)), len(self._other.findall(folded))
        return min(added, _MOST_ADDED) + _RESIDUAL_WORDS * (other - vague) - _NINE_WORDS * (label[-1] == "9")
