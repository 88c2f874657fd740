"""Today's language packs: one folder of `languages/` each, named by its ISO 639 code. Any of its files may be missing.

Only the making of a model reads them. A saved model has its own copy of `reading.toml`, and the lists in its terms.
"""

import tomllib
from dataclasses import replace
from pathlib import Path

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.tokens import has_stemmer

FOLDER = Path(__file__).with_name("languages")


def read_pack(folder: Path) -> Language:
    file = folder / "reading.toml"
    try:
        return Language.from_dict(tomllib.loads(file.read_text(encoding="utf-8-sig"))) if file.exists() else Language()
    except ValueError as error:
        raise IcdError(f"{file}: {error}") from None


LANGUAGES = {folder.name: read_pack(folder) for folder in sorted(FOLDER.glob("*/"))}


def language_of(code: str | None) -> Language:
    """Give a language's pack, or an empty one, with a stemmer if Snowball has one.

    English names of codes may serve any language, so the English stop words and filler always apply to names.
    """
    pack, english = (LANGUAGES.get(name, Language()) for name in (code or "", "en"))
    return replace(
        pack,
        stemmer=pack.stemmer or (code if code and has_stemmer(code) else ""),
        name_stop=pack.name_stop | english.stop,
        filler="|".join(dict.fromkeys([pack.filler, english.filler])),
    )


def word_list(code: str | None, name: str) -> dict[str, str]:
    """Give the two columns of a pack's list, or nothing if it has none of that name."""
    if code not in LANGUAGES or not (file := FOLDER / code / f"{name}.tsv").exists():
        return {}
    lines = (line.partition("\t") for line in file.read_text(encoding="utf-8-sig").splitlines())
    return {key: value for key, _, value in lines if key and not key.startswith("#")}
