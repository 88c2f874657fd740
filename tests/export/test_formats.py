import csv
import io
import json
import uuid
from html.parser import HTMLParser

import pytest
from fhir.resources.R4B.bundle import Bundle

from hf_icd.data.notes.note import Part
from hf_icd.export.formats import FORMATS, CodedNote

TEXT = "<script>alert(1)</script> =head CT & zoster"


def code(label, system, *words, **more):
    spans = [{"start": TEXT.index(word), "end": TEXT.index(word) + len(word), "text": word} | more for word in words]
    return {"label": label, "score": 0.9, "system": system, "billable": True, "description": "<b>", "evidence": spans}


NOTE = CodedNote('=1+1;@A1"><i>', TEXT, [code("B020", "icd10pcs", "=head CT"), code("B02.0", "icd10cm", "CT & zoster")])
UNCODED = CodedNote("007", "Well.", [])
ADMISSION = CodedNote(
    "A 1",
    f"{TEXT}\n\n{TEXT}",
    [code("B02.0", "icd10cm", "zoster", note="n2"), code("I10", "icd10cm")],
    [Part("n1", 0, len(TEXT)), Part("n2", len(TEXT) + 2, 2 * len(TEXT) + 2)],
    "P7",
)


def render(name, *notes):
    return "".join(FORMATS[name](notes))


def test_fhir_resources_keep_the_ids_of_the_first_release():
    namespace = uuid.UUID("6f1d3c0e-5a0b-4f43-9a57-1c2e8b7d4a90")
    names = [json.dumps([NOTE.id, NOTE.text, own["system"], own["label"]]) for own in NOTE.codes]
    found = [entry["resource"]["id"] for entry in json.loads(render("fhir", NOTE))["entry"]]
    assert found == [str(uuid.uuid5(namespace, name)) for name in names]


class Page(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.texts, self.marks, self.inside, self.title = set(), [], [], False, None
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.title = dict(attributes).get("title")
        if ("class", "text") in attributes:
            self.texts.append("")
            self.inside = True

    def handle_endtag(self, tag):
        self.inside, self.title = self.inside and tag != "div", None

    def handle_data(self, data):
        if self.inside:
            self.texts[-1] += data
        if self.title:
            self.marks.append((len(self.texts), data, self.title))


def test_csv_holds_no_formula_and_loses_no_note():
    text = render("csv", NOTE, UNCODED, ADMISSION)
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["id"], row["code"], row["evidence"], row["offsets"]) for row in rows] == [
        ("'=1+1;'@A1\"><i>", "B020", "'=head CT", "26 34"),
        ("'=1+1;'@A1\"><i>", "B02.0", "CT & zoster", "32 43"),
        ("007", "", "", ""),
        ("A 1", "B02.0", "zoster", "n2: 37 43"),
        ("A 1", "I10", "", ""),
    ]


def test_html_escapes_all_text_and_marks_overlapping_evidence():
    html = render("html", NOTE, UNCODED, ADMISSION)
    page = Page(html)
    assert page.texts == [TEXT, "Well.", TEXT, TEXT]
    assert page.marks == [
        (1, "=head ", "B020"),
        (1, "CT", "B020, B02.0"),
        (1, " & zoster", "B02.0"),
        (4, "zoster", "B02.0"),
    ]
    assert not page.tags & {"script", "b", "i", "link", "img"}
    assert "for a person to review" in html


def test_fhir_validates():
    text = render("fhir", UNCODED, NOTE, UNCODED, ADMISSION)
    bundle = Bundle.model_validate_json(text)
    procedure, condition, admitted, _ = (entry.resource for entry in bundle.entry)
    assert (type(procedure).__name__, procedure.status, procedure.meta.tag[0].code) == (
        "Procedure",
        "unknown",
        "provisional",
    )
    assert (procedure.code.coding[0].system, procedure.code.coding[0].code) == (
        "http://www.cms.gov/Medicare/Coding/ICD10",
        "B020",
    )
    assert (condition.code.coding[0].system, condition.code.coding[0].code) == (
        "http://hl7.org/fhir/sid/icd-10-cm",
        "B02.0",
    )
    assert condition.verificationStatus.coding[0].code == "provisional"
    references = (admitted.subject, admitted.encounter, admitted.evidence[0].detail[0])
    assert [reference.identifier.value for reference in references] == ["P7", "A 1", "n2"]
    assert len({entry.fullUrl for entry in bundle.entry}) == 4


@pytest.mark.parametrize("notes", [[], [UNCODED]])
def test_a_bundle_without_codes_has_no_empty_list(notes):
    assert json.loads(render("fhir", *notes)) == {"resourceType": "Bundle", "type": "collection"}
