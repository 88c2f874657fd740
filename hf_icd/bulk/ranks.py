"""Sharing chunks between the processes of `torchrun`. Each reads the whole input, and the first writes the output."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

from hf_icd.bulk.chunks import Chunk, Coded
from hf_icd.bulk.job import Job
from hf_icd.runtime.core.errors import IcdError

# In torch 2.6, freeing a group that has just worked can hang: it waits for a thread that waits for Python's lock.
_LAST_GROUP: deque[Any] = deque(maxlen=1)


def under_torchrun() -> bool:
    return "RANK" in os.environ and int(os.environ.get("WORLD_SIZE", "1")) > 1


@dataclass
class Ranks:
    """This process's place among those of a run."""

    rank: int = 0
    size: int = 1
    group: Any = None

    def exchange(self, value: Any) -> list[Any]:
        """Give every rank's value."""
        if self.size == 1:
            return [value]
        from torch import distributed

        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value, self.group)
        return values

    def agree(self, value: Any, what: str) -> None:
        if len(set(self.exchange(value))) > 1:
            raise IcdError(f"The processes have different {what}: give the same to every machine.")

    def share(self, job: Job, chunks: Iterable[Chunk]) -> Iterator[Coded]:
        """Code a chunk of each round. Rank 0 yields all the results, in order, and the others none."""
        from torch import distributed

        chunks = iter(chunks)
        while True:
            round_ = list(islice(chunks, self.size))
            self.agree(round_[-1].digest if round_ else None, "notes")
            if not round_:
                return
            gathered: list[Any] | None = [None] * self.size if self.rank == 0 else None
            own = job(round_[self.rank]) if self.rank < len(round_) else None
            distributed.gather_object(own, gathered, dst=0, group=self.group)
            yield from filter(None, gathered or ())


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    """Meet the other processes, if there are any."""
    if not under_torchrun():
        yield Ranks()
        return
    from torch import distributed

    group = None
    if distributed.is_initialized():
        group = distributed.new_group(backend="gloo")
    else:
        distributed.init_process_group("gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size(), group)
    finally:
        _LAST_GROUP.append(group or distributed.group.WORLD)
        distributed.destroy_process_group(group)
