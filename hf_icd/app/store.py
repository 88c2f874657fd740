"""Each reviewer's notes, in memory and, if a folder is given, on disk."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from threading import RLock

from filelock import FileLock, Timeout
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from hf_icd.app.review import FORMAT_VERSION, Review
from hf_icd.runtime.core.errors import IcdError

MAX_NOTES = 5_000  # For each reviewer.
MAX_STORED_NOTES = 100_000
MAX_STORED_CHARACTERS = 300_000_000
FINISHED_FILE = "finished.jsonl"
_MARKER_FILE = "hf_icd_reviews.json"
_REVIEW = TypeAdapter(Review)


@dataclass
class Arrival:
    """What became of some new notes. `numbers` has one for each, also for those that were there already."""

    numbers: list[int] = field(default_factory=list)
    repeated: int = 0
    renamed: int = 0


class Store:
    """Reviews by reviewer and number. A change reaches the disk before it counts, and a failed one changes nothing.

    A reviewer is known by a secret key, and their folder by its hash: reading the folder's names gives no access.
    """

    def __init__(self, folder: str | os.PathLike | None = None) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._reviews: dict[str, dict[int, Review]] = {}
        self._lock = RLock()
        self._claim = None if self.folder is None else _claim(self.folder)
        try:
            for path in self.folder.glob("*/[0-9]*.review") if self.folder else ():
                number, review = _read_review(path)
                self._reviews.setdefault(path.parent.name, {})[number] = review
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._claim:
            self._claim.release()

    def reviews(self, key: str) -> dict[int, Review]:
        """Give a reviewer's notes in the order of their arrival. Change them only through `change`."""
        with self._lock:
            return dict(sorted(self._reviews.get(_owner(key), {}).items()))

    def get(self, key: str, number: int) -> Review:
        review = self._reviews.get(_owner(key), {}).get(number)
        if review is None:
            raise HTTPException(404, "This note is not on the server: reload the page.")
        return review

    def add(self, key: str, notes: Iterable[tuple[str, str]]) -> Arrival:
        """Add notes, given by id and text: all of them or none. Ids stay unique, as training needs."""
        notes, arrival = self._within_limits(notes), Arrival()
        with self._lock:
            reviews = self.reviews(key)
            by_id, new = {review.id: number for number, review in reviews.items()}, {}
            # Numbers start at the time, so a removed note's number never comes to mean another note in an old tab.
            numbers = count(max(time.time_ns() // 1000, max(reviews, default=0) + 1))
            for name, text in notes:
                names = (f"{name}-{copy}" if copy > 1 else name for copy in count(1))
                free = next(n for n in names if n not in by_id or reviews[by_id[n]].text == text)
                if free in by_id:
                    arrival.repeated += 1
                else:
                    number = by_id[free] = next(numbers)
                    new[number] = reviews[number] = Review(free, text)
                    arrival.renamed += free != name
                arrival.numbers.append(by_id[free])
            self._check_room(len(reviews), list(new.values()))
            try:
                for number, review in new.items():
                    self._save(key, number, review, durable=False)
            except OSError:
                self.remove(key, new)
                raise
            self._reviews[_owner(key)] = reviews
        return arrival

    def change(self, key: str, number: int, edit: Callable[[Review], None]) -> Review:
        with self._lock:
            before = self.get(key, number)
            review = deepcopy(before)
            edit(review)
            self._save(key, number, review)
            self._reviews[_owner(key)][number] = review
            if review.finished_at != before.finished_at:
                self._save_finished(key)
            return review

    def remove(self, key: str, numbers: Iterable[int]) -> None:
        with self._lock:
            for number in numbers:
                if self.folder:
                    (self.folder / _owner(key) / f"{number}.review").unlink(missing_ok=True)
                self._reviews.get(_owner(key), {}).pop(number, None)
            self._save_finished(key)

    def finished(self, key: str) -> str:
        """Give a reviewer's finished notes as JSON Lines."""
        return "".join(json.dumps(review.row()) + "\n" for review in self.reviews(key).values() if review.finished_at)

    def _save(self, key: str, number: int, review: Review, durable: bool = True) -> None:
        if self.folder:
            content = json.dumps({"format_version": FORMAT_VERSION, **asdict(review)}) + "\n"
            _write(self.folder / _owner(key) / f"{number}.review", content, durable)

    def _save_finished(self, key: str) -> None:
        """Keep a copy of the download, so that finished work outlives the reviewer's cookie."""
        if self.folder:
            path = self.folder / _owner(key) / FINISHED_FILE
            if content := self.finished(key):
                _write(path, content)
            else:
                path.unlink(missing_ok=True)

    def _within_limits(self, notes: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
        """Read notes, and stop early on a small archive that unpacks to more than could be kept."""
        kept, characters = [], 0
        for name, text in notes:
            kept.append((name, text))
            characters += len(name) + len(text)
            if len(kept) > MAX_NOTES or characters > MAX_STORED_CHARACTERS // 10:
                limits = f"{MAX_NOTES:,} notes or {MAX_STORED_CHARACTERS // 10:,} characters"
                raise HTTPException(413, f"The file has over {limits}: split it.")
        return kept

    def _check_room(self, own: int, new: list[Review]) -> None:
        everything = [*new, *(review for reviews in self._reviews.values() for review in reviews.values())]
        advice = "download the finished notes, and remove them"
        if own > MAX_NOTES:
            raise HTTPException(413, f"A reviewer may have {MAX_NOTES:,} notes: {advice}.")
        if len(everything) > MAX_STORED_NOTES or sum(len(r.text) for r in everything) > MAX_STORED_CHARACTERS:
            raise HTTPException(413, f"The server holds as many notes as it can: {advice}.")


def _owner(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]


def _claim(folder: Path) -> FileLock:
    """Make or check the folder, and keep other servers out of it."""
    if folder.is_file():
        raise IcdError(f"{folder} is a file: give a folder for --reviews.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if (folder / _MARKER_FILE).exists():
        _read(folder / _MARKER_FILE)
    elif any(not path.name.startswith(".") and path.name != "lost+found" for path in folder.iterdir()):
        raise IcdError(f"{folder} holds other files and no reviews: give a new or empty folder for --reviews.")
    else:
        _write(folder / _MARKER_FILE, json.dumps({"format_version": FORMAT_VERSION}) + "\n")
    claim = FileLock(folder / ".lock", thread_local=False)
    try:
        claim.acquire(timeout=0)
    except Timeout:
        raise IcdError(f"Another server is using {folder}: stop it, or give another folder for --reviews.") from None
    return claim


def _read(path: Path) -> dict:
    try:
        content = json.loads(path.read_bytes())
        is_newer = content["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        raise _damaged(path) from None
    if is_newer:
        version = content["format_version"]
        raise IcdError(f"{path} has format version {version} and this hf_icd reads up to {FORMAT_VERSION}: upgrade it.")
    return content


def _read_review(path: Path) -> tuple[int, Review]:
    content = _read(path)
    try:
        return int(path.stem), _REVIEW.validate_python(content)
    except ValueError:
        raise _damaged(path) from None


def _damaged(path: Path) -> IcdError:
    return IcdError(f"{path} is damaged: restore it from a backup, or move it out of the folder.")


def _write(path: Path, content: str, durable: bool = True) -> None:
    """Replace a file in one step, readable by its owner alone. `durable` waits until the disk has it."""
    path.parent.mkdir(mode=0o700, exist_ok=True)
    partial = path.with_name(".partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content.encode())
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
