"""The names that `--model` takes, each with its recipe."""

from hf_icd.training.recipe import Recipe
from hf_icd.training.recipe_conv import conv_recipe

DEFAULT_MODEL = "caml"
RECIPES: dict[str, Recipe] = {
    "caml": conv_recipe,
    "dr-caml": conv_recipe,
    "mvc-lda": conv_recipe,
    "mvc-rlda": conv_recipe,
}
