"""The settings that every kind of model has."""

from collections.abc import Iterable
from dataclasses import field
from numbers import Real
from typing import Any

from transformers import PreTrainedConfig

from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.core.interface import MENTIONS, SETTINGS
from hf_icd.runtime.terminology.systems import ICD10CM, SYSTEMS

FORMAT_VERSION = 4
_PLAUSIBLE_VERSIONS = 10**6
TASK = "icd-coding"
FILES_KEY = "model_files"  # In a saved config only.


def check_format(version: int) -> None:
    if not isinstance(version, int) or abs(version) > _PLAUSIBLE_VERSIONS:
        raise IcdError("This model's format_version is damaged: copy or train the model again.")
    if version > FORMAT_VERSION:
        raise IcdError(
            f"This model has format version {version} and this hf_icd reads up to {FORMAT_VERSION}: upgrade hf_icd."
        )


class _CustomPipelines(dict):
    """Lets an installed pipeline win over the checkpoint's copy, as installed model classes do.

    `pipeline()` infers its task from this dict's keys, and demands `trust_remote_code` if the task is `in` it.
    """

    def __contains__(self, task: object) -> bool:
        from transformers.pipelines import PIPELINE_REGISTRY

        return super().__contains__(task) and task not in PIPELINE_REGISTRY.supported_tasks


class IcdConfig(PreTrainedConfig):
    """Base of all configs.

    Args:
        language: the ISO 639-1 code of the notes' language.
        code_systems: `icd10cm`, `icd10pcs` or both; `icd9cm`, `icd9proc` or both; `icd10`; or `other`.
        catalog_edition: the edition that `billable` refers to.
        threshold: the score from which the pipeline returns a code. Training tunes it on held-out notes.
        setting: what a call without `setting=` gets. Any but `mentions` applies the guidelines.
        edition: likewise: a fiscal year, or `today`. With None, a claim is in today's edition and a list of mentions
            in that of the model's catalogue.
        guideline_share: the part of a claim's scores that comes from the guidelines' own look-up and networks. With 0
            their rules act on the model's codes, and with 1 the model is not asked.
        target_precision, confident_from: if training was given the first, results say whether they are `confident`:
            whether they reach the second, which is None if no score was that precise.
    """

    format_version: int = FORMAT_VERSION
    language: str | None = None
    code_systems: list[str] = field(default_factory=lambda: [ICD10CM])
    catalog_edition: str | None = None
    threshold: float = 0.5
    setting: str = MENTIONS
    edition: int | str | None = None
    guideline_share: float = 0.0
    target_precision: float | None = None
    confident_from: float | None = None

    def __post_init__(self, **kwargs: Any) -> None:
        check_format(self.format_version)
        if not isinstance(self.language, str | None):
            raise IcdError(f"language must be a code such as en, not {self.language!r}.")
        if isinstance(self.code_systems, str) or not isinstance(self.code_systems, Iterable):
            raise IcdError(f"code_systems must be a list, not {self.code_systems!r}.")
        self.code_systems = list(self.code_systems)
        for system in self.code_systems:
            check_choice("code system", system, SYSTEMS)
        check_choice("setting", self.setting, SETTINGS)
        given = (name for name in ("target_precision", "confident_from") if getattr(self, name) is not None)
        for name in ("threshold", "guideline_share", *given):
            if not (isinstance(value := getattr(self, name), Real) and 0 <= float(value) <= 1):
                raise IcdError(f"{name} must be from 0 to 1, not {value!r}.")
        kwargs.pop(FILES_KEY, None)
        kwargs["custom_pipelines"] = _CustomPipelines(
            {TASK: {"impl": "pipeline.IcdCodingPipeline", "pt": ["AutoModel"]}}
        )
        super().__post_init__(**kwargs)

    def mark_as_current(self) -> None:
        """A model is saved in today's format, whichever it was loaded from."""
        self.format_version = FORMAT_VERSION

    @classmethod
    def register_for_auto_class(cls, auto_class: Any = None) -> None:
        """Do nothing: the model writes the code and `auto_map`, the same however it was loaded."""

    def _check_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            if not isinstance(value, int) or value < 1:
                raise IcdError(f"{name} must be a whole number of 1 or more, not {value!r}.")
