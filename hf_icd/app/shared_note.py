"""A note with everyone's finished reviews of it, and the lines of a download that they give."""

from dataclasses import asdict, dataclass, field
from typing import Any

from hf_icd.app.people import Person
from hf_icd.app.review import FORMAT_VERSION, Decision, Review


@dataclass
class Ruling:
    """A lead's choice among reviews that differ."""

    reviewer: str
    by: str
    time: str


def outcome(review: Review) -> str:
    """Two reviews agree if they accept the same codes and the same principal diagnosis."""
    return repr((review.principal, sorted(review.accepted)))


@dataclass
class SharedNote:
    """`reviews` are the finished ones by reviewer, the earliest first. `damaged` names those that can't be read."""

    reviews: dict[str, Review]
    ruling: Ruling | None = None
    damaged: list[str] = field(default_factory=list)

    @property
    def standing(self) -> str | None:
        """Name the reviewer whose codes count, or give None while reviews differ or one is damaged."""
        if self.damaged:
            return None
        if self.ruling:
            return self.ruling.reviewer
        return next(iter(self.reviews)) if len(set(map(outcome, self.reviews.values()))) == 1 else None

    @property
    def is_of_guests(self) -> bool:
        """Guests have no lead, so each one's review stands alone."""
        return self.ruling is None and all(Person(name).is_guest for name in [*self.reviews, *self.damaged])

    def row(self) -> dict[str, Any] | None:
        """Give a line of the download: a training record, and how it came about."""
        if (name := self.standing) is None:
            return None
        review = self.reviews[name]
        uploaded = asdict(review.uploaded) | {"codes": list(review.uploaded.codes)}
        return {
            "format_version": FORMAT_VERSION,
            "id": review.id,
            "text": review.text,
            "patient": uploaded.pop("patient"),
            **_work(name, review),
            "uploaded": uploaded,
            "decided_by": self.ruling and {"lead": self.ruling.by, "time": self.ruling.time},
            "other_reviews": [_work(other, own) for other, own in self.reviews.items() if other != name],
        }

    def row_of(self, name: str) -> dict[str, Any] | None:
        """Give one person's review, with nothing of the others'."""
        return SharedNote({name: self.reviews[name]}).row() if name in self.reviews else None


def _work(name: str, review: Review) -> dict[str, Any]:
    decisions = (_decision(review, code, decision) for code, decision in review.decisions.items())
    return {
        "reviewer": name,
        "codes": review.accepted,
        "evidence": [
            {"code": code, "spans": [{"start": start, "end": end}]}
            for code in review.accepted
            for start, end in review.spans(code)
        ],
        "principal": review.principal,
        "decisions": list(filter(None, decisions)),
        "cutoff": review.cutoff,
        "setting": review.setting,
        "finished_at": review.finished_at,
        "model": review.model and asdict(review.model),
    }


def _decision(review: Review, code: str, decision: Decision) -> dict[str, Any] | None:
    """A code that was added and removed again leaves no trace."""
    suggestion = review.suggestions.get(code)
    is_offered = suggestion is not None or code in review.uploaded.codes
    if not is_offered and decision.verdict == "rejected":
        return None
    return {
        "code": code,
        "system": decision.system,
        "decision": decision.verdict if is_offered else "added",
        "score": suggestion and suggestion.score,
        "evidence_edited": decision.spans != (suggestion.spans if suggestion else []),
        "time": decision.time,
    }
