"""The files `finished.jsonl`: copies of the downloads, which training and `cat` read without the database."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from hf_icd.app.database import DamagedRecord, Database
from hf_icd.app.folder import replace_file, write_file
from hf_icd.app.people import GUEST, Person
from hf_icd.data.notes.note import text_key
from hf_icd.data.notes.reviews import FINISHED_FILE

logger = logging.getLogger(__name__)

_TEAM = "team"
Lines = dict[str, str]  # The name of a subfolder → a note's line in its file.


class Copies:
    """A team has one file, and each guest another. Without a folder this does nothing."""

    def __init__(self, folder: Path | None, database: Database) -> None:
        self.folder, self.database = folder, database
        self._stale: set[str] = set()

    def lines(self, number: int) -> Lines:
        if self.folder is None:
            return {}
        try:
            note = self.database.shared(number)
        except DamagedRecord:
            note = None
        if note is None or note.damaged:
            logger.warning("A review of note %d is damaged, so it is not in %s.", number, FINISHED_FILE)
        if note is None:
            return {}
        rows = (
            {_subfolder(name): note.row_of(name) for name in note.reviews} if note.is_of_guests else {_TEAM: note.row()}
        )
        return {name: json.dumps(row) + "\n" for name, row in rows.items() if row}

    def update(self, before: Lines, after: Lines) -> None:
        """Follow a change that the database has. A file that can't be written is tried again at the next."""
        self._stale |= {name for name in before if before[name] != after.get(name)}
        new = {name: line for name, line in after.items() if name not in before and name not in self._stale}
        self._stale |= new.keys()
        try:
            for name in sorted(self._stale):
                if name in new:
                    write_file(self._path(name), [new[name]], "ab")
                else:
                    self._write(name, list(self._all_lines(name)))
                self._stale.remove(name)
        except OSError as error:
            logger.warning("%s is out of date (%s). The database has the change.", FINISHED_FILE, error.strerror)

    def renew(self) -> None:
        """Write every file again. One that has a review which the database can't give is kept under another name."""
        if self.folder is None:
            return
        files: dict[str, list[str]] = {path.parent.name: [] for path in self.folder.glob(f"*/{FINISHED_FILE}")}
        for number in self.database.finished():
            for name, line in self.lines(number).items():
                files.setdefault(name, []).append(line)
        for name, lines in files.items():
            path = self._path(name)
            if path.exists() and _has_more(path, lines):
                kept = path.rename(path.with_name(f"finished-{self.database.tick()}.old"))
                logger.warning("%s has notes that the database can't give: keep it, or delete it.", kept)
            self._write(name, lines)

    def _all_lines(self, name: str) -> Iterator[str]:
        for number in self.database.finished(None if name == _TEAM else GUEST + name):
            if line := self.lines(number).get(name):
                yield line

    def _write(self, name: str, lines: list[str]) -> None:
        if lines:
            replace_file(self._path(name), lines)
        else:
            self._path(name).unlink(missing_ok=True)

    def _path(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / name / FINISHED_FILE


def _has_more(path: Path, lines: list[str]) -> bool:
    """Tell whether a file has a review that these lines lack. A line that can't be read may be one."""
    try:
        with path.open(encoding="utf-8") as file:
            old = Counter(file)
        new = Counter(lines)
        return bool(_reviews((old - new).elements()) - _reviews((new - old).elements()))
    except (ValueError, KeyError, TypeError, AttributeError):
        return True


def _reviews(lines: Iterable[str]) -> Counter:
    """Know a review by what a migration keeps. Its id may get a suffix, and version 1 names no reviewer."""
    return Counter(
        (text_key(row["text"]), work["finished_at"], frozenset(work["codes"]))
        for row in map(json.loads, filter(str.strip, lines))
        for work in [row, *row.get("other_reviews", ())]
    )


def _subfolder(reviewer: str) -> str:
    return reviewer.removeprefix(GUEST) if Person(reviewer).is_guest else _TEAM
