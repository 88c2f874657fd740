"""A cache for the functions that run once for each word of a note."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Answer = TypeVar("Answer")


def remembered(function: Callable[[Key], Answer], most: int) -> Callable[[Key], Answer]:
    """Like `lru_cache` for one argument. It forgets all when it is full, so a hit costs only a dict's look-up."""
    return _Memo(function, most).__getitem__


class _Memo(dict[Key, Answer]):
    __slots__ = ("_function", "_most")

    def __init__(self, function: Callable[[Key], Answer], most: int) -> None:
        self._function, self._most = function, most

    def __missing__(self, key: Key) -> Answer:
        if len(self) >= self._most:
            self.clear()
        answer = self[key] = self._function(key)
        return answer
