"""What an evidence coder keeps of its training notes."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hf_icd.runtime.models.evidence.counts import Counts


@dataclass
class Memory:
    """What a set of training notes taught.

    Attributes:
        support: [terms] the notes in which each term was evidence.
        frequency: [labels] the notes that had each code.
        links: [words, words] how well one word stands for another.
    """

    support: np.ndarray
    frequency: np.ndarray
    links: sparse.csr_matrix
    counts: Counts
