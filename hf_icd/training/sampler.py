"""Training batches of like length."""

from collections.abc import Iterator, Sequence

import numpy as np
from torch.utils.data import Sampler

_JITTER = 0.1  # Lengths are blurred by this share, so that batches differ from epoch to epoch.


class LengthBucketSampler(Sampler[int]):
    """The order depends on the seed and the epoch alone, so a resumed run sees what an unbroken one would."""

    def __init__(self, lengths: Sequence[int], batch_size: int, seed: int) -> None:
        self.lengths, self.batch_size, self.seed, self.epoch = np.array(lengths), batch_size, seed, 0

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.lengths)

    def __iter__(self) -> Iterator[int]:
        generator = np.random.default_rng([self.seed, self.epoch])
        order = np.argsort(self.lengths * generator.uniform(1 - _JITTER, 1 + _JITTER, len(self)))
        short = len(order) % self.batch_size  # The one incomplete batch must come last.
        batches = generator.permutation(order[short:].reshape(-1, self.batch_size))
        return iter([*batches.ravel().tolist(), *order[:short].tolist()])
