"""The words of a sentence that are said of a relative."""

from hf_icd.runtime.text.cues import Sentence


def of_relative(sentence: Sentence) -> list[int]:
    """Find the words after "family history" or "her mother had", but not after "brought by her mother with".

    "Mother diabetic" and "gout in her mother" count too, for that one item.
    """
    found, kinds = [], sentence.kinds
    is_theirs = False
    for index, kind in enumerate(kinds):
        if kind == "relative":
            is_escort = sentence.has("escort", index - 2, index)
            is_affected = sentence.has("affected", index + 1, index + 3)
            is_label = index == 0 and kinds[1:2] == ["colon"]
            is_theirs = is_theirs or is_label or (is_affected and not is_escort)
            found += _named_beside(sentence, index)
        elif kind == "family":
            is_theirs = "negation" not in kinds[max(index - 3, 0) : index]
        elif kind in ("turn", "informant", "negation", "absence"):
            is_theirs = False
        elif is_theirs:
            found.append(index)
    return found


def _named_beside(sentence: Sentence, relative: int) -> list[int]:
    for index in range(relative - 1, max(relative - 3, 0), -1):
        if sentence.holds("whose", [index]):
            return sentence.item_before(index)[0]
        if sentence.tokens[index].stem:
            break
    if relative and sentence.kinds[relative - 1] not in ("comma", "colon", "family", "bracket", "and"):
        return []
    item, end = sentence.item_from(relative + 1)
    return item if len(item) == end - relative - 1 else []
