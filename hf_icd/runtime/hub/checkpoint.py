"""A checkpoint's files. Its config lists them, so a missing one is noticed and an earlier model's are cleared away."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from transformers.utils import CONFIG_NAME, cached_file

from hf_icd.runtime.core.configuration import FILES_KEY
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Fetch

_HUB_ARGUMENTS = ("cache_dir", "force_download", "proxies", "token", "revision", "local_files_only", "subfolder")
_PLAIN_NAME = re.compile(r"\w[\w.-]*")


def record_files(folder: Path) -> None:
    """List in the config the files of a folder that holds nothing but a model."""
    config = json.loads((folder / CONFIG_NAME).read_bytes())
    config[FILES_KEY] = sorted(path.name for path in folder.iterdir())
    (folder / CONFIG_NAME).write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def recorded_files(config_text: str | None) -> set[str]:
    """Give the files that a config lists, or none if it is not one of ours."""
    try:
        return {name for name in json.loads(config_text or "{}")[FILES_KEY] if _PLAIN_NAME.fullmatch(name)}
    except (ValueError, KeyError, TypeError):
        return set()


def read_text(path: Path | None) -> str | None:
    return path.read_text(encoding="utf-8", errors="replace") if path and path.is_file() else None


def move_into(staging: Path, folder: Path) -> None:
    """Put a saved model in the place of the one in `folder`, and leave other files there alone."""
    new = sorted(staging.iterdir(), key=lambda path: path.name == CONFIG_NAME)
    outdated = recorded_files(read_text(folder / CONFIG_NAME)) - {path.name for path in new}
    for path in new:
        with suppress(OSError):  # safetensors lets only the owner read its files. Some file systems have no modes.
            shutil.copymode(staging / CONFIG_NAME, path)
        path.replace(folder / path.name)
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def fetcher(name: Any, kwargs: dict[str, Any]) -> Fetch:
    """Give access to the files of a folder or Hub id, given `from_pretrained`'s arguments."""
    hub = {key: kwargs[key] for key in _HUB_ARGUMENTS if kwargs.get(key) is not None}

    def find(filename: str) -> Path | None:
        path = name and cached_file(name, filename, _raise_exceptions_for_missing_entries=False, **hub)
        return Path(path) if path else None

    def fetch(filename: str) -> Path | None:
        path = find(filename)
        if path is None and filename in recorded_files(read_text(find(CONFIG_NAME))):
            raise IcdError(f"The model {name} is incomplete ({filename} is missing): copy or download it again.")
        return path

    return fetch
