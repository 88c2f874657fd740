"""The notes that a person may see, each with how far it has come. No note's text is read for it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from hf_icd.app.database import Database, read_ruling
from hf_icd.app.people import Person

FREE, IN_PROGRESS, FINISHED, DISPUTED = STATUSES = "free", "in progress", "finished", "disputed"
_PAGE = 100


class Holder(NamedTuple):
    """Someone who has taken a note. `downloaded_at` is in microseconds, and 0 for work that is in no download."""

    name: str
    finished: bool
    outcome: str
    has_work: bool
    downloaded_at: int


@dataclass
class NoteEntry:
    number: int
    id: str
    title: str
    batch: str
    is_queued: bool
    chosen: str | None  # The reviewer for whom a lead has ruled.
    holders: list[Holder] = field(default_factory=list)

    @property
    def status(self) -> str:
        outcomes = {holder.name: holder.outcome for holder in self.holders if holder.finished}
        if len(set(outcomes.values())) > 1 and self.chosen not in outcomes:
            return DISPUTED
        if not self.holders:
            return FREE
        return FINISHED if all(holder.finished for holder in self.holders) else IN_PROGRESS

    def held_by(self, person: Person) -> Holder | None:
        return next((holder for holder in self.holders if holder.name == person.name), None)

    def shown(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("number", "id", "title", "batch", "status", "is_queued")} | {
            "reviewers": [{"name": holder.name, "finished": holder.finished} for holder in self.holders],
            "downloaded": self.status == FINISHED and all(holder.downloaded_at for holder in self.holders),
            "last_download": _last_download([self]),
        }


class Filters(BaseModel):
    """`q` is looked for in a note's id, its title and its file's name."""

    q: str = Field("", max_length=200)
    status: str = ""
    reviewer: str = ""
    offset: int = Field(0, ge=0)

    def allow(self, entry: NoteEntry) -> bool:
        has_words = all(
            word in f"{entry.id} {entry.title} {entry.batch}".casefold() for word in self.q.casefold().split()
        )
        return (
            has_words
            and self.status in ("", entry.status)
            and (not self.reviewer or bool(entry.held_by(Person(self.reviewer))))
        )


def entries(database: Database, person: Person, number: int | None = None) -> list[NoteEntry]:
    """List them in the order of their arrival, or give just one. A guest learns nothing of other people."""
    rows = database.run(
        f"""SELECT number, id, title, batch, is_queued, ruling,
            reviewer, finished_at IS NOT NULL, outcome, has_work, is_downloaded
        FROM notes LEFT JOIN reviews ON note = number
        WHERE (?1 OR is_queued AND NOT ?2 OR EXISTS (SELECT 1 FROM reviews WHERE note = number AND reviewer = ?3))
            AND (NOT ?2 OR reviewer = ?3) AND {"?4 IS NULL" if number is None else "number = ?4"}
        ORDER BY number, reviewer""",
        *(person.is_lead, person.is_guest, person.name, number),
    )
    found: dict[int, NoteEntry] = {}
    for key, name, title, batch, is_queued, stored, reviewer, finished, *work in rows:
        chosen = ruling.reviewer if (ruling := read_ruling(stored)) else None
        entry = found.setdefault(
            key, NoteEntry(key, name, title, batch, bool(is_queued) and not person.is_guest, chosen)
        )
        if reviewer is not None:
            entry.holders.append(Holder(reviewer, bool(finished), *work))
    return list(found.values())


def listing(every: list[NoteEntry], filters: Filters) -> dict[str, Any]:
    """Give a page of the notes that pass the filters, and the progress of them all."""
    passing = list(filter(filters.allow, every))
    offset = min(filters.offset, max(len(passing) - 1, 0) // _PAGE * _PAGE)
    statuses = Counter(entry.status for entry in every)
    work = Counter((holder.name, holder.finished) for entry in every for holder in entry.holders)
    return {
        "notes": [entry.shown() for entry in passing[offset : offset + _PAGE]],
        "page": {"offset": offset, "size": _PAGE, "total": len(passing)},
        "counts": {status: statuses[status] for status in STATUSES},
        "last_download": _last_download(every),
        "reviewers": [
            {"name": name, "finished": work[name, True], "open": work[name, False]}
            for name in sorted({name for name, _ in work})
        ],
    }


def _last_download(notes: Iterable[NoteEntry]) -> int:
    """In milliseconds, as the page counts, or 0."""
    return max((holder.downloaded_at for entry in notes for holder in entry.holders), default=0) // 1000
