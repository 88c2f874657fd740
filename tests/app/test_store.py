"""The files in `formats/` were written by the release of their format version. Never change them: add new ones."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from hf_icd.app import copies
from hf_icd.app.database import Database
from hf_icd.app.store import Store
from hf_icd.data.notes.reviews import reviewed_with
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from tests.app.make_formats import FORMATS
from tests.app.support import TABLE, TEAM, KeywordCoder, Reviewer, copied, members, quotes, running, verdicts
from tests.reading import read_records

KEY = "k" * 43


def pinned(version):
    return [json.loads(line) for line in (FORMATS / version / "reviewed-notes.jsonl").read_text().splitlines()]


def kept(old, new):
    """Give as much of `new` as `old` has keys for."""
    return {key: kept(old[key], new[key]) for key in old if key != "format_version"} if isinstance(old, dict) else new


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(FORMATS / "v1" / "reviews", tmp_path / "reviews")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMATS / "v2" / "reviews", tmp_path / "reviews")


def test_reviews_survive_a_restart_and_removed_ones_leave_no_text(tmp_path):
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
        assert (Reviewer(reviewer.url).notes(), copied(tmp_path / "new")) == ([], rows)
        assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("[!.]*"))
        reviewer.delete(f"/review/notes/{reviewer.number}")
        reviewer.delete("/review/notes")
        assert not any(b"hypertension" in path.read_bytes() for path in tmp_path.rglob("*.*"))


def test_a_version_1_folder_migrates_whole(old):
    expected = pinned("v1")
    for _ in range(2):
        with running(folder=old) as url:
            reviewer = Reviewer(url, KEY)
            notes, rows = reviewer.notes(), reviewer.download()
            assert [note["status"] for note in notes] == ["finished"] * 2 + ["in progress"] * 2
            assert [kept(one, other) for one, other in zip(expected, rows, strict=True)] == [
                kept(r, r) for r in expected
            ]
            assert copied(old) == rows
            assert verdicts(reviewer.open(notes[2]["number"])) == {"R50.9": "accepted", "R05.9": None}
            assert verdicts(reviewer.open(notes[3]["number"])) == {"I10": None}
    assert sorted(path.name for path in old.rglob("[!.]*.*")) == [
        "finished.jsonl",
        "hf_icd_reviews.json",
        "reviews.sqlite",
    ]
    assert json.loads((old / "hf_icd_reviews.json").read_text()) == {"format_version": 2}


def test_a_migration_that_is_cut_short_loses_nothing(old, monkeypatch):
    before = {path: path.read_bytes() for path in old.rglob("*.*")}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Database, "touch", lambda *arguments: 1 / 0)
        Store(old)
    assert {path: path.read_bytes() for path in before} == before
    with running(folder=old) as url:
        assert len(Reviewer(url, KEY).notes()) == 4


def test_old_reviews_that_differ_are_never_joined_and_a_lead_can_settle_them(old):
    (first,) = old.glob("*/")
    other = shutil.copytree(first, old / ("f" * 32))
    for path in other.iterdir():  # In one note they accept the fever, and another has the same id but another text.
        lines = path.read_text().splitlines(keepends=True)
        lines = [line.replace("rejected", "accepted") if '"second"' in line else line for line in lines]
        path.write_text("".join(lines).replace('"codes": []', '"codes": ["R50.9"]').replace("Has hyper", "Had hyper"))
    with pytest.warns(IcdWarning, match="let a lead decide"):
        assert [record["id"] for record in read_records(old, ["icd10cm"])] == ["first"]
    with running(folder=old, team=TEAM) as url:
        lead, ana = Reviewer(url, name="Lea"), Reviewer(url, KEY, "Ana")
        assert (len(lead.notes()), len(copied(old)), ana.notes(), ana.session["adoptable"]) == (5, 4, [], 4)
        (disputed,) = lead.notes(status="disputed")
        assert ana.post("/review/session/adopt").json() == {"adopted": 4}
        assert lead.settle(disputed["number"], f"guest-{other.name}").ok
        assert len(ana.notes()) == 4
    assert {record["id"]: record["codes"] for record in read_records(old, ["icd10cm"])}["second"] == ["R50.9"]
    assert len(copied(old)) == 2


def test_a_version_2_folder_opens(folder):
    with running(folder=folder, team=TEAM) as url:
        lead, ana, ben = members(url)
        assert list(lead.statuses().values()) == ["finished", "disputed", "in progress", "free"]
        ((expected,), (row,)) = pinned("v2"), lead.download()
        assert kept(expected, row) == kept(expected, expected)
        assert verdicts(ana.take()) == {"R50.9": "accepted", "R05.9": None}
        assert verdicts(ana.do("back")) == {"R50.9": None, "R05.9": None}
        assert verdicts(ben.take()) == {"I10": None, "I15.0": None}


@pytest.mark.parametrize("version", ["v1", "v2"])
@pytest.mark.parametrize("name", ["reviewed-notes.jsonl", "reviews"])
def test_downloads_and_folders_are_training_data(version, name):
    first, *others = read_records(FORMATS / version / name, ["icd10cm", "icd10pcs"])
    assert sorted(first["codes"]) == ["B020ZZZ"] * (version == "v2") + ["E11.9", "I10", "J45.909"]
    assert sorted(quotes(first)) == [("E11.9", "diabetes"), ("I10", "hypertension"), ("J45.909", "Wheezy")]
    assert [other["codes"] for other in others] == [[]] * (version == "v1")


def test_training_takes_the_language_and_the_task_of_the_reviews_model(folder, tmp_path):
    copy = folder / "team" / "finished.jsonl"
    english = copy.read_text()
    copy.write_text(english.replace('"language": "en"', '"language": "es"'))
    assert reviewed_with(folder, None) == reviewed_with(str(copy), None) == ("es", ("icd10cm", "icd10pcs"))
    copy.write_text(copy.read_text() + english)
    with pytest.raises(IcdError, match=r"en and es.*--language"):
        reviewed_with(folder, None)
    assert reviewed_with(folder, "fr")[0] == "fr"
    copy.unlink()
    with pytest.raises(IcdError, match="No note in it is finished"):
        read_records(folder, ["icd10cm"])


def test_a_version_1_review_has_its_language_from_its_models_folder(old, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert reviewed_with(old, None) == (None, ("icd10cm",))
    (tmp_path / "keywords").mkdir()
    (tmp_path / "keywords" / "config.json").write_text('{"language": "es", "code_systems": ["icd10pcs"]}')
    assert reviewed_with(old, None) == ("es", ("icd10pcs",))


@pytest.mark.parametrize("content", ['{"form', "[]", '{"format_version": 1, "id": "a", "text": "\\ud800"}'])
def test_a_damaged_old_file_is_named_and_left_alone(old, caplog, content):
    path = min(old.glob("*/*.review"))
    whole = path.read_text()
    path.write_text(content)
    with running(folder=old) as url:
        assert len(Reviewer(url, KEY).notes()) == 3
    assert (path.read_text(), path.name in caplog.text) == (content, True)
    assert [len(copy.read_text().splitlines()) for copy in old.glob("*/finished-*.old")] == [2]
    path.write_text(whole)
    with running(folder=old) as url:
        assert len(Reviewer(url, KEY).download()) == 2


@pytest.mark.parametrize("damage", ["'{'", "x'ff00'", "'[]'", "replace(content, 'icd10cm', 'icd')"])
def test_a_damaged_record_stops_nothing_else(folder, damage):
    with closing(sqlite3.connect(folder / "reviews.sqlite")) as database, database:
        database.execute(f"UPDATE reviews SET content = {damage} WHERE reviewer = 'Ben'")
    with running(folder=folder, team=TEAM) as url:
        lead, ana, ben = members(url)
        number = lead.notes()[0]["number"]
        assert "damaged" in ben.open(number)["error"]
        ana.take()
        ana.finish()
        assert lead.get("/review/download").headers["X-Remark"] == "Notes downloaded: 1. Left out as damaged: 2."
        assert lead.get(f"/review/notes/{number}/reviews").json()["damaged"] == ["Ben"]
        assert lead.post(f"/review/notes/{number}/give-back?reviewer=Ben").ok
        assert [row["id"] for row in lead.download()] == ["settled", "undecided"]


def test_a_damaged_note_does_not_hold_up_the_queue(folder):
    with closing(sqlite3.connect(folder / "reviews.sqlite")) as database, database:
        database.execute("UPDATE notes SET uploaded = '{' WHERE id = 'free'")
    with running(folder=folder, team=TEAM) as url:
        lead, _, ben = members(url)
        lead.upload("n.csv", TABLE)
        assert ben.take()["id"] == "a"
        assert lead.delete(f"/review/notes/{lead.notes(status='free')[0]['number']}").ok


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("hf_icd_reviews.json", '{"format_version": 3}', "upgrade"),
        ("hf_icd_reviews.json", '{"form', "damaged"),
        ("reviews.sqlite", "no database" * 100, "backup"),
    ],
    ids=["newer", "marker", "database"],
)
def test_a_newer_or_unreadable_folder_is_named_and_left_alone(folder, name, content, cause):
    (folder / name).write_text(content)
    with pytest.raises(IcdError, match=f"{name}.*{cause}"):
        Store(folder)
    assert ((folder / name).read_text(), len(copied(folder))) == (content, 1)


def test_a_folder_in_use_or_with_other_files_is_refused(folder):
    with closing(Store(folder)), pytest.raises(IcdError, match="Another server"):
        Store(folder)
    with pytest.raises(IcdError, match="other files"):
        Store(folder.parent)


def test_what_cannot_be_saved_whole_does_not_count(tmp_path, monkeypatch):
    def save_until_full(self, number, reviewer, review, save=Database.save):
        save(self, number, reviewer, review)
        if review.id == "b":
            raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(Database, "save", save_until_full)
    with running(folder=tmp_path) as url:
        reviewer = Reviewer(url)
        assert reviewer.upload("n.csv", TABLE).status_code == 500
        assert reviewer.notes() == []


def test_a_copy_that_could_not_be_written_catches_up(tmp_path, monkeypatch):
    def fail(*arguments):
        raise OSError(28, "No space left on device")

    with running(folder=tmp_path) as url:
        reviewer = Reviewer(url)
        reviewer.paste()
        with monkeypatch.context() as patch:
            patch.setattr(copies, "write_file", fail)
            reviewer.finish()
        reviewer.paste()
        assert copied(tmp_path) == reviewer.download() != []
