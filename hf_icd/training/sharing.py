"""Sharing a pass over the notes between processes: `--workers` on one machine, or the ranks of `torchrun`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

from hf_icd.bulk.ranks import join_ranks, under_torchrun
from hf_icd.bulk.workers import START_METHOD, in_workers
from hf_icd.training.arguments import IcdTrainingArguments

Item = TypeVar("Item")
Result = TypeVar("Result")
_AT_ONCE = 16  # Items.


def shared(function: Callable[[Item], Result], items: Sequence[Item], workers: int, what: str) -> Iterator[Result]:
    """Give every item's result, in order, to every process. `what` names the pass on its progress bar."""

    def run(start: int) -> list[Result]:
        return [function(item) for item in items[start : start + _AT_ONCE]]

    starts = range(0, len(items), _AT_ONCE)
    if under_torchrun():
        batches: Iterator[list[Result]] = _by_rank(run, starts)
    elif workers > 1 and len(starts) > 1 and START_METHOD == "fork":  # The workers find the notes in their own memory.
        batches = in_workers(run, starts, workers)
    else:
        batches = map(run, starts)
    with tqdm(desc=what, total=len(items), unit=" notes", disable=None, leave=False, delay=2) as bar:
        for batch in batches:
            bar.update(len(batch))
            yield from batch


def _by_rank(run: Callable[[int], list], starts: range) -> Iterator[list]:
    _ = IcdTrainingArguments().device  # This starts the process group that the trainer will go on with.
    with join_ranks() as ranks:
        for first in range(0, len(starts), ranks.size):
            own = starts[first + ranks.rank : first + ranks.rank + 1]
            yield from ranks.exchange(run(own[0]) if own else [])
