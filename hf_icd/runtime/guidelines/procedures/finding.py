"""A note's procedures: the operations that explain its words best, each with one code and all its places."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.procedures.composing import Composed, Composer
from hf_icd.runtime.guidelines.procedures.manual import Manual
from hf_icd.runtime.guidelines.procedures.naming import Named, Naming
from hf_icd.runtime.guidelines.procedures.patterns import alternatives, parse
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.statuses import STATUSES

_SOURCE_COSTS = {TermSource.CLINICAL: 0.0, TermSource.INDEX: 0.3, TermSource.TITLE: 0.45, TermSource.SHORTENED: 0.1}
_MOST_NAMES = 60  # Of one sentence, the strongest.
_LEAST_SHARED = 0.6


@dataclass(eq=False)
class Procedure(Problem):
    """`mentions` are the compositions behind its places, the one that decided its code first, and `open` its axes."""

    mentions: list[Composed] = field(default_factory=list)
    open: dict[int, str] = field(default_factory=dict)

    @property
    def is_named(self) -> bool:
        """Tell whether the note uses a name of the operation, and not only a word such as "removal"."""
        return any(own.name.term.source == TermSource.CLINICAL for own in self.mentions)


# Gives a procedure another code, if that is valid, and is told which characters are no longer open.
Recoder = Callable[[Procedure, str, Iterable[int]], None]


def compositions(naming: Naming, manual: Manual, year: int) -> Iterator[Composed]:
    composer = None
    for statement in naming.case.reading.statements:
        if names := naming.operations(statement):
            composer = composer or Composer(naming, manual, year)
            yield from _best(composer, sorted(names, key=lambda name: -name.strength)[:_MOST_NAMES])


def place_of(case: Case, composed: Composed) -> Place:
    """Its span takes in a side that stands beside it."""
    statement, used = composed.name.statement, composed.used
    words, first, last = statement.words, used[0], used[-1]
    sides = case.book.stems("left") | case.book.stems("right") | case.book.stems("both")
    first -= first > 0 and words[first - 1].stem in sides and not case.book.sides_follow
    last += last + 1 < len(words) and words[last + 1].stem in sides and case.book.sides_follow
    named = [words[at] for at in composed.name.used]
    status = max((word.status for word in named if not word.is_cue), key=STATUSES.index, default=named[0].status)
    explained = (last - first + 1) / len(words)
    return Place(statement, words[first].start, words[last].end, status, None, explained=explained)


def _best(composer: Composer, names: list[Named]) -> Iterator[Composed]:
    """Take the operation that explains most, then the best of those that still add a word of their own."""
    tried = []
    for name in names:
        rivals = _rivals(name, names)
        options = [
            [
                composed
                for written in choice
                for composed in _marked(composer.compose(parse(written), name, rivals), written != choice[0])
            ]
            for choice in alternatives(name.key)
        ]
        if options := [option for option in options if option]:
            option = max(options, key=lambda own: own[0].merit)
            tried.append((option[0].merit - _SOURCE_COSTS[name.term.source], option))
    taken: set[int] = set()
    for _, option in sorted(tried, key=lambda own: -own[0]):
        name = option[0].name
        new = set(name.used) - taken
        if new and (len(new) == len(name.used) or name.strength - (len(name.used) - len(new)) >= _LEAST_SHARED / 4):
            for composed in option:
                composed.marks |= {"is_shared"} if len(new) < len(name.used) else set()
                taken.update(name.used, composed.part.used if _is_beside(composed, name.statement) else ())
            yield from option


def _marked(found: list[Composed], is_companion: bool) -> list[Composed]:
    for composed in found if is_companion else ():
        composed.marks.add("is_companion")
    return found


def _is_beside(composed: Composed, statement: Statement) -> bool:
    return composed.part is not None and composed.part.statement is statement


def _rivals(name: Named, names: list[Named]) -> set[int]:
    own = set(name.used)
    others = (other for other in names if own.isdisjoint(other.used) and other.term.source == TermSource.CLINICAL)
    return {at for other in others if other.used[-1] - other.used[0] <= len(other.used) for at in other.used}
