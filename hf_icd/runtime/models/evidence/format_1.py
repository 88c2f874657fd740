"""Evidence coders of checkpoint format 1, which stored no language and no settings.

`format_1.json` holds those that they were trained with, so it must never change.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.evidence.kinship import Kinship

RELEASED_SETTINGS = Path(__file__).with_name("format_1.json")
_TRAIT_COLUMNS = ("procedure", "final", "unspecified", "other", "family_history", "padded", "length", "side")


def upgrade_format_1(
    config: Any, words: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, Any], dict[str, np.ndarray]]:
    """Give the settings, words and arrays of format 2."""
    traits = dict(zip(_TRAIT_COLUMNS, np.ascontiguousarray(arrays["traits"].T), strict=True))
    # A label was a procedure, or else of the model's one other system.
    systems = ["other" if "other" in config.code_systems else "icd10cm", "icd10pcs"]
    renamed = {"label_systems": traits.pop("procedure"), "term_origins": arrays["term_sources"]}
    renamed |= {f"trait_{name}": column for name, column in traits.items()}
    renamed |= {
        f"kinship_{name}": rows for name, rows in vars(_kinship(words["labels"], renamed["label_systems"])).items()
    }
    return _settings(config.language), words | {"systems": systems}, arrays | renamed


def _kinship(labels: list[str], is_procedure: np.ndarray) -> Kinship:
    """Relate the codes as format 1 did at every load, whatever the code systems say today."""
    flags = is_procedure.tolist()

    def starts(of_diagnosis: int, of_procedure: int, mark: str = "+") -> list[str]:
        return [x[:of_procedure] + mark if flag else x[:of_diagnosis] for x, flag in zip(labels, flags, strict=True)]

    ending = [x[0] + x[4:] if flag else x[3:] for x, flag in zip(labels, flags, strict=True)]
    relatives = {"subcategory": starts(5, 4), "category": starts(3, 3), "branch": starts(1, 2)}
    return Kinship.of(labels, starts(5, 4, mark=""), ending=ending, **relatives)


def _settings(code: str | None) -> dict[str, Any]:
    if not RELEASED_SETTINGS.exists():  # Remote code has only its modules.
        raise IcdError("This model is of checkpoint format 1: load it with its own code, or install hf_icd.")
    released = json.loads(RELEASED_SETTINGS.read_bytes())
    bare = released["other_languages"] | {"stemmer": code if code in released["stemmers"].split() else ""}
    language = released["languages"].get(code, bare) | {"code": code or ""}
    return {"analyser_version": released["analyser_version"], "matcher": released["matcher"], "language": language}
