"""Uploading to the Hub: private unless the user says otherwise, in one commit, with errors that name the fix."""

import tempfile
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from huggingface_hub import CommitInfo, CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled, RevisionNotFoundError

from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.hub.cards import CARD_FILE, merge_cards, with_source

_LOG_IN = "run `hf auth login` or set HF_TOKEN, with a token that can write"
_REFUSALS = {
    401: f"it did not accept your token: {_LOG_IN}",
    403: "your token may not write there: check the repository's owner and the token's rights",
    404: "there is no such owner or revision: check the name",
    412: "the repository changed during the upload: push again",
    429: "there were too many requests: wait, and push again",
}


class Repository:
    """A Hub repository that is ready for an upload. It is created if it is new, and never made public unasked."""

    def __init__(
        self,
        repo_id: str,
        private: bool | None = None,
        token: str | bool | None = None,
        revision: str | None = None,
        repo_type: str = "model",
    ) -> None:
        token = get_token() if token is None or token is True else token
        if not token:
            raise IcdError(f"Pushing to {repo_id} needs a Hub token: {_LOG_IN}.")
        self.api, self.revision, self.repo_type = HfApi(token=token), revision, repo_type
        wanted_private = private is None or private
        with _clear_errors(repo_id):
            self.id = self.api.create_repo(repo_id, private=wanted_private, repo_type=repo_type, exist_ok=True).repo_id
            self.info = self._info()
        if wanted_private and not self.info.private:
            raise IcdError(
                f"{self.id} already exists and is public, so nothing was uploaded: choose another name, make it "
                "private on the Hub, or publish with --public (private=False; hub_private_repo=False in a trainer)."
            )
        if self.info.private and not wanted_private:
            message = f"{self.id} already exists and is private. It stays so: make it public in its settings."
            warnings.warn(message, IcdWarning, stacklevel=2)
        if revision is not None:
            with _clear_errors(self.id):
                self._open_revision(revision)
        self.files = {sibling.rfilename for sibling in self.info.siblings or ()}

    def _info(self, revision: str | None = None) -> Any:
        return self.api.repo_info(self.id, repo_type=self.repo_type, revision=revision)

    def _open_revision(self, revision: str) -> None:
        try:
            self.info = self._info(revision)
        except RevisionNotFoundError:
            self.api.create_branch(self.id, branch=revision, repo_type=self.repo_type, exist_ok=True)
            self.info = self._info(revision)

    def read(self, name: str) -> str | None:
        """Give a text file of the repository, or None if it has none of that name."""
        if name not in self.files:
            return None
        with _clear_errors(self.id), tempfile.TemporaryDirectory() as cache:
            path = self.api.hf_hub_download(
                self.id, name, repo_type=self.repo_type, revision=self.info.sha, cache_dir=cache
            )
            return Path(path).read_text(encoding="utf-8", errors="replace")

    def merged_card(self, card: str | None, loaded: str | None = None) -> str | None:
        """Give `card` with the edits made on the Hub, and a usage snippet that names this repository."""
        merged = merge_cards(card, self.read(CARD_FILE), loaded)
        return merged and with_source(merged, self.id)

    def commit(
        self,
        files: dict[str, Path | bytes],
        message: str,
        description: str | None = None,
        delete: Iterable[str] = (),
        create_pr: bool = False,
    ) -> CommitInfo:
        """Upload exactly these files. If someone else has committed since the repository was opened, refuse."""
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        deletions = [CommitOperationDelete(name) for name in delete if name in self.files and name not in files]
        with _clear_errors(self.id):
            return self.api.create_commit(
                self.id,
                [*additions, *deletions],
                commit_message=message,
                commit_description=description,
                repo_type=self.repo_type,
                revision=self.revision,
                create_pr=create_pr,
                parent_commit=self.info.sha,
            )


@contextmanager
def _clear_errors(repo_id: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's HTTP library and its storage back ends share no narrower class.
        raise IcdError(" ".join(_explain(error, repo_id).split())) from error


def _explain(error: BaseException, repo_id: str) -> str:
    if isinstance(error, HFValidationError):
        return f"{repo_id!r} is not a name for a repository: write it as owner/name, in letters, digits, - _ and ."
    if isinstance(error, OfflineModeIsEnabled):
        return f"Can't push to {repo_id} in offline mode: unset HF_HUB_OFFLINE."
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        reason = _REFUSALS.get(status, "it failed: push again later" if status >= 500 else "see its message")
        said = f' It said: "{error.server_message[:300]}"' if error.server_message else ""
        return f"The Hub refused the push to {repo_id} (HTTP {status}); {reason}.{said}"
    if str(error).startswith("Invalid metadata"):
        return f"The Hub refused the card for {repo_id}: correct it and push again. {error}"
    if isinstance(error.__cause__, HfHubHTTPError):
        return _explain(error.__cause__, repo_id)
    cause = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(".")
    return f"The push to {repo_id} did not finish ({cause}): check your connection, and push again."
