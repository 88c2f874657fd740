"""Draw the case mix for the project's coded notes from a table of how often each code is reported.

    python dataset_scripts/draw_cases.py FREQUENCIES.tsv --series en --part 1 --notes 60

Each line of the output is an assignment for an author: an id, a split, a kind of note, a layout, and the codes that
suggest the case. Every third note is sealed. The series `en` and `es` are notes in those languages, and `op` is
English notes of procedures.
"""

import argparse
import csv
import json
import random
from collections.abc import Iterator
from pathlib import Path

# The kind of note, its setting, the column that its cases are drawn from, and its share of the notes.
KINDS = {
    "en": (
        ("discharge summary", "inpatient", "inpatient", 24),
        ("hospital progress note or admission history and physical", "inpatient", "inpatient", 8),
        ("emergency department note, patient sent home", "outpatient", "emergency", 19),
        ("operative or endoscopy report, day surgery", "outpatient", "ambulatory_surgery", 11),
        ("primary care office visit", "outpatient", "emergency", 17),
        ("specialist's office visit or consultation letter", "outpatient", "ambulatory_surgery", 18),
        ("imaging or pathology report with its indication", "outpatient", "emergency", 3),
    ),
    "es": (
        ("discharge summary, medical ward", "inpatient", "inpatient", 42),
        ("discharge summary, surgical or obstetric ward", "inpatient", "inpatient", 20),
        ("emergency department note, patient sent home", "outpatient", "emergency", 17),
        ("operative or endoscopy report", "inpatient", "ambulatory_surgery", 8),
        ("office or clinic visit", "outpatient", "emergency", 13),
    ),
    "op": (
        ("operative report", "inpatient", "ambulatory_surgery", 34),
        ("operative report", "inpatient", "inpatient", 26),
        ("endoscopy, catheterisation or bedside procedure note", "inpatient", "inpatient", 16),
        ("discharge summary of a stay with procedures", "inpatient", "inpatient", 24),
    ),
}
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


def draw(frequencies: Path, series: str, part: int, notes: int) -> Iterator[dict[str, object]]:
    """Yield the assignments of one author. The same part always gives the same ones."""
    with frequencies.open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if not row["code"].startswith(NEVER_THE_REASON)]
    codes = [row["code"] for row in rows]
    kinds = KINDS[series]
    weights = {column: [int(row[column]) ** FLATTENING for row in rows] for _, _, column, _ in kinds}
    chance = random.Random(part if series == "en" else f"{series}-{part}")
    for number in range(1, notes + 1):
        kind, setting, column, _ = chance.choices(kinds, [share for *_, share in kinds])[0]
        yield {
            "id": f"{series}-{part:02}-{number:02}",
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
    parser.add_argument("--series", choices=KINDS, default="en")
    parser.add_argument("--part", type=int, required=True)
    parser.add_argument("--notes", type=int, default=60)
    arguments = parser.parse_args()
    for case in draw(arguments.frequencies, arguments.series, arguments.part, arguments.notes):
        print(json.dumps(case))


if __name__ == "__main__":
    main()
