"""What the ranker is told about a candidate. Each feature has a name, and is scaled to a size of about 1.

A checkpoint names the features that it uses, so new ones may be added, but none may change its meaning.
"""

import numpy as np

from hf_icd.runtime.core.interface import Objection
from hf_icd.runtime.models.evidence.candidates import MatchedPassage
from hf_icd.runtime.models.evidence.count_keys import PLACE_KEYS, Aspects
from hf_icd.runtime.models.evidence.lexicon import Origin
from hf_icd.runtime.models.evidence.objections import is_negated_at
from hf_icd.runtime.models.evidence.spelling import EXACT, LINK, ROOT, SPELLING
from hf_icd.runtime.text.clinical.sections import SECTIONS
from hf_icd.runtime.text.clinical.statuses import STATUSES
from hf_icd.runtime.text.language import SIDES

Features = dict[str, np.ndarray]  # Name → [candidates]
_FLAGS = ("final", "unspecified", "other", "family_history", "padded")
_TIE = 0.03  # Qualities this near are as good as each other.
_OTHER_SENTENCE = 1000  # A distance that stands for "out of reach".
_PREFER_FOLLOWING = 0.25  # Of two sides at the same distance, the one after a word is its own.


def features_of(matched: MatchedPassage, objections: np.ndarray) -> Features:
    """Give every feature that needs no training notes."""
    wording = _match(matched) | _layout(matched) | _rivals(matched) | _description(matched)
    wording |= matched.backing.features if matched.backing else {}
    return wording | _code(matched) | _sides(matched) | _context(matched, objections) | _place_in_note(matched)


def count_features(matched: MatchedPassage) -> Features:
    """Give how often each of the candidate's keys was seen in training, and how often it was right."""
    aspects = Aspects(matched)
    keys = aspects.keys(aspects.code_keys | PLACE_KEYS)
    tallies = matched.memory.counts.look_up(np.stack(list(keys.values())))
    seen, right = np.moveaxis(tallies.astype(np.float32), -1, 0)  # [keys, candidates]
    columns = {
        "seen": np.log1p(seen) / 3,
        "rate": right / (seen + 0.5),
        "odds": np.log((right + 0.1) / (seen - right + 1) * 10) / 3,  # 0 for a key that was never seen.
    }
    return {f"{name}_{kind}": rows[i] for i, name in enumerate(keys) for kind, rows in columns.items()}


def _match(matched: MatchedPassage) -> Features:
    """How much of the term is there, and what kind of term it is."""
    found, lexicon, weights, missing = matched.candidates, matched.lexicon, matched.weights, matched.missing_weights
    kinds, mass = matched.words.kinds[found.matches], weights.sum(axis=1)
    origins, support = lexicon.term_origins[found.terms], matched.memory.support[found.terms]
    length = lexicon.traits["length"].view(np.int8)
    return {
        "quality": found.quality,
        "is_borrowed": matched.is_borrowed,
        "longer_than_lender": (length[found.labels] - length[lexicon.term_labels[found.terms]]).clip(-1, 1),
        "coverage": matched.coverage,
        "is_whole": missing.sum(axis=1) == 0,
        "is_exact": matched.is_exact,
        "exact_share": (weights * (kinds == EXACT)).sum(axis=1) / mass,
        "spelling_share": (weights * (kinds == SPELLING)).sum(axis=1) / mass,
        "root_share": (weights * (kinds == ROOT)).sum(axis=1) / mass,
        "link_share": (weights * (kinds == LINK)).sum(axis=1) / mass,
        "weakest_likeness": np.where(matched.is_found, matched.likeness, 1).min(axis=1),
        "matched_weight": matched.coverage * mass / 15,
        "rarest_matched": (weights * matched.likeness).max(axis=1) / 8,
        "rarest_missing": missing.max(axis=1) / 8,
        "missing_words": (missing > 0).sum(axis=1) / 2,
        "is_head_missing": ~matched.is_found[:, 0],
        "term_length": (matched.term_words > 0).sum(axis=1) / 3,
        "passage_coverage": (weights * matched.words.best[matched.term_words]).sum(axis=1) / mass,
        "support": np.log1p(support),
        "is_learned": support > 0,
    } | {f"from_{str(origin.name).lower()}": origins & origin.value > 0 for origin in Origin}


def _layout(matched: MatchedPassage) -> Features:
    """How the matched words lie in the note."""
    passage, found, first, last = matched.passage, matched.candidates, matched.first, matched.last
    previous, following = (first - 1).clip(min=0), (last + 1).clip(max=len(passage) - 1)
    furthest = np.maximum.accumulate(np.where(matched.is_found, found.positions, -1), axis=1)
    rarity = matched.lexicon.weights[[matched.lexicon.word_ids.get(stem, 0) for stem in passage.stems]]
    joins_previous = (previous < first) & (passage.clause[previous] == passage.clause[first])
    joins_next = (following > last) & (passage.clause[following] == passage.clause[last])
    return {
        "note_words": matched.size / 2,
        "is_one_word": matched.size == 1,
        "gaps": np.log1p(matched.gaps),
        "is_contiguous": matched.gaps == 0,
        "is_in_order": ~(matched.is_found & (found.positions < furthest)).any(axis=1),
        "clauses": np.log1p(passage.clause[last] - passage.clause[first]),
        "characters": np.log(passage.ends[last] - passage.starts[first]) - 2.5,
        "anchor_characters": (passage.ends - passage.starts)[found.anchors].clip(max=20) / 10,
        "is_upper": passage.is_upper[found.anchors],
        "joins_previous": joins_previous,
        "joins_next": joins_next,
        "touches_previous": joins_previous & (passage.starts[first] - passage.ends[previous] < 2),
        "touches_next": joins_next & (passage.starts[following] - passage.ends[last] < 2),
        "previous_rarity": joins_previous * rarity[previous] / 8,
        "next_rarity": joins_next * rarity[following] / 8,
        "place": found.anchors / len(passage),
        "is_first_sentence": passage.sentence[found.anchors] == 0,
    }


def _rivals(matched: MatchedPassage) -> Features:
    """How this match stands against others of its system that use its words: "knee pain" explains "pain" away."""
    found, size = matched.candidates, matched.size
    places, anchors = matched.lanes(found.positions), matched.lanes(found.anchors)
    all_places = len(matched.passage) * len(matched.lexicon.systems)
    is_close = (matched.gaps <= 2) & ~matched.is_borrowed
    is_whole, is_exact = is_close & matched.is_strong, is_close & matched.is_exact
    is_familiar = (matched.memory.frequency[found.labels] > 0) | matched.lexicon.is_common[found.labels]

    def best(values: np.ndarray) -> np.ndarray:
        """Give [candidates, TERM_WORDS]: at each of a candidate's words, the highest value of any that uses it."""
        highest = np.zeros(all_places)
        np.maximum.at(highest, places.ravel(), np.repeat(values.astype(float), places.shape[1]))
        return highest[places]

    def inside(is_counted: np.ndarray) -> np.ndarray:
        """Give how many words longer the counted matches are that use every word of this one."""
        return (best(size * is_counted).min(axis=1) - size).clip(-1, 2)

    best_quality = best(found.quality)
    margins = best_quality - found.quality[:, None]
    ties = np.bincount(anchors, found.quality > best_quality.min(axis=1) - _TIE, all_places)
    return {
        "behind_somewhere": 2 * margins.max(axis=1),
        "behind_everywhere": 2 * margins.min(axis=1),
        "ties": np.log1p(ties[anchors]),
        "inside_whole": inside(is_whole),
        "inside_exact": inside(is_exact),
        "inside_familiar": inside(is_whole & is_familiar),
    }


def _description(matched: MatchedPassage) -> Features:
    """How much of the code's own description is there, whichever term was matched."""
    words = matched.lexicon.description_words(matched.candidates.labels)
    weights = matched.lexicon.weights[words]
    mass = weights.sum(axis=1).clip(min=1)
    nearby = matched.words.likeness[matched.words.nearest(words, matched.candidates.anchors)]
    anywhere = matched.words.best[words]
    return {
        "description_weight": mass / 20,
        "description_in_sentence": (weights * nearby).sum(axis=1) / mass,
        "description_in_passage": (weights * anywhere).sum(axis=1) / mass,
        "description_missing_in_sentence": (weights * (1 - nearby)).max(axis=1) / 8,
        "description_missing_in_passage": (weights * (1 - anywhere)).max(axis=1) / 8,
    }


def _code(matched: MatchedPassage) -> Features:
    labels, traits = matched.candidates.labels, matched.lexicon.traits
    frequency, length = matched.memory.frequency[labels], traits["length"][labels]
    return {
        "is_procedure": matched.is_procedure,
        **{f"is_{name}": traits[name][labels] for name in _FLAGS},
        **{f"has_{size}_characters": length == size for size in range(3, 8)},
        "frequency": np.log1p(frequency) / 2,
        "reports": traits["reports"][labels] / 12,
        "is_seen": frequency > 0,
        "is_common": matched.lexicon.is_common[labels],
    }


def _sides(matched: MatchedPassage) -> Features:
    """Whether the side that the code names is the one that the note names nearest to the match."""
    passage, anchors = matched.passage, matched.candidates.anchors
    wanted = matched.lexicon.traits["side"][matched.candidates.labels]
    named = np.flatnonzero(passage.side)
    said, distance = np.zeros(len(anchors), dtype=np.int64), np.zeros(len(anchors))
    if len(named):
        following = np.searchsorted(named, anchors, "right")
        around = named[np.stack([following - 1, following]).clip(0, len(named) - 1)]  # [2, candidates]
        is_elsewhere = passage.sentence[anchors] != passage.sentence[around]
        apart = np.abs(anchors + _PREFER_FOLLOWING - around) + _OTHER_SENTENCE * is_elsewhere
        distance = apart.min(axis=0)
        said = passage.side[around[apart.argmin(axis=0), np.arange(len(anchors))]] * (distance < _OTHER_SENTENCE)
    shares = np.bincount(passage.side[named], minlength=len(SIDES) + 1) / (len(named) + 1)
    nearness = (said > 0) / np.sqrt(1 + distance)
    return {
        "has_side": wanted > 0,
        "side_agrees": nearness * (said == wanted) * 2,
        "side_differs": nearness * ((said != wanted) & (wanted > 0)) * 2,
        "side_unused": nearness * (wanted == 0) * 2,
        "side_in_passage": shares[wanted],
    }


def _context(matched: MatchedPassage, objections: np.ndarray) -> Features:
    passage, anchors = matched.passage, matched.candidates.anchors
    since = {name: distances[anchors] for name, distances in passage.since.items()}
    is_negated, cue = is_negated_at(matched, anchors), anchors - since["negation"]
    return {f"after_{name}": _nearness(words) for name, words in since.items()} | {
        "is_negated": is_negated,
        "is_negated_in_clause": is_negated & (passage.clause[cue] == passage.clause[anchors]),
        "before_absence": _nearness(passage.until_absence[matched.last]),
        "is_barred": objections & (Objection.DENIED | Objection.OF_RELATIVE | Objection.OTHER_GRADE).value > 0,
        "has_other_grade": objections & Objection.OTHER_GRADE.value > 0,
        "is_of_relative": passage.of_relative[anchors],
    }


def _place_in_note(matched: MatchedPassage) -> Features:
    status, section, is_listed, _ = (column[matched.candidates.anchors] for column in matched.passage.layout)
    statuses = {f"status_{name}": status == number for number, name in enumerate(STATUSES) if number}
    sections = {f"in_{name}": section == number for number, name in enumerate(SECTIONS, 1)}
    return statuses | sections | {"is_listed": is_listed}


def _nearness(words: np.ndarray) -> np.ndarray:
    """Give 1 beside a cue, less further away, and 0 for the distance 0, which means that there is none."""
    return (words > 0) / np.sqrt(words.clip(min=1))
