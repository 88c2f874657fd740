"""Steps 3 and 4 for a whole note: from its matches, and a model's codes, to problems with final codes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from hf_icd.runtime.core.interface import Span
from hf_icd.runtime.guidelines.book import title_key
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.details import Details
from hf_icd.runtime.guidelines.lookup import Lookup, Match
from hf_icd.runtime.guidelines.patient import ambient_stems, misfit
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.sides import Sides
from hf_icd.runtime.guidelines.specifying import Choice, specify
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, STOP, Statement, Word
from hf_icd.runtime.text.clinical.statuses import ABSENT, HISTORICAL, HYPOTHETICAL, PRESENT, UNCERTAIN
from hf_icd.runtime.text.clinical.stems import WITHOUT

TITLE, MODEL = "title", "model"
_BEFORE, _AFTER = 5, 10  # How many words around a match may describe it.
_LONGEST_TITLE = 60  # Words and marks.
_SHORTEST_TITLE = 3


class Given(NamedTuple):
    """A code that a model gave."""

    label: str
    score: float
    spans: Sequence[Span]


class _Named(NamedTuple):
    label: str
    place: Place
    origin: str = "index"
    given: float | None = None


def gather(case: Case, given: Iterable[Given] = ()) -> None:
    """Enter the note's problems into the case."""
    found: list[_Named] = []
    lookup = Lookup(case.book, case.tabular, ambient_stems(case), partial(misfit, case))
    for _, line in groupby(case.reading.statements, key=lambda statement: statement.place.line):
        statements = list(line)
        if len(statements) > 1 and (quoted := _title(case, statements)):
            found.append(quoted)
            continue
        for statement in statements:
            quoted = _title(case, [statement])
            found += [quoted] if quoted else _looked_up(case, statement, lookup.matches(statement))
    for code in given:
        found += _from_model(case, code)
    groups: dict[tuple[str, str], list[_Named]] = defaultdict(list)
    for named in found:
        groups[named.label[:3], _kind(case, named)].append(named)
    details, sides = Details(case, [named.place for named in found]), Sides(case)
    for (_, status), own in groups.items():
        for problem in _merged(case, own, status):
            details.fill_in(problem)
            for sided in sides.settle(problem):
                case.enter(sided)


def place_of(case: Case, match: Match, owners: dict[int, list[Match]] | None = None) -> Place:
    """Give a match's place, with the words around it that no other match claims."""
    words, first, last = match.statement.words, match.used[0], match.used[-1]
    around = [
        index
        for index in _reach(match, owners or {}, case.book.stems("modifiers"))
        if _agrees(words[index], match.status)
    ]
    named = _offers(match.words, match.status)
    spent = frozenset(match.term.stems) - case.tabular.stems(match.label)  # They chose the code, and are no details.
    said = named - spent if case.tabular.is_final(match.label) else named
    described = [words[at] for at in around if words[at].stem not in case.tabular.residual or at == first - 1]
    said |= _offers(described, match.status)
    if match.is_referred:
        named |= frozenset(match.term.stems)
    known = case.tabular.vocabulary(match.label[:3]) | case.book.optional_stems(match.label)
    known = known & case.tabular.stems(case.final(match.label, said) or "") | case.book.optional_stems(match.label)
    while first - 1 in around and words[first].joint < CONJUNCTION and not known.isdisjoint(words[first - 1].offers):
        first -= 1
    while last + 1 in around and not known.isdisjoint(words[last + 1].offers):
        last += 1
    start = next((at for at in range(first, 0, -1) if words[at].joint >= CONJUNCTION), 0)
    end = next((at for at in range(last + 1, len(words)) if words[at].joint >= CONJUNCTION), len(words))
    plain = known | case.book.stems("modifiers")
    explained = sum(at in (owners or match.used) or not plain.isdisjoint(words[at].offers) for at in range(start, end))
    span = words[first].start, words[last].end
    return Place(match.statement, *span, match.status, match, named, said, explained / (end - start))


def _looked_up(case: Case, statement: Statement, matches: list[Match]) -> Iterator[_Named]:
    owners: dict[int, list[Match]] = {}
    for match in matches:
        for index in match.used:
            owners.setdefault(index, []).append(match)
    for match in matches:
        place = place_of(case, match, owners)
        yield _Named(match.label, place)
        if manifestation := case.tabular.nearest(match.term.target.partition("+")[2]):
            yield _Named(manifestation, place, "manifestation")


def _reach(match: Match, owners: dict[int, list[Match]], modifiers: frozenset[str]) -> Iterator[int]:
    """Give the words of a match's item, and of the next items while they name nothing else: "MDD, recurrent, mild"."""
    words, first, last = match.statement.words, match.used[0], match.used[-1]
    kin = {own for index in match.used for own in owners.get(index, ())}
    yield from (index for index in range(first, last) if index not in owners or words[index].stem in modifiers)
    for index in range(first - 1, max(first - 1 - _BEFORE, -1), -1):
        is_kin = not kin.isdisjoint(owners.get(index, ()))
        if (index in owners and not is_kin) or words[index + 1].joint >= COMMA:
            break
        if words[index + 1].joint == CONJUNCTION and any(at in owners and not is_kin for at in (index - 1, index - 2)):
            break
        if index not in owners or words[index].stem in modifiers:
            yield index
    pending: list[int] = []
    for index in range(last + 1, min(last + 1 + _AFTER, len(words))):
        if words[index].joint == STOP:
            break
        if words[index].joint >= CONJUNCTION or (words[index].joint and words[index].before != "of"):
            yield from pending
            pending = []
        if index not in owners:
            pending.append(index)
        elif kin.isdisjoint(owners[index]) and owners[index][0].status != ABSENT:
            return  # The words since the last joint describe that other finding.
        elif words[index].status == ABSENT:
            pending.append(index)
    yield from pending


def _agrees(word: Word, status: str) -> bool:
    return word.status not in (HYPOTHETICAL, UNCERTAIN) or word.status == status


def _offers(words: Iterable[Word], status: str) -> frozenset[str]:
    """A denied word only says what the finding is without."""
    return frozenset(
        stem
        for word in words
        for stem in word.offers
        if word.status != ABSENT or status == ABSENT or stem.startswith(WITHOUT)
    )


def _title(case: Case, statements: list[Statement]) -> _Named | None:
    """A line that quotes a code's description, as a record's problem list does, means that code."""
    if not _SHORTEST_TITLE <= sum(len(statement.pieces) for statement in statements) <= _LONGEST_TITLE:
        return None
    first, pieces = statements[0], [piece for statement in statements for piece in statement.pieces]
    label = case.book.titles.get(title_key(case.reading.text[pieces[0].start : pieces[-1].end]))
    if not (label and case.tabular.is_final(label)) or pieces[-1].folded == "?":
        return None
    stems = case.tabular.stems(label)
    return _Named(label, Place(first, pieces[0].start, pieces[-1].end, first.default, None, stems, stems), TITLE)


def _from_model(case: Case, code: Given) -> Iterator[_Named]:
    label = case.tabular.nearest(code.label) or code.label
    for span in code.spans or [Span(start=0, end=0)]:
        start, end = span["start"], span["end"]
        if statement := case.reading.statement_near(start):
            status = case.reading.context_at(start, end)[0] if end else PRESENT
            stems = _offers((word for word in statement.words if start <= word.start < end), status)
            yield _Named(label, Place(statement, start, end, status, None, stems, stems), MODEL, code.score)


def _kind(case: Case, named: _Named) -> str:
    """Give the status under which a finding is merged. A chronic condition "in the history" is still present."""
    status = named.place.status
    if status == HISTORICAL and not within(named.label, case.book.tables.get("resolving", "")):
        return PRESENT
    return status


def _merged(case: Case, found: list[_Named], status: str) -> list[Problem]:
    """One problem gives one code: join the findings of a category wherever one code says what each of them says."""
    tabular, alike = case.tabular, defaultdict(list)
    for named in found:
        fixed = named.origin == TITLE or (named.origin == MODEL and not tabular.is_vague(named.label))
        alike[named.label, frozenset() if fixed else named.place.said & tabular.vocabulary(named.label[:3])].append(
            named
        )
    singles = []
    for (label, said), own in alike.items():
        is_settled = own[0].origin == TITLE or not tabular.has(label)
        choice = Choice(label) if is_settled else specify(tabular, label, case.facts | said)
        singles.append((choice, label, said, own))
    singles.sort(key=lambda single: (-len(tabular.needed(single[0].label)), -len(single[2]), single[0].label))
    merged: list[tuple[Problem, str, frozenset[str]]] = []
    for choice, label, said, own in singles:
        scores = [named.given for named in own if named.given is not None]
        problem = Problem(choice.label, [named.place for named in own], status, own[0].origin, guesses=choice.guesses)
        problem.given = max(scores, default=None)
        for number, (other, start, heard) in enumerate(merged):
            joint = other.label
            if choice.label != joint:
                joint = specify(tabular, start, case.facts | heard | said).label if tabular.has(start) else joint
                is_open = tabular.is_vague(choice.label) or not tabular.is_final(label) or choice.guesses
                meant = tabular.needed(choice.label) & (said | tabular.needed(label))
                kept = tabular.needed(other.label) & (heard | tabular.needed(start))
                says = tabular.meaning(joint)
                is_near = choice.label[:5] == other.label[:5] and bool(meant)
                if not ((is_open or is_near) and meant | kept <= says):
                    continue
                other.marks.add("has_vaguer")
            other.label, merged[number] = joint, (other, start, heard | said)
            other.take_in(problem)
            break
        else:
            problem.take_in(problem)
            merged.append((problem, label, said))
    return [problem for problem, _, _ in merged]
