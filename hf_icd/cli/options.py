"""Options and output that several commands share."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Model = Annotated[str | None, Option(help="A model's folder or Hub id. Without it, a built-in coder.")]
Language = Annotated[str | None, Option(help="The built-in coder's language: en (the default) or es.")]
Task = Annotated[str | None, Option(help="What the built-in coder codes: diagnosis (the default), procedure or all.")]
Terms = Annotated[list[Path] | None, Option(help="A table of your own terms: `code` and `term`. Repeatable.")]
HeuristicName = Annotated[str | None, Option("--heuristic", help="Reorder the codes by H1 to H7.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]

Inputs = Annotated[
    list[str] | None,
    Argument(help="Tables, text, Word, PDF or FHIR files, folders, zips, Hub dataset ids, or - for a pipe."),
]
Output = Annotated[Path | None, Option(help="A file, in place of standard output.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the unfinished run to this --output.")]
Workers = Annotated[int, Option(help="Processes that share the work, a core each.")]
Device = Annotated[str | None, Option(help="cpu, cuda, cuda:1 and so on. A GPU by default, if any.")]
Split = Annotated[str | None, Option(help="Of a Hub dataset that has several.")]

_input = partial(Option, rich_help_panel="Your own notes")
Data = Annotated[
    list[str],
    Option(help="codiesp, or your notes: a file, a folder, a zip, a Hub dataset id, or - for a pipe. Repeatable."),
]
Labels = Annotated[list[Path] | None, _input(help="A file of ids and codes, for notes that have none. Repeatable.")]
TextColumn = Annotated[str | None, _input(help="The column of text, if it isn't found by its name.")]
IdColumn = Annotated[str | None, _input(help="The column of note ids.")]
CodesColumn = Annotated[list[str] | None, _input(help="A column of codes. Repeatable.")]
EncounterColumn = Annotated[str | None, _input(help="Code together the notes that share this column: an admission.")]
PatientColumn = Annotated[str | None, _input(help="The column of patient ids. Training keeps a patient on one side.")]

_coding = partial(Option, rich_help_panel="Guidelines and editions")
Setting = Annotated[
    str | None, _coding(help="inpatient, outpatient or auto for a claim's codes; mentions for every finding.")
]
Edition = Annotated[str | None, _coding(help="The fiscal year of ICD-10-CM, such as 2027, or a date of service.")]
SettingColumn = Annotated[str | None, _coding(help="A column that gives each note's setting.")]
DateColumn = Annotated[str | None, _coding(help="A column of dates of service, which choose each note's edition.")]
OfficialFiles = Annotated[
    list[Path] | None, _coding("--catalog", help="Official ICD-10-CM or -PCS files of another year. Repeatable.")
]


def one_or_all(values: list[str] | str | None) -> list[str] | str | None:
    """Give a repeatable flag's only value by itself, since "codiesp" names the corpus only when it is alone."""
    return values[0] if isinstance(values, list) and len(values) == 1 else values or None


def paths_or_pipe(paths: list[str] | None) -> list[str]:
    return paths or (["-"] if sys.stdin is not None and not sys.stdin.isatty() else [])


def print_metrics(metrics: dict[str, float], as_json: bool) -> None:
    if as_json:
        print(json.dumps(metrics))
        return
    width = max(map(len, metrics))
    for name, value in metrics.items():
        print(f"{name:<{width}}  {value if isinstance(value, int) else format(value, '.4f')}")
