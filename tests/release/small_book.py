"""Guidelines that are small enough to pin: the installed ones, cut down to the categories that some notes need."""

import csv
import json
from dataclasses import replace
from pathlib import Path

from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.runtime.guidelines.terms import TermSource

ROOT = Path(__file__).parents[2]
_BY_LABEL = ("descriptions", "excludes", "code_first", "code_also", "ages", "sexes", "frequencies", "optional", "links")


def claim_notes():
    """Give (text, setting): the statements of the tests, and some of the project's training notes."""
    with (ROOT / "tests/guidelines/statements.tsv").open(encoding="utf-8", newline="") as file:
        notes = [(row["text"].replace("\\n", "\n"), row["setting"]) for row in csv.DictReader(file, delimiter="\t")]
    files = sorted((ROOT / "coded_notes/train").glob("*.jsonl"))
    return notes + [(json.loads(file.read_text(encoding="utf-8").splitlines()[0])["text"], "auto") for file in files]


def small_book(language, labels):
    book = unpack_book(packed_guidelines(language))
    kept = {label[:3] for label in labels}
    for text, setting in claim_notes() if book.terms else ():
        kept |= {problem.label[:3] for problem in close_case(open_case(book, text, setting, 2026)).case.problems}

    def only(entries):
        return {label: value for label, value in entries.items() if label[:3] in kept}

    def is_kept(line):
        _, target, source = line.split("\t")
        return int(source[0]) < TermSource.SEE and target[:3] in kept

    terms = {stem: "\n".join(filter(is_kept, lines.split("\n"))) for stem, lines in book.terms.items()}
    return replace(
        book,
        **{name: only(getattr(book, name)) for name in _BY_LABEL},
        changes={year: only(changes) for year, changes in book.changes.items()},
        terms={stem: lines for stem, lines in terms.items() if lines},
        titles={key: label for key, label in book.titles.items() if label[:3] in kept and label[0] not in "STVWXY"},
    ).pack()
