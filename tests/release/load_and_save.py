"""What someone without `hf_icd` does with old and new models, all in one process. `test_portability.py` runs it."""

import importlib.util
import json
import sys
from pathlib import Path

from transformers import pipeline

if __name__ == "__main__":
    note, sources = json.loads(sys.argv[1])
    results = {"has_package": bool(importlib.util.find_spec("hf_icd"))}
    for name, source in sources.items():
        coder = pipeline(model=source, trust_remote_code=True)
        coder.save_pretrained(name)
        coder.push_to_hub(f"ana/{name}-again")
        results[name] = [each(note, top_k=5) for each in (coder, pipeline(model=name, trust_remote_code=True))]
    Path("results.json").write_text(json.dumps(results))
