"""Index a catalogue for the evidence coder. The built-in coder needs no more; training adds what its notes teach."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from hf_icd.builtin.links import catalog_links, listed_links
from hf_icd.builtin.terms import Term, catalog_terms
from hf_icd.builtin.word_lists import abbreviated, listed_names, word_synonyms
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.kinship import Kinship
from hf_icd.runtime.models.evidence.lexicon import CODE_TRAITS, TERM_WORDS, Lexicon, Origin
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor, feature_names
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.storage import Knowledge
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import CodeSystem, Relatives
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS, system_of
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.language import SIDES, Language
from hf_icd.runtime.text.packs import has_usage, usage_of
from hf_icd.runtime.text.tokens import fold

_STRAY_SHARE = 0.02  # Of a billing corpus's codes, this many may be categories by mistake.
_LONGEST_CODE = 7
_UNLISTED = Origin.UNLISTED.value
# A word's weight is log(1 + _USUAL_TERMS / (its terms + _SMOOTHING)), which is about the same in any catalogue.
_USUAL_TERMS, _SMOOTHING = 50_000, 5


class Indexer:
    """Makes terms, a lexicon and links, with the word lists of the language's pack."""

    def __init__(self, catalog: Catalog, systems: Sequence[str], language: Language) -> None:
        self.catalog = _CachedCatalog(catalog.descriptions, terms=catalog.terms)
        self.systems, self.language = systems, language
        self.analyser = Analyser(
            language, usage=_for_layout(usage_of(language.code)) if has_usage(language.code) else None
        )
        self._reports = shipped_terminology().reports if ICD10CM in systems else {}

    def terms(self, coded: Sequence[str] = ()) -> dict[Term, int]:
        """Give term → `Origin` flags. `coded` is the training notes' codes, with their repeats."""
        terms: dict[Term, int] = {}
        catalog, tokeniser = self.catalog, self.analyser.tokeniser
        for system in self.systems:
            codes = [code for code in coded if system_of(code, self.systems).name == system]
            # Coders who bill give final codes only, and so does a coder that has seen no notes.
            final_only = sum(catalog.billable(code, system) is False for code in codes) <= _STRAY_SHARE * len(codes)
            common = listed_names(catalog, system, "en", self.language.code)
            for term, origin in catalog_terms(catalog, system, tokeniser, set(codes), common, final_only):
                terms[term] = (terms[term] | origin) & ~_UNLISTED if term in terms else origin
        return terms | abbreviated(terms, tokeniser)

    def lexicon(self, terms: Mapping[Term, int]) -> Lexicon:
        """Index terms in the order given, from 1. A code's first term from the catalogue is its description."""
        if not terms:
            raise IcdError("There is no term to match: give descriptions with --catalog, or notes with evidence spans.")
        frequency = Counter(chain.from_iterable(stems for (_, stems), origin in terms.items() if _is_plain(origin)))
        synonyms = {stem for word in word_synonyms(self.language.code) for stem in self.analyser.tokeniser.stems(word)}
        words = ["", *sorted({stem for _, stems in terms for stem in stems} | synonyms)]
        labels = sorted({label for label, _ in terms})
        word_ids, label_ids = ({item: index for index, item in enumerate(items)} for items in (words, labels))
        weights = np.log(1 + _USUAL_TERMS / (np.array([frequency[word] for word in words]) + _SMOOTHING))
        weights[0] = 0
        named: list[tuple[str, ...]] = [()]
        descriptions = np.zeros(len(labels), dtype=np.int32)
        for (label, stems), origin in terms.items():
            if len(stems) > TERM_WORDS:
                rarest = sorted(stems, key=frequency.__getitem__)[:TERM_WORDS]
                stems = tuple(stem for stem in stems if stem in rarest)
            if origin and not descriptions[label_ids[label]]:
                descriptions[label_ids[label]] = len(named)
            named.append(stems)
        rows = np.zeros((len(named), TERM_WORDS), dtype=np.int32)
        is_filled = np.arange(TERM_WORDS) < np.array([*map(len, named)])[:, None]
        rows[is_filled] = [*map(word_ids.__getitem__, chain.from_iterable(named))]
        systems = [name for name in SYSTEMS if name in self.systems]
        owners = [system_of(label, systems) for label in labels]
        codes = list(zip(labels, owners, strict=True))
        traits = [self._traits(label, system) for label, system in codes]
        relatives = [system.relatives(label) for label, system in codes]
        kinship = Kinship.of(
            labels,
            [system.kin_prefix(label) for label, system in codes],
            ending=[system.ending(label) for label, system in codes],
            **{level: [getattr(own, level) for own in relatives] for level in Relatives._fields},
        )
        return Lexicon(
            words=words,
            labels=labels,
            systems=systems,
            weights=weights.astype(np.float32),
            term_words=rows,
            term_labels=np.array([0, *(label_ids[label] for label, _ in terms)], dtype=np.int32),
            term_origins=np.array([0, *terms.values()], dtype=np.uint8),
            label_systems=np.array([systems.index(system.name) for system in owners], dtype=np.uint8),
            descriptions=descriptions,
            traits={name: np.array([own[name] for own in traits], dtype=np.uint8) for name in CODE_TRAITS},
            kinship=kinship,
        )

    def links(self, lexicon: Lexicon) -> sparse.csr_matrix:
        listed = listed_links(lexicon, word_synonyms(self.language.code), self.analyser.tokeniser)
        return catalog_links(lexicon).maximum(listed).tocsr()

    def processor(self) -> EvidenceProcessor:
        """Give a processor that knows the catalogue alone."""
        lexicon = self.lexicon(self.terms())
        support, frequency = (np.zeros(len(rows), dtype=np.int32) for rows in (lexicon.term_labels, lexicon.labels))
        memory = Memory(support, frequency, self.links(lexicon), Counts())
        processor = EvidenceProcessor(Knowledge(self.analyser, MatcherSettings(), lexicon, memory))
        processor.features = feature_names(processor.matcher, with_counts=False)
        return processor

    def _traits(self, label: str, system: CodeSystem) -> dict[str, int]:
        language, description = self.language, fold(self.catalog.describe(label, system.name))
        words = set(description.replace(",", " ").split())
        is_final = self.catalog.billable(label, system.name) is not False
        return {
            "final": is_final,
            "unspecified": bool(re.search(language.unspecified, description)),
            "other": bool(re.search(language.other, description)),
            "family_history": system.is_family_history(label),
            "padded": len(label) == system.encounter_at and not is_final,
            "length": min(system.length(label), _LONGEST_CODE),
            "side": next((number for number, side in enumerate(SIDES, 1) if words & language.cue(side)), 0),
            "reports": self._reports.get(label, 0).bit_length() if system.name == ICD10CM else 0,
        }


class _CachedCatalog(Catalog):
    """Indexing asks for a category's description several times, and each answer reads all of its children's."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._described = cache(super().describe)

    def describe(self, label: str, system: str) -> str:
        return self._described(label, system)


def _for_layout(usage: Usage) -> Usage:
    """The analyser takes only sections and statuses from the clinical reader, and those need no glosses."""
    return replace(usage, english={}, glossary={}, shorthand={}) if usage.english else usage


def _is_plain(origin: int) -> bool:
    return origin != 0 and not origin & _UNLISTED
