"""The processor of an ensemble: one processor for each member."""

import tempfile
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.interface import Fetch, IcdProcessor
from hf_icd.runtime.models.kinds import TRAINED_CLASSES


def member_class(config: dict[str, Any]) -> Any:
    for model_class in TRAINED_CLASSES:
        if model_class.config_class.model_type == config["model_type"]:
            return model_class
    raise IcdError(f"An ensemble can't hold a model of the kind {config['model_type']}: give its members instead.")


def member_config(config: dict[str, Any], dtype: Any = None) -> Any:
    """Give a member's config. `dtype` replaces its own and its encoder's, since an encoder is built in its config's."""
    own = member_class(config).config_class.from_dict(dict(config))
    for part in [own, *(getattr(own, name) for name in own.sub_configs)] if dtype else ():
        part.dtype = dtype
    return own


@dataclass
class EncodedByEach:
    parts: list[Sized]

    def __len__(self) -> int:
        return max(map(len, self.parts))


class EnsembleProcessor(IcdProcessor):
    def __init__(self, members: Sequence[IcdProcessor]) -> None:
        self.members = list(members)

    def encode(self, text: str) -> EncodedByEach:
        return EncodedByEach([member.encode(text) for member in self.members])

    def examples(self, records: Any) -> NoReturn:
        raise IcdError("An ensemble is not trained: train its members, then blend them with `hf-icd ensemble`.")

    def collate(self, examples: Any) -> NoReturn:
        self.examples(examples)

    def save(self, folder: Path) -> None:
        """A checkpoint is flat, so each member's files get a prefix."""
        for index, member in enumerate(self.members):
            with tempfile.TemporaryDirectory(dir=folder) as own:
                member.save(Path(own))
                for path in Path(own).iterdir():
                    path.rename(folder / f"member-{index}.{path.name}")

    @classmethod
    def load(cls, config: Any, fetch: Fetch) -> "EnsembleProcessor":
        def load_member(index: int, settings: dict[str, Any]) -> IcdProcessor:
            load = member_class(settings).processor_class.load
            return load(member_config(settings), lambda name: fetch(f"member-{index}.{name}"))

        return cls([load_member(index, settings) for index, settings in enumerate(config.members)])
