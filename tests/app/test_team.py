from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.support import TABLE, TEAM, Reviewer, copied, members, running, verdicts
from tests.reading import read_records


@pytest.fixture
def team(tmp_path):
    """The lead and two coders, with the notes "a" and "b" in their queue."""
    with running(folder=tmp_path, team=TEAM) as url:
        people = members(url)
        people[0].upload("monday.csv", TABLE)
        yield people


def test_coders_who_ask_at_once_never_get_the_same_note(team):
    lead = team[0]
    lead.upload("more.csv", b"id,text\n" + b"".join(b"n%d,fever\n" % number for number in range(16)))

    def work(coder):
        done = []
        while view := coder.take():
            coder.finish()
            done.append(view["id"])
        return done

    with ThreadPoolExecutor() as threads:
        done = [name for own in threads.map(work, team) for name in own]
    assert sorted(done) == sorted(lead.statuses())
    assert set(lead.statuses().values()) == {"finished"}


def test_work_belongs_to_the_person_and_the_lead_sees_who_did_what(team, tmp_path):
    lead, ana, ben = team
    assert (ana.take()["id"], ben.take()["id"], ben.take()["id"]) == ("a", "b", "b")
    ana.do("accept", "R50.9")
    elsewhere = Reviewer(ana.url, name="Ana")
    assert verdicts(elsewhere.take()) == {"R50.9": "accepted"}
    elsewhere.finish()
    assert elsewhere.take() is None

    progress = lead.get("/review/notes").json()
    assert progress["counts"] == {"free": 0, "in progress": 1, "finished": 1, "disputed": 0}
    assert progress["reviewers"] == [
        {"name": "Ana", "finished": 1, "open": 0},
        {"name": "Ben", "finished": 0, "open": 1},
    ]
    ben.finish("I10")
    rows = lead.download()
    assert [(row["id"], row["reviewer"], row["codes"]) for row in rows] == [
        ("a", "Ana", ["R50.9"]),
        ("b", "Ben", ["I10"]),
    ]
    assert copied(tmp_path) == rows


def test_the_list_filters_and_pages(team):
    lead, ana, _ = team
    ana.take()
    lead.upload("tuesday.csv", b"id,text\n" + b"".join(b"n%d,cough\n" % number for number in range(120)))
    for filters in ({"q": "FEVER monday"}, {"status": "in progress"}, {"reviewer": "Ana"}):
        assert [note["id"] for note in lead.notes(**filters)] == ["a"]
    assert [len(lead.notes(q="tuesday", offset=offset)) for offset in (0, 100, 500)] == [100, 20, 20]


def test_only_a_lead_manages_and_a_pasted_note_is_for_its_coder_and_the_lead(team):
    lead, ana, ben = team
    number = ana.take()["number"]
    refused = [
        ben.upload("n.csv", TABLE),
        ben.get("/review/download"),
        ben.delete("/review/notes"),
        ben.delete(f"/review/notes/{number}"),
        ben.get(f"/review/notes/{number}/reviews"),
        ben.post(f"/review/notes/{number}/settle?reviewer=Ben&seen=0"),
        ben.post(f"/review/notes/{number}/give-back?reviewer=Ana"),
    ]
    assert [answer.status_code for answer in refused] == [403] * len(refused)
    assert "Ana is working" in lead.delete(f"/review/notes/{number}").json()["error"]
    ana.paste()
    assert [len(person.notes()) for person in team] == [3, 3, 2]
    assert "not on the server" in ben.open(ana.number, second=True)["error"]


def test_a_note_that_is_given_back_is_free_again(team):
    lead, ana, ben = team
    number = ana.take()["number"]
    assert "taken by Ana" in ben.open(number)["error"]
    lead.post(f"/review/notes/{number}/give-back?reviewer=Ana")
    assert "no longer yours" in ana.do("accept", "R50.9")["error"]
    assert ben.take()["id"] == "a"
    ben.finish()
    assert "finished" in ben.post(f"/review/notes/{number}/give-back").json()["error"]


def test_the_next_note_is_not_the_one_given_back(team):
    _, ana, ben = team
    ana.post(f"/review/notes/{ana.take()['number']}/give-back")
    assert (ana.take()["id"], ana.take(after=ana.number), ben.take()["id"]) == ("b", None, "a")


def test_a_lead_removes_no_note_that_someone_else_has_open(team):
    lead, ana, ben = team
    ana.take()
    ben.paste()
    ben.do("accept", "I10")
    assert lead.delete("/review/notes").json() == {"removed": 1, "kept": 2}
    pasted = f"/review/notes/{ben.number}"
    assert "Ben is working" in lead.delete(pasted).json()["error"]
    assert lead.post(f"{pasted}/give-back?reviewer=Ben").ok
    assert lead.delete(pasted).ok
    assert lead.statuses() == {"a": "in progress"}


def test_an_uploads_patients_reach_training(team, tmp_path):
    lead, ana, _ = team
    lead.upload("n.csv", b"id,text,who\nc,A fever again.,007\n", patient="who")
    for note in lead.notes()[1:]:
        ana.open(note["number"])
        ana.finish("R50.9")
    assert [row["patient"] for row in lead.download()] == [None, "007"]
    assert [record.get("patient") for record in read_records(tmp_path, ["icd10cm"])] == [None, "007"]


def test_the_lead_decides_between_reviews_that_differ(team, tmp_path):
    lead, ana, ben = team
    number = ana.take()["number"]
    ana.finish("R50.9")
    assert verdicts(ben.open(number, second=True)) == {"R50.9": None}
    ben.finish("R05.9")
    assert (lead.statuses()["a"], lead.download(), copied(tmp_path)) == ("disputed", [], [])
    assert lead.delete("/review/notes?only_finished=true").json() == {"removed": 0, "kept": 1}
    compared = lead.get(f"/review/notes/{number}/reviews").json()
    assert {code["label"]: code["places"] for code in compared["codes"]} == {"R50.9": {"Ana": 1}, "R05.9": {"Ben": 1}}

    assert lead.settle(number, "Ben").ok
    (row,) = lead.download()
    assert (row["codes"], row["reviewer"], row["decided_by"]["lead"]) == (["R05.9"], "Ben", "Lea")
    assert [(other["reviewer"], other["codes"]) for other in row["other_reviews"]] == [("Ana", ["R50.9"])]
    assert copied(tmp_path) == [row]

    ben.do("reopen")
    ben.finish("I10")
    assert lead.statuses()["a"] == "disputed", "The lead chose another review than this."
    stale = lead.post(f"/review/notes/{number}/settle", params={"reviewer": "Ben", "seen": compared["seen"]})
    assert "compare them again" in stale.json()["error"]


def test_reviews_that_agree_give_one_line(team, tmp_path):
    lead, ana, ben = team
    ben.open(ana.take()["number"], second=True)
    ana.finish("R50.9", "I10")
    ben.finish("I10", "R50.9")
    (row,) = copied(tmp_path)
    assert (lead.statuses()["a"], row["decided_by"], len(row["other_reviews"])) == ("finished", None, 1)
