"""Verified downloads, cached."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import requests
from filelock import FileLock
from tqdm.auto import tqdm

from hf_icd.runtime.core.errors import IcdError

_TIMEOUT_SECONDS = 30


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
            requests.get(download.url, stream=True, timeout=_TIMEOUT_SECONDS) as response,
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


def _sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _failure(download: Download, cause: str) -> IcdError:
    return IcdError(
        f"Could not download {download.name} from {download.url}: {cause}. "
        "Try again, or put the file in a folder and name that in HF_ICD_DATA_DIR."
    )
