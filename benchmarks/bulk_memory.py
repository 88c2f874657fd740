"""Peak memory of `hf-icd predict` on ten copies of CodiEsp's background notes, as a ratio to that on one copy.

    python benchmarks/bulk_memory.py [--model DIR] [--language es] [--format jsonl]

Each size is a process of its own, and every copy of a note has its own id. It needs Linux or macOS.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

# A child's peak starts from its parent's, so this process must stay without torch.
import hf_icd_launcher  # noqa: F401, isort: skip

from hf_icd.data.corpora.codiesp import read_split

COPIES = 10
COMMAND = [sys.executable, "-c", "import hf_icd_launcher; hf_icd_launcher.main()", "predict"]


def write_notes(path: Path, language: str, copies: int) -> int:
    count = 0
    with path.open("w", encoding="utf-8") as file:
        for copy in range(copies):
            for record in read_split("background", "diagnosis", language):
                file.write(json.dumps({"id": f"{record['id']}-{copy}", "text": record["text"]}) + "\n")
                count += 1
    return count


def peak_megabytes(arguments: list[str]) -> float:
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [*COMMAND, *arguments], os.environ), 0)
    if status:
        raise SystemExit("hf-icd predict failed.")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--model", help="A model's folder or Hub id. Without it, the built-in English coder.")
    parser.add_argument("--language", choices=["es", "en"], help="By default es with --model, and en without.")
    parser.add_argument("--format", default="jsonl")
    options = parser.parse_args()
    language = options.language or ("es" if options.model else "en")
    peaks = []
    with tempfile.TemporaryDirectory() as folder:
        notes = Path(folder, "notes.jsonl")
        flags = ["--format", options.format, "--output", f"{folder}/codes"]
        if options.model:
            flags += ["--model", options.model]
        else:
            peak_megabytes(["--text", "Cough.", *flags])  # Its first use builds it, which is not part of a run.
        for copies in (1, COPIES):
            count = write_notes(notes, language, copies)
            peaks.append(peak_megabytes([str(notes), *flags]))
            print(f"{count:,} notes: {peaks[-1]:.0f} MiB", flush=True)
    print(f"ratio: {peaks[1] / peaks[0]:.2f}")


if __name__ == "__main__":
    main()
