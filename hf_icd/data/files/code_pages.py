"""Telling which code page wrote bytes that are not Unicode."""

import re

WESTERN = "cp1252"
CODE_PAGES = {
    WESTERN: "Windows-1252",
    "cp1250": "Windows-1250",
    "cp1254": "Windows-1254",
    "cp1257": "Windows-1257",
    "cp1251": "Windows-1251",
    "cp1253": "Windows-1253",
    "cp1255": "Windows-1255",
    "cp1256": "Windows-1256",
    "cp874": "Windows-874",
    "koi8-r": "KOI8-R",
    "cp866": "code page 866",
    "cp932": "Shift JIS",
    "gb18030": "GB 18030",
    "cp949": "EUC-KR",
    "big5hkscs": "Big5",
}
_LATIN, _OTHER_SCRIPTS = list(CODE_PAGES)[:4], list(CODE_PAGES)[4:]
_HIGH = re.compile(rb"[\x80-\xff]+")
_RUN = 3  # Latin text seldom has this many accented letters in a row, and other scripts have little else.
_LEAST_LETTERS = 3  # Different ones that Windows-1252 would get wrong. A detector only guesses on fewer.
_LEAD = 1.5  # How much likelier than Windows-1252 another Latin code page must be.


def code_page_of(sample: bytes) -> str:
    """Give Windows-1252, unless the sample speaks clearly for another."""
    runs = _HIGH.findall(sample)
    high = b"".join(runs)
    if len(set(high)) < _LEAST_LETTERS:
        return WESTERN
    import chardet

    is_latin = 2 * sum(len(run) for run in runs if len(run) >= _RUN) < len(high)
    candidates = _LATIN if is_latin else [WESTERN, *_OTHER_SCRIPTS]
    found = chardet.detect_all(sample, ignore_threshold=True, include_encodings=candidates, compat_names=False)
    scores = {str(result["encoding"]): result["confidence"] for result in found if result["encoding"] in candidates}
    best = max(scores, key=scores.__getitem__, default=WESTERN)
    if scores.get(best, 0) < _LEAD * scores.get(WESTERN, 0):
        return WESTERN
    if is_latin and WESTERN in scores:
        distinct = bytes(set(high))
        pairs = zip(distinct.decode(best, "replace"), distinct.decode(WESTERN, "replace"), strict=True)
        return best if sum(own.isalpha() and own != western for own, western in pairs) >= _LEAST_LETTERS else WESTERN
    return best
