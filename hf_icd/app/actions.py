"""What the page can ask to be done to a note."""

from typing import Literal

from pydantic import Field

from hf_icd.app.editions import Editions
from hf_icd.app.messages import Message
from hf_icd.app.review import Review
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import system_of


class Action(Message):
    """Each says what the note is to become, so that sending it twice does no harm. The moves and `back` can't.

    Attributes:
        parent: the code that `replace` rejects.
        anyway: finish although an accepted code can't be billed.
    """

    do: Literal[
        "accept",
        "reject",
        "reject_rest",
        "undo",
        "replace",
        "principal",
        "up",
        "down",
        "slide",
        "back",
        "finish",
        "reopen",
    ]
    code: str = Field("", max_length=200)
    parent: str = Field("", max_length=200)
    spans: list[tuple[int, int]] | None = Field(None, max_length=1000)
    cutoff: float = Field(1, ge=0, le=1)
    anyway: bool = False

    def apply(self, review: Review, editions: Editions) -> None:
        if self.do == "reopen":
            review.finished_at = None
        if self.do == "finish" and review.finished_at:
            return
        review.check_open()
        if self.do == "finish":
            self._finish(review, editions)
        elif self.do == "back":
            review.step_back()
        else:
            with review.undoable():
                self._edit(review, editions)

    def _edit(self, review: Review, editions: Editions) -> None:
        match self.do:
            case "accept":
                review.accept(self.code, self._system(review, editions), self.spans)
            case "replace":
                review.replace(self.parent, self.code, self._system(review, editions))
            case "reject":
                review.reject(self.code)
            case "reject_rest":
                for code in review.undecided:
                    review.reject(code)
            case "undo":
                review.undo(self.code)
            case "principal":
                review.mark_principal(self.code or None)
            case "up" | "down":
                review.move(self.code, -1 if self.do == "up" else 1)
            case "slide":
                review.show_down_to(self.cutoff)

    def _finish(self, review: Review, editions: Editions) -> None:
        review.finish()
        if not self.anyway and (
            faults := editions.checks(review.setting, review.uploaded.day).invalid(review.accepted)
        ):
            raise IcdError(f"These codes can't be billed: {', '.join(own.code for own in faults)}. Change them first.")

    def _system(self, review: Review, editions: Editions) -> str:
        if known := review.system(self.code):
            return known
        codebook = editions.codebook(review.setting, review.uploaded.day)
        if self.code not in codebook:
            raise IcdError(f"{self.code!r} is not in the model's catalogue: choose a code from the search.")
        return system_of(self.code, codebook.systems).name
