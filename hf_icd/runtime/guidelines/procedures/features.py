"""What the network is told of a procedure. New inputs may be added, but none may change its meaning."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.network import Inputs
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.guidelines.procedures.finding import Procedure
from hf_icd.runtime.guidelines.procedures.merging import is_listed
from hf_icd.runtime.terminology.pcs_tables import TABLE
from hf_icd.runtime.text.clinical.statuses import HISTORICAL

_PLACES = 8  # The best so many speak for a procedure.
_NEAR = 60  # Characters.


def inputs_of(case: Case, procedures: Sequence[Procedure]) -> list[Inputs]:
    listed = [own for own in procedures if is_listed(case, own.places[0])]
    systems = Counter(own.label[:2] for own in listed)
    parts = Counter(own.label[:2] + own.label[TABLE] for own in listed)
    named = Counter(own.label[:2] for own in procedures if own.is_named)
    past = {own.label[:TABLE] for own in case.problems if own.status == HISTORICAL}
    statements = len(case.reading.statements)
    note = {
        "has_list": bool(listed),
        "has_course": "course" in case.reading.sections,
        "has_no_sections": case.reading.sections <= {None},
        "sentences": math.log1p(min(statements, 80)) / 3,
        "is_statement": statements <= 3,
        "found": math.log1p(len(procedures)) / 2,
    }
    on_list = set(listed)
    rows = []
    for procedure in procedures:
        label, is_own = procedure.label, procedure in on_list
        company = {
            "is_listed": is_own,
            "is_unlisted": bool(listed) and not is_own,
            "system_is_listed": systems[label[:2]] > is_own,
            "part_is_listed": parts[label[:2] + label[TABLE]] > is_own,
            "system_is_named": named[label[:2]] > procedure.is_named,
            "is_also_past": label[:TABLE] in past,
        }
        name, kind = procedure.mentions[0].name, "listed" if is_own else "short" if statements <= 3 else "text"
        keys = [f"c:{label[:TABLE]}", f"l:{label}", f"t:{' '.join(name.term.stems)}", f"o:{label[0]}{label[2]}:{kind}"]
        keys += [f"s:{label[0]}:{kind}", f"b:{_word_before(procedure.places[0])}"]
        rows.append(Inputs(note | company | _wording(procedure) | _places(case, procedure), keys))
    return rows


def _word_before(place: Place) -> str:
    pieces = place.statement.pieces
    return pieces.folded[count - 1] if (count := bisect_right(pieces.ends, place.start)) else ""


def _wording(procedure: Procedure) -> dict[str, float]:
    best = procedure.mentions[0]
    used = best.name.used
    return {f"mark_{mark}": 1.0 for mark in best.marks | procedure.marks} | {
        f"source_{best.name.term.source.name.lower()}": 1,
        f"section_{procedure.label[0]}": 1,
        "is_named": procedure.is_named,
        "is_one_word": len(used) == 1,
        "is_long_word": len(max(best.name.term.stems, key=len)) > 9,
        "is_shorthand": len({best.name.statement.words[at].start for at in used}) < len(used),
        "name_words": math.log(len(used)),
        "name_cost": min(len(used) - best.name.strength, 2),
        "gaps": math.log1p(used[-1] - used[0] + 1 - len(used)),
        "merit": min(best.merit, 5) / 3,
        "has_part": best.site.named is not None,
        "is_part_open": TABLE in procedure.open,
    }


def _places(case: Case, procedure: Procedure) -> dict[str, float]:
    places, best = procedure.places[:_PLACES], procedure.places[0]
    return {f"in_{place.section}": 1.0 for place in places} | {
        f"best_in_{best.section}": 1,
        "places": math.log(len(places)),
        "opens_line": best.statement.place.opens_line,
        "opens_section": best.statement.place.opens_section,
        "opens_problem": best.opens_problem,
        "explained": best.explained,
        "position": best.start / len(case.reading.text),
        "was_historical": any(case.reading.context_at(own.start, own.end)[0] == HISTORICAL for own in places),
        "best_done": case.says("done", best, _NEAR, _NEAR),
        "any_done": any(case.says("done", place, _NEAR, _NEAR) for place in places),
        "best_habitual": case.says("habitual", best, _NEAR // 2, _NEAR // 2),
        "best_future": case.says("future", best),
        "best_result": case.says("imaging", best, 0, _NEAR),
    }
