"""A review as the page shows it."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from hf_icd.app.codebook import Codebook
from hf_icd.app.editions import Editions
from hf_icd.app.review import Review
from hf_icd.auditing.checks import INVALID
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.sequencing import may_lead
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.terminology.systems import ICD10CM

_OPENING = 50_000  # Characters. So much of a note is read for the patient's age and sex.
_ORDER = "order"


def view(review: Review, editions: Editions) -> dict[str, Any]:
    """Give a coded note with its codes in the order of a claim, and what the checks say of the accepted ones."""
    assert review.model is not None
    setting, day, threshold = review.setting, review.uploaded.day, review.model.threshold
    checks, codebook = editions.checks(setting, day), editions.codebook(setting, day)
    case = editions.case_of(review.text[:_OPENING], setting, day)
    shown = sorted(filter(review.is_shown, review.order), key=review.is_procedure)
    hidden = [code for code, own in review.suggestions.items() if own.is_left_out and code not in shown]
    codes = {code: _code_view(review, code, codebook) for code in shown + hidden}

    def mark(code: str, kind: str, reason: str) -> None:
        codes[code]["faults"].append({"kind": kind, "reason": reason})

    standing = [code for code in shown if codes[code]["verdict"] != "rejected"]
    suggested = {code for code in shown if codes[code]["is_suggested"]}
    for fault in checks.invalid(standing) + checks.conflicts(review.accepted, case, suggested):
        for code in filter(None, (fault.code, fault.other)):
            mark(code, fault.kind, fault.reason)
    for code, reason in _out_of_order(review, case) if case else ():
        mark(code, _ORDER, reason)
    is_told = case is not None and len(review.text) <= _OPENING
    return {
        "id": review.id,
        "text": review.text,
        "codes": [codes[code] for code in shown],
        "left_out": [codes[code] for code in hidden],
        "principal": review.principal,
        "is_claim": review.is_claim,
        "unbillable": [
            code for code in review.accepted if any(own["kind"] == INVALID for own in codes[code]["faults"])
        ],
        "has_notes": checks.has_notes,
        "has_file_codes": bool(review.uploaded.codes),
        "setting": checks.approach.setting,
        "read_as": case.setting if case and is_told else None,
        "edition": codebook.catalog.edition,
        "threshold": threshold,
        "cutoff": review.cutoff,
        "weaker": sorted(
            (own.score for own in review.suggestions.values() if own.score < threshold and not own.is_left_out),
            reverse=True,
        ),
        "can_undo": bool(review.history),
        "finished": review.finished_at is not None,
    }


def _code_view(review: Review, code: str, codebook: Codebook) -> dict[str, Any]:
    suggestion, decision = review.suggestions.get(code), review.decisions.get(code)
    assert review.model is not None
    return asdict(codebook.entry(code, review.system(code) or "")) | {
        "is_procedure": review.is_procedure(code),
        "score": suggestion and suggestion.score,
        "is_suggested": suggestion is not None and suggestion.score >= review.model.threshold,
        "reason": suggestion and suggestion.reason,
        "in_file": code in review.uploaded.codes,
        "verdict": decision and decision.verdict,
        "spans": review.spans(code),
        "faults": [],
    }


def _out_of_order(review: Review, case: Case) -> Iterator[tuple[str, str]]:
    """Only the "code first" notes that always bind are checked: the others say "if applicable"."""
    diagnoses = [code for code in review.accepted if review.system(code) == ICD10CM]
    if review.principal not in diagnoses:
        return
    if not review.undecided and not may_lead(case, Problem(review.principal, [])):
        yield review.principal, "This code is not listed first: put the diagnosis that it goes with above it."
    for index, code in enumerate(diagnoses):
        later = [other for other in diagnoses[index + 1 :] if case.tabular.says_code_first(code, other)]
        if later and within(code, case.book.tables["bound"]):
            yield code, f'A "code first" note puts {later[0]} before {code} (guideline I.A.13).'
