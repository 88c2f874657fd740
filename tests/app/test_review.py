import gzip
import io
import json
import zipfile
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from openpyxl import Workbook

from hf_icd.app import store
from tests.app.support import MODEL, NOTE, Reviewer, quotes, verdicts

TABLE = b"id,text\na,Has a fever.\nb,Has hypertension.\n"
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


def test_the_download_records_each_decision_its_time_and_the_model(reviewer):
    before = datetime.now(UTC).replace(microsecond=0)
    reviewer.paste()
    reviewer.do("accept", "I10")
    reviewer.do("replace", "E11.9", parent="E11")
    reviewer.do("reject", "R50.9")
    reviewer.do("accept", "J45.909", spans=[[55, 61]])
    reviewer.do("principal", "J45.909")
    reviewer.do("finish")
    (row,) = reviewer.download()
    assert (row["format_version"], row["text"], row["model"]) == (1, NOTE, asdict(MODEL))
    assert (row["codes"], row["principal"]) == (["J45.909", "I10", "E11.9"], "J45.909")
    assert quotes(row) == [("J45.909", "Wheezy"), ("I10", "hypertension"), ("E11.9", "diabetes")]
    assert {d["code"]: (d["decision"], d["score"], d["evidence_edited"]) for d in row["decisions"]} == {
        "I10": ("accepted", 0.9, False),
        "E11": ("rejected", 0.8, False),
        "E11.9": ("added", None, True),
        "R50.9": ("rejected", 0.6, False),
        "J45.909": ("added", None, True),
    }
    for time in [row["finished_at"], *(decision["time"] for decision in row["decisions"])]:
        assert before <= datetime.fromisoformat(time) <= datetime.now(UTC)


def test_a_note_with_an_undecided_suggestion_cannot_reach_the_download(reviewer):
    reviewer.paste("fever and cough")
    assert "R50.9" in reviewer.do("finish")["error"]
    assert verdicts(reviewer.do("slide", cutoff=1)) == {"R50.9": None}
    reviewer.do("accept", "R50.9")
    assert verdicts(reviewer.do("slide", cutoff=0.2)) == {"R50.9": "accepted", "R05.9": None}
    assert "R05.9" in reviewer.do("finish")["error"]
    assert reviewer.download() == []

    reviewer.finish()
    assert "reopen" in reviewer.do("undo", "R50.9")["error"]
    assert [row["codes"] for row in reviewer.download()] == [["R50.9"]]
    reviewer.do("reopen")
    assert reviewer.download() == []


def test_a_decided_weak_suggestion_stays_in_sight(reviewer):
    reviewer.paste("cough")
    reviewer.do("slide", cutoff=0.2)
    reviewer.do("accept", "R05.9")
    assert verdicts(reviewer.do("slide", cutoff=0.5)) == {"R05.9": "accepted"}


def test_the_principal_diagnosis_is_always_an_accepted_diagnosis(reviewer):
    reviewer.paste()
    reviewer.do("accept", "B020ZZZ")
    assert "accepted diagnosis" in reviewer.do("principal", "B020ZZZ")["error"]
    assert "accepted diagnosis" in reviewer.do("principal", "E11")["error"]
    reviewer.do("accept", "E11")
    reviewer.do("principal", "E11")
    assert reviewer.do("replace", "E11.9", parent="E11")["principal"] == "E11.9"
    view = reviewer.do("reject", "E11.9")
    assert view["principal"] is None
    assert "E11.9" not in verdicts(view)


@pytest.mark.parametrize(
    ("action", "code", "more", "cause"),
    [
        ("accept", "Z99.99", {}, "catalogue"),
        ("accept", "I10", {"spans": [[0, 1000]]}, "outside the note"),
        ("accept", "I10", {"spans": [[3, 3]]}, "empty"),
        ("replace", "I10", {"parent": "E11"}, "not below"),
        ("approve", "I10", {}, "do:"),
    ],
)
def test_a_refused_change_changes_nothing(reviewer, action, code, more, cause):
    before = reviewer.paste()
    assert cause in reviewer.do(action, code, **more)["error"]
    assert reviewer.open(reviewer.number) == before


def test_two_reviewers_never_see_or_change_each_others_notes(url, reviewer, client):
    reviewer.paste()
    reviewer.finish()
    other = Reviewer(url)
    assert other.notes() == other.download() == []
    assert "not on the server" in other.open(reviewer.number)["error"]
    assert "not on the server" in other.do("reopen")["error"]
    other.delete(f"/review/notes/{reviewer.number}")
    other.delete("/review/notes")
    assert client.get("/review/download").status_code == 403
    assert len(reviewer.download()) == 1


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
    assert [note["id"] for note in reviewer.notes()] == ["a", "b", "b-2"]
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


def test_removing_finished_notes_keeps_the_others(reviewer):
    reviewer.open(reviewer.upload("n.csv", TABLE).json()["number"])
    reviewer.finish()
    reviewer.delete("/review/notes?only_finished=true")
    assert [note["id"] for note in reviewer.notes()] == ["b"]


def test_odd_characters_come_back_as_they_were(reviewer):
    text = "😀\u2028\r\nfever"
    reviewer.open(reviewer.upload("n.jsonl", json.dumps({"id": "a", "text": text}).encode()).json()["number"])
    reviewer.do("accept", "R50.9")
    reviewer.finish()
    (row,) = reviewer.download()
    assert (row["text"], quotes(row)) == (text, [("R50.9", "fever")])
