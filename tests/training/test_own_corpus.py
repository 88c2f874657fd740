"""What training takes from a hospital's notes, and what it must not."""

import logging
import random
from types import SimpleNamespace

import numpy as np
import pytest

import hf_icd
from hf_icd.builtin.guidelines import packed_guidelines
from hf_icd.evaluation.predictions import Prediction
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.claim import close_case, open_case
from hf_icd.runtime.guidelines.own_terms import carried_over
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.training import evidence_counting, evidence_fitting
from hf_icd.training.adapting import with_learned_terms, with_own_habits
from hf_icd.training.evidence_counting import RunningTotal
from hf_icd.training.evidence_fitting import Teacher
from hf_icd.training.precision import confident_score, set_confident_score
from hf_icd.training.threshold import steady_threshold, tune_threshold

NAMES = {"I10": "hypertension", "J18.9": "pneumonia", "J45.909": "asthma", "M10.9": "gout"}
CATALOG = Catalog({"icd10cm": NAMES | {"B20": "Human immunodeficiency virus disease"}})


def record(text, *codes, **more):
    return {"id": text, "text": text, "codes": list(codes), "evidence": [], **more}


def plain_notes(count):
    chance = random.Random(0)
    pairs = [chance.sample(list(NAMES), 2) for _ in range(count)]
    return [
        record(f"A {20 + n} year old with {NAMES[a]}. Also has {NAMES[b]}.", a, b) for n, (a, b) in enumerate(pairs)
    ]


def learned(processor):
    lexicon = processor.lexicon
    words = (" ".join(lexicon.words[word] for word in row if word) for row in lexicon.term_words)
    terms = zip(lexicon.term_labels, words, lexicon.term_origins, strict=True)
    return {(lexicon.labels[label], own) for label, own, origin in terms if own and not origin}


def taught(records, **options):
    return Teacher(CATALOG, ["icd10cm"], "en", **options).teach(records)


@pytest.mark.parametrize(
    "naming",
    [
        "Patient: Quillon Zorbas\nquillon",
        "PATIENT NAME: ZORBAS, QUILLON    MRN: AB12345",
        "ZORBAS,QUILLON  00412345",
        "**Patient:** Mr. ZORBAS",
        " PATIENT: QUILLON Q. ZORBAS",
        "Patient:\nZORBAS",
        "Seen with Mr. Zorbas.",
        "Quillon Zorbas came by. Chart X9910022.",
        "We saw QUILLON ZORBAS.",
    ],
)
def test_names_and_record_numbers_never_become_terms(naming):
    notes = [record(f"{naming}\nOn vexarel {n}.", "B20") for n in range(3)]
    processor = taught(plain_notes(60) + notes)
    assert ("B20", "vexarel") in learned(processor)
    assert [word for word in processor.lexicon.words if word.startswith(("quill", "zorb", "ab1", "x99"))] == []


@pytest.mark.parametrize(("header", "is_kept"), [("Patient: Quillon", False), ("ID: quillon virus", True)])
def test_evidence_with_a_name_in_it_teaches_nothing(header, is_kept):
    text = f"{header}\nQuillon's vexarel"
    spans = [{"start": len(header) + 1, "end": len(text)}]
    assert bool(learned(taught([record(text, "B20") | {"evidence": [{"code": "B20", "spans": spans}]}]))) == is_kept


def test_notes_without_codes_count_against_a_phrase():
    notes = [record(f"Day {n}: on vexarel.", *["B20"] * (n < 4)) for n in range(60)]
    assert learned(taught(plain_notes(60) + notes)) == set()


def test_a_phrase_joins_the_book_unless_a_right_code_would_be_lost():
    book = unpack_book(packed_guidelines("en"))
    sure = {
        "J96.01": {"pneumonia": [record("Pneumonia.", "J18.9", "J96.01")]},
        "0FT44ZZ": {"chop": [record("Had a chop.", "0FT44ZZ")]},
    }
    fitted = with_learned_terms(book, sure, 2026)
    assert fitted.learned == {"chop": ["0FT44ZZ"]}
    assert unpack_book(carried_over(fitted.pack(), packed_guidelines("en"))).procedures == fitted.procedures


def test_nothing_is_mined_for_a_code_that_the_note_names_or_from_words_that_all_notes_have():
    silent = [record(f"A {n} year old with asthma.", "J45.909", "M10.9") for n in range(8)]
    assert {words for _, words in learned(taught(plain_notes(32) + silent))} & {"year", "old", "year old"} == set()
    assert learned(taught(plain_notes(40))) == set()


def test_a_rare_abbreviation_of_a_common_code_is_learned_from_notes_outside_the_sample(monkeypatch):
    monkeypatch.setattr(evidence_fitting, "MAX_TRAINING_CHARACTERS", 100)
    notes = plain_notes(120) + [record(f"Day {n}: ZQV.", "I10") for n in range(5)]
    one, two = (taught(notes, workers=workers) for workers in (1, 2))
    assert ("I10", "zqv") in learned(one)
    assert one.memory.counts.tallies[:, 0].max() > 100
    assert np.array_equal(one.memory.counts.tallies, two.memory.counts.tallies)


def test_later_notes_add_to_what_was_taught(monkeypatch):
    monkeypatch.setattr(evidence_fitting, "MAX_TRAINING_CHARACTERS", 400)
    teacher, notes = Teacher(CATALOG, ["icd10cm"], "en"), plain_notes(40)
    teacher.teach(notes[:30])
    assert np.array_equal(teacher.teach(notes[30:]).memory.counts.tallies, taught(notes).memory.counts.tallies)


@pytest.mark.parametrize(("patients", "is_kept"), [("abcde", True), ("aabbc", False)])
def test_min_notes_counts_patients(patients, is_kept):
    notes = [record(f"Day {n}: takes vexarel.", "B20", patient=patient) for n, patient in enumerate(patients)]
    processor = taught(plain_notes(60) + notes, min_notes=5)
    assert ("vexarel" in processor.lexicon.words) == is_kept
    memory = processor.memory
    assert min(own[own > 0].min() for own in (memory.counts.tallies, memory.frequency)) >= 5
    assert bool(memory.frequency[processor.lexicon.label_ids["B20"]]) == is_kept


def test_a_running_total_is_bounded_and_keeps_what_tells_most(monkeypatch):
    monkeypatch.setattr(evidence_counting, "MOST_KEYS", 2)
    total = RunningTotal()
    for keys, right in (([1, 2, 3], [False, False, True]), ([1, 4], [False, False])):
        total.add(Counts.of_note(np.array(keys, dtype=np.uint64), np.array(right)))
    assert (total.total().keys.tolist(), total.total().tallies.tolist()) == ([1, 3], [[2, 0], [1, 1]])


def test_a_few_templated_notes_leave_the_builtin_coder_whole_and_add_their_terms(tmp_path, caplog):
    notes = plain_notes(36) + [record(f"Day {n}. Assessment: ZQV.", "K21.9") for n in range(6)]
    with caplog.at_level(logging.INFO, "hf_icd"):
        hf_icd.train(notes, tmp_path, target_precision=0.95, epochs=2)
    coder = hf_icd.load_coder(tmp_path)
    codes = coder("A 70 year old. HTN, CKD stage 4 and ZQV.")
    assert {code["label"]: code["confident"] for code in codes} == {"I12.9": False, "N18.4": False, "K21.9": False}
    assert "too few notes to tell" in caplog.text
    assert "reveal which notes" in (tmp_path / "README.md").read_text(encoding="utf-8")
    coder.model.config.confident_from = codes[1]["score"]
    assert [code["confident"] for code in coder("A 70 year old. HTN, CKD stage 4 and ZQV.")] == [True, True, False]
    mentions = coder("A 70 year old. Hypertension, atrial fibrillation and COPD.", setting="mentions")
    assert {code["label"]: code["confident"] for code in mentions} == dict.fromkeys(("I10", "I48.91", "J44.9"), False)


def test_the_scores_follow_a_hospitals_habits_only_where_they_differ():
    book = unpack_book(packed_guidelines("en"))
    usual = [record(f"Day {n}. Atrial fibrillation. Continue Eliquis.", "I48.91", "Z79.01") for n in range(24)]
    assert with_own_habits(book, usual, 2026, 1) is book
    fitted = with_own_habits(book, [note | {"codes": ["I48.91"]} for note in usual], 2026, 1)
    claim = close_case(open_case(fitted, "Atrial fibrillation and gout. Continue Eliquis.", "auto", 2026))
    assert {problem.label for problem in claim.codes} == {"I48.91", "M10.9"}


def test_the_confident_score_keeps_its_promise():
    """A score is the chance of being right, so the precision from `least` on is (1 + least) / 2."""
    generator, found = np.random.default_rng(0), []
    for _ in range(200):
        scores = generator.uniform(0.5, 1, 1500)
        found.append(confident_score(scores, generator.uniform(size=len(scores)) < scores, 0.9))
    assert sum(least is not None for least in found) > 100
    assert sum(least is not None and least < 0.8 for least in found) <= 10


def test_the_report_counts_the_codes_and_the_notes_that_could_skip_review(caplog):
    scores = np.array([0.99, 0.6])
    predictions = [Prediction(("A", "B")[: 1 + n % 2], *[scores[: 1 + n % 2]] * 2) for n in range(200)]
    config = SimpleNamespace(threshold=0.5)
    with caplog.at_level(logging.INFO, "hf_icd"):
        set_confident_score(config, predictions, [record("", "A")] * 200, 0.95)
    assert config.confident_from == 0.99
    assert "200 of 300 held-out codes" in caplog.text
    assert "100 of 200 whole notes, of which 100 had" in caplog.text


def test_the_steady_threshold_moves_less_between_samples():
    generator, found = np.random.default_rng(0), []
    for _ in range(40):
        scores = generator.beta(0.4, 0.8, 800)
        labels = tuple(map(str, range(len(scores))))
        gold = [label for label, score in zip(labels, scores, strict=True) if generator.uniform() < score]
        found.append(
            [tune([Prediction(labels, scores, scores)], [gold], 0.5) for tune in (tune_threshold, steady_threshold)]
        )
    plain, steady = np.std(found, axis=0)
    assert steady < 0.8 * plain


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"min_notes": 0}, "min_notes"),
        ({"target_precision": 95}, "0.95"),
        ({"min_notes": 5, "model": "caml"}, "evidence"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, words):
    with pytest.raises(hf_icd.IcdError, match=words):
        hf_icd.train(plain_notes(4), tmp_path, **options)
