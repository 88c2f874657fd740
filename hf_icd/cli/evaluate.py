"""`hf-icd evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import hf_icd
from hf_icd.cli import options


def evaluate(
    data: options.Data,
    model: options.Model = None,
    split: Annotated[str | None, Option(help="Of CodiEsp or a Hub dataset: validation by default.")] = None,
    heuristic: options.HeuristicName = None,
    report: Annotated[Path | None, Option(help="Also write a report to this HTML file.")] = None,
    as_json: options.AsJson = False,
    labels: options.Labels = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    codes_column: options.CodesColumn = None,
    encounter_column: options.EncounterColumn = None,
    patient_column: options.PatientColumn = None,
    setting: options.Setting = None,
    setting_column: options.SettingColumn = None,
    edition: options.Edition = None,
    date_column: options.DateColumn = None,
    catalog: options.OfficialFiles = None,
    language: options.Language = None,
    task: options.Task = None,
    terms: options.Terms = None,
) -> None:
    """Measure a model on coded notes."""
    from hf_icd.data.notes.coded import as_paths
    from hf_icd.data.notes.columns import Columns
    from hf_icd.data.notes.reading import check_files

    columns = Columns(text_column, id_column, None, encounter_column, patient_column, setting_column, date_column)
    check_files(as_paths(data), columns)
    metrics = hf_icd.evaluate(
        model,
        options.one_or_all(data),
        split=split,
        heuristic=heuristic,
        report=report,
        labels=labels,
        text_column=text_column,
        id_column=id_column,
        codes_column=codes_column,
        encounter_column=encounter_column,
        patient_column=patient_column,
        setting=setting,
        setting_column=setting_column,
        edition=edition,
        date_column=date_column,
        catalog=catalog,
        language=language,
        task=task,
        terms=terms,
    )
    options.print_metrics(metrics, as_json)
