"""The evaluation report: one self-contained page of figures, with no note text."""

from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hf_icd.export.pages import page_template
from hf_icd.metrics import breakdown
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, PROCEDURE, Chapter, CodeSystem
from hf_icd.runtime.terminology.systems import SYSTEMS, has_free_labels, system_of

_FREQUENCIES = {0: "None", 1: "1", 2: "2 to 4", 5: "5 to 19", 20: "20 to 99", 100: "100 or more"}  # by lower bound
_MISTAKES = 15
_TITLES: dict[str | None, str] = {DIAGNOSIS: "Diagnoses", PROCEDURE: "Procedures"}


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


@dataclass
class Subject:
    """What was measured, as facts under their headings, and why the figures may mislead."""

    facts: Mapping[str, str] = field(default_factory=dict)
    caveats: Sequence[str] = ()


def render_report(
    metrics: Mapping[str, float],
    outcomes: Outcomes,
    systems: Sequence[str],
    catalog: Catalog,
    label_counts: Mapping[str, int] | None,
    *,
    subject: Subject | None = None,
    apart: Mapping[str, Outcomes] | None = None,
) -> str:
    """Give the page.

    `label_counts` is each code's number of training notes, if the model has them. `apart` has the outcomes of each of
    a model's systems that the gold has, whose metrics start with their task's name.
    """
    parts = []
    for system, own in (apart or {}).items():
        prefix = f"{SYSTEMS[system].task}_"
        figures = {name.removeprefix(prefix): value for name, value in metrics.items() if name.startswith(prefix)}
        parts.append(_part(_TITLES[SYSTEMS[system].task], figures, own, systems, catalog, label_counts))
    return page_template("report.html.jinja").render(
        metrics=metrics,
        subject=subject or Subject(),
        parts=parts or [_part(None, metrics, outcomes, systems, catalog, label_counts)],
        absent=[_TITLES[SYSTEMS[system].task].lower() for system in systems if apart and system not in apart],
        floor=breakdown.CALIBRATION_FLOOR,
        describe=lambda code: catalog.describe(code, system_of(code, systems).name),
    )


def _part(
    title: str | None,
    metrics: Mapping[str, float],
    outcomes: Outcomes,
    systems: Sequence[str],
    catalog: Catalog,
    label_counts: Mapping[str, int] | None,
) -> dict[str, Any]:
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
    return {
        "title": title,
        "metrics": metrics,
        "chapters": chapters,
        "frequencies": frequencies,
        "curve": breakdown.precision_recall_curve(outcomes.scores, outcomes.hits, sum(map(len, golds))),
        "bins": bins,
        "calibration_error": breakdown.calibration_error(bins),
        "misses": breakdown.commonest_absent(golds, selected, _MISTAKES),
        "false_alarms": breakdown.commonest_absent(selected, golds, _MISTAKES),
    }


def _chapter(code: str, system: CodeSystem) -> tuple[int, Chapter]:
    """Give a code's chapter, after a number that keeps each system's chapters together."""
    return list(SYSTEMS).index(system.name), system.chapter(code) or Chapter("", system.title)
