"""One note under review, and the rules for changing it.

These dataclasses are the stored format: a new field needs a default, and any other change a new `FORMAT_VERSION`.
"""

from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import SYSTEMS

FORMAT_VERSION = 1
MAX_WEAKER = 50
WEAKEST_SHARE = 0.02  # Of the model's threshold.

Verdict = Literal["accepted", "rejected"]
Spans = list[tuple[int, int]]  # Start and end, in Python characters.


@dataclass
class ModelInfo:
    name: str
    type: str
    weights_sha256: str
    threshold: float
    catalog_edition: str | None
    hf_icd_version: str


@dataclass
class Suggestion:
    system: str
    score: float
    spans: Spans


@dataclass
class Decision:
    system: str
    verdict: Verdict
    time: str
    spans: Spans


@dataclass
class Review:
    """A note, what the model suggested when it was first opened, and what the reviewer decided, by code.

    Attributes:
        model: None until the note is coded.
        cutoff: the slider. Suggestions from this score up are shown, and each needs a decision.
    """

    id: str
    text: str
    model: ModelInfo | None = None
    suggestions: dict[str, Suggestion] = field(default_factory=dict)
    cutoff: float = 1.0
    decisions: dict[str, Decision] = field(default_factory=dict)
    principal: str | None = None
    finished_at: str | None = None

    def suggest(self, results: list[dict[str, Any]], model: ModelInfo) -> None:
        """Keep the pipeline's results. They never change afterwards, since decisions refer to them."""
        if self.model is None:
            self.model, self.cutoff = model, model.threshold
            strong = sum(result["score"] >= model.threshold for result in results)
            for result in results[: strong + MAX_WEAKER]:
                spans = [(span["start"], span["end"]) for span in result["evidence"]]
                self.suggestions[result["label"]] = Suggestion(result["system"], result["score"], spans)

    @property
    def accepted(self) -> list[str]:
        """The accepted codes, the principal diagnosis first."""
        codes = [code for code, decision in self.decisions.items() if decision.verdict == "accepted"]
        return sorted(codes, key=lambda code: code != self.principal)

    @property
    def undecided(self) -> list[str]:
        return [code for code, s in self.suggestions.items() if s.score >= self.cutoff and code not in self.decisions]

    def check_open(self) -> ModelInfo:
        """Refuse to change a note that is finished, or that the reviewer has not seen."""
        if self.finished_at:
            raise IcdError("This note is finished: reopen it to change it.")
        if self.model is None:
            raise IcdError("This note has not been coded yet: open it first.")
        return self.model

    def accept(self, code: str, system: str, spans: Spans | None = None) -> None:
        """Accept or add a code. Without `spans` it keeps the evidence that it has."""
        if spans is None:
            known = self.decisions.get(code) or self.suggestions.get(code)
            spans = known.spans if known else []
        if not all(0 <= start < end <= len(self.text) for start, end in spans):
            raise IcdError(f"The evidence for {code} is empty or lies outside the note: select it again.")
        self.decisions[code] = Decision(system, "accepted", _now(), list(dict.fromkeys(spans)))

    def reject(self, code: str) -> None:
        """Reject a suggestion, or take back a code that the reviewer added."""
        self.undo(code)
        if suggestion := self.suggestions.get(code):
            self.decisions[code] = Decision(suggestion.system, "rejected", _now(), suggestion.spans)

    def undo(self, code: str) -> None:
        self.decisions.pop(code, None)
        if self.principal == code:
            self.principal = None

    def replace(self, parent: str, child: str, system: str) -> None:
        """Accept a more specific code in place of another, whose evidence it takes over."""
        known = self.decisions.get(parent) or self.suggestions.get(parent)
        if known is None or child == parent or not child.startswith(parent):
            raise IcdError(f"{child} is not below one of this note's codes: reload the page.")
        was_principal = self.principal == parent
        self.accept(child, system)
        self.accept(child, system, known.spans + self.decisions[child].spans)
        self.reject(parent)
        if was_principal:
            self.principal = child

    def mark_principal(self, code: str | None) -> None:
        if code is not None and (code not in self.accepted or SYSTEMS[self.decisions[code].system].is_procedure):
            raise IcdError(f"{code} is not an accepted diagnosis, so it can't be the principal one.")
        self.principal = code

    def show_down_to(self, score: float) -> None:
        """Move the slider. It can't hide a suggestion that reaches the model's threshold."""
        self.cutoff = min(score, self.check_open().threshold)

    def finish(self) -> None:
        if undecided := self.undecided:
            raise IcdError(f"Accept or reject every suggestion first: {', '.join(undecided)}.")
        self.finished_at = _now()

    def row(self) -> dict[str, Any]:
        """Give a finished note as a line of the download: a training record, and how it came about."""
        return {
            "format_version": FORMAT_VERSION,
            "id": self.id,
            "text": self.text,
            "codes": self.accepted,
            "evidence": [
                {"code": code, "spans": [{"start": start, "end": end}]}
                for code in self.accepted
                for start, end in self.decisions[code].spans
            ],
            "principal": self.principal,
            "decisions": [self._decision_row(code, decision) for code, decision in self.decisions.items()],
            "cutoff": self.cutoff,
            "finished_at": self.finished_at,
            "model": self.model and asdict(self.model),
        }

    def _decision_row(self, code: str, decision: Decision) -> dict[str, Any]:
        suggestion = self.suggestions.get(code)
        return {
            "code": code,
            "system": decision.system,
            "decision": decision.verdict if suggestion else "added",
            "score": suggestion and suggestion.score,
            "evidence_edited": decision.spans != (suggestion.spans if suggestion else []),
            "time": decision.time,
        }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
