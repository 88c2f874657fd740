"""`hf-icd predict`."""

from typing import Annotated

from typer import Exit, Option

import hf_icd
from hf_icd.cli import options

SOME_NOT_CODED = 3


def predict(
    paths: options.Inputs = None,
    text: Annotated[str | None, Option(help="A note to code.")] = None,
    model: options.Model = None,
    top_k: Annotated[int | None, Option(help="Give up to this many codes, whatever the threshold.")] = None,
    threshold: Annotated[float | None, Option(help="In place of the model's tuned threshold.")] = None,
    heuristic: options.HeuristicName = None,
    format: Annotated[
        str | None, Option(help="table, jsonl, csv, html, fhir, codiesp or codiesp-x. By default, --output's suffix.")
    ] = None,
    output: options.Output = None,
    resume: options.Resume = False,
    workers: options.Workers = 1,
    device: options.Device = None,
    split: options.Split = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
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
    """Suggest codes for notes, each with its evidence, for a person to review.

    A bad record is reported and the rest are coded; the exit status is then 3.
    """
    if text is None:
        paths = options.paths_or_pipe(paths)
    summary = hf_icd.predict(
        paths or [],
        text=text,
        model=model,
        top_k=top_k,
        threshold=threshold,
        heuristic=heuristic,
        format=format,
        output=output,
        resume=resume,
        workers=workers,
        device=device,
        split=split,
        text_column=text_column,
        id_column=id_column,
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
