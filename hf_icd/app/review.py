"""One person's review of a note, and the rules for changing it.

These dataclasses are the stored format: a new field needs a default, and any other change a new `FORMAT_VERSION`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any, Literal

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import SYSTEMS

FORMAT_VERSION = 2
MAX_WEAKER = 50
WEAKEST_SHARE = 0.02  # Of the model's threshold.
_LEFT_OUT_SHARE = 0.4  # Of the threshold. A code that a rule leaves out scores less.
_MOST_UNDONE = 30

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
    language: str | None = None
    code_systems: list[str] | None = None


@dataclass
class Suggestion:
    """`is_left_out` marks a code that a rule kept off the claim. It is shown on request, and needs no decision."""

    system: str
    score: float
    spans: Spans
    reason: str | None = None
    is_left_out: bool = False


@dataclass
class Decision:
    system: str
    verdict: Verdict
    time: str
    spans: Spans


@dataclass
class Choices:
    """All that undo brings back.

    Attributes:
        cutoff: the slider. Suggestions from this score up are shown, and each needs a decision.
        order: every code of the note, in the order of its claim.
        set_aside: code → the evidence that it had when its decision was taken back.
    """

    cutoff: float = 1.0
    decisions: dict[str, Decision] = field(default_factory=dict)
    principal: str | None = None
    order: list[str] = field(default_factory=list)
    set_aside: dict[str, Spans] = field(default_factory=dict)


@dataclass
class Uploaded:
    """What a file says of a note, beside its text.

    Attributes:
        codes: the file's own codes, each with its system.
        day: the date of service.
        id: the file's id, if another note had it already.
        patient: whose note it is, by which training splits.
    """

    codes: dict[str, str] = field(default_factory=dict)
    setting: str | None = None
    day: str | None = None
    id: str | None = None
    patient: str | None = None


@dataclass(kw_only=True)
class Review(Choices):
    """A note, what the model suggested when it was first opened, and what the reviewer decided, by code.

    Attributes:
        model: None until the note is coded.
        setting: what the note was coded with, or None for the server's default.
        is_claim: whether the guidelines ordered the suggestions. The first accepted diagnosis is then the principal.
    """

    id: str
    text: str
    uploaded: Uploaded = field(default_factory=Uploaded)
    model: ModelInfo | None = None
    setting: str | None = None
    is_claim: bool = False
    suggestions: dict[str, Suggestion] = field(default_factory=dict)
    finished_at: str | None = None
    history: list[Choices] = field(default_factory=list)

    def suggest(self, results: list[dict[str, Any]], model: ModelInfo, setting: str | None = None) -> None:
        """Keep the pipeline's results. Under another setting, the decisions so far stay, with what they refer to."""
        threshold, new = model.threshold, {}
        strong = [result for result in results if result["score"] >= threshold]
        weaker, left_out = (
            [own for own in results[len(strong) :] if _is_left_out(own, threshold) == kind] for kind in (0, 1)
        )
        strong.sort(key=lambda result: (SYSTEMS[result["system"]].is_procedure, result.get("sequence") or len(results)))
        for result in [*strong, *weaker[:MAX_WEAKER], *left_out[:MAX_WEAKER]]:
            spans = [(span["start"], span["end"]) for span in result["evidence"]]
            details = result.get("reason"), _is_left_out(result, threshold)
            new[result["label"]] = Suggestion(result["system"], result["score"], spans, *details)
        decided = {code: old for code, old in self.suggestions.items() if code in self.decisions}
        self.suggestions, self.history = new | decided, []
        self.model, self.cutoff, self.setting = model, threshold, setting
        self.is_claim = any("sequence" in result for result in results) or setting not in (None, "mentions")
        on_claim = [result["label"] for result in strong]
        accepted = self.accepted
        order, in_turn = (
            dict.fromkeys([*on_claim, *accepted, *self.uploaded.codes, *self.decisions, *new]),
            iter(accepted),
        )
        self.order = [next(in_turn) if code in accepted else code for code in order]  # These keep their own order.
        self._settle()

    def check_whole(self) -> None:
        """Raise a `ValueError` for a stored review whose parts don't fit together."""
        codes = {*self.suggestions, *self.decisions, *(self.uploaded.codes if self.model else ())}
        if codes != set(self.order) or any(self.system(code) not in SYSTEMS for code in codes):
            raise ValueError("The codes and their order differ, or a code system is unknown.")

    @property
    def accepted(self) -> list[str]:
        """The accepted codes in the order of a claim: diagnoses, the principal one first, and then procedures."""
        codes = [code for code in self.order if code in self.decisions and self.decisions[code].verdict == "accepted"]
        return sorted(codes, key=self.is_procedure)

    @property
    def undecided(self) -> list[str]:
        return [code for code in self.order if code not in self.decisions and self.is_shown(code)]

    @property
    def has_work(self) -> bool:
        return bool(self.decisions or self.set_aside or self.finished_at)

    def is_shown(self, code: str) -> bool:
        suggestion = self.suggestions.get(code)
        is_strong = suggestion is not None and suggestion.score >= self.cutoff and not suggestion.is_left_out
        return is_strong or code in self.decisions or code in self.uploaded.codes

    def system(self, code: str) -> str | None:
        known = self.decisions.get(code) or self.suggestions.get(code)
        return known.system if known else self.uploaded.codes.get(code)

    def is_procedure(self, code: str) -> bool:
        return SYSTEMS[self._known_system(code)].is_procedure

    def spans(self, code: str) -> Spans:
        if code in self.decisions:
            return self.decisions[code].spans
        return self.set_aside.get(code, self.suggestions[code].spans if code in self.suggestions else [])

    def check_open(self) -> ModelInfo:
        """Refuse to change a note that is finished, or that the reviewer has not seen."""
        if self.finished_at:
            raise IcdError("This note is finished: reopen it to change it.")
        if self.model is None:
            raise IcdError("This note has not been coded yet: open it first.")
        return self.model

    @contextmanager
    def undoable(self) -> Iterator[None]:
        """Make the changes within one step of undo."""
        before = self._choices()
        yield
        self._settle()
        if self._choices() != before:
            self.history = [*self.history, before][-_MOST_UNDONE:]

    def step_back(self) -> None:
        if not self.history:
            raise IcdError("There is nothing to undo.")
        vars(self).update(vars(self.history.pop()))

    def accept(self, code: str, system: str, spans: Spans | None = None) -> None:
        """Accept or add a code. Without `spans` it keeps the evidence that it has."""
        spans = self.spans(code) if spans is None else spans
        if not all(0 <= start < end <= len(self.text) for start, end in spans):
            raise IcdError(f"The evidence for {code} is empty or lies outside the note: select it again.")
        if code not in self.order or not self.is_shown(code):
            last = next((own for own in reversed(self.order) if self.is_shown(own)), None)
            self._place(code, last, after=True)
        self._decide(code, system, "accepted", list(dict.fromkeys(spans)))

    def reject(self, code: str) -> None:
        """A code that the reviewer added stays in its row too, so that nothing moves under the pointer."""
        self._decide(code, self._known_system(code), "rejected", self.spans(code))

    def undo(self, code: str) -> None:
        """Take back the decision on one code. Evidence that the reviewer gave it stays."""
        if decision := self.decisions.pop(code, None):
            self.set_aside[code] = decision.spans
            self.order = [own for own in self.order if self.system(own)]

    def replace(self, old: str, new: str, system: str) -> None:
        """Accept a code in the place of another, whose evidence it takes over."""
        if SYSTEMS[system].is_procedure != self.is_procedure(old) or old == new:
            raise IcdError(f"{new} can't take the place of {old}: choose another code of its kind.")
        spans = self.spans(old) + (self.spans(new) if self.is_shown(new) else [])
        if new not in self.accepted or self.principal == old:
            self._place(new, old)
        self._decide(new, system, "accepted", list(dict.fromkeys(spans or self.spans(new))))
        self.reject(old)
        self.principal = new if self.principal == old else self.principal

    def move(self, code: str, by: int) -> None:
        """Swap a code with the one that is shown above or below it. Diagnoses and procedures stay apart."""
        kind = [own for own in self.order if self.is_shown(own) and self.is_procedure(own) == self.is_procedure(code)]
        if code in kind and 0 <= (index := kind.index(code) + by) < len(kind):
            self._place(code, kind[index], after=by > 0)
            self.principal = self.principal and self._first_diagnosis()

    def mark_principal(self, code: str | None) -> None:
        if code is not None:
            if code not in self.accepted or self.is_procedure(code):
                raise IcdError(f"{code} is not an accepted diagnosis, so it can't be the principal one.")
            self._place(code, None)
        self.principal = code

    def show_down_to(self, score: float) -> None:
        """Move the slider. It can't hide a suggestion that reaches the model's threshold."""
        self.cutoff = min(score, self.check_open().threshold)

    def finish(self) -> None:
        if undecided := self.undecided:
            raise IcdError(f"Accept or reject every code first: {', '.join(undecided)}.")
        self.finished_at, self.history = now(), []

    def _known_system(self, code: str) -> str:
        if (system := self.system(code)) is None:
            raise IcdError(f"{code!r} is not one of this note's codes: reload the page.")
        return system

    def _decide(self, code: str, system: str, verdict: Verdict, spans: Spans) -> None:
        old = self.decisions.get(code)
        if old is None or (old.verdict, old.spans) != (verdict, spans):
            self.decisions[code] = Decision(system, verdict, now(), spans)
            self.set_aside.pop(code, None)

    def _place(self, code: str, beside: str | None, after: bool = False) -> None:
        """Put a code before or after another, or else first."""
        others = [own for own in self.order if own != code]
        others.insert(0 if beside is None else others.index(beside) + after, code)
        self.order = others

    def _first_diagnosis(self) -> str | None:
        return next((code for code in self.accepted if not self.is_procedure(code)), None)

    def _settle(self) -> None:
        if self.is_claim:
            self.principal = self._first_diagnosis()
        elif self.principal not in self.accepted:
            self.principal = None
        elif self.principal != self._first_diagnosis():
            self.mark_principal(self.principal)

    def _choices(self) -> Choices:
        return Choices(**{column.name: deepcopy(getattr(self, column.name)) for column in fields(Choices)})


def _is_left_out(result: dict[str, Any], threshold: float) -> bool:
    return bool(result.get("reason")) and result["score"] < _LEFT_OUT_SHARE * threshold


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
