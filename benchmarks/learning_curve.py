"""F1 on some test notes of the built-in coder, and of models that are trained on more and more notes.

    python benchmarks/learning_curve.py "coded_notes/train/en-*" "coded_notes/sealed/en-*" 40 100 680

Only totals are printed, so sealed notes stay unread.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path
from typing import Any

import hf_icd
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

YEAR = 2026  # Of the notes' codes.


def read_notes(pattern: str) -> list[dict[str, Any]]:
    files = sorted(Path(pattern).parent.glob(Path(pattern).name))
    rows = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    return [row | {"codes": list(filter(SYSTEMS[ICD10CM].labels.fullmatch, row["codes"]))} for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("sizes", type=int, nargs="+")
    arguments = parser.parse_args()
    train, test = read_notes(arguments.train), read_notes(arguments.test)
    random.Random(0).shuffle(train)
    print("| Training notes | F1 | The built-in coder's share |\n|---|---|---|")
    for size in (0, *arguments.sizes):
        with tempfile.TemporaryDirectory() as folder:
            model = hf_icd.train(train[:size], folder) if size else hf_icd.load_coder().model
            f1 = hf_icd.evaluate(model, test, edition=YEAR)["f1"]
        print(f"| {min(size, len(train))} | {f1:.3f} | {model.config.guideline_share:g} |", flush=True)


if __name__ == "__main__":
    main()
