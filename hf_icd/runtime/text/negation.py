"""The words of a sentence that are plainly denied, ruled out or found negative. Each rule gives their indices."""

from hf_icd.runtime.text.cues import ITEM_LENGTH, Sentence

_BARE_LIST = 3  # Items that make a list without "or".
_BRIDGE_LENGTH = 2  # The first item may be longer by an "evidence of".


def denied(sentence: Sentence) -> list[int]:
    """Find the words that a negation plainly governs.

    "Denies" governs a whole list. "No" governs its first item, and the rest if the list ends in "or" or is long.
    But after "no allergies, diabetes, asthma" the patient has both.
    """
    found: list[int] = []
    for cue, kind in enumerate(sentence.kinds):
        if kind == "prefix":
            found += range(cue + 1, min(cue + 2, len(sentence)))
        elif kind in ("negation", "denial") or (kind == "exclusion" and not sentence.item_before(cue)[0]):
            found += _denied_list(sentence, cue)
    return found


def excluded(sentence: Sentence) -> list[int]:
    """Find the words before "was ruled out"."""
    cues = [cue for cue, kind in enumerate(sentence.kinds) if kind == "exclusion"]
    return [index for cue in cues for index in _subject(sentence, cue)]


def negative(sentence: Sentence) -> list[int]:
    """Find the words before a closing "negative". But with "lymphoma CD20 negative" the patient has the lymphoma."""
    found, answers = [], sentence.language.cue("answer")
    for cue, token in enumerate(sentence.tokens):
        if token.folded in answers and sentence.kinds[cue + 1 : cue + 2] in ([], ["comma"], ["turn"], ["bracket"]):
            subject = _subject(sentence, cue)
            found += [] if sentence.holds("marker", subject) else subject
    return found


def _denied_list(sentence: Sentence, cue: int) -> list[int]:
    items: list[list[int]] = []
    sure, start, is_plain = 1, cue + 1, sentence.kinds[cue] == "negation"  # `sure` counts the items that are denied.
    while True:
        item, end = sentence.item_from(start)
        is_short = end - start <= ITEM_LENGTH + (0 if items else _BRIDGE_LENGTH)
        items.append(item)
        joint = sentence.kinds[end] if is_short and end < len(sentence) else ""
        is_closed = joint == "negation" and sentence.tokens[end].folded in sentence.language.stop  # By "nor" or "ni".
        if is_closed or not is_plain:
            sure = max(sure, len(items))
        elif joint == "or":
            sure = len(items) + 1
        start = end + 1
        is_statement = sentence.has("affected", start, start + 1)
        if joint not in ("comma", "or", "and") or (joint == "and" and is_plain) or is_statement:
            break
        if joint == "comma" and is_plain and _is_qualifier(sentence, cue, items[0]):
            break
    if len(items) >= _BARE_LIST and _opens_bare_list(sentence, cue, items[0]):
        sure = len(items)
    return [index for item in items[:sure] for index in item]


def _is_qualifier(sentence: Sentence, cue: int, item: list[int]) -> bool:
    """In "COPD without exacerbation, asthma, gout" the negation belongs to the name of one problem."""
    start = cue - (cue > 0 and sentence.kinds[cue - 1] == "inside")
    follows_name = start > 0 and bool(sentence.tokens[start - 1].stem) and not sentence.kinds[start - 1]
    return follows_name and sentence.holds("qualifier", item)


def _opens_bare_list(sentence: Sentence, cue: int, item: list[int]) -> bool:
    if sentence.holds("aside", item):
        return False
    # "Sin antecedentes de" opens one even in a language that otherwise has none.
    is_of_history = bool(item) and sentence.has("history", cue + 1, item[0]) and not sentence.tokens[item[0] - 1].stem
    return sentence.language.has_bare_lists or is_of_history


def _subject(sentence: Sentence, cue: int) -> list[int]:
    """Give the item before a cue and, after a plural verb, the one joined to it by "and" or "or"."""
    item, end = sentence.item_before(cue)
    if item and sentence.has("plural", cue - 2, cue) and end >= 0 and sentence.kinds[end] in ("and", "or"):
        item += sentence.item_before(end)[0]
    return item
