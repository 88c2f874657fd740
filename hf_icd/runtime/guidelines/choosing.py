"""Step 3, second half: of a sentence's matches, keep those that explain its words best."""

import heapq
from collections.abc import Set

from hf_icd.runtime.guidelines.matches import GAP_COST, Match
from hf_icd.runtime.guidelines.terms import TermSource
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, LINK

_KIN_GAIN, _SHARING_COST, _LEAST_SHARED_MERIT = 0.6, 0.3, 0.45


def best_of(found: list[Match], modifiers: Set[str], sites: Set[str]) -> list[Match]:
    """Take the best match, then the best for the words that are left, and so on."""
    if len(found) == 1 and found[0].merit > 0 and found[0].is_one_item:
        return found
    alone = {index for match in found if match.is_one_item for index in match.used}
    found = [own for own in found if own.merit > 0 and (own.is_one_item or not _joins_findings(own, alone))]
    waiting = sorted([(-match.merit, number, 0) for number, match in enumerate(found)])
    owners: dict[int, Match] = {}
    chosen: list[Match] = []
    while waiting:
        _, number, was_owned = heapq.heappop(waiting)
        match = found[number]
        owned = [*filter(None, map(owners.get, match.used))]
        if len(owned) == len(match.used):
            if owned.count(owned[0]) == len(owned) and match.label[:3] != owned[0].label[:3]:
                owned[0].parts.append(match)
        elif len(owned) > was_owned:
            if (merit := _shared_merit(match, owners, modifiers, sites)) >= _LEAST_SHARED_MERIT:
                heapq.heappush(waiting, (-merit, number, len(owned)))
        else:
            match.is_shared = bool(owned)
            chosen.append(match)
            for index in match.used:
                owners.setdefault(index, match)
    return chosen


def _shared_merit(match: Match, owners: dict[int, Match], modifiers: Set[str], sites: Set[str]) -> float:
    """Give what a match adds to those that have some of its words. Their other words are no gaps."""
    words = match.statement.words
    sharers = {owners[index] for index in match.used if index in owners}
    new = [index for index in match.used if index not in owners]
    if len(sharers) > 1 or all(words[index].stem in modifiers or words[index].is_cue for index in new):
        return 0.0
    (sharer,) = sharers
    span = range(min(match.used[0], sharer.used[0]) + 1, max(match.used[-1], sharer.used[-1]) + 1)
    is_listed = any(words[index].joint >= CONJUNCTION for index in span)
    if not is_listed and all(words[index].stem in sites for index in new) and sharer.label[0] not in "CD":
        return 0.0  # "Baker's cyst of the knee": the site only describes the other.
    between = sum(match.used[0] < index < match.used[-1] and index not in match.used for index in sharer.used)
    merit = match.merit - (len(match.used) - len(new)) + min(GAP_COST * between, match.cost)
    is_near = sharer.label[0] == match.label[0] != "R" and not match.cost
    merit += _KIN_GAIN * max(1.8 * (sharer.label[:3] == match.label[:3]), is_near)
    return min(merit - _SHARING_COST, match.merit)


def _items(match: Match) -> list[list[int]]:
    """Group a match's words by the items of a list."""
    words, items = match.statement.words, [[match.used[0]]]
    for before, index in zip(match.used, match.used[1:], strict=False):
        if any(words[at].joint >= CONJUNCTION for at in range(before + 1, index + 1)):
            items.append([])
        items[-1].append(index)
    return items


def _joins_findings(match: Match, alone: set[int]) -> bool:
    """Tell "hypertension, kidney stones", two findings, from "anemia, iron deficiency", one that is turned round."""
    items = _items(match)
    if sum(alone.issuperset(item) for item in items) < 2:
        return False
    words = match.statement.words
    is_whole = match.used[-1] - match.used[0] + 1 == len(match.used)
    commas = sum(word.joint == COMMA for word in words)
    if any(words[at].joint == COMMA for at in range(match.used[0] + 1, match.used[-1] + 1)):
        return not (is_whole and commas <= 1 and len(words) <= len(match.used) + 1 and not match.term.has_link)
    if any(words[at].joint == LINK for at in range(items[0][-1] + 1, items[1][0])):
        return False  # "Respiratory failure with hypoxia and hypercapnia"
    return not (is_whole and match.term.source in (TermSource.CLINICAL, TermSource.TITLE) and len(match.used) > 2)
