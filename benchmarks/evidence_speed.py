"""Speed of an evidence coder against one forward pass of an XLM-RoBERTa-base-sized encoder. Run it on an idle machine.

    python benchmarks/evidence_speed.py MODEL|builtin [NOTES]

The coder goes from text to codes through the pipeline, on CodiEsp dev notes that it meets for the first time. The
encoder has random weights, which cost the same as trained ones. It reads the same notes in windows of 512 tokens
without padding or overlap, and tokenizing is left out. A note counts as one token for each word or mark, which is
fewer than any subword tokenizer gives. Both sides get the same threads; the coder's matching uses only one.
"""

import re
import subprocess
import sys
import time

import torch
from transformers import XLMRobertaConfig, XLMRobertaModel

from hf_icd import load_coder
from hf_icd.data.corpora.codiesp import read_split

WINDOW = 512
ENCODER_NOTES = 20
IMPORT_AND_LOAD = """
import sys, time
start = time.perf_counter()
from transformers import PreTrainedModel, pipeline
imported = time.perf_counter()
import hf_icd
hf_icd.load_coder(sys.argv[1] or None)("fever")
print(imported - start, time.perf_counter() - imported)
"""


def count_tokens(text: str) -> int:
    return len(re.findall(r"\w+|[^\w\s]", text))


@torch.inference_mode()
def encoder_seconds_per_token(texts: list[str]) -> float:
    """The vocabulary is small here, since looking up an embedding costs the same in any."""
    config = XLMRobertaConfig(vocab_size=1000, max_position_embeddings=WINDOW + 2)
    encoder = XLMRobertaModel(config, add_pooling_layer=False).eval()
    windows = [window for text in texts for window in torch.randint(5, 1000, (1, count_tokens(text))).split(WINDOW, 1)]
    encoder(windows[0])
    start = time.perf_counter()
    for window in windows:
        encoder(window)
    return (time.perf_counter() - start) / sum(window.numel() for window in windows)


def main(name: str, notes: str = "250") -> None:
    model = None if name == "builtin" else name
    coder = load_coder(model)
    texts = [record["text"] for record in read_split("validation", "diagnosis", coder.model.config.language)]
    texts = texts[: int(notes)]
    coder("fever")
    start = time.perf_counter()
    coder(texts)
    ours = (time.perf_counter() - start) / len(texts)
    tokens = sum(map(count_tokens, texts)) / len(texts)
    theirs = encoder_seconds_per_token(texts[:ENCODER_NOTES]) * tokens
    print(f"{len(texts)} notes of {tokens:.0f} tokens on average, {torch.get_num_threads()} thread(s)")
    print(f"encoder, forward pass only: {1 / theirs:.2f} notes/s (timed on {min(ENCODER_NOTES, len(texts))} of them)")
    print(f"evidence coder, text to codes: {1 / ours:.1f} notes/s, {theirs / ours:.1f}× the encoder")

    timed = subprocess.check_output([sys.executable, "-c", IMPORT_AND_LOAD, model or ""], text=True)
    importing, loading = map(float, timed.split())
    print(f"loading and a first note: {loading:.1f} s, {loading / importing:.2f}× importing transformers")


if __name__ == "__main__":
    main(*sys.argv[1:])
