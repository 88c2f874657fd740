"""What is built from the installed terminology is kept in the cache, under a name for all that it was built from."""

import hashlib
import json
import logging
import shutil
import unicodedata
from collections.abc import Callable, Iterable
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from hf_icd.data.catalogs.shipped import builtin_catalog_file
from hf_icd.data.files.download import cache_folder
from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.text.packs import language_of

logger = logging.getLogger(__name__)

PACKAGE = Path(__file__).parents[1]
_BUILT_FROM = ("runtime", "data", "builtin")  # This folder, and all that it may import to build a coder.
_KEPT_BUILDS = 2  # Two environments can share a cache without rebuilding in turn.
Built = TypeVar("Built")


def cached(
    kind: str,
    key: str,
    load: Callable[[Path], Built],
    build: Callable[[], Built],
    save: Callable[[Built, Path], object],
) -> Built:
    """Load from a folder of the cache, building first if `load` raises an `IcdError`. It needs no network."""
    folder = cache_folder() / kind / key
    try:
        with collector_paused():
            return load(folder)
    except IcdError:  # Not built yet, or damaged.
        pass
    return _built_once(folder, load, build, save)


@collector_paused(is_loading=True)
def _built_once(
    folder: Path, load: Callable[[Path], Built], build: Callable[[], Built], save: Callable[[Built, Path], object]
) -> Built:
    built = None
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / "lock"):
            try:
                return load(folder)  # Another process may have built it meanwhile.
            except IcdError:
                built = build()
            save(built, folder)
            builds = sorted(folder.parent.glob("*/"), key=lambda path: path.stat().st_mtime, reverse=True)
            for old in [path for path in builds if path != folder][_KEPT_BUILDS - 1 :]:
                shutil.rmtree(old, ignore_errors=True)
    except OSError as error:
        logger.warning("Can't cache the built-in coder (%s): set HF_ICD_CACHE to a writable folder.", error.strerror)
    return build() if built is None else built


def fingerprint(more: Iterable[bytes] = ()) -> str:
    """Name a build after the catalogue, our code and data, the text libraries, and `more`."""
    libraries = [unicodedata.unidata_version, *map(version, ("PyStemmer", "regex"))]
    own = (path for folder in _BUILT_FROM for path in (PACKAGE / folder).rglob("*.*") if path.suffix != ".pyc")
    settings = json.dumps([libraries, language_of("en").to_dict()]).encode()
    return digest_of([builtin_catalog_file(), *sorted(own)], [settings, *more])[:16]


def digest_of(files: Iterable[Path], more: Iterable[bytes] = ()) -> str:
    digest = hashlib.sha256()
    for content in chain((path.name.encode() + path.read_bytes() for path in files), more):
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()
