"""Writing results as they come. A file is written beside its place, with a record of progress, so a run can resume."""

import codecs
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

from filelock import Timeout

from hf_icd.bulk.chunks import Coded
from hf_icd.data.notes.note import BadRecord
from hf_icd.export.coded_note import Format
from hf_icd.export.files import is_stream, keep_permissions, open_output, prepare_output, sweep_outputs
from hf_icd.export.formats import FORMATS
from hf_icd.runtime.core.errors import IcdError, escaped
from hf_icd.runtime.hub.scratch import claimed

logger = logging.getLogger(__name__)

PROGRESS_VERSION = 2  # Version 1 listed the bad records in the record itself, which was written again for every chunk.
_SUFFIXES = ("partial", "progress", "progress.new", "progress.failed")


@dataclass
class Progress:
    """How far a run is.

    Attributes:
        job, digest: stand for the model with its options, and for the input so far.
        size: the bytes of output that are whole.
        started: some note has written something.
        failed_size: the bytes that are whole in the file that lists `failed`.
    """

    job: str = ""
    format_version: int = PROGRESS_VERSION
    chunks: int = 0
    digest: str = ""
    size: int = 0
    started: bool = False
    coded: int = 0
    failed: list[BadRecord] = field(default_factory=list)
    failed_size: int = 0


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
        head, progress = "" if self.progress.chunks else self.format.head(), self.progress
        return head + self.format.failures(progress.failed) + self.format.tail(progress.started)


@contextmanager
def open_writer(
    output: str | os.PathLike | None, format: str, job: str, resume: bool, spelling: Format | None = None
) -> Iterator[Writer]:
    """Give a writer, and finish its output if the block ends well. `spelling` stands in for the format's own."""
    spelling = spelling or FORMATS[format]
    if output is None or is_stream(output):
        with open_output(output) as file:
            # Only the table is for a terminal. The other formats are UTF-8 whatever the locale.
            raw = getattr(file, "buffer", None) if file is sys.stdout else None
            encoding = (file.encoding if format == "table" else None) or "utf-8"

            def emit(text: str) -> None:
                file.flush()
                if file.isatty():
                    text = escaped(text.replace("\r\n", "\n"))
                if raw is None:
                    file.write(text)
                else:
                    raw.write(text.encode(encoding, "backslashreplace"))
                file.flush()

            yield from _stream_writer(spelling, emit)
        return
    path = prepare_output(output)
    with ExitStack() as stack:
        try:
            stack.enter_context(claimed(path))
        except Timeout:
            raise IcdError(f"Another run is writing {path}: wait for it, or choose another --output.") from None
        sweep_outputs(path)
        yield stack.enter_context(_file_writer(path, format, job, resume, spelling))


def files_written(output: str | os.PathLike | None) -> list[str | os.PathLike]:
    """List the output, and the files that a run keeps beside it."""
    if output is None:
        return []
    path = Path(output).expanduser().resolve()
    return [output, *(f"{path}.{suffix}" for suffix in (*_SUFFIXES, "lock"))]


def _stream_writer(spelling: Format, emit: Callable[[str], None]) -> Iterator[Writer]:
    if spelling.arrange is None:
        writer = Writer(spelling, Progress(), emit)
        yield writer
        emit(writer.ending())
        return
    with TemporaryFile() as draft:  # It has no name, so not even a kill leaves it behind.
        writer = Writer(spelling, Progress(), lambda text: draft.writelines([text.encode(errors="backslashreplace")]))
        yield writer
        for text in spelling.arrange(draft, writer.progress.failed):
            emit(text)


@contextmanager
def _file_writer(path: Path, format: str, job: str, resume: bool, spelling: Format) -> Iterator[Writer]:
    partial, record, draft, failures = (Path(f"{path}.{suffix}") for suffix in _SUFFIXES)
    if resume and record.exists():
        progress = _read_progress(record, partial, failures, job)
    else:
        if record.exists():
            logger.info("Starting over. --resume would have gone on with the unfinished run.")
        elif resume:
            logger.info("There is no unfinished run to resume, so this one starts from the first note.")
        record.unlink(missing_ok=True)
        progress = Progress(job)
    listed = len(progress.failed) if progress.failed_size else 0

    def emit(text: str) -> None:
        """The results reach the disk before the record that counts them."""
        nonlocal listed
        progress.size = _write_through(file, text)
        if lines := [f"{json.dumps(asdict(bad))}\n" for bad in progress.failed[listed:]]:
            with failures.open("r+b" if progress.failed_size else "wb") as journal:
                keep_permissions(path, failures)
                journal.truncate(journal.seek(progress.failed_size))
                progress.failed_size, listed = _write_through(journal, "".join(lines)), len(progress.failed)
        with draft.open("wb") as new:
            _write_through(new, json.dumps(vars(progress) | {"failed": []}))
        draft.replace(record)

    try:
        with partial.open("r+b" if progress.chunks else "wb") as file:
            keep_permissions(path, partial)
            file.truncate(file.seek(progress.size))
            if format == "csv" and not progress.chunks:
                file.write(codecs.BOM_UTF8)  # Excel reads accents right only with it.
            writer = Writer(spelling, progress, emit)
            yield writer
            _write_through(file, writer.ending())
        if spelling.arrange:
            with partial.open("rb") as unsorted, open_output(path) as arranged:
                arranged.writelines(spelling.arrange(unsorted, progress.failed))
        record.unlink(missing_ok=True)
        if not spelling.arrange:
            partial.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        if not record.exists():
            partial.unlink(missing_ok=True)
            failures.unlink(missing_ok=True)


def _write_through(file: IO[bytes], text: str) -> int:
    """Write all the way to the disk, and give the file's size."""
    file.write(text.encode(errors="backslashreplace"))
    file.flush()
    os.fsync(file.fileno())
    return file.tell()


def _read_progress(record: Path, partial: Path, failures: Path, job: str) -> Progress:
    fix = "run without --resume to start over"
    try:
        stored = json.loads(record.read_bytes())
        is_newer = stored["format_version"] > PROGRESS_VERSION
        if not is_newer:
            size = stored.get("failed_size", 0)
            journal = failures.read_bytes()[:size] if size else b""
            if len(journal) < size:
                raise EOFError
            failed = [BadRecord(**bad) for bad in [*stored["failed"], *map(json.loads, journal.splitlines())]]
            progress = Progress(**stored | {"format_version": PROGRESS_VERSION, "failed": failed})
    except (ValueError, TypeError, KeyError, EOFError, FileNotFoundError):
        raise IcdError(f"{record} is damaged: {fix}.") from None
    if is_newer:
        raise IcdError(f"{record} is from a newer hf_icd: upgrade it, or {fix}.")
    if progress.job != job:
        raise IcdError(f"The unfinished run had another model, format or options: use the same, or {fix}.")
    if not partial.is_file() or partial.stat().st_size < progress.size:
        raise IcdError(f"{partial} is missing or cut short: {fix}.")
    return progress
