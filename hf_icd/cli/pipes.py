"""Readers that leave early, such as `head`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from typing import Any, TextIO


def flush_or_discard(stream: TextIO | None) -> None:
    """Flush now: a failure at exit would print a traceback and change the status. A broken pipe is no failure."""
    if stream is not None:
        try:
            stream.flush()
        except OSError as error:
            _discard(stream)
            if not isinstance(error, BrokenPipeError):
                raise


@contextmanager
def lasting_stderr() -> Iterator[None]:
    """Let a run go on when nobody reads its messages any more, as with `hf-icd train ... 2>&1 | head`."""
    with redirect_stderr(sys.stderr and _Lasting(sys.stderr)):  # type: ignore[type-var]
        yield


class _Lasting:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        try:
            return self.stream.write(text)
        except BrokenPipeError:
            _discard(self.stream)
            return len(text)

    def flush(self) -> None:
        flush_or_discard(self.stream)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def _discard(stream: TextIO) -> None:
    with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
