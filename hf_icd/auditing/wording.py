"""A second opinion before a code is called unsupported: does the note have the words of its description?"""

from collections import defaultdict

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.tabular import Branch, Tabular
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL


class Wording:
    """The stems that a note affirms, with the sentences of each."""

    def __init__(self, case: Case) -> None:
        self.tabular, self._facts = case.tabular, case.facts
        self._sentences: dict[str, set[int]] = defaultdict(set)
        for statement in case.reading.statements:
            for word in statement.words:
                for stem in word.offers if word.status not in (ABSENT, HYPOTHETICAL) else ():
                    self._sentences[stem].add(statement.number)

    def share(self, label: str) -> float:
        """Give the share of a code's words that the note has anywhere."""
        stems = self.tabular.needed(label) - self.tabular.residual
        return sum(stem in self._sentences or stem in self._facts for stem in stems) / max(len(stems), 1)

    def tells_apart(self, label: str, other: str, by_default: bool) -> bool:
        """Tell whether a sentence about two codes of a category has most of the words that only the first has.

        `by_default` is the answer for a code that has no such words, as "other specified" has none.
        """
        tabular = self.tabular
        own = tabular.needed(label) - tabular.meaning(other) - tabular.residual
        if not own:
            return by_default
        shared = tabular.meaning(label) & tabular.meaning(other)
        about = set().union(*(self._sentences.get(stem, ()) for stem in shared))
        return (
            sum(stem in self._facts or not about.isdisjoint(self._sentences.get(stem, ())) for stem in own)
            > len(own) / 2
        )


def says_less(tabular: Tabular, label: str, other: str) -> bool:
    """Tell whether a code is the default where it parts from another of its category, as E11.9 is beside E11.22."""
    fork = next((code for code in lineage(label) if other.startswith(code) and tabular.has(code)), None)
    branches = tabular.branches(fork) if fork else ()
    own, theirs = (next((b for b in branches if code.startswith(b.label)), None) for code in (label, other))
    if own is None or theirs is None:
        return False
    return (
        not theirs.is_vague and (_is_default(own) or own.needed < theirs.needed) and bool(theirs.needed or own.is_vague)
    )


def _is_default(branch: Branch) -> bool:
    return branch.is_vague or not branch.needed
