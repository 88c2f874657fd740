"""The small networks that weigh a problem. Their inputs have names, so that new ones can be added."""

from collections.abc import Mapping, Sequence
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np


class Inputs(NamedTuple):
    """What a network is told of one problem. A number that is left out is 0, and each key has a learned weight."""

    numbers: dict[str, float]
    keys: list[str]


class Network:
    """One hidden layer over the numbers, plus a linear part, plus the weights of the keys."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self._columns = {name: column for column, name in enumerate(stored["names"])}
        self._hidden, self._bias, self._output, self._linear = (
            np.array(stored[name]) for name in ("hidden", "hidden_bias", "output", "linear")
        )
        self._offset, self._keys = stored["offset"], stored["keys"]

    def logits(self, rows: Sequence[Inputs]) -> np.ndarray:
        numbers = matrix(rows, self._columns)
        hidden = np.maximum(numbers @ self._hidden + self._bias, 0)
        keys = [sum(map(self._keys.get, row.keys, repeat(0.0))) for row in rows]
        return hidden @ self._output + numbers @ self._linear + np.array(keys) + self._offset

    def probabilities(self, rows: Sequence[Inputs]) -> list[float]:
        return (1 / (1 + np.exp(-self.logits(rows).clip(-12, 12)))).tolist()


def matrix(rows: Sequence[Inputs], columns: Mapping[str, int]) -> np.ndarray:
    numbers = np.zeros((len(rows), len(columns) + 1))  # The last column takes the names that are unknown.
    named = [row.numbers for row in rows]
    places = np.fromiter(map(columns.get, chain.from_iterable(named), repeat(-1)), dtype=np.intp)
    owners = np.repeat(np.arange(len(rows)), [*map(len, named)])
    numbers[owners, places] = np.fromiter(chain.from_iterable(map(dict.values, named)), dtype=float)
    return numbers[:, :-1]
