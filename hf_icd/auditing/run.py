"""`hf_icd.audit`: from the user's choices to findings."""

import os
from collections.abc import Sequence
from typing import Any

from hf_icd.auditing.billed import BilledReading, billed_notes
from hf_icd.auditing.formats import AUDIT_FORMATS
from hf_icd.auditing.job import AuditJob
from hf_icd.auditing.suggestions import LEAST_SEEN
from hf_icd.bulk.chunks import make_chunks
from hf_icd.bulk.predict import Summary, check_options, first_chunk, load_job, run_job
from hf_icd.bulk.writers import files_written
from hf_icd.data.notes.coded import Paths, as_paths, choose_systems
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.label_files import read_labels
from hf_icd.data.notes.scanning import open_inputs
from hf_icd.export.formats import format_for
from hf_icd.export.inputs import check_apart
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.guidelines.claim import moved
from hf_icd.runtime.guidelines.problems import BELIEVED
from hf_icd.runtime.terminology.editions import EditionLike, check_coding


def audit(
    paths: Any,
    *,
    model: Any = None,
    threshold: float | None = None,
    format: str | None = None,
    output: str | os.PathLike | None = None,
    split: str | None = None,
    labels: Paths = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
    resume: bool = False,
    workers: int = 1,
    device: str | None = None,
    setting: str | None = None,
    setting_column: str | None = None,
    edition: EditionLike | None = None,
    date_column: str | None = None,
    catalog: Paths = None,
    language: str | None = None,
    task: str | None = None,
    terms: Paths = None,
) -> Summary:
    """Compare the codes in a file with its notes, as a stream, and write the findings to `output` or standard output.

    `paths` is anything that `predict` reads, and the other arguments are the flags of `hf-icd audit`. A bad record is
    logged and listed in the result; the rest are audited, and counted in its `coded`.

    Example:
        >>> audit("billed.csv", date_column="discharged", output="audit.html").failed
        []
    """
    format = format or format_for(output)
    check_choice("format", format, AUDIT_FORMATS)
    if not (inputs := open_inputs(paths)):
        raise IcdError("There is nothing to audit: give files of notes with their codes, or - for standard input.")
    check_options(inputs, None, output, split, resume, workers, device)
    labels, terms, catalog = as_paths(labels), as_paths(terms), as_paths(catalog)
    check_apart(files_written(output), paths, [labels, terms, catalog], model)
    check_coding(setting, edition)
    Selection(threshold=threshold)
    systems, least = choose_systems(task, None), LEAST_SEEN
    if model is not None:  # It says which codes to read.
        from hf_icd.runtime.core.loading import load_model

        model = load_model(model)
        systems, least = model.config.code_systems, moved(LEAST_SEEN, BELIEVED, model.config.threshold)
    columns = Columns(
        text_column, id_column, codes_column, encounter_column, patient_column, setting_column, date_column
    )
    reading = BilledReading(columns, systems, needs_codes=not labels)
    given = read_labels(labels, reading)
    chunks = make_chunks(billed_notes(inputs, reading, given, [split] if split else []))
    first = first_chunk(chunks)

    options = {"threshold": min(least, 1 if threshold is None else threshold), "setting": setting, "edition": edition}
    choice = {"catalog": catalog, "language": language, "task": task, "terms": terms}
    coding = load_job(model, choice, options, format, workers, device)
    described = repr(["audit", coding.options, threshold])
    job = AuditJob(coding.coder, format, described, setting=setting, edition=edition, threshold=threshold)
    return run_job(job, first, chunks, reading, output, resume, workers, is_builtin=model is None)
