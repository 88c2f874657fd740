"""Neoplasms: a metastasis has its primary, and a known neoplasm replaces the mass or the polyp (I.C.2)."""

from collections import defaultdict
from collections.abc import Iterator

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.problems import Place, Problem
from hf_icd.runtime.terminology.references import within
from hf_icd.runtime.text.clinical.reader import LINK, STOP, Statement, Word
from hf_icd.runtime.text.clinical.statuses import HISTORICAL, PRESENT

_PRIMARY, _SECONDARY, _SKIN = "C00-C76 C7A C81-C96", "C77-C79", "C44.9"
_NEAR, _LONGEST_LIST = 6, 8  # Words.


def settle_neoplasms(case: Case) -> None:
    sited = set().union(*(own.statements for own in case.believed(_PRIMARY) if not own.label.startswith(_SKIN)))
    for skin in case.believed(_SKIN):
        if skin.statements & sited:  # "Squamous cell carcinoma" is of the skin only where no other site is given.
            skin.drop("The note gives the neoplasm's site, so that is coded (guideline I.C.2.k).")
    primaries, secondaries = case.believed(_PRIMARY), case.believed(_SECONDARY)
    if case.believed("C00-C75 C7A C81-C96 Z85"):
        for vague in case.believed("C80.1 C76 D49 D48.9 D36.9"):
            vague.drop("The note gives the neoplasm's site, so that is coded (guideline I.C.2.k).")
    if len(secondaries) > 1:
        for vague in case.believed("C79.9"):
            vague.drop("The note gives the sites of the metastases, so those are coded (guideline I.C.2.j).")
    for history in case.believed("Z85"):
        for source in history.sources:
            if any(current.label[:3] == source.label[:3] for current in primaries):
                history.drop("The cancer is still present or treated, so it is no history (guideline I.C.2.m).")
    for session in case.believed("Z51.0 Z51.1"):
        for cancer in (*primaries, *secondaries):
            cancer.after.append(session)


def propose_metastases(case: Case) -> None:
    """In "metastatic lung cancer to brain", the lung has the primary, and each site after "to" a metastasis."""
    spreading, reason = case.book.stems("fact_secondary"), "The cancer has spread to this site (guideline I.C.2.b)."
    cancers = [problem for problem in case.within(f"{_PRIMARY} {_SECONDARY}") if not problem.is_dropped]
    spread_to: dict[str, list[Place]] = defaultdict(list)
    for statement in sorted({place.statement for own in cancers for place in own.places}, key=lambda own: own.number):
        for word, label in _sites_of_spread(case, statement, spreading):
            spread_to[label].append(Place(statement, word.start, word.end, word.status))
    for label, places in spread_to.items():
        case.propose(label, places, "secondary", reason)
    sites = {place.start for places in spread_to.values() for place in places}
    primary_words = {word.start for own in cancers if within(own.label, _PRIMARY) for word in _site_words(case, own)}
    for problem in cancers:
        own = {word.start for word in _site_words(case, problem)}
        if own and within(problem.label, _SECONDARY) and own <= primary_words - sites:
            problem.drop("This is where the cancer began, so it is coded as the primary (guideline I.C.2.b).")
        elif own and within(problem.label, _PRIMARY) and (own <= sites or _only_borrows(problem, spreading)):
            core = frozenset(word.stem for word in _site_words(case, problem))
            if spread := case.look_up(core, spreading, problem.named - case.book.stems("cancer")):
                case.replace(problem, spread, "secondary", reason)


def _sites_of_spread(case: Case, statement: Statement, spreading: frozenset[str]) -> Iterator[tuple[Word, str]]:
    words, toward = statement.words, case.book.reader.usage.listed("toward")
    first = next((at for at, word in enumerate(words) if not spreading.isdisjoint(word.offers)), len(words))
    start = next(
        (at for at in range(first + 1, min(first + _NEAR, len(words))) if words[at].before in toward), len(words)
    )
    for at in range(start, min(start + _LONGEST_LIST, len(words))):
        word = words[at]
        if word.status not in (PRESENT, HISTORICAL) or (at > start and word.joint in (LINK, STOP)):
            return
        beside = {stem for other in words[max(at - 1, start) : at + 3] for stem in other.offers if other.joint < LINK}
        if word.stem in case.book.site_stems and (label := case.look_up({word.stem}, spreading, beside)):
            yield word, label


def _site_words(case: Case, problem: Problem) -> list[Word]:
    words = (word for place in problem.places if place.match for word in place.match.words)
    return [word for word in words if word.stem in case.book.site_stems]


def _only_borrows(problem: Problem, spreading: frozenset[str]) -> bool:
    """In "colon cancer with liver and lung metastases", the liver only borrows the word "cancer"."""
    matches = [place.match for place in problem.places if place.match]
    spreads = (not spreading.isdisjoint(word.offers) for word in matches[0].statement.words)
    return all(match.is_shared for match in matches) and any(spreads)
