"""A term that was found at one place of a sentence."""

from dataclasses import dataclass

from hf_icd.runtime.guidelines.terms import Term
from hf_icd.runtime.text.clinical.reader import Statement, Word

GAP_COST = 0.45  # What a match's merit loses for a foreign word between its own. Each of its own earns about 1.


@dataclass(slots=True, eq=False)
class Match:
    """A term at one place.

    Attributes:
        used: the indices of its words in the sentence, in order.
        cost: what the words and marks between them take from its merit.
        is_one_item: whether no comma or conjunction parts its words.
        is_shared: whether a better match has some of its words, as in "knee and hip pain".
        parts: lesser matches within its words: the kidney disease of "diabetes with kidney disease".
    """

    label: str
    term: Term
    statement: Statement
    used: tuple[int, ...]
    merit: float
    cost: float
    status: str
    is_one_item: bool
    is_referred: bool
    parts: list["Match"]
    is_shared: bool = False

    @property
    def words(self) -> list[Word]:
        return [self.statement.words[index] for index in self.used]
