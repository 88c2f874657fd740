"""Plots of the rerun of the paper."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from hf_icd.paper.tables import BLIND, PAPER_TOP_5, PAPER_TOP_50, TaskRuns


def draw_results(tasks: Sequence[TaskRuns], path: Path) -> None:
    """MAP of every system of tables 1 to 3: ours, the paper's, and the ranking that ignores the text."""
    figure = Figure(figsize=(11, 6.5), layout="constrained")
    for runs, column in zip(tasks, figure.subplots(2, len(tasks), height_ratios=[5, 8]).T, strict=True):
        top_5 = {system: figures[0] or 0.0 for system, figures in PAPER_TOP_5[runs.task].items()}
        for axes, depth, published in zip(column, (5, 50), (top_5, PAPER_TOP_50[runs.task]), strict=True):
            places = np.arange(len(published))
            axes.barh(
                places - 0.2, [runs.precisions(system, depth).mean() for system in published], 0.4, label="hf_icd"
            )
            axes.barh(places + 0.2, list(published.values()), 0.4, label="The paper", color="silver")
            axes.axvline(runs.precisions(BLIND, depth).mean(), color="black", linestyle="--", label=BLIND)
            axes.set(yticks=places, yticklabels=list(published), title=f"{runs.task.capitalize()} MAP, top {depth}")
            axes.locator_params(axis="x", nbins=5)
            axes.invert_yaxis()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)


def draw_frequencies(tasks: Sequence[TaskRuns], path: Path) -> None:
    """The paper's figure 1: how many training notes each code has."""
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    for runs, axes in zip(tasks, figure.subplots(1, len(tasks)), strict=True):
        axes.stairs(runs.code_counts, fill=True)
        title = f"{len(runs.code_counts):,} {runs.task} codes"
        axes.set(title=title, xlabel="Codes, commonest first", ylabel="Training notes")
    figure.savefig(path, dpi=90)
