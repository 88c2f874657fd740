"""The evaluation report: one self-contained page of figures, with no note text."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hf_icd.export.pages import page_template
from hf_icd.metrics import breakdown
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import Chapter, CodeSystem
from hf_icd.runtime.terminology.systems import SYSTEMS, has_free_labels, system_of

_FREQUENCIES = {0: "None", 1: "1", 2: "2 to 4", 5: "5 to 19", 20: "20 to 99", 100: "100 or more"}  # by lower bound
_MISTAKES = 15


@dataclass
class Outcomes:
    """A model's answers beside the gold.

    Attributes:
        selected, golds: each note's codes.
        scores, hits: [pairs] the score of each (note, code) pair that has one, and whether it is in the gold.
    """

    selected: Sequence[Collection[str]]
    golds: Sequence[Collection[str]]
    scores: np.ndarray
    hits: np.ndarray


def render_report(
    metrics: Mapping[str, float],
    outcomes: Outcomes,
    systems: Sequence[str],
    catalog: Catalog,
    label_counts: Mapping[str, int] | None,
) -> str:
    """Give the page. `label_counts` is each code's number of training notes, if the model has them."""
    selected, golds = outcomes.selected, outcomes.golds
    chapters, frequencies = {}, {}
    if not has_free_labels(systems):
        by_chapter = breakdown.tally_by(lambda code: _chapter(code, system_of(code, systems)), selected, golds)
        chapters = {chapter.title: by_chapter[place, chapter] for place, chapter in sorted(by_chapter)}
    if label_counts:
        bounds = list(_FREQUENCIES)
        by_band = breakdown.tally_by(lambda code: bisect_right(bounds, label_counts.get(code, 0)) - 1, selected, golds)
        frequencies = {_FREQUENCIES[bounds[band]]: by_band[band] for band in sorted(by_band)}
    bins = breakdown.calibration_bins(outcomes.scores, outcomes.hits)
    return page_template("report.html.jinja").render(
        metrics=metrics,
        edition=catalog.edition,
        chapters=chapters,
        frequencies=frequencies,
        curve=breakdown.precision_recall_curve(outcomes.scores, outcomes.hits, sum(map(len, golds))),
        bins=bins,
        floor=breakdown.CALIBRATION_FLOOR,
        calibration_error=breakdown.calibration_error(bins),
        misses=breakdown.commonest_absent(golds, selected, _MISTAKES),
        false_alarms=breakdown.commonest_absent(selected, golds, _MISTAKES),
        describe=lambda code: catalog.describe(code, system_of(code, systems).name),
    )


def _chapter(code: str, system: CodeSystem) -> tuple[int, Chapter]:
    """Give a code's chapter, after a number that keeps each system's chapters together."""
    return list(SYSTEMS).index(system.name), system.chapter(code) or Chapter("", system.title)
