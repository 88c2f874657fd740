"""Comparing one note's billed codes with the coder's. The coder errs too, so a near miss is given the benefit."""

from collections.abc import Iterator, Sequence

from hf_icd.auditing.checks import CodeChecks, CodeFault
from hf_icd.auditing.findings import LESS_SPECIFIC, MISSED, UNSUPPORTED, AuditFinding
from hf_icd.auditing.suggestions import NOTICED, Suggestions
from hf_icd.auditing.wording import Wording, says_less
from hf_icd.runtime.core.interface import CodeResult, Evidence
from hf_icd.runtime.guidelines.problems import BELIEVED
from hf_icd.runtime.guidelines.sequencing import PRINCIPAL, SUPPLEMENTARY
from hf_icd.runtime.terminology.references import within

_REPORTED = 0.7  # From this score, a code that was not billed is missed, or takes the place of a billed one.
_CERTAIN = 0.9  # From this, a code refutes its sibling even if the note has the sibling's words too.
_WORDED = 0.6  # A billed code with this share of its words in the note is left alone.
_CAUSES, _HARMS = "V-Y", "S-Y"
_CIRCUMSTANCES = "T36-T50 V-Z"  # Notes tell these in everyday words, which the coder often misses.
_ROLE_FORCE = {PRINCIPAL: 2.0, SUPPLEMENTARY: 0.4}


class Comparison:
    """`results` are the coder's for the note, and `threshold` is on their scale."""

    def __init__(
        self,
        checks: CodeChecks,
        text: str,
        billed: Sequence[str],
        results: Sequence[CodeResult],
        threshold: float | None = None,
    ) -> None:
        self._checks, self._text, self._billed = checks, text, dict.fromkeys(billed)
        self._coder = coder = Suggestions(results, checks.model.config)
        self._reported = _REPORTED if threshold is None else coder.scaled(threshold)
        least = min(BELIEVED, self._reported)
        self._unbilled = dict.fromkeys(own for own in coder.labels if coder.score(own) >= least and own not in billed)
        self._case = case = checks.case_of(text)
        self._wording = Wording(case) if case and case.book.terms else None
        self._accounted: set[str] = set()  # The coder's codes that a billed one stands for.

    def findings(self) -> list[AuditFinding]:
        """List the findings, the weightiest first."""
        coder, invalid = self._coder, self._checks.invalid(list(self._billed))
        refused = {fault.code for fault in invalid}
        valid = [label for label in self._billed if label not in refused]
        documented = {label for label in valid if coder.score(label) >= NOTICED}
        found = [
            *map(self._invalid, invalid),
            *map(self._conflict, self._checks.conflicts(valid, self._case, documented)),
        ]
        # The coder leaves such a code out for the same conflict, which would then be told twice.
        told = {own.code for own in found if coder.evidence(own.code) and not coder.is_denied(own.code)}
        doubts = [self._doubt(label) for label in valid if coder.score(label) < BELIEVED and label not in told]
        return sorted([*found, *filter(None, doubts), *self._missed()], key=lambda finding: -finding.weight)

    def _invalid(self, fault: CodeFault) -> AuditFinding:
        if (better := self._rival(fault.code)) is None:
            return AuditFinding(fault.kind, fault.code, fault.reason, self._coder.evidence(fault.code))
        self._accounted.add(better)
        reason = f"{fault.reason} The note supports {better}."
        return AuditFinding(fault.kind, fault.code, reason, self._coder.evidence(better), better)

    def _conflict(self, fault: CodeFault) -> AuditFinding:
        """Of a pair, the finding is on the code that the note supports less."""
        if fault.other is None:
            said = [Evidence(**span, text=self._text[span["start"] : span["end"]]) for span in fault.spans]
            return AuditFinding(fault.kind, fault.code, fault.reason, said)
        weaker, stronger = sorted((fault.code, fault.other), key=self._coder.score)
        return AuditFinding(fault.kind, weaker, fault.reason, self._coder.evidence(stronger), stronger)

    def _doubt(self, label: str) -> AuditFinding | None:
        """Judge a billed code that the coder would not put on the claim."""
        coder = self._coder
        if better := next((other for other in self._unbilled if self._says_more(other, label)), None):
            self._accounted.add(better)
            reason = _joined(f"The note supports the more specific {better}.", coder.reason(better))
            finding = AuditFinding(LESS_SPECIFIC, label, reason, coder.evidence(better), better, coder.score(better))
            return finding if coder.score(better) >= self._reported else None
        if rival := self._rival(label):
            if self._refutes(rival, label):
                reason = f"The note supports {rival}, and not this code."
                return AuditFinding(UNSUPPORTED, label, reason, coder.evidence(rival), rival, coder.score(rival))
            if not coder.is_denied(label):
                self._accounted.add(rival)
                return None
        is_circumstance = self._is_within(label, _CIRCUMSTANCES)
        force = 0.4 if is_circumstance else 0.9
        if coder.is_denied(label):
            why = None if is_circumstance else coder.reason(label)
            reason = why or "The note names this, but not as something that the patient has."
            return AuditFinding(UNSUPPORTED, label, reason, coder.evidence(label), force=force)
        if coder.is_overruled(label) and not is_circumstance:
            return AuditFinding(UNSUPPORTED, label, coder.reason(label) or "", coder.evidence(label), force=0.6)
        if self._is_plausible(label):
            return None
        return AuditFinding(UNSUPPORTED, label, "Nothing was found in the note to support this code.", force=force)

    def _says_more(self, other: str, label: str) -> bool:
        """Tell whether one of the coder's codes says all that a billed one does, and more."""
        coder = self._coder
        if self._case is None or not (coder.is_diagnosis(label) and coder.is_diagnosis(other)):
            return False
        tabular = self._case.tabular
        if other[:3] == label[:3]:
            return says_less(tabular, label, other)
        # A rule gives one reason to a combination code and to the code that it replaces.
        why = coder.reason(label) if coder.is_overruled(label) and not coder.is_denied(label) else None
        if why and (why == coder.reason(other) or f"so {other} is coded" in why):
            return True
        is_vaguer = (
            label[0] == other[0] and tabular.is_vague(label) and bool(tabular.needed(other) - tabular.meaning(label))
        )
        return is_vaguer and frozenset() < tabular.needed(label) <= tabular.meaning(other)

    def _rival(self, label: str) -> str | None:
        return next((other for other in self._coder.siblings(label) if other in self._unbilled), None)

    def _refutes(self, rival: str, label: str) -> bool:
        score = self._coder.score(rival)
        if score < self._reported or self._coder.score(label) >= NOTICED:
            return False
        if self._wording is None or not self._coder.is_diagnosis(label):
            return score >= _CERTAIN
        # The coder may have overlooked a detail, but is seldom sure of the wrong one.
        contradicts = score >= _CERTAIN and not says_less(self._wording.tabular, rival, label)
        return contradicts or not self._wording.tells_apart(label, rival, by_default=score < _CERTAIN)

    def _is_plausible(self, label: str) -> bool:
        coder, wording = self._coder, self._wording
        siblings = coder.siblings(label)
        if any(coder.score(own) >= NOTICED for own in (label, *siblings) if own == label or own not in self._billed):
            return True
        if wording is None or not coder.is_diagnosis(label):
            return False
        if coder.evidence(label) and not coder.is_denied(label):
            return True
        if within(label, _CAUSES):
            return any(self._is_within(own, _HARMS) and coder.score(own) >= NOTICED for own in coder.labels)
        is_apart = all(wording.tells_apart(label, own, by_default=True) for own in siblings if own in self._billed)
        return is_apart and wording.share(label) >= _WORDED

    def _missed(self) -> Iterator[AuditFinding]:
        coder = self._coder
        for label in self._unbilled:
            if coder.score(label) >= self._reported and label not in self._accounted:
                reason = _joined("The note documents this, and it was not billed.", coder.reason(label))
                force = coder.score(label) * _ROLE_FORCE.get(coder.role(label), 1.0)
                yield AuditFinding(MISSED, label, reason, coder.evidence(label), force=force)

    def _is_within(self, label: str, spans: str) -> bool:
        return self._coder.is_diagnosis(label) and within(label, spans)


def _joined(sentence: str, more: str | None) -> str:
    return f"{sentence} {more}" if more else sentence
