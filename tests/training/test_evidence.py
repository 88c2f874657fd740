"""What the evidence coder learns, and from what."""

import pytest
from transformers import pipeline

import hf_icd
from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.models.evidence import spelling
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.training import evidence_fitting
from hf_icd.training.evidence_fitting import affordable, fit_processor
from hf_icd.training.fit import fit
from hf_icd.training.recipe import ModelOptions
from hf_icd.training.recipe_evidence import evidence_recipe


def note(text, code, mention=None):
    spans = [{"start": text.index(mention), "end": text.index(mention) + len(mention)}] if mention else []
    return {"id": text, "text": text, "codes": [code], "evidence": [{"code": code, "spans": spans}] if spans else []}


def processor_of(descriptions, records=(), language="en", system="icd10cm", base=None):
    return fit_processor(records, Catalog({system: descriptions}), [system], language, base)


def found(processor, encoded):
    """Give label → the span of its best candidate by rule of thumb."""
    quality = processor.features.index("quality")
    rows = [
        row for p in encoded.passages for row in zip(p.features[:, quality], p.labels, p.spans.tolist(), strict=True)
    ]
    return {processor.lexicon.labels[label]: slice(*span) for _, label, span in sorted(rows)}


@pytest.mark.parametrize(
    ("language", "description", "text", "evidence"),
    [
        ("en", "Gastric haemorrhage", "Has a gastric hemorrage.", "gastric hemorrage"),
        ("en", "Pain in stomach", "Reports gastralgia.", "gastralgia"),
        ("en", "Ulcer of stomach", "The stomach shows a deep ulcer.", "stomach shows a deep ulcer"),
        ("ru", "Язва желудка", "Больной с язвой желудка.", "язвой желудка"),
        ("zh", "胃溃疡", "患者有胃溃疡。", "胃溃疡"),
        ("hi", "पेट अल्सर", "रोगी को पेट अल्सर है।", "पेट अल्सर"),
        (None, "Magengeschwür", "Bekanntes MAGENGESCHWÜR.", "MAGENGESCHWÜR"),
    ],
)
def test_a_code_is_found_from_its_description_alone(language, description, text, evidence):
    processor = processor_of({"K31.89": description, "Q99.8": "zzzz"}, language=language)
    assert {label: text[span] for label, span in found(processor, processor.encode(text)).items()} == {
        "K31.89": evidence
    }


def test_a_mention_serves_the_other_side_too():
    descriptions = {"H35.81": "Edema of right macula", "H35.82": "Edema of left macula"}
    processor = processor_of(descriptions, [note("Zorbex on the right.", "H35.81", "Zorbex")])
    assert "H35.82" in found(processor, processor.encode("Zorbex on the left."))


def test_a_note_is_hidden_from_its_own_terms_and_counts():
    records = [note("Has zorbex.", "Q99.8", "zorbex"), *(note(f"Gout, day {n}.", "Q99.9", "Gout") for n in range(9))]
    processor = processor_of({"Q99.8": "Rare anomaly", "Q99.9": "Gout"}, records)
    assert "Q99.8" in found(processor, processor.encode(records[0]["text"]))
    lone, common, *_ = processor.examples(records)
    assert len(lone) == 0
    for name in ("support", "frequency", "term_seen"):
        column = processor.features.index(name)
        plain = processor.encode(records[1]["text"])
        assert 0 < common.passages[0].features[0, column] < plain.passages[0].features[0, column]


def test_phrases_are_mined_from_document_labels():
    records = [note(f"Day {n}: takes zorbex.", "Q99.8") for n in range(3)]
    records += [note(f"Day {n}: takes water.", "Q99.9") for n in range(20)]
    processor = processor_of({"Q99.8": "Rare anomaly", "Q99.9": "Thirst"}, records)
    assert list(found(processor, processor.encode("Zorbex."))) == ["Q99.8"]


def test_fine_tuning_keeps_the_terms_of_the_base():
    base = processor_of({"Q99.8": "Rare anomaly"}, [note("Has zorbex.", "Q99.8", "zorbex")])
    tuned = processor_of({"Q00.1": "Thirst"}, [note("Has quibbit.", "Q00.1", "quibbit")], base=base)
    assert set(found(tuned, tuned.encode("Zorbex. Quibbit."))) == {"Q99.8", "Q00.1"}


def test_the_ranker_learns_from_a_bounded_sample(monkeypatch):
    records = [note(f"Note number {n:03}.", "I10") for n in range(100)]
    assert affordable(records) == records
    monkeypatch.setattr(evidence_fitting, "MAX_TRAINING_CHARACTERS", 10 * len(records[0]["text"]))
    assert len(affordable(records)) == 10


def test_the_spelling_cache_is_bounded(monkeypatch):
    monkeypatch.setattr(spelling, "CACHED_WORDS", 5)
    processor = processor_of({"Q99.9": "Gout"})
    for number in range(20):
        assert list(found(processor, processor.encode(f"Gout w{number}"))) == ["Q99.9"]
    assert len(processor.matcher.speller._cache) <= 7


def test_any_labels_and_held_out_notes_teach_in_the_end(tmp_path):
    train = [
        note(f"Day {n}: {word}.", code, word) for n in range(6) for word, code in (("oat", "8041/3"), ("elm", "x"))
    ]
    train += [{"id": str(n), "text": "...", "codes": ["x"], "evidence": []} for n in range(8)]  # No candidates.
    held_out = [note("Has oat.", "8041/3", "oat"), note("Has zorbex.", "8140/3", "zorbex")]
    corpus = Corpus("mine", "en", ("other",), Catalog(), train, held_out, held_out_name="held-out")
    fit(corpus, ModelOptions("evidence"), tmp_path)
    coder = pipeline("icd-coding", model=str(tmp_path))
    assert [coder(text, top_k=1)[0]["label"] for text in ("An oat.", "Zorbex.")] == ["8041/3", "8140/3"]


def test_spanish_denials(trained):
    coder = pipeline("icd-coding", model=str(trained("evidence")))
    assert [code["label"] for code in coder("Consta diabetes. Niega hipertensión, fiebre y asma.")] == ["E11.9"]


@pytest.mark.parametrize("option", [{"recipe": "paper"}, {"hierarchical": True}, {"hierarchy_weight": 0.3}])
def test_the_papers_options_are_refused(option):
    with pytest.raises(hf_icd.IcdError, match="--model caml"):
        evidence_recipe(None, ModelOptions("evidence", **option), None)
