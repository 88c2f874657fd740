"""Writing results as they come. A file is written beside its place, with a record of progress, so a run can resume."""

import codecs
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from hf_icd.bulk.chunks import Coded
from hf_icd.data.notes.note import BadRecord
from hf_icd.export.coded_note import Format
from hf_icd.export.files import is_stream, keep_permissions, open_output, prepare_output
from hf_icd.export.formats import spelling_of
from hf_icd.runtime.core.errors import IcdError

logger = logging.getLogger(__name__)

PROGRESS_VERSION = 1


@dataclass
class Progress:
    """How far a run is.

    Attributes:
        job, digest: stand for the model with its options, and for the input so far.
        size: the bytes of output that are whole.
        started: some note has written something.
    """

    job: str = ""
    format_version: int = PROGRESS_VERSION
    chunks: int = 0
    digest: str = ""
    size: int = 0
    started: bool = False
    coded: int = 0
    failed: list[BadRecord] = field(default_factory=list)


@dataclass
class Writer:
    """Joins chunks into one output. `emit` is given each piece after `progress` counts it."""

    format: Format
    progress: Progress
    emit: Callable[[str], None]

    def add(self, coded: Coded) -> None:
        progress = self.progress
        pieces = [] if progress.chunks else [self.format.head()]
        for result in coded.results:
            if isinstance(result, BadRecord):
                progress.failed.append(result)
                continue
            progress.coded += 1
            if result:
                pieces += [self.format.separator if progress.started else self.format.opening, result]
                progress.started = True
        progress.chunks, progress.digest = progress.chunks + 1, coded.digest
        self.emit("".join(pieces))

    def ending(self) -> str:
        return ("" if self.progress.chunks else self.format.head()) + self.format.tail(self.progress.started)


@contextmanager
def open_writer(
    output: str | os.PathLike | None, format: str, job: str, resume: bool, has_claims: bool = False
) -> Iterator[Writer]:
    """Give a writer, and finish its output if the block ends well."""
    if output is None or is_stream(output):
        with open_output(output) as file:
            # Only the table is for a terminal. The other formats are UTF-8 whatever the locale.
            raw = getattr(file, "buffer", None) if file is sys.stdout else None
            encoding = (file.encoding if format == "table" else None) or "utf-8"

            def emit(text: str) -> None:
                file.flush()
                if raw is None:
                    file.write(text)
                else:
                    raw.write(text.encode(encoding, "backslashreplace"))
                file.flush()

            writer = Writer(spelling_of(format, has_claims), Progress(), emit)
            yield writer
            emit(writer.ending())
        return
    path = prepare_output(output)
    lock = FileLock(f"{path}.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise IcdError(f"Another run is writing {path}: wait for it, or choose another --output.") from None
    try:
        with _file_writer(path, format, job, resume, has_claims) as writer:
            yield writer
    finally:
        if os.name == "posix":  # Elsewhere the lock removes its own file.
            Path(lock.lock_file).unlink(missing_ok=True)
        lock.release()


@contextmanager
def _file_writer(path: Path, format: str, job: str, resume: bool, has_claims: bool) -> Iterator[Writer]:
    partial, record, draft = (Path(f"{path}.{suffix}") for suffix in ("partial", "progress", "progress.new"))
    if resume and record.exists():
        progress = _read_progress(record, partial, job)
    else:
        if record.exists():
            logger.info("Starting over. --resume would have gone on with the unfinished run.")
        elif resume:
            logger.info("There is no unfinished run to resume, so this one starts from the first note.")
        record.unlink(missing_ok=True)
        progress = Progress(job)

    def emit(text: str) -> None:
        """The results reach the disk before the record that counts them."""
        file.write(text.encode(errors="backslashreplace"))
        file.flush()
        os.fsync(file.fileno())
        progress.size = file.tell()
        with draft.open("w", encoding="utf-8") as new:
            json.dump(asdict(progress), new)
            new.flush()
            os.fsync(new.fileno())
        draft.replace(record)

    try:
        with partial.open("r+b" if progress.chunks else "wb") as file:
            keep_permissions(path, partial)
            file.truncate(file.seek(progress.size))
            if format == "csv" and not progress.chunks:
                file.write(codecs.BOM_UTF8)  # Excel reads accents right only with it.
            writer = Writer(spelling_of(format, has_claims), progress, emit)
            yield writer
            file.write(writer.ending().encode())
            file.flush()
            os.fsync(file.fileno())
        record.unlink(missing_ok=True)
        partial.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        if not record.exists():
            partial.unlink(missing_ok=True)


def _read_progress(record: Path, partial: Path, job: str) -> Progress:
    fix = "run without --resume to start over"
    try:
        stored = json.loads(record.read_bytes())
        is_newer = stored["format_version"] > PROGRESS_VERSION
        if not is_newer:
            progress = Progress(**stored | {"failed": [BadRecord(**bad) for bad in stored["failed"]]})
    except (ValueError, TypeError, KeyError):
        raise IcdError(f"{record} is damaged: {fix}.") from None
    if is_newer:
        raise IcdError(f"{record} is from a newer hf_icd: upgrade it, or {fix}.")
    if progress.job != job:
        raise IcdError(f"The unfinished run had another model, format or options: use the same, or {fix}.")
    if not partial.is_file() or partial.stat().st_size < progress.size:
        raise IcdError(f"{partial} is missing or cut short: {fix}.")
    return progress
