"""A whole note, read: sentences with their sections, and content words with their stems and status."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from hf_icd.runtime.text.clinical.glossing import Glossing
from hf_icd.runtime.text.clinical.pieces import ACCENTS, Phrases, Pieces, fold_text, pieces_of
from hf_icd.runtime.text.clinical.sections import DIAGNOSTIC, Sectioning, Stretch
from hf_icd.runtime.text.clinical.statuses import ABSENT, FAMILY, HISTORICAL, HYPOTHETICAL, PRESENT, STATUSES, Statuses
from hf_icd.runtime.text.clinical.stems import WITHOUT, Meaning, Stemmed, Stemming
from hf_icd.runtime.text.clinical.usage import Usage

# What stands between a word and the content word before it. A later one overrules an earlier.
ADJACENT, FILLER, LINK, CONJUNCTION, COMMA, STOP = range(6)
_MARKS = {",": COMMA, "(": COMMA, ")": COMMA, "/": CONJUNCTION, "&": CONJUNCTION, "+": CONJUNCTION}
_MARKS |= {":": COMMA, "-": COMMA, ";": STOP, "(-)": STOP, "(+)": STOP}
_SECTION_STATUS = {"family_history": FAMILY, "past_history": HISTORICAL, "allergies": HYPOTHETICAL}
_PLAIN_SECTIONS = (*DIAGNOSTIC, "past_history")  # Here an abbreviation with one meaning needs no context.
_DEFINITION = re.compile(r"\(([A-Z][A-Za-z]{1,6})\)")
_POSSESSIVE = re.compile(r"['’](?=(?:s|(?<=s.))(?:(?! ?\w)| (?:with|of|and|in)))")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_OTHER_SPACE = re.compile("[\xa0\u2000-\u200a\u202f\u205f\u3000]")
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
    """

    start: int
    end: int
    stem: str
    offers: tuple[str, ...]
    status: str
    is_cue: bool
    joint: int
    before: str


@dataclass(slots=True, eq=False)
class Statement:
    """A sentence. `default` is the status that its section gives, and `head` counts its words up to a colon or dash."""

    number: int
    place: Stretch
    pieces: Pieces
    statuses: list[str]
    words: list[Word]
    default: str
    head: int = 0

    @property
    def has_tail(self) -> bool:
        return self.head < len(self.words)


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
        ends, final = statement.pieces.ends, len(statement.statuses) - 1
        first, last = (statement.statuses[bisect_right(ends, at, hi=final)] for at in (start, max(end - 1, start)))
        return first if last == ABSENT else max(first, last, key=STATUSES.index), statement.place.section


class Reader:
    """`usage` is the note's. `stemming` is the code book's, which another language reaches through its glosses.

    With `evens_text`, every kind of space is a plain one, and an accent that is a character of its own ends no word.
    """

    def __init__(self, usage: Usage, evens_text: bool = False) -> None:
        english = Usage.from_dict(usage.english) if usage.english else usage
        self.usage, self.stemming, self._evens_text = usage, Stemming(english), evens_text
        self._words = Glossing(usage, self.stemming) if usage.english else self.stemming
        self._sectioning, self._statuses = Sectioning(usage), Statuses(usage)
        self._stop = usage.listed("stop")
        self._eponyms = self.stemming.of_name(english.words.get("named_after", ""))
        self._joints = _MARKS | dict.fromkeys(english.listed("links"), LINK)
        self._joints |= dict.fromkeys(english.listed("and") | english.listed("or"), CONJUNCTION)

    def __reduce__(self) -> tuple[type, tuple[Usage, bool]]:
        """Its caches can't be sent to another process."""
        return type(self), (self.usage, self._evens_text)

    def read(self, text: str) -> ReadNote:
        headings: list[tuple[int, int]] = []
        with_marks = self.usage.drops_accents
        if self._evens_text and not text.isascii():
            text, with_marks = _OTHER_SPACE.sub(" ", text), with_marks or bool(re.search(ACCENTS, text))
        stretches = self._sectioning.stretches(_unaccented(text) if self.usage.drops_accents else text, headings)
        cut = [(place, pieces_of(text, place.start, place.end, with_marks)) for place in stretches]
        vocabulary = set().union(*(pieces.folded for _, pieces in cut))
        choices = partial(_choose, vocabulary, False), partial(_choose, vocabulary, True)
        defined = Phrases(self._definitions(text))
        possessors = {found.start() for found in _POSSESSIVE.finditer(text)}
        statements: list[Statement] = []
        carried = PRESENT  # From a line such as "Return for:" to the list below it.
        for place, pieces in cut:
            if not (folded := pieces.folded):
                continue
            if place.opens_section or not place.opens_line or place.end - place.start > _LIST_LINE or ":" in folded:
                carried = PRESENT
            default = _SECTION_STATUS.get(place.section or "", carried)
            if folded[-1] == ":" and place.ends_line:  # Read on, as if an item followed.
                statuses, cues = self._statuses.of([*folded, "item"], default)
                carried = statuses.pop()
            else:
                statuses, cues = self._statuses.of(folded, default)
            statement = Statement(len(statements), place, pieces, statuses, [], default)
            choose = choices[place.section in _PLAIN_SECTIONS or len(text) < _SHORT_TEXT]
            stemmed = self._words.stemmed(
                self._as_meant(text, place, pieces), choose, defined if defined.openers else None
            )
            self._add_words(statement, stemmed, cues, possessors)
            statements.append(statement)
        return ReadNote(text, statements, headings)

    def _as_meant(self, text: str, place: Stretch, pieces: Pieces) -> Pieces:
        """In a sentence of capitals, "AS" and "AN" are ordinary words."""
        if len(pieces.folded) < _SHOUTED or not text[place.start : place.end].isupper():
            return pieces
        pairs = zip(pieces.written, pieces.folded, strict=True)
        return pieces._replace(written=[folded if folded in self._stop else written for written, folded in pairs])

    def _add_words(self, statement: Statement, stemmed: Stemmed, cues: set[int], possessors: set[int]) -> None:
        (starts, ends, _, _), statuses, words = statement.pieces, statement.statuses, statement.words
        joints, implied = self._joints, self.stemming.implied
        joint, before, head = ADJACENT, "", 0
        for word, (first, last), stem in zip(*stemmed, strict=True):
            if not stem:
                if (own := joints.get(word, FILLER)) > joint:
                    joint, before = own, word
                continue
            end, status = ends[last], statuses[last]
            offers = (stem, *implied[stem]) if stem in implied else (stem,)
            if end in possessors:  # "Sjogren's" is a disease.
                offers += self._eponyms
            if status == ABSENT:
                offers += (WITHOUT + stem,)
            if joint == COMMA and not head and before in (":", "-"):
                head = len(words)
            words.append(Word(starts[first], end, stem, offers, status, last in cues, joint, before))
            joint, before = ADJACENT, ""
        statement.head = head or len(words)

    def _definitions(self, text: str) -> Iterator[tuple[str, Meaning]]:
        """Find the abbreviations that a note defines, by their initials: "aortic stenosis (AS)"."""
        for found in _DEFINITION.finditer(text):
            short = found[1]
            initials = [letter.lower() for letter in short if letter.isupper()]
            words = pieces_of(text, max(found.start() - 120, 0), found.start()).folded
            content = [index for index, word in enumerate(words) if word not in self._stop][-len(initials) :]
            if len(initials) > 1 and [words[index][0] for index in content] == initials:
                yield short, Meaning(tuple(words[content[0] :]), short)


def _unaccented(text: str) -> str:
    return _NOT_ASCII.sub(_plain_letter, text)


def _plain_letter(found: re.Match[str]) -> str:
    return fold_text(found[0]).upper()[0] if found[0].isupper() else fold_text(found[0])


def _choose(vocabulary: set[str], is_diagnostic: bool, meanings: list[Meaning]) -> Meaning | None:
    """Take the meaning of an abbreviation that the note's other words support best, if any."""
    best = max(meanings, key=lambda meaning: len(meaning.context & vocabulary))
    is_plain = is_diagnostic and len(meanings) == 1 and _NEVER_PLAIN not in best.context
    return best if is_plain or not best.context.isdisjoint(vocabulary) else None
