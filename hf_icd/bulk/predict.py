"""Coding notes and writing the results."""

import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from tqdm import tqdm

from hf_icd.bulk.chunks import Chunk, Coded, make_chunks
from hf_icd.bulk.job import Job
from hf_icd.bulk.ranks import Ranks, join_ranks, under_torchrun
from hf_icd.bulk.workers import in_workers
from hf_icd.bulk.writers import Writer, files_written, open_writer
from hf_icd.data.files.hub_rows import has_splits
from hf_icd.data.notes.coded import as_paths
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.note import BadRecord, Note
from hf_icd.data.notes.reading import reads_once, stream_notes
from hf_icd.data.notes.row_codes import Reading
from hf_icd.data.notes.scanning import open_inputs
from hf_icd.data.notes.table_notes import check_text
from hf_icd.export.files import is_stream
from hf_icd.export.formats import FORMATS, format_for
from hf_icd.export.inputs import check_apart
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.heuristics import HeuristicLike
from hf_icd.runtime.terminology.editions import EditionLike, check_coding
from hf_icd.runtime.terminology.systems import has_free_labels
from hf_icd.runtime.text.other_language import other_coder, warn_of_language

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_LINES = 30  # Progress, where there is no terminal for a bar.


@dataclass
class Summary:
    """How many notes were coded, and the records that were not. Under `torchrun`, only rank 0's is filled in."""

    coded: int = 0
    failed: list[BadRecord] = field(default_factory=list)


def predict(
    data: Any = (),
    *,
    text: str | None = None,
    model: Any = None,
    top_k: int | None = None,
    threshold: float | None = None,
    heuristic: HeuristicLike | None = None,
    format: str | None = None,
    output: str | os.PathLike | None = None,
    split: str | None = None,
    text_column: str | None = None,
    id_column: str | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
    resume: bool = False,
    workers: int = 1,
    device: str | None = None,
    setting: str | None = None,
    setting_column: str | None = None,
    edition: EditionLike | None = None,
    date_column: str | None = None,
    catalog: Any = None,
    language: str | None = None,
    task: str | None = None,
    terms: Any = None,
) -> Summary:
    """Code notes as a stream, and write the results to `output` or standard output, in input order.

    `data` is a path, a list of paths, `"-"`, a Hub id, a `Dataset`, a data frame or an iterable of dicts. The other
    arguments are the flags of `hf-icd predict`. A bad record is logged and listed in the result; the rest are coded.

    Example:
        >>> predict("notes.csv", model="runs/codiesp", format="jsonl", output="codes.jsonl").failed
        []
    """
    format = format or format_for(output)
    check_choice("format", format, FORMATS)
    inputs = open_inputs(data)
    check_options(inputs, text, output, split, resume, workers, device)
    terms, catalog = as_paths(terms), as_paths(catalog)
    check_apart(files_written(output), data, [terms, catalog], model)
    check_coding(setting, edition)
    columns = Columns(text_column, id_column, None, encounter_column, patient_column, setting_column, date_column)
    reading = Reading(columns)
    given = [] if text is None else [Note("text", check_text(text), "--text")]
    chunks = make_chunks(chain(given, stream_notes(inputs, reading, [split] if split else [])))
    first = first_chunk(chunks)  # Before the model loads, which takes seconds.

    options = {"top_k": top_k, "threshold": threshold, "heuristic": heuristic, "setting": setting, "edition": edition}
    choice = {"catalog": catalog, "language": language, "task": task, "terms": terms}
    job = load_job(model, choice, options, format, workers, device)
    job.has_claims |= bool(setting_column)
    return run_job(job, first, chunks, reading, output, resume, workers, is_builtin=model is None)


def run_job(
    job: Job,
    first: Chunk,
    chunks: Iterator[Chunk],
    reading: Reading,
    output: str | os.PathLike | None,
    resume: bool,
    workers: int,
    is_builtin: bool,
) -> Summary:
    """Work through the first chunk and those that follow it, and write the results."""
    with join_ranks() as ranks:
        fingerprint = job.fingerprint() if output is not None or ranks.size > 1 else ""
        ranks.agree(fingerprint, "models or options")
        opened = (
            open_writer(output, job.format, fingerprint, resume, job.spelling()) if ranks.rank == 0 else nullcontext()
        )
        with opened as writer:
            done = ranks.exchange(writer and (writer.progress.chunks, writer.progress.digest))[0]
            results = _run(job, _after(chain([first], chunks), *done), ranks, workers)
            if writer is None:
                list(results)
                return Summary()
            texts = (record.text for record in first.records if isinstance(record, Note))
            warn_of_language(texts, job.coder.model.config.language, other_coder(is_builtin))
            _write(results, writer, show_bar=output is not None or not sys.stdout.isatty())
    reading.notices.warn()
    progress = writer.progress
    if progress.failed or progress.chunks > 1 or output is not None:
        logger.info(job.totals, f"{progress.coded:,}", f"{len(progress.failed):,}")
    return Summary(progress.coded, progress.failed)


def check_options(
    inputs: list[Any], text: Any, output: Any, split: str | None, resume: bool, workers: int, device: str | None
) -> None:
    if not inputs and text is None:
        raise IcdError("There is nothing to code: give files, folders, --text, or - for standard input.")
    if split is not None and not any(map(has_splits, inputs)):
        raise IcdError("--split needs a dataset that has splits: leave it out.")
    if resume and (output is None or is_stream(output)):
        raise IcdError("--resume needs the --output file of the run to go on with.")
    if workers < 1:
        raise IcdError(f"workers must be 1 or more, not {workers}.")
    if workers > 1 and device not in (None, "cpu"):
        raise IcdError("--workers run on the CPU: for several GPUs, use torchrun.")
    if under_torchrun() and workers > 1:
        raise IcdError("Under torchrun, use --nproc_per_node in place of --workers.")
    if under_torchrun() and any(reads_once(item) and not isinstance(item, Iterator) for item in inputs):
        raise IcdError("Under torchrun every process reads the input, so it can't be a pipe: give a file.")


def first_chunk(chunks: Iterator[Chunk]) -> Chunk:
    first = next(chunks, None)
    if first is None:
        raise IcdError("The input holds no notes: give a table with a header and rows, text files, or --text.")
    if len(first.records) == 1 and isinstance(first.records[0], BadRecord):
        raise IcdError(str(first.records[0]))
    return first


def load_job(
    model: Any, choice: dict[str, Any], options: dict[str, Any], format: str, workers: int, device: str | None
) -> Job:
    from hf_icd.builtin.coder import load_coder
    from hf_icd.runtime.stages import approach_of

    # oneDNN keeps 1,024 kernels, one for each shape of batch. Notes seldom repeat a shape, so that only fills memory.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "16")
    if workers > 1:
        device = "cpu"
    coder = load_coder(model, device=device, **choice, **options)
    coder.checks_language = False  # The first notes are looked at together.
    if FORMATS[format].icd_only and has_free_labels(coder.model.config.code_systems):
        raise IcdError(
            f"The {format} format holds only ICD-10 codes, and this model has other labels: use jsonl or csv."
        )
    approach = approach_of(coder.model, options["setting"], options["edition"])
    return Job(coder, format, repr([options, approach.year]), approach.makes_claim)


def _after(chunks: Iterator[Chunk], done: int, digest: str) -> Iterator[Chunk]:
    """Pass over the chunks that an earlier run wrote, if they are still the same."""
    if done and getattr(next(islice(chunks, done - 1, None), None), "digest", None) != digest:
        raise IcdError("The notes that the unfinished run coded have changed: run without --resume to start over.")
    return chunks


def _run(job: Job, chunks: Iterable[Chunk], ranks: Ranks, workers: int) -> Iterator[Coded]:
    if ranks.size > 1:
        return ranks.share(job, chunks)
    return in_workers(job, chunks, workers) if workers > 1 else map(job, chunks)


def _write(results: Iterable[Coded], writer: Writer, show_bar: bool) -> None:
    progress = writer.progress
    if progress.chunks:
        logger.info("Going on after %s notes.", f"{progress.coded:,}")
    _report(progress.failed)
    last_line = time.monotonic()
    with tqdm(initial=progress.coded, unit=" notes", disable=None if show_bar else True, leave=False, delay=1) as bar:
        for coded in results:
            writer.add(coded)
            if failed := [result for result in coded.results if isinstance(result, BadRecord)]:
                bar.clear()
                _report(failed)
            bar.update(len(coded.results) - len(failed))
            if bar.disable and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                logger.info("Coded so far: %s.", f"{progress.coded:,}")
                last_line = time.monotonic()


def _report(failed: Iterable[BadRecord]) -> None:
    for bad in failed:
        logger.error("error: %s", bad)
