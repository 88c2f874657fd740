"""The evidence coder's processor: from text to candidates and their features, and to and from a checkpoint."""

import gzip
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from scipy import sparse

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Fetch, IcdProcessor, Record
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.features import Reading
from hf_icd.runtime.models.evidence.lexicon import Lexicon
from hf_icd.runtime.models.evidence.matcher import Matcher, Memory
from hf_icd.runtime.models.evidence.ranker import GROUPS, PLACES
from hf_icd.runtime.models.evidence.spelling import Speller
from hf_icd.runtime.models.evidence.targets import targets_of
from hf_icd.runtime.text.passage import read_passage
from hf_icd.runtime.text.tokens import passages_of

WORDS_FILE = "evidence_words.json.gz"
ARRAYS_FILE = "evidence_arrays.safetensors"


@dataclass
class EncodedPassage:
    """One row a candidate.

    Attributes:
        features: [candidates, features], in half precision to save memory in training.
        labels: indices into the lexicon's labels.
        groups: [candidates, groups] the sets in which candidates compete, numbered from 0. The first is the code.
        places: [candidates, 3] the anchor, the first word and the last, with each code system apart.
        spans: [candidates, 2] character offsets in the note.
        targets: [candidates, 3] in training; see `targets_of`.
    """

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    places: np.ndarray
    spans: np.ndarray
    is_barred: np.ndarray
    is_literal: np.ndarray
    targets: np.ndarray | None = None


@dataclass
class EncodedNote:
    passages: list[EncodedPassage] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(passage.labels) for passage in self.passages)


class EvidenceProcessor(IcdProcessor):
    """Holds the terms and what training taught about them.

    Attributes:
        features: the names of the features that the ranker takes, in order.
        unseen_by: gives, for some records, matchers that know nothing of them, each with the indices of its records.
            Training sets it. A ranker that met each note's own terms and counts would learn that they are always right.
    """

    def __init__(self, lexicon: Lexicon, memory: Memory, language: str | None, features: Sequence[str]) -> None:
        self.lexicon, self.memory, self.language, self.features = lexicon, memory, language, list(features)
        self.matcher = Matcher(lexicon, memory, Speller(lexicon, language))
        self.unseen_by: Callable[[Sequence[Record]], Iterator[tuple[Matcher, list[int]]]] | None = None

    def encode(self, text: str) -> EncodedNote:
        return EncodedNote([self._encode(reading) for reading in read(text, self.language, self.matcher)])

    def examples(self, records: Sequence[Record]) -> list[EncodedNote]:
        notes = [EncodedNote() for _ in records]
        batches = self.unseen_by(records) if self.unseen_by else [(self.matcher, list(range(len(records))))]
        for matcher, indices in batches:
            for index in indices:
                for reading in read(records[index]["text"], self.language, matcher):
                    targets = targets_of(reading, records[index])
                    notes[index].passages.append(replace(self._encode(reading), targets=targets))
        return notes

    def _encode(self, reading: Reading) -> EncodedPassage:
        named, found = reading.features(), reading.candidates
        if unknown := [name for name in self.features if name not in named]:
            raise IcdError(f"This model uses the feature {unknown[0]!r}, which this hf_icd lacks: upgrade hf_icd.")
        families = self.lexicon.families[found.labels].T
        sentences = 2 * reading.passage.sentence[found.anchors] + reading.is_procedure
        groups = [np.unique(values, return_inverse=True)[1] for values in (*families, sentences)]
        places = 2 * np.stack([found.anchors, found.first, found.last], axis=1) + reading.is_procedure[:, None]
        return EncodedPassage(
            features=torch.from_numpy(np.array([named[name] for name in self.features], np.float32).T).half().numpy(),
            labels=found.labels,
            groups=np.stack(groups, axis=1).astype(np.int32),
            places=np.unique(places, return_inverse=True)[1].reshape(places.shape).astype(np.int32),
            spans=reading.spans.astype(np.int32),
            is_barred=reading.is_barred,
            is_literal=reading.is_literal,
        )

    def collate(self, examples: Sequence[EncodedNote]) -> dict[str, Any]:
        """Join the candidates of all passages in one list, numbering their groups and places apart."""
        passages = [passage for note in examples for passage in note.passages] or [self._no_candidates()]
        batch = {
            "features": torch.cat([torch.from_numpy(passage.features) for passage in passages]).float(),
            "groups": _renumber([passage.groups for passage in passages], axis=0),
            "places": _renumber([passage.places for passage in passages], axis=None),
        }
        targets = [passage.targets for passage in passages if passage.targets is not None]
        return batch | ({"labels": torch.from_numpy(np.concatenate(targets)).float()} if targets else {})

    def _no_candidates(self) -> EncodedPassage:
        """Stand in for a training batch in which no note has a candidate."""
        widths = (len(self.features), 1, GROUPS, PLACES, 2, 1, 1, 3)
        return EncodedPassage(*(np.zeros((0, width), dtype=np.int32) for width in widths))

    def save(self, folder: Path) -> None:
        lexicon, memory = self.lexicon, self.memory
        words = json.dumps({"words": lexicon.words, "labels": lexicon.labels}).encode()
        (folder / WORDS_FILE).write_bytes(gzip.compress(words, compresslevel=5, mtime=0))
        arrays = {column.name: getattr(lexicon, column.name) for column in fields(lexicon)[2:]} | {
            "support": memory.support,
            "frequency": memory.frequency,
            "link_likeness": memory.links.data,
            "link_words": memory.links.indices,
            "link_rows": memory.links.indptr,
            "count_keys": memory.counts.keys,
            "count_tallies": memory.counts.tallies,
        }
        (folder / ARRAYS_FILE).write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))

    @classmethod
    def load(cls, config: Any, fetch: Fetch) -> "EvidenceProcessor | None":
        words_file, arrays_file = fetch(WORDS_FILE), fetch(ARRAYS_FILE)
        if words_file is None and arrays_file is None:
            return None
        if words_file is None or arrays_file is None:
            raise IcdError(f"This model lacks {ARRAYS_FILE if words_file else WORDS_FILE}: copy all of its files.")
        try:
            names, arrays = json.loads(gzip.decompress(words_file.read_bytes())), load_file(arrays_file)
        except (OSError, EOFError, ValueError, SafetensorError):
            raise IcdError(f"This model's {WORDS_FILE} or {ARRAYS_FILE} is damaged: copy it again.") from None
        lexicon = Lexicon(names["words"], names["labels"], *(arrays[column.name] for column in fields(Lexicon)[2:]))
        links = sparse.csr_matrix(
            (arrays["link_likeness"], arrays["link_words"], arrays["link_rows"]), shape=(len(lexicon.words),) * 2
        )
        counts = Counts(arrays["count_keys"], arrays["count_tallies"])
        memory = Memory(arrays["support"], arrays["frequency"], links, counts)
        return cls(lexicon, memory, config.language, config.features)


def read(text: str, language: str | None, matcher: Matcher) -> Iterator[Reading]:
    """Give a reading of each passage of a note that has a candidate."""
    for offset, part in passages_of(text):
        passage = read_passage(part, language)
        if any(stem[0].isalpha() for stem in passage.stems):
            reading = Reading(replace(passage, starts=passage.starts + offset, ends=passage.ends + offset), matcher)
            if len(reading.candidates):
                yield reading


def _renumber(parts: list[np.ndarray], axis: int | None) -> torch.Tensor:
    offsets = np.cumsum([part.max(axis=axis, initial=-1) + 1 for part in parts], axis=0)
    shifted = [part + offset for part, offset in zip(parts[1:], offsets, strict=False)]
    return torch.from_numpy(np.concatenate([parts[0], *shifted])).long()
