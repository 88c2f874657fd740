"""An operation of this stay is a procedure. It leaves no code of status until a later one (I.C.21.c.3)."""

from collections import defaultdict

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.guidelines.procedures.coding import code_procedures
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.statuses import PRESENT

_STATUSES = "Z89 Z90 Z93-Z98"
_LONE_STATEMENT = 3  # Sentences. So short a text may name an old operation by its bare name.


def drop_operated(case: Case) -> None:
    statuses = [own for own in case.within(_STATUSES) if not own.is_dropped and own.origin != "title"]
    statuses = [own for own in statuses if all(place.status == PRESENT for place in own.places)]
    if not (statuses and case.book.procedures):  # A book of version 1 has none.
        return
    is_stay = case.setting == INPATIENT and len(case.reading.statements) > _LONE_STATEMENT
    if not (is_stay or "procedure" in case.reading.sections):
        return
    procedures = code_procedures(Case(case.reading, case.book, case.tabular), case.book.manual.years[-1])
    done: dict[Statement, list[Place]] = defaultdict(list)
    for place in (place for own in procedures if own.is_believed for place in own.places):
        done[place.statement].append(place)

    def is_done_now(place: Place) -> bool:
        is_named = any(own.start < place.end and place.start < own.end for own in done[place.statement])
        return is_named and (is_stay or place.section == "procedure")

    for status in statuses:
        if is_done_now(status.places[0]):
            status.drop("This was done at this encounter, so it is a procedure and no status (guideline I.C.21.c.3).")
