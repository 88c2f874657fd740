"""Speed and memory of CAML against its dense form, as ratios from one run. Run it on an idle machine.

    python benchmarks/conv_speed.py [codiesp] [hospital] [scaling]

Both sides get the same sizes, the same token ids and the same optimiser. Tokenizing is left out of both.
"""

import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from dense_caml import DenseCaml

from hf_icd import CamlConfig, CamlForIcdCoding, build_tokenizer
from hf_icd.data.corpora.codiesp import read_split
from hf_icd.runtime.models.labels.processing import Tokens
from hf_icd.training.arguments import has_bfloat16
from hf_icd.training.label_notes import SUPERVISED_CONFIG
from hf_icd.training.sampler import LengthBucketSampler
from hf_icd.training.vocabulary import document_frequencies, frequent_words

BATCH = 16
SIZES = {"original sizes": (100, 50, 10), "best recipe's sizes": (128, 128, 3)}  # embedding, filters, kernel


@dataclass(frozen=True)
class Workload:
    notes: list[Tokens]
    vocabulary: int
    labels: int


@dataclass(frozen=True)
class Method:
    """Each of ours adds one thing to the one before, which shows that thing's share."""

    name: str
    dense: bool = False
    bucketed: bool = False
    hard_labels: int | None = None
    bfloat16: bool = False


DENSE = Method("dense", dense=True)
FUSED = Method("fused attention")
BUCKETED = replace(FUSED, name="+ length buckets", bucketed=True)
HARD = replace(BUCKETED, name="+ hard labels", hard_labels=int(SUPERVISED_CONFIG["hard_labels"]))
BFLOAT16 = replace(HARD, name="+ bfloat16", bfloat16=True)


def codiesp() -> Workload:
    records = list(read_split("train", "diagnosis", "es"))
    words = frequent_words(document_frequencies(build_tokenizer(), [record["text"] for record in records]), 3)
    labels = sorted({code for record in records for code in record["codes"]})
    model = CamlForIcdCoding(CamlConfig(id2label=dict(enumerate(labels))))
    model.attach_tokenizer(build_tokenizer(words))
    return Workload(model.processor.examples(records), len(words) + 2, len(labels))


def synthetic(notes: int, tokens: int, labels: int) -> Workload:
    """Random notes of one length, so that buckets gain nothing."""
    generator, vocabulary = np.random.default_rng(0), 50_000
    ids, gold = generator.integers(2, vocabulary, (notes, tokens)), generator.integers(labels, size=(notes, 15))
    return Workload(
        [Tokens("", row, np.zeros(0), codes.tolist()) for row, codes in zip(ids, gold, strict=True)], vocabulary, labels
    )


def jobs(work: Workload, sizes: tuple[int, int, int], method: Method) -> dict[str, Callable[[], None]]:
    """Give one pass of inference and one training epoch."""
    torch.manual_seed(0)
    config = CamlConfig(
        vocab_size=work.vocabulary,
        embedding_dim=sizes[0],
        num_filters=sizes[1],
        kernel_size=sizes[2],
        num_labels=work.labels,
        hard_labels=method.hard_labels,
    )
    ours, dense = CamlForIcdCoding(config), DenseCaml(work.vocabulary, *sizes, work.labels, config.dropout)
    ours.attach_tokenizer(build_tokenizer())
    model = dense if method.dense else ours
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)
    lengths = [len(note) for note in work.notes]
    order = list(LengthBucketSampler(lengths, BATCH, seed=0) if method.bucketed else range(len(lengths)))
    batches = [[work.notes[index] for index in order[first : first + BATCH]] for first in range(0, len(order), BATCH)]
    precision = torch.autocast("cpu", torch.bfloat16, enabled=method.bfloat16)

    def infer() -> None:
        model.eval()
        with torch.no_grad(), precision:
            if method.bucketed:
                for first in range(0, len(work.notes), 8 * BATCH):  # The pipeline's window.
                    ours.score_notes(work.notes[first : first + 8 * BATCH], BATCH)
                return
            for batch in batches:
                dense(ours.processor.pad(batch)["input_ids"]).sigmoid() if method.dense else ours.score(batch)

    def train() -> None:
        model.train()
        for batch in map(ours.processor.collate, batches):
            with precision:
                loss = dense.loss(batch["input_ids"], batch["labels"]) if method.dense else ours(**batch).loss
            loss.backward()
            optimiser.step()
            optimiser.zero_grad()

    return {"inference": infer, "training": train}


def resident(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def _measure(work: Workload, sizes: tuple[int, int, int], method: Method, job: str, repeats: int) -> tuple[float, int]:
    jobs(synthetic(2, 16, 8), sizes, method)[job]()  # The first call loads the kernels.
    run = jobs(work, sizes, method)[job]
    Path("/proc/self/clear_refs").write_text("5")  # Start the peak afresh.
    before, times = resident("VmRSS"), []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times), resident("VmHWM") - before


def measure(work: Workload, sizes: tuple[int, int, int], method: Method, job: str, repeats: int) -> np.ndarray:
    """Give the median seconds, and the peak memory above the loaded model's, in a process of its own."""
    with multiprocessing.get_context("forkserver").Pool(1) as pool:
        return np.array(pool.apply(_measure, (work, sizes, method, job, repeats)))


def compare(name: str, work: Workload, methods: list[Method], repeats: int) -> None:
    methods = methods + [BFLOAT16] * has_bfloat16()
    for label, sizes in SIZES.items():
        for job in ("inference", "training"):
            baseline = measure(work, sizes, DENSE, job, repeats)
            for method in (method for method in methods if job == "training" or method != HARD):
                speed, memory = baseline / measure(work, sizes, method, job, repeats)
                print(f"| {name} | {label} | {job} | {method.name} | {speed:.1f}× | {1 / memory:.2f} |", flush=True)


def scaling() -> None:
    print("\n| 10× the | Job | Time | Peak memory |\n|---|---|---|---|")
    small, sizes = {"notes": 32, "tokens": 500, "labels": 1000}, SIZES["original sizes"]
    for job in ("inference", "training"):
        baseline = measure(synthetic(**small), sizes, HARD, job, 7)
        for name, value in small.items():
            time_ratio, memory = measure(synthetic(**small | {name: 10 * value}), sizes, HARD, job, 3) / baseline
            print(f"| {name} | {job} | {time_ratio:.1f}× | {memory:.1f}× |", flush=True)


if __name__ == "__main__":
    multiprocessing.set_forkserver_preload(["hf_icd", "hf_icd.training.label_notes", "hf_icd.training.arguments"])
    parts = sys.argv[1:] or ["codiesp", "hospital", "scaling"]
    print(f"{torch.get_num_threads()} threads; bfloat16 in hardware: {has_bfloat16()}\n")
    print(
        "| Notes | Sizes | Job | Method | Speed against dense | Peak memory against dense |\n|---|---|---|---|---|---|"
    )
    if "codiesp" in parts:
        compare("CodiEsp", codiesp(), [FUSED, BUCKETED, HARD], repeats=3)
    if "hospital" in parts:
        compare("hospital", synthetic(notes=BATCH, tokens=2500, labels=8922), [BUCKETED, HARD], repeats=3)
    if "scaling" in parts:
        scaling()
