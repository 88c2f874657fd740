"""Files as users have them, made in memory."""

import csv
import io
import zipfile

import openpyxl
import pyarrow
from pyarrow import parquet

from hf_icd.data.files.sources import Source
from hf_icd.data.notes.columns import Columns
from tests.reading import read_records


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def as_xlsx(*sheets, edit=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    book.save(file)
    return file.getvalue()


def as_parquet(objects, **options):
    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(objects) if isinstance(objects, list) else objects, file, **options)
    return file.getvalue()


def as_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def source(name, content):
    return Source.from_bytes(name, content if isinstance(content, bytes) else content.encode())


def read(name, content, systems=("icd10cm",), **columns):
    return read_records(source(name, content), systems, Columns(**columns))


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
