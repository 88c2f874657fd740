"""The analyse stage: words and stems, and which of them a note plainly denies, or says of a relative."""

import pytest

from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.packs import language_of
from hf_icd.runtime.text.tokens import PASSAGE_CHARACTERS, passages_of


def read_passage(text, language):
    return Analyser(language_of(language)).passage(text)


def marked(text, language, *flags):
    passage = read_passage(text, language)
    return " ".join(word for i, word in enumerate(passage.words) if any(getattr(passage, flag)[i] for flag in flags))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "No fever or cough.", "fever cough"),
        ("en", "No fever,\nchills, or cough.\nHeadache.", "fever chills cough"),
        ("en", "No fever, chills, nausea, vomiting", "fever chills nausea vomiting"),
        ("en", "No fever but a cough.", "fever"),
        ("en", "No fever, mild cough.", "fever"),
        ("en", "No known allergies, diabetes, asthma.", "allergies"),
        ("en", "Denies chest pain and syncope, has asthma.", "chest pain syncope"),
        ("en", "No evidence of embolism. Gout.", "embolism"),
        ("en", "No treatment for her diabetes.", "treatment"),
        ("en", "Pneumonia was ruled out.", "pneumonia"),
        ("en", "Has asthma and pneumonia was ruled out.", "pneumonia"),
        ("en", "Sepsis and pneumonia were ruled out.", "sepsis pneumonia"),
        ("en", "Pneumonia cannot be ruled out.", ""),
        ("en", "No improvement of the rash.", ""),
        ("en", "HIV negative, gram negative sepsis.", "hiv"),
        ("en", "Fever: no. Cough: yes.", "fever"),
        ("en", "COPD without exacerbation, hypertension, gout.", "exacerbation"),
        ("en", "Migraine w/o aura, asthma, gout or lupus.", "aura"),
        ("en", "Ulcer without hemorrhage or perforation.", "hemorrhage perforation"),
        ("en", "Soft without masses, tenderness, guarding.", "masses tenderness guarding"),
        ("en", "No bleeding, fever, chills.", "bleeding fever chills"),
        ("en", "Patient denies any chest\npain, fever or cough.", "chest pain fever cough"),
        ("en", "no fever\ncough\nrash", "fever"),
        ("en", "No fever\nCough", "fever"),
        ("en", "No fever\r\n\r\ncough", "fever"),
        ("en", "Denies:\n- chest pain\n- fever\n\nAsthma", "chest pain fever"),
        ("en", "Denies:\n- rash\n- fever\nExam: wheezing\nAsthma", "rash fever"),
        ("en", "Denies: rash\nFever", "rash"),
        ("en", "No hx of asthma. Neg for fever. HIV neg.", "asthma fever hiv"),
        ("en", "Return if you develop fever or chest pain.", "fever chest pain"),
        ("es", "Sin antecedentes de diabetes, hipertensión, asma.", "diabetes hipertension asma"),
        ("es", "Sin antecedentes de interés, fumador, asmático.", "interes"),
        ("en", "Breast cancer HER2 negative.", ""),
        ("es", "Serología VIH negativa. Cáncer de mama triple negativo.", "serologia vih"),
        ("es", "Diabetes. Niega hipertensión, psicosis y glaucoma", "hipertension psicosis glaucoma"),
        ("es", "No refiere fiebre, tos ni disnea.", "fiebre tos disnea"),
        ("es", "Sin alergias, diabetes, asma.", "alergias"),
        ("es", "Sin fiebre pero con tos.", "fiebre"),
        ("es", "Se descartó neumonía.", "neumonia"),
        ("es", "No se descarta neumonía.", ""),
        ("de", "No Fieber.", ""),
    ],
)
def test_denied_words(language, text, expected):
    assert marked(text, language, "denied", "excluded", "negative") == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Her mother had breast cancer. Asthma.", "breast cancer"),
        ("en", "Family history of gout, but she has asthma.", "gout"),
        ("en", "Brought by his mother with fever.", ""),
        ("en", "His mother has noticed a rash.", ""),
        ("en", "FAMILY HISTORY:\nDiabetes\nColon cancer\nSOCIAL HISTORY:\nSmoker", "diabetes colon cancer"),
        ("en", "Family history: gout.\nAsthma.", "gout"),
        ("en", "Mother: breast cancer. Father: stroke. Gout.", "breast cancer stroke"),
        ("en", "Has gout and breast cancer in her mother.", "breast cancer"),
        ("en", "FH: diabetes, CAD", "diabetes cad"),
        ("en", "Father found him unresponsive with a seizure.", ""),
        ("es", "Madre diabética, padre hipertenso.", "diabetica hipertenso"),
        ("es", "Hijo único, asmático.", "unico"),
        ("es", "Madre de tres hijos, diabética.", ""),
        ("es", "Madre con glaucoma.", "glaucoma"),
        ("es", "Acude con su madre con fiebre.", ""),
        ("es", "Sin antecedentes familiares, fumador.", ""),
    ],
)
def test_words_about_a_relative(language, text, expected):
    assert marked(text, language, "of_relative") == expected


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [("es", "INFECCION", "infecciones"), ("ru", "пневмония", "пневмонией"), ("en", "type II", "type 2")],
)
def test_forms_of_a_word_share_a_stem(language, one, other):
    stems = Analyser(language_of(language)).tokeniser.stems
    assert stems(one) == stems(other) != ()


def test_a_capital_stop_word_is_a_word():
    assert read_passage("A man with hepatitis A and ALL.", "en").words == ["man", "hepatitis", "a", "all"]


@pytest.mark.parametrize("unit", ["A short sentence. ", "x"])
def test_passages_are_bounded_and_lose_nothing(unit):
    text = unit * (3 * PASSAGE_CHARACTERS // len(unit))
    passages = list(passages_of(text))
    assert "".join(part for _, part in passages) == text
    assert all(text.startswith(part, offset) and len(part) <= PASSAGE_CHARACTERS for offset, part in passages)


def test_offsets_are_in_the_note_and_a_passage_without_letters_is_left_out():
    text = "12 34. " * PASSAGE_CHARACTERS + "Has gout."
    (passage,) = Analyser(language_of("en")).analyse(text)
    assert text[passage.starts[-1] : passage.ends[-1]] == "gout"


def test_context_for_the_ranker():
    passage = read_passage("Possible left knee gout, but CKD stage IV. HIV test normal.", "en")
    assert passage.words == ["possible", "left", "knee", "gout", "but", "ckd", "stage", "iv", "hiv", "test", "normal"]
    assert passage.since["hypothesis"].tolist() == [0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 0]
    assert passage.until_absence.tolist()[-4:] == [0, 2, 1, 0]
    assert (passage.side.nonzero()[0].tolist(), passage.grades) == ([1], [(6, "4")])
