"""CodiEsp as a `datasets` builder."""

import hashlib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets

from hf_icd.data.corpora import codiesp
from hf_icd.data.notes.schema import FEATURES
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.terminology.systems import TASK_SYSTEMS


@dataclass
class CodiEspConfig(datasets.BuilderConfig):
    task: str = "diagnosis"
    language: str = "es"

    def create_config_id(self, config_kwargs: dict, custom_features: Any = None) -> str:
        """The `datasets` cache is blind to the source files, so their content goes into its key."""
        return f"{self.task}_{self.language}-{_content_hash()}"


class CodiEsp(datasets.GeneratorBasedBuilder):
    """1,000 coded clinical cases and 2,751 uncoded ones. A config is a task and a language: `diagnosis_es`."""

    BUILDER_CONFIG_CLASS = CodiEspConfig
    BUILDER_CONFIGS = tuple(
        CodiEspConfig(name=f"{task}_{language}", version=datasets.Version("1.0.0"), task=task, language=language)
        for task in TASK_SYSTEMS
        for language in codiesp.TEXT_FOLDERS
    )
    DEFAULT_CONFIG_NAME = "diagnosis_es"

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(description=codiesp.CREDIT, features=FEATURES, license="cc-by-4.0")

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        return [datasets.SplitGenerator(name=split, gen_kwargs={"split": split}) for split in codiesp.SPLIT_FOLDERS]

    def _generate_examples(self, split: str) -> Iterator[tuple[str, Record]]:
        for record in codiesp.read_split(split, self.config.task, self.config.language):
            yield record["id"], record


def load_codiesp(task: str = "diagnosis", language: str = "es") -> datasets.DatasetDict:
    """Load CodiEsp's `train`, `validation`, `test` and `background`, with `id`, `text`, `codes` and `evidence`.

    `task` is `diagnosis`, `procedure` or `all`; `language` is `es` or `en`. The corpus is read from `HF_ICD_DATA_DIR`,
    or else downloaded once.

    Example:
        >>> len(load_codiesp("procedure")["train"])
        500
    """
    codiesp.check_subset(task, language)
    builder = CodiEsp(config_name=f"{task}_{language}")
    try:
        builder.download_and_prepare()
    except datasets.exceptions.DatasetGenerationError as error:
        raise (error.__cause__ or error) from None
    return builder.as_dataset()


def _content_hash() -> str:
    root, digest = codiesp.corpus_root(), hashlib.sha256()
    source = Path(root.root.filename or "") if isinstance(root, zipfile.Path) else Path(str(root))
    for file in [source] if source.is_file() else sorted(source.rglob("*.t[xs][tv]")):
        digest.update(str(file.relative_to(source)).encode() + file.read_bytes())
    return digest.hexdigest()[:16]
