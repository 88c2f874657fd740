"""Codes that the patient's age or sex rules out, by the Medicare Code Editor."""

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.patient import ruled_out_by


def apply_edits(case: Case) -> None:
    for problem in case.problems:
        if not problem.is_dropped and (cause := ruled_out_by(case, problem.label)):
            problem.drop(f"The patient's {cause} rules this code out (Medicare Code Editor).")
