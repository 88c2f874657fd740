"""One procedure gives one code, however often a note names it. What was not done in this stay is kept apart."""

from collections import defaultdict
from collections.abc import Iterable

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.guidelines.procedures.composing import Composed
from hf_icd.runtime.guidelines.procedures.finding import Procedure, place_of
from hf_icd.runtime.guidelines.procedures.naming import Named
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.pcs_tables import TABLE
from hf_icd.runtime.text.clinical.statuses import ABSENT, FAMILY, HISTORICAL, HYPOTHETICAL, PRESENT

_REASONS = {
    ABSENT: "The note says that this was not done (PCS guideline B3.3).",
    HYPOTHETICAL: "This is only planned or considered, and only what was done is coded (PCS guideline A11).",
    HISTORICAL: "This was done before this stay, and only what was done in it is coded (PCS guideline A11).",
    FAMILY: "This was done to a relative (PCS guideline A11).",
}
_BEFORE, _AFTER = 70, 60  # Characters, within which a cue counts.
_DENIAL = 40
_HEADING_REACH = 200
_DIAGNOSTIC = "X"


def merge(case: Case, found: Iterable[Composed]) -> list[Procedure]:
    groups: dict[tuple[str, str], list[tuple[Composed, Place]]] = defaultdict(list)
    for composed in found:
        place = place_of(case, composed)
        place.status = _status(case, place, composed)
        groups[composed.label[:TABLE], place.status].append((composed, place))
    procedures: list[Procedure] = []
    for (_, status), mentions in groups.items():
        merged: dict[str, Procedure] = {}
        of_name: dict[Named, list[Procedure]] = defaultdict(list)
        for composed, place in sorted(mentions, key=lambda own: _worth(case, *own), reverse=True):
            others = (own for own in merged.values() if own not in of_name[composed.name])  # One name, several codes.
            same = merged.get(composed.label) or next((own for own in others if _is_same(own, composed)), None)
            if same is None:
                same = merged[composed.label] = Procedure(composed.label, [], status, open=dict(composed.open))
                procedures.append(same)
                if status != PRESENT:
                    same.drop(_REASONS[status])
            same.places.append(place)
            same.mentions.append(composed)
            of_name[composed.name].append(same)
    return procedures


def is_listed(case: Case, place: Place) -> bool:
    """Tell whether a place is under a heading such as "Procedures performed", and not in their description."""
    heading = case.reading.heading_before(place.start)
    is_near = heading is not None and (place.start - heading[1] < _HEADING_REACH or bool(place.statement.place.marker))
    return bool(heading and is_near and case.book.pattern("procedure_list").match(case.lower, *heading))


def _status(case: Case, place: Place, composed: Composed) -> str:
    """A biopsy that was negative was still taken, and "s/p" may speak of yesterday."""
    before = Place(place.statement, place.start, place.start, place.status)
    is_recent = case.says("just_done", before, _BEFORE, 0)
    if place.section == "past_history" or case.goes_on("long_ago", place, _AFTER):
        return HISTORICAL
    if case.says("planned_before", before, _BEFORE, 0) or case.goes_on("planned_after", place, _AFTER):
        return HYPOTHETICAL
    if case.goes_on("not_done", place, _AFTER):
        return ABSENT
    named = (place.statement.words[at] for at in composed.name.used)
    denied = next((word.start for word in named if word.status == ABSENT), place.start)
    if place.status == ABSENT and not case.says(
        "denial_before", Place(place.statement, denied, denied, ABSENT), _DENIAL, 0
    ):
        return PRESENT
    if place.status == HYPOTHETICAL and is_listed(case, place):
        return PRESENT
    return place.status if place.status in _REASONS and not (place.status == HISTORICAL and is_recent) else PRESENT


def _worth(case: Case, composed: Composed, place: Place) -> tuple[float, int]:
    is_name = composed.name.term.source == TermSource.CLINICAL
    worth = 3 * is_listed(case, place) + is_name + composed.merit / 2 - len(composed.open) / 2
    return worth - ("part_elsewhere" in composed.marks), -place.start


def _is_same(known: Procedure, other: Composed) -> bool:
    """A mention that doesn't name another body part is of the same procedure, unless only one is a biopsy."""
    if (known.label[-1] == _DIAGNOSTIC) != (other.label[-1] == _DIAGNOSTIC):
        return False
    is_vague = TABLE in other.open or not other.marks.isdisjoint({"part_elsewhere", "side_elsewhere"})
    return is_vague or known.label[TABLE] == other.label[TABLE]
