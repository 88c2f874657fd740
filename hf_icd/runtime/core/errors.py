"""The error and the warning that speak to the user."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_RUST_FAILURE = re.compile(r"\(os error (\d+)\)")  # Of safetensors and tokenizers.
_TORCH_FAILURE = re.compile(r"inline_container\.cc|PytorchStreamWriter|cannot be opened|open file failed")


def escaped(text: str) -> str:
    """Spell out the characters that a terminal would obey. A file's or a column's name may hold them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class IcdError(ValueError):
    """A mistake that the user can fix. Its message is one line, names the cause and holds no note text."""

    def __str__(self) -> str:
        return escaped(super().__str__())


class WriteError(IcdError, OSError):
    """A write that the system refused. It is caught as either kind of error."""

    def __str__(self) -> str:
        return escaped(self.args[0])


@cache
def _write_error(number: int | None) -> type[WriteError]:
    """Give a `WriteError` that `except PermissionError` and its like still catch."""
    kind = type(OSError(number, ""))
    return WriteError if kind is OSError else type(WriteError.__name__, (WriteError, kind), {})


@contextmanager
def writing(what: str) -> Iterator[None]:
    """Give one kind of error for a failed write, whichever library it happened in."""
    try:
        yield
    except IcdError:
        raise
    except Exception as error:
        if isinstance(error, OSError):
            number = error.errno
        elif found := _RUST_FAILURE.search(str(error)):
            number = int(found[1])
        elif isinstance(error, RuntimeError) and _TORCH_FAILURE.search(str(error)):
            number = None
        else:
            raise
        cause = os.strerror(number) if number else "the write failed"
        kind = _write_error(number)
        failure = kind(f"Can't write {what} ({cause}): check the free space and your rights, and try again.")
        failure.errno, failure.strerror = number, cause
        raise failure from error


class IcdWarning(UserWarning):
    """Something the user should know about their data or model."""

    def __str__(self) -> str:
        return escaped(super().__str__())


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of `choices`, listing them."""
    if not isinstance(value, str) or value not in choices:
        raise IcdError(f"Unknown {what} {value!r}: choose from {', '.join(choices)}.")
