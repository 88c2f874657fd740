"""Read a user's own table of codes, with their descriptions or their other names."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from hf_icd.data.files.rows import cell_text
from hf_icd.data.files.sources import Source
from hf_icd.data.files.tables import read_table
from hf_icd.data.notes.code_cells import NO_VALUE
from hf_icd.data.notes.columns import squash, version_column
from hf_icd.data.notes.mimic import system_of_file
from hf_icd.data.notes.row_codes import CodeColumns, Reading
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import system_of

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl")
_CODE = re.compile(
    r"(icd|cie|cim|dx|diagnosis|procedure)?(10|9)?(cm|pcs|es)?(code|codigo|cod|kode|label)|(icd|cie|cim)(10|9)?(cm|pcs|es)?"
)
_DESCRIPTION = re.compile(
    r"(long|short)?(desc(ription|ripcion)?|name|nombre|title|titel|titulo|libelle|display|literal)"
)
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x1f\x7f-\x9f]")  # Descriptions are printed in terminals.
_TERM = re.compile(r"(term|termino|synonym|sinonimo|phrase|frase|text|texto|abbreviation|abreviatura)s?|alias(es)?")


def read_term_table(content: bytes, name: str, systems: Sequence[str]) -> Catalog:
    """Read rows of a code and a description, a term or both. Only descriptions define which codes there are."""

    catalog = Catalog(edition=PurePath(name).name)
    columns: dict[tuple[str, ...], tuple[CodeColumns, list[list[str]]]] = {}
    reading = Reading(systems=systems)
    for row in read_table(Source.from_bytes(name, content), lambda cells: _roles(cells) is not None, reading.notices):
        header = tuple(row.cells)
        if row.fault:
            raise IcdError(f"{row.place}: {row.fault}")
        if header not in columns:
            if (roles := _roles(header)) is None:
                raise IcdError(f"{name} needs a header with one `code` column and a `description` or `term` column.")
            columns[header] = CodeColumns(roles[0], version_column(header), system_of_file(name)), roles
        code_column, ((code,), descriptions, terms) = columns[header]
        described, named = (_texts([row.cells[column] for column in role]) for role in (descriptions, terms))
        try:
            labels, _ = code_column.read(row, reading)
        except IcdError as error:
            raise IcdError(f"{row.place}: {error}") from None
        if not labels and (described or named) and cell_text(row.cells[code]).upper() in (*NO_VALUE, "[]"):
            raise IcdError(f"{row.place} has no code: fill it in, or delete the row.")
        for label in labels:
            system, others = system_of(label, systems).name, described + named
            if descriptions and not catalog.descriptions.setdefault(system, {}).get(label):
                catalog.descriptions[system][label] = others.pop(0) if described else ""
            if others:
                catalog.terms.setdefault(system, {}).setdefault(label, []).extend(others)
    reading.notices.warn()
    return catalog


def _roles(header: Sequence[str]) -> list[list[str]] | None:
    """Give the columns of codes, of descriptions and of terms, or None if these are not such a header."""

    roles = [[cell for cell in header if role.fullmatch(squash(cell))] for role in (_CODE, _DESCRIPTION, _TERM)]
    roles[1].sort(key=lambda cell: squash(cell).startswith("short"))
    return roles if len(roles[0]) == 1 and (roles[1] or roles[2]) else None


def _texts(cells: list[object]) -> list[str]:
    values = [value for cell in cells for value in (cell if isinstance(cell, list) else [cell]) if value is not None]
    return [text for value in values if (text := " ".join(_CONTROLS.sub(" ", str(value)).split()))]
