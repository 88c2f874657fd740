"""Sharing chunks between processes on one machine."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from hf_icd.runtime.core.errors import IcdError

# A fork starts at once and shares the model's memory, but is safe only on Linux.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
Chunk = TypeVar("Chunk")
Result = TypeVar("Result")
_job: Callable[[Any], Any]


def in_workers(job: Callable[[Chunk], Result], chunks: Iterable[Chunk], workers: int) -> Iterator[Result]:
    """Yield results in order, reading at most two chunks a worker ahead."""
    sys.stdout.flush()  # A fork would write what is buffered again.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context(START_METHOD), _start, (job,))
    pending: deque[Future[Result]] = deque()
    try:
        for chunk in chunks:
            pending.append(pool.submit(_run, chunk))
            while pending and (len(pending) >= 2 * workers or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise IcdError("A worker was killed, perhaps for lack of memory: use fewer --workers, and --resume.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[Any], Any]) -> None:
    import torch

    global _job
    _job = job
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(chunk: Any) -> Any:
    return _job(chunk)
