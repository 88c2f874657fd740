"""An evidence coder's files, beside its config and weights. docs/checkpoints.md describes the format."""

import gzip
import json
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save
from scipy import sparse

from hf_icd.runtime.core.configuration import FORMAT_VERSION, check_format
from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.interface import Fetch
from hf_icd.runtime.models.evidence.advice import Adviser
from hf_icd.runtime.models.evidence.counts import Counts
from hf_icd.runtime.models.evidence.format_1 import upgrade_format_1
from hf_icd.runtime.models.evidence.kinship import Kinship
from hf_icd.runtime.models.evidence.lexicon import CODE_TRAITS, Lexicon
from hf_icd.runtime.models.evidence.memory import Memory
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.terminology.systems import SYSTEMS
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.language import Language

SETTINGS_FILE = "evidence_settings.json"
WORDS_FILE = "evidence_words.json.gz"
ARRAYS_FILE = "evidence_arrays.safetensors"
ADVISER_FILE = "evidence_guidelines.json.gz"
_KINSHIP = ("subcategory", "category", "branch", "ending", "kin")
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zlib.error, SafetensorError)


class Knowledge(NamedTuple):
    """All that decides an evidence coder's scores, beside its config and weights."""

    analyser: Analyser
    settings: MatcherSettings
    lexicon: Lexicon
    memory: Memory
    adviser: Adviser | None = None


def write_knowledge(knowledge: Knowledge, folder: Path) -> None:
    analyser, settings, lexicon, memory, adviser = knowledge
    stored = {
        "analyser_version": analyser.version,
        "matcher": asdict(settings),
        "language": analyser.language.to_dict(),
        "usage": analyser.reader and analyser.reader.usage.to_dict(),
        "has_adviser": adviser is not None,
    }
    words = {
        "format_version": FORMAT_VERSION,
        "words": lexicon.words,
        "labels": lexicon.labels,
        "systems": lexicon.systems,
    }
    arrays = {
        "weights": lexicon.weights,
        "term_words": lexicon.term_words,
        "term_labels": lexicon.term_labels,
        "term_origins": lexicon.term_origins,
        "label_systems": lexicon.label_systems,
        "descriptions": lexicon.descriptions,
        **{f"trait_{name}": lexicon.traits[name] for name in CODE_TRAITS},
        **{f"kinship_{name}": getattr(lexicon.kinship, name) for name in _KINSHIP},
        "support": memory.support,
        "frequency": memory.frequency,
        "link_likeness": memory.links.data,
        "link_words": memory.links.indices,
        "link_rows": memory.links.indptr,
        "count_keys": memory.counts.keys,
        "count_tallies": memory.counts.tallies,
    }
    if adviser is not None:
        (folder / ADVISER_FILE).write_bytes(adviser.packed)
    (folder / SETTINGS_FILE).write_bytes(f"{json.dumps(stored, indent=1, ensure_ascii=False)}\n".encode())
    (folder / WORDS_FILE).write_bytes(gzip.compress(json.dumps(words).encode(), compresslevel=5, mtime=0))
    (folder / ARRAYS_FILE).write_bytes(save({name: np.ascontiguousarray(array) for name, array in arrays.items()}))


def read_knowledge(config: Any, fetch: Fetch) -> Knowledge | None:
    """Read the files of any released format, or give None for a model that was saved without them."""
    words_file, arrays_file, settings_file = map(fetch, (WORDS_FILE, ARRAYS_FILE, SETTINGS_FILE))
    if words_file is None and arrays_file is None:
        return None
    try:
        words = json.loads(gzip.decompress(_required(words_file, WORDS_FILE).read_bytes()))
        arrays = load_file(_required(arrays_file, ARRAYS_FILE))
        version = words.get("format_version", 1)  # Not the config's: a caller may pass a config of their own.
        check_format(version)
        if version == 1:
            stored, words, arrays = upgrade_format_1(config, words, arrays)
        else:
            stored = json.loads(_required(settings_file, SETTINGS_FILE).read_bytes())
        if version < 3:  # These had no clinical reader and no counts of reports.
            stored, arrays = stored | {"usage": None}, arrays | {"trait_reports": np.zeros_like(arrays["trait_side"])}
        knowledge = _assemble(stored, words, arrays)
        if version < 4 or not stored["has_adviser"]:
            return knowledge
        packed = _required(fetch(ADVISER_FILE), ADVISER_FILE).read_bytes()
        return knowledge._replace(adviser=Adviser(packed, words["systems"]))
    except IcdError:
        raise
    except _DAMAGE:
        raise IcdError(
            f"This model's {SETTINGS_FILE}, {WORDS_FILE} or {ARRAYS_FILE} is damaged: copy it again."
        ) from None


def _required(path: Path | None, name: str) -> Path:
    if path is None:
        raise IcdError(f"This model lacks {name}: copy all of its files.")
    return path


def _assemble(stored: dict[str, Any], words: dict[str, Any], arrays: dict[str, np.ndarray]) -> Knowledge:
    for system in words["systems"]:
        check_choice("code system", system, SYSTEMS)
    lexicon = Lexicon(
        words=words["words"],
        labels=words["labels"],
        systems=words["systems"],
        weights=arrays["weights"],
        term_words=arrays["term_words"],
        term_labels=arrays["term_labels"],
        term_origins=arrays["term_origins"],
        label_systems=arrays["label_systems"],
        descriptions=arrays["descriptions"],
        traits={name: arrays[f"trait_{name}"] for name in CODE_TRAITS},
        kinship=Kinship(**{name: arrays[f"kinship_{name}"] for name in _KINSHIP}),
    )
    links = arrays["link_likeness"], arrays["link_words"], arrays["link_rows"]
    memory = Memory(
        support=arrays["support"],
        frequency=arrays["frequency"],
        links=sparse.csr_matrix(links, shape=(len(lexicon.words), len(lexicon.words))),
        counts=Counts(keys=arrays["count_keys"], tallies=arrays["count_tallies"]),
    )
    usage = stored["usage"] and Usage.from_dict(stored["usage"])
    analyser = Analyser(Language.from_dict(stored["language"]), stored["analyser_version"], usage)
    return Knowledge(analyser, MatcherSettings.from_dict(stored["matcher"]), lexicon, memory)
