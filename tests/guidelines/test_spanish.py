"""The built-in Spanish coder. Its descriptions here are those of the tiny corpus's code lists."""

import warnings
from unicodedata import normalize

import pytest

import hf_icd
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.text.packs import list_rows, usage_of
from tests.guidelines.tables import faults, rows_of

SPANISH = "Mujer de 70 años que ingresa por neumonía y refiere una caída en el domicilio."


@pytest.mark.parametrize("row", rows_of("spanish.tsv"), ids=lambda row: row["text"][:40])
def test_statements(coders, row):
    assert faults(coders("es")(row["text"], setting=row["setting"]), row) == []


def test_a_code_is_described_in_spanish_unless_it_is_newer_than_the_lists(coders):
    described = {code["label"]: code["description"] for code in coders("es")("Juicio clínico: HTA. COVID-19.")}
    assert described == {"I10": "Hipertensión esencial", "U07.1": "COVID-19"}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_evidence_keeps_its_accents_and_has_its_section(coders, form):
    (code,) = coders("es")(normalize(form, "EVOLUCIÓN\nAfebril.\nDiagnóstico principal: neumonía."))
    assert [(span["text"], span["section"]) for span in code["evidence"]] == [
        (normalize(form, "neumonía"), "principal_diagnosis")
    ]


@pytest.mark.parametrize("setting", ["auto", "mentions"])
def test_no_result_is_incomplete(coders, setting):
    codes = coders("es")(f"{SPANISH} Fractura de cadera. Tos.", setting=setting, top_k=60)
    assert len(codes) > 3
    assert [code["label"] for code in codes if not code["billable"]] == []


def test_the_english_coder_names_the_flag_for_spanish_text(coder, coders, cli):
    with pytest.warns(hf_icd.IcdWarning, match='--language es .language="es"'):
        coder(SPANISH)
    assert cli("predict", "--text", SPANISH).err.count("--language es") == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        coders("es")(SPANISH)
        coder("Sjögren syndrome and Ménière disease.")


@pytest.mark.parametrize(
    ("spanish", "english"),
    [("colecistitis", "cholecystitis"), ("linfadenopatías", "lymphadenopathy"), ("espondilosis", "spondylosis")],
)
def test_a_cognate_needs_no_gloss(coders, spanish, english):
    reader = unpack_book(coders("es").model.guidelines).reader
    assert spanish not in reader.usage.glossary
    assert [word.stem for word in reader.read(spanish).statements[0].words] == [reader.stemming.stem(english)]


def test_spanish_has_every_heading_cue_and_signal_of_english():
    english, spanish = usage_of("en"), usage_of("es")
    assert spanish.headings.keys() == english.headings.keys()
    assert spanish.cues.keys() == english.cues.keys()
    assert english.signals.keys() - spanish.signals.keys() == {"unspecified"}


def test_every_listed_code_is_of_some_edition(book):
    listed = {row[0] for row in list_rows("es", "clinical_names")}
    assert [label for label in listed if not any(book.tabular(year).has(label) for year in book.years)] == []
