import base64
import gzip
import io
import json
import sys

import docx
import numpy as np
import pypdf
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from fhir.resources.R4B.bundle import Bundle
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import hf_icd
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.reading import read_notes, stream_notes
from hf_icd.data.notes.row_codes import Reading
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from tests.files import as_zip, source, write

TEXT = "Neumonía and gout."
SCAN = "Fax 555 0100 page 1"


def as_docx(text=TEXT, edit=None):
    document, file = docx.Document(), io.BytesIO()
    document.add_paragraph(text)
    if edit:
        edit(document)
    document.save(file)
    return file.getvalue()


def as_pdf(*pages):
    """The page `SCAN` is a picture with a fax machine's line on it. The others have a small logo."""
    file = io.BytesIO()
    with rc_context({"pdf.fonttype": 42}), PdfPages(file) as pdf:
        for text in pages:
            figure = Figure(figsize=(4, 4), dpi=20)
            figure.figimage(np.eye(80 if text == SCAN else 8))
            figure.text(0.1, 0.5, text)
            pdf.savefig(figure)
    return file.getvalue()


def locked(content, password):
    writer, file = pypdf.PdfWriter(clone_from=io.BytesIO(content)), io.BytesIO()
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    return file.getvalue()


PDF, DOCX, RTF = as_pdf(TEXT), as_docx(), rb"{\rtf1\ansi\ansicpg1252 Neumon\'eda and {\b gout}.}"


def notes(name, content, **columns):
    return [(note.id, note.text.strip()) for note in read_notes(source(name, content), Columns(**columns))]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.docx", DOCX),
        ("a", DOCX),
        ("a.pdf", PDF),
        ("a.PDF", locked(PDF, "")),
        ("a.pdf.gz", gzip.compress(PDF)),
        ("a.rtf", RTF),
        ("all.zip", as_zip({"a.docx": DOCX, "~$a.docx": b""})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_document_is_one_note(name, content):
    assert notes(name, content) == [("a", TEXT)]


def test_word_s_tables_fields_and_tracked_changes():
    def edit(document):
        for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Fever", "No"), strict=True):
            cell.text = text
        for xml in (
            "<w:del {}><w:r><w:delText>Asthma</w:delText></w:r></w:del>",
            "<w:ins {}><w:r><w:t>Anemia</w:t><w:br/></w:r></w:ins>",
            "<w:sdt {}><w:sdtContent><w:r><w:t>Cough</w:t></w:r></w:sdtContent></w:sdt>",
        ):
            document.paragraphs[0]._p.append(parse_xml(xml.format(nsdecls("w"))))

    assert notes("a.docx", as_docx("Plan: ", edit)) == [("a", "Plan: Anemia\nCough\nFever\tNo")]


def test_a_scanned_page_among_others_is_named():
    with pytest.warns(IcdWarning, match="a.pdf, page 2: Not read: the page is a scan"):
        assert notes("a.pdf", as_pdf("Gout.", SCAN, "Cough.")) == [("a", "Gout.\n\nCough.")]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", as_pdf(SCAN), "is a scan.*OCR"),
        ("a.pdf", as_pdf(""), "is a scan.*OCR"),
        ("a.pdf", locked(PDF, "secret"), "password"),
        ("a.pdf", PDF[:300], "damaged"),
        ("a.pdf", b"", "empty"),
        ("a.docx", as_docx(""), "no text.*OCR"),
        ("a.docx", DOCX[:900], "damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0" + bytes(99), r"\.docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(name, content, words, caplog):
    with pytest.raises(IcdError, match=f"{name}.*{words}"):
        notes(name, content)
    assert not [record for record in caplog.records if record.name.startswith("pypdf")]


def test_without_the_extra_the_run_stops_and_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdf", None)
    with pytest.raises(IcdError, match=r"extra \[documents\]"):
        list(stream_notes([source("a.pdf", PDF)], Reading()))


def test_a_folder_gives_each_note_once_and_takes_labels(tmp_path):
    files = {"1.txt": "Cough.", "1.pdf": PDF, "2.docx": DOCX, "2.pdf": PDF, "3.pdf": PDF}
    labels = write(tmp_path, {"labels.csv": "file,codes\n3.pdf,M10.9\n"}) / "labels.csv"
    with pytest.warns(IcdWarning, match=r"1\.pdf \(and 1 more\): Not read"):
        loaded = hf_icd.load_notes(write(tmp_path / "notes", files), labels=labels)
    assert [(row["id"], row["text"].strip(), row["codes"]) for row in loaded] == [
        ("1", "Cough.", []),
        ("2", TEXT, []),
        ("3", TEXT, ["M10.9"]),
    ]


def attachment(content, kind="text/plain"):
    return {"attachment": {"contentType": kind, "data": base64.b64encode(content).decode()}}


def document(name, *content, **more):
    resource = {"resourceType": "DocumentReference", "id": name, "status": "current"}
    resource |= {"subject": {"reference": "Patient/p1"}, "context": {"encounter": [{"reference": "Encounter/e1"}]}}
    return resource | {"content": list(content) or [attachment(TEXT.encode())]} | more


def bundle(*resources):
    entries = [
        {"fullUrl": f"urn:uuid:0000000{n}-0000-4000-8000-000000000000", "resource": r} for n, r in enumerate(resources)
    ]
    content = json.dumps({"resourceType": "Bundle", "type": "collection", "entry": entries}, indent=1)
    Bundle.model_validate_json(content)
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one.json", json.dumps(document("d1"), indent=2)),
        ("bundle.json", bundle(document("d1"))),
        ("DocumentReference.ndjson", json.dumps(document("d1")) + "\n"),
        ("no-suffix", json.dumps([document("d1", attachment(PDF, "application/pdf"))])),
        ("a.json", json.dumps(document("d1", attachment(RTF, "text/rtf"), attachment(b"?", "image/tiff")))),
        ("a.json", json.dumps(document("d1", attachment(b"?", "application/pdf"), attachment(TEXT.encode())))),
        ("a.json", json.dumps(document("d1", attachment(TEXT.encode("cp850"), "text/plain; charset=ibm850")))),
        ("a.json", json.dumps(document("d1", attachment(b"<p>Neumon&iacute;a and <b>gout</b>.</p>", "text/html")))),
    ],
    ids=lambda value: value[:20],
)
def test_fhir_documents(name, content):
    (note,) = read_notes(source(name, content))
    assert (note.id, note.text.strip(), note.patient) == ("d1", TEXT, "p1")


def test_a_bundle_s_binaries_encounters_and_withdrawn_documents():
    binary = {"resourceType": "Binary", "id": "b", **attachment(b"Cough.")["attachment"]}
    patient = {"reference": "urn:uuid:00000000-0000-4000-8000-000000000000"}
    content = bundle(
        {"resourceType": "Patient", "id": "p1"},
        document("d1", subject=patient),
        document("d2", {"attachment": {"url": "Binary/b"}}),
        document("d3", attachment(b"Wrong patient."), status="entered-in-error"),
        binary,
    )
    with pytest.warns(IcdWarning) as caught:
        assert notes("a.json", content, encounter="encounter") == [("e1", f"{TEXT}\n\nCough.")]
    assert [str(warning.message)[:55] for warning in caught] == [
        "a.json, record 1, entry 1 (and 1 more): Not read: of FH",
        "a.json, record 1, entry 4: Not read: the document is su",
    ]


def test_a_bad_resource_takes_no_other_with_it():
    resources = [
        document("d1", {"attachment": {"contentType": "text/plain", "url": "Binary/elsewhere"}}),
        document("d2", {"attachment": {"data": "Quirke has gout!"}}),
        document("d3", attachment(as_pdf(SCAN), "application/pdf")),
        document("d4", content=7, subject=[], context="x"),
        document("d5"),
    ]
    *bad, good = stream_notes([source("a.ndjson", "\n".join(map(json.dumps, resources)))], Reading())
    assert ([record.id for record in bad], good.text) == (["d1", "d2", "d3", "d4"], TEXT)
    for record, words in zip(bad, ("no address is fetched", "not base64", "is a scan", "no text"), strict=True):
        assert words in record.cause
