"""What the networks are told of a problem. New inputs may be added, but none may change its meaning."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.network import Inputs
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.rules.symptoms import is_symptom
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.terminology.tabular import Tabular
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT

_PLACES = 12  # The best so many speak for a problem.
_REASON_REACH = 70  # Characters, back to "admitted with".
_KINDS = {"status": "Z77-Z99", "encounter": "Z00-Z76", "cause": "V-Y", "injury": "S T", "long_term": "Z79"}
_KINDS |= {"finding": "R70-R97", "obstetric": "O", "newborn": "P", "neoplasm": "C D0-D4", "family": "Z80-Z84"}
# These wordings count at the best four places, and the rest at one.
_ANYWHERE = ("diagnosing", "managing", "resolving")
_WORDINGS = (*_ANYWHERE, "presenting", "imaging", "examining", "brief_use", "operating")
_SOURCES = {source: f"source_{source.name.lower()}" for source in TermSource}
_CODES: WeakKeyDictionary[Tabular, dict[str, dict[str, float]]] = WeakKeyDictionary()  # What holds in any note.


class _Seen(NamedTuple):
    """What a problem's places tell by themselves. `listed` is where the first that names a listed problem starts."""

    numbers: dict[str, float]
    keys: list[str]
    listed: int | None


class Features:
    """The inputs for the problems of one note. It is asked before and after the rules, which change few places."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._seen: dict[tuple[Place, ...], _Seen] = {}
        self._anywhere, self._at_best = ([*filter(case.scan.names.__contains__, own)] for own in (_ANYWHERE, _WORDINGS))
        self._codes = _CODES.setdefault(case.tabular, {})

    def of(self, problems: Sequence[Problem]) -> list[Inputs]:
        seen = [self._at(tuple(problem.places[:_PLACES])) for problem in problems]
        listed = [problem for problem, own in zip(problems, seen, strict=True) if own.listed is not None]
        starts = sorted(min([place.start for place in own.places if _is_listed(place)]) for own in listed)
        note, categories = _nonzero(self._note(listed)), Counter([problem.label[:3] for problem in problems])
        rows = []
        for problem, own in zip(problems, seen, strict=True):
            best, label, is_listed = problem.places[0], problem.label, own.listed is not None
            rank = 0 if own.listed is None else bisect_left(starts, own.listed)
            numbers: dict[str, float] = {
                **note,
                **own.numbers,
                **(self._codes.get(label) or self._code(label)),
                f"origin_{problem.origin}": 1,
                f"status_{problem.status}": 1,
                "guesses": min(problem.guesses, 2),
                "kin": math.log1p(categories[label[:3]] - 1),
                "is_listed_first": is_listed and rank == 0,
                "listed_rank": math.log1p(rank),
                "is_under_listed": best.section in DIAGNOSTIC and not is_listed and bool(starts),
            }
            for mark in problem.marks:
                numbers[f"mark_{mark}"] = 1
            keys = [f"c:{label[:3]}", f"l:{label[:6]}", f"s:{label[:3]}:{'listed' if _is_listed(best) else 'text'}"]
            rows.append(Inputs(numbers, keys + own.keys))
        return rows

    def _note(self, listed: Sequence[Problem]) -> dict[str, float]:
        case = self._case
        statements, sections = case.reading.statements, case.reading.sections
        return {
            "inpatient": case.setting == INPATIENT,
            "has_diagnoses": bool({"diagnoses", "principal_diagnosis"} & sections),
            "has_assessment": "assessment" in sections,
            "has_procedure": "procedure" in sections,
            "has_no_sections": sections <= {None},
            "has_listed": bool(listed),
            "listed": math.log1p(len(listed)) / 2,
            "has_listed_diagnosis": any(not is_symptom(case, own.label) for own in listed),
            "sentences": math.log1p(min(len(statements), 80)) / 3,
            "is_statement": len(statements) <= 3,
            "is_glossed": bool(case.book.reader.usage.english),
        }

    def _code(self, label: str) -> dict[str, float]:
        case = self._case
        numbers = {f"is_{name}": 1.0 for name, codes in _KINDS.items() if within(label, codes)} | {
            "is_symptom": is_symptom(case, label),
            "is_chronic": within(label, case.book.tables["chronic"]),
            "is_vague": case.tabular.is_vague(label),
            "frequency": math.log1p(case.tabular.frequency(label)) / 8,
            "is_rare": case.tabular.frequency(label) < 100,
        }
        return self._codes.setdefault(label, _nonzero(numbers))

    def _at(self, places: tuple[Place, ...]) -> _Seen:
        if (seen := self._seen.get(places)) is None:
            best, listed = places[0], [place.start for place in places if _is_listed(place)]
            numbers = self._places(places, bool(listed)) | self._match(best) | self._wordings(places)
            starts, _, _, words = best.statement.pieces
            first, last = bisect_left(starts, best.start), bisect_left(starts, best.end)
            keys = [f"b:{words[first - 1] if first else ''}", f"a:{''.join(words[last : last + 1])}"]
            keys += [f"t:{' '.join(best.match.term.stems)}" if best.match else f"n:{' '.join(sorted(best.named)[:1])}"]
            seen = self._seen[places] = _Seen(_nonzero(numbers), keys, min(listed, default=None))
        return seen

    def _wordings(self, places: Sequence[Place]) -> dict[str, float]:
        has = self._case.scan.has
        numbers: dict[str, float] = {}
        for number, place in enumerate(places):
            sentence = place.statement.place
            if has("reason_for_care", max(sentence.start, place.start - _REASON_REACH), min(sentence.end, place.start)):
                numbers["is_reason"] = 1
            for name in () if number >= 4 else self._anywhere if number else self._at_best:
                if has(name, sentence.start, sentence.end):
                    numbers |= {f"any_{name}": 1} if name in _ANYWHERE else {}
                    numbers |= {} if number else {f"best_{name}": 1}
        return numbers

    def _places(self, places: Sequence[Place], is_listed: bool) -> dict[str, float]:
        best, length = places[0], len(self._case.reading.text)
        words, sentence = best.statement.words, best.statement.place
        starts, statuses = [place.start for place in places], [place.status for place in places]
        return {f"in_{place.section}": 1.0 for place in places} | {
            f"best_in_{best.section}": 1,
            f"marker_{sentence.marker}": 1,
            "is_listed_diagnosis": is_listed and best.section in DIAGNOSTIC,
            "places": math.log(len(places)),
            "is_listed": is_listed,
            "opens_problem": best.opens_problem,
            "opens_sentence": len(words) < 2 or words[1].end > best.start,
            "opens_line": sentence.opens_line,
            "ends_line": sentence.ends_line,
            "opens_section": sentence.opens_section,
            "sentence_words": math.log1p(len(words)) / 2,
            "explained": best.explained,
            "is_explained": best.explained == 1,
            "most_explained": max([place.explained for place in places]),
            "last": max(starts) / length,
            "first": min(starts) / length,
            "position": best.start / length,
            "best_historical": best.status == HISTORICAL,
            "ever_present": PRESENT in statuses,
            "ever_historical": HISTORICAL in statuses,
        }

    @staticmethod
    def _match(place: Place) -> dict[str, float]:
        if (match := place.match) is None:
            return {"has_no_match": 1}
        return {
            _SOURCES[match.term.source]: 1,
            "is_one_word": len(match.used) == 1,
            "match_words": math.log(len(match.used)),
            "cost": min(match.cost, 2),
            "has_gap": match.cost > 0.3,
            "is_referred": match.is_referred,
            "is_shared": match.is_shared,
            "is_implied": any(word.stem not in match.term.stems for word in match.words),
            "is_shorthand": len({word.start for word in match.words}) < len(match.used),
        }


def after_rules(case: Case, problems: Sequence[Problem], rows: Sequence[Inputs]) -> list[Inputs]:
    """Add what the rules and the beliefs tell, for the networks that score and sequence."""
    diagnoses = [own.belief for own in problems if own.label < "R" or "S" <= own.label < "V"]
    diagnoses = sorted(diagnoses, reverse=True)[:2]
    beliefs = sorted((own.belief for own in problems), reverse=True)
    has_injury = bool(case.believed("S T07-T34"))
    believed, extended = math.log1p(min(sum(beliefs[:30]), 30)) / 2, []
    for problem, row in zip(problems, rows, strict=True):
        belief = min(max(problem.belief, 1e-3), 1 - 1e-3)
        numbers = {
            "belief": belief,
            "belief_logit": math.log(belief / (1 - belief)) / 4,
            "is_believed": problem.is_believed,
            "behind_best": beliefs[0] - problem.belief,
            "best_diagnosis": diagnoses[0] if diagnoses else 0.0,
            "believed": believed,
            "follows": bool(problem.after),
            "has_injury": has_injury,
        }
        extended.append(Inputs(row.numbers | numbers, row.keys))
    return extended


def _nonzero(numbers: dict[str, float]) -> dict[str, float]:
    return dict(compress(numbers.items(), numbers.values()))


def _is_listed(place: Place) -> bool:
    return place.opens_problem and place.section in (*DIAGNOSTIC, "course", "plan", None)
