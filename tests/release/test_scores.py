"""Released models keep their codes, evidence and scores, and these tests would notice if they didn't."""

from dataclasses import replace

import pytest

from hf_icd.runtime.models.evidence import matcher as evidence_candidates
from hf_icd.runtime.text import status as evidence_scope
from hf_icd.runtime.text import tokens as evidence_text
from hf_icd.runtime.text.language import LANGUAGES
from tests.release import recording


def changes(folder):
    calls = recording.recorded(folder)
    for config in {str(call["config"]): call["config"] for call in calls}.values():
        yield from recording.changed(recording.load(folder, config), [c for c in calls if c["config"] == config])


@pytest.mark.parametrize("folder", recording.checkpoints(), ids=lambda folder: folder.name)
def test_a_released_model_gives_its_recorded_answers(folder):
    assert [call["text"][:80] for call in changes(folder)] == []


@pytest.fixture
def mutate(monkeypatch):
    caches = (evidence_scope._cue_table, evidence_text._analyse)
    for cache in caches:
        cache.cache_clear()
    yield monkeypatch
    for cache in caches:
        cache.cache_clear()


NAMES = {"en": "english-1", "es": "spanish-1"}


@pytest.mark.parametrize(("code", "kind"), [(code, kind) for code in NAMES for kind in LANGUAGES[code].cues])
def test_emptying_any_list_of_cues_is_noticed(mutate, code, kind):
    mutate.setitem(LANGUAGES, code, replace(LANGUAGES[code], cues=LANGUAGES[code].cues | {kind: frozenset()}))
    assert any(changes(recording.FOLDER / NAMES[code]))


@pytest.mark.parametrize("code", NAMES)
def test_removing_a_language_is_noticed(mutate, code):
    mutate.delitem(LANGUAGES, code)
    assert any(changes(recording.FOLDER / NAMES[code]))


def test_a_narrower_window_is_noticed(mutate):
    mutate.setattr(evidence_candidates, "_WINDOW", 8)
    assert any(changes(recording.FOLDER / "english-1"))
