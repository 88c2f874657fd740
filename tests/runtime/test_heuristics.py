import random
import tracemalloc

import numpy as np
import pytest

from hf_icd import Heuristic, IcdError
from hf_icd.runtime.core.heuristics import HEURISTICS, to_heuristic
from hf_icd.runtime.terminology.taxonomy import Taxonomy

BOTH = ("icd10cm", "icd10pcs")
# name → who counts, the exponent of the score, the exponent of the distance (eq. 9 to 17)
FORMULAS = {
    "H1": ("all", 1, 1),
    "H2": ("ancestors", 1, 1),
    "H3": ("descendants", 1, 1),
    "H4": ("lineage", 1, 1),
    "H5": ("all", 1, 2),
    "H6": ("all", 2, 1),
    "H7": ("all", 2, 2),
}


def random_labels(generator):
    labels = set()
    for _ in range(generator.randint(1, 60)):
        code = generator.choice("AB") + "".join(generator.choices("01", k=generator.randint(2, 6)))
        labels.add(f"{code[:3]}.{code[3:]}" if len(code) > 3 and generator.random() < 0.7 else code)
    return sorted(labels)


def lineage(label):
    code = label.replace(".", "")
    system = "diagnosis" if "." in label or len(label) == 3 else "procedure"
    return {(system, prefix) for prefix in ("", code[:1], code[:3], code[:4], code)}


def brute_force(labels, scores, scope, p, q):
    for own in map(lineage, labels):
        total = 0
        for other, score in zip(map(lineage, labels), scores, strict=True):
            above, below = other <= own, own <= other
            counts = {"all": own & other, "ancestors": above, "descendants": below, "lineage": above or below}[scope]
            total += score**p / (1 + len(own ^ other)) ** q if counts else 0
        yield total


@pytest.mark.parametrize("seed", range(25))
def test_heuristics_equal_the_formulas_on_random_trees(seed):
    generator = random.Random(seed)
    labels = random_labels(generator)
    scores = [generator.random() for _ in labels]
    cases = [(HEURISTICS[name], formula) for name, formula in FORMULAS.items()]
    for heuristic, formula in [*cases, (Heuristic("lineage", 1.5, 0.5), ("lineage", 1.5, 0.5))]:
        result = heuristic.apply(np.array(scores), Taxonomy(labels, BOTH))
        assert result == pytest.approx(list(brute_force(labels, scores, *formula)))


def test_h1_by_hand():
    taxonomy = Taxonomy(["S72.0", "S72.001A", "S72.1", "I10"], ["icd10cm"])
    result = HEURISTICS["H1"].apply(np.array([0.6, 0.4, 0.3, 0.12]), taxonomy)
    assert result[0] == pytest.approx(0.6 + 0.4 / 2 + 0.3 / 3 + 0.12 / 6)


def test_ancestor_outputs_join_only_on_request():
    taxonomy = Taxonomy(["I10"], ["icd10cm"])
    assert HEURISTICS["H2"].apply(np.array([0.5]), taxonomy) == pytest.approx([0.5])
    assert HEURISTICS["H2"].apply(np.array([0.5, 0.8]), taxonomy)[0] == pytest.approx(0.5 + 0.8 / 2)


def test_98000_labels_need_no_square_matrix():
    labels = [f"{chr(65 + i % 26)}{i // 26 % 100:02}.{i // 2600:03}" for i in range(98_000)]
    taxonomy = Taxonomy(labels, ["icd10cm"])
    tracemalloc.start()
    results = [heuristic.apply(np.ones(len(labels)), taxonomy) for heuristic in HEURISTICS.values()]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(labels)  # A matrix of single bytes would take 98,000 a label.
    assert all(result.min() >= 1 for result in results)


@pytest.mark.parametrize("value", ["H8", 3, {"scope": "cousins"}, {"power": 2}, {"distance_exponent": -1}])
def test_bad_heuristics_are_refused(value):
    with pytest.raises(IcdError, match="heuristic"):
        to_heuristic(value)
