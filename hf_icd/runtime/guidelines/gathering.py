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
from hf_icd.runtime.guidelines.lookup import Lookup
from hf_icd.runtime.guidelines.matches import Match
from hf_icd.runtime.guidelines.merging import MODEL, TITLE, Finding, merge
from hf_icd.runtime.guidelines.patient import ambient_stems, misfit
from hf_icd.runtime.guidelines.places import offers_of, place_of
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.guidelines.sides import Sides
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.reader import Statement
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT

_LONGEST_TITLE = 60  # Words and marks.
_SHORTEST_TITLE = 3


class Given(NamedTuple):
    """A code that a model gave."""

    label: str
    score: float
    spans: Sequence[Span]


def gather(case: Case, given: Iterable[Given] = ()) -> None:
    """Enter the note's problems into the case."""
    found: list[Finding] = []
    lookup = Lookup(case.book, case.tabular, ambient_stems(case), partial(misfit, case))
    for _, line in groupby(case.reading.statements, key=lambda statement: statement.place.line):
        statements = list(line)
        if len(statements) > 1 and (quoted := _title(case, statements)):
            found.append(quoted)
            continue
        for statement in statements:
            if quoted := _title(case, [statement]):
                found.append(quoted)
            elif matches := lookup.matches(statement):
                found += _looked_up(case, matches)
    for code in given:
        found += _from_model(case, code)
    groups: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for named in found:
        groups[named.label[:3], _kind(case, named)].append(named)
    details, sides = Details(case, [named.place for named in found]), Sides(case)
    for (_, status), own in groups.items():
        for problem in merge(case, own, status):
            details.fill_in(problem)
            for sided in sides.settle(problem):
                case.enter(sided)


def _looked_up(case: Case, matches: list[Match]) -> Iterator[Finding]:
    owners: dict[int, list[Match]] = {}
    for match in matches:
        for index in match.used:
            owners.setdefault(index, []).append(match)
    for match in matches:
        place = place_of(case, match, owners)
        yield Finding(match.label, place)
        if "+" in match.term.target and (manifestation := case.tabular.nearest(match.term.target.partition("+")[2])):
            yield Finding(manifestation, place, "manifestation")


def _title(case: Case, statements: list[Statement]) -> Finding | None:
    """A line that quotes a code's description, as a record's problem list does, means that code."""
    first, last = statements[0], statements[-1]
    count = len(first.statuses) if first is last else sum(len(statement.statuses) for statement in statements)
    if not _SHORTEST_TITLE <= count <= _LONGEST_TITLE:
        return None
    start, end = first.pieces.starts[0], last.pieces.ends[-1]
    label = case.book.titles.get(title_key(case.reading.text[start:end]))
    if not (label and case.tabular.is_final(label)) or last.pieces.folded[-1] == "?":
        return None
    stems = case.tabular.stems(label)
    return Finding(label, Place(first, start, end, first.default, None, stems, stems), TITLE)


def _from_model(case: Case, code: Given) -> Iterator[Finding]:
    label = case.tabular.nearest(code.label) or code.label
    for span in code.spans or [Span(start=0, end=0)]:
        start, end = span["start"], span["end"]
        if statement := case.reading.statement_near(start):
            status = case.reading.context_at(start, end)[0] if end else PRESENT
            stems = offers_of((word for word in statement.words if start <= word.start < end), status)
            yield Finding(label, Place(statement, start, end, status, None, stems, stems), MODEL, code.score)


def _kind(case: Case, named: Finding) -> str:
    """Give the status under which a finding is merged. A chronic condition "in the history" is still present."""
    status = named.place.status
    if status == HISTORICAL and not within(named.label, case.book.tables["resolving"]):
        return PRESENT
    return status
