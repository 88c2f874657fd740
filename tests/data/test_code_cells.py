from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hf_icd.data.notes.code_cells import find_codes, parse_codes
from hf_icd.runtime.core.errors import IcdError

CM, PCS, BOTH, OTHER = ["icd10cm"], ["icd10pcs"], ["icd10cm", "icd10pcs"], ["other"]
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@pytest.mark.parametrize(
    ("cell", "systems", "labels"),
    [
        ("e119", CM, ["E11.9"]),
        (" E11,9 ", CM, ["E11.9"]),
        ("E11,I10", CM, ["E11", "I10"]),
        ("E11,9,I10, W19,XXXA", CM, ["E11.9", "I10", "W19.XXXA"]),
        ("E11.9; e119|I10\nJ45.909 R05/R51", CM, ["E11.9", "I10", "J45.909", "R05", "R51"]),
        ("['E11.9', 'I10']", CM, ["E11.9", "I10"]),
        ("{E11.9,I10}", CM, ["E11.9", "I10"]),
        ([{"label": "i10"}, "E11,9", None], CM, ["I10", "E11.9"]),
        ("A17.0† G01*", CM, ["A17.0", "G01"]),
        ("N/A", CM, []),
        (float("nan"), CM, []),
        ("B020", CM, ["B02.0"]),
        ("b020", PCS, ["B020"]),
        ("0016070;3E03329", PCS, ["0016070", "3E03329"]),
        ("E119,0DTJ4ZZ,B02.0,B020ZZZ,B20", BOTH, ["E11.9", "0DTJ4ZZ", "B02.0", "B020ZZZ", "B20"]),
        ("8041/3, 8140/3 8000/6", OTHER, ["8041/3", "8140/3", "8000/6"]),
        ("e119; small cell, lung", OTHER, ["e119", "small cell, lung"]),
        (["007", "a, b"], OTHER, ["007", "a, b"]),
    ],
)
def test_codes_as_people_write_them(cell, systems, labels):
    assert parse_codes(cell, systems) == labels


@pytest.mark.parametrize(
    ("cell", "systems", "words"),
    [
        ("B020", BOTH, "B02.0 or a procedure"),
        ("E11,0270", BOTH, "one code or two"),
        (16070, PCS, "spreadsheet"),
        ("16070", PCS, "spreadsheet"),
        ("3.00E+03", PCS, "spreadsheet"),
        ("3,00E+03", BOTH, "spreadsheet"),
        ("250.00", CM, "--code-system other"),
        ("8041/3", CM, "--code-system other"),
        (datetime(8041, 3, 1), OTHER, "format the column as text"),
    ],
)
def test_ambiguous_codes_are_refused(cell, systems, words):
    with pytest.raises(IcdError, match=words):
        parse_codes(cell, systems)


def test_a_column_name_settles_the_system():
    assert list(find_codes("B020", BOTH, "icd10pcs")) == [("B020", "icd10pcs")]
    assert list(find_codes("B020", BOTH, "icd10cm")) == [("B02.0", "icd10cm")]


def test_words_in_a_cell_are_not_quoted():
    with pytest.raises(IcdError) as caught:
        parse_codes("Quirke2 has a fever", CM)
    assert "quirke" not in str(caught.value).lower()


@st.composite
def spelled_codes(draw):
    category = f"{draw(st.sampled_from('ABCEISTXZ'))}{draw(st.integers(0, 99)):02}"
    label = f"{category}.{draw(st.text('0159', max_size=3))}".rstrip(".")
    spelling = label.replace(".", draw(st.sampled_from([".", ",", ""])))
    return label, draw(st.sampled_from([spelling, spelling.lower(), f" {spelling}\xa0"]))


@seeded
@given(st.lists(spelled_codes(), max_size=5), st.sampled_from([",", ", ", ";", "|", " ", "\r\n"]))
def test_any_spelling_gives_the_label(codes, separator):
    cell = separator.join(spelling for _, spelling in codes)
    assert parse_codes(cell, CM) == list(dict.fromkeys(label for label, _ in codes))


@seeded
@given(st.text("EBX019.,;+ /[]'\"²", max_size=12) | st.text(max_size=8), st.sampled_from([CM, PCS, BOTH, OTHER]))
def test_a_cell_is_refused_or_gives_labels_that_read_back_the_same(cell, systems):
    try:
        labels = parse_codes(cell, systems)
    except IcdError as error:
        assert "\n" not in str(error)
    else:
        assert all(labels)
        assert [label for label, _ in find_codes(labels, systems, spelled=True)] == labels
