"""The files in `formats/` were written by the release of their format version. Never change them: add new ones."""

import json
import os
import shutil
from pathlib import Path

import pytest

from hf_icd.app.store import Store
from hf_icd.runtime.core.errors import IcdError
from tests.app.support import KeywordCoder, Reviewer, quotes, running, verdicts
from tests.reading import read_records

FORMATS = Path(__file__).parent / "formats"
KEY = "k" * 43


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMATS / "v1" / "reviews", tmp_path / "reviews")


def test_reviews_survive_a_restart_without_being_coded_again(tmp_path):
    with running(folder=tmp_path / "new") as url:
        reviewer = Reviewer(url)
        reviewer.paste()
        reviewer.finish()
        rows = reviewer.download()
        reviewer.paste()
        reviewer.do("slide", cutoff=0.2)
        view = reviewer.do("accept", "I10")
    with running(coder := KeywordCoder(), tmp_path / "new") as reviewer.url:
        assert (reviewer.open(reviewer.number), reviewer.download(), coder.calls) == (view, rows, 0)
        assert Reviewer(reviewer.url).notes() == []
        (copy,) = tmp_path.glob("new/*/finished.jsonl")
        assert [json.loads(copy.read_text())] == rows
        assert not any(path.stat().st_mode & 0o077 for path in (copy, copy.parent, copy.parent.parent))
        reviewer.delete("/review/notes")
        assert list(copy.parent.iterdir()) == []


def test_a_version_1_folder_opens(folder):
    expected = [json.loads(line) for line in (FORMATS / "v1" / "reviewed-notes.jsonl").read_text().splitlines()]
    with running(folder=folder) as url:
        reviewer = Reviewer(url, KEY)
        notes = reviewer.notes()
        assert [note["finished"] for note in notes] == [True, True, False, False]
        assert reviewer.download() == expected
        assert verdicts(reviewer.open(notes[2]["number"])) == {"R50.9": "accepted", "R05.9": None}
        assert verdicts(reviewer.open(notes[3]["number"])) == {"I10": None}


def test_a_version_1_download_is_training_data():
    first, second = read_records(FORMATS / "v1" / "reviewed-notes.jsonl", ["icd10cm"])
    assert sorted(first["codes"]) == ["E11.9", "I10", "J45.909"]
    assert sorted(quotes(first)) == [("E11.9", "diabetes"), ("I10", "hypertension"), ("J45.909", "Wheezy")]
    assert second["codes"] == []


@pytest.mark.parametrize("pattern", ["hf_icd_reviews.json", "*/*.review"])
@pytest.mark.parametrize(("content", "cause"), [('{"format_version": 2}', "upgrade"), ('{"form', "damaged")])
def test_a_newer_or_damaged_file_is_named_and_left_alone(folder, pattern, content, cause):
    path = next(folder.glob(pattern))
    path.write_text(content)
    with pytest.raises(IcdError, match=f"{path.name}.*{cause}"):
        Store(folder)
    assert path.read_text() == content


def test_a_folder_in_use_or_with_other_files_is_refused(folder):
    first = Store(folder)
    with pytest.raises(IcdError, match="Another server"):
        Store(folder)
    first.close()
    with pytest.raises(IcdError, match="other files"):
        Store(folder.parent)


def test_a_change_that_cannot_be_saved_does_not_count(folder, monkeypatch):
    def fail(descriptor):
        raise OSError("The disk is full")

    store = Store(folder)
    before = store.reviews(KEY)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        store.change(KEY, list(before)[2], lambda review: review.reject("R05.9"))
    store.close()
    assert store.reviews(KEY) == Store(folder).reviews(KEY) == before
