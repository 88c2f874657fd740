"""Draw the case mix for the project's coded notes from a table of how often each code is reported.

    python dataset_scripts/draw_cases.py FREQUENCIES.tsv --part 1 --notes 60

Each line of the output is an assignment for an author: an id, a split, a kind of note, a layout, and the codes that
suggest the case. Every third note is sealed.
"""

import argparse
import csv
import json
import random
from collections.abc import Iterator
from pathlib import Path

# The kind of note, its setting, the column that its cases are drawn from, and its share of the notes.
KINDS = (
    ("discharge summary", "inpatient", "inpatient", 24),
    ("hospital progress note or admission history and physical", "inpatient", "inpatient", 8),
    ("emergency department note, patient sent home", "outpatient", "emergency", 19),
    ("operative or endoscopy report, day surgery", "outpatient", "ambulatory_surgery", 11),
    ("primary care office visit", "outpatient", "emergency", 17),
    ("specialist's office visit or consultation letter", "outpatient", "ambulatory_surgery", 18),
    ("imaging or pathology report with its indication", "outpatient", "emergency", 3),
)
LAYOUTS = (
    "upper-case headings on lines of their own, full sentences, as a scribe writes",
    "headings with colons that run into the text, as a transcribed dictation, few or no line breaks",
    "terse, many abbreviations, problems opened with #",
    "numbered problems, each followed by its plan",
    "flowing prose with no headings",
    "an electronic record's template, with lists, results and boilerplate instructions",
    "SOAP, with mixed-case headings",
    "each problem a short line of its own, followed by bullets of reasoning, tests, treatment and counselling",
)
NEVER_THE_REASON = ("V", "W", "X", "Y", "Z2", "Z3A", "Z37", "Z5", "Z6", "Z7", "Z8", "Z9", "B95", "B96", "B97", "R29.7")
FLATTENING = 0.7  # counts are raised to this power, so that the commonest codes do not fill the sample


def draw(frequencies: Path, part: int, notes: int) -> Iterator[dict[str, object]]:
    """Yield the assignments of one author. The same part always gives the same ones."""
    with frequencies.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if not row["code"].startswith(NEVER_THE_REASON)]
    codes = [row["code"] for row in rows]
    weights = {column: [int(row[column]) ** FLATTENING for row in rows] for _, _, column, _ in KINDS}
    chance = random.Random(part)
    for number in range(1, notes + 1):
        kind, setting, column, _ = chance.choices(KINDS, [share for *_, share in KINDS])[0]
        yield {
            "id": f"en-{part:02}-{number:02}",
            "split": "train" if number % 3 else "sealed",
            "setting": setting,
            "kind": kind,
            "layout": chance.choice(LAYOUTS),
            "suggestions": chance.choices(codes, weights[column], k=3),
        }


def main() -> None:
    """Print one author's assignments as JSON Lines."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("frequencies", type=Path)
    parser.add_argument("--part", type=int, required=True)
    parser.add_argument("--notes", type=int, default=60)
    arguments = parser.parse_args()
    for case in draw(arguments.frequencies, arguments.part, arguments.notes):
        print(json.dumps(case))


if __name__ == "__main__":
    main()
