"""The ICD tree: a root and four levels, by a code's first 1, 3, 4 and all characters. Each system has its own."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hf_icd.runtime.terminology.systems import SYSTEMS, system_of

LEVELS = 4

Node = tuple[str, str]  # system, undotted prefix ("" for the root)


def path_to(label: str, system: str) -> list[Node]:
    """List the nodes from the root to a label."""
    return [(system, prefix) for prefix in SYSTEMS[system].path(label)]


class Taxonomy:
    """The tree over a list of labels, as index arrays.

    A hierarchical model has one output for each label and then one for each ancestor. "Coded exactly `S72.0`" and
    "anything under `S72.0`" are two outputs on one node, and the second is the parent of the first.

    Attributes:
        paths: [outputs, LEVELS + 1] the node at each depth above an output, or -1 below its own depth.
        depths: [outputs] from 1 to LEVELS.
        parents: [outputs] the parent output, or -1 under the root.
        ancestors: the nodes of the added outputs, in order.
    """

    def __init__(self, labels: Sequence[str], systems: Sequence[str]) -> None:
        paths = [path_to(label, system_of(label, systems).name) for label in labels]
        inner = {path[depth]: path[: depth + 1] for path in paths for depth in range(1, len(path) - 1)}
        self.num_labels = len(labels)
        self.ancestors = sorted(inner)
        paths += [inner[node] for node in self.ancestors]

        output_of = {node: index for index, node in enumerate(self.ancestors, start=self.num_labels)}
        parents = [output_of.get(path[-2], -1) for path in paths]
        for index, path in enumerate(paths[: self.num_labels]):
            parents[index] = output_of.get(path[-1], parents[index])

        nodes: dict[Node, int] = {}
        rows = [[nodes.setdefault(node, len(nodes)) for node in path] for path in paths]
        padded = [row + [-1] * (LEVELS + 1 - len(row)) for row in rows]
        self.num_nodes = len(nodes)
        self.paths = np.array(padded, dtype=np.int64).reshape(-1, LEVELS + 1)
        self.depths = np.array([len(path) - 1 for path in paths], dtype=np.int64)
        self.parents = np.array(parents, dtype=np.int64)


@lru_cache(maxsize=4)
def cached_taxonomy(labels: tuple[str, ...], systems: tuple[str, ...]) -> Taxonomy:
    """Build a tree once for a model that gives every note the same labels."""
    return Taxonomy(labels, systems)
