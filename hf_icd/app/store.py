"""What people do with notes: add, take, change, give back, settle, download and remove them."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from starlette.exceptions import HTTPException

from hf_icd.app.copies import Copies, Lines
from hf_icd.app.database import DamagedRecord, Database, NewNote, dump
from hf_icd.app.folder import claim
from hf_icd.app.listing import DISPUTED, FINISHED, FREE, Holder, NoteEntry, entries
from hf_icd.app.migration import migrate
from hf_icd.app.people import Person
from hf_icd.app.review import Review, now
from hf_icd.app.shared_note import Ruling

MAX_NOTES = 5_000  # In an upload, and for each guest.
MAX_STORED_NOTES = 100_000
MAX_STORED_CHARACTERS = 300_000_000


@dataclass
class Arrival:
    """What became of some new notes. `numbers` has one for each, also for those that were there already."""

    numbers: list[int] = field(default_factory=list)
    repeated: int = 0
    renamed: int = 0


@dataclass
class FinishedNotes:
    """JSON lines. `receipt` names this moment, and the counts are of the notes that had to be left out."""

    receipt: int
    lines: dict[int, str] = field(default_factory=dict)
    disputed: int = 0
    damaged: int = 0


class Store:
    """A change reaches the disk before it counts, and a failed one changes nothing."""

    def __init__(self, folder: str | os.PathLike | None = None, *, waits: bool = False) -> None:
        """Claim the folder. A store that `waits` leaves its files as they are until `bring_up_to_date`."""
        self._given_back: set[tuple[str, int]] = set()
        self.folder = None if folder is None else Path(folder).expanduser()
        with ExitStack() as opened:
            if self.folder:
                opened.callback(claim(self.folder).release)
            self.database = opened.enter_context(closing(Database(self.folder)))
            self._copies = Copies(self.folder, self.database)
            if not waits:
                self.bring_up_to_date()
            self.close = opened.pop_all().close

    def bring_up_to_date(self) -> None:
        if self.folder:
            migrate(self.folder, self.database)
        self._copies.renew()

    def entries(self, person: Person) -> list[NoteEntry]:
        return entries(self.database, person)

    def entry(self, person: Person, number: int) -> NoteEntry:
        if not (found := entries(self.database, person, number)):
            raise HTTPException(404, "This note is not on the server: go to the list of notes.")
        return found[0]

    def add(self, person: Person, notes: Sequence[NewNote], batch: str = "") -> Arrival:
        """Add all the notes or none. A lead's file goes to the team's queue, and any other note to the person."""
        arrival, database = Arrival(), self.database
        with database.transaction():
            for given in notes:
                number, note = database.enter(given, batch)
                if batch and person.is_lead:
                    queue = "UPDATE notes SET is_queued = 1, batch = ?, uploaded = ? WHERE number = ? AND NOT is_queued"
                    is_new = bool(database.run(f"{queue} RETURNING 1", batch, dump(note.uploaded), number))
                elif is_new := not self._holds(person, number):
                    database.save(number, person.name, Review(id=note.id, text=note.text, uploaded=note.uploaded))
                arrival.numbers.append(number)
                arrival.repeated += not is_new
                arrival.renamed += is_new and note.id != given.id
            self._check_room(person)
        return arrival

    def take(self, person: Person, number: int, second: bool = False) -> Review:
        """Give a person's review of a note, and start one if the note is free or they ask for a `second`."""
        with self.database.transaction():
            entry = self.entry(person, number)
            if review := self.database.review(number, person.name):
                return review
            if entry.holders and not second:
                names = " and ".join(holder.name for holder in entry.holders)
                raise HTTPException(409, f"This note was taken by {names}.")
            self.database.save(number, person.name, review := self.database.blank(number))
            return review

    def take_next(self, person: Person, after: int = 0) -> int | None:
        """Give the person's next unfinished note, or else take a free one, or else go round to their first."""
        with self.database.lock:
            every = [entry for entry in self.entries(person) if entry.number != after]
            own = [entry.number for entry in every if (held := entry.held_by(person)) and not held.finished]
            free = [entry.number for entry in every if entry.status == FREE]

            def first_whole(numbers: Iterable[int]) -> int | None:
                return next((number for number in numbers if not self.database.is_damaged(number, person.name)), None)

            if later := first_whole(number for number in own if number > after):
                return later
            for number in free:
                if (person.name, number) in self._given_back:
                    continue
                with suppress(DamagedRecord):  # One such note must not hold up the queue.
                    self.take(person, number)
                    return number
            return first_whole(own)

    def own(self, person: Person, number: int) -> Review:
        self.entry(person, number)
        if (review := self.database.review(number, person.name)) is None:
            raise HTTPException(409, "This note is no longer yours: go to the list of notes.")
        return review

    def change(self, person: Person, number: int, edit: Callable[[Review], None]) -> Review:
        with self._changing([number]):
            review = self.own(person, number)
            finished_at = review.finished_at
            edit(review)
            if not (finished_at and review.finished_at):
                self.database.save(number, person.name, review)
            if review.finished_at != finished_at:
                self.database.touch(number)
        return review

    def give_back(self, person: Person, number: int, reviewer: str) -> None:
        """Drop a review that is unfinished or damaged, so that its note is free again. A lead may drop anyone's."""
        if reviewer != person.name and not person.is_lead:
            raise HTTPException(403, "Only a lead can free someone else's note.")
        with self._changing([number]):
            if not (self.entry(person, number).is_queued or person.is_lead):
                raise HTTPException(409, "This note is not from the team's queue: remove it instead.")
            if reviewer in self.database.finishers(number):
                if not self.database.is_damaged(number, reviewer):
                    raise HTTPException(409, "This review is finished: its reviewer must reopen it first.")
                self.database.touch(number)
            self.database.run("DELETE FROM reviews WHERE note = ? AND reviewer = ?", number, reviewer)
            if reviewer == person.name:
                self._given_back.add((reviewer, number))

    def settle(self, lead: Person, number: int, reviewer: str, seen: int) -> None:
        """Let one review stand. `seen` is the state of the note that the lead compared."""
        with self._changing([number]):
            self.entry(lead, number)
            if seen != self.changed(number) or reviewer not in self.database.finishers(number):
                raise HTTPException(409, "The reviews have changed meanwhile: compare them again.")
            self.database.touch(number, Ruling(reviewer, lead.name, now()))

    def changed(self, number: int) -> int:
        return self.database.one("SELECT changed FROM notes WHERE number = ?", number)

    def download(self, person: Person) -> FinishedNotes:
        """Give a lead everyone's finished notes, and a guest their own."""
        found = FinishedNotes(self.database.tick())
        for number in self.database.finished(None if person.is_lead else person.name):
            try:
                note = self.database.shared(number)
            except DamagedRecord:
                found.damaged += 1
                continue
            if row := note.row() if person.is_lead else note.row_of(person.name):
                found.lines[number] = json.dumps(row) + "\n"
            elif note.damaged:
                found.damaged += 1
            else:
                found.disputed += bool(note.reviews)
        return found

    def confirm(self, person: Person, receipt: int) -> None:
        """Record that a download has arrived. Notes that have changed since are not part of it."""
        query = """UPDATE reviews SET is_downloaded = ?4 WHERE note = ?1 AND finished_at IS NOT NULL
            AND (?2 OR reviewer = ?3) AND (SELECT changed FROM notes WHERE number = ?1) < ?4"""
        with self.database.transaction():
            for number in self.download(person).lines:
                self.database.run(query, number, person.is_lead, person.name, receipt)

    def remove(self, person: Person, number: int) -> None:
        """Remove one note, with the person's own unfinished decisions on it."""
        with self._changing([number]):
            entry = self.entry(person, number)
            if entry.is_queued and not person.is_lead:
                raise HTTPException(403, "Only a lead can remove a note of the team's queue: give it back instead.")
            for holder in entry.holders if person.is_lead else filter(None, [entry.held_by(person)]):
                if self.database.is_damaged(number, holder.name):
                    continue
                if holder.finished and not holder.downloaded_at:
                    raise HTTPException(409, "Nobody has downloaded this finished note: download it, or reopen it.")
                if not holder.finished and holder.name != person.name:
                    raise HTTPException(409, f"{holder.name} is working on this note: take it back first.")
            self._delete(person, number)

    def remove_many(self, person: Person, only_finished: bool) -> tuple[int, int]:
        """Remove the notes that hold no work but what is downloaded. Count those that go, and those that stay."""

        def lets_go(holder: Holder) -> bool:
            # A guest holds every note of their upload, and none is at work where there is a lead.
            is_idle = holder.name == person.name or Person(holder.name).is_guest
            return bool(holder.downloaded_at) or (is_idle and not holder.has_work)

        with self.database.lock:
            chosen = [own for own in self.entries(person) if own.status in (FINISHED, DISPUTED) or not only_finished]
            going = [own.number for own in chosen if all(map(lets_go, own.holders))]
            with self._changing(going):
                for number in going:
                    self._delete(person, number)
        return len(going), len(chosen) - len(going)

    def adopt(self, guest: Person, member: Person) -> int:
        """Give a team's member what they reviewed as a guest, but for notes that they have reviewed again."""
        with self.database.lock:
            numbers = [own.number for own in self.entries(guest) if not self._holds(member, own.number)]
            with self._changing(numbers):
                for number in numbers:
                    statement = "UPDATE reviews SET reviewer = ? WHERE note = ? AND reviewer = ?"
                    self.database.run(statement, member.name, number, guest.name)
                    if (ruling := self.database.ruling(number)) and ruling.reviewer == guest.name:
                        renamed = dump(replace(ruling, reviewer=member.name))
                        self.database.run("UPDATE notes SET ruling = ? WHERE number = ?", renamed, number)
        return len(numbers)

    @contextmanager
    def _changing(self, numbers: Sequence[int]) -> Iterator[None]:
        """A transaction on some notes, which the files `finished.jsonl` follow."""

        def lines() -> Lines:
            joined: dict[str, list[str]] = {}
            for name, line in (item for number in numbers for item in self._copies.lines(number).items()):
                joined.setdefault(name, []).append(line)
            return {name: "".join(own) for name, own in joined.items()}

        with self.database.lock:
            before = lines()
            with self.database.transaction():
                yield
            self._copies.update(before, lines())

    def _holds(self, person: Person, number: int) -> bool:
        return bool(self.database.one("SELECT 1 FROM reviews WHERE note = ? AND reviewer = ?", number, person.name))

    def _delete(self, person: Person, number: int) -> None:
        """A lead removes the note. Anyone else removes their review, and the note if nobody else has it."""
        self.database.run(
            "DELETE FROM reviews WHERE note = ? AND (? OR reviewer = ?)", number, person.is_lead, person.name
        )
        if (ruling := self.database.ruling(number)) and ruling.reviewer == person.name:
            self.database.run("UPDATE notes SET ruling = NULL WHERE number = ?", number)
        unheld = "NOT EXISTS (SELECT 1 FROM reviews WHERE note = number)"
        self.database.run(
            f"DELETE FROM notes WHERE number = ? AND (? OR NOT is_queued) AND {unheld}", number, person.is_lead
        )

    def _check_room(self, person: Person) -> None:
        advice = "download the finished notes, and remove them"
        own = self.database.one("SELECT count(*) FROM reviews WHERE reviewer = ?", person.name)
        if person.is_guest and own > MAX_NOTES:
            raise HTTPException(413, f"A reviewer may have {MAX_NOTES:,} notes: {advice}.")
        ((notes, characters),) = self.database.run("SELECT count(*), total(size) FROM notes")
        if notes > MAX_STORED_NOTES or characters > MAX_STORED_CHARACTERS:
            raise HTTPException(413, f"The server holds as many notes as it can: {advice}.")
