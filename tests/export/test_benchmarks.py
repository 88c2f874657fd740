"""What could make `benchmarks/builtin_speed.py` print a wrong figure without a sign."""

from collections import Counter
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module


def note(text, *codes):
    return {"text": text, "setting": "outpatient", "codes": list(codes)}


def test_each_note_is_timed_once_and_scored_as_its_own_file_has_it(script):
    speed, timed = script("builtin_speed"), script("sides").Timed
    processes = []

    def side_that_takes(*seconds_by_process):
        """Its codes are a note's words, and it misses what follows a line break."""
        paces = iter(seconds_by_process)

        @contextmanager
        def start(cache):
            pace, seen = next(paces), Counter()
            processes.append(seen)

            def side(name, notes=()):
                if name != "labels":
                    return timed(10 * pace, None)
                seen.update(own["text"] for own in notes)
                seconds = sum(pace * (4 if own["text"].startswith("pain") else 1) for own in notes)
                return timed(seconds, [own["text"].partition("\n")[0].split() for own in notes])

            yield side

        return start

    files = {
        "one": [note("I10 E11.9 Z79.4", "I10", "E11.9"), note("R05.9", "R05.9", "W19.XXXA")],
        "other": [note("I10\nE11.9 Z79.4", "I10", "E11.9"), note("J45.909", "J45.909")],
    }
    comparison = speed.Comparison([*files["one"], *files["other"]], [note("K21.9"), note("R05.9")], 1000)
    starts = {  # First use, cold and warm; then cold and warm.
        speed.OURS: side_that_takes(3, 2, 1, 2, 0.5),
        speed.RELEASE: side_that_takes(1, 4, 4, 4, 4),
        speed.MEDSPACY: side_that_takes(9, 10, 10, 20),
    }
    for is_full in (True, False):
        comparison.run_round(starts, Path(), is_full)

    lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in speed.table(comparison, files).splitlines()]
    rows = {name: cells for name, *cells in lines}
    assert [own["text"] for own in comparison.timed] == ["I10 E11.9 Z79.4", "J45.909"]
    assert [seen["J45.909"] for seen in processes] == [0] * 3 + [1] * 11
    assert [seen["K21.9"] + seen["R05.9"] for seen in processes[3:6]] == [0] * 3
    assert (rows["F1 on one"], rows["F1 on other"]) == (["1.000"] * 3, ["0.800"] * 3)
    assert rows["Notes a second, cold"] == ["0.5", "0.2", "0.1"]
    assert rows["Speed against the release, warm"] == ["6.00×", "1.00×", "0.30×"]
    assert rows["Speed against medspaCy, warm"][0] == "25.00×"
    assert rows["Speed against medspaCy, cold"][0] == "5.00×"
    assert rows["Time of a first use against the release's"] == ["3.00×", "1.00×", ""]
    assert rows["Time of a later load against the release's"] == ["0.38×", "1.00×", ""]
    assert rows['Time for "pain " repeated against real text'] == ["4.00×"] * 3


def test_medspacy_gets_names_as_notes_write_them_and_only_plain_shorthand(script):
    names = script("builtin_names")
    assert names.as_written("Essential (primary) hypertension") == "essential hypertension"
    assert names.as_written("Unspecified asthma, uncomplicated") == "asthma uncomplicated"
    assert names.as_written("Concussion NOS, initial encounter") == "concussion"
    shorthand = {
        "MI": [["Myocardial infarction", "troponin"]],
        "AS": [["aortic stenosis", "valve"], ["ankylosing spondylitis", "spine"]],
        "AN": [["anorexia nervosa", "! purging"]],
        "bid": [["twice daily", ""]],
    }
    known = {"myocardial infarction": "I21.9", "aortic stenosis": "I35.0", "anorexia nervosa": "F50.00"}
    assert dict(names.abbreviations(shorthand, known)) == {"MI": "I21.9"}
