"""The metrics as `evaluate` modules. `predictions` and `references` have one list a note.

Example:
    >>> IcdMap().compute(predictions=[["I10", "R51"]], references=[["R51"]])
    {'map': 0.5}
    >>> evaluate.load(metric_folder("icd_map")).compute(predictions=[["I10", "R51"]], references=[["R51"]])
    {'map': 0.5}
"""

from pathlib import Path
from typing import Any, ClassVar

import datasets
import evaluate
import numpy as np

from hf_icd.metrics import classification, ranking, spans
from hf_icd.runtime.core.errors import IcdError, check_choice

_NAMES = ("icd_map", "icd_f1", "icd_at_k", "icd_auc", "icd_span_f1")
_CODES = datasets.List(datasets.Value("string"))
_NUMBERS = datasets.List(datasets.Value("float64"))
_SPANS = datasets.List(
    {"code": datasets.Value("string"), "start": datasets.Value("int64"), "end": datasets.Value("int64")}
)


def metric_folder(name: str) -> str:
    """Give the path that `evaluate.load` and `evaluate.combine` take for a metric, such as `icd_map` for `IcdMap`."""
    check_choice("metric", name, _NAMES)
    return str(Path(__file__).with_name(name))


class _IcdMetric(evaluate.Metric):
    """Every `_compute` takes `k`, since `evaluate.combine` gives each of its metrics the same arguments."""

    column: ClassVar[Any] = _CODES

    def _info(self) -> evaluate.MetricInfo:
        features = datasets.Features({"predictions": self.column, "references": self.column})
        return evaluate.MetricInfo(description=self.__doc__, citation="", features=features)

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Add several notes."""
        _check(predictions, references)
        super().add_batch(predictions=predictions, references=references, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Add one note. As for any `evaluate` metric, the arguments may be named `predictions` and `references`."""
        prediction, reference = kwargs.pop("predictions", prediction), kwargs.pop("references", reference)
        self.add_batch(predictions=[prediction], references=[reference], **kwargs)


class IcdMap(_IcdMetric):
    """Mean average precision of ranked codes, by CodiEsp's rules."""

    def _compute(self, predictions: Any, references: Any, k: int | None = None) -> dict[str, float]:
        return {"map": ranking.mean_average_precision(_upper(predictions), _upper(references))}


class IcdF1(_IcdMetric):
    """Micro and macro precision, recall and F1 of selected codes."""

    def _compute(self, predictions: Any, references: Any, k: int | None = None) -> dict[str, float]:
        predictions, references = _upper(predictions), _upper(references)
        return classification.micro(predictions, references) | classification.macro(predictions, references)


class IcdAtK(_IcdMetric):
    """Precision and recall of the first `k` ranked codes."""

    def _compute(self, predictions: Any, references: Any, k: int = 5) -> dict[str, float]:
        if k < 1:
            raise IcdError(f"k must be 1 or more, not {k}.")
        return ranking.at_k(_upper(predictions), _upper(references), k)


class IcdAuc(_IcdMetric):
    """Micro and macro ROC AUC of a score for each label, against multi-hot references."""

    column = _NUMBERS

    def _compute(self, predictions: Any, references: Any, k: int | None = None) -> dict[str, float]:
        predictions, references = list(predictions), list(references)
        if len({len(row) for row in predictions + references}) != 1:
            raise IcdError("AUC needs one score and one 0 or 1 for each label, in every note.")
        return classification.auc(np.array(predictions), np.array(references))


class IcdSpanF1(_IcdMetric):
    """CodiEsp's X metric, over records of `code`, `start` and `end`."""

    column = _SPANS

    def _compute(self, predictions: Any, references: Any, k: int | None = None) -> dict[str, float]:
        predicted, wanted = (
            [[span | {"code": span["code"].upper()} for span in note] for note in notes]
            for notes in (predictions, references)
        )
        return spans.span_scores(predicted, wanted)


def _upper(notes: Any) -> list[list[str]]:
    """Case is ignored, as by CodiEsp's scripts. Dots are not, since B02.0 and B020 are two codes."""
    return [[code.upper() for code in note] for note in notes]


def _check(predictions: Any, references: Any) -> None:
    """`evaluate` fails obscurely on no notes, and reads a bare string as a list of characters."""
    for name, notes in (("predictions", predictions), ("references", references)):
        if notes is None or not len(notes):
            raise IcdError(f"There are no {name}: give one list for each note.")
        if any(note is None or isinstance(note, str) for note in notes):
            raise IcdError(f"Each note's {name} must be a list: write [['I10']], not ['I10'].")
    if len(predictions) != len(references):
        raise IcdError(f"There are predictions for {len(predictions)} notes and references for {len(references)}.")
