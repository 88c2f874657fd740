"""`TrainingArguments` with defaults that suit ICD coding."""

import os
from dataclasses import dataclass

import torch
from transformers import TrainingArguments

from hf_icd.runtime.core.errors import IcdError


@dataclass
class IcdTrainingArguments(TrainingArguments):
    """By default: measure and save every epoch, keep the best by held-out MAP, report to nobody, push privately.

    Args:
        hierarchy_weight: λ of the hierarchical loss (eq. 8).
        encoder_learning_rate: in place of `learning_rate`, for the weights of a pretrained encoder.
    """

    hierarchy_weight: float = 0.0
    encoder_learning_rate: float | None = None
    learning_rate: float = 5e-3
    num_train_epochs: float = 10
    per_device_eval_batch_size: int = 16
    eval_strategy: str = "epoch"
    save_strategy: str = "epoch"
    logging_strategy: str = "epoch"
    save_total_limit: int | None = 2
    load_best_model_at_end: bool | None = None
    metric_for_best_model: str | None = "map"
    remove_unused_columns: bool = False
    report_to: str | list[str] | None = "none"
    hub_private_repo: bool | None = True
    ddp_broadcast_buffers: bool | None = False
    ddp_find_unused_parameters: bool | None = False

    def __post_init__(self) -> None:
        if not 0 <= self.hierarchy_weight < 1:
            raise IcdError(f"The hierarchy weight must be from 0 to below 1, not {self.hierarchy_weight}.")
        if self.load_best_model_at_end is None:
            self.load_best_model_at_end = self.eval_strategy == self.save_strategy != "no"
        if not torch.accelerator.is_available():
            # Without `use_cpu`, the processes of `torchrun` would each train alone, and say nothing.
            self.use_cpu, self.dataloader_pin_memory = True, False
            if int(os.environ.get("WORLD_SIZE", "1")) > 1:
                self.ddp_backend: str | None = self.ddp_backend or "gloo"
        super().__post_init__()

    @property
    def n_gpu(self) -> int:
        """A process trains on one GPU. With more, the trainer would multiply the batch and use `DataParallel`."""
        return min(super().n_gpu, 1)

    @property
    def idle_gpus(self) -> int:
        """The GPUs that this process sees and leaves unused."""
        return super().n_gpu - self.n_gpu


def has_bfloat16() -> bool:
    """Tell whether the device computes in bfloat16 itself. Emulating it is slower than float32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # An older torch can't tell, and so gets float32.
    features: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
    return not torch.accelerator.is_available() and bool(features.get("amx_bf16") or features.get("avx512_bf16"))
