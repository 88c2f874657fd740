"""Short texts whose codes are known by construction. They teach the networks the breadth of the catalogue."""

import random
from collections.abc import Iterator

from hf_icd.runtime.core.interface import INPATIENT, OUTPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.claim import apply_rules, live, open_case
from hf_icd.runtime.text.packs import word_list
from hf_icd.training.claim_networks import ClaimNote

_FRAMES = (
    *("{a}", "{a}.", "{a}.", "{a}, {b}.", "{a}. {b}.", "Diagnosis: {a}", "Assessment: {a}.", "Patient with {a}."),
    *("The patient has {a} and {b}.", "Impression:\n1. {a}\n2. {b}", "Known {a}.", "PMH: {a}, {b}.", "She has {a}."),
    *("HISTORY OF PRESENT ILLNESS\nHe has {a}.", "Admitted with {a}.", "{a}, improving.", "Discharge diagnosis: {a}."),
    *("{a}. Continue {drug}.", "{a}, on {drug}."),
)
_WEIGHT = 0.35


def generated_notes(book: Book, index_names: dict[str, list[str]], year: int, count: int) -> Iterator[ClaimNote]:
    """Set names into diagnostic statements. Their codes are what the rules make of everything that they name."""
    chance = random.Random(0)
    tabular = book.tabular(year)
    clinical = [name for names in word_list("en", "clinical_names").values() for name in names.split("; ")]
    indexed = [" ".join(reversed(name.split(" "))) for names in index_names.values() for name in names]
    titles = [tabular.describe(label) for label, reports in book.frequencies.items() if tabular.is_final(label)]
    drugs = [name for name, (_, status) in book.drugs.items() if status]
    for _ in range(count):
        pool = chance.choices((clinical, indexed, titles), (5, 3, 2))[0]
        frame = chance.choice(_FRAMES if pool is clinical else _FRAMES[:3])
        text = frame.format(a=chance.choice(pool), b=chance.choice(pool), drug=chance.choice(drugs))
        setting = chance.choice((INPATIENT, OUTPATIENT))
        case = open_case(book, text[0].upper() + text[1:], setting, year)
        for problem in live(case):
            problem.belief = 1.0
        codes = [problem.label for problem in apply_rules(case)[0]]
        yield ClaimNote(case.reading.text, setting, codes, _WEIGHT)
