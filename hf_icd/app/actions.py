"""What the page can ask to be done to a note, and the view of it that the page gets back."""

from dataclasses import asdict
from typing import Any, Literal

from pydantic import Field

from hf_icd.app.codebook import Codebook
from hf_icd.app.messages import Message
from hf_icd.app.review import Review
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.code_system import DIAGNOSIS
from hf_icd.runtime.terminology.systems import SYSTEMS, system_of


class Action(Message):
    do: Literal["accept", "reject", "reject_rest", "undo", "replace", "principal", "slide", "finish", "reopen"]
    code: str = Field("", max_length=200)
    parent: str = ""
    spans: list[tuple[int, int]] | None = Field(None, max_length=1000)
    cutoff: float = Field(1, ge=0, le=1)

    def apply(self, review: Review, codebook: Codebook) -> None:
        if self.do == "reopen":
            review.finished_at = None
        review.check_open()
        match self.do:
            case "accept":
                review.accept(self.code, self._system(review, codebook), self.spans)
            case "replace":
                review.replace(self.parent, self.code, self._system(review, codebook))
            case "reject":
                review.reject(self.code)
            case "reject_rest":
                for code in review.undecided:
                    review.reject(code)
            case "undo":
                review.undo(self.code)
            case "principal":
                review.mark_principal(self.code or None)
            case "slide":
                review.show_down_to(self.cutoff)
            case "finish":
                review.finish()

    def _system(self, review: Review, codebook: Codebook) -> str:
        if known := review.decisions.get(self.code) or review.suggestions.get(self.code):
            return known.system
        if self.code not in codebook:
            raise IcdError(f"{self.code!r} is not in the model's catalogue: choose a code from the search.")
        return system_of(self.code, codebook.systems).name


def view(review: Review, codebook: Codebook) -> dict[str, Any]:
    """Give a coded note with the codes to show: those that were added, and then the suggestions, best first."""
    assert review.model is not None
    added = [code for code in review.decisions if code not in review.suggestions]
    shown = [code for code, s in review.suggestions.items() if s.score >= review.cutoff or code in review.decisions]
    diagnoses = [code for code in review.accepted if SYSTEMS[review.decisions[code].system].task == DIAGNOSIS]
    return {
        "id": review.id,
        "text": review.text,
        "codes": [_code_view(review, code, codebook) for code in added + shown],
        "principal": review.principal,
        "conflicts": [asdict(conflict) for conflict in codebook.conflicts(diagnoses)],
        "threshold": review.model.threshold,
        "cutoff": review.cutoff,
        "weaker": [s.score for s in review.suggestions.values() if s.score < review.model.threshold],
        "finished": review.finished_at is not None,
    }


def _code_view(review: Review, code: str, codebook: Codebook) -> dict[str, Any]:
    suggestion, decision = review.suggestions.get(code), review.decisions.get(code)
    current = decision or review.suggestions[code]
    return asdict(codebook.entry(code, current.system)) | {
        "is_procedure": SYSTEMS[current.system].is_procedure,
        "score": suggestion and suggestion.score,
        "verdict": decision and decision.verdict,
        "spans": current.spans,
    }
