"""Today's language packs: one folder of `languages/` each, named by its ISO 639 code. Any of its files may be missing.

Only the making of a model reads them. A saved model has its own copy of `language.toml`, and the lists in its terms.
"""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.text.clinical.stems import Stemming
from hf_icd.runtime.text.clinical.usage import Usage
from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.tokens import has_stemmer, is_folded_token

FOLDER = Path(__file__).with_name("languages")


def read_pack(folder: Path) -> Language:
    file = folder / "language.toml"
    try:
        language = Language.from_dict(tomllib.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {})
        _check(language)
    except ValueError as error:
        raise IcdError(f"{file}: {error}") from None
    return language


def _check(language: Language) -> None:
    """Refuse what would silently match nothing, or everything."""
    lists = [language.stop, language.name_stop, language.bridges, language.graded, *language.cues.values()]
    for word in sorted({word for entries in lists for entry in entries for word in entry.split("_")}):
        if not is_folded_token(word):
            raise IcdError(
                f"{word!r} can never match: use lower case and no accents, and join a phrase's words with _."
            )
    for name in ("filler", "unspecified", "other"):
        try:
            if re.search(getattr(language, name), "", re.VERBOSE if name == "filler" else 0):
                raise IcdError(f"The pattern {name!r} matches any text: leave it out, or correct it.")
        except re.error as error:
            raise IcdError(f"The pattern {name!r} is not a regular expression ({error}): correct it.") from None


LANGUAGES = {folder.name: read_pack(folder) for folder in sorted(FOLDER.glob("*/"))}


def language_of(code: str | None) -> Language:
    """Give a language's pack, or an empty one, with a stemmer if Snowball has one.

    English names of codes may serve any language, so the English stop words and filler always apply to names.
    """
    pack, english = (LANGUAGES.get(name, Language()) for name in (code or "", "en"))
    return replace(
        pack,
        code=code or "",
        stemmer=pack.stemmer or (code if code and has_stemmer(code) else ""),
        name_stop=pack.name_stop | english.stop,
        filler="|".join(dict.fromkeys([pack.filler, english.filler])),
    )


def has_usage(code: str | None) -> bool:
    return code in LANGUAGES and (FOLDER / code / "clinical.toml").exists()


def usage_of(code: str | None) -> Usage:
    """Give how a language's clinical notes are read, or an empty `Usage` if its pack doesn't say."""
    if not has_usage(code):
        return Usage()
    file = FOLDER / str(code) / "clinical.toml"
    shorthand: dict[str, list[list[str]]] = {}
    for short, meaning, *context in list_rows(code, "shorthand"):
        shorthand.setdefault(short, []).append([meaning, "".join(context)])
    rewrites = {phrase: words.strip("-") for phrase, words in word_list(code, "rewrites").items()}
    usage = Usage.from_dict(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    stem = Stemming(usage).stem
    same = {
        stem(word): stem(usual) for usual, words in word_list(code, "equivalents").items() for word in words.split()
    }
    usage = replace(usage, shorthand=shorthand, rewrites=rewrites, same=same, implies=word_list(code, "implied"))
    return _with_glossary(usage, glosses) if (glosses := names_in(code, "glossary")) else usage


def _with_glossary(usage: Usage, glosses: dict[str, list[str]]) -> Usage:
    """A word's first sense stands for it, and also counts as its other senses."""
    english = usage_of("en")
    implies, stop = english.implies | usage.implies, english.listed("stop")
    for first, *others in glosses.values():
        if first.isalpha() and first not in stop and (words := [other for other in others if " " not in other]):
            implies[first] = " ".join(dict.fromkeys([*implies.get(first, "").split(), *words]))
    glossary = {phrase: senses[0].strip("-") for phrase, senses in glosses.items()}
    return replace(usage, implies={}, glossary=glossary, english=replace(english, implies=implies).to_dict())


def names_in(code: str | None, name: str) -> dict[str, list[str]]:
    """Give a list whose second column has several entries, parted by semicolons. A key may have several lines."""
    names: dict[str, list[str]] = {}
    for key, listed, *_ in list_rows(code, name):
        names.setdefault(key, []).extend(listed.split("; "))
    return names


def word_list(code: str | None, name: str) -> dict[str, str]:
    """Give the two columns of a pack's list, or nothing if it has none of that name."""
    return {key: value for key, value, *_ in list_rows(code, name)}


def list_rows(code: str | None, name: str) -> list[list[str]]:
    """Give the rows of a pack's list. Each has two columns or more."""
    if code not in LANGUAGES or not (file := FOLDER / code / f"{name}.tsv").exists():
        return []
    rows = []
    for number, line in enumerate(file.read_text(encoding="utf-8-sig").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            rows.append([cell.strip() for cell in line.split("\t")])
            if len(rows[-1]) < 2 or not all(rows[-1][:2]):
                raise IcdError(f"{file}, line {number}, needs two columns with a tab between them.")
    return rows
