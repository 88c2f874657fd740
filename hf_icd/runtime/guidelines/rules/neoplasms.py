"""Neoplasms: a metastasis has its primary, and a known neoplasm replaces the mass or the polyp (I.C.2)."""

from hf_icd.runtime.guidelines.case import Case

_PRIMARY, _SECONDARY, _SKIN = "C00-C76 C7A C81-C96", "C77-C79", "C44.9"


def settle_neoplasms(case: Case) -> None:
    _move_to_secondary(case)
    sited = set().union(*(own.statements for own in case.believed(_PRIMARY) if not own.label.startswith(_SKIN)))
    for skin in case.believed(_SKIN):
        if skin.statements & sited:  # "Squamous cell carcinoma" is of the skin only where no other site is given.
            skin.drop("The note gives the neoplasm's site, so that is coded (guideline I.C.2.k).")
    primaries, secondaries = case.believed(_PRIMARY), case.believed(_SECONDARY)
    if primaries or case.believed("Z85"):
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


def _move_to_secondary(case: Case) -> None:
    """In "colon cancer, metastatic to liver and lung", the later sites only borrow the word "cancer"."""
    secondary, cancer = case.book.stems("fact_secondary"), case.book.stems("cancer")
    for problem in case.believed(_PRIMARY):
        matches = [place.match for place in problem.places if place.match]
        if matches and all(match.is_shared for match in matches):
            if any(not secondary.isdisjoint(word.offers) for word in matches[0].statement.words):
                if label := case.look_up(frozenset(matches[0].term.stems) - cancer, secondary):
                    case.replace(problem, label, "secondary", "The cancer has spread to this site (guideline I.C.2.b).")
