"""Where a match lies, and which of the words around it describe it."""

from collections.abc import Iterable, Iterator

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.lookup import Match
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, STOP, Word
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL, UNCERTAIN
from hf_icd.runtime.text.clinical.stems import WITHOUT

_BEFORE, _AFTER = 5, 10  # How many words around a match may describe it.


def place_of(case: Case, match: Match, owners: dict[int, list[Match]] | None = None) -> Place:
    """Give a match's place, with the words around it that no other match claims."""
    words, first, last = match.statement.words, match.used[0], match.used[-1]
    around = [
        index
        for index in _reach(match, owners or {}, case.book.stems("modifiers"))
        if _agrees(words[index], match.status)
    ]
    named = offers_of(match.words, match.status)
    spent = frozenset(match.term.stems) - case.tabular.stems(match.label)  # They chose the code, and are no details.
    said = named - spent if case.tabular.is_final(match.label) else named
    described = [words[at] for at in around if words[at].stem not in case.tabular.residual or at == first - 1]
    said |= offers_of(described, match.status)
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
    explained = sum(
        at in (owners or match.used) or words[at].is_cue or not plain.isdisjoint(words[at].offers)
        for at in range(start, end)
    )
    span = words[first].start, words[last].end
    return Place(match.statement, *span, match.status, match, named, said, explained / (end - start))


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


def offers_of(words: Iterable[Word], status: str) -> frozenset[str]:
    """A denied word only says what the finding is without."""
    return frozenset(
        stem
        for word in words
        for stem in word.offers
        if word.status != ABSENT or status == ABSENT or stem.startswith(WITHOUT)
    )
