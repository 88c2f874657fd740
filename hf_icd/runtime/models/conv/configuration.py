"""The settings of the convolutional models."""

from dataclasses import field
from typing import Any

from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.models.labels.configuration import FixedLabelConfig


class ConvConfig(FixedLabelConfig):
    """What CAML and MVC share. The defaults are the original CAML's.

    Args:
        description_weight: λ of the description loss (eq. 3). Above 0 it makes DR-CAML or MVC-RLDA.
        description_target: the label vectors that this loss moves, `output` or `attention`.
        description_tokens: how much of a description is read.
        subword_buckets: above 0, a word's embedding is the mean of its subwords', which are hashed to this many rows.
        subwords_per_word: the most subwords that a word has.
    """

    vocab_size: int = 2
    pad_token_id: int = 0
    embedding_dim: int = 100
    num_filters: int = 50
    description_weight: float = 0.0
    description_target: str = "output"
    description_tokens: int = 32
    subword_buckets: int = 0
    subwords_per_word: int = 16

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self._check_positive("vocab_size", "embedding_dim", "num_filters", "description_tokens", "subwords_per_word")
        check_choice("description_target", self.description_target, ("output", "attention"))


class CamlConfig(ConvConfig):
    """CAML (Mullenbach et al. 2018), or DR-CAML with a `description_weight`.

    Example:
        >>> model = CamlForIcdCoding(CamlConfig(vocab_size=5000, id2label={0: "I10", 1: "E11.9"}))
    """

    model_type = "icd-caml"

    kernel_size: int = 10

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self._check_positive("kernel_size")

    @property
    def kernel_sizes(self) -> list[int]:
        return [self.kernel_size]


class MvcConfig(ConvConfig):
    """MVC-LDA (Sadoughi et al. 2018), or MVC-RLDA with a `description_weight`. The default kernel sizes are ours."""

    model_type = "icd-mvc"

    kernel_sizes: list[int] = field(default_factory=lambda: [4, 6, 8, 10])
    description_target: str = "attention"

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.kernel_sizes = list(self.kernel_sizes)
        if not self.kernel_sizes or any(not isinstance(size, int) or size < 1 for size in self.kernel_sizes):
            raise IcdError(f"kernel_sizes must be whole numbers of 1 or more, not {self.kernel_sizes}.")
