"""What the package needs to know of a code system. A code's one spelling is its label."""

import re
from typing import NamedTuple

DIAGNOSIS, PROCEDURE = "diagnosis", "procedure"


class Chapter(NamedTuple):
    """A chapter of a code book. `key` sorts a system's chapters in their order."""

    key: str
    title: str


class Relatives(NamedTuple):
    """Names for the ever wider sets of codes that a code belongs to."""

    subcategory: str
    category: str
    branch: str


class CodeSystem:
    """The base of every system, and itself the system `other`: any labels, kept as written, with no tree.

    Configs, catalogues and results refer to a system by its `name`.

    Attributes:
        task: `DIAGNOSIS`, `PROCEDURE`, or None if the labels could be anything.
        code_set: the name that it shares with the systems that can be in one model with it.
        labels: a pattern for its labels. It tells them from those of the other systems in one model.
        has_dots: whether a label may hold a dot.
        has_tree: whether a code lies below the codes that it starts with.
        encounter_at: the index in a label of the character that tells the encounter, if there is one.
    """

    name = "other"
    title = "custom"
    code_set = "other"
    task: str | None = None
    fhir_uri: str | None = None
    labels = re.compile(".*", re.DOTALL)
    has_dots = True
    has_tree = False
    encounter_at: int | None = None

    @property
    def is_procedure(self) -> bool:
        return self.task == PROCEDURE

    def spell(self, code: str) -> str:
        """Give a code's label, however its case and dots were written."""
        return code.strip()

    def category_length(self, label: str) -> int:
        return len("E11")

    def chapter(self, label: str) -> Chapter | None:
        return None

    def is_family_history(self, label: str) -> bool:
        """Tell whether a code is about a relative's condition."""
        return False

    def is_composed(self, label: str) -> bool:
        """Tell whether a code is put together from values on every axis, so that no phrase names it as a whole."""
        return False

    def length(self, label: str) -> int:
        """Count the characters that make a code more specific."""
        return len(label.replace(".", "")) if self.has_tree else 0

    def path(self, label: str) -> list[str]:
        """List the nodes of the paper's tree from the root, "", down to a code, as undotted prefixes."""
        if not self.has_tree:
            return ["", label]
        code, category = label.replace(".", ""), self.category_length(label)
        return ["", *(code[:length] for length in (1, category, category + 1) if length < len(code)), code]

    def ancestors(self, label: str) -> list[str]:
        """List the labels above a code in that tree, from its category down."""
        return [self.spell(prefix) for prefix in self.path(label)[2:-1]]

    def parent(self, label: str) -> str | None:
        """Give the label that is one character shorter, or None for a category."""
        return label[:-1].rstrip(".") if self.has_tree and len(label) > self.category_length(label) else None

    def children(self, label: str, descendants: list[str]) -> list[str]:
        """Give the codes that a coder chooses among next, from all those below one."""
        return descendants

    def nameable(self, label: str) -> list[str]:
        """List the labels, at or above a code, that a phrase can name."""
        return [label]

    def relatives(self, label: str) -> Relatives:
        """Free labels are grouped as diagnoses are, since many are codes of some other dotted system."""
        return Relatives(self.kin_prefix(label), label[: self.category_length(label)], label[:1])

    def kin_prefix(self, label: str) -> str:
        """Give the start that a code shares with those that differ only in a detail: a side, an approach."""
        return label[: self.category_length(label) + len(".5")]

    def ending(self, label: str) -> str:
        """Give the part of a code that means much the same in every category, such as ".9"."""
        return label[self.category_length(label) :]
