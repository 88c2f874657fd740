"""A note's procedures: the operations that explain its words best, each with one code and all its places."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.procedures.composing import Composed, Composer
from hf_icd.runtime.guidelines.procedures.naming import Named
from hf_icd.runtime.guidelines.procedures.patterns import alternatives, parse
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.text.clinical.statuses import STATUSES

_SOURCE_COSTS = {TermSource.CLINICAL: 0.0, TermSource.INDEX: 0.3, TermSource.TITLE: 0.45, TermSource.SHORTENED: 0.1}
_MOST_NAMES = 60  # Of one sentence, the strongest.
_LEAST_ADDED = 0.15  # Strength, by a name that shares words with a better one.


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


def compositions(composer: Composer) -> Iterator[Composed]:
    """Give the best readings of each sentence."""
    for statement in composer.naming.case.reading.statements:
        names = sorted(composer.naming.operations(statement), key=lambda name: -name.strength)
        yield from _best(composer, names[:_MOST_NAMES])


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
    readings = [reading for name in names for reading in _readings(composer, name, _rivals(name, names))]
    taken: set[int] = set()
    tables: set[str] = set()
    for reading in sorted(readings, key=lambda own: _SOURCE_COSTS[own[0].name.term.source] - own[0].merit):
        name = reading[0].name
        shared = len(taken.intersection(name.used))
        site = reading[0].site
        is_repeat = shared and site.part.table in tables and taken.issuperset(site.near)  # "EGD with gastric biopsy"
        if shared < len(name.used) and (not shared or name.strength - shared >= _LEAST_ADDED) and not is_repeat:
            tables.add(site.part.table)
            for composed in reading:
                composed.marks |= {"is_shared"} if shared else set()
                taken.update(name.used, composed.site.near)
            yield from reading
        elif composer.passed_over is not None:
            composer.passed_over += reading


def _readings(composer: Composer, name: Named, rivals: set[int]) -> Iterator[list[Composed]]:
    """Give the codes of each of a name's patterns, with those that always go with it."""
    for first, *companions in alternatives(name.key):
        if found := composer.compose(parse(first), name, rivals):
            more = [composed for written in companions for composed in composer.compose(parse(written), name, rivals)]
            for composed in more:
                composed.marks.add("is_companion")
            yield found + more


def _rivals(name: Named, names: list[Named]) -> set[int]:
    own = set(name.used)
    others = (other for other in names if own.isdisjoint(other.used) and other.term.source == TermSource.CLINICAL)
    return {at for other in others if other.used[-1] - other.used[0] <= len(other.used) for at in other.used}
