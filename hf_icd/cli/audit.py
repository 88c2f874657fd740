"""`hf-icd audit`."""

from typing import Annotated

from typer import Exit, Option

import hf_icd
from hf_icd.cli import options
from hf_icd.cli.predict import SOME_NOT_CODED


def audit(
    paths: options.Inputs = None,
    model: options.Model = None,
    threshold: Annotated[
        float | None, Option(help="The score from which a code that was not billed is reported.")
    ] = None,
    format: Annotated[str | None, Option(help="table, jsonl, csv or html. By default, --output's suffix.")] = None,
    output: options.Output = None,
    resume: options.Resume = False,
    workers: options.Workers = 1,
    device: options.Device = None,
    split: options.Split = None,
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
    """Compare the codes in a file with its notes, and list what a person should check.

    A finding is a code that is missed, unsupported, less specific than documented, invalid or in conflict.
    A bad record is reported and the rest are audited; the exit status is then 3.
    """
    summary = hf_icd.audit(
        options.paths_or_pipe(paths),
        model=model,
        threshold=threshold,
        format=format,
        output=output,
        resume=resume,
        workers=workers,
        device=device,
        split=split,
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
    if summary.failed:
        raise Exit(SOME_NOT_CODED)
