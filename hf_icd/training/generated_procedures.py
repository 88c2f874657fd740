"""Short texts that name an operation. They teach its network the breadth of the tables, which no notes cover."""

import random
from collections.abc import Iterator

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.procedures.coding import find_procedures
from hf_icd.runtime.terminology.pcs_tables import PART
from hf_icd.runtime.text.packs import names_in
from hf_icd.training.claim_networks import ClaimNote

_DONE = (
    *("{a}", "{a}.", "Procedure: {a}.", "Procedure: {a}.", "Underwent {a}.", "{a} was performed.", "{a} and {b}."),
    *("PROCEDURES PERFORMED\n1. {a}\n2. {b}", "The patient had {a} today.", "Operation: {a}, {b}."),
    "PREOPERATIVE DIAGNOSIS\n{c}\n\nPROCEDURE PERFORMED\n{a}\n\nThere were no complications. The counts were correct.",
)
_WEIGHT = 0.25


def procedure_statements(book: Book, index: list[str], year: int, count: int) -> Iterator[ClaimNote]:
    """A text's codes are those of the operations in it, each read alone. A diagnosis has none."""
    chance, tables = random.Random(0), book.manual.tables(year)
    names = [name for own in names_in("en", "procedure_names").values() for name in own]
    conditions = [name for own in names_in("en", "clinical_names").values() for name in own if "status" not in name]
    composed = [
        f"{table['titles'][-1]} of {' '.join(reversed(title.split(', ')))}".lower()
        for name, table in tables.items()
        for title in {title: None for row in table["rows"] for title in row[PART].values()}
        if name[0] == "0"
    ]

    def codes(name: str) -> list[str]:
        return [own.label for own in find_procedures(Case(book.reader.read(name), book, book.tabular(year)), year)]

    for _ in range(count):
        pool, frame = chance.choices((names, index, composed), (6, 1, 2))[0], chance.choice(_DONE)
        first, second, condition = chance.choice(pool), chance.choice(names), chance.choice(conditions)
        text = frame.format(a=first, b=second, c=condition)
        yield ClaimNote(text, INPATIENT, codes(first) + codes(second) * ("{b}" in frame), _WEIGHT)
        yield ClaimNote(f"{condition}.", INPATIENT, [], _WEIGHT)
