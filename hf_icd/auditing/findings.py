"""What an audit finds, and how much each finding is worth a look."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from hf_icd.auditing.checks import CONFLICT, INVALID
from hf_icd.data.notes.note import Part
from hf_icd.runtime.core.interface import Evidence

UNSUPPORTED, LESS_SPECIFIC, MISSED = "unsupported", "less_specific", "missed"
# A claim with an invalid code or a conflict is refused, and one with an unsupported code may have to be paid back.
WEIGHTS = {INVALID: 4.0, CONFLICT: 4.0, UNSUPPORTED: 3.0, LESS_SPECIFIC: 2.0, MISSED: 1.5}
NOTICE = "These findings are suggestions for a person to review."


@dataclass
class AuditFinding:
    """`code` is a billed code, or for `MISSED` one that was not billed.

    Attributes:
        other: the code that the note supports in its place, or the second code of a conflict.
        force: scales the kind's weight by how sure the finding is, and how much the code matters.
    """

    kind: str
    code: str
    reason: str
    evidence: list[Evidence] = field(default_factory=list)
    other: str | None = None
    force: float = 1.0

    @property
    def weight(self) -> float:
        return WEIGHTS[self.kind] * self.force


@dataclass
class AuditedNote:
    """A note or an admission with its findings, the weightiest first. `descriptions` has every code that they name."""

    id: str
    text: str
    parts: Sequence[Part]
    billed: list[str]
    findings: list[AuditFinding]
    descriptions: dict[str, str]

    @property
    def priority(self) -> float:
        """Each further finding counts half as much, so that many slight ones don't outrank a grave one."""
        return round(sum(finding.weight / 2**index for index, finding in enumerate(self.findings)), 2)

    @property
    def kinds(self) -> Counter[str]:
        return Counter(finding.kind for finding in self.findings)
