"""Editions of ICD-10-CM. Each is named by its fiscal year, which starts on 1 October of the year before."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date
from numbers import Integral

from hf_icd.runtime.core.errors import IcdError, IcdWarning, check_choice
from hf_icd.runtime.core.interface import SETTINGS
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM

TODAY = "today"
EditionLike = int | str | date  # A fiscal year, a date of service, or `TODAY`.
Changes = Mapping[str, str | None]  # Label → its new description, or None if the code is gone.
_FIRST_MONTH = 10


def fiscal_year(day: date) -> int:
    return day.year + (day.month >= _FIRST_MONTH)


def to_edition(value: object) -> int | date:
    """Take a fiscal year or a date, also as text: "2027", "FY2027", "2026-12-25"."""
    if isinstance(value, date):
        return value
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, str):
        text = value.strip().upper().removeprefix("FY").strip()
        try:
            return (
                date.today() if value == TODAY else int(text) if len(text) == len("2027") else date.fromisoformat(text)
            )
        except ValueError:
            pass
    raise IcdError(f"edition must be a fiscal year such as 2027, or a date such as 2026-12-25, not {value!r}.")


def check_coding(setting: object, edition: object) -> None:
    """Refuse a caller's `setting` or `edition` that no model could take. None stands for the model's own."""
    if setting is not None:
        check_choice("setting", setting, SETTINGS)
    if edition is not None:
        to_edition(edition)


def choose_year(edition: EditionLike, years: Collection[int]) -> int:
    """Give the year of an edition at hand. A date outside them all gets the nearest, with a warning."""
    wanted, first, last = to_edition(edition), min(years), max(years)
    if isinstance(wanted, int):
        if wanted not in years:
            listed = " and ".join(map(str, sorted(years)))
            raise IcdError(f"This coder has the editions {listed}, not {wanted}: give its files with --catalog.")
        return wanted
    year = fiscal_year(wanted)
    nearest = min(years, key=lambda known: abs(known - year))
    if nearest != year:
        place = "past the newest" if year > last else "before the oldest" if year < first else "in no"
        warnings.warn(
            f"The date is {place} edition of ICD-10-CM that this coder has, so the codes are those of FY{nearest}. "
            "Give the official files of the right year with --catalog.",
            IcdWarning,
            stacklevel=1,  # One place and one text, so that it is shown once.
        )
    return nearest


def changed(catalog: Catalog, changes: Changes, year: int) -> Catalog:
    """Give the catalogue of another year."""
    descriptions = catalog.descriptions[ICD10CM].copy()
    for label, text in changes.items():
        if text is None:
            descriptions.pop(label, None)
        else:
            descriptions[label] = text
    return replace(catalog, descriptions=catalog.descriptions | {ICD10CM: descriptions}, edition=f"ICD-10-CM {year}")


def changes_between(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str | None]:
    """Compare two years' descriptions. A list of final codes lacks the headings, which are not gone for that."""
    headings = {label[:length] for label in new for length in range(len(label))}
    gone = dict.fromkeys(label for label in old if label not in new and label not in headings)
    return {**gone, **{label: text for label, text in new.items() if old.get(label) != text}}
