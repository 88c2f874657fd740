"""The coder that works before anything is trained."""

import shutil

import pytest

import hf_icd
from hf_icd.builtin import cache
from hf_icd.builtin import coder as builtin
from hf_icd.builtin.terms import DefaultCodes
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.packs import LANGUAGES, language_of, word_list
from hf_icd.runtime.text.tokens import Tokeniser


@pytest.fixture(scope="module")
def coder():
    """For mentions. `tests/guidelines` has its claims."""
    return hf_icd.load_coder(setting="mentions")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Diabetes. Denies hypertension, psychosis and glaucoma.", {"E11.9"}),
        ("No fever or cough.", set()),
        ("No fever but a cough.", {"R05.9"}),
        ("Pneumonia was ruled out.", set()),
        ("Pneumonia cannot be ruled out.", {"J18.9"}),
        ("Non-Hodgkin lymphoma.", {"C85.90"}),
        ("Known HTN and COPD.", {"I10", "J44.9"}),
        ("Acute appendicitis.", {"K35.80"}),
        ("Migraine.", {"G43.909"}),
        ("Migraine without aura.", {"G43.009"}),
        ("CKD stage 3. Right knee osteoarthritis.", {"N18.30", "M17.11"}),
        ("Vaccinated against influenza.", {"Z23"}),
        ("PMH: COPD without exacerbation, hypertension, gout.", {"J44.9", "I10", "M10.9"}),
        ("Type 1 diabetes mellitus.", {"E10.9"}),
        ("Acute kidney\ninjury.", {"N17.9"}),
        ("ST depression in V4.", {"R94.31"}),
        ("The meeting is at noon.", set()),
    ],
)
def test_it_reads_like_a_coder(coder, text, expected):
    assert {code["label"] for code in coder(text)} == expected


def test_a_relatives_disease_suggests_only_a_family_history(coder):
    assert coder("Her mother had breast cancer.", top_k=1)[0]["label"] == "Z80.3"
    assert {code["label"] for code in coder("Her mother had breast cancer.")} <= {"Z80.3"}


def test_a_number_that_the_note_contradicts_is_not_coded(coder):
    labels = {code["label"] for code in coder("Type 2 diabetes with CKD stage 3.")}
    assert "N18.30" in labels
    assert "N18.2" not in labels


def test_a_missing_device_is_named(coder):
    with pytest.raises(hf_icd.IcdError, match="no device 'cuda:99'"):
        hf_icd.load_coder(coder.model, device="cuda:99")


@pytest.mark.parametrize(("name", "start"), [("a.CSV", "id,code"), ("a.jsonl", '{"id"'), ("a.txt", "text\n#  role")])
def test_the_format_follows_the_outputs_suffix(coder, tmp_path, name, start):
    hf_icd.predict(text="Gout.", model=coder.model, output=tmp_path / name)
    assert (tmp_path / name).read_text("utf-8-sig").startswith(start)


def test_every_code_is_final(coder):
    labels = coder.model.processor.lexicon.labels
    assert len(labels) > 20_000
    assert [label for label in labels if not coder.model.catalog.billable(label, "icd10cm")] == []


def test_a_denied_finding_stays_below_any_threshold_unless_negation_is_learned(coder, monkeypatch):
    monkeypatch.setattr(coder.model.config, "threshold", 0.02)
    assert "R50.9" not in {code["label"] for code in coder("No fever.")}
    monkeypatch.setattr(coder.model.config, "negation", "learned")
    assert coder("No fever.")[0]["label"] == "R50.9"
    monkeypatch.setattr(coder.model.config, "negation", "off")
    with pytest.raises(hf_icd.IcdError, match="choose from exclude, learned"):
        coder("No fever.")


def test_evidence_is_the_mention_that_is_not_denied(coder):
    text = "No fever on Monday. On Friday she had a fever."
    (code,) = coder(text)
    assert [evidence["start"] for evidence in code["evidence"]] == [text.rindex("fever")]


@pytest.mark.parametrize(
    ("category", "final"), [("E11", "E11.9"), ("J45", "J45.909"), ("I48", "I48.91"), ("W19", "W19.XXXA")]
)
def test_default_codes(category, final):
    assert DefaultCodes(builtin_catalog(), "icd10cm", Tokeniser(language_of("en"))).of(category) == final


@pytest.mark.parametrize("language", ["en", "es"])
def test_the_common_conditions_are_codes_of_the_catalogue(language):
    labels = word_list(language, "names_icd10cm")
    assert len(labels) > 600
    assert [label for label in labels if builtin_catalog().billable(label, "icd10cm") is None] == []


def test_the_cache_key_covers_all_that_it_is_built_from(monkeypatch, tmp_path):
    package = shutil.copytree(cache.PACKAGE, tmp_path / "hf_icd", ignore=shutil.ignore_patterns("__pycache__"))
    catalog = tmp_path / "tabular.xml"
    catalog.write_text("first")
    monkeypatch.setattr(cache, "PACKAGE", package)
    monkeypatch.setattr(cache, "builtin_catalog_file", lambda: catalog)
    keys = [cache.fingerprint()]
    assert cache.fingerprint() == keys[0]
    catalog.write_text("other")  # Of the same name and size.
    keys.append(cache.fingerprint())
    for name in (
        "runtime/terminology/catalog.py",
        "runtime/text/tokens.py",
        "runtime/text/languages/en/language.toml",
        "runtime/text/languages/en/abbreviations.tsv",
        "runtime/models/evidence/settings.py",
        "data/catalogs/official_xml.py",
        "data/catalogs/icd10cm_tables.json.xz",
        "builtin/indexing.py",
        "builtin/resources/networks_procedures.json",
        "data/catalogs/icd10pcs_tables.json.xz",
        "builtin/resources/builtin_ranker.safetensors",
    ):
        (package / name).write_bytes((package / name).read_bytes() + b" ")
        keys.append(cache.fingerprint())
    monkeypatch.setattr(cache, "version", lambda name: "99")
    keys.append(cache.fingerprint())
    monkeypatch.setitem(LANGUAGES, "en", Language())
    keys.append(cache.fingerprint())
    assert len(set(keys)) == len(keys)


def test_it_is_built_once_and_again_if_damaged(coder, monkeypatch, tmp_path):
    builds = []
    monkeypatch.setattr(builtin, "_build", lambda *_: builds.append(1) or coder.model)
    monkeypatch.setenv("HF_ICD_CACHE", str(tmp_path))
    for name in ("old", "older"):
        (tmp_path / "builtin" / name).mkdir(parents=True)
    builtin.builtin_model()
    assert hf_icd.load_coder(setting="mentions")("Gout.") == coder("Gout.") != []
    assert (len(builds), len(list((tmp_path / "builtin").glob("*/")))) == (1, 2)
    next(tmp_path.rglob("evidence_arrays.safetensors")).write_bytes(b"cut")
    builtin.builtin_model()
    assert len(builds) == 2


def test_it_works_without_a_cache(coder, monkeypatch, tmp_path, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setattr(builtin, "_build", lambda *_: coder.model)
    monkeypatch.setattr(cache.logger, "handlers", [caplog.handler])
    monkeypatch.setenv("HF_ICD_CACHE", str(tmp_path / "file"))
    assert builtin.builtin_model() is coder.model
    assert "HF_ICD_CACHE" in caplog.text
