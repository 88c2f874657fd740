"""The error and the warning that speak to the user."""

from collections.abc import Collection


class IcdError(ValueError):
    """A mistake that the user can fix. Its message is one line, names the cause and holds no note text."""


class IcdWarning(UserWarning):
    """Something the user should know about their data or model."""


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not one of `choices`, listing them."""
    if not isinstance(value, str) or value not in choices:
        raise IcdError(f"Unknown {what} {value!r}: choose from {', '.join(choices)}.")
