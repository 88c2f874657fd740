"""Pairs of conditions with a code of their own that the index doesn't link by "with": sepsis, COVID-19 and others."""

from collections.abc import Mapping
from typing import Any

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem


def apply_combinations(case: Case) -> None:
    """Each row of the table gives a condition `first` a new `code` if the patient has `second` too.

    `keeps` names those of the two that stay beside it. Without `code`, `first` is only left out. With
    `together`, one sentence must name both.
    """
    for row in case.book.tables["combinations"]:
        for first in case.believed(row["first"]):
            second = next((other for other in case.within(row["second"]) if _goes_with(first, other, row)), None)
            if second is None:
                continue
            reason, keeps = f"{row['reason']} (guideline {row['section']}).", row.get("keeps", "")
            if "code" not in row:
                first.drop(reason)
                continue
            label = row["code"].format(first.label[:3], *first.label[4:].ljust(4, "9"))
            if "first" in keeps:
                combined = case.derive(label, [first, second], "combination", reason)
            else:
                combined = case.replace(first, label, "combination", reason, [second])
            if combined not in (None, second) and "second" not in keeps:
                second.drop(reason)


def _goes_with(first: Problem, second: Problem, row: Mapping[str, Any]) -> bool:
    is_beside = second.places[0].statement is first.places[0].statement
    return second is not first and second.is_believed and (is_beside or not row.get("together"))


def complete_sepsis(case: Case) -> None:
    """Severe sepsis and septic shock are never coded without the sepsis itself."""
    severe = case.believed("R65.2")
    if severe and not case.believed("A02.1 A32.7 A40 A41 B37.7 O85 P36 T81.44"):
        case.derive(
            "A41.9", severe[:1], "sepsis", "Severe sepsis follows the code of its infection (guideline I.C.1.d.1.b)."
        )
