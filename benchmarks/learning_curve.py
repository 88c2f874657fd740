"""F1 on some test notes of the built-in coder, and of models that are trained on more and more notes.

    python benchmarks/learning_curve.py --train coded_notes/train/en-* --test coded_notes/sealed/en-* --sizes 40 100 680

Only totals are printed, so sealed notes stay unread.
"""

import argparse
import random
import tempfile
from pathlib import Path

from claim_accuracy import YEAR, read_notes

import hf_icd


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--train", type=Path, nargs="+", required=True)
    parser.add_argument("--test", type=Path, nargs="+", required=True)
    parser.add_argument("--sizes", type=int, nargs="+", required=True)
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
