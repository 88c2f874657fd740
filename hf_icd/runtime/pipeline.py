"""The `icd-coding` pipeline. It imports no model, so a checkpoint needs only its own kind's packages."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from transformers import Pipeline

from hf_icd.runtime.core.collector import collector_paused
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.heuristics import Heuristic, HeuristicLike, to_heuristic
from hf_icd.runtime.core.interface import CodeResult, Evidence
from hf_icd.runtime.core.selection import Selection
from hf_icd.runtime.stages import (
    PreparedNote,
    RankedNote,
    approach_of,
    catalog_for,
    decide,
    describe,
    is_builtin,
    is_confident,
    prepare,
    rank,
)
from hf_icd.runtime.terminology.editions import EditionLike, check_coding
from hf_icd.runtime.terminology.systems import system_of
from hf_icd.runtime.text.other_language import other_coder, warn_of_language

_BATCHES_PER_WINDOW = 8  # How far ahead the pipeline reads to find notes of like length.
_UNSET: Any = object()


class IcdCodingPipeline(Pipeline):
    """Suggests ICD codes for clinical text, each with its evidence, for a person to review.

    A call returns the codes at or above the model's tuned threshold, best first. It takes:

    - `top_k`: up to this many codes, whatever the model's threshold;
    - `threshold`: in place of the model's, and a floor under `top_k` if both are given;
    - `heuristic`: `"H1"` to `"H7"` or a `Heuristic`, which reorders the codes and adds `rank_score`;
    - `setting`: `"inpatient"`, `"outpatient"` or `"auto"` for the codes of a claim, which adds `role`, `sequence` and
      `reason`; or `"mentions"` for every finding;
    - `edition`: the fiscal year of ICD-10-CM, or a date of service.

    Example:
        >>> coder = pipeline("icd-coding", model="runs/codiesp")
        >>> coder("Paciente con hipertensión arterial.")[0]["label"]
        'I10'
        >>> pipeline("icd-coding")("Gout.")[0]["label"]  # The built-in coder, once `hf_icd` is imported.
        'M10.9'
    """

    # The model loads its own processor, which need not be a tokenizer.
    _load_tokenizer = _load_processor = _load_image_processor = _load_video_processor = False
    _load_feature_extractor = False

    def __init__(self, model: Any, tokenizer: Any = None, **kwargs: Any) -> None:
        if not hasattr(model, "score_notes"):
            raise IcdError(f"{type(model).__name__} is not an ICD coding model: train one with `hf-icd train`.")
        if tokenizer is not None:
            model.attach_tokenizer(tokenizer)
        kwargs.pop("local_files_only", None)  # `pipeline()` uses it and then passes it on.
        super().__init__(model.eval(), tokenizer=getattr(model.require_processor(), "tokenizer", None), **kwargs)
        self.checks_language = is_builtin(model)  # Its user may never have chosen one.

    def __call__(self, inputs: Any, **kwargs: Any) -> Any:
        """Code a note, a list of notes, or lazily any other iterable of notes."""
        if isinstance(inputs, list | tuple):
            return super().__call__(list(inputs), **kwargs) if inputs else []
        if isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | Mapping):
            return super().__call__((note for note in inputs), **kwargs)
        return super().__call__(inputs, **kwargs)

    def _sanitize_parameters(
        self,
        top_k: int | None = _UNSET,
        threshold: float | None = _UNSET,
        heuristic: HeuristicLike | None = _UNSET,
        setting: str | None = _UNSET,
        edition: EditionLike | None = _UNSET,
        **unknown: Any,
    ) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        if unknown:
            known = "top_k, threshold, heuristic, setting, edition"
            raise IcdError(f"Unknown parameter {next(iter(unknown))!r}: choose from {known}.")
        chosen = _given(top_k=top_k, threshold=threshold, heuristic=heuristic)
        if chosen.get("heuristic") is not None:
            chosen["heuristic"] = to_heuristic(chosen["heuristic"])
        selection, coding = Selection(**chosen), _given(setting=setting, edition=edition)
        check_coding(coding.get("setting"), coding.get("edition"))
        return coding, {"ancestors": selection.needs_ancestors} if selection.heuristic else {}, chosen

    def preprocess(
        self, text: str, name: str = "The note", setting: str | None = None, edition: EditionLike | None = None
    ) -> PreparedNote:
        note = prepare(self.model, text, name, approach_of(self.model, setting, edition))
        if self.checks_language:
            warn_of_language([text], self.model.config.language, other_coder(is_builtin=True))
        return note

    def _forward(self, inputs: list[PreparedNote], ancestors: bool = False, batch_size: int = 1) -> list[RankedNote]:
        return rank(self.model, inputs, batch_size, ancestors)

    @collector_paused()
    def postprocess(
        self,
        outputs: RankedNote,
        top_k: int | None = None,
        threshold: float | None = None,
        heuristic: Heuristic | None = None,
    ) -> list[CodeResult]:
        text, approach = outputs["text"], outputs.get("approach") or approach_of(self.model)
        selected = decide(self.model, outputs, Selection(top_k, threshold, heuristic))
        results = []
        for index, spans in zip(selected.indices, selected.evidence(), strict=True):
            label = selected.note.labels[index]
            system = system_of(label, self.model.config.code_systems).name
            catalog = catalog_for(self.model, approach, label, system)
            result = CodeResult(
                label=label,
                score=float(selected.note.scores[index]),
                system=system,
                billable=catalog.billable(label, system),
                description=describe(self.model, catalog, label, system),
                evidence=[_quoted(span, text) for span in spans],
            )
            if remarks := getattr(selected.note, "remarks", None):
                result["role"], result["sequence"], result["reason"] = remarks[index]
            if getattr(self.model.config, "target_precision", None) is not None:
                result["confident"] = is_confident(self.model.config, approach, result["score"])
            if heuristic is not None:
                result["rank_score"] = float(selected.ranks[index])
            results.append(result)
        return results

    def run_single(self, inputs: str, preprocess_params: dict, forward_params: dict, postprocess_params: dict) -> Any:
        (outputs,) = self.forward([self.preprocess(inputs, **preprocess_params)], **forward_params)
        return self.postprocess(outputs, **postprocess_params)

    def get_iterator(
        self,
        inputs: Iterable[str],
        num_workers: int,
        batch_size: int,
        preprocess_params: dict,
        forward_params: dict,
        postprocess_params: dict,
    ) -> Iterator[list[CodeResult]]:
        """Stream results in input order. The stock iterator can batch only padded tensors, and not by length."""
        if batch_size < 1:
            raise IcdError(f"batch_size must be 1 or more, not {batch_size}.")
        named = ((text, f"The note at index {index}") for index, text in enumerate(inputs))
        notes = (self.preprocess(text, name, **preprocess_params) for text, name in named)
        while window := list(islice(notes, 1 if batch_size == 1 else batch_size * _BATCHES_PER_WINDOW)):
            for outputs in self.forward(window, batch_size=batch_size, **forward_params):
                yield self.postprocess(outputs, **postprocess_params)

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: Any) -> None:
        """Save the model, which is complete by itself."""
        self.model.save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **kwargs: Any) -> Any:
        """Upload the model, which is complete by itself."""
        return self.model.push_to_hub(repo_id, **kwargs)


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not _UNSET}


def _quoted(span: Any, text: str) -> Evidence:
    """Keep the span's status and section, if it has them."""
    start, end = span["start"], span["end"]
    return {"start": start, "end": end, "text": text[start:end], **span}  # type: ignore[typeddict-item]
