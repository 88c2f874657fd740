"""The featurise stage: from a passage's candidates to the arrays that the ranker takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.features import count_features, features_of
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.spans import spans_of


@dataclass
class EncodedPassage:
    """One row a candidate.

    Attributes:
        features: [candidates, features], in half precision to save memory in training.
        labels: indices into the lexicon's labels.
        groups: [candidates, GROUPS] the sets in which candidates compete, numbered from 0.
        places: [candidates, PLACES] its words, numbered from 0, with each code system apart.
        spans: [candidates, 2] character offsets in the note.
        objections: `Objection` flags.
        targets: [candidates, 3] in training; see `targets_of`.
    """

    features: np.ndarray
    labels: np.ndarray
    groups: np.ndarray
    places: np.ndarray
    spans: np.ndarray
    objections: np.ndarray
    is_literal: np.ndarray
    targets: np.ndarray | None = None


@dataclass
class EncodedNote:
    passages: list[EncodedPassage] = field(default_factory=list)

    def __len__(self) -> int:
        return sum(len(passage.labels) for passage in self.passages)


def featurise(matched: MatchedPassage, names: Sequence[str]) -> EncodedPassage:
    """Encode the candidates with the features of these names, in this order."""
    found, objections = matched.candidates, objections_to(matched)
    named = features_of(matched, objections)
    if not named.keys() >= set(names):
        named |= count_features(matched)
    if unknown := [name for name in names if name not in named]:
        raise IcdError(f"This model uses the feature {unknown[0]!r}, which this hf_icd lacks: upgrade hf_icd.")
    sentences = matched.lanes(matched.passage.sentence[found.anchors])
    return EncodedPassage(
        features=torch.from_numpy(np.array([named[name] for name in names], np.float32).T).half().numpy(),
        labels=found.labels,
        groups=np.stack([_numbered(group) for group in (*matched.lineage, sentences)], axis=1),
        places=_numbered(matched.lanes(np.stack([found.anchors, matched.first, matched.last], axis=1))),
        spans=spans_of(matched).astype(np.int32),
        objections=objections,
        is_literal=matched.is_literal,
    )


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1].reshape(values.shape).astype(np.int32)
