"""Steps 1 and 2: sections, problem lines, stems and status."""

import pytest

from hf_icd.runtime.text.clinical.reader import Reader
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.packs import usage_of

READER = Reader(usage_of("en"))


def context(text, words):
    start = text.index(words)
    return READER.read(text).context_at(start, start + len(words))


def stems(text):
    return [word.stem for statement in READER.read(text).statements for word in statement.words]


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("gout", None),
        ("ASSESSMENT\ngout", "assessment"),
        ("assessment and plan:\n\ngout", "assessment"),
        ("## Past Medical History\r\n- gout", "past_history"),
        ("Seen today. IMPRESSION: gout", "diagnoses"),
        ("Seen today. IMPRESSION Acute gout", "diagnoses"),
        ("HISTORY:,  Pain.,POSTOPERATIVE DIAGNOSES:,1.  Cyst.,2.  Acute gout.", "diagnoses"),
        ("My impression is gout", None),
        ("Allergies: none\nHe has gout", None),
        ("ASSESSMENT\n1. Asthma\nLabs: none today\n2. Acute gout", "assessment"),
        ("ASSESSMENT\nMedical Reasoning: it is gout", "assessment"),
        ("Diagnosis: cyst\n" + "The skin was cleaned and draped. " * 8 + "He has gout", None),
    ],
)
def test_sections(text, section):
    assert context(text, "gout")[1] == section


def test_a_headings_words_are_not_read():
    assert stems("HISTORY OF PRESENT ILLNESS\nGout. FAMILY HISTORY: none") == ["gout", "none"]


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("A 70-year-old with gout.", "present"),
        ("No fever but gout.", "present"),
        ("No fever, mild gout.", "present"),
        ("COPD without exacerbation, gout.", "present"),
        ("Brought by her mother with gout.", "present"),
        ("Three day history of gout.", "present"),
        ("Gout, likely due to a diuretic.", "present"),
        ("No angina, and his gout is quiet.", "present"),
        ("No fever, chills or gout.", "absent"),
        ("Denies:\n- fever\n- gout", "absent"),
        ("(-) gout", "absent"),
        ("Gout: no", "absent"),
        ("Gout, sepsis and lupus were ruled out.", "absent"),
        ("No family history of gout.", "absent"),
        ("Probable gout.", "uncertain"),
        ("Gout versus cellulitis.", "uncertain"),
        ("Gout cannot be ruled out.", "uncertain"),
        ("Findings consistent with gout.", "uncertain"),
        ("Side effects include rash, cough and gout.", "hypothetical"),
        ("Return for:\n- fever\n- gout", "hypothetical"),
        ("Gout prophylaxis.", "hypothetical"),
        ("H/o asthma, gout.", "historical"),
        ("Gout in 2011.", "historical"),
        ("Her father had gout.", "family"),
        ("Gout in her father.", "family"),
        ("FAMILY HISTORY\nGout", "family"),
    ],
)
def test_status(text, status):
    assert context(text, "gout" if "gout" in text else "Gout")[0] == status


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("CKD IIIb", "chronic kidney disease stage 3b"),
        ("non-displaced fx", "nondisplaced fractures"),
        ("renal stones", "kidney calculus"),
        ("Ménière's", "meniere"),
        ("n/v", "nausea and vomiting"),
        ("E. coli", "Escherichia coli"),
    ],
)
def test_wordings_that_read_alike(one, other):
    assert stems(one) == stems(other)


def test_an_abbreviation_is_read_by_its_context_or_its_definition():
    story = "She was seen in the clinic today and we spoke at length about how things are going. " * 3
    arthritis = READER.stemming.stem("arthritis")
    assert arthritis in stems(f"{story}Her RA is quiet on methotrexate.")
    assert arthritis not in stems(f"{story}She is 98% on RA.")
    assert stems("Reactive arthritis (RA). RA").count(READER.stemming.stem("reactive")) == 3


def test_a_list_without_line_breaks_is_cut_at_its_numbers():
    text = "Diagnoses: 1. Gout 2. CKD stage 3. Asthma 3. Anemia"
    sentences = [
        (text[own.place.start : own.place.end].strip(), own.place.marker) for own in READER.read(text).statements
    ]
    assert sentences == [("Gout", "number"), ("CKD stage 3", "number"), ("Asthma", ""), ("Anemia", "number")]


def test_an_empty_pack_reads_everything_as_present():
    reading = Reader(Usage()).read("Antecedentes: no fiebre.")
    assert {word.status for statement in reading.statements for word in statement.words} == {"present"}
