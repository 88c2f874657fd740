"""Counts from the training notes, by hashed key: in how many notes a thing was seen, and in how many it was right."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

_ONE, _GOLDEN_RATIO, _SHIFT = map(np.uint64, (1, 0x9E3779B97F4A7C15, 29))


def mix(*parts: np.ndarray | int) -> np.ndarray:
    """Hash several arrays of whole numbers into one. Checkpoints store the results, so this must never change."""
    state = np.zeros(1, dtype=np.uint64)
    for part in parts:
        state = state + np.asarray(part).astype(np.uint64, copy=False)
        state += _ONE
        state *= _GOLDEN_RATIO
        state ^= state >> _SHIFT
    return state


@dataclass
class Counts:
    """`keys` is sorted, and `tallies[i]` holds the notes that had `keys[i]` and the notes in which it was right."""

    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, dtype=np.uint64))
    tallies: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), dtype=np.int32))

    @classmethod
    def of_note(cls, keys: np.ndarray, is_right: np.ndarray) -> "Counts":
        """Count one note: a key counts once, and as right if it was right anywhere."""
        unique, inverse = np.unique(keys, return_inverse=True)
        tallies = np.zeros((len(unique), 2), dtype=np.int32)
        tallies[:, 0] = 1
        tallies[inverse[is_right], 1] = 1
        return cls(unique, tallies)

    @classmethod
    def total(cls, parts: Sequence["Counts"]) -> "Counts":
        parts = [cls(), *parts]
        unique, inverse = np.unique(np.concatenate([part.keys for part in parts]), return_inverse=True)
        columns = np.concatenate([part.tallies for part in parts]).T
        return cls(unique, np.stack([np.bincount(inverse, column) for column in columns], axis=1).astype(np.int32))

    def without(self, part: "Counts") -> "Counts":
        """Take away counts that were added to these."""
        tallies = self.tallies.copy()
        tallies[np.searchsorted(self.keys, part.keys)] -= part.tallies
        return Counts(self.keys, tallies)

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        """Give [*keys.shape, 2] tallies, 0 for unknown keys."""
        if not len(self.keys):
            return np.zeros((*keys.shape, 2), dtype=np.int32)
        wanted, last = keys.ravel(), len(self.keys) - 1
        places = self._starts[(wanted >> self._shift).astype(np.int64)].clip(max=last)
        behind = np.flatnonzero(self.keys[places] < wanted)
        while len(behind := behind[places[behind] < last]):
            places[behind] += 1
            behind = behind[self.keys[places[behind]] < wanted[behind]]
        tallies = self.tallies.take(places, axis=0) * (self.keys[places] == wanted)[:, None]
        return tallies.reshape(*keys.shape, 2)

    @property
    def _shift(self) -> np.uint64:
        return np.uint64(64 - len(self.keys).bit_length())

    @cached_property
    def _starts(self) -> np.ndarray:
        """Where the keys with each value of the top bits start. Hashes are even, so this beats a binary search."""
        sizes = np.bincount((self.keys >> self._shift).astype(np.int64), minlength=1 << len(self.keys).bit_length())
        return (np.cumsum(sizes) - sizes).astype(np.int32)
