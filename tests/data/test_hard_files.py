"""Files that were misread, cost far more than their size, or put a note's words in a message."""

import json
import tracemalloc

import pyarrow
import pytest
from openpyxl.styles import Font

from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.corpora.own_corpus import own_corpus
from hf_icd.data.files import sources
from hf_icd.data.files.tables import read_table
from hf_icd.data.notes import table_notes
from hf_icd.data.notes.code_cells import parse_codes
from hf_icd.data.notes.coded import CodedNotes
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.language import language_code
from hf_icd.data.notes.note import BadRecord
from hf_icd.data.notes.reading import read_notes, stream_notes
from hf_icd.data.notes.row_codes import Reading
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from tests.files import as_csv, as_parquet, as_xlsx, as_zip, read, source, write


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "name",
    ["Account #", "Acct No.", "HSP_ACCOUNT_ID", "Chart ID", "Accession Number", "Claim ID", "FIN", "FIN #", "Note #"],
)
def test_a_hospital_s_names_for_ids(name):
    assert [note.id for note in read_notes(source("a.csv", f"{name},Text\n0071,Gout\n0072,Cough\n"))] == [
        "0071",
        "0072",
    ]


@pytest.mark.parametrize(
    ("header", "columns"),
    [("Account #,MRN", {}), ("Account #,Who", {"patient": "who"}), ("note_id,subject_id", {}), ("FIN,Chart #", {})],
)
def test_a_known_patient_reaches_the_note(header, columns):
    notes = read_notes(source("a.csv", f"{header},Text\nA1,77,Gout\nA2,77,Cough\n"), Columns(**columns))
    assert [(note.id, note.patient) for note in notes] == [("A1", "77"), ("A2", "77")]


def test_a_patient_may_be_the_id_or_be_missing():
    assert [(note.id, note.patient) for note in read_notes(source("a.csv", "MRN,Text\n77,Gout\n"))] == [("77", "77")]
    assert [note.patient for note in read_notes(source("a.csv", "id,MRN,Text\n1,,Gout\n2,NULL,Cough\n"))] == [None] * 2


@pytest.mark.parametrize("content", ["Ward,Text\n7,Gout\n8,Cough\n", "Account #,Text\n7,Gout\n7,Cough\n"])
def test_numbering_is_said(content):
    with pytest.warns(IcdWarning, match="a.csv: .*numbered.*--id-column"):
        assert [note.id for note in read_notes(source("a.csv", content))] == ["1", "2"]


def test_languages_by_any_of_their_codes():
    assert [language_code(code) for code in ("spa", "ES", "es-MX", "eng", "ger", "rus")] == [
        "es",
        "es",
        "es",
        "en",
        "de",
        "ru",
    ]
    with pytest.raises(IcdError, match="ISO 639"):
        language_code("sp")
    rows = [{"id": n, "text": f"Кашель {n}", "codes": "a"} for n in range(3)]
    with pytest.warns(IcdWarning, match="no negation cues for the language 'ru'"):
        own_corpus(rows, CodedNotes(["other"], Columns()), language="rus")


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("Пневмония", "cp1251", "Windows-1251"),
        ("Пациент поступил с кашлем, CRP 40.", "koi8-r", "KOI8-R"),
        ("Ο ασθενής έχει πυρετό και βήχα.", "cp1253", "Windows-1253"),
        ("Pacjent zgłosił się z gorączką i kaszlem.", "cp1250", "Windows-1250"),
        ("患者は発熱と咳を訴えて来院した。", "cp932", "Shift JIS"),
        ("Fièvre élevée, à surveiller: “grippe”.", "cp1252", "Windows-1252"),
        ("¿Niño de 3 años, 38ºC, 2ª dosis?", "cp1252", "Windows-1252"),
    ],
)
def test_code_pages(text, encoding, name):
    with pytest.warns(IcdWarning, match=f"read as {name}"):
        (note,) = read_notes(source("a.csv", as_csv([["id", "text"], [1, text]]).encode(encoding)))
    assert note.text == text


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_catalogue_has_the_same_decoder(tmp_path, encoding):
    write(tmp_path, {"icd10cm_codes_2031.txt": "G20     Parkinson’s disease\r\n".encode(encoding)})
    assert read_catalog([tmp_path]).describe("G20", "icd10cm") == "Parkinson’s disease"


def test_a_catalogue_and_the_scorer_have_the_same_zip_reader(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "_PLAUSIBLE_BYTES", 1000)
    write(tmp_path, {"a.zip": as_zip({"a.tsv": " " * 1_000_000}), "run.tsv": "a\ti10\n"})
    with pytest.raises(IcdError, match="not plausible"):
        read_catalog([tmp_path / "a.zip"])
    run = tmp_path / "run.tsv"
    assert cli("score", "--gold", run, "--run", run, "--valid-codes", tmp_path / "a.zip").refused("not plausible")


def shared(count, length):
    return pyarrow.DictionaryArray.from_arrays([0] * count, ["a" * length])


@pytest.mark.parametrize(
    "column",
    [
        lambda: shared(64, 30_000_000),
        lambda: shared(5000, 900_000),
        lambda: pyarrow.ListArray.from_arrays([0, 64], shared(64, 30_000_000)),
        lambda: pyarrow.StructArray.from_arrays([shared(64, 30_000_000)], ["inner"]),
    ],
    ids=["long", "many", "list", "struct"],
)
def test_parquet_cells_that_share_one_string(column):
    content = as_parquet(
        pyarrow.table({"text": column()}), compression="zstd", store_schema=False, write_statistics=False
    )
    assert len(content) < 5000
    previous = pyarrow.default_memory_pool()
    pyarrow.set_memory_pool(pool := pyarrow.proxy_memory_pool(previous))
    tracemalloc.start()
    try:
        with pytest.raises(IcdError, match=r"not plausible|A record has over"):
            list(read_table(source("a.parquet", content), None))
        assert pool.max_memory() + tracemalloc.get_traced_memory()[1] < 400_000_000
    finally:
        tracemalloc.stop()
        pyarrow.set_memory_pool(previous)
        POOLS.append(pool)


POOLS = []  # A pool must outlive the buffers that came from it.


@pytest.mark.parametrize(
    "content",
    [
        "id,text,codes\n1,Seen by\nQuirke, who has gout, and a cough\n",
        "id,codes,text\n1,I10,Seen by\nQuirke, who has gout, and a cough\n",
        "id,codes,text\n1,I10,Seen by\nQuirke\n",
        "id,text\n1,Seen by\nQuirke, a, b, c\n2,Record\n4481923, a, b\n",
        "id,text\n1,Seen by\nQuirke, twice\n2,And by\nQuirke, once\n",
        "id,text,codes\n1,Gout,Quirke2\n",
        "Quirke,pneumonia\nJones,gout\n",
        "note1,Quirke coughs,R05\nnote2,Well,\n",
        "Discharge summary,Quirke\nDischarge summary,Jones\n",
        "17,Discharge summary,Quirke has HIV,B20\n18,Discharge summary,Well,\n",
    ],
)
def test_no_word_of_a_note_reaches_a_message(content):
    reading = Reading(systems=["icd10cm"], needs_codes="id,text\n" not in content)
    try:
        said = [repr(r) for r in stream_notes([source("a.csv", content)], reading) if isinstance(r, BadRecord)]
    except IcdError as error:
        said = [str(error)]
    assert said
    assert not any(word in message.lower() for message in said for word in ("quirke", "4481923"))


def test_a_true_id_is_still_named_and_a_split_note_is_noticed():
    reading = Reading()
    *_, bad = stream_notes([source("a.csv", "id,text\nN-9,Seen by\nQuirke, today\nN-10,a,b\n")], reading)
    assert str(bad).startswith("a.csv, row 4 (id 'N-10')")
    with pytest.warns(IcdWarning, match="row 3: Its id is unlike"):
        reading.notices.warn()


def test_escape_codes_never_reach_the_terminal(cli, tmp_path):
    write(tmp_path, {"a\x1b[2J.csv": "id,\x1b]0;x\x07\x9b\n1,Gout\n"})
    outcome = cli("predict", tmp_path)
    assert outcome.refused(r"a\x1b[2J.csv", r"\x1b]0;x\x07\x9b")
    assert cli("predict", "--\x1b[2J").err.strip().isprintable()
    assert all(str(kind("\x1b[2J")).isprintable() for kind in (IcdError, IcdWarning))
    assert str(BadRecord(None, "\x1b[2J", "Bad.")).isprintable()


def test_new_keys_cost_only_their_own_row(monkeypatch):
    widths, find = [], table_notes.find_layout
    monkeypatch.setattr(table_notes, "find_layout", lambda names, *a: widths.append(len(names)) or find(names, *a))
    lines = (json.dumps({"id": n, "text": "Gout", f"k{n}": 1, f"dx{n}": "M109"}) for n in range(300))
    assert [record["codes"] for record in read("a.jsonl", "\n".join(lines))] == [["M10.9"]] * 300
    assert max(widths[1:]) <= 5


def test_short_rows_under_a_wide_header_stay_short():
    content = as_csv([["id", "text", *range(3000)], [1, "Gout"], [2, "Cough"]])
    assert [len(row.cells) for row in read_table(source("a.csv", content), Columns().is_header)] == [3002, 200]


def test_a_long_run_of_spaces_in_a_cell():
    assert parse_codes(f"I10{' ' * 1_000_000};E11,9", ["icd10cm"]) == ["I10", "E11.9"]


def test_a_formatted_cell_far_to_the_right_widens_no_row(monkeypatch):
    def format_the_corner(sheet):
        sheet["XFD1"].font = Font(bold=True)

    widths, header = [], Columns().is_header
    content = as_xlsx([["id", "text", "codes"], [1, "Gout"]], edit=format_the_corner)
    (row,) = read_table(source("a.xlsx", content), lambda cells: widths.append(len(cells)) or header(cells))
    assert (row.cells, max(widths)) == ({"id": 1, "text": "Gout", "codes": ""}, 3)


@pytest.mark.parametrize("version", ['"' + "9" * 5000 + '"', "9" * 5000, '"Quirke"', "1e999"], ids=range(4))
def test_an_absurd_format_version(cli, tmp_path, version):
    write(tmp_path, {"a.jsonl": f'{{"id": "a", "text": "Gout", "format_version": {version}}}'})
    outcome = cli("predict", tmp_path / "a.jsonl")
    assert outcome.refused("line 1")
    write(tmp_path, {"model/config.json": f'{{"model_type": "icd-evidence", "format_version": {version}}}'})
    assert cli("predict", "--text", "Gout", "--model", tmp_path / "model").refused("damaged")
    assert "Quirke" not in outcome.err


def test_a_second_text_is_not_dropped_in_silence(cli):
    assert "--text is given 2 times" in cli("predict", "--text", "a", "--text=b", "--workers", 0).err
