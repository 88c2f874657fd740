"""Released models keep their codes, evidence and scores, and these tests would notice if they didn't."""

import hashlib
import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from hf_icd.runtime.guidelines import claim
from hf_icd.runtime.guidelines.procedures import coding
from hf_icd.runtime.guidelines.rules import order
from hf_icd.runtime.models.evidence import encoding, format_1
from hf_icd.runtime.terminology.code_system import CodeSystem
from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.packs import LANGUAGES
from hf_icd.runtime.text.roots import _RESPELLINGS
from tests.release import recording

EVERY_CHECKPOINT = pytest.mark.parametrize("folder", recording.checkpoints(), ids=lambda folder: folder.name)
FORMAT_1 = {"en": "english-1", "es": "spanish-1", "fr": "french-1"}
RELEASED = json.loads(format_1.RELEASED_SETTINGS.read_bytes())
# Entries that only indexing reads. What they decided is in a checkpoint's terms and traits.
FOR_TRAINING = ("filler", "unspecified", "other")
# For the settings that a small catalogue leaves slack in.
OTHER_VALUES = {"terms_per_window": 20, "spellings": 1, "per_code": 1, "shortest_spelled": 7}
OTHER_VALUES |= {"known_kin_bonus": 8.0, "least_kin_fit": -8.0, "neighbour_share": 0.9}


@EVERY_CHECKPOINT
def test_a_released_model_gives_its_recorded_answers(folder):
    assert [call["text"][:80] for call in recording.changes(folder)] == []


@EVERY_CHECKPOINT
def test_no_change_to_todays_languages_or_systems_reaches_it_or_a_copy_that_is_saved_again(
    folder, monkeypatch, tmp_path
):
    monkeypatch.delitem(LANGUAGES, "en")
    monkeypatch.setitem(LANGUAGES, "es", replace(LANGUAGES["es"], cues={}))
    monkeypatch.setitem(LANGUAGES, "fr", Language(stems_folded=True, cues={"negation": frozenset({"pas"})}))
    monkeypatch.setattr(CodeSystem, "kin_prefix", lambda system, label: label[:1])
    recording.load(folder).save_pretrained(tmp_path)
    monkeypatch.setattr(format_1, "RELEASED_SETTINGS", tmp_path / "gone.json")
    assert not any(recording.changes(folder, tmp_path))


def test_the_settings_of_format_1_never_change():
    assert hashlib.sha256(json.dumps(RELEASED).encode()).hexdigest().startswith("fc2944510fcfe688")


@pytest.fixture
def is_noticed(monkeypatch, tmp_path):
    """Tell whether any of these languages' models answers differently with one of the released settings replaced."""

    def check(path, value, *languages):
        settings = entry = json.loads(json.dumps(RELEASED))
        for key in path[:-1]:
            entry = entry[key]
        assert entry[path[-1]] != value
        entry[path[-1]] = value
        (tmp_path / "settings.json").write_text(json.dumps(settings))
        monkeypatch.setattr(format_1, "RELEASED_SETTINGS", tmp_path / "settings.json")
        return any(any(recording.changes(recording.FOLDER / FORMAT_1[code])) for code in languages)

    return check


@pytest.mark.parametrize(
    ("code", "kind"), [(code, kind) for code, pack in RELEASED["languages"].items() for kind in pack["cues"]]
)
def test_emptying_any_list_of_cues_is_noticed(is_noticed, code, kind):
    assert is_noticed(["languages", code, "cues", kind], "", code)


@pytest.mark.parametrize("name", [name for name in RELEASED["languages"]["en"] if name not in FOR_TRAINING])
def test_losing_any_other_part_of_a_language_is_noticed(is_noticed, name):
    for code, pack in RELEASED["languages"].items():
        # No root's meaning has a stop word, so the stop words of names show only when one is added.
        value = (
            "pain dolor"
            if name == "name_stop"
            else not pack[name]
            if pack[name] in (True, False)
            else type(pack[name])()
        )
        assert is_noticed(["languages", code, name], value, code), code


def test_losing_a_language_or_a_stemmer_is_noticed(is_noticed):
    assert is_noticed(["languages"], {"es": RELEASED["languages"]["es"]}, "en")
    assert is_noticed(["languages"], {"en": RELEASED["languages"]["en"]}, "es")
    assert is_noticed(["stemmers"], "", "fr")


@pytest.mark.parametrize("name", RELEASED["matcher"])
def test_changing_any_setting_is_noticed(is_noticed, name):
    """Most counts are cut to a third, so the window goes from 24 to 8, and most other numbers are halved."""
    value = RELEASED["matcher"][name]
    changed = OTHER_VALUES.get(name)
    assert is_noticed(["matcher", name], changed or (value // 3 if isinstance(value, int) else value / 2), "en", "es")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("text.negation.ITEM_LENGTH", value) for value in (4, 9)),
        *(("text.cues._ITEM_WORDS", value) for value in (2, 5)),
        *(("text.negation._BARE_LIST", value) for value in (2, 4)),
        *(("text.status._LINE_TOKENS", value) for value in (6, 20)),
        *(("text.tokens._FULL_LINE", value) for value in (25, 70)),
        *(("text.roots._RESPELLINGS", _RESPELLINGS | {spelling: spelling}) for spelling in _RESPELLINGS),
        ("text.tokens._FULL_STOPS", frozenset(".")),
        ("text.tokens._LONGEST_UNSTEMMED", 4),
        ("text.tokens.PASSAGE_CHARACTERS", 10_000),
        ("text.passage._ROMAN", {}),
        ("models.evidence.objections._GRADE_REACH", 1),
        ("models.evidence.candidates._STRONG", 0.8),
        ("models.evidence.spans._WIDEST_GAP", 1),
    ],
)
def test_changing_a_constant_of_the_code_is_noticed(monkeypatch, name, value):
    """No checkpoint carries these. To change one, add an analyser version or a feature."""
    monkeypatch.setattr(f"hf_icd.runtime.{name}", value)
    assert any(any(recording.changes(recording.FOLDER / FORMAT_1[code])) for code in ("en", "es"))


def test_losing_any_feature_is_noticed():
    coder = recording.load(recording.FOLDER / "english-1")
    calls = [call for call in recording.recorded(recording.FOLDER / "english-1") if not call["config"]]
    processor, encode = coder.model.processor, coder.model.processor.encode
    encoded = {call["text"]: encode(call["text"]) for call in calls}
    unnoticed = []
    for name in processor.features:
        kept = np.array(processor.features) != name
        processor.encode = lambda text, kept=kept: encoding.EncodedNote(
            [replace(passage, features=passage.features * kept) for passage in encoded[text].passages]
        )
        unnoticed += [] if any(recording.changed(coder, calls)) else [name]
    assert unnoticed == []


@pytest.mark.parametrize(
    "rule", dict.fromkeys(order.BEFORE_WEIGHING + order.AFTER_WEIGHING), ids=lambda rule: rule.__name__
)
def test_losing_any_guideline_is_noticed(monkeypatch, rule):
    for name in ("BEFORE_WEIGHING", "AFTER_WEIGHING"):
        monkeypatch.setattr(claim, name, [other for other in getattr(order, name) if other is not rule])
    assert claims_change()


@pytest.mark.parametrize("rule", coding.RULES, ids=lambda rule: rule.__name__)
def test_losing_any_rule_of_procedures_is_noticed(monkeypatch, rule):
    monkeypatch.setattr(coding, "RULES", [other for other in coding.RULES if other is not rule])
    assert claims_change()


@cache
def claims(name):
    folder, config = recording.FOLDER / name, {"guideline_share": 1.0}
    return recording.load(folder, config), [call for call in recording.recorded(folder) if call["config"] == config]


def claims_change():
    return any(any(recording.changed(*claims(name))) for name in ("english-4", "english-3"))
