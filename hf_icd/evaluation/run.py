"""`hf_icd.evaluate`: from the user's choices to coded notes, metrics and a report."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

from hf_icd.builtin.coder import load_coder
from hf_icd.data.corpora import codiesp
from hf_icd.data.corpora.corpus import SYSTEM_TASKS, is_codiesp
from hf_icd.data.corpora.own_corpus import warn_of_unknown_codes
from hf_icd.data.notes.coded import CodedNotes, Paths, as_paths, read_evaluation_notes, refuse_for_codiesp
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.scanning import CODIESP
from hf_icd.evaluation.caveats import training_warning
from hf_icd.evaluation.measuring import measure_predictions, predict_records
from hf_icd.evaluation.reporting import data_name, report_page, subject_of
from hf_icd.export.files import open_output, prepare_output
from hf_icd.export.inputs import check_apart
from hf_icd.runtime.core.errors import IcdError, IcdWarning, check_choice
from hf_icd.runtime.core.heuristics import HeuristicLike, to_heuristic
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.core.loading import ModelLike
from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.stages import approach_of, is_builtin
from hf_icd.runtime.terminology.editions import EditionLike, check_coding
from hf_icd.runtime.text.other_language import other_coder, warn_of_language

_USUAL_SPLIT = "validation"


def evaluate(
    model: ModelLike | None = None,
    data: Any = CODIESP,
    *,
    split: str | None = None,
    heuristic: HeuristicLike | None = None,
    report: str | os.PathLike | None = None,
    labels: Paths = None,
    text_column: str | None = None,
    id_column: str | None = None,
    codes_column: str | Sequence[str] | None = None,
    encounter_column: str | None = None,
    patient_column: str | None = None,
    setting: str | None = None,
    setting_column: str | None = None,
    edition: EditionLike | None = None,
    date_column: str | None = None,
    catalog: Paths = None,
    language: str | None = None,
    task: str | None = None,
    terms: Paths = None,
) -> dict[str, float]:
    """Measure a model on coded notes: MAP over the full ranking, the rest at the model's threshold.

    `data` is what `train` takes, and the other arguments are the flags of `hf-icd evaluate`.

    Example:
        >>> evaluate("runs/codiesp", "codiesp", split="validation")["map"]
        >>> evaluate("runs/ours", "audit.csv", report="report.html")
    """
    chosen = None if heuristic is None else to_heuristic(heuristic)
    check_coding(setting, edition)
    columns = Columns(
        text_column, id_column, codes_column, encounter_column, patient_column, setting_column, date_column
    )
    if report is not None:
        labels, terms, catalog = as_paths(labels), as_paths(terms), as_paths(catalog)
        check_apart([report], data, [labels, terms, catalog], model)
        prepare_output(report)
    loaded = load_coder(model, catalog=catalog, language=language, task=task, terms=terms).model
    notes = _coded_notes(loaded, data, columns, labels, split)
    records = [note.record() for note in notes]
    approaches = [approach_of(loaded, note.setting or setting, note.day or edition) for note in notes]
    predictions = predict_records(loaded, records, chosen, approaches)
    metrics = measure_predictions(loaded, predictions, records)
    if report is not None:
        of_codiesp = (split or _USUAL_SPLIT) if is_codiesp(data) else None
        name = data_name(codiesp.NAME, of_codiesp) if of_codiesp else data_name(data, split)
        subject = subject_of(model, loaded, name, of_codiesp, approaches)
        with open_output(report) as file:
            file.write(report_page(loaded, predictions, records, metrics, subject))
    return metrics


def coded_records(
    model: IcdPreTrainedModel, data: Any, columns: Columns, labels: Paths, split: str | None = None
) -> list[Record]:
    """Read notes to measure a model on, in its language and code systems."""
    return [note.record() for note in _coded_notes(model, data, columns, labels, split)]


def _coded_notes(
    model: IcdPreTrainedModel, data: Any, columns: Columns, labels: Paths, split: str | None
) -> list[Note]:
    if not is_codiesp(data):
        return _own_notes(model, data, CodedNotes(model.config.code_systems, columns, labels), split)
    refuse_for_codiesp(columns, labels)
    records = _codiesp_records(model, split or _USUAL_SPLIT)
    return [Note(record["id"], record["text"], "", record["codes"], record["evidence"]) for record in records]


def _codiesp_records(model: IcdPreTrainedModel, split: str) -> list[Record]:
    check_choice("split", split, ("train", "validation", "test"))
    systems = tuple(model.config.code_systems)
    if systems not in SYSTEM_TASKS:
        raise IcdError("CodiEsp has ICD-10 codes, and this model has other labels: evaluate it on your own data.")
    if message := training_warning(model, split):
        warnings.warn(message, IcdWarning, stacklevel=2)
    return list(codiesp.read_split(split, SYSTEM_TASKS[systems], model.config.language or "es"))


def _own_notes(model: IcdPreTrainedModel, data: Any, reader: CodedNotes, split: str | None) -> list[Note]:
    notes = read_evaluation_notes(data, reader, split)
    reader.finish()
    warn_of_language((note.text for note in notes), model.config.language, other_coder(is_builtin(model)))
    warn_of_unknown_codes(notes, model.catalog, model.config.code_systems)
    return notes
