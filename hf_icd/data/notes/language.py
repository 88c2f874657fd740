"""The code of a language, however the user writes it."""

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.text.other_language import LANGUAGES


def language_code(language: str) -> str:
    """Give the code that the language packs go by: "es" for "spa", "ES" and "es-MX"."""
    if language in LANGUAGES:
        return language
    from langcodes import Language, tag_is_valid

    code = Language.get(language).language if isinstance(language, str) and tag_is_valid(language) else None
    if not code or len(code) > len("ast"):
        raise IcdError(f"Unknown language {language!r}: give its ISO 639 code, such as en or es.")
    return code
