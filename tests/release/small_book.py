"""Guidelines that are small enough to pin: the installed ones, cut down to the categories that some notes need."""

import json
from dataclasses import replace
from pathlib import Path

from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.runtime.guidelines.procedures.coding import code_procedures
from hf_icd.runtime.guidelines.terms import TermSource
from tests.guidelines.tables import rows_of

ROOT = Path(__file__).parents[2]
_BY_LABEL = ("descriptions", "excludes", "code_first", "code_also", "ages", "sexes", "frequencies", "optional", "links")


def claim_notes(language):
    """Give (text, setting): the statements of the tests, and some of the project's training notes."""
    notes = [(row["text"], row["setting"]) for row in rows_of("statements.tsv" if language == "en" else "spanish.tsv")]
    notes += [(row["text"], "inpatient") for row in rows_of("procedures.tsv") if row["language"] == language]
    patterns = ("en-*", "op-*") if language == "en" else ("es-*",)
    files = sorted(file for pattern in patterns for file in (ROOT / "coded_notes/train").glob(pattern))
    return notes + [(json.loads(file.read_text(encoding="utf-8").splitlines()[0])["text"], "auto") for file in files]


def small_book(language, labels):
    book = unpack_book(packed_guidelines(language))
    kept = {label[:3] for label in labels}
    said = set()
    for text, setting in claim_notes(language) if book.terms else ():
        case = close_case(open_case(book, text, setting, 2026)).case
        kept |= {problem.label[:3] for problem in case.problems}
        kept |= {problem.label[:3] for problem in code_procedures(Case(case.reading, book, case.tabular), 2026)}
        said |= {word.stem for statement in case.reading.statements for word in statement.words}

    def only(entries):
        return {label: value for label, value in entries.items() if label[:3] in kept}

    def is_kept(line):
        _, target, source = line.split("\t")
        return int(source[0]) < TermSource.SEE and target[:3] in kept

    terms = {stem: "\n".join(filter(is_kept, lines.split("\n"))) for stem, lines in book.terms.items()}
    manual = book.procedures and book.procedures | {"tables": {"2026": only(book.procedures["tables"]["2026"])}}
    cognates = book.usage["cognates"].items()
    cognates = {
        root: own for root, own in cognates if any(book.reader.stemming.stem(word) in said for word in own.split())
    }
    return replace(
        book,
        procedures=manual,
        usage=book.usage | {"cognates": cognates},
        **{name: only(getattr(book, name)) for name in _BY_LABEL},
        prepared={name: only(answers) for name, answers in book.prepared.items()},
        changes={year: only(changes) for year, changes in book.changes.items()},
        terms={stem: lines for stem, lines in terms.items() if lines},
        titles={key: label for key, label in book.titles.items() if label[:3] in kept and label[0] not in "STVWXY"},
    ).pack()
