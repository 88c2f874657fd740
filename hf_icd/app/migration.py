"""Bringing a reviews folder of version 1, which had a file for each review, into the database."""

import json
import logging
from pathlib import Path

from pydantic import TypeAdapter

from hf_icd.app.database import Database, NewNote
from hf_icd.app.folder import mark_version
from hf_icd.app.people import GUEST, Person
from hf_icd.app.review import Review

logger = logging.getLogger(__name__)

_REVIEW = TypeAdapter(Review)


def migrate(folder: Path, database: Database) -> None:
    """A file goes only once the database has it, so a run that is cut short is done again at the next start."""
    taken = []
    with database.transaction():
        for path in sorted(folder.glob("*/[0-9]*.review"), key=lambda path: (len(path.name), path.name)):
            if (review := _read(path)) is None:
                logger.warning("%s is damaged, so it stays where it is. Restore it, and the next start takes it.", path)
                continue
            number, note = database.enter(NewNote(review.id, review.text), batch="")
            review.uploaded = note.uploaded
            guest = GUEST + path.parent.name
            if not _is_superseded(database, number, guest):
                database.save(number, guest, review)
                database.touch(number)
            elif database.is_damaged(number, guest) or database.review(number, guest) != review:
                logger.warning("%s is not taken, since the database has its note's review: move the file away.", path)
                continue
            taken.append(path)
    mark_version(folder)
    for path in taken:
        path.unlink()
    if taken:
        logger.info("Moved %d reviews of an earlier release into the database in %s.", len(taken), folder)


def _is_superseded(database: Database, number: int, guest: str) -> bool:
    """A backup may bring back the marker too, so that says nothing. A team's member may have taken over the review."""
    holders = database.run("SELECT reviewer FROM reviews WHERE note = ?", number)
    return any(name == guest or not Person(name).is_guest for (name,) in holders)


def _read(path: Path) -> Review | None:
    try:
        content = json.loads(path.read_bytes())
        review = _REVIEW.validate_python(content)
        (review.id + review.text).encode()
        # Its download had the principal diagnosis first, and then the order of the decisions.
        accepted = [code for code, decision in review.decisions.items() if decision.verdict == "accepted"]
        accepted.sort(key=lambda code: code != review.principal)
        review.order = list(dict.fromkeys([*accepted, *review.suggestions, *review.decisions]))
        review.check_whole()
    except (OSError, ValueError):
        return None
    return review if content.get("format_version") == 1 else None
