"""A whole note, read: sentences with their sections, and content words with their stems and status."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from operator import itemgetter

from hf_icd.runtime.text.clinical.glossing import Glossing
from hf_icd.runtime.text.clinical.pieces import Lexeme, Phrases, fold_text, pieces_of
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC, Sectioning, Stretch
from hf_icd.runtime.text.clinical.statuses import ABSENT, FAMILY, HISTORICAL, HYPOTHETICAL, PRESENT, STATUSES, Statuses
from hf_icd.runtime.text.clinical.stems import WITHOUT, Meaning, Stemmed, Stemming
from hf_icd.runtime.text.clinical.usage import Usage

# What stands between a word and the content word before it. A later one overrules an earlier.
ADJACENT, FILLER, LINK, CONJUNCTION, COMMA, STOP = range(6)
_MARKS = {",": COMMA, "(": COMMA, ")": COMMA, "/": CONJUNCTION, "&": CONJUNCTION, "+": CONJUNCTION}
_MARKS |= {":": COMMA, "-": COMMA, ";": STOP, "(-)": STOP, "(+)": STOP}
_SECTION_STATUS = {"family_history": FAMILY, "past_history": HISTORICAL, "allergies": HYPOTHETICAL}
_DEFINITION = re.compile(r"\(([A-Z][A-Za-z]{1,6})\)")
_POSSESSIVE = re.compile(r"(?:['’]s|(?<=s)['’])(?! ?\w)|(?:['’]s|(?<=s)['’]) (?=with|of|and|in)")
_NEVER_PLAIN = "!"  # In a context: the meaning needs it even in a list of diagnoses.
_SHOUTED = 4  # Words.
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
    pieces: list[Lexeme]
    statuses: list[str]
    words: list[Word]
    default: str
    has_tail: bool


@dataclass
class ReadNote:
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

    def heading_before(self, offset: int) -> tuple[int, int] | None:
        index = bisect_right(self.headings, (offset, offset))
        return self.headings[index - 1] if index else None

    def context_at(self, start: int, end: int) -> tuple[str, str | None]:
        """Give the status and the section of a span. Its last word tells, unless only that is denied."""
        if (statement := self.statement_near(start)) is None:
            return PRESENT, None
        first, last = (
            statement.statuses[min(bisect_right(statement.pieces, at, key=_end), len(statement.pieces) - 1)]
            for at in (start, max(end - 1, start))
        )
        return first if last == ABSENT else max(first, last, key=STATUSES.index), statement.place.section


def _end(piece: Lexeme) -> int:
    return piece.end


class Reader:
    """`usage` is the note's. `stemming` is the code book's, which another language reaches through its glosses."""

    def __init__(self, usage: Usage) -> None:
        english = Usage.from_dict(usage.english) if usage.english else usage
        self.usage, self.stemming = usage, Stemming(english)
        self._words = Glossing(usage, self.stemming) if usage.english else self.stemming
        self._sectioning, self._statuses = Sectioning(usage), Statuses(usage)
        self._stop = usage.listed("stop")
        self._eponyms = self.stemming.of_name(english.words.get("named_after", ""))
        self._joints = _MARKS | dict.fromkeys(english.listed("links"), LINK)
        self._joints |= dict.fromkeys(english.listed("and") | english.listed("or"), CONJUNCTION)

    def __reduce__(self) -> tuple[type, tuple[Usage]]:
        """Its caches can't be sent to another process."""
        return type(self), (self.usage,)

    def read(self, text: str) -> ReadNote:
        headings: list[tuple[int, int]] = []
        stretches = self._sectioning.stretches(_unaccented(text) if self.usage.drops_accents else text, headings)
        cut = [(place, pieces_of(text, place.start, place.end, self.usage.drops_accents)) for place in stretches]
        vocabulary = {piece.folded for _, pieces in cut for piece in pieces}
        defined = Phrases(self._definitions(text))
        statements: list[Statement] = []
        carried = PRESENT  # From a line such as "Return for:" to the list below it.
        for place, pieces in filter(itemgetter(1), cut):
            folded = [piece.folded for piece in pieces]
            if place.opens_section or not place.opens_line or place.end - place.start > _LIST_LINE or ":" in folded:
                carried = PRESENT
            default = _SECTION_STATUS.get(place.section or "", carried)
            if folded[-1] == ":" and place.ends_line:  # Read on, as if an item followed.
                statuses, cues = self._statuses.of([*folded, "item"], default)
                carried = statuses.pop()
            else:
                statuses, cues = self._statuses.of(folded, default)
            statement = Statement(len(statements), place, pieces, statuses, [], default, False)
            is_diagnostic = place.section in (*DIAGNOSTIC, "past_history") or len(text) < _SHORT_TEXT
            choose = partial(_choose, vocabulary, is_diagnostic)
            self._add_words(
                statement, self._words.stemmed(self._as_meant(text, statement), choose, defined), cues, text
            )
            statements.append(statement)
        return ReadNote(text, statements, headings)

    def _as_meant(self, text: str, statement: Statement) -> list[Lexeme]:
        """In a sentence of capitals, "AS" and "AN" are ordinary words."""
        pieces, place = statement.pieces, statement.place
        if len(pieces) < _SHOUTED or not text[place.start : place.end].isupper():
            return pieces
        return [piece._replace(written=piece.folded) if piece.folded in self._stop else piece for piece in pieces]

    def _add_words(self, statement: Statement, stemmed: list[Stemmed], cues: set[int], text: str) -> None:
        pieces, joint, before = statement.pieces, ADJACENT, ""
        for first, last, word, stem in stemmed:
            if not stem:
                if (own := self._joints.get(word, FILLER)) > joint:
                    joint, before = own, word
                continue
            start, end, status = pieces[first].start, pieces[last].end, statement.statuses[last]
            offers = (stem, *self.stemming.implied.get(stem, ()))
            if _POSSESSIVE.match(text, end):  # "Sjogren's" is a disease.
                offers += self._eponyms
            if status == ABSENT:
                offers += (WITHOUT + stem,)
            statement.has_tail |= before in (":", "-") and bool(statement.words)
            in_head = not statement.has_tail
            statement.words.append(Word(start, end, stem, offers, status, last in cues, joint, before, in_head))
            joint, before = ADJACENT, ""

    def _definitions(self, text: str) -> Iterator[tuple[str, Meaning]]:
        """Find the abbreviations that a note defines, by their initials: "aortic stenosis (AS)"."""
        for found in _DEFINITION.finditer(text):
            short = found[1]
            initials = [letter.lower() for letter in short if letter.isupper()]
            words = [piece.folded for piece in pieces_of(text, max(found.start() - 120, 0), found.start())]
            content = [index for index, word in enumerate(words) if word not in self._stop][-len(initials) :]
            if len(initials) > 1 and [words[index][0] for index in content] == initials:
                yield short, Meaning(tuple(words[content[0] :]), short)


def _unaccented(text: str) -> str:
    pairs = zip(text, fold_text(text), strict=True)
    return "".join(plain.upper()[0] if letter.isupper() else plain for letter, plain in pairs)


def _choose(vocabulary: set[str], is_diagnostic: bool, meanings: list[Meaning]) -> Meaning | None:
    """Take the meaning of an abbreviation that the note's other words support best, if any."""
    best = max(meanings, key=lambda meaning: len(meaning.context & vocabulary))
    is_plain = is_diagnostic and len(meanings) == 1 and _NEVER_PLAIN not in best.context
    return best if is_plain or not best.context.isdisjoint(vocabulary) else None
