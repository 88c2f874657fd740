"""The one path from a note to its codes. The pipeline, bulk coding, evaluation and the trainer all take it.

    text → analyse → match → featurise → rank → guidelines → select
           └──────── prepare ────────┘   rank   └───── decide ─────┘

A model of a fixed label set prepares a note by tokenizing it.
"""

from collections.abc import Sequence, Sized
from importlib import import_module
from typing import Any, NotRequired, TypedDict

from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.interface import MENTIONS, SETTINGS, NoteScores, check_note
from hf_icd.runtime.core.selection import SelectedCodes, Selection, select_codes
from hf_icd.runtime.guidelines.book import unpack_book
from hf_icd.runtime.guidelines.stage import Approach, apply_guidelines
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.editions import TODAY, EditionLike, choose_year
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS

_INSTALLED = "hf_icd.builtin.guidelines"  # Remote code may run where it is missing, so it is imported by name.


class PreparedNote(TypedDict):
    text: str
    note: Sized
    approach: NotRequired[Approach]


class RankedNote(TypedDict):
    text: str
    note: NoteScores
    approach: NotRequired[Approach]


def approach_of(model: Any, setting: str | None = None, edition: EditionLike | None = None) -> Approach:
    """Settle how to code, from the caller's arguments and the model's defaults.

    The remote code of earlier checkpoint formats lacks these attributes.
    """
    config, packed = model.config, getattr(model, "guidelines", None)
    setting = getattr(config, "setting", MENTIONS) if setting is None else setting
    edition = getattr(config, "edition", None) if edition is None else edition
    check_choice("setting", setting, SETTINGS)
    if setting == MENTIONS and edition is None:
        return Approach(book=unpack_book(packed)) if packed and config.language == "en" else Approach()
    if {ICD10CM, ICD10PCS}.isdisjoint(config.code_systems):
        raise IcdError(
            "The guidelines and the editions are those of ICD-10-CM and -PCS, which this model does not code."
        )
    book = unpack_book(packed or installed_guidelines(config.language))
    more = book.manual.years if book.procedures and ICD10CM not in config.code_systems else ()
    year = choose_year(TODAY if edition is None else edition, {*book.years, *more})
    if book.terms and (own := getattr(model, "own_terms", None)):
        book = own.book_with(book)
    return Approach(setting, book, year, getattr(config, "guideline_share", 0.0))


def is_builtin(model: Any) -> bool:
    """Tell a built-in coder from a trained model, which may also leave its claims to the guidelines."""
    return getattr(model.config, "guideline_share", 0) == 1 and not getattr(model.config, "training_run", None)


def installed_guidelines(language: str | None) -> bytes:
    """Give today's guidelines, for a model that has none of its own."""
    try:
        return import_module(_INSTALLED).packed_guidelines(language)
    except ModuleNotFoundError:
        raise IcdError("This model was saved without the guidelines: pip install hf_icd to use them.") from None


def prepare(model: Any, text: str, name: str = "The note", approach: Approach | None = None) -> PreparedNote:
    """Do all that needs no weights. `name` stands for the note in an error."""
    approach, text = approach or approach_of(model), check_note(text, name)
    note = model.require_processor().encode(text) if _is_asked(model, approach) else ()
    return {"text": text, "note": note, "approach": approach}


def _is_asked(model: Any, approach: Approach) -> bool:
    by_book = {ICD10CM: approach.makes_claim, ICD10PCS: approach.composes}
    return approach.share < 1 or not all(map(by_book.get, model.config.code_systems))


def rank(model: Any, notes: Sequence[PreparedNote], batch_size: int, ancestors: bool = False) -> list[RankedNote]:
    scored = model.score_notes([item["note"] for item in notes], batch_size, ancestors)
    return [
        {"text": item["text"], "note": scores, "approach": item.get("approach") or approach_of(model)}
        for item, scores in zip(notes, scored, strict=True)
    ]


def decide(model: Any, ranked: RankedNote, selection: Selection) -> SelectedCodes:
    systems, threshold = model.config.code_systems, model.config.threshold
    approach = ranked.get("approach") or approach_of(model)
    if approach.makes_claim and selection.needs_ancestors:
        raise IcdError('include_ancestors works on a model\'s own codes: use it with setting="mentions".')
    scores = ranked["note"]
    if getattr(model, "own_terms", None) and _is_asked(model, approach):
        scores = model.overrule(scores, ranked["text"])
    scores = apply_guidelines(scores, ranked["text"], approach, systems, threshold)
    return select_codes(scores, selection, systems, threshold)


def is_confident(config: Any, approach: Approach, score: float) -> bool:
    """The score was found for the model's own way of coding, a claim or mentions, and holds for no other."""
    is_as_measured = approach.makes_claim == (config.setting != MENTIONS)
    return is_as_measured and config.confident_from is not None and score >= config.confident_from


def catalog_for(model: Any, approach: Approach, label: str, system: str) -> Catalog:
    """Give the catalogue that describes a result: the edition's, unless only the model's knows the code."""
    book, year = approach.book, approach.year
    if book is None or year is None:
        return model.catalog
    if system == ICD10CM:
        tabular = book.tabular(year)
        return tabular.catalog if tabular.has(label) or label in book.differing else model.catalog
    is_new = approach.composes and not model.catalog.descriptions.get(system, {}).get(label)
    return (is_new and book.manual.catalog_of(label, year)) or model.catalog


def describe(model: Any, catalog: Catalog, label: str, system: str) -> str:
    """The editions are English, so a model of another language describes the codes that it knows."""
    own = model.catalog.descriptions.get(system, {}).get(label) if model.config.language != "en" else None
    return own or catalog.describe(label, system)
