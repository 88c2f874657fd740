"""Build an evidence coder's processor from a catalogue and coded notes: terms, word links and counts."""

import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from hf_icd.builtin.indexing import Indexer
from hf_icd.builtin.links import mention_links
from hf_icd.builtin.terms import Term
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.advice import Adviser
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.count_keys import PLACE_KEYS, Aspects
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.lexicon import Origin
from hf_icd.runtime.models.evidence.matcher import Matcher
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor, feature_names
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.spans import neighbours_of, spans_of
from hf_icd.runtime.models.evidence.storage import Knowledge
from hf_icd.runtime.models.evidence.targets import targets_of
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.text.packs import language_of
from hf_icd.runtime.text.tokens import Tokeniser
from hf_icd.training.evidence_mining import PhraseMiner

FOLDS = 20
MAX_TRAINING_CHARACTERS = 6_000_000


def fit_processor(
    records: Sequence[Record],
    catalog: Catalog,
    systems: Sequence[str],
    language: str | None,
    base: EvidenceProcessor | None = None,
    adviser: Adviser | None = None,
) -> EvidenceProcessor:
    """Learn from `records`, on top of what `base` knows. The result's `examples` hide from each note what it taught.

    With no records, the processor knows the catalogue alone.
    """
    pack = language_of(language)
    if base is not None:  # Its terms and counts are made of its own stems.
        pack = pack.stemming_like(base.analyser.language)
    teacher = _Teacher(records, Indexer(catalog, systems, pack), _Legacy.of(base, systems), adviser)
    processor = teacher.processor
    processor.features = feature_names(processor.matcher, bool(records), adviser is not None)
    teacher.count()
    processor.unseen_by = teacher.unseen_by
    return processor


def affordable(records: Sequence[Record]) -> list[Record]:
    """Give the notes that counts and the ranker learn from: all, or a fixed sample that bounds the memory."""
    order = sorted(range(len(records)), key=lambda index: _digest(records[index]))
    used = np.cumsum([0, *(len(records[index]["text"]) for index in order)])
    return [records[index] for index in sorted(order[: np.searchsorted(used, MAX_TRAINING_CHARACTERS)])]


@dataclass
class _Legacy:
    """What a model that is being fine-tuned had learned."""

    origins: dict[Term, int] = field(default_factory=dict)
    support: Counter[Term] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    counts: Counts = field(default_factory=Counts)

    @classmethod
    def of(cls, base: EvidenceProcessor | None, systems: Sequence[str]) -> "_Legacy":
        if base is None:
            return cls()
        lexicon, memory, legacy = base.lexicon, base.memory, cls(counts=base.memory.counts)
        is_wanted = np.isin(lexicon.systems, systems)[lexicon.label_systems]
        is_name = (lexicon.term_origins & Origin.SYNONYM.value > 0) | (memory.support > 0)
        for index in np.flatnonzero(is_name & is_wanted[lexicon.term_labels]):
            stems = tuple(lexicon.words[word] for word in lexicon.term_words[index] if word)
            term = lexicon.labels[lexicon.term_labels[index]], stems
            legacy.origins[term] = int(lexicon.term_origins[index])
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

    def __init__(self, records: Sequence[Record], indexer: Indexer, legacy: _Legacy, adviser: Adviser | None) -> None:
        self.records, self.legacy, analyser = records, legacy, indexer.analyser
        self.counted = affordable(records)
        counted_folds = np.array([_fold(record) for record in self.counted], dtype=int)
        self.texts = {record["text"] for record in records}
        self.folds = np.array([_fold(record) for record in records], dtype=int)
        mentions = [_mentions(record, analyser.tokeniser) for record in records]
        miner = PhraseMiner(self.counted, analyser)
        self.taught = {}  # The fold that is left out, or -1 → the terms of the others.
        for fold in {-1, *self.folds.tolist()}:
            kept = np.flatnonzero(self.folds != fold)
            mined = miner.mine(np.flatnonzero(counted_folds != fold))
            self.taught[fold] = legacy.support + mined + Counter(term for index in kept for term in mentions[index])
        learned = dict.fromkeys(sorted(set().union(*self.taught.values())), 0) | legacy.origins
        terms = indexer.terms([code for record in records for code in record["codes"]])
        terms |= {term: origin for term, origin in learned.items() if term not in terms}
        self.term_ids = {term: index for index, term in enumerate(terms, 1)}
        self.lexicon = indexer.lexicon(terms)
        self.links = indexer.links(self.lexicon)
        self.counts, self.fold_counts = Counts(), {-1: Counts()}
        self.processor = EvidenceProcessor(Knowledge(analyser, MatcherSettings(), self.lexicon, self.memory(), adviser))

    def memory(self, fold: int = -1) -> Memory:
        support = np.zeros(len(self.lexicon.term_labels), dtype=np.int32)
        support[[self.term_ids[term] for term in self.taught[fold]]] = list(self.taught[fold].values())
        kept = (record for record, own in zip(self.records, self.folds, strict=True) if own != fold)
        codes = self.legacy.codes + Counter(code for record in kept for code in set(record["codes"]))
        frequency = np.array([codes.get(label, 0) for label in self.lexicon.labels], dtype=np.int32)
        links = self.links.maximum(mention_links(self.lexicon, np.flatnonzero(support))).tocsr()
        return Memory(support, frequency, links, self.counts.without(self.fold_counts[fold]))

    def count(self) -> None:
        """Read every note with all that was learned, and put the counts in the processor's memory."""
        for fold in set(self.folds.tolist()):
            notes = [record for record in self.counted if _fold(record) == fold]
            self.fold_counts[fold] = Counts.total([_count(record, self.processor) for record in notes])
        self.counts = self.processor.memory.counts = Counts.total([self.legacy.counts, *self.fold_counts.values()])

    def unseen_by(self, records: Sequence[Record]) -> Iterator[tuple[Matcher, list[int]]]:
        folds = np.array([_fold(record) if record["text"] in self.texts else -1 for record in records])
        speller, settings = self.processor.matcher.speller, self.processor.settings
        for fold in np.unique(folds).tolist():
            yield Matcher(self.lexicon, self.memory(fold), speller, settings), np.flatnonzero(folds == fold).tolist()


def _mentions(record: Record, tokeniser: Tokeniser) -> set[Term]:
    terms = set()
    for mention in record["evidence"]:
        spans = sorted((span["start"], span["end"]) for span in mention["spans"])
        stems = tokeniser.stems(" ".join(record["text"][start:end] for start, end in spans))
        if stems and mention["code"] in record["codes"]:
            terms.add((mention["code"], stems))
    return terms


def _count(record: Record, processor: EvidenceProcessor) -> Counts:
    keys, is_right = [np.zeros(0, dtype=np.uint64)], [np.zeros(0, dtype=bool)]
    for matched in processor.match(record["text"]):
        found, aspects, objections = matched.candidates, Aspects(matched), objections_to(matched)
        is_coded, is_evidence, _ = targets_of(matched, record, spans_of(matched), objections).T
        is_any_evidence = np.isin(matched.lanes(found.anchors), matched.lanes(found.positions)[is_evidence])
        is_counted = objections == 0  # That a denied finding is not coded says nothing about its term.
        for table, outcome in ((aspects.code_keys, is_coded), (PLACE_KEYS, is_any_evidence)):
            keys += [column[is_counted] for column in aspects.keys(table).values()]
            is_right += [outcome[is_counted]] * len(table)
        neighbour_keys, is_taken = _neighbours(matched, record, is_evidence)
        keys.append(neighbour_keys)
        is_right.append(is_taken)
    return Counts.of_note(np.concatenate(keys), np.concatenate(is_right))


def _neighbours(matched: MatchedPassage, record: Record, is_evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the keys of the words beside each right match, and whether its mention takes them in."""
    edges, words, keys = neighbours_of(matched)
    starts = matched.passage.starts[words]
    is_told, is_taken = np.zeros(len(matched), dtype=bool), np.zeros(words.shape, dtype=bool)
    for mention in record["evidence"]:
        is_code = matched.candidates.labels == matched.lexicon.label_ids.get(mention["code"], -1)
        is_told |= is_code
        for span in mention["spans"]:
            is_taken |= is_code[:, None] & (span["start"] <= starts) & (starts < span["end"])
    is_kept = (is_evidence & is_told)[:, None] & (words != edges)
    return keys[is_kept], is_taken[is_kept]
