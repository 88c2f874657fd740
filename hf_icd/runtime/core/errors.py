"""The error and the warning that speak to the user."""

import re
from collections.abc import Collection

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """Spell out the characters that a terminal would obey. A file's or a column's name may hold them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


class IcdError(ValueError):
    """A mistake that the user can fix. Its message is one line, names the cause and holds no note text."""

    def __str__(self) -> str:
        return escaped(super().__str__())


class IcdWarning(UserWarning):
    """Something the user should know about their data or model."""

    def __str__(self) -> str:
        return escaped(super().__str__())


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of `choices`, listing them."""
    if not isinstance(value, str) or value not in choices:
        raise IcdError(f"Unknown {what} {value!r}: choose from {', '.join(choices)}.")
