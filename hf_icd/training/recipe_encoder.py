"""The recipe of a pretrained encoder under the label attention."""

import logging
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoModel, AutoTokenizer

from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.core.placement import own_device
from hf_icd.runtime.models.encoder.configuration import EncoderConfig
from hf_icd.runtime.models.encoder.modeling import EncoderForIcdCoding
from hf_icd.training.arguments import has_bfloat16
from hf_icd.training.label_notes import (
    SUPERVISED_CONFIG,
    aim_at_mentions,
    labels_by_frequency,
    name_notes,
    supervised_notes,
    window_for,
)
from hf_icd.training.recipe import ModelOptions, Plan, shared_settings

logger = logging.getLogger(__name__)

ARGUMENTS = {
    "learning_rate": 3e-3,
    "encoder_learning_rate": 2e-4,
    "warmup_steps": 0.05,
    "num_train_epochs": 8,
    "per_device_train_batch_size": 4,
}
_QUERY_NORM = 1.5
_SEGMENT_TOKENS = 128
_LAYERS_TRAINED_ON_CPU = 4


def encoder_recipe(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    if options.recipe == "paper":
        raise IcdError("The paper has no encoder model: leave out --recipe paper.")
    encoder, tokenizer, settings = _pretrained(options.encoder) if base is None else _from_base(base)
    labels = labels_by_frequency(corpus.train)
    config = EncoderConfig(
        encoder_config=encoder.config,
        id2label=dict(enumerate(labels)),
        hierarchical=options.hierarchical,
        ancestor_outputs=bool(options.hierarchy_weight),
        **shared_settings(corpus) | SUPERVISED_CONFIG | settings,
    )
    model = EncoderForIcdCoding(config)
    model.encoder = encoder
    model.attach_tokenizer(tokenizer)
    model.to(own_device(), torch.float32)
    _freeze(encoder)

    notes, names = supervised_notes(corpus, labels), name_notes(corpus, labels, options.seed, description_repeats=1)
    examples = model.processor.examples(notes + names)
    config.window_tokens = window_for(examples)
    logger.info("Reading the codes' names with the encoder.")
    aim_at_mentions(model, examples[len(notes) :], _QUERY_NORM)
    if base is not None:
        model.inherit(base)
    arguments = ARGUMENTS | {
        "hierarchy_weight": options.hierarchy_weight or 0.0,
        "bf16": has_bfloat16(),
        "ddp_find_unused_parameters": True,  # Such as a pooler.
    }
    return Plan(model, notes + names, arguments)


def _pretrained(name: str | None) -> tuple[Any, Any, dict[str, Any]]:
    if name is None:
        raise IcdError("--model encoder needs --encoder NAME: a Hub id or a folder, such as FacebookAI/roberta-base.")
    try:
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        encoder = AutoModel.from_pretrained(name, dtype=torch.float32, trust_remote_code=False)
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise IcdError(f"Could not load the encoder {name}: check the name and your connection. {cause}") from error
    if encoder.config.is_encoder_decoder or encoder.main_input_name != "input_ids" or tokenizer.pad_token is None:
        raise IcdError(f"{name} is not a text encoder with a padding token: choose a model like BERT or RoBERTa.")
    encoder.config.name_or_path = ""
    probe = tokenizer("a", return_special_tokens_mask=True)
    ids, is_special = probe["input_ids"], probe["special_tokens_mask"]
    positions = getattr(encoder.config, "max_position_embeddings", None) or tokenizer.model_max_length
    settings = {
        "encoder_name": None if Path(name).exists() else name,  # A user's paths stay out of the model.
        "pad_token_id": tokenizer.pad_token_id,
        "prefix_ids": ids[: is_special.index(0)],
        "suffix_ids": ids[len(ids) - is_special[::-1].index(0) :],
        "segment_tokens": min(_SEGMENT_TOKENS, tokenizer.model_max_length, positions - 2),  # RoBERTa skips two.
    }
    return encoder, tokenizer, settings


def _from_base(base: Any) -> tuple[Any, Any, dict[str, Any]]:
    names = ("encoder_name", "pad_token_id", "prefix_ids", "suffix_ids", "segment_tokens", "context_tokens")
    return base.encoder, base.require_processor().tokenizer, {name: getattr(base.config, name) for name in names}


def _freeze(encoder: Any) -> None:
    """Word embeddings stay as they are, since few occur in training. On a CPU so do the lower layers, for speed."""
    encoder.get_input_embeddings().requires_grad_(False)
    layers: Any = max(
        (module for module in encoder.modules() if isinstance(module, nn.ModuleList)), key=len, default=[]
    )
    if not torch.accelerator.is_available() and len(layers) > _LAYERS_TRAINED_ON_CPU:
        logger.info("There is no GPU, so only the encoder's top %d layers are trained.", _LAYERS_TRAINED_ON_CPU)
        encoder.requires_grad_(False)
        nn.ModuleList(list(layers)[-_LAYERS_TRAINED_ON_CPU:]).requires_grad_(True)
