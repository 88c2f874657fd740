"""Measure the built-in coder on coded notes, and show what each of its steps adds.

    python benchmarks/claim_accuracy.py coded_notes/sealed/en-* [--steps]
    python benchmarks/claim_accuracy.py coded_notes/sealed/es-* --language es --task procedure
    python benchmarks/claim_accuracy.py visits.jsonl --without "Z79 Z68 V00-Y99"

A note is a JSON line with `text`, `setting` and `codes`, the principal diagnosis first. Only totals are printed, so
sealed notes stay unread.
"""

import argparse
import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import hf_icd
from hf_icd.metrics import bootstrap, classification
from hf_icd.runtime.guidelines.book import Book, unpack_book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import apply_rules, live, open_case
from hf_icd.runtime.guidelines.gathering import gather
from hf_icd.runtime.guidelines.patient import describe
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS, system_of
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT, STATUSES

YEAR = 2026  # Of the notes' codes.
SURE = 0.9
Note = dict[str, Any]


def read_notes(files: Sequence[Path], task: str = "diagnosis") -> list[Note]:
    """Keep the codes of one task. An outpatient's note has none for its procedures, so it can't measure them."""
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    rows = [row for row in rows if task != "procedure" or row["setting"] == "inpatient"]
    return [
        row | {"codes": [c for c in row["codes"] if system_of(c, TASK_SYSTEMS["all"]).task == task]} for row in rows
    ]


def without_codes(codes_of_notes: Sequence[Sequence[str]], without: str) -> list[list[str]]:
    return [[code for code in dict.fromkeys(codes) if not within(code, without)] for codes in codes_of_notes]


def scores(given: Sequence[Sequence[str]], notes: Sequence[Note], without: str) -> str:
    selected, golds = without_codes(given, without), without_codes([note["codes"] for note in notes], without)
    micro, (low, high) = (
        classification.micro(selected, golds),
        bootstrap.interval(classification.note_counts(selected, golds)),
    )
    f1, precision, recall = (micro[name] for name in ("f1", "precision", "recall"))
    return f"F1 {f1:.3f} ({low:.3f} to {high:.3f}), precision {precision:.3f}, recall {recall:.3f}"


def steps(book: Book) -> Iterator[tuple[str, Callable[[Note], list[str]]]]:
    """Give the coder as it would be if it stopped after each step, and returned all that it then holds."""

    def found(note: Note) -> Case:
        case = Case(book.reader.read(note["text"]), book, book.tabular(YEAR))
        describe(case, note["setting"])
        gather(case)
        return case

    def looked_up(note: Note, statuses: Sequence[str]) -> list[str]:
        case = found(note)
        places = (place for problem in case.problems for place in problem.places if place.status in statuses)
        return [case.final(place.match.label) or "" for place in places if place.match]

    def specified(note: Note) -> list[str]:
        return [problem.label for problem in found(note).problems if problem.status in (PRESENT, HISTORICAL)]

    def ruled(note: Note) -> list[str]:
        case = open_case(book, note["text"], note["setting"], YEAR)
        for problem in live(case):
            problem.belief = 1.0
        return [problem.label for problem in apply_rules(case)[0]]

    yield "Structure and look-up", lambda note: looked_up(note, STATUSES)
    yield "+ status", lambda note: looked_up(note, (PRESENT, HISTORICAL))
    yield "+ specify", specified
    yield "+ rules", ruled


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notes", type=Path, nargs="+")
    parser.add_argument("--language", default="en")
    parser.add_argument("--task", choices=("diagnosis", "procedure"), default="diagnosis")
    parser.add_argument("--without", default="", help="codes and ranges to leave out on both sides")
    parser.add_argument("--steps", action="store_true")
    arguments = parser.parse_args()
    notes = read_notes(arguments.notes, arguments.task)
    coder = hf_icd.load_coder(language=arguments.language, task=arguments.task, edition=YEAR)

    claims = [coder(note["text"], setting=note["setting"]) for note in notes]
    first = [
        [code["label"] for code in claim if code["sequence"] == 1] == note["codes"][:1]
        for claim, note in zip(claims, notes, strict=True)
    ]
    sure = [
        code["label"] in note["codes"]
        for claim, note in zip(claims, notes, strict=True)
        for code in claim
        if code["score"] >= SURE and not within(code["label"], arguments.without)
    ]
    runs = {"The coder": claims, "With the setting told from the note": coder([note["text"] for note in notes])}
    runs |= {"Mentions": coder([note["text"] for note in notes], setting="mentions")} if arguments.steps else {}
    print(f"{len(notes)} notes, {sum(len(note['codes']) for note in notes)} codes")
    for name, step in steps(unpack_book(coder.model.guidelines)) if arguments.steps else ():
        print(f"{name}: {scores([step(note) for note in notes], notes, arguments.without)}")
    for name, run in runs.items():
        print(f"{name}: {scores([[code['label'] for code in claim] for claim in run], notes, arguments.without)}")
    print(f"First code right: {sum(first) / len(notes):.3f}")
    print(f"Precision from {SURE}: {sum(sure) / max(len(sure), 1):.3f}, of {len(sure)} codes")


if __name__ == "__main__":
    main()
