"""The settings of an ensemble."""

from dataclasses import field
from typing import Any

from hf_icd.runtime.core.configuration import IcdConfig
from hf_icd.runtime.core.errors import IcdError


class EnsembleConfig(IcdConfig):
    """A blend of trained models. `hf_icd.ensemble` makes one.

    Args:
        members: each member's own config, as a dict.
        weights: each member's share of a code's score.
    """

    model_type = "icd-ensemble"

    members: list[dict[str, Any]] = field(default_factory=list)
    weights: list[float] = field(default_factory=list)

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if len(self.weights) != len(self.members) or any(weight <= 0 for weight in self.weights):
            raise IcdError("An ensemble needs one weight above 0 for each member.")

    def mark_as_current(self) -> None:
        super().mark_as_current()
        self.members = [member | {"format_version": self.format_version} for member in self.members]
