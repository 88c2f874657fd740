"""The output formats by name, and those that are lines of text."""

import csv
import io
import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hf_icd.data.corpora.codiesp import MENTION_TYPES
from hf_icd.export.coded_note import REVIEW_NOTICE, CodedNote, Format
from hf_icd.export.fhir import FHIR
from hf_icd.export.html import HTML
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Evidence

_CSV_COLUMNS = ("id", "code", "system", "score", "billable", "description", "evidence", "offsets", "rank_score")


def table(note: CodedNote) -> str:
    console = Console(color_system=None, highlight=False)
    grid = Table(box=None, pad_edge=False)
    for column in ("code", "score", "description", "evidence"):
        grid.add_column(column, no_wrap=column in ("code", "score"), overflow="fold")
    for code in note.codes:
        evidence = " | ".join(_printable(_in_note(span, span["text"])) for span in code["evidence"])
        grid.add_row(*map(Text, (_printable(code["label"]), f"{code['score']:.2f}", code["description"], evidence)))
    with console.capture() as capture:
        console.print(grid if note.codes else "no codes")
    return "\n".join([_printable(note.id), *(line.rstrip() for line in capture.get().splitlines()), "\n"])


def jsonl(note: CodedNote) -> str:
    line = json.dumps({"id": note.id, "codes": note.codes}, ensure_ascii=False)
    for character in "\x85\u2028\u2029":  # Some readers end a line at these.
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"


def csv_rows(note: CodedNote) -> str:
    """A row for each code. A note without codes has one row, so that it doesn't look lost."""
    rows = [
        (
            note.id,
            code["label"],
            code["system"],
            f"{code['score']:.4f}",
            {True: "yes", False: "no", None: ""}[code["billable"]],
            code["description"],
            " | ".join(" ".join(span["text"].split()) for span in code["evidence"]),
            " | ".join(_in_note(span, f"{span['start']} {span['end']}") for span in code["evidence"]),
            f"{code['rank_score']:.4f}" if "rank_score" in code else "",
        )
        for code in note.codes
    ]
    return _csv(rows or [(note.id, *[""] * (len(_CSV_COLUMNS) - 1))])


def codiesp(note: CodedNote) -> str:
    return "".join(f"{_tsv_cell(note.id)}\t{code['label'].lower()}\n" for code in note.codes)


def codiesp_x(note: CodedNote) -> str:
    """One span a code: extra spans cost nothing under the official rule, so more would flatter a run."""
    return "".join(
        f"{_tsv_cell(str(span.get('note', note.id)))}\t{span['start']} {span['end']}\t"
        f"{MENTION_TYPES[code['system']]}\t{code['label'].lower()}\n"
        for code in note.codes
        for span in code["evidence"][:1]
    )


FORMATS = {
    "table": Format(table, tail=lambda _: f"{REVIEW_NOTICE}\n"),
    "jsonl": Format(jsonl),
    "csv": Format(csv_rows, head=lambda: _csv([_CSV_COLUMNS])),
    "codiesp": Format(codiesp),
    "codiesp-x": Format(codiesp_x, icd_only=True),
    "html": HTML,
    "fhir": FHIR,
}


def _in_note(span: Evidence, text: str) -> str:
    return f"{span.get('note')}: {text}" if "note" in span else text


def _printable(text: str) -> str:
    """Keep a note's control characters away from the terminal."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _csv(rows: Iterable[Sequence[str]]) -> str:
    file = io.StringIO()
    csv.writer(file).writerows(map(_inert, row) for row in rows)
    return file.getvalue()


def _inert(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula, even one that splits the line at semicolons."""
    return ";".join(
        f"'{piece}" if piece.lstrip(' "').startswith(tuple("=+-@\t\r\n＝＋－＠")) else piece
        for piece in cell.split(";")
    )


def _tsv_cell(note_id: str) -> str:
    if set(note_id) & set("\t\r\n"):
        raise IcdError("Its id has a tab or a line break, which a CodiEsp run can't hold: use jsonl.")
    return note_id


def format_for(output: str | os.PathLike | None) -> str:
    """Give the format that a file's suffix names, or else the table."""
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    return suffix if suffix in ("csv", "html", "jsonl") else "table"
