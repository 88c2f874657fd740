"""The list of a checkpoint's files in its config, with a digest of each data file."""

import hashlib
import json
import re
from pathlib import Path

from transformers.utils import CONFIG_NAME

from hf_icd.runtime.core.configuration import FILES_KEY

_PLAIN_NAME = re.compile(r"\w[\w.-]*")
NOT_DATA = (".py", ".md", ".txt")  # Code, the card and requirements, which users may edit.
# `tokenizer.save_pretrained` and the stock `Trainer` write these two again after the model is saved.
_TOKENIZER, _TOKENIZER_SETTINGS = "tokenizer.json", "tokenizer_config.json"


def record_files(folder: Path) -> None:
    """List in the config the files of a folder that holds nothing but a model."""
    config = json.loads((folder / CONFIG_NAME).read_bytes())
    # Release 0.1.0 rewrites this key when it saves. Digests under any other would outlast the weights that they name.
    config[FILES_KEY] = {path.name: _digest_of(path) for path in folder.iterdir()}
    (folder / CONFIG_NAME).write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")


def file_digests(config_text: str | None) -> dict[str, str | None]:
    """Give the files that a config lists, or none if it is not one of ours. Release 0.1.0 listed only names."""
    try:
        listed = json.loads(config_text or "{}")[FILES_KEY]
        digests = listed if isinstance(listed, dict) else dict.fromkeys(listed)
        return {name: digest for name, digest in digests.items() if _PLAIN_NAME.fullmatch(name)}
    except (ValueError, KeyError, TypeError):
        return {}


def recorded_files(config_text: str | None) -> set[str]:
    return set(file_digests(config_text))


def read_text(path: Path | None) -> str | None:
    return path.read_text(encoding="utf-8", errors="replace") if path and path.is_file() else None


def _digest_of(path: Path) -> str | None:
    """Give a data file's SHA-256. A tokenizer's is followed by that of its vocabulary alone."""
    if path.name == CONFIG_NAME or path.suffix in NOT_DATA or not path.is_file():
        return None
    return f"{_sha256(path)} {_of_vocabulary(path)}" if path.name == _TOKENIZER else _sha256(path)


def has_digest(path: Path, digest: str) -> bool:
    """Tell whether a file is as it was saved. A tokenizer that was saved again passes if it has the same words."""
    whole, _, vocabulary = digest.partition(" ")
    if _sha256(path) == whole:
        return True
    try:
        if path.name == _TOKENIZER_SETTINGS:
            return isinstance(json.loads(path.read_bytes()), dict)
        return path.name == _TOKENIZER and _of_vocabulary(path) == vocabulary
    except (ValueError, LookupError, TypeError):
        return False


def _sha256(path: Path) -> str:
    if path.suffix == ".json":  # Git may change the line ends of a text file.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _of_vocabulary(path: Path) -> str:
    vocabulary = json.loads(path.read_bytes())["model"]["vocab"]
    return hashlib.sha256(json.dumps(vocabulary, sort_keys=True).encode()).hexdigest()
