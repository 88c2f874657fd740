"""What the ranker is told about a candidate. Each feature has a name, and a size of about 1.

A checkpoint names the features that it uses, so new ones may be added, but none may change its meaning.
"""

from functools import cached_property

import numpy as np

from .evidence_candidates import Matcher
from .evidence_context import Passage, read_passage
from .evidence_counts import mix
from .evidence_terms import Source
from .evidence_words import EXACT, LINK, ROOT, SPELLING

Features = dict[str, np.ndarray]
_FLAGS = ("procedure", "final", "unspecified", "other", "family_history", "padded")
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
        return (
            self._match()
            | self._layout()
            | self._description()
            | self._code()
            | self._context()
            | self.count_features()
        )

    @property
    def spans(self) -> np.ndarray:
        """[candidates, 2] character offsets."""
        return np.stack([self.passage.starts[self.candidates.first], self.passage.ends[self.candidates.last]], axis=1)

    @property
    def is_barred(self) -> np.ndarray:
        """Whether the note plainly says that the patient doesn't have this."""
        passage, found = self.passage, self.candidates
        is_family_code = self.lexicon.trait("family_history")[found.labels] > 0
        is_theirs = passage.of_relative[found.anchors] & ~is_family_code
        return (
            passage.denied[found.first]
            | passage.denied[found.anchors] & self._is_negated
            | passage.excluded[found.last]
            | is_theirs
        )

    @cached_property
    def _is_negated(self) -> np.ndarray:
        """A cue that is among the term's own words ("linfoma no Hodgkin") negates nothing."""
        found = self.candidates
        cue = found.anchors - self.passage.since["negation"][found.anchors]
        return (cue < found.anchors) & ~((found.positions == cue[:, None]).any(axis=1) & (found.first < cue))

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
            "is_exact": self._coverage > 0.999,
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
            apart = np.abs(np.arange(len(passage))[:, None] + 0.25 - named)
            apart += 1000 * (passage.sentence[:, None] != passage.sentence[named])
            distance = apart.min(axis=1)
            side = passage.side[named[apart.argmin(axis=1)]] * (distance < 1000)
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
        grade = np.where(self.is_borrowed, -1, (self._coverage > _STRONG) * 1 + (self._coverage > 0.999))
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
            "code_previous": (code, previous),
            "code_next": (code, following),
        }
        of_place = {
            "phrase": (phrase, system),
            "anchor": (anchor, system),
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
    return [name for name in reading.features() if with_counts or name not in reading.count_features()]
