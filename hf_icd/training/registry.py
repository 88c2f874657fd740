"""The names that `--model` takes, each with its recipe."""

from hf_icd.training.recipe import Recipe
from hf_icd.training.recipe_conv import conv_recipe
from hf_icd.training.recipe_evidence import evidence_recipe

DEFAULT_MODEL = "evidence"
RECIPES: dict[str, Recipe] = {
    "evidence": evidence_recipe,
    "caml": conv_recipe,
    "dr-caml": conv_recipe,
    "mvc-lda": conv_recipe,
    "mvc-rlda": conv_recipe,
}
