"""Where a match lies, and which of the words around it describe it."""

from collections.abc import Iterable, Iterator

from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.matches import Match
from hf_icd.runtime.guidelines.problems import Place
from hf_icd.runtime.text.clinical.reader import COMMA, CONJUNCTION, STOP, Word
from hf_icd.runtime.text.clinical.statuses import ABSENT, HYPOTHETICAL, UNCERTAIN
from hf_icd.runtime.text.clinical.stems import WITHOUT

_BEFORE, _AFTER = 5, 10  # How many words around a match may describe it.


def place_of(case: Case, match: Match, owners: dict[int, list[Match]] | None = None) -> Place:
    """Give a match's place, with the words around it that no other match claims."""
    words, first, last, status = match.statement.words, match.used[0], match.used[-1], match.status
    tabular, label, modifiers = case.tabular, match.label, case.book.stems("modifiers")
    around = [
        index
        for index in _reach(match, owners or {}, modifiers)
        if (own := words[index].status) == status or own not in (HYPOTHETICAL, UNCERTAIN)
    ]
    said = named = offers_of(map(words.__getitem__, match.used), status)
    if tabular.is_final(label):  # The words that chose the code are no details.
        said = named - frozenset(match.term.stems).difference(tabular.stems(label))
    if around:
        said |= offers_of(
            [words[at] for at in around if words[at].stem not in tabular.residual or at == first - 1], status
        )
    if match.is_referred:
        named = named.union(match.term.stems)
    known = tabular.vocabulary(label[:3]) & tabular.stems(case.final(label, said) or "") | case.book.optional_stems(
        label
    )
    while first - 1 in around and words[first].joint < CONJUNCTION and not known.isdisjoint(words[first - 1].offers):
        first -= 1
    while last + 1 in around and not known.isdisjoint(words[last + 1].offers):
        last += 1
    start, end = first, last + 1  # Of its item.
    while start and words[start].joint < CONJUNCTION:
        start -= 1
    while end < len(words) and words[end].joint < CONJUNCTION:
        end += 1
    explained, claimed = end - start, owners or match.used
    for at in range(start, end):
        if at not in claimed and not (word := words[at]).is_cue:
            explained -= known.isdisjoint(word.offers) and modifiers.isdisjoint(word.offers)
    span = words[first].start, words[last].end
    return Place(match.statement, *span, status, match, named, said, explained / (end - start))


def _reach(match: Match, owners: dict[int, list[Match]], modifiers: frozenset[str]) -> Iterator[int]:
    """Give the words of a match's item, and of the next items while they name nothing else: "MDD, recurrent, mild"."""
    words, first, last = match.statement.words, match.used[0], match.used[-1]
    kin = {own for index in match.used for own in owners.get(index, ())}
    for index in range(first, last):
        if index not in owners or words[index].stem in modifiers:
            yield index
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


def offers_of(words: Iterable[Word], status: str) -> frozenset[str]:
    """A denied word only says what the finding is without."""
    offers: list[str] = []
    for word in words:
        is_said = word.status != ABSENT or status == ABSENT
        offers += word.offers if is_said else [stem for stem in word.offers if stem.startswith(WITHOUT)]
    return frozenset(offers)
