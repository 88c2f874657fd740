"""The output formats by name, and those that are lines of text."""

import csv
import io
import json
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hf_icd.data.corpora.codiesp import MENTION_TYPES
from hf_icd.export.coded_note import REVIEW_NOTICE, CodedNote, Format
from hf_icd.export.fhir import FHIR
from hf_icd.export.html import HTML
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import CodeResult, Evidence
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS, SYSTEMS

_CSV_COLUMNS = ("id", "code", "system", "score", "billable", "description", "evidence", "offsets", "rank_score")
_CLAIM_COLUMNS = ("sequence", "role", "reason", "status", "section")
_CONFIDENT = "confident"
_YES_NO = {True: "yes", False: "no", None: ""}


def table(note: CodedNote) -> str:
    console = Console(color_system=None, highlight=False)
    grid, has_claim = Table(box=None, pad_edge=False), note.has_claim
    marks = [_CONFIDENT] * note.has_confidence
    for column in (*["#", "role"] * has_claim, "code", "score", *marks, "description", "evidence"):
        grid.add_column(column, no_wrap=column not in ("description", "evidence"), overflow="fold")
    for code in note.in_order:
        claimed = [str(code.get("sequence") or "-"), code.get("role", "")] * has_claim
        scored = printable(code["label"]), f"{code['score']:.2f}", *[_YES_NO[code.get("confident")]] * len(marks)
        grid.add_row(*map(Text, (*claimed, *scored, printable(code["description"]), quoted(code["evidence"]))))
    with console.capture() as capture:
        console.print(grid if note.codes else "no codes")
        for code in note.in_order:
            if code.get("reason"):
                console.print(Text(f"{printable(code['label'])}: {code['reason']}"))
    return "\n".join([printable(note.id), *(line.rstrip() for line in capture.get().splitlines()), "\n"])


def jsonl(note: CodedNote) -> str:
    return json_line({"id": note.id, "codes": note.codes})


def json_line(record: object) -> str:
    line = json.dumps(record, ensure_ascii=False)
    for character in "\x85\u2028\u2029":  # Some readers end a line at these.
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"


def csv_rows(note: CodedNote, has_claims: bool = False, has_confidence: bool = False) -> str:
    """A row for each code. A note without codes has one row, so that it doesn't look lost."""
    rows = [
        (
            note.id,
            code["label"],
            code["system"],
            f"{code['score']:.4f}",
            _YES_NO[code["billable"]],
            code["description"],
            *evidence_cells(code["evidence"]),
            f"{code['rank_score']:.4f}" if "rank_score" in code else "",
            *(_claim_cells(code) if has_claims else ()),
            *[_YES_NO[code.get("confident")]] * has_confidence,
        )
        for code in note.in_order
    ]
    return csv_lines(rows or [(note.id, *[""] * (len(_csv_columns(has_claims, has_confidence)) - 1))])


def codiesp(note: CodedNote) -> str:
    return "".join(f"{_tsv_cell(note.id)}\t{code['label'].lower()}\n" for code in note.codes)


def codiesp_x(note: CodedNote) -> str:
    """One span a code: extra spans cost nothing under the official rule, so more would flatter a run."""
    return "".join(
        f"{_tsv_cell(str(span.get('note', note.id)))}\t{span['start']} {span['end']}\t"
        f"{_mention_type(code)}\t{code['label'].lower()}\n"
        for code in note.codes
        for span in code["evidence"][:1]
    )


FORMATS = {
    "table": Format(table, tail=lambda _: f"{REVIEW_NOTICE}\n"),
    "jsonl": Format(jsonl),
    "csv": Format(csv_rows, head=lambda: csv_lines([_CSV_COLUMNS])),
    "codiesp": Format(codiesp),
    "codiesp-x": Format(codiesp_x, icd_only=True),
    "html": HTML,
    "fhir": FHIR,
}


def spelling_of(name: str, has_claims: bool, has_confidence: bool = False) -> Format:
    """A CSV file has the columns of a claim only where the guidelines are on, and `confident` only if results do."""
    if name != "csv":
        return FORMATS[name]
    rows = partial(csv_rows, has_claims=has_claims, has_confidence=has_confidence)
    return Format(rows, head=lambda: csv_lines([_csv_columns(has_claims, has_confidence)]))


def _csv_columns(has_claims: bool, has_confidence: bool) -> tuple[str, ...]:
    return _CSV_COLUMNS + _CLAIM_COLUMNS * has_claims + (_CONFIDENT,) * has_confidence


def _claim_cells(code: CodeResult) -> list[str]:
    context = (" | ".join(str(span.get(key) or "") for span in code["evidence"]) for key in ("status", "section"))
    return [str(code.get("sequence") or ""), code.get("role", ""), code.get("reason") or "", *context]


def _mention_type(code: CodeResult) -> str:
    return MENTION_TYPES[ICD10PCS if SYSTEMS[code["system"]].is_procedure else ICD10CM]


def evidence_cells(evidence: Sequence[Evidence]) -> tuple[str, str]:
    """Give the words and the offsets, for a CSV file."""
    words = " | ".join(" ".join(span["text"].split()) for span in evidence)
    return words, " | ".join(_in_note(span, f"{span['start']} {span['end']}") for span in evidence)


def quoted(evidence: Sequence[Evidence]) -> str:
    """Give the words, for a terminal."""
    return " | ".join(printable(_in_note(span, _with_status(span))) for span in evidence)


def _with_status(span: Evidence) -> str:
    return span["text"] + (f" ({span['status']})" if span.get("status", "present") != "present" else "")


def _in_note(span: Evidence, text: str) -> str:
    return f"{span.get('note')}: {text}" if "note" in span else text


def printable(text: str) -> str:
    """Keep a note's control characters away from the terminal."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def csv_lines(rows: Iterable[Sequence[str]]) -> str:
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
