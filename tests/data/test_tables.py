import csv
import gzip
import io
import json
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_icd.data.files import sources
from hf_icd.data.files.sources import Source
from hf_icd.data.notes.note import Note
from hf_icd.data.notes.reading import read_notes, stream_notes
from hf_icd.data.notes.table_notes import Reading
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from tests.files import as_csv, as_parquet, as_xlsx, as_zip, read, source
from tests.reading import read_records

HEADER = ["id", "text", "codes"]
ROWS = [["007", "Neumonía; fiebre, “alta”.", "J18.9;R50.9"], ["012", 'Diabetes, "stable".\nNo pain.', "E11.9"]]
OBJECTS = [{"id": name, "text": text, "codes": codes.split(";")} for name, text, codes in ROWS]
EXPECTED = [row | {"evidence": []} for row in OBJECTS]
LINES = "".join(json.dumps(row) + "\n" for row in OBJECTS)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


CLEAN = as_csv([HEADER, *ROWS])
FILES = {
    "clean.csv": CLEAN,
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "declared.csv": "sep=|\n" + as_csv([HEADER, *ROWS], delimiter="|"),
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "unmarked.csv": CLEAN.encode("utf-16-be"),
    "titled.csv": as_csv([["Notes"], [], ["", "", ""], [" ID ", "TEXT", "Codes "], ROWS[0], ["", ""], ROWS[1], []]),
    "metadata.csv": as_csv([["Report", "Discharges in May"], HEADER, *ROWS]),
    "spanish.csv": as_csv([["Nº Informe", "Texto clínico", "Códigos CIE-10"], *ROWS], delimiter=";"),
    "joined.csv": as_csv([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "wide.csv": as_csv([["id", "text", "dx1", "dx2"], *([*row[:2], *f"{row[2]};".split(";")[:2]] for row in ROWS)]),
    "long.csv": as_csv([HEADER, [*ROWS[0][:2], "j189"], ROWS[1], ["007", "", "R50,9"]]),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "no-suffix": LINES,
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"version": 3, "notes": OBJECTS}),
    "columns.json": json.dumps({key: [row[key] for row in OBJECTS] for key in HEADER}),
    "book.xlsx": as_xlsx([["Notes"], ["Made by the records office"]], [["Export"], [], HEADER, *ROWS]),
    "table.parquet": as_parquet(OBJECTS),
    "table.csv.gz": gzip.compress(CLEAN.encode()),
    "export.zip": as_zip({"export/notes.csv": CLEAN, "__MACOSX/._notes.csv": b"\0\5"}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_records(name):
    assert read(name, FILES[name]) == EXPECTED


@pytest.mark.parametrize(
    "name", ["clean.csv", "lines.jsonl", "list.json", "book.xlsx", "table.parquet", "table.csv.gz"]
)
def test_standard_input(name, monkeypatch):
    content = FILES[name]
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content if name[0] in "bt" else content.encode())))
    assert read_records("-", ["icd10cm"]) == EXPECTED


@pytest.mark.parametrize(
    "text", ["Note, the patient has a cough.\nText: none.", "[**2101-4-2**] Fever", "Report\nCough"]
)
def test_prose_on_standard_input_is_one_note(text, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [note.text for note in read_notes("-")] == [text]


def test_windows_1252_is_read_and_said_even_when_it_shows_late():
    content = as_csv([HEADER, ["1", "cough " * 100_000, "R05"], *ROWS]).encode("cp1252")
    with pytest.warns(IcdWarning, match="Windows-1252"):
        records = read("a.csv", content)
    assert (len(records[0]["text"]), records[1:]) == (600_000, EXPECTED)


def test_an_accented_header_under_a_title_in_windows_1252():
    content = as_csv([["Altas"], [], ["Nº Informe", "Evolución", "Códigos"], *ROWS], delimiter=";").encode("cp1252")
    with pytest.warns(IcdWarning, match="Windows-1252"):
        assert read("a.csv", content) == EXPECTED


def test_a_long_json_list_streams():
    objects = [{"id": str(number), "text": "ñ\n" * 500} for number in range(400)]
    stream = io.BytesIO(json.dumps(objects, indent=1).encode())
    notes = read_notes(Source("a.json", lambda: stream, once=True))
    assert next(notes).id == "0"
    assert stream.tell() < len(stream.getvalue()) / 2
    assert [note.text for note in notes] == ["ñ\n" * 500] * 399


def test_a_sheet_keeps_the_zeros_that_it_shows():
    def show_zeros(sheet):
        sheet["A2"].number_format, sheet["C2"].number_format = "000", "0000000"

    content = as_xlsx([HEADER, [7, "Shunt._x000D_\n", 16070]], edit=show_zeros)
    assert read("a.xlsx", content, ["icd10pcs"]) == [
        {"id": "007", "text": "Shunt.\r\n", "codes": ["0016070"], "evidence": []}
    ]


def test_named_columns():
    content = "k,a,b,c,text\n1,Cough,R05,R51,x\n"
    (record,) = read("a.csv", content, text=" A", id="k", codes="b,c")
    assert record == {"id": "1", "text": "Cough", "codes": ["R05", "R51"], "evidence": []}


def test_column_names_tell_the_systems_apart():
    content = "text,Diagnóstico principal,procedures\nZoster,B020,B020\n"
    assert read("a.csv", content, ["icd10cm", "icd10pcs"])[0]["codes"] == ["B02.0", "B020"]
    with pytest.warns(IcdWarning, match="row 2: Procedure codes are left out"):
        assert read("a.csv", content)[0]["codes"] == ["B02.0"]


def test_a_column_of_descriptions_is_not_read_as_codes():
    with pytest.warns(IcdWarning, match="columns diagnosis"):
        assert read("a.csv", "text,diagnosis,icd10\nCoughs,Cough,R05\n")[0]["codes"] == ["R05"]


def test_spaces_belong_to_the_text_unless_they_pad_quotes():
    assert read("a.csv", "id,text,codes\n1,  Cough,R05\n")[0]["text"] == "  Cough"  # Offsets count them.
    assert read("a.csv", 'id, text, codes\n1, "Cough, dry" , R05\n')[0]["text"] == "Cough, dry"


def test_tsv_without_quoting():
    assert read("a.tsv", 'id\ttext\tcodes\n1\t"Dizzy" today\tR42\n')[0]["text"] == '"Dizzy" today'


def test_reviewed_notes_keep_their_evidence_and_their_labels():
    record = {"id": "a", "text": "Head CT", "codes": ["B020"]}
    record["evidence"] = [{"code": "B020", "spans": [{"start": 0, "end": 4}, {"start": 5, "end": 7}]}]
    uncoded = {"id": "b", "text": "Well", "codes": [], "evidence": []}
    rows = [row | {"format_version": 1, "note": "checked", "labels": ["x"]} for row in (record, uncoded)]
    assert read("a.jsonl", "\n".join(map(json.dumps, rows)), ["icd10cm", "icd10pcs"]) == [record, uncoded]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "id,text,report,codes\n1,Quirke,b,I10\n", "'text' and 'report'.*--text-column"),
        ("a.csv", "id,words,codes\n1,Quirke,I10\n", "among id, words, codes.*--text-column"),
        ("a.csv", "1,Quirke coughs,R05\n2,Well,\n", "must be a header"),
        ("a.csv", "id,text\n1,Quirke\n", "--codes-column"),
        ("a.csv", "Title\n\nid,text,codes\n1,Quirke,B020\n", "row 4.*B02.0 or a procedure"),
        ("a.csv", "id,text,codes\n1,Quirke,E11,9\n", "row 2.*beyond the header"),
        ("a.csv", 'id,text,codes\n1,"Quirke,I10\n2,b,I10\n', "row 2.*quotes"),
        ("a.csv", "id,text,codes\n1,Quirke,I10\n1,b,I10\n", "row 3.*--encounter-column.*--patient-column"),
        ("a.csv", "id,text,codes\n,Quirke,I10\n", "row 2.*'id' is empty"),
        ("a.csv", "id,text,codes\n", "holds no notes"),
        ("a.xlsx", as_xlsx([HEADER, ["1", "Quirke", 16070]]), "row 2.*16070 is a number"),
        ("a.xlsx", as_xlsx([HEADER, *ROWS], [HEADER, *ROWS]), "sheets"),
        ("a.xlsx", FILES["book.xlsx"][:900], "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(99), "save it as .xlsx"),
        ("a.parquet", FILES["table.parquet"][:-20], "not a whole Parquet"),
        ("a.json", json.dumps(OBJECTS)[:-9], "record 2.*not valid JSON"),
        ("a.jsonl", '{"id": "a", "text": "Quirke", "codes": [], "format_version": 3}', "version 3.*upgrade"),
        (
            "a.jsonl",
            json.dumps(OBJECTS[1] | {"evidence": [{"code": "I10", "spans": [{"start": 0, "end": 99}]}]}),
            "span",
        ),
        ("a.csv", bytes(range(256)) * 9, "binary"),
        ("a.txt", b"%PDF-1.7", "PDF"),
        ("a.txt", "Quirke " * 200_000, "limit of 1,000,000"),
        ("a.csv", f"id,text,codes\nlong,{'Quirke ' * 200_000},I10\n", "'long'.*1,400,000 characters"),
        ("a.csv.gz", FILES["table.csv.gz"][:-12], "damaged"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_the_file_and_the_cause_but_no_note(name, content, words):
    with pytest.raises(IcdError, match=words) as caught:
        read(name, content, ["icd10cm", "icd10pcs"])
    assert str(caught.value).startswith("a.")
    assert "Quirke" not in str(caught.value)


@pytest.mark.parametrize("name", ["a.zip", "a.xlsx", "a.csv.gz", "two.csv.gz"])
def test_archives_that_grow_absurdly(name, monkeypatch):
    monkeypatch.setattr(sources, "_PLAUSIBLE_BYTES", 100_000)
    content = b"text\n" + b" " * 5_000_000
    packed = gzip.compress(content) if name.endswith("gz") else as_zip({"a.csv": content})
    with pytest.raises(IcdError, match="not plausible"):
        read(name, packed + gzip.compress(b"\n") * name.startswith("two"))  # The second part hides the first's size.


def test_reading_goes_on_after_a_bad_row():
    content = 'id,text\na,"Cough" now\nb,Fever\nc,x,y\nd,"Rash\ne,Pain\n'
    records = stream_notes([source("a.csv", content)], Reading())
    assert [(record.id, isinstance(record, Note)) for record in records] == [
        ("a", False),
        ("b", True),
        ("c", False),
        ("d", False),
        ("e", True),
    ]


@seeded
@given(
    st.lists(st.text('ab ñ€,;|\t"\r\n=', min_size=1, max_size=20).map(lambda text: f"x{text}"), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
    st.sampled_from([[], [["Report of May"], []]]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_saved_table_reads_back(texts, delimiter, encoding, title, quoting):
    rows = [[f"0{number}", text] for number, text in enumerate(texts)]
    content = as_csv([*title, ["Id", "Text"], *rows], delimiter=delimiter, quoting=quoting).encode(encoding)
    with warnings.catch_warnings(action="ignore"):
        assert [[note.id, note.text] for note in read_notes(source("a.csv", content))] == rows


@settings(seeded, max_examples=400)
@given(st.sampled_from(list(FILES)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_in_one_line(name, position, removed, added):
    content = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    start = int(position * len(content))
    try:
        with warnings.catch_warnings(action="ignore"):
            records = read(name, content[:start] + added + content[start + removed :])
    except IcdError as error:
        assert "\n" not in str(error)
    else:
        assert all(record["id"] and isinstance(record["text"], str) for record in records)
