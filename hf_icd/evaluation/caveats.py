"""What a reader must know of how a model has met the notes that it is measured on."""

from hf_icd.data.corpora import codiesp
from hf_icd.export.model_card import TrainingRun
from hf_icd.runtime.core.modeling import IcdPreTrainedModel


def was_trained_on(model: IcdPreTrainedModel, split: str) -> bool:
    """Tell whether the record of a model, or of one of its members, names this split of CodiEsp."""
    return any(run.data == codiesp.NAME and split in (run.splits or "") for run in _runs(model))


def training_warning(model: IcdPreTrainedModel, split: str) -> str | None:
    if was_trained_on(model, split):
        return f"This model was trained on CodiEsp's {split} split, so its figures there are far too high."
    return None


def caveats_of(model: IcdPreTrainedModel, split: str | None) -> list[str]:
    """`split` is that of CodiEsp, or None for the user's own notes, of which a model keeps no list."""
    runs = _runs(model)
    if split is None:
        unknown = "This model keeps no list of its training notes. If these are among them, the figures are too high."
        return [unknown] if any(run.data != codiesp.NAME for run in runs) else []
    if warning := training_warning(model, split):
        return [warning]
    results = (result for run in runs if run.data == codiesp.NAME for result in run.results)
    if any(result.tuned_on and result.split == split for result in results):
        return [f"CodiEsp's {split} split chose this model's threshold, so its figures there are a little high."]
    return []


def _runs(model: IcdPreTrainedModel) -> list[TrainingRun]:
    return [run for part in (model, *getattr(model, "members", ())) if (run := TrainingRun.of(part))]
