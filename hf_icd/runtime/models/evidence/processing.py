"""The evidence coder's processor: it runs the analyse, match and featurise stages, and makes batches."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from hf_icd.runtime.core.errors import IcdWarning
from hf_icd.runtime.core.interface import Fetch, IcdProcessor, Record
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.encoding import EncodedNote, featurise
from hf_icd.runtime.models.evidence.features import count_features, features_of
from hf_icd.runtime.models.evidence.matcher import Matcher
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.ranker import GROUPS, PLACES, TARGETS
from hf_icd.runtime.models.evidence.spelling import Speller
from hf_icd.runtime.models.evidence.storage import Knowledge, read_knowledge, write_knowledge
from hf_icd.runtime.models.evidence.targets import targets_of
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.language import Language


class EvidenceProcessor(IcdProcessor):
    """Holds the terms and what training taught about them.

    Attributes:
        features: the names of the features that the ranker takes, in order.
        unseen_by: gives, for some records, matchers that know nothing of them, each with the indices of its records.
            Training sets it. A ranker that met each note's own terms and counts would learn that they are always right.
    """

    def __init__(self, knowledge: Knowledge, features: Sequence[str] = ()) -> None:
        self.analyser, self.settings, self.lexicon, self.memory, self.adviser = knowledge
        self.features = list(features)
        speller = Speller(self.lexicon, self.analyser, self.settings)
        self.matcher = Matcher(self.lexicon, self.memory, speller, self.settings)
        self.unseen_by: Callable[[Sequence[Record]], Iterator[tuple[Matcher, list[int]]]] | None = None

    def match(self, text: str, matcher: Matcher | None = None, with_hints: bool = True) -> Iterator[MatchedPassage]:
        """Give each passage of a note that has a candidate."""
        hints = self.adviser.hints(text) if self.adviser and with_hints else None
        return filter(len, ((matcher or self.matcher).match(own, hints) for own in self.analyser.analyse(text)))

    def encode(self, text: str) -> EncodedNote:
        return EncodedNote([featurise(matched, self.features) for matched in self.match(text)])

    def examples(self, records: Sequence[Record]) -> list[EncodedNote]:
        notes = [EncodedNote() for _ in records]
        batches = self.unseen_by(records) if self.unseen_by else [(self.matcher, list(range(len(records))))]
        for matcher, indices in batches:
            for index in indices:
                for matched in self.match(records[index]["text"], matcher):
                    encoded = featurise(matched, self.features)
                    encoded.targets = targets_of(matched, records[index], encoded.spans, encoded.objections)
                    notes[index].passages.append(encoded)
        return notes

    def collate(self, examples: Sequence[EncodedNote]) -> dict[str, Any]:
        """Join the candidates of all passages in one list, numbering their groups and places apart."""
        passages = [passage for note in examples for passage in note.passages]
        if not passages:  # No note of a training batch has a candidate.
            indices = {"groups": torch.zeros(0, len(GROUPS)).long(), "places": torch.zeros(0, len(PLACES)).long()}
            return indices | {"features": torch.zeros(0, len(self.features)), "labels": torch.zeros(0, len(TARGETS))}
        batch = {
            "features": torch.cat([torch.from_numpy(passage.features) for passage in passages]).float(),
            "groups": _renumber([passage.groups for passage in passages], axis=0),
            "places": _renumber([passage.places for passage in passages], axis=None),
        }
        targets = [passage.targets for passage in passages if passage.targets is not None]
        return batch | ({"labels": torch.from_numpy(np.concatenate(targets)).float()} if targets else {})

    def save(self, folder: Path) -> None:
        write_knowledge(Knowledge(self.analyser, self.settings, self.lexicon, self.memory, self.adviser), folder)

    @classmethod
    def load(cls, config: Any, fetch: Fetch) -> "EvidenceProcessor | None":
        knowledge = read_knowledge(config, fetch)
        if knowledge is None:
            return None
        if (own := knowledge.analyser.language.code) != (config.language or ""):
            message = f"This model reads notes in the language that it was trained in ({own}): train again for another."
            warnings.warn(message, IcdWarning, stacklevel=2)
        return cls(knowledge, config.features)


def feature_names(matcher: Matcher, with_counts: bool, with_hints: bool = False) -> list[str]:
    """List the features that a new model can use. One that has had no training notes has no use for the counts."""
    matched = matcher.match(Analyser(Language()).passage("word"), [] if with_hints else None)
    return [*features_of(matched, objections_to(matched)), *(count_features(matched) if with_counts else ())]


def _renumber(parts: list[np.ndarray], axis: int | None) -> torch.Tensor:
    offsets = np.cumsum([part.max(axis=axis, initial=-1) + 1 for part in parts], axis=0)
    shifted = [part + offset for part, offset in zip(parts[1:], offsets, strict=False)]
    return torch.from_numpy(np.concatenate([parts[0], *shifted])).long()
