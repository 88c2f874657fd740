"""Metrics of ranked codes. Each takes one ranking (best first) and one gold collection a note."""

from collections.abc import Collection, Sequence

import numpy as np

MAP_DEPTH = 1000  # The official scorer looks at this many codes a note.


def average_precision(ranking: Sequence[str], gold: Collection[str]) -> float:
    """A repeated code counts once, and a note without gold codes scores 0."""
    wanted = set(gold)
    unique = list(dict.fromkeys(ranking))[:MAP_DEPTH]
    ranks = [rank for rank, code in enumerate(unique, start=1) if code in wanted]
    return sum(hits / rank for hits, rank in enumerate(ranks, start=1)) / max(len(wanted), 1)


def average_precisions(rankings: Sequence[Sequence[str]], golds: Sequence[Collection[str]]) -> np.ndarray:
    return np.array([average_precision(ranking, gold) for ranking, gold in zip(rankings, golds, strict=True)])


def mean_average_precision(rankings: Sequence[Sequence[str]], golds: Sequence[Collection[str]]) -> float:
    return float(average_precisions(rankings, golds).mean()) if len(rankings) else 0.0


def at_k(rankings: Sequence[Sequence[str]], golds: Sequence[Collection[str]], k: int) -> dict[str, float]:
    """Precision at k is the mean over all notes, and recall at k over those with gold codes."""
    pairs = zip(rankings, golds, strict=True)
    hits = [len(set(list(dict.fromkeys(ranking))[:k]) & set(gold)) for ranking, gold in pairs]
    recalls = [found / len(set(gold)) for found, gold in zip(hits, golds, strict=True) if gold]
    return {
        f"precision_at_{k}": sum(hits) / (k * max(len(hits), 1)),
        f"recall_at_{k}": sum(recalls) / max(len(recalls), 1),
    }
