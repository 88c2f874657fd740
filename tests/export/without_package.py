"""What someone without `hf_icd` does with a model. `test_remote_code.py` runs this where little is installed."""

import contextlib
import gc
import importlib.util
import io
import json
import re
import runpy
import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from transformers import AutoModel, pipeline


def answers(coder, note):
    claim = coder(note, top_k=9, setting="inpatient", edition=2026)
    return [coder(note), claim, *(coder(note, top_k=9, heuristic=f"H{number}") for number in range(1, 8))]


def run_snippet(card):
    (snippet,) = re.findall(r"```python\n(.*?)```", card.read_text(encoding="utf-8"), re.DOTALL)
    names = {}
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(snippet, names)
    return names["coder"], [line.split()[0] for line in output.getvalue().splitlines()]


def run_hub_snippet(name, note):
    """Run what the Hub prints for a model with the tag `text-classification`, whether or not this one has it."""
    try:
        return pipeline("text-classification", model=f"ana/{name}", trust_remote_code=True)(note)
    except ValueError as error:
        return str(error).partition("\n")[0]


def start_endpoint(folder):
    """Load the handler as the container of an Inference Endpoint does, with the model's folder on the path."""
    sys.path.insert(0, folder)
    try:
        return runpy.run_path(f"{folder}/handler.py")["EndpointHandler"](folder)
    finally:
        sys.path.remove(folder)


def use(name, folder, note):
    with contextlib.chdir(folder):
        coder, printed = run_snippet(Path("README.md"))
    coder.save_pretrained(f"saved/{name}")
    from_hub, printed_from_hub = run_snippet(Path(hf_hub_download(f"ana/{name}", "README.md")))
    from_hub.push_to_hub(f"ana/{name}-again")
    handler = start_endpoint(f"saved/{name}")

    def endpoint(inputs, **parameters):
        return handler({"inputs": inputs, "parameters": parameters} if parameters else {"inputs": inputs})

    result = {
        "answers": [answers(each, note) for each in (coder, from_hub, endpoint)],
        "snippets": [printed, printed_from_hub],
        "batch": endpoint([note, ""]),
        "hub_snippet": run_hub_snippet(name, note),
    }
    if hasattr(coder.model, "labels"):
        relabelled = AutoModel.from_pretrained(folder, trust_remote_code=True, id2label={0: "K35.80", 1: "I10"})
        result["relabelled"] = type(coder)(relabelled)(note, top_k=2)
    return result


if __name__ == "__main__":
    gc.freeze()  # Loading a model is then not slowed by walks over all that torch has imported.
    re._MAXCACHE = 20_000  # Each copy of a model's code compiles the same thousand patterns.
    note, folders = json.loads(sys.argv[1])
    results = {name: use(name, folder, note) for name, folder in folders.items()}
    results["importable"] = [name for name in ("hf_icd", "datasets", "accelerate") if importlib.util.find_spec(name)]
    Path("results.json").write_text(json.dumps(results))
