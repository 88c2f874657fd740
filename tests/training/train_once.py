"""Train with the same global batches in any number of processes. Without dropout, the result is then the same."""

import os
import sys
from pathlib import Path

import torch

import hf_icd
from hf_icd.cli.main import main
from hf_icd.data.corpora.corpus import codiesp_corpus


def train(folder):
    corpus = codiesp_corpus("all", "es")
    labels = sorted({code for record in corpus.train for code in record["codes"]})
    tokenizer = hf_icd.build_tokenizer(sorted({word.lower() for r in corpus.train for word in r["text"].split()}))
    torch.manual_seed(0)
    config = hf_icd.CamlConfig(
        vocab_size=len(tokenizer),
        id2label=dict(enumerate(labels)),
        code_systems=corpus.systems,
        dropout=0.0,
        evidence_weight=1.0,
        hierarchical=True,
    )
    arguments = hf_icd.IcdTrainingArguments(
        str(folder),
        per_device_train_batch_size=8 // int(os.environ.get("WORLD_SIZE", "1")),
        num_train_epochs=2,
        optim="sgd",
        learning_rate=0.1,
        hierarchy_weight=0.2,
        use_cpu=True,
    )
    model = hf_icd.CamlForIcdCoding(config)
    trainer = hf_icd.IcdTrainer(
        model, arguments, train_dataset=corpus.train, eval_dataset=corpus.held_out[:11], processing_class=tokenizer
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    train(Path(sys.argv[1]))
    for kind in ("evidence", "mvc-rlda"):
        status = main(
            ["train", "--data", "codiesp", "--model", kind, "--epochs", "2", "--output", f"{sys.argv[1]}/command"]
        )
        assert status == 0
