"""The files in `formats/` were written by the release of their format version. Never change them: add new ones."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from hf_icd.app import copies, migration
from hf_icd.app.database import Database
from hf_icd.app.people import Person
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


def alter(folder, statement):
    with closing(sqlite3.connect(folder / "reviews.sqlite")) as database, database:
        database.execute(statement)


def second_guest(old):
    (first,) = old.glob("*/")
    return shutil.copytree(first, old / ("f" * 32))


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


@pytest.mark.parametrize("step", [(migration, "mark_version"), (Path, "unlink")], ids=["marking", "unlinking"])
def test_a_migration_that_is_cut_short_after_its_commit_ends_at_the_next_start(old, monkeypatch, caplog, step):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        usual = getattr(*step)
        patch.setattr(*step, lambda path, **more: usual(path, **more) if path.name.startswith(".") else 1 / 0)
        Store(old)
    assert len(list(old.glob("*/*.review"))) == 4
    with closing(Store(old)) as store:
        assert len(store.entries(Person.with_key(KEY))) == 4
    assert (list(old.glob("*/*.review")), "not taken" in caplog.text) == ([], False)


@pytest.mark.parametrize("adopted", [False, True])
def test_a_restored_old_file_never_replaces_newer_work(old, caplog, adopted):
    path, person = min(old.glob("*/*.review")), Person.with_key(KEY)
    backup = path.read_bytes()
    with closing(Store(old)) as store:
        if adopted:
            store.adopt(person, person := Person("coder-1"))
        number = store.entries(person)[0].number
        store.change(person, number, lambda review: setattr(review, "finished_at", None))
    path.write_bytes(backup)
    with closing(Store(old)) as store:
        assert [(own.name, own.finished) for own in store.entry(Person("lead-1", True), number).holders] == [
            (person.name, False)
        ]
    assert (path.read_bytes(), path.name in caplog.text) == (backup, True)


def test_a_start_that_fails_leaves_an_old_folder_as_it_was(old, cli):
    before = {path: path.read_bytes() for path in old.rglob("*.*")}
    assert cli("serve", "--port", 0, "--reviews", old, "--language", "xx").refused("xx")
    assert {path: path.read_bytes() for path in before} == before


def test_a_copy_with_a_review_that_the_database_lacks_is_kept(folder):
    copy = folder / "team" / "finished.jsonl"
    Store(folder).close()
    assert not list(folder.glob("*/*.old"))
    copy.write_text(newer := copy.read_text().replace('"codes": ["I10"]', '"codes": ["I15.0"]'))
    Store(folder).close()
    assert [path.read_text() for path in folder.glob("*/*.old")] == [newer]


def test_a_guests_damaged_review_does_not_hold_back_anothers(old):
    other = second_guest(old)
    Store(old).close()
    alter(old, f"UPDATE reviews SET content = '{{' WHERE reviewer = 'guest-{other.name}'")
    with closing(Store(old)) as store:
        good, bad = (store.download(person) for person in (Person.with_key(KEY), Person(f"guest-{other.name}")))
    assert [(len(own.lines), own.damaged) for own in (good, bad)] == [(2, 0), (0, 2)]
    assert [row["id"] for row in copied(old)] == ["first", "second"]


@pytest.mark.parametrize("damage", ["'{'", "replace(ruling, 'Ana', 'An')"])
def test_a_damaged_ruling_can_be_made_again(folder, damage):
    alter(folder, f"UPDATE notes SET ruling = {damage}")
    with running(folder=folder, team=TEAM) as url:
        lead = members(url)[0]
        assert lead.statuses()["settled"] == "disputed"
        assert lead.settle(lead.notes()[0]["number"], "Ben").ok
        assert [row["codes"] for row in lead.download()] == [["I10"]]
        assert lead.delete(f"/review/notes/{lead.notes(status='free')[0]['number']}").ok


def test_a_coders_damaged_review_does_not_hold_up_their_next_note(folder):
    alter(folder, "UPDATE reviews SET content = '{' WHERE finished_at IS NULL")
    with running(folder=folder, team=TEAM) as url:
        ana = members(url)[1]
        assert (ana.take()["id"], ana.take(after=ana.number)) == ("free", None)


@pytest.mark.parametrize("order", [1, -1])
def test_a_review_replaces_the_codes_of_another_files_row(folder, tmp_path, order):
    (row,) = pinned("v2")
    billed = [
        {"id": "settled", "text": row["text"], "codes": ["R50.9"]},
        {"id": "b", "text": "Cough", "codes": ["R05.9"]},
    ]
    (tmp_path / "billed.jsonl").write_text("\n".join(map(json.dumps, billed)))
    with pytest.warns(IcdWarning, match="billed.jsonl.*has a review"):
        records = read_records([tmp_path / "billed.jsonl", folder][::order], ["icd10cm", "icd10pcs"])
    assert [own["codes"] for own in records] == [row["codes"], ["R05.9"]]


def test_a_reviews_folder_hides_no_file_beside_it(folder, tmp_path):
    (tmp_path / "reviews.csv").write_text("id,text,codes\nb,Cough,R05.9\n")
    assert sorted(own["id"] for own in read_records(tmp_path, ["icd10cm", "icd10pcs"])) == ["b", "settled"]


def test_old_reviewers_who_share_an_id_both_give_training_notes(old):
    for path in second_guest(old).iterdir():
        path.write_text(path.read_text().replace('No fever."', 'No fever now."'))
    _, one, other = read_records(old, ["icd10cm"])
    assert (one["text"], other["text"]) == ("No fever.", "No fever now.")
    assert (one["id"], other["id"][:-6]) == ("second", "second-")


def test_old_reviews_that_differ_are_never_joined_and_a_lead_can_settle_them(old):
    other = second_guest(old)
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
    download = FORMATS / "v1" / "reviewed-notes.jsonl"
    assert reviewed_with(old, None) == reviewed_with(download, None) == ("es", ("icd10pcs",))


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
    alter(folder, f"UPDATE reviews SET content = {damage} WHERE reviewer = 'Ben'")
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
    alter(folder, "UPDATE notes SET uploaded = '{' WHERE id = 'free'")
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
