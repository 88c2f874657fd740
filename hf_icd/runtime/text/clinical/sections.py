"""Step 1: find a note's sentences, the section of each, and those that open a problem."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hf_icd.runtime.text.clinical.pieces import ACCENTS
from hf_icd.runtime.text.clinical.scanning import longest_of
from hf_icd.runtime.text.clinical.usage import Usage, phrases_of

DIAGNOSTIC = ("principal_diagnosis", "diagnoses", "assessment")
SECTIONS = (
    *DIAGNOSTIC,
    *("plan", "course", "complaint", "indication", "present_illness", "past_history", "family_history"),
    *("social_history", "review_of_systems", "examination", "results", "medications", "allergies", "instructions"),
    "procedure",
)
NUMBER, BULLET = "number", "bullet"
# Where its heading has text beside it, such a section ends with that line.
_NARROW = ("complaint", "past_history", "family_history", "social_history", "review_of_systems", "allergies")
# Under one problem of an assessment, these headings hold for their line alone.
_ASIDES = ("results", "medications", "examination", "instructions", "procedure", "plan")
# These end where a paragraph of prose starts.
_BRIEF = ("principal_diagnosis", "diagnoses", "indication", "complaint", "allergies", "family_history", "medications")
_LABEL = "label"  # A heading that starts no section: "Counseling:".
_PROSE = 200  # Characters.
_ORNAMENTS = " \t#*-•=_"  # They may stand before a heading.
_CAPITALS = re.compile(r"[A-Z][^a-z]{4}")
_LINE = re.compile(r"[^\r\n]+")
# This pattern and `_INLINE_NUMBER` take their first character before they look behind it, which is far quicker.
_END = re.compile(
    r"[.!•●▪](?:(?<=[.!])(?<![.!]{3})(?<!\b[A-Za-z].)[.!]*+(?=[\s,]|$)"
    r"|(?<=\b[A-Za-z]\.)(?=[\s,]+[^\sa-z,])"  # Not in "E. coli".
    r"|(?<=[a-z]{2}\.)(?=[A-Z][A-Za-z])|(?<=[•●▪]))"
)
_MARKER = re.compile(
    r"[\s,.:]*(?:(?P<number>#+\s?\d{0,2}[.):]?|\(?\d{1,2}[.)](?!\d)|[A-Z][.)](?=\s[A-Z]))|(?P<bullet>[•●▪*·>]|[-–](?!\d)))?[\s,]*"
)
_INLINE_NUMBER = re.compile(r"[(\d](?<![^\s,:;].)(?:(?<=\()\d{1,2}\)|(?<=\d)\d?[).])(?=\s+[A-Z])")
_FULL_LINE = 50  # Characters. Exports wrap their lines at 60 or more.
_LONGEST_SENTENCE = 1200  # Characters. A longer one is cut, so that cost stays linear.


@dataclass(slots=True)
class Stretch:
    """Where a sentence lies, without its heading or list marker.

    Attributes:
        marker: `NUMBER`, `BULLET` or "".
        opens_section: whether it is the first after a heading.
        line: the number of its line, counting from 0, where wrapped lines are one.
    """

    start: int
    end: int
    section: str | None
    marker: str
    opens_line: bool
    ends_line: bool
    opens_section: bool
    line: int


class Sectioning:
    def __init__(self, usage: Usage) -> None:
        self._kinds = {phrase: kind for kind, listed in usage.headings.items() for phrase in phrases_of(listed)}
        self._abbreviations, self._graded = usage.listed("dotted"), usage.listed("graded")
        titles = longest_of([" {1,3}" if own == " " else re.escape(own) for own in title] for title in self._kinds)
        titles = re.sub("[aeioun]", rf"\g<0>{ACCENTS}?", titles) if usage.drops_accents else titles
        title = rf"(?<![\w/'’-])(?P<title>{titles})(?![\w/'’])(?:\(s\))?"
        endings = "|".join(sorted(usage.listed("title_endings"))).upper() or "(?!)"
        self._title = re.compile(rf" {{0,8}}(?:[A-Z/&-]{{1,20}} ){{1,4}}(?:{endings}):? {{0,8}}")
        self._heading = re.compile(
            rf"{title}(?: ?\([^()]{{1,40}}\))?[* ]{{0,4}}(?P<colon>:|[-–—](?= ))?", re.IGNORECASE
        )

    def stretches(self, text: str, headings: list[tuple[int, int]]) -> Iterator[Stretch]:
        """Give each sentence, and add to `headings` where each heading lies."""
        lasting: str | None = None  # The section that a new line is in.
        is_new = False
        for number, (line_start, line_end) in enumerate(_lines(text)):
            is_prose = line_end - line_start > _PROSE and not _MARKER.match(text, line_start).lastgroup  # type: ignore[union-attr]
            if lasting in _BRIEF and is_prose and not is_new:
                lasting = None
            section, start = lasting, line_start
            for heading_start, heading_end, kind in (*self._headings(text, line_start, line_end), (line_end, 0, "")):
                for first, last, marker in (
                    self._sentences(text, start, heading_start) if start != heading_start else ()
                ):
                    if marker == NUMBER and lasting in DIAGNOSTIC:
                        section = lasting
                    opens, ends = start == line_start, not text[last : min(last + 9, line_end)].strip(" .\t")
                    yield Stretch(first, last, section, marker, opens, ends, is_new, number)
                    start, is_new = last, False
                headings += [(heading_start, heading_end)] * bool(kind)
                if kind == _LABEL:
                    start = heading_end
                elif kind:
                    has_text = bool(text[heading_end : min(heading_end + 9, line_end)].strip(" *\t"))
                    is_aside = lasting in (*DIAGNOSTIC, "course") and kind in _ASIDES
                    is_aside = is_aside and not text[heading_start:heading_end].isupper()
                    if not has_text or not (kind in _NARROW or is_aside):
                        lasting = kind
                    elif not is_aside and lasting != "present_illness":
                        lasting = None
                    section, start, is_new = kind, heading_end, True

    def _headings(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        """A heading fills its line, or starts a sentence and has a colon, or is in capitals among lower case."""
        if end < len(text) and self._title.fullmatch(text, start, end):  # "PAIN ASSESSMENT", "DIABETES CLINIC"
            own = " ".join(text[start:end].strip(" :").lower().split())
            yield start, end, self._kinds.get(own, _LABEL)
            return
        for found in self._titles(text, start, end):
            title = found["title"]
            before = text[max(found.start() - 8, start) : found.start()]
            after = text[found.end() : min(found.end() + 12, end)]
            opens_line = found.start() - start <= len(before) and not before.strip(_ORNAMENTS)
            opens = opens_line or before.rstrip(" ,*")[-1:] in ".:;" or before.endswith("  ")
            is_shouted = title.isupper() and len(title) > 4
            if found["colon"] == ":":
                is_heading = opens or (title[0].isupper() and len(title) > 2)
            elif found["colon"]:
                is_heading = opens_line and len(title) > 2
            else:
                fills_line = opens_line and not after.strip(" \t*.=_-#") and len(title) > 2
                is_heading = fills_line or (is_shouted and opens and after[:1] != "." and not after.isupper())
            if is_heading and (kind := self._kinds.get(" ".join(re.sub(ACCENTS, "", title).lower().split()))):
                yield found.start(), found.end(), kind

    def _titles(self, text: str, start: int, end: int) -> Iterable[re.Match[str]]:
        """In a line with no colon and no capitals, only the first word may open a heading."""
        line = text[start:end]
        if ":" in line or _CAPITALS.search(line):
            return self._heading.finditer(text, start, end)
        first = self._heading.match(text, end - len(line.lstrip(_ORNAMENTS)), end)
        return [first] if first else []

    def _sentences(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        """Give the (start, end, marker) of each."""
        ends = {*self._item_starts(text, start, end), end} if _INLINE_NUMBER.search(text, start, end) else {end}
        for found in _END.finditer(text, start, end):
            word = text[max(found.start() - 7, start) : found.start()].rpartition(" ")[2]
            if word.lower() not in self._abbreviations:
                ends.add(found.start())
        for stop in sorted(ends):
            opening = _MARKER.match(text, start, min(stop + 3, end))
            if opening and opening.end() < stop:
                first, marker = opening.end(), opening.lastgroup or ""
                while stop - first > _LONGEST_SENTENCE:
                    limit = first + _LONGEST_SENTENCE
                    cut = next((at for mark in ", " if (at := text.rfind(mark, limit - 200, limit)) > 0), limit)
                    yield first, cut, marker
                    first, marker = cut, ""
                yield first, stop, marker
                start = stop
            elif stop - start > 8:
                start = stop - 8

    def _item_starts(self, text: str, start: int, end: int) -> Iterator[int]:
        """Tell "Gout, 2. Asthma" and "1. Gout 2. Asthma" from "stage 2. Asthma"."""
        last = 0
        for found in _INLINE_NUMBER.finditer(text, start, end):
            before, number = text[max(found.start() - 8, start) : found.start()], int(found[0].strip("()."))
            is_next = last and number == last + 1 and before.lower().rstrip().rpartition(" ")[2] not in self._graded
            if is_next or found[0][-1] == ")" or before.rstrip()[-1:] in ".,:;" or before.endswith("  "):
                last = number
                yield found.start()


def _lines(text: str) -> Iterator[tuple[int, int]]:
    """Give each line, joined with the next where it was only wrapped."""
    start, end, last = None, 0, ""
    for line in _LINE.finditer(text):
        if not (content := line[0].strip()):
            continue
        is_next = text[end : line.start()] in ("\n", "\r\n", "\r")
        is_wrapped = content[0].islower() and last[-1:] not in ".:" and (len(last) >= _FULL_LINE or last[:2].istitle())
        if start is None or not (is_next and (is_wrapped or last[-1] == ",")):
            if start is not None:
                yield start, end
            start = line.start()
        end, last = line.end(), content
    if start is not None:
        yield start, end
