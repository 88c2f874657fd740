"""Reading `--terms`: a table of codes and what a hospital calls them."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from hf_icd.data.catalogs.code_lists import files_in
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.data.catalogs.term_tables import read_term_table
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.guidelines.own_terms import OwnTerms
from hf_icd.runtime.terminology.systems import ICD10CM, ICD10PCS
from hf_icd.runtime.text.clinical.pieces import folded_words


def read_own_terms(paths: Sequence[str | PathLike], model: Any) -> OwnTerms:
    """Add to the terms that a model has already. A term of a later file replaces that of an earlier one."""
    if not hasattr(model, "overrule"):
        raise IcdError("--terms needs a built-in coder or an evidence model: leave it out, or use one of those.")
    labels = dict(model.own_terms.labels) if model.own_terms else {}
    for name, content in (file for path in paths for file in files_in(Path(path))):
        table, own = read_term_table(content, name, model.config.code_systems), dict[str, list[str]]()
        for system, terms in table.terms.items():
            for label, names in terms.items():
                _check(label, system, names, model, name)
                for term in names:
                    own[term] = list(dict.fromkeys([*own.get(term, ()), label]))
        if not own:
            raise IcdError(f"{name} has no terms: give a table with the columns `code` and `term`.")
        labels |= own
    return OwnTerms(labels)


def _check(label: str, system: str, names: Sequence[str], model: Any, file: str) -> None:
    if not all(any(word[0].isalnum() for word in folded_words(name)) for name in names):
        raise IcdError(f"{file} has a term for {label} without a letter or digit: correct it, or delete its row.")
    if model.catalog.descriptions.get(system) and model.catalog.billable(label, system) is None:
        shipped = shipped_terminology()
        known = {ICD10CM: shipped.tabular.descriptions[ICD10CM], ICD10PCS: shipped.procedures.descriptions}
        if label not in known.get(system, ()) and label not in model.processor.lexicon.label_ids:
            raise IcdError(f"{file} has the code {label}, which is not in {model.catalog.edition}: correct it.")
    elif system == ICD10PCS and model.config.guideline_share == 1 and not model.catalog.billable(label, system):
        raise IcdError(f"{file} has {label}, which is only the start of a procedure's code: give all seven characters.")
