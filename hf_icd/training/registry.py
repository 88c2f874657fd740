"""The names that `--model` takes, each with its recipe."""

from typing import Any, NamedTuple

from hf_icd.runtime.core.errors import IcdError, check_choice
from hf_icd.runtime.models.conv.modeling import CamlForIcdCoding, MvcForIcdCoding
from hf_icd.runtime.models.encoder.modeling import EncoderForIcdCoding
from hf_icd.runtime.models.evidence.modeling import EvidenceForIcdCoding
from hf_icd.training.recipe import Recipe
from hf_icd.training.recipe_conv import conv_recipe
from hf_icd.training.recipe_encoder import encoder_recipe
from hf_icd.training.recipe_evidence import evidence_recipe


class Kind(NamedTuple):
    model_class: Any
    recipe: Recipe


KINDS = {
    "evidence": Kind(EvidenceForIcdCoding, evidence_recipe),
    "caml": Kind(CamlForIcdCoding, conv_recipe),
    "dr-caml": Kind(CamlForIcdCoding, conv_recipe),
    "mvc-lda": Kind(MvcForIcdCoding, conv_recipe),
    "mvc-rlda": Kind(MvcForIcdCoding, conv_recipe),
    "encoder": Kind(EncoderForIcdCoding, encoder_recipe),
}


def choose_recipe(name: str | None, has_encoder: bool, base: Any) -> str:
    """Check `--model` against `--encoder` and `--base-model`, or infer it from them."""
    allowed = [
        key
        for key, kind in KINDS.items()
        if base is None or kind.model_class.config_class.model_type == base.config.model_type
    ]
    if not allowed:
        raise IcdError("An ensemble can't be a base model: fine-tune its members, then blend them again.")
    if name is None and base is not None:  # A model from a bare `IcdTrainer` records no recipe.
        name = getattr(base.config, "trained_as", None) or allowed[0]
    if name is None:
        name = "encoder" if has_encoder else "evidence"
    check_choice("model", name, KINDS)
    if name not in allowed:
        raise IcdError(f"The base model is not of the kind {name}: leave out --model.")
    if has_encoder and base is not None:
        raise IcdError("A base model brings its own encoder: leave out --encoder.")
    if has_encoder and name != "encoder":
        raise IcdError(f"--encoder is for --model encoder, not for {name}.")
    return name
