"""The one thread that runs the model, and the bounded line of requests before it."""

import asyncio
import ctypes
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

MAX_REQUESTS = 32
MAX_WAITING_CHARACTERS = 4_000_000
_INSISTING_SECONDS = 0.1

Result = TypeVar("Result")


class _Stopped(BaseException):
    """No `except Exception` in a model's code can hold this up."""


class _Job(Generic[Result]):
    """Work that can be stopped at any point, as Ctrl-C stops a command. So it must store nothing itself."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work: Callable[[], Result] | None = work
        self._thread: int | None = None
        self._lock = threading.Lock()

    def __call__(self) -> Result:
        try:
            with self._lock:
                work, self._thread = self._work, threading.get_ident()
            if work is None:
                raise _Stopped
            return work()
        finally:
            with self._lock:
                self._thread = None

    def stop(self) -> None:
        """Have the interpreter raise in the job's thread, until it ends: Python drops what a finaliser raises."""
        with self._lock:
            if self._thread is not None:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self._thread), ctypes.py_object(_Stopped))
                threading.Timer(_INSISTING_SECONDS, self.stop).start()
            self._work = None  # The thread's queue keeps a job until its turn, and must not keep its notes too.


@contextmanager
def stopping_quietly() -> Iterator[None]:
    """Keep Python from printing the stops that it drops."""
    usual = sys.unraisablehook

    def hook(dropped: Any) -> None:
        if dropped.exc_type is not _Stopped:
            usual(dropped)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = usual


class Worker:
    """Keeps slow work off the event loop. Only the loop calls it, so its counts need no lock."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="hf-icd-model")
        self._closed = asyncio.Event()
        self.requests = self.characters = 0

    def close(self) -> None:
        """Stop the job that runs, and refuse those that wait."""
        self._closed.set()

    @contextmanager
    def place(self) -> Iterator[None]:
        """Hold a place in the line. Take it before reading a body, so that bodies can't pile up either."""
        if self.requests >= MAX_REQUESTS:
            raise _overloaded(f"{MAX_REQUESTS} requests")
        self.requests += 1
        try:
            yield
        finally:
            self.requests -= 1

    async def run(self, request: Request, characters: int, job: Callable[[], Result]) -> Result:
        """Run a job in its turn, and stop it if its client leaves. The request's body must have been read."""
        if self.characters + characters > MAX_WAITING_CHARACTERS:
            raise _overloaded(f"{self.characters:,} characters")
        self.characters += characters
        stoppable = _Job(job)
        result = asyncio.wrap_future(self._thread.submit(stoppable))
        ends: list[asyncio.Future] = [asyncio.ensure_future(end) for end in (_departure(request), self._closed.wait())]
        try:
            await asyncio.wait({result, *ends}, return_when=asyncio.FIRST_COMPLETED)
            if result.done():
                return result.result()
            if self._closed.is_set():
                raise HTTPException(503, "The server is stopping: try again when it is back.")
            raise ClientDisconnect
        finally:
            self.characters -= characters
            for future in (result, *ends):
                future.cancel()
            stoppable.stop()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _overloaded(load: str) -> HTTPException:
    return HTTPException(503, f"The server is busy with {load}: try again shortly.", {"Retry-After": "1"})
