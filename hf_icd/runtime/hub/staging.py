"""Replacing the model in a folder, so that a kill at any point leaves the old one or the new.

The new model is written whole in a hidden folder. The moment at which its config replaces the old one decides: until
then the old data is untouched, and from then on the hidden folder holds all that the next save or load needs to finish.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from transformers.utils import CONFIG_NAME

from hf_icd.runtime.hub.manifest import file_digests, read_text, recorded_files
from hf_icd.runtime.hub.scratch import claimed, remove, sweep, sweep_scratch

STAGING = ".hf-icd-saving"
TRAINING_PREFIX = ".training-"
_OLD_CONFIG = ".old-config"  # Written last, so it also says that the staged model is whole.
_NEXT = ".next"
_LEFTOVERS = r"\.training-[0-9a-f]{12}|\.saving-[a-z0-9_]{8}"  # Release 0.1.0 staged its saves under the second.


@contextmanager
def replacing_model(folder: Path) -> Iterator[Path]:
    """Give an empty folder. If the block ends well, the model in it replaces that in `folder`. Other files stay."""
    staging = folder / STAGING
    folder.mkdir(parents=True, exist_ok=True)
    with claimed(staging, wait=True):
        _settle(folder)
        try:
            staging.mkdir()
            yield staging
            _commit(staging, folder)
        finally:
            _settle(folder)
    sweep(folder, _LEFTOVERS)
    sweep_scratch(folder)


def finish_save(folder: Path) -> bool:
    """Finish a save that was cut short after its config. Give False if its model must be read from `STAGING`."""
    if _is_committed(folder):
        with suppress(OSError), claimed(folder / STAGING, wait=True) as is_alone:
            if is_alone:
                _settle(folder)
        return not _is_committed(folder)
    return True


def _commit(staging: Path, folder: Path) -> None:
    """Bring the staged files to the disk, and put the code and then the config in place."""
    for path in staging.iterdir():
        with suppress(OSError):  # safetensors lets only the owner read its files. Some file systems have no modes.
            shutil.copymode(staging / CONFIG_NAME, path)
        if path.suffix != ".py" and path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    (staging / _OLD_CONFIG).write_text(read_text(folder / CONFIG_NAME) or "", encoding="utf-8")
    # `transformers` imports the code that a config names before any of ours runs. Modules of a new name go first.
    for path in sorted(staging.glob("*.py"), key=lambda path: (folder / path.name).exists()):
        _place(path, folder)
    _place(staging / CONFIG_NAME, folder)


def _is_committed(folder: Path) -> bool:
    """Tell whether the folder's config is already that of a whole staged model."""
    staging = folder / STAGING
    try:
        if not (staging / _OLD_CONFIG).exists():
            return False
        staged = file_digests(read_text(staging / CONFIG_NAME))
    except (FileNotFoundError, PermissionError):  # A live save has just ended, or the folder is another user's.
        return False
    return bool(staged) and staged == file_digests(read_text(folder / CONFIG_NAME))


def _settle(folder: Path) -> None:
    """Put a committed model's files in place, and remove the hidden folder. This can be cut short and run again."""
    staging = folder / STAGING
    if _is_committed(folder):
        new = {path.name for path in staging.iterdir()} - {_OLD_CONFIG, _NEXT}
        for name in sorted(new - {CONFIG_NAME}):
            if not name.endswith(".py"):
                _place(staging / name, folder)
        for name in recorded_files(read_text(staging / _OLD_CONFIG)) - new:
            if (folder / name).is_dir():  # Of a user's subclass.
                remove(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
    (staging / _OLD_CONFIG).unlink(missing_ok=True)
    remove(staging)


def _place(path: Path, folder: Path) -> None:
    """Give a staged file its name in the folder, and keep it in the staging folder too."""
    if path.is_dir():  # Of a user's subclass.
        shutil.copytree(path, folder / path.name, dirs_exist_ok=True)
        return
    twin = path.with_name(_NEXT)
    twin.unlink(missing_ok=True)
    try:
        os.link(path, twin)
    except OSError:  # The file system has no hard links.
        shutil.copy(path, twin)
    twin.replace(folder / path.name)
