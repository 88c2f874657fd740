"""Step 2: what a sentence says of each of its words: present, absent, uncertain, and so on."""

import sys
from collections.abc import Sequence
from typing import NamedTuple

from hf_icd.runtime.text.clinical.pieces import Phrases, indices_of
from hf_icd.runtime.text.clinical.usage import Usage, phrases_of

PRESENT, HISTORICAL, UNCERTAIN, HYPOTHETICAL, FAMILY, ABSENT = STATUSES = (
    *("present", "historical", "uncertain", "hypothetical", "family", "absent"),  # A later one overrules an earlier.
)
_ITEM, _LIST, _SENTENCE = range(3)


class Reach(NamedTuple):
    """The status that a kind of cue gives, and how far: to the next comma, along a list, or to the sentence's end."""

    status: str
    extent: int


FORWARD = {
    "lack": Reach(ABSENT, _ITEM),  # "without"
    "denial": Reach(ABSENT, _LIST),  # "denies"
    "doubt": Reach(UNCERTAIN, _ITEM),  # "possible"
    "alternative": Reach(UNCERTAIN, _ITEM),  # "versus", which also reaches back
    "purpose": Reach(HYPOTHETICAL, _LIST),  # "as needed for"
    "condition": Reach(HYPOTHETICAL, _SENTENCE),  # "return if"
    "earlier": Reach(HISTORICAL, _ITEM),  # "prior"
    "history": Reach(HISTORICAL, _LIST),  # "history of"
    "relative": Reach(FAMILY, _SENTENCE),  # "mother"
}
# These reach back over their item. Where a phrase is in both tables, it does so only at the item's end.
BACKWARD = {
    "excluded": ABSENT,  # "ruled out"
    "doubted": UNCERTAIN,  # "is suspected"
    "alternative": UNCERTAIN,
    "avoided": HYPOTHETICAL,  # "prophylaxis"
    "dated": HISTORICAL,  # "years ago"
    "in_relative": FAMILY,  # "in her mother"
}
# "but" ends every reach, "he" all but a condition's, and "due to" that of a denial or a history. "inert" is no cue.
_ENDS = {"turn": STATUSES, "subject": (ABSENT, HISTORICAL, UNCERTAIN, FAMILY), "cause": (ABSENT, HISTORICAL)}
_BREAKS = frozenset((",", ";", ":", "(", ")", "-", "(-)", "(+)"))
# A year by itself dates something in the past. A full date may be today's, and 2000 is mostly a dose.
_YEARS = frozenset(map(str, range(1940, 2040))) - {"2000"}
_RANKS = {status: rank for rank, status in enumerate(STATUSES)}
_NO_KINDS: list[str] = []
_LONGEST_ITEM = 5  # Content words.
_LONGEST_REACH = 7  # Content words, of a cue that governs one item.


class Statuses:
    def __init__(self, usage: Usage) -> None:
        self._cues = Phrases((phrase, kind) for kind, listed in usage.cues.items() for phrase in phrases_of(listed))
        self._stop, self._or, self._and, self._tests = map(usage.listed, ("stop", "or", "and", "tests"))
        self._lacking, self._site_links, self._relational = map(usage.listed, ("without", "of", "name_relational"))
        self._ending = _BREAKS | {"+"} | self._site_links | self._and  # The words at which a reach may end.
        self._determiners = usage.listed("determiners")
        self._findings, self._asides, self._escorts = map(usage.listed, ("finding_openers", "asides", "escorts"))

    def of(self, words: Sequence[str], default: str = PRESENT) -> tuple[list[str], set[int]]:
        """Give the status of each folded word, and the indices of the words that are cues."""
        statuses = [default] * len(words)
        found, years = self._cues.longest(words), indices_of(_YEARS, words)
        cue_words = self._follow(words, found, years, statuses, default) if found or years else set()
        self._mark_orders(words, statuses)
        return statuses, cue_words

    def _follow(
        self,
        words: Sequence[str],
        found: list[tuple[int, int, list[str]]],
        years: Sequence[int],
        statuses: list[str],
        default: str,
    ) -> set[int]:
        """Give its status to each word that a cue or a year reaches, and return the cues' own words."""
        cue_words: set[int] = set()
        active: dict[str, tuple[int, int]] = {}  # Status → its cue's extent, and where the cue ends.
        cues = {start: (end, kinds) for start, end, kinds in found}
        openings = sorted({*cues, *years}, reverse=True)
        index = floor = 0  # No cue reaches back past `floor`.
        status, surely_until = default, 0  # No item is too long before that word.
        while (active or openings) and index < len(words):
            if not active and (opening := openings.pop()) < index:
                continue
            index = index if active else opening
            end, kinds = cues.get(index) or (index + 1, _NO_KINDS)
            if active and (kinds or index > surely_until or words[index] in self._ending):
                self._end_reaches(active, words, index, kinds)
                status, surely_until = _state(active, default)
                statuses[index:end] = [status] * (end - index)
            elif active:
                statuses[index] = status
            if kinds:
                cue_words.update(range(index, end) if "inert" not in kinds else ())
                self._apply(kinds, words, (floor, index, end), statuses, active)
                status, surely_until = _state(active, default)
                floor = end if "turn" in kinds or "cause" in kinds else floor
            elif words[index] in _YEARS and self._dates(words, floor, index):
                self._reach_back(HISTORICAL, words, floor, index, statuses)
            index = end
        return cue_words

    def _apply(
        self,
        kinds: list[str],
        words: Sequence[str],
        place: tuple[int, int, int],
        statuses: list[str],
        active: dict[str, tuple[int, int]],
    ) -> None:
        floor, start, end = place
        forward, backward = next(filter(FORWARD.get, kinds), ""), next(filter(BACKWARD.get, kinds), "")
        looks_back = backward and (forward in ("", backward) or self._closes_item(words, start, end, backward))
        if looks_back and self._content(words[floor:start]):
            self._reach_back(BACKWARD[backward], words, floor, start, statuses)
            forward = forward if forward == backward else ""
        if forward == "relative" and (ABSENT in active or self._escorts.intersection(words[max(start - 2, 0) : start])):
            return  # "Brought by her mother", "no family history of".
        if forward:
            status, extent = FORWARD[forward]
            active[status] = max(extent, active.get(status, (extent, 0))[0]), end
            if status == ABSENT:  # "No history of" must not be read as a history.
                statuses[start:end] = [ABSENT] * (end - start)

    def _closes_item(self, words: Sequence[str], start: int, end: int, kind: str) -> bool:
        following = words[end : self._item_end(words, end)]
        if any(map(str.isalpha, self._content(following[:1] if kind == "excluded" else following))):
            return False
        return words[start] not in self._determiners or not following

    def _dates(self, words: Sequence[str], floor: int, year: int) -> bool:
        return year > 0 and words[year - 1].isalpha() and bool(self._content(words[max(year - 4, floor) : year]))

    def _end_reaches(self, active: dict[str, tuple[int, int]], words: Sequence[str], at: int, kinds: list[str]) -> None:
        word = words[at]
        ended = {status for kind in kinds for status in _ENDS.get(kind, ())} if kinds else ()
        for status, (extent, since) in list(active.items()):
            if status in ended and not (extent == _SENTENCE and status == HYPOTHETICAL and "turn" not in kinds):
                is_over = True
            elif word == ")":
                is_over = "(" not in words[since:at]
            elif extent == _SENTENCE:
                is_over = word == ";" and status == FAMILY
            elif word in (";", "(+)", "+", "-") or (word == ":" and at > since):
                is_over = status != HISTORICAL or extent == _ITEM or word != ";"
            elif word in self._site_links and words[since - 1] in self._lacking and at > since and status == ABSENT:
                is_over = words[at - 1] not in self._relational  # "A cut without foreign body of the hand"
            elif word == ",":
                is_over = not self._list_goes_on(words, since, at, status, extent)
            else:
                is_long = at - since > _LONGEST_REACH and len(self._content(words[since:at])) >= _LONGEST_REACH
                is_over = extent == _ITEM and "," not in words[since:at] and (is_long or word in self._and)
            if is_over:
                del active[status]

    def _list_goes_on(self, words: Sequence[str], since: int, comma: int, status: str, extent: int) -> bool:
        """Tell "no fever, chills or cough" from "no fever, mild cough" and "without coma, on insulin"."""
        following = words[comma + 1 : self._item_end(words, comma + 1)]
        item = self._content(following)
        if status == HISTORICAL:
            return extent == _LIST
        if not following or words[comma - 1] in self._asides or following[0] in self._findings:
            return False
        if following[0] in self._and and following[1:2] and following[1] in self._stop:
            return False  # "No angina, and his aspirin was continued."
        if following[0] in self._or:
            return True
        if self._or.intersection(words[since:comma]) or following[0][0].isdigit():
            return False
        has_or = bool(self._or.intersection(words[comma : comma + 24]))
        return len(item) <= _LONGEST_ITEM + 3 * has_or and (has_or or extent == _LIST)

    def _reach_back(self, status: str, words: Sequence[str], floor: int, cue: int, statuses: list[str]) -> None:
        """Cover the item before a cue, and the short ones before it if it is the last of a list."""
        end = cue - (words[cue - 1] in (":", "-", "(") or (words[cue - 1] == "," and status != ABSENT))
        start = self._item_start(words, floor, end)
        is_list = status in (ABSENT, HYPOTHETICAL) and bool((self._and | self._or).intersection(words[start:cue]))
        while is_list and start > floor + 1 and words[start - 1] == ",":
            earlier = self._item_start(words, floor, start - 1)
            if len(self._content(words[earlier : start - 1])) > 3:
                break
            start = earlier
        for index in range(max(start, end - 3 * _LONGEST_REACH), end):
            statuses[index] = max(statuses[index], status, key=STATUSES.index)

    def _mark_orders(self, words: Sequence[str], statuses: list[str]) -> None:
        """A disease that is named among tests is a test too: "CBC, TSH, HIV"."""
        if len(self._tests.intersection(words)) >= 2:
            for index, word in enumerate(words):
                neighbours = words[max(index - 1, 0) : index + 2]
                is_listed = all(other == word or not other.isalpha() or other in self._and for other in neighbours)
                if is_listed and self._tests.intersection(words[max(index - 4, 0) : index + 5]):
                    statuses[index] = max(statuses[index], HYPOTHETICAL, key=STATUSES.index)

    def _content(self, words: Sequence[str]) -> list[str]:
        return [word for word in words if word[0].isalnum() and word not in self._stop]

    @staticmethod
    def _item_end(words: Sequence[str], start: int) -> int:
        return next((index for index in range(start, len(words)) if words[index] in _BREAKS), len(words))

    @staticmethod
    def _item_start(words: Sequence[str], floor: int, end: int) -> int:
        return next((index + 1 for index in range(end - 1, floor - 1, -1) if words[index] in _BREAKS), floor)


def _state(active: dict[str, tuple[int, int]], default: str) -> tuple[str, int]:
    """Give the status that some reaches give, and the last word at which none can have run out by its length."""
    status, until = default, sys.maxsize
    for own, (extent, since) in active.items():
        if _RANKS[own] > _RANKS[status]:
            status = own
        if extent == _ITEM:
            until = min(until, since + _LONGEST_REACH)
    return status, until
