"""Auditing one chunk."""

from dataclasses import dataclass
from typing import ClassVar

from hf_icd.auditing.checks import CodeChecks
from hf_icd.auditing.comparing import Comparison
from hf_icd.auditing.findings import AuditedNote
from hf_icd.auditing.formats import AUDIT_FORMATS
from hf_icd.bulk.job import Job
from hf_icd.data.notes.encounters import split_evidence
from hf_icd.data.notes.note import Note
from hf_icd.export.coded_note import Format
from hf_icd.runtime.core.interface import CodeResult
from hf_icd.runtime.stages import catalog_for, describe
from hf_icd.runtime.terminology.editions import EditionLike


@dataclass
class AuditJob(Job):
    """Its `coder` returns all that the comparison needs to see. The other fields are the run's flags."""

    setting: str | None = None
    edition: EditionLike | None = None
    threshold: float | None = None
    totals: ClassVar[str] = "Audited: %s. Not audited: %s."

    def spelling(self) -> Format:
        return AUDIT_FORMATS[self.format]

    def result(self, note: Note, codes: list[CodeResult]) -> AuditedNote:
        checks = CodeChecks(self.coder.model, note.setting or self.setting, note.day or self.edition)
        billed = list(dict.fromkeys(note.codes))
        findings = Comparison(checks, note.text, billed, codes, self.threshold).findings()
        for finding in findings if note.parts else ():
            finding.evidence = split_evidence(finding.evidence, note.text, note.parts)
        named = {label for finding in findings for label in (finding.code, finding.other) if label}
        descriptions = {label: _description(checks, label) for label in named}
        return AuditedNote(note.id, note.text, note.parts, billed, findings, descriptions)


def _description(checks: CodeChecks, label: str) -> str:
    """A code that does not exist must not borrow its parent's."""
    model, system = checks.model, checks.system(label)
    catalog = catalog_for(model, checks.approach, label, system)
    is_known = label in catalog.descriptions.get(system, ()) or catalog.billable(label, system) is not None
    return describe(model, catalog, label, system) if is_known else ""
