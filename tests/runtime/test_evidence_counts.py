from collections import Counter

import numpy as np
import pytest

from hf_icd.runtime.models.evidence.counts import Counts, mix


@pytest.mark.parametrize("size", [0, 1, 2, 500])
def test_counts_equal_a_plain_tally_of_notes(size):
    generator = np.random.default_rng(size)
    notes = [(mix(generator.integers(300, size=size)), generator.random(size) < 0.3) for _ in range(5)]
    counts = [Counts.of_note(*note) for note in notes]
    seen = Counter(key for keys, _ in notes[1:] for key in set(keys.tolist()))
    right = Counter(key for keys, is_right in notes[1:] for key in set(keys[is_right].tolist()))
    asked = np.concatenate([mix(np.arange(400)), np.array([0, 2**64 - 1], dtype=np.uint64)])
    found = Counts.total(counts).without(counts[0]).look_up(asked)
    assert found.tolist() == [[seen[key], right[key]] for key in asked.tolist()]
