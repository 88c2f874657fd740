"""Fit the networks of the guidelines stage on coded notes."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from hf_icd.runtime.guidelines.book import Book
from hf_icd.runtime.guidelines.case import Case
from hf_icd.runtime.guidelines.claim import BELIEF, ORDER, SCORE, apply_rules, inputs_of, live, open_case
from hf_icd.runtime.guidelines.network import Inputs, Network, matrix
from hf_icd.runtime.guidelines.problems import Problem
from hf_icd.runtime.guidelines.procedures.coding import find_procedures
from hf_icd.runtime.guidelines.procedures.features import inputs_of as procedure_inputs
from hf_icd.runtime.guidelines.procedures.finding import Procedure
from hf_icd.runtime.guidelines.procedures.rules import drop_steps
from hf_icd.runtime.guidelines.sequencing import may_lead

_HIDDEN, _MEMBERS, _STEPS, _RATE = 16, 4, 250, 0.02
_DECAY, _KEY_DECAY = 2.5, 0.7  # Priors, in notes' worth of loss.
_LEAST_KEY = 3  # Examples.
_FOLDS = 4
_DIGITS = 4
_BODY_PART, _NEAR = 4, 0.5


class ClaimNote(NamedTuple):
    """`codes` has the principal diagnosis first."""

    text: str
    setting: str
    codes: Sequence[str]
    weight: float = 1.0


class Examples(NamedTuple):
    """One note's rows, with what each should be."""

    rows: list[Inputs]
    targets: Sequence[float]
    weight: float


def fit_diagnoses(groups: Sequence[tuple[Book, Sequence[ClaimNote]]], year: int) -> dict[str, Any]:
    """Fit the three networks of diagnoses on some notes, each group read by its own language's book.

    The later ones learn from beliefs that were formed without their note.
    """
    notes = [note for _, own in groups for note in own]
    cases = [open_case(book, note.text, note.setting, year) for book, own in groups for note in own]
    found = [live(case) for case in cases]
    beliefs = [
        Examples(inputs_of(case, problems), _documented(case, note, year), note.weight)
        for case, problems, note in zip(cases, found, notes, strict=True)
    ]
    for fold in range(_FOLDS):
        network = Network(_fit([own for number, own in enumerate(beliefs) if number % _FOLDS != fold], members=1))
        for problems, examples in zip(found[fold::_FOLDS], beliefs[fold::_FOLDS], strict=True):
            for problem, belief in zip(problems, network.probabilities(examples.rows), strict=True):
                problem.belief = belief
    scores, orders = [], []
    for case, note in zip(cases, notes, strict=True):
        problems, rows = apply_rules(case)
        scores.append(Examples(rows, [problem.label in note.codes for problem in problems], note.weight))
        orders += _order_examples(case, problems, rows, note)
    return {BELIEF: _fit(beliefs), SCORE: _fit(scores), ORDER: _fit(orders, is_choice=True)}


def fit_procedures(groups: Sequence[tuple[Book, Sequence[ClaimNote]]], year: int) -> dict[str, Any]:
    """Fit the network that scores procedures. One with a wrong approach or device counts as half right."""
    examples = []
    for book, notes in groups:
        for note in notes:
            case = Case(book.reader.read(note.text), book, book.tabular(year))
            done = find_procedures(case, year)
            drop_steps([own for own in done if own.label in note.codes], done)
            rows = procedure_inputs(case, [own for own in case.problems if isinstance(own, Procedure)])
            kept = [(row, own.label) for row, own in zip(rows, case.problems, strict=True) if not own.is_dropped]
            near = {code[:_BODY_PART] for code in set(note.codes) - {label for _, label in kept}}
            targets = [1.0 if label in note.codes else _NEAR * (label[:_BODY_PART] in near) for _, label in kept]
            examples.append(Examples([row for row, _ in kept], targets, note.weight))
    return _fit(examples)


def _documented(opened: Case, note: ClaimNote, year: int) -> list[bool]:
    """Tell which problems a coder took up: those near a gold code, and those that the rules make a gold code from."""
    case = open_case(opened.book, opened.reading, note.setting, year)  # The rules change a case.
    problems, gold = live(case), set(note.codes)
    exact = {problem.label for problem in problems} & gold
    near = {code[:3] for code in gold - exact}
    taken = {own for own in problems if own.label in gold or (own.label[:3] in near and own.label[0] not in "RZ")}
    for problem in problems:
        problem.belief = float(problem in taken or (problem.label[0] not in "RZ" and problem.status == "present"))
    apply_rules(case)
    waiting = [problem for problem in live(case) if problem.label in gold]
    while waiting:
        sources = [source for source in waiting.pop().sources if source not in taken]
        taken.update(sources)
        waiting += sources
    return [problem in taken for problem in problems]


def _order_examples(case: Case, problems: list[Problem], rows: list[Inputs], note: ClaimNote) -> list[Examples]:
    rivals = [
        n for n, own in enumerate(problems) if may_lead(case, own) and (own.is_believed or own.label in note.codes)
    ]
    targets = [bool(note.codes) and problems[number].label[:3] == note.codes[0][:3] for number in rivals]
    return [Examples([rows[number] for number in rivals], targets, note.weight)] if any(targets) else []


def _fit(notes: Sequence[Examples], members: int = _MEMBERS, is_choice: bool = False) -> dict[str, Any]:
    """Fit several networks side by side, and store their mean as one. With `is_choice`, a note's rows compete."""
    rows = [row for note in notes for row in note.rows]
    names = sorted({name for row in rows for name, value in row.numbers.items() if value})
    counts = Counter(key for row in rows for key in row.keys)
    keys = {key: number for number, key in enumerate(sorted(k for k, n in counts.items() if n >= _LEAST_KEY), 1)}
    numbers = torch.from_numpy(matrix(rows, {name: column for column, name in enumerate(names)})).float()
    key_ids = torch.tensor([[keys.get(key, 0) for key in row.keys] for row in rows])
    targets = torch.tensor([float(target) for note in notes for target in note.targets])
    owners = torch.tensor([number for number, note in enumerate(notes) for _ in note.rows])
    note_weights = torch.tensor([note.weight for note in notes])

    generator = torch.Generator().manual_seed(0)
    hidden = (0.15 * torch.randn(len(names), members * _HIDDEN, generator=generator)).requires_grad_()
    output = (0.15 * torch.randn(members, _HIDDEN, generator=generator)).requires_grad_()
    sizes = (members * _HIDDEN, len(names), len(keys) + 1, 1)
    bias, linear, key_weights, offset = (torch.zeros(size, requires_grad=True) for size in sizes)
    optimizer = torch.optim.Adam([hidden, output, bias, linear, key_weights, offset], lr=_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 2 * _RATE, total_steps=_STEPS, pct_start=0.15)
    for _ in range(_STEPS):
        shared = numbers @ linear + (key_weights[key_ids] * (key_ids > 0)).sum(1) + offset
        logits = ((numbers @ hidden + bias).relu().view(-1, members, _HIDDEN) * output).sum(2) + shared[:, None]
        if is_choice:
            odds = logits.clamp(-20, 20).exp()
            right, every = (
                torch.zeros(len(notes), members).index_add(0, owners, o) for o in (odds * targets[:, None], odds)
            )
            loss = (-(right / every).log().mean(1) * note_weights).sum()
        else:
            losses = nn.functional.binary_cross_entropy_with_logits(
                logits, targets[:, None].expand_as(logits), reduction="none"
            )
            loss = (losses.mean(1) * note_weights[owners]).sum()
        dense = (hidden.square().sum() + output.square().sum()) / members + linear.square().sum()
        optimizer.zero_grad()
        (loss + _DECAY * dense + _KEY_DECAY * key_weights.square().sum()).backward()
        optimizer.step()
        schedule.step()

    def stored(values: torch.Tensor) -> Any:
        return np.round(values.detach().double().numpy(), _DIGITS).tolist()

    return {
        "names": names,
        "hidden": stored(hidden),
        "hidden_bias": stored(bias),
        "output": stored(output.flatten() / members),
        "linear": stored(linear),
        "offset": stored(offset)[0],
        "keys": dict(zip(keys, stored(key_weights)[1:], strict=True)),
    }
