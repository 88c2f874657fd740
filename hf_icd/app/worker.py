"""The one thread that runs the model, and the bounded line of requests before it."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

MAX_REQUESTS = 32
MAX_WAITING_CHARACTERS = 4_000_000

Result = TypeVar("Result")


class Worker:
    """Keeps slow work off the event loop. Only the loop calls it, so its counts need no lock."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="hf-icd-model")
        self.requests = self.characters = 0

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
        """Run a job in its turn, unless its client leaves first. The request's body must have been read."""
        if self.characters + characters > MAX_WAITING_CHARACTERS:
            raise _overloaded(f"{self.characters:,} characters")
        self.characters += characters
        jobs = [job]  # The thread's queue keeps a cancelled job until its turn, and must not keep its notes too.
        result = asyncio.wrap_future(self._thread.submit(lambda: jobs[0]()))
        departure: asyncio.Future = asyncio.ensure_future(_departure(request))
        try:
            await asyncio.wait({result, departure}, return_when=asyncio.FIRST_COMPLETED)
            if not result.done():
                raise ClientDisconnect
            return result.result()
        finally:
            self.characters -= characters
            result.cancel()
            departure.cancel()
            jobs.clear()


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def _overloaded(load: str) -> HTTPException:
    return HTTPException(503, f"The server is busy with {load}: try again shortly.", {"Retry-After": "1"})
