"""The paper's tables beside ours, and a test of each of its claims."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hf_icd.metrics.bootstrap import interval
from hf_icd.metrics.classification import micro
from hf_icd.metrics.ranking import average_precisions

BLIND = "Commonest codes, text ignored"
EXPONENTS = (0.25, 0.5, 0.75)

# Moons and Moens (2020), on test. Tables 1 and 2: MAP, precision, recall and F1 of the top 5, or None for their nan.
PAPER_TOP_5: dict[str, dict[str, tuple[float | None, ...]]] = {
    "diagnosis": {
        "CAML": (0.011, 0.066, 0.029, 0.041),
        "CAML + Hier.": (0.015, 0.073, 0.032, 0.044),
        "MVC-RLDA + Hier.": (0.006, 0.040, 0.018, 0.024),
        "CAML + H1": (0.044, 0.124, 0.055, 0.076),
        "MVC-RLDA + Hier. + H1": (0.002, 0.013, 0.006, 0.008),
    },
    "procedure": {
        "CAML": (0.007, 0.015, 0.010, 0.012),
        "CAML + Hier.": (0.020, 0.046, 0.020, 0.028),
        "MVC-RLDA + Hier.": (None, None, 0.0, None),
        "CAML + H1": (0.017, 0.051, 0.034, 0.041),
        "MVC-RLDA + Hier. + H1": (None, None, 0.0, None),
    },
}
# Table 3: MAP of the top 50.
_TABLE_3_ROWS = ["CAML", *(f"CAML + H{number}" for number in range(1, 8))]
PAPER_TOP_50 = {
    "diagnosis": dict(zip(_TABLE_3_ROWS, (0.042, 0.075, 0.042, 0.050, 0.050, 0.053, 0.054, 0.047), strict=True)),
    "procedure": dict(zip(_TABLE_3_ROWS, (0.052, 0.060, 0.052, 0.052, 0.052, 0.058, 0.052, 0.052), strict=True)),
}


@dataclass
class TaskRuns:
    """Every system's ranking of each note of one task, and what was chosen on dev."""

    task: str
    golds: list[list[str]]
    rankings: dict[str, list[list[str]]]
    code_counts: list[int]
    hierarchy_weight: float
    exponent: float

    def top(self, system: str, depth: int) -> list[list[str]]:
        return [ranking[:depth] for ranking in self.rankings[system]]

    def precisions(self, system: str, depth: int) -> np.ndarray:
        return average_precisions(self.top(system, depth), self.golds)

    def gain(self, system: str, baseline: str, depth: int) -> str:
        """Word the paired difference in MAP. It is called a gain or a loss only if its interval leaves out 0."""
        ours, theirs = self.precisions(system, depth), self.precisions(baseline, depth)
        low, high = interval(ours, theirs)
        verdict = "gain" if low > 0 else "loss" if high < 0 else "no clear change"
        return f"{(ours - theirs).mean():+.3f} [{low:+.3f}, {high:+.3f}] {verdict}"


def with_exponent(exponent: float) -> str:
    return f"CAML + H1, distance exponent {exponent}"


def render(tasks: Sequence[TaskRuns], split: str) -> str:
    sections = [f"Ours are on the {split} split. The paper's figures, in brackets, are on test."]
    for number, runs in enumerate(tasks, start=1):
        title = f"### Table {number}: {runs.task} codes, top 5 (λ = {runs.hierarchy_weight}, chosen on dev)"
        sections += [title, markdown_table(["System", "MAP", "Precision", "Recall", "F1"], _top_5_rows(runs))]

    names = [runs.task.capitalize() for runs in tasks]
    rows = [
        [system, *(_beside(r.precisions(system, 50).mean(), PAPER_TOP_50[r.task].get(system)) for r in tasks)]
        for system in [*_TABLE_3_ROWS, *map(with_exponent, EXPONENTS), BLIND]
    ]
    sections += ["### Table 3: MAP of the heuristics, top 50", markdown_table(["System", *names], rows)]

    claims = [
        ("CAML", BLIND, 50),
        ("CAML + Hier.", "CAML", 5),
        ("CAML + Hier.", "MVC-RLDA + Hier.", 5),
        ("CAML + H1", "CAML", 5),
        *((system, "CAML", 50) for system in _TABLE_3_ROWS[1:]),
    ]
    rows = [[system, base, str(depth), *(r.gain(system, base, depth) for r in tasks)] for system, base, depth in claims]
    chosen = f"Distance exponent below 1 (the best on dev: {' and '.join(str(runs.exponent) for runs in tasks)})"
    for base in ("CAML + H1", "CAML"):
        rows.append([chosen, base, "50", *(runs.gain(with_exponent(runs.exponent), base, 50) for runs in tasks)])
    sections += [
        "### Differences in MAP, with 95% paired bootstrap intervals over notes",
        markdown_table(["System", "Against", "Top", *names], rows),
    ]
    return "\n\n".join(sections) + "\n"


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def _top_5_rows(runs: TaskRuns) -> Iterable[list[str]]:
    for system, published in [*PAPER_TOP_5[runs.task].items(), (BLIND, (None,) * 4)]:
        ours = [runs.precisions(system, 5).mean(), *micro(runs.top(system, 5), runs.golds).values()]
        yield [system, *map(_beside, ours, published)]


def _beside(ours: float, published: float | None) -> str:
    return f"{ours:.3f}" if published is None else f"{ours:.3f} ({published:.3f})"
