"""The model card, written from the record of a training run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib.resources import files
from typing import Any

import jinja2
import yaml

from hf_icd.runtime.core.modeling import IcdPreTrainedModel
from hf_icd.runtime.hub.cards import as_generated, merge_cards
from hf_icd.runtime.hub.requirements import with_versions
from hf_icd.runtime.terminology.systems import SYSTEMS, TASK_SYSTEMS

_LANGUAGES = {"en": "English", "es": "Spanish"}
_EXAMPLES = {"en": "Admitted with pneumonia and hypertension.", "es": "Ingresa por neumonía. Consta hipertensión."}
_METRICS = {"map": "MAP", "precision": "Precision", "recall": "Recall", "f1": "F1", "x_f1": "Evidence F1"}
_TASKS = [task for task, systems in TASK_SYSTEMS.items() if len(systems) == 1]
_NOT_SETTINGS = ("format_version", "pad_token_id", "threshold", "use_cache")


@dataclass
class Result:
    """What was measured on one set of notes. `tuned_on` says that they also chose the epoch and the threshold."""

    split: str
    notes: int
    metrics: dict[str, float]
    tuned_on: bool = True

    def __post_init__(self) -> None:
        ends = ("", "_low", "_high")
        shown = [f"{task}{name}{end}" for task in ("", *(f"{t}_" for t in _TASKS)) for name in _METRICS for end in ends]
        self.metrics = {name: round(float(self.metrics[name]), 4) for name in shown if name in self.metrics}


@dataclass
class TrainingRun:
    """All that a card says about training. It is shared with the model, so it holds no note text and no path.

    Attributes:
        data: the name of a public corpus. None stands for the user's own notes.
        refitted: the model learned from the held-out notes too, after it was measured on them.
        base_model: the Hub id of the model that was fine-tuned, if `fine_tuned` and it has one.
    """

    notes: int
    settings: dict[str, str | float]
    results: list[Result] = field(default_factory=list)
    data: str | None = None
    splits: str | None = None
    credit: str | None = None
    refitted: bool = False
    fine_tuned: bool = False
    base_model: str | None = None

    @classmethod
    def of(cls, model: IcdPreTrainedModel) -> "TrainingRun | None":
        """Give the run that is stored in a model's config."""
        stored = getattr(model.config, "training_run", None)
        return stored and cls(**stored | {"results": [Result(**result) for result in stored["results"]]})


def attach_card(model: IcdPreTrainedModel, run: TrainingRun | None, keep_edits: bool = False) -> None:
    """Give a model a new card, and store the run in its config."""
    model.config.training_run = run and asdict(run)
    model.card = merge_cards(as_generated(render_card(model, run)), model.card if keep_edits else None)


def render_card(model: IcdPreTrainedModel, run: TrainingRun | None) -> str:
    config = model.config
    systems = " and ".join(SYSTEMS[system].title for system in config.code_systems)
    kind = getattr(config, "trained_as", config.model_type.removeprefix("icd-"))
    name = f"{kind} coder for {systems} codes"
    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined)
    template = files("hf_icd.export").joinpath("templates/model_card.md.jinja").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        metadata=yaml.safe_dump(_metadata(name, model, run), sort_keys=False, allow_unicode=True).strip(),
        name=name,
        systems=systems,
        config=config,
        language=_LANGUAGES.get(config.language, config.language and f"`{config.language}`"),
        example=_EXAMPLES.get(config.language, _EXAMPLES["en"]),
        requirements=with_versions(model.requirements),
        labels=len(getattr(model, "labels", ())),
        parameters=model.num_parameters(),
        run=run,
        columns=_METRICS,
        rows=[row for result in (run.results if run else ()) for row in _rows(result)],
        settings=(run.settings if run else {}) | _sizes(config.to_diff_dict()),
        note_words=model.privacy,
    )


def _metadata(name: str, model: IcdPreTrainedModel, run: TrainingRun | None) -> dict[str, Any]:
    config = model.config
    # The Hub prints `pipeline(TAG, ...)` as the way to use a model, and the stock pipeline needs this Auto class.
    is_classifier = "AutoModelForSequenceClassification" in model.auto_classes
    metadata = {
        "language": config.language,
        "library_name": "transformers",
        "pipeline_tag": "text-classification" if is_classifier else None,
        "tags": [
            "icd-coding",
            "medical",
            "hf_icd",
            *(system for system in config.code_systems if SYSTEMS[system].task),
        ],
        "inference": False,
        "base_model": run and run.base_model,
    }
    if run and run.results:
        data = {"name": run.data or "Private notes", "type": (run.data or "private").lower()}
        results = [
            {
                "task": {"type": "text-classification", "name": "ICD coding"},
                "dataset": data | {"split": result.split},
                "metrics": [
                    {"type": metric, "value": value}
                    for metric, value in result.metrics.items()
                    if not metric.endswith(("_low", "_high"))
                ],
            }
            for result in run.results
        ]
        metadata["model-index"] = [{"name": name, "results": results}]
    return {key: value for key, value in metadata.items() if value is not None}


def _rows(result: Result) -> list[list[str]]:
    """Give a table row for all codes and, if the model has two systems, one for each."""
    return [
        [f"{result.split} ({result.notes:,})", task or "all", *(_cell(result.metrics, prefix + m) for m in _METRICS)]
        for task, prefix in (("", ""), *((task, f"{task}_") for task in _TASKS))
        if f"{prefix}map" in result.metrics
    ]


def _cell(metrics: Mapping[str, float], name: str) -> str:
    if name not in metrics:
        return "–"
    interval = f" ({metrics[f'{name}_low']:.3f}–{metrics[f'{name}_high']:.3f})" if f"{name}_low" in metrics else ""
    return f"{metrics[name]:.3f}{interval}"


def _sizes(config: dict[str, Any]) -> dict[str, Any]:
    """Take only numbers from a config: its text could be anything that the user put there."""
    return {
        key: value
        for key, value in config.items()
        if key not in _NOT_SETTINGS
        and value != []
        and all(isinstance(item, int | float) for item in (value if isinstance(value, list) else [value]))
    }
