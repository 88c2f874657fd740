"""Texts whose codes are known by construction. They teach the networks the breadth of the catalogue.

A text's codes are what the rules make of the part that states its diagnoses.
"""

import math
import random
from collections.abc import Iterator
from itertools import accumulate

from hf_icd.data.catalogs.index_entries import INDEX
from hf_icd.data.catalogs.official_xml import entry_names
from hf_icd.data.catalogs.terminology import Terminology
from hf_icd.runtime.core.interface import INPATIENT, OUTPATIENT
from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.claim import apply_rules, live, open_case
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.packs import word_list
from hf_icd.training.claim_networks import ClaimNote

_STATEMENTS = (
    *("{a}", "{a}.", "{a}.", "{a}, {b}.", "{a}. {b}.", "Diagnosis: {a}", "Assessment: {a}.", "Patient with {a}."),
    *("The patient has {a} and {b}.", "Impression:\n1. {a}\n2. {b}", "Known {a}.", "PMH: {a}, {b}.", "She has {a}."),
    *("HISTORY OF PRESENT ILLNESS\nHe has {a}.", "Admitted with {a}.", "{a}, improving.", "Discharge diagnosis: {a}."),
    *("{a}. Continue {drug}.", "{a}, on {drug}.", "History of {a}.", "Presents with {a} and {b}."),
)
_ADMISSIONS = (
    "A patient with {chronic}, {chronic} and {chronic} was admitted with {problem}.",
    "Known {chronic} and {chronic}. Hospitalized for {problem}.",
    "Admitted for {problem}. Also has {chronic}.",
    "An adult with a history of {chronic} presents with {problem}.",
)
# The parts of an office note. Only its listed problems are coded.
_STORY = (
    "The patient has a history of {chronic} and {chronic}.",
    "The patient is here today about {problem}.",
    "There has been some {symptom} for a week, with {symptom} at times.",
    "Last year the patient was seen for {any}.",
    "Sleep and appetite are as usual, and work has been busy.",
)
_SECTIONS = (
    "REVIEW OF SYSTEMS\nReports {symptom}. Denies {symptom} and {symptom}.",
    "PAST MEDICAL HISTORY\n{chronic}\n{chronic}",
    "FAMILY HISTORY\nMother has {chronic}.",
    "SOCIAL HISTORY\nLives with a partner. Former smoker.",
    "PHYSICAL EXAMINATION\nAppears well. Mild {symptom} is noted.",
    "RESULTS\nImaging from last month showed {any}.",
)
_SUMMARY = "This is a patient with a history of {chronic} and {chronic}, who is seen today."
_REASONING = (
    "This is doing well, and we will continue the current treatment.",
    "A recent study showed {any}, which is unchanged.",
    "It has brought on some {symptom}.",
    "We talked about diet and activity, and all questions were answered.",
    "I have ordered blood work and will see the patient in a month.",
)
_HEADINGS = ("ASSESSMENT AND PLAN", "ASSESSMENT", "IMPRESSION", "Assessment/Plan:")
_MARKERS = ("", "", "{number}. ", "- ", "# ")
_STATEMENT_WEIGHT, _VISIT_WEIGHT = 0.35, 0.5


class NoteGenerator:
    def __init__(self, book: Book, terminology: Terminology, year: int) -> None:
        self._book, self._year, self._chance = book, year, random.Random(0)
        tabular, listed = book.tabular(year), word_list("en", "clinical_names")
        self._names = [(label, name) for label, names in listed.items() for name in names.split("; ")]
        entries = entry_names(INDEX, terminology.lists[INDEX])
        self._indexed = [" ".join(reversed(name.split())) for names in entries.values() for name in names]
        self._titles = [tabular.describe(label) for label in book.frequencies if tabular.is_final(label)]
        self._drugs = [name for name, (_, status) in book.drugs.items() if status]
        kinds = {"chronic": book.tables["chronic"], "symptom": "R00-R69", "any": "D-N", "problem": "A-N R S"}
        self._pools = {kind: self._by_frequency(codes) for kind, codes in kinds.items()}

    def statements(self, count: int) -> Iterator[ClaimNote]:
        chance, clinical = self._chance, [name for _, name in self._names]
        for _ in range(count):
            pool = chance.choices((clinical, self._indexed, self._titles), (5, 3, 2))[0]
            frame = chance.choice(_STATEMENTS if pool is clinical else _STATEMENTS[:3])
            text = _sentence(
                frame.format(a=chance.choice(pool), b=chance.choice(pool), drug=chance.choice(self._drugs))
            )
            setting = chance.choice((INPATIENT, OUTPATIENT))
            yield ClaimNote(text, setting, self._codes(text, setting), _STATEMENT_WEIGHT)

    def admissions(self, count: int) -> Iterator[ClaimNote]:
        """The reason for a stay comes first, wherever the sentence has it."""
        for _ in range(count):
            reason, frame = self["problem"], self._chance.choice(_ADMISSIONS)
            text = frame.replace("{problem}", reason).format_map(self)
            first = {code[:3] for code in self._codes(_sentence(reason), INPATIENT)}
            codes = sorted(self._codes(text, INPATIENT), key=lambda code: code[:3] not in first)
            yield ClaimNote(text, INPATIENT, codes, _STATEMENT_WEIGHT)

    def visits(self, count: int) -> Iterator[ClaimNote]:
        chance = self._chance
        for _ in range(count):
            problems = [self["problem"] for _ in range(chance.randint(1, 4))]
            story = " ".join(chance.sample(_STORY, 4)).replace("{problem}", problems[0]).format_map(self)
            parts = [f"HISTORY OF PRESENT ILLNESS\n{story}"]
            parts += [section.format_map(self) for section in _SECTIONS if chance.random() < 0.6]
            parts += [chance.choice(_HEADINGS), *[_SUMMARY.format_map(self)] * (chance.random() < 0.4)]
            marker = chance.choice(_MARKERS)
            for number, problem in enumerate(problems, 1):
                reasoning = " ".join(chance.sample(_REASONING, 2)).format_map(self)
                parts.append(f"{marker.format(number=number)}{_sentence(problem)}\n{reasoning}")
            codes = self._codes("\n".join(map(_sentence, problems)), OUTPATIENT)
            yield ClaimNote("\n\n".join(parts), OUTPATIENT, codes, _VISIT_WEIGHT)

    def __getitem__(self, kind: str) -> str:
        """Draw a name of some kind, so that a frame can be filled from this object."""
        names, weights = self._pools[kind]
        return self._chance.choices(names, cum_weights=weights)[0]

    def _by_frequency(self, codes: str) -> tuple[list[str], list[float]]:
        own = [(label, name) for label, name in self._names if within(label, codes)]
        weights = (math.sqrt(self._book.frequencies.get(label, 0)) for label, _ in own)
        return [name for _, name in own], list(accumulate(weights))

    def _codes(self, text: str, setting: str) -> list[str]:
        case = open_case(self._book, text, setting, self._year)
        for problem in live(case):
            problem.belief = 1.0
        return [problem.label for problem in sorted(apply_rules(case)[0], key=lambda own: own.places[0].start)]


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:]
