"""Which words a note plainly denies, or says of a relative."""

import pytest

from hf_icd.runtime.evidence_context import read_passage
from hf_icd.runtime.evidence_text import PASSAGE_CHARACTERS, passages_of, stems_of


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
    assert marked(text, language, "denied", "excluded") == expected


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "Her mother had breast cancer. Asthma.", "breast cancer"),
        ("en", "Family history of gout, but she has asthma.", "gout"),
        ("en", "Brought by his mother with fever.", ""),
        ("en", "His mother has noticed a rash.", ""),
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
    assert stems_of(one, language) == stems_of(other, language) != ()


def test_a_capital_stop_word_is_a_word():
    assert read_passage("A man with hepatitis A and ALL.", "en").words == ["man", "hepatitis", "a", "all"]


@pytest.mark.parametrize("unit", ["A short sentence. ", "x"])
def test_passages_are_bounded_and_lose_nothing(unit):
    text = unit * (3 * PASSAGE_CHARACTERS // len(unit))
    passages = list(passages_of(text))
    assert "".join(part for _, part in passages) == text
    assert all(text.startswith(part, offset) and len(part) <= PASSAGE_CHARACTERS for offset, part in passages)
