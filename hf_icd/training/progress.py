"""Training progress, on standard error."""

import sys
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback


class TrainingBar(TrainerCallback):
    """A bar, and a line for each measurement. The stock callbacks print to standard output, which is for results."""

    def __init__(self) -> None:
        self.bar: Any = None
        self.loss: float | None = None

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if state.is_world_process_zero and not args.disable_tqdm:
            self.bar = tqdm(total=state.max_steps, initial=state.global_step, unit="batch", disable=None, leave=False)

    def on_step_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.update(state.global_step - self.bar.n)

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **kwargs: Any) -> None:
        self.loss = logs.get("loss", self.loss)
        if self.bar is not None and "eval_map" in logs:
            loss = "" if self.loss is None else f"loss {self.loss:.3f}, "
            measured = f"held-out MAP {logs['eval_map']:.3f}, F1 {logs['eval_f1']:.3f}"
            tqdm.write(f"epoch {state.epoch:.3g} of {state.num_train_epochs}: {loss}{measured}", file=sys.stderr)

    def on_train_end(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None
