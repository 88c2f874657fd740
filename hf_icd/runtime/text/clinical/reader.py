"""A whole note, read: sentences with their sections, and content words with their stems and status."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from hf_icd.runtime.text.clinical.pieces import Phrases, Piece, pieces_of
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC, Sectioning, Stretch
from hf_icd.runtime.text.clinical.statuses import ABSENT, FAMILY, HISTORICAL, HYPOTHETICAL, PRESENT, STATUSES, Statuses
from hf_icd.runtime.text.clinical.stems import WITHOUT, Meaning, Stemming
from hf_icd.runtime.text.clinical.usage import Usage

# What stands between a word and the content word before it. A later one overrules an earlier.
ADJACENT, FILLER, LINK, CONJUNCTION, COMMA, STOP = range(6)
_MARKS = {",": COMMA, "(": COMMA, ")": COMMA, "/": CONJUNCTION, "&": CONJUNCTION, "+": CONJUNCTION}
_MARKS |= {":": COMMA, "-": COMMA, ";": STOP, "(-)": STOP, "(+)": STOP}
_SECTION_STATUS = {"family_history": FAMILY, "past_history": HISTORICAL, "allergies": HYPOTHETICAL}
_DEFINITION = re.compile(r"\(([A-Z][A-Za-z]{1,6})\)")
_POSSESSIVE = re.compile(r"(?:['’]s|(?<=s)['’])(?! ?\w)|(?:['’]s|(?<=s)['’]) (?=with|of|and|in)")
_SHORT_TEXT = 200  # Characters.
_LIST_LINE = 60  # Characters. A longer line is no item of the list under a cue such as "Denies:".


@dataclass(slots=True, eq=False)
class Word:
    """A content word. The words of an abbreviation share its place.

    Attributes:
        offers: its stem, and the others that it counts as.
        joint: what stands before it, from `ADJACENT` to `STOP`.
        before: the stop word or mark before it, or "".
        in_head: whether it comes before its sentence's first colon or dash.
    """

    start: int
    end: int
    text: str
    stem: str
    offers: tuple[str, ...]
    status: str
    is_cue: bool
    joint: int
    before: str
    in_head: bool


@dataclass(slots=True, eq=False)
class Statement:
    """A sentence. `default` is the status that its section gives, and `has_tail` tells if a colon or dash parts it."""

    number: int
    place: Stretch
    pieces: list[Piece]
    statuses: list[str]
    words: list[Word]
    default: str
    has_tail: bool


@dataclass
class Reading:
    text: str
    statements: list[Statement]
    headings: list[tuple[int, int]]

    @cached_property
    def sections(self) -> frozenset[str | None]:
        return frozenset(statement.place.section for statement in self.statements)

    @cached_property
    def _ends(self) -> list[int]:
        return [statement.place.end for statement in self.statements]

    def statement_near(self, offset: int) -> Statement | None:
        """Give the sentence that holds a character, or else the next, or else the last."""
        index = bisect_right(self._ends, offset)
        return self.statements[min(index, len(self.statements) - 1)] if self.statements else None

    def context_at(self, start: int, end: int) -> tuple[str, str | None]:
        """Give the status and the section of a span. Its last word tells, unless only that is denied."""
        if (statement := self.statement_near(start)) is None:
            return PRESENT, None
        first, last = (
            statement.statuses[min(bisect_right(statement.pieces, at, key=_end), len(statement.pieces) - 1)]
            for at in (start, max(end - 1, start))
        )
        return first if last == ABSENT else max(first, last, key=STATUSES.index), statement.place.section


def _end(piece: Piece) -> int:
    return piece.end


class Reader:
    def __init__(self, usage: Usage) -> None:
        self.usage, self.stemming = usage, Stemming(usage)
        self._sectioning, self._statuses = Sectioning(usage), Statuses(usage)
        self._stop = usage.listed("stop")
        self._eponyms = self.stemming.of_name(usage.words.get("named_after", ""))
        self._joints = _MARKS | dict.fromkeys(usage.listed("links"), LINK)
        self._joints |= dict.fromkeys(usage.listed("and") | usage.listed("or"), CONJUNCTION)

    def __reduce__(self) -> tuple[type, tuple[Usage]]:
        """Its caches can't be sent to another process."""
        return type(self), (self.usage,)

    def read(self, text: str) -> Reading:
        headings: list[tuple[int, int]] = []
        cut = [(place, pieces_of(text, place.start, place.end)) for place in self._sectioning.stretches(text, headings)]
        vocabulary = {piece.folded for _, pieces in cut for piece in pieces}
        defined = Phrases(self._definitions(text))
        statements: list[Statement] = []
        carried = PRESENT  # From a line such as "Return for:" to the list below it.
        for place, pieces in cut:
            if not pieces:
                continue
            if place.opens_section or not place.opens_line or place.end - place.start > _LIST_LINE:
                carried = PRESENT
            folded = [piece.folded for piece in pieces]
            is_open = folded[-1] == ":" and place.ends_line
            default = _SECTION_STATUS.get(place.section or "", PRESENT if ":" in folded else carried)
            statuses, cues = self._statuses.of([*folded, "item"] if is_open else folded, default)
            carried = statuses.pop() if is_open else PRESENT if ":" in folded else carried
            is_diagnostic = place.section in (*DIAGNOSTIC, "past_history") or len(text) < _SHORT_TEXT
            is_shouted = len(pieces) > 3 and text[place.start : place.end].isupper()

            def choose(meanings: list[Meaning], names_disease: bool = is_diagnostic) -> Meaning | None:
                best = max(meanings, key=lambda meaning: len(meaning.context & vocabulary))
                is_plain = names_disease and len(meanings) == 1
                return best if is_plain or not best.context.isdisjoint(vocabulary) else None

            if is_shouted:  # "AS" and "ALL" are then ordinary words.
                pieces = [
                    piece._replace(written=piece.folded) if piece.folded in self._stop else piece for piece in pieces
                ]
            statement = Statement(len(statements), place, pieces, statuses, [], default, False)
            for first, last, word, stem, joint, before in self._content(pieces, choose, defined):
                statement.has_tail |= before in (":", "-") and bool(statement.words)
                offers = (stem, *self.stemming.implied.get(stem, ()))
                if _POSSESSIVE.match(text, pieces[last].end):  # "Sjogren's" is a disease.
                    offers += self._eponyms
                if statuses[last] == ABSENT:
                    offers += (WITHOUT + stem,)
                span = pieces[first].start, pieces[last].end
                context = statuses[last], last in cues, joint, before, not statement.has_tail
                statement.words.append(Word(*span, word, stem, offers, *context))
            statements.append(statement)
        return Reading(text, statements, headings)

    def _content(self, pieces: list[Piece], *arguments: object) -> Iterator[tuple[int, int, str, str, int, str]]:
        joint, before = ADJACENT, ""
        for first, last, word, stem in self.stemming.stemmed(pieces, *arguments):  # type: ignore[arg-type]
            if stem:
                yield first, last, word, stem, joint, before
                joint, before = ADJACENT, ""
            elif (own := self._joints.get(word, FILLER)) > joint:
                joint, before = own, word

    def _definitions(self, text: str) -> Iterator[tuple[str, Meaning]]:
        """Find the abbreviations that a note defines, by their initials: "aortic stenosis (AS)"."""
        for found in _DEFINITION.finditer(text):
            short = found[1]
            initials = [letter.lower() for letter in short if letter.isupper()]
            words = [piece.folded for piece in pieces_of(text, max(found.start() - 120, 0), found.start())]
            content = [index for index, word in enumerate(words) if word not in self._stop][-len(initials) :]
            if len(initials) > 1 and [words[index][0] for index in content] == initials:
                yield short, Meaning(tuple(words[content[0] :]), short)
