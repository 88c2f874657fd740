"""The files `finished.jsonl`: copies of the downloads, which training and `cat` read without the database."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path

from hf_icd.app.database import DamagedRecord, Database
from hf_icd.app.folder import replace_file, write_file
from hf_icd.app.people import GUEST, Person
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
        try:
            note = self.database.shared(number) if self.folder else None
        except DamagedRecord:
            logger.warning("A review of note %d is damaged, so the note is not in %s.", number, FINISHED_FILE)
            return {}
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
        """Write every file again. One that has notes which the database can't give is kept under another name."""
        if self.folder is None:
            return
        files: dict[str, list[str]] = {path.parent.name: [] for path in self.folder.glob(f"*/{FINISHED_FILE}")}
        for number in self.database.finished():
            for name, line in self.lines(number).items():
                files.setdefault(name, []).append(line)
        for name, lines in files.items():
            path = self._path(name)
            if path.exists() and path.read_bytes().count(b"\n") > len(lines):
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


def _subfolder(reviewer: str) -> str:
    return reviewer.removeprefix(GUEST) if Person(reviewer).is_guest else _TEAM
