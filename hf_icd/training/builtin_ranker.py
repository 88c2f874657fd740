"""Refit the ranker with which the built-in coder finds mentions: `python -m hf_icd.training.builtin_ranker`.

It learns from CodiEsp's English train split, with the threshold chosen on its dev split. It sees
only features that say how well a phrase matches, never a word or a code, so it holds no text of the corpus.
"""

import json
import tempfile

from safetensors.torch import save_file
from transformers import set_seed

from hf_icd.builtin.coder import RANKER_FILE, SETTINGS_FILE, untrained_builtin
from hf_icd.builtin.terms import DefaultCodes
from hf_icd.data.corpora import codiesp
from hf_icd.runtime.core.interface import Record
from hf_icd.runtime.terminology.catalog import Catalog
from hf_icd.runtime.terminology.systems import ICD10CM
from hf_icd.runtime.text.packs import language_of
from hf_icd.runtime.text.tokens import Tokeniser
from hf_icd.training.arguments import IcdTrainingArguments
from hf_icd.training.recipe_evidence import ARGUMENTS
from hf_icd.training.trainer import IcdTrainer


def final_records(split: str, catalog: Catalog) -> list[Record]:
    """Read a split with each code replaced by the final code that it defaults to in today's edition."""
    defaults = DefaultCodes(catalog, ICD10CM, Tokeniser(language_of("en")))
    records = list(codiesp.read_split(split, "diagnosis", "en"))
    for record in records:
        record["codes"] = sorted({defaults.of(code) for code in record["codes"]})
    return records


def main() -> None:
    set_seed(0)
    model = untrained_builtin()
    train, held_out = (final_records(split, model.catalog) for split in ("train", "validation"))
    with tempfile.TemporaryDirectory() as work:
        IcdTrainer(model, IcdTrainingArguments(work, **ARGUMENTS), train_dataset=train, eval_dataset=held_out).train()
    save_file(model.state_dict(), RANKER_FILE, metadata={"credit": codiesp.CREDIT})
    settings = {name: getattr(model.config, name) for name in ("threshold", "hidden_size", "features")}
    SETTINGS_FILE.write_text(json.dumps(settings, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
