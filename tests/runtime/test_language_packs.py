"""A language is a folder of data, any part of which may be missing, and a checkpoint keeps its own."""

import copy
import json
import pickle
import shutil
from dataclasses import replace

import pytest

import hf_icd
from hf_icd.builtin.indexing import Indexer
from hf_icd.runtime.hub.manifest import record_files
from hf_icd.runtime.models.evidence.storage import SETTINGS_FILE
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.text import packs
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.language import CUE_KINDS, Language
from hf_icd.training.evidence_fitting import fit_processor
from tests.release import fixture, recording

CATALOG = Catalog({"icd10cm": {"R50.9": "Fièvre", "R05.9": "Toux", "I10": "Hypertension artérielle"}})


@pytest.fixture
def add_pack(monkeypatch, tmp_path):
    monkeypatch.setattr(packs, "FOLDER", shutil.copytree(packs.FOLDER, tmp_path / "languages"))

    def add(code, files):
        (packs.FOLDER / code).mkdir()
        for name, content in files.items():
            (packs.FOLDER / code / name).write_text(content, encoding="utf-8")
        monkeypatch.setitem(packs.LANGUAGES, code, packs.read_pack(packs.FOLDER / code))

    return add


def objections(processor, text):
    (passage,) = processor.encode(text).passages
    return {
        processor.lexicon.labels[i]: int(flags) for i, flags in zip(passage.labels, passage.objections, strict=True)
    }


def test_a_pack_of_one_cue_and_one_name_works(add_pack):
    add_pack("fr", {"language.toml": '[cues]\nnegation = "sans pas_de"', "names_icd10cm.tsv": "I10\tHTA\n\n"})
    processor = Indexer(CATALOG, ["icd10cm"], packs.language_of("fr")).processor()
    assert objections(processor, "Pas de fièvre. Toux, HTA.") == {"R50.9": 1, "R05.9": 0, "I10": 0}


def test_an_empty_pack_reads_as_no_pack_does(add_pack):
    before = packs.language_of("fr")
    add_pack("fr", {})
    assert packs.language_of("fr") == before
    assert (before.stemmer, packs.language_of("zh").stemmer, packs.word_list("../es", "synonyms")) == ("fr", "", {})


@pytest.mark.parametrize("kind", CUE_KINDS)
def test_any_kind_of_cue_works_alone_or_missing(kind):
    english = packs.language_of("en")
    rest = {other: words for other, words in english.cues.items() if other != kind}
    for cues in ({kind: english.cues[kind]}, rest):
        for text in fixture.NOTES["en"][:-1]:
            assert Analyser(replace(english, cues=cues)).passage(text).stems


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('stopwords = "le"', "Unknown entry of a language pack 'stopwords'"),
        ('[cues]\nnegations = "pas"', "Unknown kind of cue 'negations'"),
        ('stop = ["le"]', "'stop' of a language pack must be of type str"),
        ('[cues]\nnegation = ["pas"]', "as one string"),
        ("stop = le", "line 1"),
        ('[cues]\nexclusion = "écartée"', "'écartée' can never match"),
        ('[cues]\nnegation = "pas_d\'"', "can never match"),
        ('filler = ""', "'filler' matches any text"),
        ('other = "(autre"', "'other' is not a regular expression"),
    ],
)
def test_a_mistake_in_a_pack_is_named(add_pack, content, cause):
    with pytest.raises(hf_icd.IcdError, match=f"language.toml: .*{cause}"):
        add_pack("fr", {"language.toml": content})


def test_a_list_without_its_tab_is_named(add_pack):
    add_pack("fr", {"abbreviations.tsv": "# Written for this test.\nhta hypertension"})
    with pytest.raises(hf_icd.IcdError, match=r"abbreviations\.tsv, line 2"):
        Indexer(CATALOG, ["icd10cm"], packs.language_of("fr")).processor()


@pytest.mark.parametrize("code", [*packs.LANGUAGES, "fr", None])
def test_a_language_survives_json(code):
    language = packs.language_of(code)
    assert Language.from_dict(json.loads(json.dumps(language.to_dict(), sort_keys=True))) == language


def test_a_processor_can_be_copied_and_sent_to_a_worker():
    processor = Indexer(CATALOG, ["icd10cm"], packs.language_of("en")).processor()
    for other in (copy.deepcopy(processor), pickle.loads(pickle.dumps(processor))):
        assert objections(other, "No fièvres. Toux.") == {"R50.9": 1, "R05.9": 0}


def test_fine_tuning_takes_todays_cues_and_keeps_the_bases_stems(add_pack):
    text = "Des épistaxis répétées."
    mention = {"code": "R50.9", "spans": [{"start": 14, "end": 22}]}
    base = fit_processor([{"text": text, "codes": ["R50.9"], "evidence": [mention]}], CATALOG, ["icd10cm"], "fr")
    add_pack("fr", {"language.toml": 'stemmer = "porter"\n[cues]\nnegation = "sans"'})
    tuned = fit_processor([], CATALOG, ["icd10cm"], "fr", base)
    assert tuned.analyser.tokeniser.stems(text) == base.analyser.tokeniser.stems(text)
    assert Analyser(packs.language_of("fr")).tokeniser.stems(text) != base.analyser.tokeniser.stems(text)
    assert objections(tuned, "Sans répétées.") == {"R50.9": 1}


@pytest.fixture
def edited(tmp_path):
    """Load a copy of a model after a change to its stored settings."""

    def load(edit):
        recording.load(recording.FOLDER / "spanish-1").save_pretrained(tmp_path)
        stored = json.loads((tmp_path / SETTINGS_FILE).read_bytes())
        edit(stored)
        (tmp_path / SETTINGS_FILE).write_text(json.dumps(stored))
        record_files(tmp_path)
        return hf_icd.load_coder(tmp_path)

    return load


def test_a_checkpoint_reads_by_its_own_language_and_settings(edited):
    (denied,) = edited(lambda stored: None)("Niega asma", top_k=1)
    (plain,) = edited(lambda stored: stored["language"].update(cues={}))("Niega asma", top_k=1)
    assert denied["score"] <= 0.1 < plain["score"]
    assert edited(lambda stored: stored["matcher"].update(least_quality=9))("Tiene asma", top_k=1) == []


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda stored: stored.update(analyser_version=99), "analyser version 99.*upgrade hf_icd"),
        (lambda stored: stored["matcher"].update(depth=1), "setting 'depth'.*upgrade hf_icd"),
        (lambda stored: stored["matcher"].pop("borrowers"), "'borrowers' is missing"),
        (lambda stored: stored["matcher"].update(borrowers=1.5), "'borrowers' is missing or wrong"),
        (lambda stored: stored["language"].update(stemmer="klingon"), "no stemmer for 'klingon'"),
        (lambda stored: stored.pop("language"), "damaged"),
    ],
)
def test_settings_that_cannot_be_followed_are_refused(edited, edit, cause):
    with pytest.raises(hf_icd.IcdError, match=cause):
        edited(edit)


def test_another_language_at_load_is_not_silently_ignored(tmp_path):
    recording.load(recording.FOLDER / "spanish-1").save_pretrained(tmp_path)
    with pytest.warns(hf_icd.IcdWarning, match=r"trained in \(es\)"):
        recording.load(tmp_path, {"language": "de"})
