"""A `Corpus` from a user's own notes: the split, the catalogue, and a summary to read before training."""

import logging
import random
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from hf_icd.data.catalogs.code_lists import read_catalog
from hf_icd.data.catalogs.shipped import builtin_catalog
from hf_icd.data.corpora.corpus import HELD_OUT, HELD_OUT_SHARE, Corpus
from hf_icd.data.files.hub_rows import has_splits
from hf_icd.data.notes.coded import CodedNotes, Paths, as_paths, read_evaluation_notes
from hf_icd.data.notes.language import language_code
from hf_icd.data.notes.note import Note, text_key
from hf_icd.data.notes.scanning import open_inputs
from hf_icd.runtime.core.errors import IcdError, IcdWarning
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10, ICD10CM, has_free_labels, system_of
from hf_icd.runtime.text.other_language import warn_of_language
from hf_icd.runtime.text.packs import language_of

logger = logging.getLogger(__name__)

_WHO_FLAG = ", and for a WHO or national one with --code-system icd10"
RARE = 5  # A code with fewer training notes than this is rare.


def own_corpus(
    data: Any,
    reader: CodedNotes,
    *,
    eval_data: Any = None,
    splits: Sequence[str] = ("train",),
    language: str | None = None,
    catalog: Paths = None,
    base: tuple[str | None, Catalog] | None = None,
    seed: int = 0,
) -> Corpus:
    """Read and split the notes, and log a summary.

    `splits` applies to a dataset that has splits. `base` is the language and catalogue of a model to fine-tune, which
    take the place of the defaults.
    """
    language = None if language is None else language_code(language)
    systems, inputs = tuple(reader.reading.systems), open_inputs(data)
    if list(splits) != ["train"] and not any(map(has_splits, inputs)):
        raise IcdError("--train-splits needs a dataset that has splits: leave it out.")
    train = reader.read(inputs, splits)
    if eval_data is None and "validation" not in splits and all(has_splits(i) and "validation" in i for i in inputs):
        eval_data = inputs
    if eval_data is None:
        train, held_out = split_notes(train, seed)
    else:
        held_out = read_evaluation_notes(eval_data, reader)
    spoken = language or (base and base[0]) or "en"
    chosen, origin = _choose_catalog(catalog, spoken, systems, base)
    corpus = Corpus(
        name="a private corpus",  # It reaches the model card, so it is never a path.
        language=spoken,
        systems=systems,
        catalog=chosen,
        train=[note.record() for note in train],
        held_out=[note.record() for note in held_out],
        held_out_name=HELD_OUT if eval_data is None else "evaluation",
    )
    _summarise(train, held_out, reader, f"held out with seed {seed}" if eval_data is None else "to evaluate on")
    logger.info("Language: %s. Catalogue: %s.", language or f"{spoken} (the default; see --language)", origin)
    reader.finish()
    warn_of_language((note.text for note in train), corpus.language, "set --language, and give a --catalog in it")
    if not language_of(spoken).cue("negation"):
        message = f'There are no negation cues for the language {spoken!r}, so a model may code "no fever" as fever.'
        warnings.warn(message, IcdWarning, stacklevel=2)
    warn_of_unknown_codes([*train, *held_out], chosen, systems)
    return corpus


def split_notes(notes: Sequence[Note], seed: int) -> tuple[list[Note], list[Note]]:
    """Hold out a seeded tenth. A patient's notes stay together, and so do copies of a text that has no patient."""
    keys = [note.patient or text_key(note.text) for note in notes]
    sizes = Counter(keys)
    if len(sizes) < 2:
        unit = "patients" if notes[0].patient else "different notes"
        raise IcdError(f"Training needs at least two {unit}, since some are held out: add more, or give --eval-data.")
    wanted = max(round(HELD_OUT_SHARE * len(notes)), 1)
    order = random.Random(seed).sample(list(sizes), len(sizes))
    held = set()
    for key in order:
        if sizes[key] <= wanted:
            held.add(key)
            wanted -= sizes[key]
    held = held or {min(order, key=sizes.__getitem__)}
    pairs = list(zip(notes, keys, strict=True))
    return [note for note, key in pairs if key not in held], [note for note, key in pairs if key in held]


def warn_of_unknown_codes(notes: Iterable[Note], catalog: Catalog, systems: Sequence[str]) -> None:
    unknown = sorted(
        code
        for code in {code for note in notes for code in note.codes}
        if (known := catalog.descriptions.get(system := system_of(code, systems).name))
        and code not in known
        and not catalog.descendants(code, system)
    )
    if unknown:
        warnings.warn(
            f"Codes that are not in {catalog.edition or 'the catalogue'} are kept as they are ({len(unknown):,}: "
            f"{', '.join(unknown[:5])}{', …' * (len(unknown) > 5)}). To use your edition, train with --catalog"
            f"{_WHO_FLAG * (ICD10CM in systems)}.",
            IcdWarning,
            stacklevel=2,
        )


def _choose_catalog(
    paths: Paths, language: str, systems: Sequence[str], base: tuple[str | None, Catalog] | None
) -> tuple[Catalog, str]:
    """Give the catalogue, and words for where it came from."""
    if base is not None and base[1].descriptions.keys() >= set(systems):
        (default_language, default), origin = base, f"the base model's, {base[1].edition or 'unnamed'}"
    elif ICD10 in systems:
        default_language, default = "en", Catalog() if paths else builtin_catalog(systems)
        origin = "none, so codes have no descriptions and none is known to be billable (see --catalog)"
    elif not has_free_labels(systems):
        default_language, default = "en", builtin_catalog(systems)
        origin = f"the built-in English {default.edition} (the default; see --catalog)"
    else:
        default_language, default, origin = language, Catalog(), "none, so codes have no descriptions (see --catalog)"
    if not paths:
        return default, origin
    catalog = read_catalog(as_paths(paths), language, systems, default, default_language)
    return catalog, catalog.edition or "your own"


def _summarise(train: list[Note], held_out: list[Note], reader: CodedNotes, purpose: str) -> None:
    counts = Counter(code for note in train for code in note.codes)
    unseen = {code for note in held_out for code in note.codes} - counts.keys()
    texts = {text_key(text) for note in train for text in _texts(note)}
    shared = sum(any(text_key(text) in texts for text in _texts(note)) for note in held_out)
    patients = {note.patient for note in train} & {note.patient for note in held_out} - {None}
    unit = "Admissions" if any(note.parts for note in train) else "Notes"
    uncoded = sum(not note.codes for note in [*train, *held_out])
    rare = sum(count < RARE for count in counts.values())
    for line in (
        f"{unit}: {len(train):,} to train on, {len(held_out):,} {purpose}; {uncoded:,} without codes.",
        f"Codes: {len(counts):,}; {rare:,} rare (seen under {RARE} times); {len(unseen):,} more only in evaluation.",
        f"Repeated ids, merged: {reader.repeated:,}. {unit} in both training and evaluation: {shared:,}.",
    ):
        logger.info(line)
    for count, what in ((shared, unit), (len(patients), "Patients")):
        if count:
            message = f"{what} in both training and evaluation ({count:,}) flatter the results: keep them on one side."
            warnings.warn(message, IcdWarning, stacklevel=2)


def _texts(note: Note) -> list[str]:
    return [note.text[part.start : part.end] for part in note.parts] or [note.text]
