"""The settings of the evidence coder."""

from dataclasses import field
from typing import Any

from .configuration import IcdConfig
from .errors import check_choice


class EvidenceConfig(IcdConfig):
    """The evidence coder: it finds phrases that might name a code, and a small ranker decides which to believe.

    Args:
        features: the names of the ranker's inputs, in order.
        num_rankers: how many rankers are trained side by side and averaged.
        negation: `exclude` keeps what a note plainly denies, or says of a relative, below the threshold. `learned`
            follows the training notes' coders instead; CodiEsp's mostly coded such findings.

    Example:
        >>> model = AutoModel.from_pretrained("runs/codiesp", negation="learned")
    """

    model_type = "icd-evidence"

    features: list[str] = field(default_factory=list)
    hidden_size: int = 96
    num_rankers: int = 3
    negation: str = "exclude"

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self._check_positive("hidden_size", "num_rankers")
        self.excludes_negated()

    def excludes_negated(self) -> bool:
        check_choice("negation", self.negation, ("exclude", "learned"))
        return self.negation == "exclude"
