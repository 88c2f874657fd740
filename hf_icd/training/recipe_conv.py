"""The recipes of the convolutional models: the paper's, and the best that we found on dev."""

from collections import Counter
from typing import Any

import torch

from hf_icd.data.corpus import Corpus
from hf_icd.runtime.codes import system_of
from hf_icd.runtime.errors import IcdError
from hf_icd.runtime.modeling_conv import CamlForIcdCoding, ConvForIcdCoding, MvcForIcdCoding
from hf_icd.runtime.tokenization import build_tokenizer
from hf_icd.training.description_notes import description_notes
from hf_icd.training.weak_evidence import with_weak_evidence
from hf_icd.training.recipe import ModelOptions, Plan, shared_settings
from hf_icd.training.vocabulary import continuations, document_frequencies, frequent_words, subword_table

# name → class, whether it has the description loss
KINDS: dict[str, tuple[type[ConvForIcdCoding], bool]] = {
    "caml": (CamlForIcdCoding, False),
    "dr-caml": (CamlForIcdCoding, True),
    "mvc-lda": (MvcForIcdCoding, False),
    "mvc-rlda": (MvcForIcdCoding, True),
}
PAPER_LABELS = 50


K = dict(dim=128, filters=128, kernel=3, dropout=0.3, ev=2.0, lr=5e-3, epochs=10, desc=1, mentions=0, init=0.0, std=1.0, wd=0.01, buckets=32768, dw=0.01, per=20, batch=8, eye=0.0, views=[1,3,5,7], clip=1.0, warm=0.05, bias=-6.0)


def conv_recipe(corpus: Corpus, options: ModelOptions, base: Any) -> Plan:
    model_class, regularised = KINDS[options.model]
    weight = options.hierarchy_weight or 0.0
    counts = Counter(code for record in corpus.train for code in record["codes"])
    labels = sorted(counts, key=lambda code: (-counts[code], code))
    common = shared_settings(corpus) | {"hierarchical": options.hierarchical, "ancestor_outputs": weight > 0}
    texts = [record["text"] for record in corpus.train]
    if options.recipe == "paper":
        labels = labels[:PAPER_LABELS]
        words = frequent_words(document_frequencies(build_tokenizer(), texts), 3)
        tokenizer = build_tokenizer(words, max_tokens=2500)
        model = model_class(model_class.config_class(vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), max_tokens=2500, description_weight=0.01 * regularised, **common))
        model.attach_tokenizer(tokenizer)
        return Plan(model, corpus.train, {"learning_rate": 3e-3, "num_train_epochs": 30, "per_device_train_batch_size": 16, "hierarchy_weight": weight, "lr_scheduler_type": "constant"})
    names = {label: corpus.catalog.describe(label, system_of(label, corpus.systems)) for label in labels}
    splitter = build_tokenizer(fold_accents=True)
    words = frequent_words(document_frequencies(splitter, [*texts, *names.values()]), 1)
    words += frequent_words(document_frequencies(splitter, corpus.unlabelled()), 1)
    tokenizer = build_tokenizer([*words, *continuations(words)], fold_accents=True, subwords=True)
    config = model_class.config_class(vocab_size=len(tokenizer), id2label=dict(enumerate(labels)), description_weight=K["dw"] * regularised,
        embedding_dim=K["dim"], num_filters=K["filters"], dropout=K["dropout"], evidence_weight=K["ev"], tie_attention=True, initial_bias=K["bias"], subword_buckets=K["buckets"],
        **({"kernel_size": K["kernel"]} if model_class is CamlForIcdCoding else {"kernel_sizes": K["views"]}), **common)
    model = model_class(config)
    model.attach_tokenizer(tokenizer)
    entries = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    model.embedding.subwords = torch.from_numpy(subword_table(entries, config.subword_buckets, config.subwords_per_word))
    train = with_weak_evidence(corpus.train, names)
    pairs = list(names.items()) * K["desc"] + [(m["code"], " ".join(r["text"][s["start"]:s["end"]] for s in m["spans"])) for r in corpus.train for m in r["evidence"] if m["code"] in names] * K["mentions"]
    train += description_notes(pairs, options.seed, K["per"])
    with torch.no_grad():
        model.embedding.weight.normal_(std=K["std"])
        if K["eye"]:
            for view in model.copies[0].views:
                view.weight.mul_(K["eye"])
                view.weight[:, :, view.weight.shape[2] // 2] += torch.eye(K["filters"], K["dim"])
        if K["init"]:
            model.eval()
            total = torch.zeros(len(labels), K["filters"])
            for e in model.processor.examples(train):
                if len(e):
                    h = model.read(**dict(zip(("input_ids", "mask"), model.processor.pad([e]).values())))[0][0]
                    h = h - h.mean(0)
                    for l, pos in e.mentions.items():
                        total[l] += h[pos].mean(0)
            model.attention.query[: len(labels)] = K["init"] * torch.nn.functional.normalize(total, dim=1)
    return Plan(model, train, {"learning_rate": K["lr"], "num_train_epochs": K["epochs"], "weight_decay": K["wd"], "hierarchy_weight": weight, "per_device_train_batch_size": K["batch"], "max_grad_norm": K["clip"], "warmup_steps": K["warm"]})
