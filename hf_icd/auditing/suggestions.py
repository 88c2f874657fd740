"""What the coder made of a note, as an audit asks for it. Any code may be asked about, returned or not."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from hf_icd.runtime.core.interface import CodeResult, Evidence
from hf_icd.runtime.guidelines.claim import moved
from hf_icd.runtime.guidelines.problems import BELIEVED
from hf_icd.runtime.terminology.systems import ICD10CM, system_of
from hf_icd.runtime.text.clinical.statuses import FAMILY, HISTORICAL, PRESENT

LEAST_SEEN = 0.02  # A code that a rule left out keeps this score,
_OVERRULED = 0.1  # and this one if the note does document it.
NOTICED = 0.2  # From this score, no rule left a code out.


class Suggestions:
    """The coder's results from `LEAST_SEEN` up. Scores are on the scale where the model's threshold is `BELIEVED`."""

    def __init__(self, results: Sequence[CodeResult], config: Any) -> None:
        self._results, self._config = {result["label"]: result for result in results}, config
        self.labels = list(self._results)
        self._families: dict[str, list[str]] = defaultdict(list)
        for label in self.labels:
            self._families[self._family(label)].append(label)

    def scaled(self, score: float) -> float:
        return moved(score, self._config.threshold, BELIEVED)

    def score(self, label: str) -> float:
        return self.scaled(self._results[label]["score"]) if label in self._results else 0.0

    def reason(self, label: str) -> str | None:
        return self._results[label].get("reason") if label in self._results else None

    def role(self, label: str) -> str:
        return self._results[label].get("role", "")

    def evidence(self, label: str) -> list[Evidence]:
        return self._results[label]["evidence"] if label in self._results else []

    def siblings(self, label: str) -> list[str]:
        """List the other results of a code's category, the nearest first."""
        others = (other for other in self._families[self._family(label)] if other != label)
        return sorted(others, key=lambda other: [own != other[at : at + 1] for at, own in enumerate(label)])

    def is_diagnosis(self, label: str) -> bool:
        return system_of(label, self._config.code_systems).name == ICD10CM

    def is_denied(self, label: str) -> bool:
        """Tell whether the note names it only as absent, feared, doubtful or a relative's."""
        of_relative = system_of(label, self._config.code_systems).is_family_history(label)
        affirming = (PRESENT, HISTORICAL, *[FAMILY] * of_relative)
        statuses = [span.get("status", PRESENT) for span in self.evidence(label)]
        return self.score(label) < NOTICED and bool(statuses) and not any(own in affirming for own in statuses)

    def is_overruled(self, label: str) -> bool:
        """Tell whether the note documents it, and a rule leaves it out all the same."""
        return bool(self.reason(label)) and _OVERRULED <= self.score(label) < NOTICED

    def _family(self, label: str) -> str:
        system = system_of(label, self._config.code_systems)
        return system.relatives(label).category if system.has_tree else label
