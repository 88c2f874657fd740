"""Which code systems a training run is in, where `--code-system` doesn't say."""

import logging
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

from hf_icd.data.catalogs.claml import is_claml
from hf_icd.data.catalogs.code_lists import files_in, read_file
from hf_icd.data.notes.coded import Paths, as_paths, choose_systems
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.terminology.systems import ICD10, ICD10CM, code_set_of, systems_in

logger = logging.getLogger(__name__)

# Categories of the WHO's ICD-10 that ICD-10-CM doesn't have.
WHO_ONLY = ("A16", "B21", "B22", "B23", "B24", "E12", "E14", "F00", "G41", "I64", "I84", "J46", "R02", "Y40")


def implied_systems(task: str | None, catalog: Paths, base: Sequence[str] | None) -> tuple[str, ...]:
    """Follow a base model's systems, or else a catalogue that is the WHO's or a nation's. The default is the US's."""
    systems = choose_systems(task, None)
    if base:
        systems = tuple(base) if task is None else systems_in(code_set_of(base), task) or systems
    if systems == (ICD10CM,) and _is_who_edition(catalog):
        logger.info("--catalog is a WHO or national edition, so the codes are ICD-10 and not ICD-10-CM.")
        return (ICD10,)
    return systems


def _is_who_edition(catalog: Paths) -> bool:
    for path in as_paths(catalog):
        for name, content in files_in(Path(path)):
            if name.lower().endswith(".xml"):
                if is_claml(content):
                    return True
            elif any(label.startswith(WHO_ONLY) for label in _described(name, content)):
                return True
    return False


def _described(name: str, content: bytes) -> Iterable[str]:
    """The run reads the file again, and speaks of its faults then."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return read_file(name, content, None, (ICD10,))[0].descriptions.get(ICD10, ())
    except IcdError:
        return ()
