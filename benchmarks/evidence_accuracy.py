"""Accuracy of a trained evidence coder on CodiEsp, under both `negation` settings, as Markdown tables.

    python benchmarks/evidence_accuracy.py MODEL|builtin [validation|test]

`hf-icd evaluate` gives the same MAP and F1 for the default setting. This adds recall on codes that training never
saw, the share of gold codes that have a candidate at all, and calibration.
"""

import sys
from functools import cache

import numpy as np

from hf_icd import load_coder
from hf_icd.data.corpora.codiesp import read_split
from hf_icd.data.corpora.corpus import SYSTEM_TASKS
from hf_icd.evaluation.measuring import measure
from hf_icd.evaluation.predictions import predict_notes, prepare_records
from hf_icd.metrics.breakdown import calibration_bins, calibration_error
from hf_icd.runtime.terminology.systems import system_of


def with_interval(metrics: dict[str, float], name: str) -> str:
    return f"{metrics[name]:.3f} ({metrics[f'{name}_low']:.3f}–{metrics[f'{name}_high']:.3f})"


def main(name: str, split: str = "validation") -> None:
    model = load_coder(None if name == "builtin" else name).model
    config, processor = model.config, model.processor
    config.setting = "mentions"
    systems = tuple(config.code_systems)
    records = list(read_split(split, SYSTEM_TASKS[systems], config.language))
    processor.encode = cache(processor.encode)
    seen = {processor.lexicon.labels[index] for index in np.flatnonzero(processor.memory.frequency)}
    returned = {}
    for config.negation in ("exclude", "learned"):
        metrics = measure(model, records)
        predictions = predict_notes(model, prepare_records(model, records))
        returned[config.negation] = {
            (n, code) for n, p in enumerate(predictions) for code in p.selected(config.threshold)
        }
        print(f"\n## {name}, {split}, negation={config.negation}, threshold {config.threshold:.3f}\n")
        print(
            "| Task | MAP | F1 | Precision | Recall | Has a candidate | Unseen pairs | Their recall | In the top 20 |"
        )
        print("|---" * 9 + "|")
        for system in systems:
            task = SYSTEM_TASKS[system,]
            own = {key.removeprefix(f"{task}_"): value for key, value in metrics.items() if key.startswith(task)}
            own = own or metrics
            outcomes = []  # For each gold pair: unseen, a candidate, selected, in the top 20.
            for prediction, record in zip(predictions, records, strict=True):
                ranking = [code for code in prediction.ranking(None) if system_of(code, systems).name == system]
                selected = prediction.selected(config.threshold)
                gold = [code for code in record["codes"] if system_of(code, systems).name == system]
                outcomes += [
                    (code not in seen, code in ranking, code in selected, code in ranking[:20]) for code in gold
                ]
            table = np.array(outcomes)
            unseen = table[table[:, 0]]
            print(
                f"| {task} | {with_interval(own, 'map')} | {with_interval(own, 'f1')} | {own['precision']:.3f} "
                f"| {own['recall']:.3f} | {table[:, 1].mean():.3f} | {len(unseen)} of {len(table)} "
                f"| {unseen[:, 2].mean():.3f} | {unseen[:, 3].mean():.3f} |"
            )
        if "x_f1" in metrics:
            print(f"\nX F1, one span a code: {with_interval(metrics, 'x_f1')}")
        scores = np.concatenate([prediction.scores for prediction in predictions])
        hits = np.concatenate([p.hits(record["codes"]) for p, record in zip(predictions, records, strict=True)])
        bins = calibration_bins(scores, hits)
        print(f"\nCalibration error {calibration_error(bins):.3f}. Mean score, share right and number of codes:\n")
        for one in bins:
            print("    " + "  ".join(f"{value:.3g}" if value < 1 else f"{value:.0f}" for value in one))
    denied = returned["learned"] - returned["exclude"]
    coded = sum(code in records[number]["codes"] for number, code in denied)
    print(f"\nOf the {len(denied)} codes that only negation=learned returns, the gold has {coded}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
