"""What the ranker is told about a candidate. Each feature has a name, and a size of about 1.

A checkpoint names the features that it uses, so new ones may be added, but none may change its meaning.
"""

from functools import cached_property

import numpy as np

from hf_icd.runtime.models.evidence.counts import mix
from hf_icd.runtime.models.evidence.matcher import Matcher
from hf_icd.runtime.models.evidence.spelling import EXACT, LINK, ROOT, SPELLING
from hf_icd.runtime.models.evidence.terms import Source
from hf_icd.runtime.text.passage import Passage, digit_of, hash_words, read_passage

Features = dict[str, np.ndarray]
_FLAGS = ("procedure", "final", "unspecified", "other", "family_history", "padded")
_GENERAL_CHAPTERS = hash_words(list("RTZ"))  # Symptoms and the like say little of what a note is about.
_OFTEN = 0.25
_EXACT = 0.999
_STRONG = 0.85  # The coverage from which a match counts as whole.


class Reading:
    """A passage's candidates, with their features."""

    def __init__(self, passage: Passage, matcher: Matcher) -> None:
        self.passage, self.lexicon, self.memory = passage, matcher.lexicon, matcher.memory
        self.matches = matcher.match_words(passage)
        self.candidates = found = matcher.find(passage, self.matches)
        self._rows = np.arange(len(found))
        self._words = self.lexicon.term_words[found.terms]  # [candidates, TERM_WORDS], like the next three.
        self._weights = self.lexicon.weights[self._words]
        self._likeness = self.matches.likeness[found.found]
        self._missing = self._weights * (found.found == 0)
        self._coverage = (self._weights * self._likeness).sum(axis=1) / self._weights.sum(axis=1)
        self._ordered = np.sort(found.positions, axis=1)
        self._is_new = np.diff(self._ordered, axis=1, prepend=-1) > 0
        self.is_borrowed = found.labels != self.lexicon.term_labels[found.terms]
        self.is_procedure = self.lexicon.trait("procedure")[found.labels]

    def features(self) -> Features:
        matched = self._match() | self._layout() | self._rivals() | self._description()
        return matched | self._code() | self._context() | self.count_features()

    @cached_property
    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """[candidates, 2] the words before and after the match, or its own at a clause's edge; and their keys."""
        passage = self.passage
        edges = np.stack([self.candidates.first, self.candidates.last], axis=1)
        beside = (edges + np.array([-1, 1])).clip(0, len(passage) - 1)
        gaps = passage.starts[np.maximum(edges, beside)] - passage.ends[np.minimum(edges, beside)]
        words = np.where((passage.clause[beside] == passage.clause[edges]) & (gaps <= len(" of ")), beside, edges)
        return words, mix(np.array([1, 2]), passage.hashes[words], self.is_procedure[:, None])

    @cached_property
    def spans(self) -> np.ndarray:
        """[candidates, 2] character offsets. A span takes in a neighbour that mentions often do: "chronic", "left"."""
        words, keys = self.neighbours
        seen, taken = np.moveaxis(self.memory.counts.look_up(keys), -1, 0)
        edges = np.stack([self.candidates.first, self.candidates.last], axis=1)
        first, last = np.where(taken >= _OFTEN * (seen + 1), words, edges).T
        return np.stack([self.passage.starts[first], self.passage.ends[last]], axis=1)

    @property
    def is_literal(self) -> np.ndarray:
        """Whether the note has the term's very words, with no other between them."""
        found = self.candidates
        return (self._coverage > _EXACT) & (found.last - found.first < self._is_new.sum(axis=1)) & ~self.is_borrowed

    @cached_property
    def is_barred(self) -> np.ndarray:
        """Whether the note plainly says that the patient doesn't have this."""
        passage, found = self.passage, self.candidates
        is_family_code = self.lexicon.trait("family_history")[found.labels] > 0
        is_theirs = (passage.of_relative[found.anchors] | passage.of_relative[found.last]) & ~is_family_code
        return (
            passage.denied[found.first]
            | passage.denied[found.anchors] & self._is_negated
            | passage.denied[found.last] & self._is_negated_at(found.last)  # "COPD without exacerbation"
            | passage.excluded[found.last]
            | passage.negative[found.last] & (self.is_procedure == 0)  # A negative biopsy was still taken.
            | is_theirs
            | self._has_other_grade
        )

    @cached_property
    def _is_negated(self) -> np.ndarray:
        return self._is_negated_at(self.candidates.anchors)

    def _is_negated_at(self, words: np.ndarray) -> np.ndarray:
        """A cue that is among the term's own words ("linfoma no Hodgkin") negates nothing."""
        found = self.candidates
        cue = words - self.passage.since["negation"][words]
        return (cue < words) & ~((found.positions == cue[:, None]).any(axis=1) & (found.first < cue))

    @cached_property
    def _has_other_grade(self) -> np.ndarray:
        """Whether the match says "type 1", or stands beside it, where the code's description says "type 2"."""
        passage, found, lexicon = self.passage, self.candidates, self.lexicon
        is_wrong, is_right = np.zeros((2, len(found)), dtype=bool)
        for position, digit in passage.grades:
            graded = lexicon.word_ids.get(passage.stems[position], -1)
            is_near = (found.first - 2 <= position) & (position <= found.last + 2)
            rows = np.flatnonzero(is_near & (passage.sentence[found.anchors] == passage.sentence[position]))
            descriptions = lexicon.term_words[lexicon.descriptions[found.labels[rows]]]
            for row, words in zip(rows, descriptions.tolist(), strict=True):
                if graded in words and len(digits := {digit_of(lexicon.words[word]) for word in words} - {""}) == 1:
                    (is_right if digit in digits else is_wrong)[row] = True
        return is_wrong & ~is_right

    def _match(self) -> Features:
        found, weights = self.candidates, self._weights
        kinds = self.matches.kinds[found.found]
        mass = weights.sum(axis=1)
        sources = self.lexicon.term_sources[found.terms]
        length = self.lexicon.trait("length").view(np.int8)
        return {
            "quality": found.quality,
            "is_borrowed": self.is_borrowed,
            "longer_than_lender": (length[found.labels] - length[self.lexicon.term_labels[found.terms]]).clip(-1, 1),
            "coverage": self._coverage,
            "is_whole": self._missing.sum(axis=1) == 0,
            "is_exact": self._coverage > _EXACT,
            "exact_share": (weights * (kinds == EXACT)).sum(axis=1) / mass,
            "spelling_share": (weights * (kinds == SPELLING)).sum(axis=1) / mass,
            "root_share": (weights * (kinds == ROOT)).sum(axis=1) / mass,
            "link_share": (weights * (kinds == LINK)).sum(axis=1) / mass,
            "weakest_likeness": np.where(found.found > 0, self._likeness, 1).min(axis=1),
            "matched_weight": self._coverage * mass / 15,
            "rarest_matched": (weights * self._likeness).max(axis=1) / 8,
            "rarest_missing": self._missing.max(axis=1) / 8,
            "missing_words": (self._missing > 0).sum(axis=1) / 2,
            "is_head_missing": found.found[:, 0] == 0,
            "term_length": (self._words > 0).sum(axis=1) / 3,
            "passage_coverage": (weights * self.matches.best[self._words]).sum(axis=1) / mass,
            "support": np.log1p(self.memory.support[found.terms]),
            "is_learned": self.memory.support[found.terms] > 0,
        } | {f"from_{str(source.name).lower()}": sources & source.value > 0 for source in Source}

    def _layout(self) -> Features:
        passage, found = self.passage, self.candidates
        size = self._is_new.sum(axis=1)
        gaps = found.last - found.first + 1 - size
        previous, following = (found.first - 1).clip(min=0), (found.last + 1).clip(max=len(passage) - 1)
        is_matched = found.found > 0
        furthest = np.maximum.accumulate(np.where(is_matched, found.positions, -1), axis=1)
        rarity = self.lexicon.weights[[self.lexicon.word_ids.get(stem, 0) for stem in passage.stems]]
        joins_previous = (previous < found.first) & (passage.clause[previous] == passage.clause[found.first])
        joins_next = (following > found.last) & (passage.clause[following] == passage.clause[found.last])
        return {
            "note_words": size / 2,
            "is_one_word": size == 1,
            "gaps": np.log1p(gaps),
            "is_contiguous": gaps == 0,
            "is_in_order": ~(is_matched & (found.positions < furthest)).any(axis=1),
            "clauses": np.log1p(passage.clause[found.last] - passage.clause[found.first]),
            "characters": np.log(passage.ends[found.last] - passage.starts[found.first]) - 2.5,
            "anchor_characters": (passage.ends - passage.starts)[found.anchors].clip(max=20) / 10,
            "is_upper": passage.is_upper[found.anchors],
            "joins_previous": joins_previous,
            "joins_next": joins_next,
            "touches_previous": joins_previous & (passage.starts[found.first] - passage.ends[previous] < 2),
            "touches_next": joins_next & (passage.starts[following] - passage.ends[found.last] < 2),
            "previous_rarity": joins_previous * rarity[previous] / 8,
            "next_rarity": joins_next * rarity[following] / 8,
            "place": found.anchors / len(passage),
            "is_first_sentence": passage.sentence[found.anchors] == 0,
        }

    def _rivals(self) -> Features:
        """How this match stands against others that use its words: "knee pain" explains "pain" away."""
        found = self.candidates
        places = 2 * found.positions + self.is_procedure[:, None]
        anchors = 2 * found.anchors + self.is_procedure
        size = self._is_new.sum(axis=1)
        is_close = (found.last - found.first - size < 2) & ~self.is_borrowed
        is_whole, is_exact = is_close & (self._coverage > _STRONG), is_close & (self._coverage > _EXACT)
        is_familiar = (self.memory.frequency[found.labels] > 0) | self.lexicon.is_common[found.labels]

        def best(values: np.ndarray) -> np.ndarray:
            highest = np.zeros(2 * len(self.passage))
            np.maximum.at(highest, places.ravel(), np.repeat(values.astype(float), places.shape[1]))
            return highest[places]

        margins = best(found.quality) - found.quality[:, None]
        ties = np.bincount(anchors, found.quality > best(found.quality).min(axis=1) - 0.03, 2 * len(self.passage))
        return {
            "behind_somewhere": 2 * margins.max(axis=1),
            "behind_everywhere": 2 * margins.min(axis=1),
            "ties": np.log1p(ties[anchors]),
            "inside_whole": (best(size * is_whole).min(axis=1) - size).clip(-1, 2),
            "inside_exact": (best(size * is_exact).min(axis=1) - size).clip(-1, 2),
            "inside_familiar": (best(size * (is_whole & is_familiar)).min(axis=1) - size).clip(-1, 2),
        }

    def _description(self) -> Features:
        """How much of the code's own description is there, whichever term was matched."""
        found = self.candidates
        words = self.lexicon.term_words[self.lexicon.descriptions[found.labels]]
        weights = self.lexicon.weights[words]
        mass = weights.sum(axis=1).clip(min=1)
        nearby = self.matches.likeness[self.matches.nearest(words, found.anchors, self.passage)]
        anywhere = self.matches.best[words]
        return {
            "description_weight": mass / 20,
            "description_in_sentence": (weights * nearby).sum(axis=1) / mass,
            "description_in_passage": (weights * anywhere).sum(axis=1) / mass,
            "description_missing_in_sentence": (weights * (1 - nearby)).max(axis=1) / 8,
            "description_missing_in_passage": (weights * (1 - anywhere)).max(axis=1) / 8,
        }

    def _code(self) -> Features:
        labels = self.candidates.labels
        frequency = self.memory.frequency[labels]
        traits = {f"is_{name}": self.lexicon.trait(name)[labels] for name in _FLAGS}
        lengths = {f"has_{size}_characters": self.lexicon.trait("length")[labels] == size for size in range(3, 8)}
        return (
            traits
            | lengths
            | {
                "frequency": np.log1p(frequency) / 2,
                "is_seen": frequency > 0,
                "is_common": self.lexicon.is_common[labels],
            }
            | self._sides()
        )

    def _sides(self) -> Features:
        passage, found = self.passage, self.candidates
        wanted = self.lexicon.trait("side")[found.labels]
        named = np.flatnonzero(passage.side)
        side = np.zeros(len(passage), dtype=np.int64)  # The side that is named nearest to each word, in its sentence,
        distance = np.zeros(len(passage))  # and how near.
        if len(named):
            here = np.arange(len(passage))
            around = named[(np.searchsorted(named, here, "right") - np.array([[1], [0]])).clip(0, len(named) - 1)]
            apart = np.abs(here + 0.25 - around) + 1000 * (passage.sentence != passage.sentence[around])
            distance = apart.min(axis=0)
            side = passage.side[around[apart.argmin(axis=0), here]] * (distance < 1000)
        shares = np.bincount(passage.side[named], minlength=4) / (len(named) + 1)
        said = side[found.anchors]
        nearness = (said > 0) / np.sqrt(1 + distance[found.anchors])
        return {
            "has_side": wanted > 0,
            "side_agrees": nearness * (said == wanted) * 2,
            "side_differs": nearness * ((said != wanted) & (wanted > 0)) * 2,
            "side_unused": nearness * (wanted == 0) * 2,
            "side_in_passage": shares[wanted],
        }

    def _context(self) -> Features:
        passage, found = self.passage, self.candidates
        since = {name: distances[found.anchors] for name, distances in passage.since.items()}
        cue = found.anchors - since["negation"]
        until = passage.until_absence[found.last]
        return {f"after_{name}": (words > 0) / np.sqrt(words.clip(min=1)) for name, words in since.items()} | {
            "is_negated": self._is_negated,
            "is_negated_in_clause": self._is_negated & (passage.clause[cue] == passage.clause[found.anchors]),
            "before_absence": (until > 0) / np.sqrt(until.clip(min=1)),
            "is_barred": self.is_barred,
            "has_other_grade": self._has_other_grade,
            "is_of_relative": passage.of_relative[found.anchors],
        }

    @cached_property
    def keys(self) -> tuple[Features, Features]:
        """Give what is counted in training: first as right when its code is, then as right when it is any evidence."""
        passage, found, lexicon = self.passage, self.candidates, self.lexicon
        code, parent, category, chapter = lexicon.families[found.labels].T
        phrase = (mix(passage.hashes)[self._ordered] * self._is_new).sum(axis=1)
        term = (mix(lexicon.word_hashes[self._words]) * (self._words > 0)).sum(axis=1)
        anchor = passage.hashes[found.anchors]
        spelling = hash_words(passage.words)[found.anchors]  # "Weak" and "weakness" share a stem, and little else.
        is_telling = (self._coverage > _EXACT) & (self.is_procedure == 0) & ~np.isin(chapter, _GENERAL_CHAPTERS)
        chapters, mentions = np.unique(chapter[is_telling], return_counts=True)
        topic = chapters[mentions.argmax()] if len(chapters) else 0
        grade = np.where(self.is_borrowed, -1, (self._coverage > _STRONG) * 1 + (self._coverage > _EXACT))
        missing = lexicon.word_hashes[self._words[self._rows, self._missing.argmax(axis=1)] * self._missing.any(axis=1)]
        weakest = np.where(found.found > 0, self._likeness, 2).argmin(axis=1)
        stand_in = passage.hashes[found.positions[self._rows, weakest]]
        hashes = np.pad(passage.hashes, 1)
        previous, following = hashes[found.first], hashes[found.last + 2]
        before, after = passage.before[found.first], passage.after[found.last]
        system, is_strong = self.is_procedure, grade.clip(max=1)
        of_code = {
            "term": (code, term, grade),
            "code_phrase": (code, phrase),
            "code_anchor": (code, anchor),
            "code": (code, is_strong),
            "parent_phrase": (parent, phrase),
            "category_anchor": (category, anchor),
            "category": (category, is_strong),
            "chapter": (chapter, grade),
            "ending": (lexicon.endings[found.labels], is_strong),
            "missing_word": (missing, system, self.is_borrowed),
            "stand_in": (stand_in, lexicon.word_hashes[self._words[self._rows, weakest]], system, self.is_borrowed),
            "code_spelling": (code, spelling, is_strong),
            "category_topic": (category, topic, is_strong),
            "code_previous": (code, previous),
            "code_next": (code, following),
        }
        of_place = {
            "phrase": (phrase, system),
            "anchor": (anchor, system),
            "spelling": (spelling, system),
            "phrase_before": (phrase, before, system),
            "phrase_next": (phrase, following, system),
            "before": (before, is_strong, system),
            "after": (after, is_strong, system),
            "previous": (previous, is_strong, system),
            "next": (following, is_strong, system),
        }
        salted = [
            {name: mix(int.from_bytes(name.encode(), "big") % 1_000_003, *parts) for name, parts in group.items()}
            for group in (of_code, of_place)
        ]
        return salted[0], salted[1]

    def count_features(self) -> Features:
        keys = self.keys[0] | self.keys[1]
        seen, right = np.moveaxis(self.memory.counts.look_up(np.stack(list(keys.values()))).astype(np.float32), -1, 0)
        columns = {
            "seen": np.log1p(seen) / 3,
            "rate": right / (seen + 0.5),
            "odds": np.log((right + 0.1) / (seen - right + 1) * 10) / 3,
        }
        return {f"{name}_{kind}": rows[i] for i, name in enumerate(keys) for kind, rows in columns.items()}


def feature_names(matcher: Matcher, with_counts: bool) -> list[str]:
    """List the features; a coder that has had no training notes has no use for the counts."""
    reading = Reading(read_passage("word", None), matcher)
    unused = {} if with_counts else reading.count_features()
    return [name for name in reading.features() if name not in unused]
