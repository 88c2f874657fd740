"""What is wrong with a set of codes whatever a coder makes of the note: invalid codes, and codes in conflict."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import date
from typing import Any

from hf_icd.runtime.core.interface import Span
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.excludes1 import find_conflicts
from hf_icd.runtime.guidelines.patient import describe, ruled_out_by
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.rules.exclusions import are_unrelated
from hf_icd.runtime.stages import approach_of
from hf_icd.runtime.terminology.editions import EditionLike, fiscal_year, to_edition
from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS, system_of

INVALID, CONFLICT = "invalid", "conflict"
_AGE_SIGNALS = ("age_years", "age_months", "age_days", "newborn_is_patient", "newborn")
_OLDEST = 120  # An upper limit past this age is none.


@dataclass(frozen=True)
class CodeFault:
    """`other` is the second code of an Excludes1 pair, and `spans` show where the note gives the age or the sex."""

    kind: str
    code: str
    reason: str
    other: str | None = None
    spans: tuple[Span, ...] = ()


class CodeChecks:
    """The checks of a model's codes in one edition. Without `setting` and `edition`, they are the model's own.

    A model that lists mentions and has no edition is held to its own catalogue.

    Example:
        >>> [fault.kind for fault in CodeChecks(load_coder().model).faults(["E11", "N40.0"], "A 70-year-old woman.")]
        ['invalid', 'conflict']
    """

    def __init__(self, model: Any, setting: str | None = None, edition: EditionLike | None = None) -> None:
        self.model, self.approach = model, approach_of(model, setting, edition)
        book, year = self.approach.book, self.approach.year
        self._tabular = book.tabular(year if year in book.years else book.years[-1]) if book else None
        self._diagnoses = self._tabular.catalog if self._tabular and year else model.catalog
        day = None if edition is None else to_edition(edition)
        self._is_nearest = isinstance(day, date) and fiscal_year(day) != year

    @property
    def has_notes(self) -> bool:
        """Whether the catalogue has Excludes1 notes to check."""
        return bool(self._diagnoses.excludes) and ICD10CM in self.model.config.code_systems

    def faults(self, labels: Sequence[str], text: str = "") -> list[CodeFault]:
        """List the invalid codes, then the conflicts of the others. `text` tells the patient's age and sex."""
        invalid = self.invalid(labels)
        refused = {fault.code for fault in invalid}
        return invalid + self.conflicts([label for label in labels if label not in refused], self.case_of(text))

    def invalid(self, labels: Sequence[str]) -> list[CodeFault]:
        reasons = ((label, self._why_invalid(label)) for label in dict.fromkeys(labels))
        return [CodeFault(INVALID, label, reason) for label, reason in reasons if reason]

    def case_of(self, text: str) -> Case | None:
        """Read a note and tell who its patient is, or give None for a model without the guidelines."""
        book = self.approach.book
        if book is None or self._tabular is None:
            return None
        case = Case(book.reader.read(text), book, self._tabular)
        describe(case, self.approach.setting)
        return case

    def conflicts(
        self, labels: Sequence[str], case: Case | None, documented: Set[str] | None = None
    ) -> list[CodeFault]:
        """Pairs that the coder itself takes as unrelated, such as those of different sides, are no conflict.

        Where it is known which codes the note has `documented`, that exception is only for those.
        """
        diagnoses = [label for label in dict.fromkeys(labels) if self.system(label) == ICD10CM]
        faults = [fault for label in diagnoses for fault in _against_patient(case, label)] if case else []
        for pair in find_conflicts(diagnoses, self._diagnoses):
            are_documented = documented is None or {pair.code, pair.excluded} <= documented
            if not (
                case and are_documented and are_unrelated(case, Problem(pair.code, []), Problem(pair.excluded, []))
            ):
                reason = (
                    f"An Excludes1 note at {pair.note_at} forbids {pair.code} together with {pair.excluded}, "
                    "unless the two are unrelated (guideline I.A.12.a)."
                )
                faults.append(CodeFault(CONFLICT, pair.code, reason, pair.excluded))
        return faults

    def system(self, label: str) -> str:
        return system_of(label, self.model.config.code_systems).name

    def _why_invalid(self, label: str) -> str | None:
        system, book, year = self.system(label), self.approach.book, self.approach.year
        if not SYSTEMS[system].has_tree or not self.model.catalog.descriptions.get(system):
            return None
        if book is None or year is None or not (system == ICD10CM or (system == ICD10PCS and book.procedures)):
            billable = self.model.catalog.billable(label, system)
            return None if billable else _refusal(billable, "this model's catalogue")
        years = book.years if system == ICD10CM else book.manual.years
        valid_in = [own for own in sorted({*years, year}) if self._is_billable(label, system, own)]
        if year in valid_in:
            return None
        catalog = self._diagnoses if system == ICD10CM else self.model.catalog
        edition = f"{SYSTEMS[system].title} FY{year}" + ", the nearest edition to the date" * self._is_nearest
        reason = _refusal(catalog.billable(label, system), edition)
        return reason + (f" It is valid in {' and '.join(f'FY{own}' for own in valid_in)}." if valid_in else "")

    def _is_billable(self, label: str, system: str, year: int) -> bool:
        book = self.approach.book
        assert book is not None
        if system == ICD10PCS:
            return book.manual.catalog_of(label, year) is not None
        return book.tabular(year).is_final(label)


def _refusal(billable: bool | None, source: str) -> str:
    if billable is False:
        return f"This code needs more characters to be billed in {source}."
    return f"There is no such code in {source}."


def _against_patient(case: Case, label: str) -> Iterator[CodeFault]:
    cause, patient = ruled_out_by(case, label), case.patient
    if cause is None:
        return
    if cause == "sex":
        names: Sequence[str] = (f"{patient.sex}", f"{patient.sex}_pronoun")
        said = (
            "male patients, and this patient is female"
            if patient.sex == "F"
            else "female patients, and this patient is male"
        )
    else:
        least, most = next(case.book.ages[code] for code in lineage(label) if code in case.book.ages)
        ages = (
            "in their first year" if not most else f"from age {least}" if most > _OLDEST else f"aged {least} to {most}"
        )
        names, said = _AGE_SIGNALS, f"patients {ages}, and this patient is {int(patient.age or 0) or 'under 1'}"
    places = [signal.place for name in names for signal in case.signals(name, ("present", "historical"))[:1]]
    spans = tuple(Span(start=place.start, end=place.end) for place in places[:1])
    yield CodeFault(CONFLICT, label, f"This code is for {said} (Medicare Code Editor).", spans=spans)
