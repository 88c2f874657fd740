"""Who reviews: the named members of a team, or else guests, each known by a random key."""

import hashlib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from hf_icd.data.files.decoding import decode
from hf_icd.data.files.notices import Notices
from hf_icd.data.files.sources import Source
from hf_icd.runtime.core.errors import IcdError

GUEST = "guest-"
_ROLES = ("leads", "coders")
_SHORTEST_TOKEN = 16
_LONGEST_NAME = 60
_EXAMPLE = 'write [leads] and [coders], and below each lines such as coder-1 = "TOKEN"'

TeamLike = str | os.PathLike | Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Person:
    """A lead sees everyone's notes, a coder the team's queue and their own, and a guest only their own."""

    name: str
    is_lead: bool = False

    @classmethod
    def with_key(cls, key: str) -> "Person":
        """A guest is named by a hash, so that reading the folder gives no access."""
        return cls(GUEST + hashlib.sha256(key.encode()).hexdigest()[:32])

    @property
    def is_guest(self) -> bool:
        return self.name.startswith(GUEST)

    @property
    def manages(self) -> bool:
        """Whether they upload and download."""
        return self.is_lead or self.is_guest


def read_team(team: TeamLike) -> dict[str, Person]:
    """Give token → member. No message repeats a token."""
    place, roles = ("The team", team) if isinstance(team, Mapping) else (os.fspath(team), _read_file(Path(team)))
    if not (set(roles) <= set(_ROLES) and all(isinstance(own, Mapping) for own in roles.values())):
        raise IcdError(f"{place} has something besides the tables of leads and coders: {_EXAMPLE}.")
    if not roles.get("leads"):
        raise IcdError(f"{place} has no lead: {_EXAMPLE}.")
    members: dict[str, Person] = {}
    for role, own in roles.items():
        for name, token in own.items():
            if fault := _fault(name, token, members):
                raise IcdError(f"{place}, {name[:_LONGEST_NAME]!r}: {fault}.")
            members[token] = Person(name, role == "leads")
    return members


def is_sendable(token: str) -> bool:
    return bool(re.fullmatch("[!-~]+", token))


def _fault(name: str, token: object, members: Mapping[str, Person]) -> str | None:
    if not 0 < len(name.strip()) == len(name) <= _LONGEST_NAME or not name.isprintable() or name.startswith(GUEST):
        return f"give a name of up to {_LONGEST_NAME} characters, with no spaces around it and no {GUEST!r} before it"
    if any(name.casefold() == member.name.casefold() for member in members.values()):
        return "the name comes twice, so list each person once"
    if not isinstance(token, str) or len(token) < _SHORTEST_TOKEN or not is_sendable(token):
        return f"give a token in quotes, of {_SHORTEST_TOKEN} or more ASCII characters without spaces"
    if token in members:
        return f"{members[token].name!r} has the same token, so give each person their own"
    return None


def _read_file(path: Path) -> dict:
    try:
        return tomllib.loads("".join(decode(Source.from_path(path.expanduser()), Notices())))
    except tomllib.TOMLDecodeError as error:
        where = str(error).rpartition("(")[2].rstrip(")")
        raise IcdError(f"{path} is not TOML, or repeats a name, {where}: {_EXAMPLE}.") from None
