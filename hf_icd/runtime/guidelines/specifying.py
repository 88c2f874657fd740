"""Step 4: go down the tabular list as far as a note's words allow, and take the default where they stop."""

from collections.abc import Set
from typing import NamedTuple

from hf_icd.runtime.terminology.references import lineage
from hf_icd.runtime.terminology.tabular import FULL_LENGTH, Branch, Tabular
from hf_icd.runtime.text.clinical.stems import WITHOUT

_MISSING = 0.8  # What a needed word costs if the note lacks it. One that it has earns 1.
_EXCUSED = 0.15  # What one costs that is assumed, or that another word stands in for.
_KEPT_COST = 0.7
_REMEMBERED = 50_000
_FIRST_ENCOUNTERS = "A0"  # 7th characters: the initial encounter, and a single fetus.


class Choice(NamedTuple):
    """A final code.

    Attributes:
        guesses: the levels at which no child was either named or a default.
        unsaid: the words of the chosen children that the note lacks.
    """

    label: str
    gain: float = 0.0
    guesses: int = 0
    unsaid: int = 0


def specify(tabular: Tabular, label: str, said: Set[str]) -> Choice:
    """Give the final code for a label and the stems said of it.

    It may lie beside the label, if it says all that the label says and more of what the note says: "chronic systolic
    heart failure" with "acute".
    """
    said = tabular.vocabulary(label[:3]) & said
    if (choice := tabular.specified.get((label, said))) is None:
        if len(tabular.specified) > _REMEMBERED:
            tabular.specified.clear()
        choice = tabular.specified[label, said] = _specify(tabular, label, said)
    return choice


def _specify(tabular: Tabular, label: str, said: frozenset[str]) -> Choice:
    best = _descend(tabular, label, said)
    if said <= tabular.stems(best.label):
        return best
    kept, most = tabular.needed(label), len(said & tabular.needed(best.label) - tabular.needed(label))
    for above in filter(tabular.has, lineage(label)[1:]):
        other = _descend(tabular, above, said | kept, kept, label)
        gained = len(said & tabular.needed(other.label) - kept)
        is_as_sure = other.unsaid <= best.unsaid and other.guesses <= best.guesses
        if gained > most and is_as_sure and kept <= tabular.meaning(other.label):
            best, most = other, gained
    return best


def _descend(tabular: Tabular, label: str, said: Set[str], kept: Set[str] = frozenset(), beside: str = "") -> Choice:
    """Look for a code `beside` another, if that is given. Its words, `kept`, then earn less than the note's own."""
    branches = tabular.branches(label)
    if not branches:
        return Choice(label)
    if beside:
        branches = tuple(branch for branch in branches if not beside.startswith(branch.label)) or branches
    ranked = []
    for branch in branches:
        if (branch.is_vague or not branch.needed or not branch.needed.isdisjoint(said)) and (
            fit := _fit(branch, said, tabular)
        ):
            below = _descend(tabular, branch.label, said, kept)
            gain = fit.gain + below.gain - _KEPT_COST * len(branch.needed & kept)
            choice = Choice(below.label, gain, below.guesses, fit.unsaid + below.unsaid)
            total = round(choice.gain - _MISSING * choice.guesses, 3)
            ranked.append(((total, _is_first(branch), -len(branch.needed), tabular.frequency(branch.label)), choice))
    if ranked:
        return max(ranked)[1]
    rest = next((branch for branch in branches if branch.needed == tabular.residual), None)  # "Other ..."
    usual = rest or max(
        branches, key=lambda own: (_is_first(own), len(own.needed & said), tabular.frequency(own.label))
    )
    below = _descend(tabular, usual.label, said, kept)
    is_guess = bool(beside) or not (rest or len(branches) == 1 or _is_first(usual))
    return below._replace(guesses=below.guesses + is_guess)


def _fit(branch: Branch, said: Set[str], tabular: Tabular) -> Choice | None:
    """Tell how well the words fit a child, or give None if they neither name it nor leave it as a default."""
    found, missing = branch.needed & said, branch.needed - said
    excused = found and missing & tabular.residual.union(*[choice for choice in branch.choices if choice & found])
    unsaid = len(missing - excused)
    if branch.is_vague and not found:
        return Choice(branch.label, -_EXCUSED * unsaid, 0, unsaid) if unsaid < 3 else None
    if branch.needed and len(found) <= unsaid:
        return None
    gain = len(found) - _MISSING * unsaid - _EXCUSED * len(excused)
    for stem in branch.optional:
        if stem in said:
            gain += 0.5
        elif stem.startswith(WITHOUT):
            gain -= _MISSING * (stem[1:] in said)
        elif stem in tabular.assumed:
            gain -= _EXCUSED / 10
    return Choice(branch.label, gain, 0, unsaid)


def _is_first(branch: Branch) -> bool:
    return len(branch.label) == FULL_LENGTH and branch.label[-1] in _FIRST_ENCOUNTERS
