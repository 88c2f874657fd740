"""The settings of the evidence coder."""

from dataclasses import field
from typing import Any

from hf_icd.runtime.core.configuration import IcdConfig
from hf_icd.runtime.core.errors import check_choice


class EvidenceConfig(IcdConfig):
    """The evidence coder: it finds phrases that might name a code, and a small ranker decides which to believe.

    Args:
        features: the names of the ranker's inputs, in order.
        negation: `exclude` keeps what a note plainly denies, or says of a relative, below the threshold. `learned`
            follows the training notes' coders instead; CodiEsp's mostly coded such findings.
        longest_match: keep a phrase below the threshold where a longer one around it names a returned code exactly:
            no "appendicitis" beside "acute appendicitis". The built-in coder does; a trained one follows its notes.
        min_notes: training kept no phrase or count from fewer notes, or patients, than this.

    Example:
        >>> model = AutoModel.from_pretrained("runs/codiesp", negation="learned")
    """

    model_type = "icd-evidence"

    features: list[str] = field(default_factory=list)
    hidden_size: int = 96
    negation: str = "exclude"
    longest_match: bool = False
    min_notes: int = 1

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self._check_positive("hidden_size", "min_notes")
        self.excludes_negated()

    def excludes_negated(self) -> bool:
        check_choice("negation", self.negation, ("exclude", "learned"))
        return self.negation == "exclude"
