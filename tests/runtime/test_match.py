"""The match and featurise stages, and plain twins of their array steps."""

import re
from collections import defaultdict

import numpy as np
import pytest
import torch

from hf_icd.builtin.indexing import Indexer
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Objection
from hf_icd.runtime.models.evidence.arrays import best_of_each, expand, pair, unpair
from hf_icd.runtime.models.evidence.encoding import featurise
from hf_icd.runtime.models.evidence.features import features_of
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.ranker import group_max, group_sum
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.code_system import DIAGNOSIS, CodeSystem
from hf_icd.runtime.terminology.systems import SYSTEMS
from hf_icd.runtime.text.packs import language_of
from tests.release import fixture, recording


@pytest.fixture(scope="module")
def processor():
    return recording.load(recording.FOLDER / "english-1").model.processor


@pytest.fixture(scope="module")
def passages(processor):
    return [matched for text in fixture.NOTES["en"] for matched in processor.match(text)]


@pytest.mark.parametrize("size", [0, 1, 50])
def test_array_steps_equal_their_loops(size):
    generator = np.random.default_rng(size)
    groups, values = generator.integers(9, size=size), generator.random(size)
    members = {group: np.flatnonzero(groups == group).tolist() for group in sorted(set(groups))}
    best = [row for rows in members.values() for row in sorted(rows, key=lambda row: -values[row])[:2]]
    assert best_of_each(groups, values, 2).tolist() == best

    ends = groups + generator.integers(3, size=size)
    listed = [(index, member) for index in range(size) for member in range(groups[index], ends[index])]
    assert list(zip(*expand(groups, ends), strict=True)) == listed

    firsts, positions = groups.astype(np.int32) * 100_000, generator.integers(20_000, size=size)
    assert list(zip(*unpair(np.sort(pair(firsts, positions))), strict=True)) == sorted(
        zip(firsts, positions, strict=True)
    )

    tensors = torch.tensor(values), torch.tensor(groups)
    for group, rows in members.items():  # With one member, its group's number is higher than their count.
        assert group_sum(*tensors)[group] == pytest.approx(values[rows].sum())
        assert group_max(*tensors)[group] == values[rows].max()


def closeness(distance):
    return 1 - 0.04 * min(max(abs(distance) - 2, 0), 12)


def plain_match(matched, term, anchor):
    """Give a term's positions and quality at an anchor, one word at a time."""
    lexicon, words, sentence = matched.lexicon, matched.words, matched.passage.sentence
    gained, positions = 0, []
    for word in filter(None, lexicon.term_words[term]):
        rows = [
            row for row in np.flatnonzero(words.words == word) if sentence[words.positions[row]] == sentence[anchor]
        ]
        before = [row for row in rows if words.positions[row] < anchor][-1:]
        after = [row for row in rows if words.positions[row] >= anchor][:1]
        merits = {
            words.positions[r]: words.likeness[r] * closeness(words.positions[r] - anchor) for r in after + before
        }
        positions.append(max(merits, key=merits.get, default=anchor))
        gained += lexicon.weights[word] * merits.get(positions[-1], 0)
    label = lexicon.term_labels[term]
    is_known = matched.memory.frequency[label] > 0 or lexicon.is_common[label]
    is_vague = lexicon.term_origins[term] == 4 and not lexicon.is_procedure[label]
    bonus = 0.06 * min(len({anchor, *positions}) - 1, 4) + 0.08 * (matched.memory.support[term] > 0)
    return positions, gained / lexicon.weights[lexicon.term_words[term]].sum() + bonus + (
        0.08 if is_known else -0.08 * is_vague
    )


def test_positions_and_quality_equal_a_plain_match(passages):
    assert sum(map(len, passages)) > 300
    for matched in passages:
        found = matched.candidates
        for row, (term, anchor) in enumerate(zip(found.terms, found.anchors, strict=True)):
            positions, quality = plain_match(matched, term, anchor)
            assert found.positions[row, : len(positions)].tolist() == positions
            assert found.quality[row] == pytest.approx(quality, abs=1e-5)


def test_the_margin_behind_rivals_equals_a_plain_search(passages):
    for matched in passages:
        found, best = matched.candidates, defaultdict(float)
        places = [
            {(p, system) for p in row}
            for row, system in zip(found.positions.tolist(), matched.is_procedure, strict=True)
        ]
        for own, quality in zip(places, found.quality, strict=True):
            best.update({place: max(best[place], quality) for place in own})
        margins = [2 * (max(map(best.get, own)) - quality) for own, quality in zip(places, found.quality, strict=True)]
        assert features_of(matched, objections_to(matched))["behind_somewhere"] == pytest.approx(margins, abs=1e-5)


@pytest.mark.parametrize(
    ("text", "label", "objection"),
    [
        ("Has gout.", "M10.9", 0),
        ("No gout.", "M10.9", Objection.DENIED),
        ("Gout was ruled out.", "M10.9", Objection.DENIED),
        ("Her mother had breast cancer.", "C50.919", Objection.OF_RELATIVE),
        ("Her mother had breast cancer.", "Z80.3", 0),
        ("Type 1 diabetes.", "E11.9", Objection.OTHER_GRADE),
        ("Her mother had type 1 diabetes.", "E11.9", Objection.OF_RELATIVE | Objection.OTHER_GRADE),
        ("Kidney biopsy negative.", "0TB0", 0),
        ("Non-Hodgkin lymphoma.", "C85.90", 0),
    ],
)
def test_denial_relatives_and_grades_are_told_apart(processor, text, label, objection):
    (passage,) = processor.encode(text).passages
    rows = np.flatnonzero(passage.labels == processor.lexicon.label_ids[label])
    assert passage.objections[rows[passage.features[rows, processor.features.index("quality")].argmax()]] == objection


def test_features_come_in_the_models_order_and_an_unknown_one_is_refused(processor):
    (matched,) = processor.match("Gout.")
    assert featurise(matched, ["is_procedure", "is_exact"]).features[0].tolist() == [0, 1]
    with pytest.raises(IcdError, match="feature 'is_tuesday'"):
        featurise(matched, ["is_tuesday"])


class Morphology(CodeSystem):
    name, task, has_tree, labels = "icdo", DIAGNOSIS, True, re.compile(r"\d{4}/\d")


def test_a_third_system_is_one_object_and_competes_apart(monkeypatch):
    monkeypatch.setitem(SYSTEMS, "icdo", Morphology())
    rivals = {f"Q9{digit}": "Zorbex" for digit in range(10)}
    catalog = Catalog({"icd10cm": rivals, "icd10pcs": {"0ZZ0": "Zorbex"}, "icdo": {"8140/3": "Zorbex"}})
    processor = Indexer(catalog, ["icd10cm", "icd10pcs", "icdo"], language_of(None)).processor()
    (passage,) = processor.encode("Zorbex.").passages
    lexicon = processor.lexicon
    systems = [lexicon.systems[system] for system in lexicon.label_systems[passage.labels]]
    assert systems == ["icd10cm"] * 8 + ["icd10pcs", "icdo"]
    assert passage.places[:, 0].tolist() == passage.groups[:, -1].tolist() == [0] * 8 + [1, 2]
