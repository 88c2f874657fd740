"""The recipes of the convolutional models: the paper's, and the best that we found on dev."""

import math
from typing import Any

import torch

from hf_icd.data.corpora.corpus import Corpus
from hf_icd.runtime.core.errors import IcdError
from hf_icd.runtime.models.conv.modeling import CamlForIcdCoding, ConvForIcdCoding, MvcForIcdCoding
from hf_icd.runtime.models.labels.tokenization import build_tokenizer
from hf_icd.training.arguments import has_bfloat16
from hf_icd.training.label_notes import (
    SUPERVISED_CONFIG,
    aim_at_mentions,
    descriptions,
    labels_by_frequency,
    name_notes,
    supervised_notes,
    window_for,
)
from hf_icd.training.recipe import ModelOptions, Plan, shared_settings
from hf_icd.training.vocabulary import continuations, document_frequencies, entries, frequent_words, subword_table

# name → the class, and λ of its description loss
_VARIANTS: dict[str, tuple[type[ConvForIcdCoding], float]] = {
    "caml": (CamlForIcdCoding, 0.0),
    "dr-caml": (CamlForIcdCoding, 0.01),
    "mvc-lda": (MvcForIcdCoding, 0.0),
    "mvc-rlda": (MvcForIcdCoding, 0.01),
}

PAPER_LABELS = 50
PAPER_TOKENS = 2500
PAPER_MIN_DOCUMENTS = 3
PAPER_ARGUMENTS = {"learning_rate": 6e-3, "num_train_epochs": 9, "lr_scheduler_type": "constant"}

BEST_CONFIG = SUPERVISED_CONFIG | {"embedding_dim": 128, "num_filters": 128, "dropout": 0.3}
BEST_KERNELS: dict[type, dict[str, Any]] = {
    CamlForIcdCoding: {"kernel_size": 3},
    MvcForIcdCoding: {"kernel_sizes": [1, 2, 3, 5]},
}
BEST_ARGUMENTS = {"learning_rate": 1e-2, "weight_decay": 0.2, "warmup_steps": 0.05, "num_train_epochs": 6}
_EMBEDDING_STD = 0.5
_QUERY_NORM = 2.0
_MOST_BUCKETS = 20_000
_FEWEST_NOTES_SEEN = 600  # A small corpus gets more epochs, up to 20.

# What a fine-tuned model must share with its base.
_ARCHITECTURE = (
    *("embedding_dim", "num_filters", "kernel_size", "kernel_sizes", "subword_buckets", "subwords_per_word"),
    *("hierarchical", "tie_attention"),
)


def conv_recipe(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    if base is not None:
        _check_base(options, base)
    plan = (_paper_plan if options.recipe == "paper" else _best_plan)(corpus, options, base)
    plan.arguments["hierarchy_weight"] = options.hierarchy_weight or 0.0
    if base is not None:
        plan.model.inherit(base)
    return plan


def _paper_plan(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    frequencies = document_frequencies(build_tokenizer(), [record["text"] for record in corpus.train])
    words = [*_known_words(base), *frequent_words(frequencies, PAPER_MIN_DOCUMENTS)]
    tokenizer = build_tokenizer(words, max_tokens=PAPER_TOKENS)
    labels = labels_by_frequency(corpus.train)[:PAPER_LABELS]
    model = _build(corpus, options, base, tokenizer, labels, {"max_tokens": PAPER_TOKENS})
    return Plan(model, corpus.train, dict(PAPER_ARGUMENTS))


def _best_plan(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    labels = labels_by_frequency(corpus.train)
    # Words that only unlabelled notes have get a vector too, from the subwords that they share with the others.
    texts = [*(record["text"] for record in corpus.train), *descriptions(corpus, labels).values(), *corpus.unlabelled()]
    words = frequent_words(document_frequencies(build_tokenizer(fold_accents=True), texts), 1)
    tokenizer = build_tokenizer([*_known_words(base), *words, *continuations(words)], fold_accents=True, subwords=True)
    settings = BEST_CONFIG | BEST_KERNELS[_VARIANTS[options.model][0]]
    settings["subword_buckets"] = min(8 * len(tokenizer), _MOST_BUCKETS)
    model = _build(corpus, options, base, tokenizer, labels, settings)
    table = subword_table(entries(tokenizer), model.config.subword_buckets, model.config.subwords_per_word)
    model.embedding.subwords = torch.from_numpy(table)

    names = name_notes(corpus, labels, options.seed, description_repeats=2)
    train = supervised_notes(corpus, labels) + names
    examples = model.processor.examples(train)
    model.config.window_tokens = window_for(examples)
    _start_as_word_matcher(model)
    if base is not None:  # New codes are aimed with the encoder that they will have.
        model.inherit(base)
    aim_at_mentions(model, examples, _QUERY_NORM)
    epochs = max(BEST_ARGUMENTS["num_train_epochs"], min(math.ceil(_FEWEST_NOTES_SEEN / len(train)), 20))
    return Plan(model, train, BEST_ARGUMENTS | {"num_train_epochs": epochs, "bf16": has_bfloat16()})


def _build(
    corpus: Corpus, options: ModelOptions, base: Any, tokenizer: Any, labels: list[str], settings: dict[str, Any]
) -> ConvForIcdCoding:
    model_class, description_weight = _VARIANTS[options.model]
    inherited = {} if base is None else {key: value for key, value in vars(base.config).items() if key in _ARCHITECTURE}
    config = model_class.config_class(
        vocab_size=len(tokenizer),
        id2label=dict(enumerate(labels)),
        description_weight=description_weight,
        ancestor_outputs=bool(options.hierarchy_weight),
        **shared_settings(corpus) | settings | {"hierarchical": options.hierarchical} | inherited,
    )
    model = model_class(config)
    model.attach_tokenizer(tokenizer)
    return model


@torch.no_grad()
def _start_as_word_matcher(model: Any) -> None:
    """Let each convolution begin by passing on its own word, so that like words get like hidden states."""
    model.embedding.weight.normal_(std=_EMBEDDING_STD)
    for view in (view for copy in model.copies for view in copy.views):
        view.weight.mul_(0.5)
        view.weight[:, :, view.padding[0]] += torch.eye(view.out_channels, view.in_channels)


def _known_words(base: Any) -> list[str]:
    """A base model's words keep their ids, and new ones follow."""
    return [] if base is None else entries(base.require_processor().tokenizer)


def _check_base(options: ModelOptions, base: Any) -> None:
    if options.hierarchical and not base.config.hierarchical:
        raise IcdError("The base model is flat, and can't be fine-tuned as a stack: leave out --hierarchical.")
    if (recipe := "best" if base.config.subword_buckets else "paper") != options.recipe:
        raise IcdError(f"The base model reads text as the {recipe} recipe does: add --recipe {recipe}.")
