"""An audit's output formats."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from hf_icd.auditing.findings import NOTICE, AuditedNote
from hf_icd.auditing.page import PAGE
from hf_icd.export.coded_note import Format
from hf_icd.export.formats import csv_lines, evidence_cells, json_line, printable, quoted

_CSV_COLUMNS = ("id", "priority", "kind", "code", "description", "other_code", "reason", "evidence", "offsets")


def table(note: AuditedNote) -> str:
    console = Console(color_system=None, highlight=False)
    grid = Table(box=None, pad_edge=False)
    for column in ("finding", "code", "reason", "evidence"):
        grid.add_column(column, no_wrap=column in ("finding", "code"), overflow="fold")
    for finding in note.findings:
        reason = "\n".join(filter(None, [note.descriptions[finding.code], printable(finding.reason)]))
        grid.add_row(*map(Text, (finding.kind, printable(finding.code), reason, quoted(finding.evidence))))
    with console.capture() as capture:
        console.print(grid if note.findings else "no findings")
    return "\n".join([printable(note.id), *(line.rstrip() for line in capture.get().splitlines()), "\n"])


def jsonl(note: AuditedNote) -> str:
    findings = [
        {"kind": own.kind, "code": own.code, "reason": own.reason, "evidence": own.evidence} for own in note.findings
    ]
    return json_line({"id": note.id, "findings": findings})


def csv_rows(note: AuditedNote) -> str:
    """A row for each finding. A note without findings has one row, so that it doesn't look lost."""
    rows: list[tuple[str, ...]] = [
        (own.kind, own.code, note.descriptions[own.code], own.other or "", own.reason, *evidence_cells(own.evidence))
        for own in note.findings
    ]
    return csv_lines((note.id, f"{note.priority:.2f}", *row) for row in rows or [("",) * (len(_CSV_COLUMNS) - 2)])


AUDIT_FORMATS: dict[str, Format[AuditedNote]] = {
    "table": Format(table, tail=lambda _: f"{NOTICE}\n"),
    "jsonl": Format(jsonl),
    "csv": Format(csv_rows, head=lambda: csv_lines([_CSV_COLUMNS])),
    "html": PAGE,
}
