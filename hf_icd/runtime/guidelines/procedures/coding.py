"""From a note to its procedures, each with a score."""

from collections.abc import Iterable

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import BELIEVED
from hf_icd.runtime.guidelines.procedures.composing import Composed, Composer
from hf_icd.runtime.guidelines.procedures.counting import count_grafts, count_hours, count_levels, count_stents
from hf_icd.runtime.guidelines.procedures.features import inputs_of
from hf_icd.runtime.guidelines.procedures.finding import Procedure, compositions
from hf_icd.runtime.guidelines.procedures.merging import is_listed, merge
from hf_icd.runtime.guidelines.procedures.naming import Naming
from hf_icd.runtime.guidelines.procedures.rules import convert_to_open, drop_mothers, drop_steps, reinforce_hernias
from hf_icd.runtime.terminology.pcs_tables import values_of

PROCEDURES = "procedures"  # The network.
RULES = (drop_mothers, reinforce_hernias, convert_to_open, count_stents, count_grafts, count_levels, count_hours)
_OPEN_SHARE = 0.85  # Of its lead over the threshold, a score keeps this for each axis that the note leaves open.
_OPERATIONS = "01"  # The sections whose codes come first.


def find_procedures(case: Case, year: int, passed_over: list[Composed] | None = None) -> list[Procedure]:
    """Enter the note's procedures into a case of their own, and give those that were done in this stay."""
    tables = case.book.manual.tables(year)

    def recode(procedure: Procedure, label: str, settled: Iterable[int]) -> None:
        if values_of(tables, label):
            procedure.label = label
            procedure.open = {place: axis for place, axis in procedure.open.items() if place not in settled}

    found = merge(case, compositions(Composer(Naming(case), year, passed_over)))
    done = [procedure for procedure in found if not procedure.is_dropped]
    for rule in RULES:
        rule(case, done, recode)
    distinct: dict[str, Procedure] = {}
    for procedure in done:
        if not procedure.is_dropped and values_of(tables, procedure.label):
            first = distinct.setdefault(procedure.label, procedure)
            first.places = list(dict.fromkeys(first.places + procedure.places))
    case.problems = [*distinct.values(), *(procedure for procedure in found if procedure.is_dropped)]
    return list(distinct.values())


def code_procedures(case: Case, year: int, passed_over: list[Composed] | None = None) -> list[Procedure]:
    """Give every procedure that the note names, with its score as its `belief`, the principal one first."""
    done = find_procedures(case, year, passed_over)
    every = [own for own in case.problems if isinstance(own, Procedure)]
    for procedure, score in zip(
        every, case.book.network(PROCEDURES).probabilities(inputs_of(case, every)), strict=True
    ):
        share = _OPEN_SHARE ** len(procedure.open)
        procedure.belief = BELIEVED + (score - BELIEVED) * share if score > BELIEVED else score * share
        if procedure.open and not procedure.reason:
            *others, last = dict.fromkeys(procedure.open.values())
            axes = f"{', '.join(others)} or the {last}" if others else last
            procedure.reason = f"The note doesn't give the {axes}, so the code has the usual one (PCS guideline A8)."
    drop_steps([own for own in done if own.is_believed], done)
    return sorted(
        every,
        key=lambda own: (own.label[0] not in _OPERATIONS, not is_listed(case, own.places[0]), own.places[0].start),
    )
