"""Build an evidence coder's processor from a catalogue and coded notes: terms, word links and counts."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from hf_icd.builtin.indexing import Indexer
from hf_icd.builtin.links import mention_links
from hf_icd.builtin.terms import Term
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.models.evidence.advice import Adviser
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.lexicon import Lexicon, Origin
from hf_icd.runtime.models.evidence.matcher import Matcher
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.processing import EvidenceProcessor, feature_names
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.storage import Knowledge
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.text.packs import language_of
from hf_icd.runtime.text.tokens import Tokeniser
from hf_icd.training.evidence_counting import RunningTotal, censored, count_source
from hf_icd.training.evidence_mining import SURE_NOTES, NotePhrases, PhraseMiner, PhraseReader
from hf_icd.training.identifiers import has_identifier, named_words
from hf_icd.training.sharing import shared

# Label → phrases, as they are written, that all but prove it → some notes that have each.
SureTerms = dict[str, dict[str, list[Record]]]
FOLDS = 20
MAX_TRAINING_CHARACTERS = 2_000_000
_ALL = -1  # In place of a fold that is left out.


def fit_processor(
    records: Sequence[Record],
    catalog: Catalog,
    systems: Sequence[str],
    language: str | None,
    base: EvidenceProcessor | None = None,
) -> EvidenceProcessor:
    """Learn from `records`, on top of what `base` knows. With no records, the processor knows the catalogue alone."""
    return Teacher(catalog, systems, language, base).teach(records)


def affordable(records: Sequence[Record], characters: int | None = None) -> list[Record]:
    """Give the notes that the ranker learns from: all, or a fixed sample of patients that bounds the memory."""
    order = sorted(range(len(records)), key=lambda index: _digest(records[index]))
    used = np.cumsum([0, *(len(records[index]["text"]) for index in order)])
    return [records[index] for index in sorted(order[: np.searchsorted(used, characters or MAX_TRAINING_CHARACTERS)])]


def source_of(record: Record) -> str:
    """Name whom a note is about, or else the note, so that its copies count as one."""
    return record.get("patient") or record["text"]


def count_labels(records: Sequence[Record], least: int = 1) -> Counter[str]:
    """Count each code's notes, if it has `least` sources."""
    sources = Counter(code for code, _ in {(code, source_of(own)) for own in records for code in own["codes"]})
    return Counter(code for record in records for code in set(record["codes"]) if sources[code] >= least)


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


class Teacher:
    """Teaches a processor from some notes, and then from more without reading most of the first again."""

    def __init__(
        self,
        catalog: Catalog,
        systems: Sequence[str],
        language: str | None,
        base: EvidenceProcessor | None = None,
        adviser: Adviser | None = None,
        min_notes: int = 1,
        workers: int = 1,
    ) -> None:
        pack = language_of(language)
        if base is not None:  # Its terms and counts are made of its own stems.
            pack = pack.stemming_like(base.analyser.language)
        self._indexer, self._legacy = Indexer(catalog, systems, pack), _Legacy.of(base, systems)
        self._adviser, self._least, self._workers = adviser, min_notes, workers
        self._records: list[Record] = []
        self._phrases: list[NotePhrases] = []
        self._sample: list[Record] = []
        self._rest = RunningTotal()  # Of the notes outside the sample, which are counted once.
        self.sure_terms: SureTerms = {}

    def teach(self, records: Sequence[Record]) -> EvidenceProcessor:
        """Learn from these notes too. The result's `examples` hide from each note of the sample what it taught."""
        self._records = [*self._records, *records]
        sampled = {source_of(record) for record in affordable(self._records)}
        uncounted = [*self._sample, *records]
        self._sample = [record for record in uncounted if source_of(record) in sampled]
        self.remember_hints(self._sample)

        indexer, codes = self._indexer, count_labels(self._records, self._least)
        terms = indexer.terms(list(codes.elements()))
        taught = self._learn_terms(PhraseReader(indexer.analyser, terms), records)
        learned = dict.fromkeys(sorted(set().union(*taught.values())), 0) | self._legacy.origins
        terms |= {term: origin for term, origin in learned.items() if term not in terms}
        lexicon, numbers = (
            indexer.lexicon(terms),
            {term: index for index, term in enumerate(terms, 1) if term in learned},
        )
        del terms
        memories = _Memories(self._records, lexicon, indexer, self._legacy, self._least)
        memories.support = {fold: {numbers[term]: notes for term, notes in own.items()} for fold, own in taught.items()}

        knowledge = Knowledge(indexer.analyser, MatcherSettings(), lexicon, memories.without(_ALL), self._adviser)
        processor = EvidenceProcessor(knowledge)
        processor.features = feature_names(processor.matcher, bool(self._records), self._adviser is not None)
        self._count(processor, memories, [record for record in uncounted if source_of(record) not in sampled])
        processor.unseen_by = partial(memories.matchers, processor)
        return processor

    def remember_hints(self, records: Sequence[Record]) -> None:
        """Apply the guidelines once to notes that will be read again and again."""
        if self._adviser is not None:
            known = self._adviser.remembered
            texts = list(dict.fromkeys(record["text"] for record in records if record["text"] not in known))
            hints = list(shared(self._adviser.hints, texts, self._workers, "Applying the guidelines"))
            self._adviser.remembered = known | dict(zip(texts, hints, strict=True))

    def _learn_terms(self, reader: PhraseReader, new: Sequence[Record]) -> dict[int, Counter[Term]]:
        """Give the fold that is left out → the terms of the others, each with its notes."""
        records, tokeniser = self._records, self._indexer.analyser.tokeniser
        self._phrases += shared(reader.read, new, self._workers, "Reading phrases")
        miner, folds = PhraseMiner(records, self._phrases), np.array([_fold(record) for record in records], dtype=int)
        mentioned: dict[Term, list[int]] = defaultdict(list)
        for index, record in enumerate(records):
            for term in _mentions(record, tokeniser):
                mentioned[term].append(index)
        holders: dict[int, int] = {}  # A phrase → a note that has it.
        wording = cache(lambda phrase: reader.wording(records[holders[phrase]]["text"], phrase))

        def is_common(notes: Sequence[int], least: int) -> bool:
            return len(notes) >= least and len({source_of(records[index]) for index in notes}) >= least

        taught, self.sure_terms = {}, defaultdict(dict)
        for fold in sorted({_ALL, *(_fold(record) for record in self._sample)}):
            found = {term: [index for index in notes if folds[index] != fold] for term, notes in mentioned.items()}
            taught[fold] = self._legacy.support + Counter(
                {t: len(n) for t, n in found.items() if is_common(n, self._least)}
            )
            for label, phrase, notes, is_sure in miner.mine(np.flatnonzero(folds != fold)):
                if is_common(notes.tolist(), max(self._least, 2)):
                    holders.setdefault(phrase, notes[0])
                    stems, written = wording(phrase)
                    taught[fold][label, stems] += len(notes)
                    if is_sure and fold == _ALL:
                        self.sure_terms[label][written] = [records[index] for index in notes[:SURE_NOTES]]
        return taught

    def _count(self, processor: EvidenceProcessor, memories: "_Memories", rest: Sequence[Record]) -> None:
        """Read every note with all that was learned. Only the sample is read with the guidelines, which are slow."""
        by_fold: dict[int, RunningTotal] = defaultdict(RunningTotal)
        for is_sample, records in ((True, self._sample), (False, rest)):
            groups: dict[str | int, list[Record]] = defaultdict(list)
            for number, record in enumerate(records):
                groups[source_of(record) if self._least > 1 else number].append(record)
            count = partial(count_source, processor=processor, with_hints=is_sample)
            counted = shared(count, list(groups.values()), self._workers, "Counting")
            for own, counts in zip(groups.values(), counted, strict=True):
                (by_fold[_fold(own[0])] if is_sample else self._rest).add(counts)
        memories.fold_counts = {fold: total.total() for fold, total in by_fold.items()}
        memories.counts = Counts.total([self._legacy.counts, self._rest.total(), *memories.fold_counts.values()])
        processor.memory.counts = censored(memories.counts, self._least)


class _Memories:
    """Gives the memory of all training notes, or of all but one fold."""

    def __init__(
        self, records: Sequence[Record], lexicon: Lexicon, indexer: Indexer, legacy: _Legacy, least: int
    ) -> None:
        self._records, self._lexicon, self._legacy, self._least = records, lexicon, legacy, least
        self._links, self._folds = indexer.links(lexicon), {record["text"]: _fold(record) for record in records}
        self.support: dict[int, dict[int, int]] = {}  # The fold that is left out → term → its notes.
        self.counts, self.fold_counts = Counts(), dict[int, Counts]()

    def without(self, fold: int) -> Memory:
        support, taught = np.zeros(len(self._lexicon.term_labels), dtype=np.int32), self.support[fold]
        support[list(taught)] = list(taught.values())
        kept = [record for record in self._records if self._folds[record["text"]] != fold]
        codes = self._legacy.codes + count_labels(kept, self._least)
        frequency = np.array([codes.get(label, 0) for label in self._lexicon.labels], dtype=np.int32)
        links = self._links.maximum(mention_links(self._lexicon, np.flatnonzero(support))).tocsr()
        counts = self.counts.without(self.fold_counts.get(fold, Counts()))
        return Memory(support, frequency, links, censored(counts, self._least))

    def matchers(self, processor: EvidenceProcessor, records: Sequence[Record]) -> Iterator[tuple[Matcher, list[int]]]:
        folds = np.array([self._folds.get(record["text"], _ALL) for record in records])
        speller, settings = processor.matcher.speller, processor.settings
        for fold in np.unique(folds).tolist():
            memory = self.without(fold if fold in self.support else _ALL)
            yield Matcher(self._lexicon, memory, speller, settings), np.flatnonzero(folds == fold).tolist()


def _digest(record: Record) -> int:
    return zlib.crc32(source_of(record).encode(errors="replace"))


def _fold(record: Record) -> int:
    """Neither a note's copy nor another note of its patient can teach it."""
    return _digest(record) % FOLDS


def _mentions(record: Record, tokeniser: Tokeniser) -> set[Term]:
    terms, named = set(), named_words(record["text"]) if record["evidence"] else set()
    for mention in record["evidence"]:
        spans = sorted((span["start"], span["end"]) for span in mention["spans"])
        phrase = " ".join(record["text"][start:end] for start, end in spans)
        stems = () if has_identifier(phrase, named) else tokeniser.stems(phrase)
        if stems and mention["code"] in record["codes"]:
            terms.add((mention["code"], stems))
    return terms
