import gzip
import io
import json
import zipfile

import pytest
from openpyxl import Workbook

from hf_icd.app import store
from tests.app.support import TABLE, Reviewer, faults, quotes, running, verdicts

LINES = b'{"id": "a", "text": "Has a fever."}\n{"id": "b", "text": "Has hypertension."}\n'


def zipped():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a.txt", "Has a fever.")
        archive.writestr("b.txt", "Has hypertension.")
    return content.getvalue()


def workbook():
    book, content = Workbook(), io.BytesIO()
    for line in TABLE.decode().splitlines():
        book.active.append(line.split(","))
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("n.csv", TABLE),
        ("n.jsonl", LINES),
        ("n.jsonl.gz", gzip.compress(LINES)),
        ("n.zip", zipped()),
        ("n.xlsx", workbook()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_uploads(reviewer, name, content):
    reviewer.upload(name, content)
    views = [reviewer.open(note["number"]) for note in reviewer.notes()]
    assert [(view["id"], verdicts(view)) for view in views] == [("a", {"R50.9": None}), ("b", {"I10": None})]


def test_an_upload_can_name_its_columns(reviewer):
    number = reviewer.upload("n.csv", b"x,y,z\nk,Has a fever.,Other\n", text="y", id="x").json()["number"]
    view = reviewer.open(number)
    assert (view["id"], view["text"]) == ("k", "Has a fever.")


def test_notes_in_another_language_get_a_remark(reviewer):
    text = "El paciente acude con fiebre y dolor en la rodilla desde el lunes."
    answers = [reviewer.post("/review/notes", json={"text": text}), reviewer.upload("a.txt", text.encode())]
    assert all("looks like Spanish" in answer.json()["remarks"][-1] for answer in answers)


def test_a_second_upload_keeps_decisions_and_keeps_ids_apart(reviewer):
    reviewer.open(reviewer.upload("n.csv", TABLE).json()["number"])
    reviewer.do("accept", "R50.9")
    remarks = reviewer.upload("n.csv", TABLE.replace(b"hypertension", b"diabetes")).json()["remarks"]
    assert [remark[-2] for remark in remarks] == ["1", "1", "1"]
    assert [note["id"][:2] for note in reviewer.notes()] == ["a", "b", "b-"]
    assert verdicts(reviewer.open(reviewer.number)) == {"R50.9": "accepted"}


def test_a_bad_file_adds_none_of_its_notes(reviewer):
    assert "line 3" in reviewer.upload("n.jsonl", LINES + b"{broken\n").json()["error"]
    assert reviewer.post("/review/notes", json={"text": " \n"}).status_code == 422
    assert reviewer.notes() == []


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_NOTES", 1), ("MAX_STORED_NOTES", 1), ("MAX_STORED_CHARACTERS", 100)]
)
def test_what_the_server_keeps_is_bounded(reviewer, monkeypatch, limit, value):
    monkeypatch.setattr(store, limit, value)
    assert reviewer.upload("n.csv", TABLE).status_code == 413
    assert reviewer.notes() == []


def test_removing_keeps_all_work_that_is_not_downloaded(reviewer):
    def remove(only_finished):
        return reviewer.delete("/review/notes", params={"only_finished": only_finished}).json()

    reviewer.upload("n.csv", TABLE + b"c,Has a cough.\n")
    reviewer.take()
    reviewer.finish()
    assert remove(True) == {"removed": 0, "kept": 1}
    assert "Nobody has downloaded" in reviewer.delete(f"/review/notes/{reviewer.number}").json()["error"]
    receipt = reviewer.get("/review/download").headers["X-Receipt"]
    assert remove(True)["removed"] == 0, "The page has not said that it arrived."
    reviewer.do("reopen")
    reviewer.finish("R50.9")
    reviewer.post("/review/download/arrived", params={"receipt": receipt})
    assert remove(True)["removed"] == 0, "That download had the earlier decisions."
    reviewer.download()
    assert remove(True) == {"removed": 1, "kept": 0}
    reviewer.take()
    reviewer.do("accept", "I10")
    assert remove(False) == {"removed": 1, "kept": 1}
    assert reviewer.statuses() == {"b": "in progress"}


def test_odd_characters_come_back_as_they_were(reviewer):
    text = "😀\u2028\r\nfever"
    reviewer.open(reviewer.upload("n.jsonl", json.dumps({"id": "odd", "text": text}).encode()).json()["number"])
    reviewer.do("accept", "R50.9")
    reviewer.finish()
    (row,) = reviewer.download()
    assert (row["text"], quotes(row)) == (text, [("R50.9", "fever")])


def test_ids_that_the_app_makes_are_unique_across_reviewers():
    with running() as url:
        reviewers = [Reviewer(url), Reviewer(url)]
        for reviewer, word in zip(reviewers, (b"fever", b"cough"), strict=True):
            for _ in range(2):
                reviewer.upload("n.jsonl", b'{"text": "Has a %s."}' % word)
                reviewer.upload("n.csv", b"id,text\nsame,Has a %s." % word)
            reviewer.paste()
        ids = [note["id"] for reviewer in reviewers for note in reviewer.notes()]
    assert len(ids) == len(set(ids)) == 6


def test_a_files_own_codes_stand_beside_the_suggestions_and_need_a_decision(reviewer):
    table = b"id,text,dx\nbilled,Has hypertension and a fever.,i10;J45909\nbilled,,E11.99\n"
    view = reviewer.open(reviewer.upload("n.csv", table).json()["number"])
    assert [(code["label"], code["in_file"], code["is_suggested"]) for code in view["codes"]] == [
        ("I10", True, True),
        ("R50.9", False, True),
        ("J45.909", True, False),
        ("E11.99", True, False),
    ]
    assert "no such code" in faults(view)["E11.99"][0]
    reviewer.finish("I10", "J45.909")
    (row,) = reviewer.download()
    assert (row["codes"], row["uploaded"]["codes"]) == (["I10", "J45.909"], ["I10", "J45.909", "E11.99"])
    assert {own["code"]: own["decision"] for own in row["decisions"]}["E11.99"] == "rejected"


def test_a_column_that_holds_no_codes_can_be_ignored(reviewer):
    table = b"id,text,label\nfree,Has a fever.,urgent\n"
    assert "Ignore the file's codes" in reviewer.upload("n.csv", table).json()["error"]
    assert verdicts(reviewer.open(reviewer.upload("n.csv", table, ignore_codes="on").json()["number"])) == {
        "R50.9": None
    }


def test_columns_give_each_note_its_setting_and_its_edition(builtin_url):
    reviewer = Reviewer(builtin_url)
    table = b"id,text,dx,kind,day\nold,Probable gout.,G35,IP,2025-10-02\nnew,Probable gout.,,OP,2026-10-02\n"
    assert reviewer.upload("n.csv", table, setting="kind", date="day").ok
    old, new = (reviewer.open(note["number"]) for note in reviewer.notes())
    assert (list(verdicts(old)), old["edition"]) == (["M10.9", "G35"], "ICD-10-CM 2026")
    assert (list(verdicts(new)), new["edition"]) == ([], "ICD-10-CM 2027")
