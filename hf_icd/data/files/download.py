"""Verified downloads, cached."""

import hashlib
import logging
import math
import os
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from pathlib import Path
from time import sleep, time

import requests
from filelock import FileLock
from tqdm.auto import tqdm

from hf_icd.runtime.core.errors import IcdError

logger = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
_BACKOFF_SECONDS = (2, 4, 8, 16)  # Before each new try, where the server does not say how long to wait.
_LONGEST_WAIT_SECONDS = 120


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    sha256: str
    size: int


def cache_folder() -> Path:
    """Give the folder for downloads and other things that can be made again."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hf_icd"
    return Path(os.environ.get("HF_ICD_CACHE") or default).expanduser()


def fetch(download: Download) -> Path:
    """Give a file's path in the cache, downloading it first if needed. Only a verified file gets that path."""
    path = cache_folder() / download.name
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"):
        if path.is_file() and _sha256(path) == download.sha256:
            return path
        partial = path.with_suffix(".part")
        try:
            _stream(download, partial)
            if _sha256(partial) != download.sha256:
                raise _failure(download, "its checksum is not the published one")
            return partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _stream(download: Download, path: Path) -> None:
    try:
        with (
            _request(download) as response,
            tqdm(desc=download.name, total=download.size, unit="B", unit_scale=True, leave=False) as progress,
            path.open("wb") as file,
        ):
            if not response.ok:
                raise _failure(download, f"the server answered {response.status_code}")
            for chunk in response.iter_content(1 << 16):
                progress.update(file.write(chunk))
                if file.tell() > download.size:
                    raise _failure(download, "it is larger than the published file")
            if file.tell() < download.size:
                raise _failure(download, "it was cut short")
    except requests.exceptions.ChunkedEncodingError as error:
        raise _failure(download, "it was cut short") from error
    except requests.RequestException as error:
        raise _failure(download, "the server could not be reached") from error


def _request(download: Download) -> requests.Response:
    """Ask for a file, and again while the server is busy or failing. The last answer may be a refusal."""
    headers = {"User-Agent": f"hf_icd/{version('hf_icd')}"}  # Zenodo refuses the default name of `requests`.
    backoffs = iter(_BACKOFF_SECONDS)
    while True:
        response = requests.get(download.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        status, backoff = response.status_code, next(backoffs, None)
        if backoff is None or not (status == 429 or status >= 500):
            return response
        response.close()
        asked = _seconds_asked(response.headers.get("Retry-After", ""))
        wait = backoff if asked is None else asked
        if wait > _LONGEST_WAIT_SECONDS:
            raise _failure(download, f"the server answered {status}, and asked for a wait of {wait:,} seconds")
        logger.warning("The server of %s answered %d. Trying again in %d s.", download.name, status, wait)
        sleep(wait)


def _seconds_asked(retry_after: str) -> int | None:
    """Read a `Retry-After` header, which holds seconds or a date. Give None if it holds neither."""
    try:
        if retry_after.strip().isdecimal():
            return int(retry_after)
        date = parsedate_to_datetime(retry_after)
        return max(0, math.ceil(date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time()))
    except (ValueError, OverflowError):
        return None


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _failure(download: Download, cause: str) -> IcdError:
    return IcdError(
        f"Could not download {download.name} from {download.url}: {cause}. "
        "Try again, or put the file in a folder and name that in HF_ICD_DATA_DIR."
    )
