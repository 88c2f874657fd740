"""Who a request comes from, by its bearer token or by the cookie that signing in sets."""

import hmac
import secrets
from collections.abc import Mapping

from starlette.requests import Request

from hf_icd.app.people import Person

COOKIE = "hf_icd_access"
_MOST_SESSIONS = 10_000


class Sessions:
    """They are kept in memory, so signing out or stopping the server ends one for good.

    Attributes:
        holders: token → its member of the team, or None for the shared token.
    """

    def __init__(self, shared: str | None, team: Mapping[str, Person]) -> None:
        self.holders: dict[str, Person | None] = {**({shared: None} if shared else {}), **team}
        self._tokens: dict[str, str] = {}

    def token_of(self, request: Request) -> str | None:
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        as_header = self._known(given) if scheme.lower() == "bearer" else None
        return as_header or self._tokens.get(request.cookies.get(COOKIE, ""))

    def start(self, given: str) -> str | None:
        """Give the cookie of a new session, or None for a wrong token."""
        if (token := self._known(given)) is None:
            return None
        if len(self._tokens) >= _MOST_SESSIONS:
            del self._tokens[next(iter(self._tokens))]
        self._tokens[cookie := secrets.token_urlsafe(32)] = token
        return cookie

    def end(self, request: Request) -> None:
        self._tokens.pop(request.cookies.get(COOKIE, ""), None)

    def _known(self, given: str) -> str | None:
        matches = [token for token in self.holders if hmac.compare_digest(given.strip().encode(), token.encode())]
        return matches[0] if matches else None
