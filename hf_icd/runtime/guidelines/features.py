"""What the networks are told of a problem. New inputs may be added, but none may change its meaning."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence

from hf_icd.runtime.core.interface import INPATIENT
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.network import Inputs
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.guidelines.rules.symptoms import is_symptom
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT

_PLACES = 12  # The best so many speak for a problem.
_REASON_REACH = 70  # Characters, back to "admitted with".
_KINDS = {"status": "Z77-Z99", "encounter": "Z00-Z76", "cause": "V-Y", "injury": "S T", "long_term": "Z79"}
_KINDS |= {"finding": "R70-R97", "obstetric": "O", "newborn": "P", "neoplasm": "C D0-D4", "family": "Z80-Z84"}
_WORDINGS = ("diagnosing", "managing", "resolving", "presenting", "imaging", "examining", "brief_use", "operating")


class Features:
    """The inputs for the problems of one note, before the rules that combine them."""

    def __init__(self, case: Case, problems: Sequence[Problem]) -> None:
        self._case = case
        statements = case.reading.statements
        listed = [problem for problem in problems if any(map(_is_listed, problem.places[:_PLACES]))]
        self._listed_starts = sorted(min(place.start for place in own.places if _is_listed(place)) for own in listed)
        self._categories = Counter(problem.label[:3] for problem in problems)
        sections = case.reading.sections
        self._note = {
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
            "is_obstetric": case.patient.is_obstetric,
            "is_newborn": case.patient.is_newborn,
        }

    def of(self, problem: Problem) -> Inputs:
        case, best, label = self._case, problem.places[0], problem.label
        numbers: dict[str, float] = self._note | self._code(problem) | self._places(problem) | self._match(best)
        numbers |= {f"origin_{problem.origin}": 1, f"status_{problem.status}": 1}
        numbers |= {f"mark_{mark}": 1 for mark in problem.marks}
        numbers |= {f"best_{name}": case.says(name, best) for name in _WORDINGS}
        numbers |= {f"any_{name}": any(case.says(name, own) for own in problem.places[:4]) for name in _WORDINGS[:3]}
        before = (Place(own.statement, own.start, own.start, own.status) for own in problem.places[:_PLACES])
        numbers["is_reason"] = any(case.says("reason_for_care", place, _REASON_REACH, 0) for place in before)
        pieces = best.statement.pieces
        first, last = (bisect_left(pieces, edge, key=lambda piece: piece.start) for edge in (best.start, best.end))
        keys = [f"c:{label[:3]}", f"l:{label[:6]}", f"s:{label[:3]}:{'listed' if _is_listed(best) else 'text'}"]
        keys += [
            f"b:{pieces[first - 1].folded if first else ''}",
            f"a:{''.join(p.folded for p in pieces[last : last + 1])}",
        ]
        keys += [f"t:{' '.join(best.match.term.stems)}" if best.match else f"n:{' '.join(sorted(best.named)[:1])}"]
        return Inputs(numbers, keys)

    def _code(self, problem: Problem) -> dict[str, float]:
        case, label = self._case, problem.label
        return {f"is_{name}": within(label, codes) for name, codes in _KINDS.items()} | {
            "is_symptom": is_symptom(case, label),
            "is_chronic": within(label, case.book.tables["chronic"]),
            "is_vague": case.tabular.is_vague(label),
            "frequency": math.log1p(case.tabular.frequency(label)) / 8,
            "is_rare": case.tabular.frequency(label) < 100,
            "guesses": min(problem.guesses, 2),
            "kin": math.log1p(max(self._categories[label[:3]] - 1, 0)),
        }

    def _places(self, problem: Problem) -> dict[str, float]:
        places, best, length = problem.places[:_PLACES], problem.places[0], len(self._case.reading.text)
        listed = [place.start for place in places if _is_listed(place)]
        rank = bisect_left(self._listed_starts, min(listed)) if listed else 0
        words, sentence = best.statement.words, best.statement.place
        return {f"in_{place.section}": 1.0 for place in places} | {
            f"best_in_{best.section}": 1,
            f"marker_{sentence.marker}": 1,
            "is_listed_diagnosis": bool(listed) and best.section in DIAGNOSTIC,
            "places": math.log(len(places)),
            "is_listed": bool(listed),
            "is_listed_first": bool(listed) and rank == 0,
            "listed_rank": math.log1p(rank),
            "opens_problem": best.opens_problem,
            "opens_sentence": sum(word.end <= best.start for word in words[:3]) <= 1,
            "opens_line": sentence.opens_line,
            "ends_line": sentence.ends_line,
            "opens_section": sentence.opens_section,
            "sentence_words": math.log1p(len(words)) / 2,
            "explained": best.explained,
            "is_explained": best.explained == 1,
            "most_explained": max(place.explained for place in places),
            "last": max(place.start for place in places) / length,
            "first": min(place.start for place in places) / length,
            "position": best.start / length,
            "best_historical": best.status == HISTORICAL,
            "is_under_listed": best.section in DIAGNOSTIC and not listed and bool(self._listed_starts),
            "ever_present": any(place.status == PRESENT for place in places),
            "ever_historical": any(place.status == HISTORICAL for place in places),
        }

    @staticmethod
    def _match(place: Place) -> dict[str, float]:
        if (match := place.match) is None:
            return {"has_no_match": 1}
        return {
            f"source_{match.term.source.name.lower()}": 1,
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
    extended = []
    for problem, row in zip(problems, rows, strict=True):
        belief = min(max(problem.belief, 1e-3), 1 - 1e-3)
        numbers = {
            "belief": belief,
            "belief_logit": math.log(belief / (1 - belief)) / 4,
            "is_believed": problem.is_believed,
            "behind_best": beliefs[0] - problem.belief,
            "best_diagnosis": diagnoses[0] if diagnoses else 0.0,
            "believed": math.log1p(min(sum(beliefs[:30]), 30)) / 2,
            "follows": bool(problem.after),
            "has_injury": has_injury,
        }
        extended.append(Inputs(row.numbers | numbers, row.keys))
    return extended


def _is_listed(place: Place) -> bool:
    return place.opens_problem and place.section in (*DIAGNOSTIC, "course", "plan", None)
