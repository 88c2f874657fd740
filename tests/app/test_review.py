from dataclasses import asdict
from datetime import UTC, datetime

import pytest

from tests.app.support import CATALOG, CLAIM, MODEL, NOTE, Reviewer, faults, quotes, verdicts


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
    assert (row["format_version"], row["text"], row["model"]) == (2, NOTE, asdict(MODEL))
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
    assert verdicts(view)["E11.9"] == "rejected"


@pytest.mark.parametrize(
    ("action", "code", "more", "cause"),
    [
        ("accept", "Z99.99", {}, "catalogue"),
        ("accept", "I10", {"spans": [[0, 1000]]}, "outside the note"),
        ("accept", "I10", {"spans": [[3, 3]]}, "empty"),
        ("replace", "B020ZZZ", {"parent": "E11"}, "of its kind"),
        ("replace", "E11.9", {"parent": "E10.9"}, "not one of"),
        ("reject", "E10.9", {}, "not one of"),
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


def test_undo_takes_back_one_step_at_a_time_even_reject_the_rest(reviewer):
    views = [reviewer.paste()]
    views += [reviewer.do("accept", "I10"), reviewer.do("replace", "E11.9", parent="E11"), reviewer.do("down", "I10")]
    assert verdicts(reviewer.do("reject_rest"))["R50.9"] == "rejected"
    assert [reviewer.do("back") for _ in views] == views[::-1]
    assert "nothing to undo" in reviewer.do("back")["error"]


@pytest.mark.parametrize("action", ["undo", "reject"])
def test_evidence_that_was_added_by_hand_outlives_the_decision(reviewer, action):
    reviewer.paste()
    reviewer.do("accept", "I10", spans=[[0, 5], [6, 18]])
    reviewer.do(action, "I10")
    assert reviewer.do("accept", "I10")["codes"][0]["spans"] == [[0, 5], [6, 18]]


def test_an_added_code_whose_decision_is_cleared_leaves_the_list(reviewer):
    reviewer.paste("fever")
    reviewer.do("accept", "I10", spans=[[0, 5]])
    assert verdicts(reviewer.do("undo", "I10")) == verdicts(reviewer.do("down", "R50.9")) == {"R50.9": None}
    assert reviewer.do("accept", "I10")["codes"][1]["spans"] == [[0, 5]]


def test_a_change_keeps_the_place_and_the_evidence_and_rejects_the_old_code(reviewer):
    reviewer.paste()
    reviewer.do("replace", "E11.9", parent="E11")
    view = reviewer.do("replace", "E11.21", parent="E11.9")
    assert list(verdicts(view).items())[1:4] == [("E11.21", "accepted"), ("E11.9", "rejected"), ("E11", "rejected")]
    reviewer.finish()
    (row,) = reviewer.download()
    assert quotes(row) == [("E11.21", "diabetes")]
    assert "E11.9" not in [decision["code"] for decision in row["decisions"]]


def test_an_action_that_is_sent_twice_changes_nothing_more(reviewer):
    reviewer.paste()
    twice = [("accept", "J45.909"), ("reject", "J45.909"), ("accept", "I10"), ("reject_rest", ""), ("finish", "")]
    for action in twice:
        assert reviewer.do(*action) == reviewer.do(*action)
    assert [row["codes"] for row in reviewer.download()] == [["I10"]]


def test_finishing_with_a_code_that_cannot_be_billed_needs_a_second_word(reviewer):
    reviewer.paste("diabetes")
    assert reviewer.do("accept", "E11")["unbillable"] == ["E11"]
    assert "can't be billed: E11" in reviewer.do("finish")["error"]
    assert reviewer.download() == []
    assert reviewer.do("finish", anyway=True)["finished"]


def test_both_rows_of_a_conflict_are_marked_and_a_catalogue_without_notes_says_so(reviewer, monkeypatch):
    reviewer.paste("fever")
    reviewer.do("accept", "E11.9")
    view = reviewer.do("accept", "E10.9")
    assert (view["has_notes"], list(faults(view))) == (True, ["E11.9", "E10.9"])
    monkeypatch.setattr(CATALOG, "excludes", {})
    view = reviewer.open(reviewer.number)
    assert (view["has_notes"], faults(view)) == (False, {})


def test_a_claim_has_its_order_its_reasons_and_what_was_left_out(builtin_url):
    reviewer = Reviewer(builtin_url)
    view = reviewer.paste(CLAIM)
    assert list(verdicts(view)) == ["I12.9", "N18.4", "M10.9"]
    assert "I.C.9" in view["codes"][0]["reason"]
    assert {"I10", "J18.9"} <= {code["label"] for code in view["left_out"] if code["reason"]}
    assert (view["setting"], view["read_as"]) == ("auto", "outpatient")

    reviewer.do("accept", "M10.9")
    view = reviewer.open(reviewer.number, setting="inpatient")
    assert verdicts(view) == {"M10.9": "accepted", "I12.9": None, "N18.4": None, "J18.9": None}
    assert view["codes"][0]["label"] != "M10.9"
    for code in ("I12.9", "N18.4", "J18.9"):
        reviewer.do("accept", code)
    assert reviewer.do("principal", "J18.9")["principal"] == "J18.9"
    for _ in range(4):
        view = reviewer.do("up", "N18.4")
    assert (view["principal"], list(faults(view))) == ("N18.4", ["N18.4"])
    assert "puts I12.9 before N18.4" in faults(view)["N18.4"][0]
    assert "male patients" in faults(reviewer.do("accept", "N40.0"))["N40.0"][0]
    reviewer.do("reject", "N40.0")
    order = [code for code, verdict in verdicts(reviewer.do("finish")).items() if verdict == "accepted"]
    (row,) = reviewer.download()
    assert (row["codes"], row["principal"], row["setting"]) == (order, "N18.4", "inpatient")
    assert "reopen" in reviewer.open(reviewer.number, setting="outpatient")["error"]
