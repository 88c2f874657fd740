"""The two files that let a model run as an Inference Endpoint, and keeping a person's edits to them.

Like the card, they are a person's to change, so the config does not list them. Each ends in a comment with the checksum
of the text that was generated, and of the edited text that the last save brought along. Unlike a card, code can't be
merged part by part: an edited file is kept whole.
"""

import hashlib
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from hf_icd.runtime.core.configuration import TASK
from hf_icd.runtime.core.errors import IcdWarning
from hf_icd.runtime.core.interface import Fetch
from hf_icd.runtime.hub.manifest import read_text
from hf_icd.runtime.hub.repository import Repository
from hf_icd.runtime.hub.requirements import with_versions

HANDLER_FILE, REQUIREMENTS_FILE = ENDPOINT_FILES = ("handler.py", "requirements.txt")

_RECORD = "# hf_icd file 1. Keep this line: it tells your edits from generated text. generated:{} brought:{}\n"
_RECORD_PATTERN = re.compile(r"^# hf_icd file 1\b.*? generated:(\w*) brought:(\w*).*\n?", re.MULTILINE)
_HANDLER = f'''"""Serves this model as a Hugging Face Inference Endpoint. It suggests codes for a person to review."""

from transformers import pipeline


class EndpointHandler:
    def __init__(self, path=""):
        self.coder = pipeline("{TASK}", model=str(path or "."), trust_remote_code=True)

    def __call__(self, data):
        """Code `inputs`, a note or a list of notes. `parameters` are the pipeline's, such as `top_k` and `setting`."""
        inputs, parameters = data.get("inputs"), data.get("parameters") or {{}}
        if not isinstance(inputs, (str, list)):
            raise ValueError('"inputs" must be a note or a list of notes.')
        if not isinstance(parameters, dict):
            raise ValueError('"parameters" must be an object, such as {{"top_k": 5}}.')
        return self.coder(inputs, **parameters)
'''

_Texts = dict[str, str | None]  # A file's name → its text, or None if there is no such file.


@dataclass(frozen=True)
class _File:
    """A file's text without its closing comment, and the two checksums in that comment."""

    text: str
    generated: str = ""
    brought: str = ""

    @classmethod
    def parse(cls, content: str | None) -> "_File":
        content = (content or "").removeprefix("\ufeff").replace("\r\n", "\n")
        record = _RECORD_PATTERN.search(content)
        return cls(_RECORD_PATTERN.sub("", content).strip(), *(record.groups() if record else ()))

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:8]

    @property
    def is_edited(self) -> bool:
        return bool(self.text) and self.checksum != self.generated

    def __str__(self) -> str:
        return f"{self.text}\n\n{_RECORD.format(self.generated, self.checksum if self.is_edited else '')}"


@dataclass(frozen=True)
class EndpointFiles:
    """The files as a model found them in `origin`, the folder or repository that it was loaded from."""

    found: _Texts = field(default_factory=dict)
    origin: Path | str | None = None

    @classmethod
    def load(cls, fetch: Fetch, origin: Path | str | None) -> "EndpointFiles":
        return cls({name: read_text(fetch(name)) for name in ENDPOINT_FILES}, origin)

    def stage(self, packages: Iterable[str], staging: Path, folder: Path) -> None:
        """Write in `staging` the files that are to replace those in `folder`."""
        for name, content in self._changes(packages, folder, lambda name: read_text(folder / name), {}).items():
            (staging / name).write_bytes(content)

    def uploads(self, packages: Iterable[str], folder: Path, repository: Repository) -> dict[str, bytes]:
        """Give the files to upload with a saved model. Those in its folder, if it has any, are the model's own."""
        saved = {name: read_text(folder / name) for name in ENDPOINT_FILES}
        return self._changes(packages, repository.id, repository.read, saved)

    def _changes(
        self, packages: Iterable[str], place: Path | str, read: Callable[[str], str | None], saved: _Texts
    ) -> dict[str, bytes]:
        changes = {}
        for name, text in {HANDLER_FILE: _HANDLER, REQUIREMENTS_FILE: "\n".join(with_versions(packages))}.items():
            found = _File.parse(self.found.get(name))
            own = _File.parse(saved.get(name) or self.found.get(name))
            if place == self.origin and own.text == found.text:  # What lies there now is the later state.
                own = _File("")
            if new := _choose(name, _generated(text), own, _File.parse(read(name))):
                changes[name] = str(new).encode()
        return changes


def _generated(text: str) -> _File:
    file = _File.parse(text)
    return _File(file.text, file.checksum)


def _choose(name: str, generated: _File, own: _File, old: _File) -> _File | None:
    """Give the file to write over `old`, or None to leave that alone. `own` is the one that the model brings."""
    if not old.is_edited or (own.is_edited and old.checksum == old.brought):
        return own if own.is_edited else generated
    if own.is_edited and own.checksum not in (old.checksum, old.brought):
        reason = "and the model's own have different edits"
    elif not old.generated:
        reason = "is not a generated file"
    elif old.generated != generated.checksum:
        reason = "was edited, and the generated one has changed since"
    else:
        return None
    warnings.warn(f"The {name} already there {reason}. It was kept: delete it to replace it.", IcdWarning, stacklevel=3)
    return None
