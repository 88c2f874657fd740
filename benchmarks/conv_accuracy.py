"""Accuracy of the convolutional models with the best recipe, and of the heuristics on them.

    python benchmarks/conv_accuracy.py RUNS [--test]

Models that RUNS lacks are trained there first, on CodiEsp's train split. Differences are paired, on dev.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

import hf_icd
from hf_icd.data.corpora.codiesp import read_split
from hf_icd.evaluation.measuring import main_metrics
from hf_icd.evaluation.predictions import predict_notes, prepare_records
from hf_icd.metrics.bootstrap import interval
from hf_icd.metrics.ranking import average_precisions
from hf_icd.paper.tables import markdown_table
from hf_icd.runtime.core.heuristics import HEURISTICS, Heuristic
from hf_icd.runtime.core.loading import load_model

HIERARCHY = {"hierarchical": True, "hierarchy_weight": 0.5}
VARIANTS: dict[str, dict[str, Any]] = {
    "caml": {"model": "caml"},
    "mvc-rlda": {"model": "mvc-rlda"},
    "caml-loss": {"model": "caml", "hierarchy_weight": 0.5},
    "caml-hier": {"model": "caml", **HIERARCHY},
    "mvc-rlda-hier": {"model": "mvc-rlda", **HIERARCHY},
}
RUNS = [(variant, task, "es") for variant in VARIANTS for task in ("diagnosis", "procedure")]
RUNS.insert(2, ("caml", "diagnosis", "en"))
RERANKINGS = HEURISTICS | {"H1, distance exponent 0.5": Heuristic(distance_exponent=0.5)}


def measure(model: Any, task: str, split: str, heuristic: Heuristic | None = None) -> tuple[list[str], np.ndarray]:
    """Give MAP and F1 as table cells, and each note's average precision."""
    records = list(read_split(split, task, model.config.language))
    predictions = predict_notes(model, prepare_records(model, records), heuristic)
    metrics = main_metrics(predictions, records, model.config.threshold)
    precisions = average_precisions([p.ranking() for p in predictions], [record["codes"] for record in records])
    return [f"{metrics[name]:.3f}" for name in ("map", "f1")], precisions


def difference(ours: np.ndarray, baseline: np.ndarray) -> str:
    low, high = interval(ours, baseline)
    return "" if ours is baseline else f"{(ours - baseline).mean():+.3f} [{low:+.3f}, {high:+.3f}]"


def main(runs: Path, with_test: bool) -> None:
    rows = []
    baselines: dict[tuple[str, str], np.ndarray] = {}
    reranked: dict[str, list[str]] = {name: [] for name in RERANKINGS}
    for variant, task, language in RUNS:
        folder = runs / f"codiesp-{variant}-{task}-{language}"
        if not (folder / "config.json").is_file():
            hf_icd.train("codiesp", folder, task=task, language=language, **VARIANTS[variant])
        model = load_model(folder)
        cells, precisions = measure(model, task, "validation")
        baseline = baselines.setdefault((task, language), precisions)
        test = measure(model, task, "test")[0] if with_test else ["", ""]
        rows.append([task, language, variant, *cells, difference(precisions, baseline), *test])
        for name, heuristic in RERANKINGS.items() if (variant, language) == ("caml", "es") else ():
            reranked[name].append(difference(measure(model, task, "validation", heuristic)[1], precisions))
    header = ["Task", "Text", "Model", "Dev MAP", "Dev F1", "MAP against CAML", "Test MAP", "Test F1"]
    print(markdown_table(header, sorted(rows, key=lambda row: (row[1] != "es", row[0]))), end="\n\n")
    print(markdown_table(["Heuristic", "Diagnosis", "Procedure"], [[name, *row] for name, row in reranked.items()]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("--test", action="store_true", help="score the test split too")
    arguments = parser.parse_args()
    main(arguments.runs, arguments.test)
