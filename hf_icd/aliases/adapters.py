"""Released helpers that have changed or gone since: each takes what it took, and calls its successor."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from transformers.utils import CONFIG_NAME

from hf_icd.builtin import links, terms, word_lists
from hf_icd.evaluation import predictions
from hf_icd.export.inputs import check_apart
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.hub.manifest import read_text, record_files, recorded_files
from hf_icd.runtime.hub.staging import replacing_model
from hf_icd.runtime.models.evidence import ranker, targets
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.lexicon import Origin
from hf_icd.runtime.models.evidence.matcher import Matcher
from hf_icd.runtime.models.evidence.objections import objections_to
from hf_icd.runtime.models.evidence.settings import MatcherSettings
from hf_icd.runtime.models.evidence.spans import spans_of
from hf_icd.runtime.terminology import systems as known
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.text import status
from hf_icd.runtime.text.analyser import Analyser
from hf_icd.runtime.text.cues import CueFinder, Sentence
from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.packs import LANGUAGES, language_of
from hf_icd.runtime.text.passage import Passage
from hf_icd.runtime.text.tokens import Token

SYSTEMS = (known.ICD10CM, known.ICD10PCS, known.OTHER)
SYSTEM_URIS = {name: system.fhir_uri for name, system in known.SYSTEMS.items() if system.fhir_uri}
ENGLISH, SPANISH = LANGUAGES["en"], LANGUAGES["es"]
GROUPS, PLACES = len(ranker.GROUPS), len(ranker.PLACES)


@cache
def _analyser(language: str | None) -> Analyser:
    return Analyser(language_of(language))


def to_label(code: str, system: str) -> str:
    return known.SYSTEMS[system].spell(code)


def system_of(label: str, systems: Sequence[str]) -> str:
    return known.system_of(label, systems).name


def chapter_of(label: str, system: str) -> tuple[str, str] | None:
    chapter = known.SYSTEMS[system].chapter(label)
    return chapter and (f"{known.SYSTEMS[system].is_procedure:d}{chapter.key}", chapter.title)


def check_selection(top_k: Any, threshold: Any) -> None:
    Selection(top_k, threshold)


def predict_notes(model: Any, notes: Iterable[Any], *options: Any, **named: Any) -> list[predictions.Prediction]:
    return predictions.predict_notes(model, ({"text": "", "note": note} for note in notes), *options, **named)


def stems_of(name: str, language: str | None) -> tuple[str, ...]:
    return _analyser(language).tokeniser.stems(name)


def sentences_of(text: str, language: str | None) -> list[list[Token]]:
    return _analyser(language).tokeniser.sentences(text)


def find_cues(sentence: list[Token], language: str | None) -> list[str]:
    return CueFinder(language_of(language)).mark(sentence).kinds


def scopes_of(
    text: str, sentences: Sequence[tuple[list[Token], list[str]]], lists: Language
) -> Iterator[status.Scopes]:
    return status.scopes_of(text, [Sentence(tokens, kinds, lists) for tokens, kinds in sentences])


def plain_words(word: str, language: str | None) -> str:
    return _analyser(language).roots.plain_words(word)


def read_passage(text: str, language: str | None) -> Passage:
    return _analyser(language).passage(text)


def read(text: str, language: str | None, matcher: Matcher) -> Iterator[MatchedPassage]:
    return filter(len, map(matcher.match, _analyser(language).analyse(text)))


def targets_of(reading: MatchedPassage, record: Any) -> np.ndarray:
    return targets.targets_of(reading, record, spans_of(reading), objections_to(reading))


def closeness(distance: np.ndarray) -> np.ndarray:
    return MatcherSettings().closeness(distance)


def term_stems(name: str, language: str | None) -> tuple[str, ...]:
    return terms.term_stems(name, _analyser(language).tokeniser)


def catalog_terms(catalog: Catalog, system: str, language: str | None, *more: Any, **named: Any) -> Iterator[Any]:
    found = terms.catalog_terms(catalog, system, _analyser(language).tokeniser, *more, **named)
    return ((term, Origin(origin)) for term, origin in found)


def default_codes(catalog: Catalog, system: str, language: str | None) -> terms.DefaultCodes:
    return terms.DefaultCodes(catalog, system, _analyser(language).tokeniser)


def listed_links(lexicon: Any, synonyms: Mapping[str, str], language: str | None) -> Any:
    return links.listed_links(lexicon, synonyms, _analyser(language).tokeniser)


def abbreviated(terms: Mapping[Any, int], language: str | None) -> dict[Any, int]:
    return word_lists.abbreviated(terms, _analyser(language).tokeniser)


def move_into(staging: Path, folder: Path) -> None:
    with replacing_model(folder) as own:
        for path in list(staging.iterdir()):
            shutil.move(path, own)
        if not recorded_files(read_text(own / CONFIG_NAME)):  # Listing them again would count the card among them.
            record_files(own)


def check_not_an_input(output: str | os.PathLike | None, inputs: Iterable[Any]) -> None:
    check_apart([] if output is None else [output], list(inputs))
