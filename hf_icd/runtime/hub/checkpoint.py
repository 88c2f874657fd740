"""Reaching a checkpoint's files, in a folder or on the Hub. A missing or damaged one is named."""

from functools import cache
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME, cached_file

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Fetch
from hf_icd.runtime.hub.manifest import NOT_DATA, file_digests, has_digest, read_text, recorded_files
from hf_icd.runtime.hub.staging import STAGING, finish_save

HUB_ARGUMENTS = ("cache_dir", "force_download", "proxies", "token", "revision", "local_files_only", "subfolder")


def fetcher(name: Any, kwargs: dict[str, Any]) -> Fetch:
    """Give access to the files of a folder or Hub id, given `from_pretrained`'s arguments."""
    hub = {key: kwargs[key] for key in HUB_ARGUMENTS if kwargs.get(key) is not None}

    @cache
    def find(filename: str) -> Path | None:
        path = name and cached_file(name, filename, _raise_exceptions_for_missing_entries=False, **hub)
        return Path(path) if path else None

    def fetch(filename: str) -> Path | None:
        path = find(filename)
        if path is None and filename in recorded_files(read_text(find(CONFIG_NAME))):
            raise IcdError(f"The model {name} is incomplete ({filename} is missing): copy or download it again.")
        return path

    return fetch


def open_checkpoint(name: Any, kwargs: dict[str, Any]) -> tuple[dict[str, Any], Fetch]:
    """Finish any save that was cut short, and give `from_pretrained`'s arguments and the files.

    Where it can't be finished, as in a folder that may only be read, both lead to the staged model.
    """
    subfolder, outside = kwargs.get("subfolder") or "", fetcher(name, kwargs)
    if name is None or not Path(name).is_dir() or finish_save(Path(name, subfolder)):
        return kwargs, outside
    config = kwargs.get("config") or str(Path(name, subfolder, CONFIG_NAME).resolve())
    staged = kwargs | {"config": config, "subfolder": str(Path(subfolder, STAGING))}
    inside = fetcher(name, staged)
    # The card and the like are staged only if they changed. Any other file outside is of the old model.
    return staged, lambda filename: inside(filename) or (outside(filename) if filename.endswith(NOT_DATA) else None)


def check_digests(name: Any, fetch: Fetch) -> None:
    """Refuse a model if any of its data files is not as it was saved."""
    config = read_text(fetch(CONFIG_NAME)) or ""
    if config.startswith("\ufeff") or ("\0" in config[:4] and config[:4].strip("\0")):  # The second is UTF-16.
        raise IcdError(f"The model {name} can't be read: save its {CONFIG_NAME} as UTF-8 without a byte-order mark.")
    for filename, digest in file_digests(config).items():
        if isinstance(digest, str) and (path := fetch(filename)) and not has_digest(path, digest):
            fix = "copy or train it again" if Path(name).is_dir() else f"delete {path.resolve()} to download it again"
            raise IcdError(
                f"The model {name} is damaged ({filename} is not as it was saved): {fix}. "
                f"If you changed that file yourself, set its digest in {CONFIG_NAME} to null."
            )
