"""Accuracy and speed of trained models of one task, against the first. Run it on an idle machine.

    python benchmarks/compare_models.py MODEL MODEL ... [--test]

Speed is from text to codes through the pipeline, on dev notes that a model meets for the first time.
"""

import argparse
import time
from pathlib import Path
from typing import Any

from conv_accuracy import difference, measure

import hf_icd
from hf_icd.data.corpora.codiesp import read_split
from hf_icd.data.corpora.corpus import SYSTEM_TASKS
from hf_icd.paper.tables import markdown_table

TIMED_NOTES = 100


def notes_per_second(coder: Any) -> float:
    texts = [record["text"] for record in read_split("validation", "diagnosis", coder.model.config.language)]
    coder("fever")
    start = time.perf_counter()
    coder(texts[:TIMED_NOTES], batch_size=16)
    return TIMED_NOTES / (time.perf_counter() - start)


def main(folders: list[Path], with_test: bool) -> None:
    rows, first = [], None
    for folder in folders:
        coder = hf_icd.load_coder(folder)
        speed, task = notes_per_second(coder), SYSTEM_TASKS[tuple(coder.model.config.code_systems)]
        cells, precisions = measure(coder.model, task, "validation")
        first = first or (precisions, speed)
        test = measure(coder.model, task, "test")[0] if with_test else ["", ""]
        size = sum(path.stat().st_size for path in folder.iterdir())
        cost = [f"{speed / first[1]:.2f}×", f"{size / 1e6:.0f}"]
        rows.append([folder.name, *cells, difference(precisions, first[0]), *test, *cost])
    header = ["Model", "Dev MAP", "Dev F1", "Against the first", "Test MAP", "Test F1", "Speed", "MB"]
    print(markdown_table(header, rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--test", action="store_true", help="score the test split too")
    arguments = parser.parse_args()
    main(arguments.models, arguments.test)
