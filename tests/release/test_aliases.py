"""Old import paths give today's objects, however they are written."""

import pickle
import subprocess
import sys
from importlib import import_module
from unittest import mock

import numpy as np
import pytest

import hf_icd
from hf_icd.aliases.table import MOVED
from hf_icd.data.catalogs import code_lists
from hf_icd.runtime.core import interface
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.training.evidence_fitting import fit_processor
from tests.release import recording


def test_every_way_to_import_in_a_new_process():
    program = """
import hf_icd
assert hf_icd.runtime.errors.IcdError is hf_icd.IcdError
import hf_icd.training.builtin
assert hf_icd.training.builtin.load_coder is hf_icd.load_coder
from hf_icd.data import codiesp
from hf_icd.data.corpora.codiesp import read_split
assert codiesp.read_split is read_split
from hf_icd.data.notes import load_notes
assert load_notes is hf_icd.load_notes
from hf_icd.runtime.heuristics import *
assert Heuristic is hf_icd.Heuristic
from hf_icd.data.catalogs import *
assert builtin_catalog_file().exists() and MAX_BYTES
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_what_never_existed_is_still_an_error():
    with pytest.raises(ImportError, match="nothing"):
        from hf_icd.runtime.errors import nothing  # noqa: F401
    with pytest.raises(ModuleNotFoundError):
        import_module("hf_icd.runtime.nothing")
    assert not hasattr(import_module("hf_icd.data.notes"), "nothing")


def test_every_entry_leads_somewhere():
    for old, new in MOVED.items():
        module, _, name = old.partition(":")
        if name:
            assert hasattr(import_module(f"hf_icd.{module}"), name), old
        else:
            assert [import_module(f"hf_icd.{each}").__file__ for each in new.split()], old


def test_an_old_pickle_finds_its_class():
    stored = pickle.dumps(hf_icd.Heuristic("lineage"), protocol=0).replace(b"runtime.core.", b"runtime.")
    assert b"hf_icd.runtime.heuristics" in stored
    assert pickle.loads(stored) == hf_icd.Heuristic("lineage")


@pytest.mark.parametrize(
    ("path", "home", "name"),
    [("runtime.interface", interface, "MAX_CHARACTERS"), ("data.catalogs", code_lists, "MAX_BYTES")],
)
def test_a_patch_through_an_old_path_reaches_the_code_and_is_undone(path, home, name):
    before = getattr(home, name)
    with mock.patch(f"hf_icd.{path}.{name}", 3):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(f"hf_icd.{path}.{name}", 4)
            assert getattr(home, name) == 4
        assert getattr(home, name) == 3
    assert getattr(home, name) == before != 3


def old(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"hf_icd.{module}"), name)


@pytest.mark.parametrize(
    ("path", "arguments", "result"),
    [
        ("runtime.codes.to_label", ("e119", "icd10cm"), "E11.9"),
        ("runtime.codes.system_of", ("B020", ["icd10cm", "icd10pcs"]), "icd10pcs"),
        ("export.chapters.chapter_of", ("C50.9", "icd10cm"), ("0C00-D49", "C00-D49 Neoplasms")),
        ("export.chapters.chapter_of", ("B020", "icd10pcs"), ("1B", "Procedures B: Imaging")),
        ("runtime.evidence_text.stems_of", ("Type II fevers", "en"), ("type", "2", "fever")),
        ("runtime.evidence_terms.term_stems", ("Gout, unspecified", "en"), ("gout",)),
        ("runtime.evidence_roots.plain_words", ("gastralgia", "en"), "stomach pain"),
        ("runtime.evidence_candidates.closeness", (np.array(2),), 1),
        ("runtime.ranking.check_selection", (1, 0.5), None),
    ],
)
def test_a_helper_takes_its_old_arguments(path, arguments, result):
    assert old(path)(*arguments) == result


@pytest.mark.parametrize("module", ["runtime.checkpoint", "runtime.hub.checkpoint"])
def test_a_model_that_is_moved_into_a_folder_keeps_its_card(module, tmp_path):
    model = recording.load(recording.FOLDER / "english-1").model
    model.card = "Ours."
    model.save_pretrained(tmp_path / "staged")
    old(f"{module}.move_into")(tmp_path / "staged", tmp_path / "model")
    hf_icd.load_coder(tmp_path / "model").save_pretrained(tmp_path / "model")
    assert "Ours." in (tmp_path / "model/README.md").read_text()
    assert old(f"{module}.record_files") is old("runtime.hub.manifest.record_files")


def test_an_output_is_still_checked_against_its_inputs():
    with pytest.raises(hf_icd.IcdError, match="also an input"):
        old("export.files.check_not_an_input")(__file__, [None, [__file__]])


def test_the_old_steps_of_reading_still_fit_together():
    text, catalog = "No gout.", Catalog({"icd10cm": {"M10": "Gout", "M10.9": "Gout, unspecified"}})
    (sentence,) = old("runtime.evidence_text.sentences_of")(text, "en")
    kinds = old("runtime.evidence_scope.find_cues")(sentence, "en")
    (scopes,) = old("runtime.evidence_scope.scopes_of")(
        text, [(sentence, kinds)], old("runtime.evidence_languages.ENGLISH")
    )
    assert scopes.denied == old("runtime.evidence_context.read_passage")(text, "en").denied.nonzero()[0].tolist() == [1]
    assert old("runtime.evidence_terms.DefaultCodes")(catalog, "icd10cm", "en").of("M10") == "M10.9"
    terms = old("runtime.evidence_terms.catalog_terms")(catalog, "icd10cm", "en", (), {}, True)
    assert {term for term, _ in terms} == {("M10.9", ("gout",))}
    assert old("training.synonyms.abbreviated")({("I48.91", ("atrial", "fibril")): 1}, "en")["I48.91", ("afib",)] == 1

    processor = fit_processor([], catalog, ["icd10cm"], "en")
    assert old("runtime.evidence_words.listed_links")(processor.lexicon, {"ache": "gout"}, "en").nnz == 1
    assert [len(found) for found in old("runtime.evidence_processor.read")(text, "en", processor.matcher)] == [1]
    (reading,) = processor.match("Gout.")
    targets = old("runtime.evidence_targets.targets_of")(reading, {"codes": ["M10.9"], "evidence": []})
    assert targets.tolist() == [[True, True, True]]
    assert old("runtime.evidence_features.feature_names")(processor.matcher, False) == processor.features
    model = recording.load(recording.FOLDER / "english-1").model
    (prediction,) = old("training.predictions.predict_notes")(model, [model.processor.encode("Has gout.")])
    assert prediction.ranking(1) == ["M10.9"]
