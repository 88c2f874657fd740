"""What the systems share whose codes are a category, a dot and further characters."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import ClassVar

from hf_icd.runtime.terminology.code_system import Chapter, CodeSystem


class DottedSystem(CodeSystem):
    """Labels are upper case, with a dot after the category.

    Attributes:
        chapters: a range of categories → its title, sorted as text.
        family_history: how the codes about a relative's condition start.
    """

    has_tree = True
    chapters: ClassVar[Mapping[str, str]] = {}
    family_history: tuple[str, ...] = ()

    def __init__(self) -> None:
        self._ranges = list(self.chapters)
        self._starts = [span[:2] for span in self._ranges]

    def spell(self, code: str) -> str:
        code = code.strip().upper().replace(".", "")
        category = self.category_length(code)
        return f"{code[:category]}.{code[category:]}" if len(code) > category else code

    def chapter(self, label: str) -> Chapter:
        span = self._ranges[max(bisect_right(self._starts, label[:2]) - 1, 0)]
        return Chapter(span, f"{span} {self.chapters[span]}")

    def is_family_history(self, label: str) -> bool:
        return label.startswith(self.family_history)

    def children(self, label: str, descendants: list[str]) -> list[str]:
        length = max(len(label) + 1, self.category_length(label) + len(".9"))
        return sorted({code[:length] for code in descendants})

    def nameable(self, label: str) -> list[str]:
        """A fourth character after the dot tells the encounter, which no phrase names."""
        category = self.category_length(label)
        return [label[: category + len(example)] for example in ("", ".0", ".00", ".001")]
