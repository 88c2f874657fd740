"""Find a sentence's cues, and the words that they plainly govern: those denied, ruled out, or said of a relative."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from hf_icd.runtime.text.language import Language
from hf_icd.runtime.text.tokens import Token, language_of, line_breaks

SIDES = ("left", "right", "both")
_MARKS = {",": "comma", "،": "comma", ";": "turn", "(": "bracket", ")": "bracket", ":": "colon"}
_ITEM_WORDS = 3  # A plain negation reaches this many adjacent words of each item in a list,
_ITEM_LENGTH = 6  # and ends at an item that is longer than this: that is a clause.
_BARE_LIST = 3  # Items that make a list without "or".
_LINE_TOKENS = 10  # A longer line is no item of the list under a heading.
_HELPERS = ("affected", "escort", "answer", "marker", "aside", "qualifier", "whose")  # Only the rules look these up.


class Scopes(NamedTuple):
    """Indices into a sentence."""

    denied: list[int]
    excluded: list[int]
    negative: list[int]
    of_relative: list[int]


def scopes_of(text: str, sentences: Sequence[tuple[list[Token], list[str]]], lists: Language) -> Iterator[Scopes]:
    """Give the scopes of each sentence, from its tokens and their cues.

    A heading such as "Family history:" or "Denies:", alone on its line, also governs the list below it.
    """
    heading, previous_end = "", 0
    for sentence, kinds in sentences:
        scopes = Scopes(*(rule(sentence, kinds, lists) for rule in (_denied, _excluded, _negative, _of_relative)))
        if heading and line_breaks(text[previous_end : sentence[0].start]) < 2 and _is_list_item(kinds):
            (scopes.of_relative if heading == "family" else scopes.denied).extend(range(len(sentence)))
        else:
            heading = _heading(text, sentence, kinds)
        previous_end = sentence[-1].end
        yield scopes


def _heading(text: str, sentence: list[Token], kinds: list[str]) -> str:
    """Give the kind of a cue whose colon ends its line. The sentence holds the next line too."""
    for index, token in enumerate(sentence[:-1]):
        if token.folded == ":" and line_breaks(text[token.end : sentence[index + 1].start]):
            return next((kind for kind in kinds[max(index - 1, 0) : index + 1] if kind in ("family", "denial")), "")
    return ""


def _is_list_item(kinds: list[str]) -> bool:
    is_heading = "colon" in kinds and "relative" not in kinds[: kinds.index("colon")]
    return len(kinds) <= _LINE_TOKENS and not is_heading and not {"turn", "history", "family"} & set(kinds)


@lru_cache(maxsize=8)
def _cue_table(language: str | None) -> dict[str, list[tuple[list[str], str]]]:
    """First word → (phrase, kind), longest phrase first."""
    table: dict[str, list[tuple[list[str], str]]] = {mark: [([mark], kind)] for mark, kind in _MARKS.items()}
    for kind, phrases in language_of(language).cues.items():
        if kind not in _HELPERS:
            for phrase in sorted(phrases):
                table.setdefault(phrase.split("_")[0], []).append((phrase.split("_"), kind))
    return {word: sorted(entries, key=lambda entry: -len(entry[0])) for word, entries in table.items()}


def find_cues(sentence: list[Token], language: str | None) -> list[str]:
    """Give each token's cue kind, or "". A phrase's kind is on its last word, and the others are `inside` it."""
    table, bridges = _cue_table(language), language_of(language).bridges
    words = [token.folded for token in sentence]
    kinds = [""] * len(words)
    in_reach = False  # Of a negation: the verb of "no refiere" starts no new statement.
    for index, word in enumerate(words):
        if kinds[index]:
            continue
        if in_reach and word in bridges:
            continue
        for phrase, kind in table.get(word, ()):
            if words[index : index + len(phrase)] == phrase:
                kinds[index : index + len(phrase)] = ["inside"] * (len(phrase) - 1) + [kind]
                in_reach = kind in ("negation", "denial")
                break
        else:
            in_reach = in_reach and not sentence[index].stem
    return kinds


def _denied(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words that a negation plainly governs.

    "Denies" governs a whole list. "No" governs its first item, and the rest if the list ends in "or" or is long.
    But after "no allergies, diabetes, asthma" the patient has both.
    """
    found: list[int] = []
    for cue, kind in enumerate(kinds):
        if kind == "prefix":
            found += range(cue + 1, min(cue + 2, len(sentence)))
        elif kind in ("negation", "denial") or (kind == "exclusion" and not _before(sentence, kinds, lists, cue)[0]):
            found += _denied_list(sentence, kinds, lists, cue)
    return found


def _denied_list(sentence: list[Token], kinds: list[str], lists: Language, cue: int) -> list[int]:
    items: list[list[int]] = []
    sure, start, is_plain = 1, cue + 1, kinds[cue] == "negation"
    while True:
        item, end = _item(sentence, kinds, lists, range(start, len(sentence)))
        items.append(item)
        is_short = end - start <= _ITEM_LENGTH + 2 * (start == cue + 1)
        joint = kinds[end] if is_short and end < len(sentence) else ""
        is_closed = joint == "negation" and sentence[end].folded in lists.stop  # By "nor" or "ni".
        if is_closed or not is_plain:
            sure = max(sure, len(items))
        elif joint == "or":
            sure = len(items) + 1
        start = end + 1
        is_statement = start < len(sentence) and sentence[start].folded in lists.cues["affected"]
        if joint not in ("comma", "or", "and") or (joint == "and" and is_plain) or is_statement:
            break
        if joint == "comma" and is_plain and _is_qualifier(sentence, kinds, lists, cue, items[0]):
            break
    if len(items) >= _BARE_LIST and _opens_bare_list(sentence, lists, cue, items[0]):
        sure = len(items)
    return [index for item in items[:sure] for index in item]


def _is_qualifier(sentence: list[Token], kinds: list[str], lists: Language, cue: int, item: list[int]) -> bool:
    """In "COPD without exacerbation, asthma, gout" the negation belongs to the name of one problem."""
    start = cue - (kinds[cue - 1] == "inside" and cue > 0)
    follows_name = start > 0 and bool(sentence[start - 1].stem) and not kinds[start - 1]
    return follows_name and any(sentence[index].folded in lists.cues.get("qualifier", ()) for index in item)


def _opens_bare_list(sentence: list[Token], lists: Language, cue: int, item: list[int]) -> bool:
    if any(sentence[index].folded in lists.cues.get("aside", ()) for index in item):
        return False
    # "Sin antecedentes de" opens one even in a language that otherwise has none.
    bridge = sentence[cue + 1 : item[0]] if item else []
    is_of_history = any(token.folded in lists.cues["history"] for token in bridge) and not bridge[-1].stem
    return lists.has_bare_lists or is_of_history


def _excluded(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words before "was ruled out"."""
    cues = [cue for cue, kind in enumerate(kinds) if kind == "exclusion"]
    return [index for cue in cues for index in _subject(sentence, kinds, lists, cue)]


def _negative(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words before a closing "negative". But with "lymphoma CD20 negative" the patient has the lymphoma."""
    found, answers = [], lists.cues.get("answer", ())
    for cue, token in enumerate(sentence):
        if token.folded in answers and kinds[cue + 1 : cue + 2] in ([], ["comma"], ["turn"], ["bracket"]):
            subject = _subject(sentence, kinds, lists, cue)
            found += [] if any(sentence[index].folded in lists.cues["marker"] for index in subject) else subject
    return found


def _subject(sentence: list[Token], kinds: list[str], lists: Language, cue: int) -> list[int]:
    """Give the item before a cue and, after a plural verb, the one joined to it by "and" or "or"."""
    item, end = _before(sentence, kinds, lists, cue)
    is_plural = any(token.folded in ("were", "are", "fueron") for token in sentence[max(cue - 2, 0) : cue])
    if item and is_plural and end >= 0 and kinds[end] in ("and", "or"):
        item += _before(sentence, kinds, lists, end)[0]
    return item


def _before(sentence: list[Token], kinds: list[str], lists: Language, cue: int) -> tuple[list[int], int]:
    return _item(sentence, kinds, lists, range(cue - 1, max(cue - 1 - _ITEM_LENGTH, -1), -1))


def _item(sentence: list[Token], kinds: list[str], lists: Language, indices: range) -> tuple[list[int], int]:
    """Give the first run of adjacent content words along `indices`, and the index of the cue or mark that ends them."""
    words: list[int] = []
    is_open = True
    for index in indices:
        token, kind = sentence[index], kinds[index]
        if kind not in ("", "inside", "history", *SIDES) and (words or kind != "colon"):
            return words, index
        if token.stem and kind != "inside" and (words or token.folded not in lists.bridges):
            if is_open and len(words) < _ITEM_WORDS:
                words.append(index)
        elif words:
            is_open = False
    return words, indices.stop


def _of_relative(sentence: list[Token], kinds: list[str], lists: Language) -> list[int]:
    """Find the words after "family history" or "her mother had", but not after "brought by her mother with".

    "Mother diabetic" and "gout in her mother" count too, for that one item.
    """
    found = []
    is_theirs = False
    for index, kind in enumerate(kinds):
        if kind == "relative":
            is_escort = any(token.folded in lists.cues["escort"] for token in sentence[max(index - 2, 0) : index])
            is_affected = any(token.folded in lists.cues["affected"] for token in sentence[index + 1 : index + 3])
            is_label = index == 0 and kinds[1:2] == ["colon"]
            is_theirs = is_theirs or is_label or (is_affected and not is_escort)
            found += _named_beside(sentence, kinds, lists, index)
        elif kind == "family":
            is_theirs = "negation" not in kinds[max(index - 3, 0) : index]
        elif kind in ("turn", "informant", "negation", "absence"):
            is_theirs = False
        elif is_theirs:
            found.append(index)
    return found


def _named_beside(sentence: list[Token], kinds: list[str], lists: Language, relative: int) -> list[int]:
    for index in range(relative - 1, max(relative - 3, 0), -1):
        if sentence[index].folded in lists.cues["whose"]:
            return _before(sentence, kinds, lists, index)[0]
        if sentence[index].stem:
            break
    if relative and kinds[relative - 1] not in ("comma", "colon", "family", "bracket", "and"):
        return []
    item, end = _item(sentence, kinds, lists, range(relative + 1, len(sentence)))
    return item if len(item) == end - relative - 1 else []
