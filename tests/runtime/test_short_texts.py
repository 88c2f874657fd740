"""No short text makes a model raise. With few candidates, arrays have sizes that ordinary notes never give."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hf_icd
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.runtime.text.packs import LANGUAGES
from tests import corpus
from tests.conftest import VARIANTS
from tests.encoders import write_encoder
from tests.release import fixture, recording

CUES = sorted(
    {cue.replace("_", " ") for pack in LANGUAGES.values() for cues in pack.cues.values() for cue in cues}
    | {word for pack in LANGUAGES.values() for word in pack.graded}
)
DIGITS = ["0", "1", "2", "3b", "14", "38.5", "120/80", "II", "iv", "A", "B", "C"]
JOINTS = [" "] * 6 + [", ", ". ", ": ", ":\n", "\n", "\n\n", "-", " (", ") ", "; ", "/"]
TINY = [name for row in corpus.DIAGNOSES + corpus.PROCEDURES for name in row[1:]]
REPORTED = ["NIHSS 14", "Hep B and C serologies negative."]


def seeded(examples):
    return settings(max_examples=examples, derandomize=True, database=None, deadline=None)


def fragments(names):
    """Give texts of up to six pieces: a run of one name's words, a number or a cue."""
    runs = st.tuples(st.sampled_from(sorted(filter(None, names))), st.integers(0, 4), st.integers(1, 3))
    words = runs.map(lambda run: " ".join(run[0].split()[min(run[1], run[0].count(" ")) :][: run[2]]))
    pieces = st.one_of(words, words.map(str.upper), st.sampled_from(DIGITS), st.sampled_from(CUES))
    pairs = st.lists(st.tuples(pieces, st.sampled_from(JOINTS)), min_size=1, max_size=6)
    return pairs.map(lambda pairs: "".join(piece + joint for piece, joint in pairs))


def check_predictions(coder, names, examples):
    @seeded(examples)
    @given(fragments(names), st.sampled_from([None, "H1"]))
    @example(REPORTED[0], None)
    @example(REPORTED[1], None)
    def check(text, heuristic):
        for code in coder(text, top_k=5, heuristic=heuristic):
            assert 0 <= code["score"] <= 1
            assert [span["text"] for span in code["evidence"] if not span["text"].strip()] == []

    check()


def check_losses(model, names, labels, examples):
    codes = st.lists(st.sampled_from(labels), max_size=2, unique=True)

    @seeded(examples)
    @given(st.lists(st.tuples(fragments(names), codes, st.booleans()), min_size=1, max_size=3))
    def check(notes):
        batch = model.processor.collate(model.processor.examples([record(*note) for note in notes]))
        loss = model(**batch).loss
        loss.backward()
        assert loss.isfinite()
        assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)

    check()


def record(text, codes, has_evidence):
    mentions = [{"code": code, "spans": [{"start": 0, "end": len(text)}]} for code in codes if has_evidence]
    return {"id": text, "text": text, "codes": codes, "evidence": mentions}


def test_any_model_codes_them(model_folder):
    check_predictions(hf_icd.load_coder(model_folder), TINY, 60)


@pytest.mark.parametrize("folder", recording.checkpoints(), ids=lambda folder: folder.name)
def test_a_released_model_codes_them_and_learns_from_them(folder):
    coder, rows = hf_icd.load_coder(folder), fixture.catalog_rows("en") + fixture.catalog_rows("es")
    check_predictions(coder, [name for _, name in rows], 150)
    check_losses(coder.model, [name for _, name in rows], [code for code, _ in rows], 60)


def test_the_built_in_coder_codes_them():
    check_predictions(hf_icd.load_coder(), list(builtin_catalog().descriptions["icd10cm"].values())[::20], 500)


@pytest.mark.parametrize("variant", VARIANTS)
def test_any_model_learns_from_them(trained, variant):
    model = hf_icd.load_coder(trained(variant)).model.train()
    check_losses(model, TINY, ["I10", "R50.9", "B020", "Z99.9"], 30)


@pytest.mark.filterwarnings("ignore::hf_icd.IcdWarning")
@pytest.mark.parametrize("kind", ["evidence", "caml", "mvc-rlda", "encoder"])
def test_a_corpus_of_them_trains(kind, tiny_corpus, tmp_path_factory):
    encoder = write_encoder("bert", tiny_corpus, tmp_path_factory.mktemp("bert")) if kind == "encoder" else None
    codes = st.lists(st.sampled_from(["I10", "R50.9", "J45.909"]), min_size=1, max_size=2, unique=True)
    notes = st.tuples(fragments(TINY), codes, st.booleans())

    @seeded(4)
    @given(st.lists(notes, min_size=2, max_size=12, unique_by=lambda note: "".join(note[0].split())))
    def check(notes):
        rows, output = [record(*note) for note in notes], tmp_path_factory.mktemp(kind)
        model = hf_icd.train(rows, output, model=kind, encoder=encoder, epochs=2, catalog=catalog)
        assert all(weight.isfinite().all() for weight in model.parameters())
        assert 0 <= model.config.threshold <= 1

    catalog = tmp_path_factory.mktemp("catalog") / "codes.tsv"
    catalog.write_text("code\tdescription\n" + "".join(f"{row[0]}\t{row[4]}\n" for row in corpus.DIAGNOSES))
    check()
