"""Build an evidence coder's processor from a catalogue and coded notes: terms, word links and counts."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from hf_icd.builtin.word_lists import abbreviated, listed_names, word_synonyms
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.features import Reading, feature_names
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.matcher import Matcher, Memory
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor, read
from hf_icd.runtime.models.evidence.spelling import Speller, catalog_links, listed_links, mention_links
from hf_icd.runtime.models.evidence.targets import targets_of
from hf_icd.runtime.models.evidence.terms import Source, Term, catalog_terms
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10PCS, system_of
from hf_icd.runtime.text.tokens import stems_of
from hf_icd.training.evidence_mining import PhraseMiner

FOLDS = 20
MAX_TRAINING_CHARACTERS = 6_000_000
_STRAY_SHARE = 0.02


def fit_processor(
    records: Sequence[Record],
    catalog: Catalog,
    systems: Sequence[str],
    language: str | None,
    base: EvidenceProcessor | None = None,
) -> EvidenceProcessor:
    """Learn from `records`, on top of what `base` knows. The result's `examples` hide from each note what it taught.

    With no records, the processor knows the catalogue alone.
    """
    catalog = _CachedCatalog(catalog.descriptions, terms=catalog.terms)
    terms = _catalog_terms(records, catalog, systems, language)
    teacher = _Teacher(records, terms, catalog, systems, language, _Legacy.of(base, systems))
    processor = EvidenceProcessor(teacher.lexicon, teacher.memory(), language, [])
    processor.features = feature_names(processor.matcher, with_counts=bool(records))
    teacher.count(processor.matcher)
    processor.unseen_by = teacher.unseen_by
    return processor


def affordable(records: Sequence[Record]) -> list[Record]:
    """Give the notes that counts and the ranker learn from: all, or a fixed sample that bounds the memory."""
    order = sorted(range(len(records)), key=lambda index: _digest(records[index]))
    used = np.cumsum([0, *(len(records[index]["text"]) for index in order)])
    return [records[index] for index in sorted(order[: np.searchsorted(used, MAX_TRAINING_CHARACTERS)])]


class _CachedCatalog(Catalog):
    """Indexing asks for a category's description several times, and each answer reads all of its children's."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._described = cache(super().describe)

    def describe(self, label: str, system: str) -> str:
        return self._described(label, system)


def _catalog_terms(
    records: Sequence[Record], catalog: Catalog, systems: Sequence[str], language: str | None
) -> dict[Term, int]:
    terms: dict[Term, int] = {}
    for system in systems:
        codes = [code for record in records for code in record["codes"] if system_of(code, systems) == system]
        # Coders who bill give final codes only, and so does a coder that has seen no notes.
        final_only = sum(catalog.billable(code, system) is False for code in codes) <= _STRAY_SHARE * len(codes)
        common = listed_names(catalog, system, "en", language)
        for term, source in catalog_terms(catalog, system, language, set(codes), common, final_only):
            terms[term] = (terms[term] | source.value) & ~Source.UNLISTED.value if term in terms else source.value
    return terms | abbreviated(terms, language)


@dataclass
class _Legacy:
    """What a model that is being fine-tuned had learned."""

    sources: dict[Term, int] = field(default_factory=dict)
    support: Counter[Term] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    counts: Counts = field(default_factory=Counts)

    @classmethod
    def of(cls, base: EvidenceProcessor | None, systems: Sequence[str]) -> "_Legacy":
        if base is None:
            return cls()
        lexicon, memory, legacy = base.lexicon, base.memory, cls(counts=base.memory.counts)
        is_wanted = np.where(lexicon.trait("procedure"), ICD10PCS in systems, tuple(systems) != (ICD10PCS,))
        is_name = (lexicon.term_sources & Source.SYNONYM.value > 0) | (memory.support > 0)
        for index in np.flatnonzero(is_name & is_wanted[lexicon.term_labels]):
            stems = tuple(lexicon.words[word] for word in lexicon.term_words[index] if word)
            term = lexicon.labels[lexicon.term_labels[index]], stems
            legacy.sources[term] = int(lexicon.term_sources[index])
            if memory.support[index]:
                legacy.support[term] = int(memory.support[index])
        legacy.codes.update({lexicon.labels[i]: int(memory.frequency[i]) for i in np.flatnonzero(memory.frequency)})
        return legacy


def _digest(record: Record) -> int:
    return zlib.crc32(record["text"].encode(errors="replace"))


def _fold(record: Record) -> int:
    """Folds go by text, so that a note's copy can't teach it either."""
    return _digest(record) % FOLDS


class _Teacher:
    """Gives the memory of all training notes, or of all but one fold."""

    def __init__(
        self,
        records: Sequence[Record],
        terms: dict[Term, int],
        catalog: Catalog,
        systems: Sequence[str],
        language: str | None,
        legacy: _Legacy,
    ) -> None:
        self.records, self.language, self.legacy = records, language, legacy
        self.counted = affordable(records)
        counted_folds = np.array([_fold(record) for record in self.counted], dtype=int)
        self.texts = {record["text"] for record in records}
        self.folds = np.array([_fold(record) for record in records], dtype=int)
        mentions = [_mentions(record, language) for record in records]
        miner = PhraseMiner(self.counted, language)
        self.taught = {}  # The fold that is left out, or -1 → the terms of the others.
        for fold in {-1, *self.folds.tolist()}:
            kept = np.flatnonzero(self.folds != fold)
            mined = miner.mine(np.flatnonzero(counted_folds != fold))
            self.taught[fold] = legacy.support + mined + Counter(term for index in kept for term in mentions[index])
        learned = dict.fromkeys(sorted(set().union(*self.taught.values())), 0) | legacy.sources
        terms = terms | {term: source for term, source in learned.items() if term not in terms}
        if not terms:
            raise IcdError("There is no term to match: give descriptions with --catalog, or notes with evidence spans.")
        self.term_ids = {term: index for index, term in enumerate(terms, 1)}
        synonyms = word_synonyms(language)
        words = [stem for word in synonyms for stem in stems_of(word, language)]
        self.lexicon = Lexicon.build(terms, catalog, systems, language, words)
        self.links = catalog_links(self.lexicon).maximum(listed_links(self.lexicon, synonyms, language))
        self.counts, self.fold_counts = Counts(), {-1: Counts()}
        self.speller: Speller

    def memory(self, fold: int = -1) -> Memory:
        support = np.zeros(len(self.lexicon.term_labels), dtype=np.int32)
        support[[self.term_ids[term] for term in self.taught[fold]]] = list(self.taught[fold].values())
        kept = (record for record, own in zip(self.records, self.folds, strict=True) if own != fold)
        codes = self.legacy.codes + Counter(code for record in kept for code in set(record["codes"]))
        frequency = np.array([codes.get(label, 0) for label in self.lexicon.labels], dtype=np.int32)
        links = self.links.maximum(mention_links(self.lexicon, np.flatnonzero(support))).tocsr()
        return Memory(support, frequency, links, self.counts.without(self.fold_counts[fold]))

    def count(self, matcher: Matcher) -> None:
        """Read every note with all that was learned, and put the counts in the matcher's memory."""
        self.speller = matcher.speller
        for fold in set(self.folds.tolist()):
            notes = [record for record in self.counted if _fold(record) == fold]
            self.fold_counts[fold] = Counts.total([_count(record, self.language, matcher) for record in notes])
        self.counts = matcher.memory.counts = Counts.total([self.legacy.counts, *self.fold_counts.values()])

    def unseen_by(self, records: Sequence[Record]) -> Iterator[tuple[Matcher, list[int]]]:
        folds = np.array([_fold(record) if record["text"] in self.texts else -1 for record in records])
        for fold in np.unique(folds).tolist():
            yield Matcher(self.lexicon, self.memory(fold), self.speller), np.flatnonzero(folds == fold).tolist()


def _mentions(record: Record, language: str | None) -> set[Term]:
    terms = set()
    for mention in record["evidence"]:
        spans = sorted((span["start"], span["end"]) for span in mention["spans"])
        stems = stems_of(" ".join(record["text"][start:end] for start, end in spans), language)
        if stems and mention["code"] in record["codes"]:
            terms.add((mention["code"], stems))
    return terms


def _count(record: Record, language: str | None, matcher: Matcher) -> Counts:
    keys, is_right = [np.zeros(0, dtype=np.uint64)], [np.zeros(0, dtype=bool)]
    for reading in read(record["text"], language, matcher):
        is_coded, is_evidence, _ = targets_of(reading, record).T
        places = 2 * reading.candidates.positions + reading.is_procedure[:, None]
        is_any_evidence = np.isin(2 * reading.candidates.anchors + reading.is_procedure, places[is_evidence])
        is_counted = ~reading.is_barred  # That a denied finding is not coded says nothing about its term.
        for group, outcome in zip(reading.keys, (is_coded, is_any_evidence), strict=True):
            keys += [column[is_counted] for column in group.values()]
            is_right += [outcome[is_counted]] * len(group)
        neighbour_keys, is_taken = _neighbours(reading, record, is_evidence)
        keys.append(neighbour_keys)
        is_right.append(is_taken)
    return Counts.of_note(np.concatenate(keys), np.concatenate(is_right))


def _neighbours(reading: Reading, record: Record, is_evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the keys of the words beside each right match, and whether its mention takes them in."""
    found, (words, keys) = reading.candidates, reading.neighbours
    starts = reading.passage.starts[words]
    is_told, is_taken = np.zeros(len(found), dtype=bool), np.zeros(words.shape, dtype=bool)
    for mention in record["evidence"]:
        is_code = found.labels == reading.lexicon.label_ids.get(mention["code"], -1)
        is_told |= is_code
        for span in mention["spans"]:
            is_taken |= is_code[:, None] & (span["start"] <= starts) & (starts < span["end"])
    is_kept = (is_evidence & is_told)[:, None] & (words != np.stack([found.first, found.last], axis=1))
    return keys[is_kept], is_taken[is_kept]
