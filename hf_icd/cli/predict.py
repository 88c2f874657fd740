"""`hf-icd predict`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import hf_icd
from hf_icd.cli import options

SOME_NOT_CODED = 3


def predict(
    paths: Annotated[
        list[str] | None,
        Argument(help="Tables, text, Word, PDF or FHIR files, folders, zips, Hub dataset ids, or - for a pipe."),
    ] = None,
    text: Annotated[str | None, Option(help="A note to code.")] = None,
    model: options.Model = None,
    top_k: Annotated[int | None, Option(help="Give up to this many codes, whatever the threshold.")] = None,
    threshold: Annotated[float | None, Option(help="In place of the model's tuned threshold.")] = None,
    heuristic: options.HeuristicName = None,
    format: Annotated[
        str | None, Option(help="table, jsonl, csv, html, fhir, codiesp or codiesp-x. By default, --output's suffix.")
    ] = None,
    output: Annotated[Path | None, Option(help="A file, in place of standard output.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the unfinished run to this --output.")] = False,
    workers: Annotated[int, Option(help="Processes that share the work, a core each.")] = 1,
    device: Annotated[str | None, Option(help="cpu, cuda, cuda:1 and so on. A GPU by default, if any.")] = None,
    split: Annotated[str | None, Option(help="Of a Hub dataset that has several.")] = None,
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
    if not paths and text is None and sys.stdin is not None and not sys.stdin.isatty():
        paths = ["-"]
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
