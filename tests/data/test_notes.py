import logging
import os
from pathlib import Path

import datasets
import pandas
import pytest

import hf_icd
from hf_icd.data.corpora.own_corpus import own_corpus
from hf_icd.data.notes.coded import CodedNotes
from hf_icd.data.notes.columns import Columns
from hf_icd.data.notes.reading import read_notes
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.text.other_language import warn_of_language
from tests.files import write
from tests.reading import read_records

TEXT = "Ingresa.\nPresenta neumonía y fiebre."
PNEUMONIA = {"code": "J18.9", "spans": [{"start": 18, "end": 26}]}
OBJECTS = [{"id": "01", "text": "Cough.", "codes": ["R05"]}, {"id": "02", "text": "Well.", "codes": []}]


@pytest.mark.parametrize(
    "lines",
    [
        "T1\tJ18_9 18 26\tneumonía\n",
        "T1\tDIAGNOSTICO 18 26\tneumonía\n#1\tAnnotatorNotes T1\tj189\nA1\tCertain T1\n",
        "N1\tReference T1 ICD10CM:J18.9\tPneumonia\nN2\tReference T1 SNOMED:1\tx\r\nT1\tDisease 18 26\tneumonía",
    ],
)
def test_brat(tmp_path, lines):
    write(tmp_path, {"a.txt": TEXT, "a.ann": lines, "annotation.conf": ""})
    assert read_records(tmp_path, ["icd10cm"]) == [
        {"id": "a", "text": TEXT, "codes": ["J18.9"], "evidence": [PNEUMONIA]}
    ]


def test_brat_offsets_survive_new_line_endings_but_not_a_new_text(tmp_path):
    write(tmp_path, {"a.txt": TEXT.replace("\n", "\r\n"), "a.ann": "T1\tJ18.9 18 26\tneumonía\nT2\tVerb 0 7\tIngresa"})
    with pytest.warns(IcdWarning, match="line 2: An entity has no ICD-10 code"):
        assert read_records(tmp_path, ["icd10cm"])[0]["evidence"][0]["spans"] == [{"start": 19, "end": 27}]
    with pytest.raises(IcdError, match=r"a\.ann, line 1.*offsets"):
        read_records(write(tmp_path, {"a.txt": f"Hoy: {TEXT}"}), ["icd10cm"])


@pytest.mark.parametrize(
    ("labels", "evidence"),
    [
        ("007\tj18.9\n", []),
        ("File name;ICD-10\n007.txt;J18,9\n", []),
        ("007\tDIAGNOSTICO\tj18.9\tneumonía\t18 26\n", [PNEUMONIA]),
    ],
)
def test_texts_with_a_file_of_labels(tmp_path, labels, evidence):
    write(tmp_path, {"texts/007.txt": TEXT, "texts/2024/008.TXT": "Bien.", "labels.tsv": labels})
    assert hf_icd.load_notes(tmp_path / "texts", labels=tmp_path / "labels.tsv").to_list() == [
        {"id": "007", "text": TEXT, "codes": ["J18.9"], "evidence": evidence},
        {"id": "008", "text": "Bien.", "codes": [], "evidence": []},
    ]


def test_labels_without_a_note_and_files_that_are_not_read_are_said(tmp_path):
    write(tmp_path, {"texts/007.txt": TEXT, "texts/8.png": "", "labels.tsv": "007\tI10\n7\tI10\n8\tI10\n"})
    with pytest.warns(IcdWarning) as caught:
        hf_icd.load_notes(tmp_path / "texts", labels=tmp_path / "labels.tsv")
    skipped, unmatched = (str(warning.message) for warning in caught)
    assert "8.png: Not read" in skipped
    assert "row 2 (and 1 more): No note has this id" in unmatched


def test_codiesp_reads_back_as_own_notes_and_leaves_no_copy():
    original = hf_icd.load_codiesp("all")["train"]
    cached = set(Path(os.environ["HF_HOME"]).rglob("*"))
    loaded = hf_icd.load_notes(original, task="all")
    assert (loaded.features, loaded.to_list(), loaded.cache_files) == (original.features, original.to_list(), [])
    assert set(Path(os.environ["HF_HOME"]).rglob("*")) == cached


def test_python_objects(tmp_path):
    classes = datasets.Dataset.from_list(OBJECTS).cast_column(
        "codes", datasets.List(datasets.ClassLabel(names=["R05"]))
    )
    classes.save_to_disk(tmp_path / "saved")
    for data in (OBJECTS, iter(OBJECTS), pandas.DataFrame(OBJECTS), classes, tmp_path / "saved"):
        assert read_records(data, ["icd10cm"]) == [row | {"evidence": []} for row in OBJECTS]


def test_a_hub_id_is_streamed_and_a_mistyped_path_is_not_sent(monkeypatch, tmp_path):
    calls = []

    def load_dataset(*arguments, **options):
        calls.append((arguments, options))
        stream = datasets.Dataset.from_list(OBJECTS).to_iterable_dataset()
        return datasets.IterableDatasetDict(train=stream, test=stream.skip(1))

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    monkeypatch.chdir(write(tmp_path, {"exports/a.txt": ""}))
    assert hf_icd.load_notes("clinic/notes:en", split="test")["id"] == ["02"]
    for name in ("exports/absent", "absent/notes.csv"):
        with pytest.raises(IcdError, match="no file or folder"):
            hf_icd.load_notes(name)
    assert calls == [(("clinic/notes", "en"), {"streaming": True})]
    with pytest.raises(IcdError, match="choose from train, test"):
        hf_icd.load_notes("clinic/notes")


def test_an_admission_is_one_record_with_shifted_evidence():
    rows = [
        {"id": "n1", "stay": "A", "text": "Tos.", "codes": ["R05"], "evidence": []},
        {"id": "n1", "stay": "B", "text": "Bien.", "codes": [], "evidence": []},
        {"id": "n2", "stay": "A", "text": TEXT, "codes": ["R05", "J18.9"], "evidence": [PNEUMONIA]},
    ]
    first, second = read_records(rows, ["icd10cm"], Columns(encounter="stay"))
    assert (first["id"], first["text"], first["codes"], second["id"]) == ("A", f"Tos.\n\n{TEXT}", ["R05", "J18.9"], "B")
    assert first["evidence"] == [{"code": "J18.9", "spans": [{"start": 24, "end": 32}]}]
    streamed = read_notes(rows, Columns(encounter="stay"))
    assert [(note.id, [part.id for part in note.parts]) for note in streamed] == [("A", ["n1", "n2"]), ("B", ["n1"])]


def corpus(rows, columns=None, systems=("other",), **options):
    return own_corpus(rows, CodedNotes(systems, columns or Columns()), **options)


def test_the_split_is_seeded_and_keeps_a_patient_on_one_side():
    rows = [{"id": f"{n % 20}-{n}", "mrn": n % 20, "text": f"Visit {n}", "codes": "a"} for n in range(60)]
    splits = [corpus(rows, Columns(patient="mrn"), seed=seed) for seed in (0, 0, 1)]
    assert splits[0].held_out == splits[1].held_out != splits[2].held_out
    for split in splits:
        train, held = ({record["id"].split("-")[0] for record in side} for side in (split.train, split.held_out))
        assert (len(split.train), len(split.held_out), train & held) == (54, 6, set())


def test_the_summary_and_its_warnings(caplog):
    rows = [{"id": n, "text": f"El paciente de la cama {n} con tos", "codes": "R05.9"} for n in range(5)]
    rows += [rows[0] | {"codes": "U99.9"}, {"id": 9, "text": "Bien", "codes": ""}]
    with caplog.at_level(logging.INFO, "hf_icd"), pytest.warns(IcdWarning) as caught:
        made = corpus(rows, systems=["icd10cm"], eval_data=[rows[1] | {"id": "x", "codes": "I10 U99.8"}])
    assert caplog.messages[:3] == [
        "Notes: 6 to train on, 1 to evaluate on; 1 without codes.",
        "Codes: 2; 1 rare (seen under 5 times); 2 more only in evaluation.",
        "Repeated ids, merged: 1. Notes in both training and evaluation: 1.",
    ]
    assert "Language: en (the default" in caplog.messages[3]
    overlap, language, unknown = (str(warning.message) for warning in caught)
    assert "both training and evaluation" in overlap
    assert "looks like Spanish" in language
    assert made.catalog.edition in unknown and "2: U99.8, U99.9" in unknown
    assert made.train[0]["codes"] == ["R05.9", "U99.9"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("text", "language"), [("Pt c/o SOB. No fever, de novo AF, LA dilated.", "en"), ("No fiebre. HTA y DM.", "es")]
)
def test_terse_notes_give_no_language_warning(text, language):
    assert warn_of_language([text], language, "") is None
