"""A note's problems: each has one code, and the places that speak of it."""

from dataclasses import dataclass, field
from operator import attrgetter

from hf_icd.runtime.guidelines.matches import Match
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC, NUMBER
from hf_icd.runtime.text.clinical.statuses import PRESENT

BELIEVED = 0.5  # From this belief the rules take a problem as documented, and from this score it is on the claim.
_SECTION_WORTH = dict.fromkeys(DIAGNOSTIC, 4) | {"course": 3, "plan": 2, "indication": 2, None: 2, "past_history": 1}
_OPENING_WORDS = 8
_SAID, _NAMED = attrgetter("said"), attrgetter("named")


@dataclass(slots=True, eq=False)
class Place:
    """One place where a note speaks of a problem.

    Attributes:
        match: the term that was found there, unless a rule or a model chose the place.
        named: the stems of the words that name the problem.
        said: those, and the stems of the words around that describe it.
        explained: the share of its item's words that the code accounts for.
    """

    statement: Statement
    start: int
    end: int
    status: str
    match: Match | None = None
    named: frozenset[str] = frozenset()
    said: frozenset[str] = frozenset()
    explained: float = 1.0

    @property
    def section(self) -> str | None:
        return self.statement.place.section

    @property
    def opens_problem(self) -> bool:
        """Tell whether it is in the name of a listed problem: after "1." or "#", or on a short line of its own."""
        place, head = self.statement.place, self.statement.head
        if not head or self.start >= self.statement.words[head - 1].end:
            return False
        is_short = head <= _OPENING_WORDS and (place.ends_line or self.statement.has_tail)
        is_first = place.opens_section and place.section in DIAGNOSTIC and head <= 2 * _OPENING_WORDS
        return place.marker == NUMBER or is_first or (is_short and (place.opens_line or bool(place.marker)))

    @property
    def worth(self) -> tuple[float, int]:
        """Order places as evidence."""
        worth = _SECTION_WORTH.get(self.section, 0) + 1.5 * self.opens_problem + self.explained
        return worth + (self.status == PRESENT), -self.start


@dataclass(eq=False)
class Problem:
    """A code that may go on the claim.

    Attributes:
        places: the best evidence first.
        origin: what proposed the code: "index", "model" or a rule.
        belief: how likely the note documents the problem as one to code.
        given: the model's score for the code or for those that it was made from, if it has one.
        guesses: the details that the note gave neither outright nor by default.
        sources: the problems that a rule made it from.
        after: problems that must come before it on the claim.
        marks: what the rules noticed, for the networks.
    """

    label: str
    places: list[Place]
    status: str = PRESENT
    origin: str = "index"
    belief: float = 0.0
    given: float | None = None
    guesses: int = 0
    reason: str | None = None
    is_dropped: bool = False
    sources: list["Problem"] = field(default_factory=list)
    after: list["Problem"] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    @property
    def is_believed(self) -> bool:
        return self.belief >= BELIEVED and not self.is_dropped

    @property
    def said(self) -> frozenset[str]:
        return frozenset().union(*map(_SAID, self.places))

    @property
    def named(self) -> frozenset[str]:
        return frozenset().union(*map(_NAMED, self.places))

    @property
    def statements(self) -> set[Statement]:
        return {place.statement for place in self.places}

    @property
    def is_assessed(self) -> bool:
        """Tell whether the provider names it as a diagnosis."""
        return any(place.section in DIAGNOSTIC or place.opens_problem for place in self.places)

    def take_in(self, other: "Problem") -> None:
        self.places = [*dict.fromkeys(self.places + other.places)]
        if len(self.places) > 1:
            self.places.sort(key=_as_evidence, reverse=True)
        self.belief = max(self.belief, other.belief)
        self.marks |= other.marks
        if other.given is not None:
            self.given = max(self.given or 0.0, other.given)

    def drop(self, reason: str) -> None:
        self.is_dropped, self.reason = True, reason


def _as_evidence(place: Place) -> tuple[float, int, int, bool]:
    return *place.worth, place.end, place.match is not None
