"""The SQLite tables of notes and reviews. It knows how they are stored, and not who may see them."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import chain, count
from pathlib import Path
from threading import RLock
from typing import Any

from pydantic import TypeAdapter

from hf_icd.app.folder import write_file
from hf_icd.app.review import Review, Uploaded
from hf_icd.app.shared_note import Ruling, SharedNote, outcome
from hf_icd.data.notes.note import suffixed_id
from hf_icd.runtime.core.errors import IcdError

DATABASE_FILE = "reviews.sqlite"
# Long columns come last, so that lists needn't read past them.
_SCHEMA = """
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
CREATE TABLE IF NOT EXISTS notes (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    title TEXT NOT NULL,
    batch TEXT NOT NULL,                    -- The file's name, or empty for a pasted note.
    is_queued INTEGER NOT NULL,             -- Whether the team's coders may take it.
    changed INTEGER NOT NULL DEFAULT 0,     -- When its finished reviews or its ruling last changed, in microseconds.
    ruling TEXT,
    size INTEGER NOT NULL,
    uploaded TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS reviews (
    note INTEGER NOT NULL REFERENCES notes ON DELETE CASCADE,
    reviewer TEXT NOT NULL,
    finished_at TEXT,
    outcome TEXT NOT NULL,                  -- Equal for reviews that agree.
    has_work INTEGER NOT NULL,
    is_downloaded INTEGER NOT NULL DEFAULT 0,   -- 0, or when it last was, in microseconds.
    content TEXT NOT NULL,                  -- The `Review` as JSON, without its id and its text.
    PRIMARY KEY (note, reviewer)
);
"""
_REVIEW, _UPLOADED, _RULING = TypeAdapter(Review), TypeAdapter(Uploaded), TypeAdapter(Ruling)
_TITLE_LENGTH = 70


class DamagedRecord(IcdError):
    def __init__(self) -> None:
        super().__init__("A record in the server's database is damaged: give its note back, or remove it.")


@dataclass
class NewNote:
    id: str
    text: str
    uploaded: Uploaded = field(default_factory=Uploaded)


class Database:
    """One connection, which threads use in turn, within `transaction`."""

    def __init__(self, folder: Path | None) -> None:
        path = folder and folder / DATABASE_FILE
        if path:
            write_file(path, [], "ab")
        self._connection = sqlite3.connect(path or ":memory:", check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        self._connection.text_factory = lambda stored: stored.decode(errors="replace")
        self.lock, self._clock = RLock(), 0
        try:
            self._connection.executescript(_SCHEMA)
            self._clock = (
                self._connection.execute("SELECT max(max(number), max(changed)) FROM notes").fetchone()[0] or 0
            )
        except sqlite3.DatabaseError as error:
            self.close()
            raise IcdError(f"{path} can't be opened ({error}): restore it from a backup.") from None

    def close(self) -> None:
        with self.lock:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is done within reaches the disk, or nothing does."""
        with self.lock, self._connection:
            yield

    def run(self, statement: str, *values: Any) -> list[sqlite3.Row]:
        try:
            with self.lock:
                return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT:
                raise DamagedRecord from None
            raise

    def one(self, statement: str, *values: Any) -> Any:
        rows = self.run(statement, *values)
        return rows[0][0] if rows else None

    def tick(self) -> int:
        """Give a number that only grows, so a removed note's never comes to mean another note in an old tab."""
        with self.lock:
            self._clock = max(self._clock + 1, time.time_ns() // 1000)
            return self._clock

    def enter(self, note: NewNote, batch: str) -> tuple[int, NewNote]:
        """Find a note by its id and text, or add it. Give it a suffix if another text has its id."""
        suffixed = suffixed_id(note.id, note.text)
        names = chain([note.id, suffixed], (f"{suffixed}-{copy}" for copy in count(2)))
        for name in names:
            found = self.run("SELECT number, text = ? FROM notes WHERE id = ?", note.text, name)
            if not found or found[0][1]:
                break
        if name != note.id:
            note = NewNote(name, note.text, replace(note.uploaded, id=note.id))
        if found:
            return found[0][0], note
        values = self.tick(), name, _title(note.text), batch, len(note.text), dump(note.uploaded), note.text
        columns = "number, id, title, batch, size, uploaded, text, is_queued"
        self.run(f"INSERT INTO notes ({columns}) VALUES (?, ?, ?, ?, ?, ?, ?, 0)", *values)
        return values[0], note

    def blank(self, number: int) -> Review:
        """Give a review of a note in the queue that nobody has touched."""
        (row,) = self.run("SELECT id, text, uploaded FROM notes WHERE number = ?", number)
        return Review(id=row["id"], text=row["text"], uploaded=_load(_UPLOADED, row["uploaded"]))

    def review(self, number: int, reviewer: str) -> Review | None:
        query = "SELECT id, text, content FROM reviews JOIN notes ON number = note WHERE note = ? AND reviewer = ?"
        rows = self.run(query, number, reviewer)
        return _load(_REVIEW, rows[0]["content"], id=rows[0]["id"], text=rows[0]["text"]) if rows else None

    def save(self, number: int, reviewer: str, review: Review) -> None:
        content = json.dumps({key: value for key, value in asdict(review).items() if key not in ("id", "text")})
        values = number, reviewer, review.finished_at, outcome(review), review.has_work, content
        self.run("INSERT OR REPLACE INTO reviews VALUES (?, ?, ?, ?, ?, 0, ?)", *values)

    def is_damaged(self, number: int, reviewer: str) -> bool:
        try:
            self.review(number, reviewer)
        except DamagedRecord:
            return True
        return False

    def finishers(self, number: int) -> list[str]:
        query = "SELECT reviewer FROM reviews WHERE note = ? AND finished_at IS NOT NULL ORDER BY finished_at, rowid"
        return [name for (name,) in self.run(query, number)]

    def shared(self, number: int) -> SharedNote:
        reviews = {}
        with self.lock:
            names, ruling = self.finishers(number), self.ruling(number)
            for name in names:
                with suppress(DamagedRecord):
                    if review := self.review(number, name):
                        reviews[name] = review
        damaged = [name for name in names if name not in reviews]
        return SharedNote(reviews, ruling if ruling and ruling.reviewer in names else None, damaged)

    def ruling(self, number: int) -> Ruling | None:
        return read_ruling(self.one("SELECT ruling FROM notes WHERE number = ?", number))

    def finished(self, reviewer: str | None = None) -> list[int]:
        """List the notes that someone has finished, or that this reviewer has."""
        query = "SELECT DISTINCT note FROM reviews WHERE finished_at IS NOT NULL AND reviewer = coalesce(?, reviewer)"
        return sorted(number for (number,) in self.run(query, reviewer))

    def touch(self, number: int, ruling: Ruling | None = None) -> None:
        """Record that a note's line of the download has changed. An earlier ruling was about other reviews."""
        self.run(
            "UPDATE notes SET changed = ?, ruling = ? WHERE number = ?", self.tick(), ruling and dump(ruling), number
        )
        self.run("UPDATE reviews SET is_downloaded = 0 WHERE note = ?", number)


def read_ruling(stored: str | None) -> Ruling | None:
    """A damaged ruling counts as none, so that a lead can choose again."""
    with suppress(DamagedRecord):
        return _load(_RULING, stored) if stored else None
    return None


def dump(record: Any) -> str:
    return json.dumps(asdict(record))


def _load(adapter: TypeAdapter, stored: str, **more: Any) -> Any:
    try:
        record = adapter.validate_python(json.loads(stored) | more)
        if isinstance(record, Review):
            record.check_whole()
    except (ValueError, TypeError):
        raise DamagedRecord from None
    return record


def _title(text: str) -> str:
    opening = " ".join(text.lstrip()[: 4 * _TITLE_LENGTH].split())
    return opening if len(opening) <= _TITLE_LENGTH else opening[:_TITLE_LENGTH].rsplit(" ", 1)[0] + "…"
