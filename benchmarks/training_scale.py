"""Training's time and memory as the corpus grows, on generated notes of 1,000 words.

    python benchmarks/training_scale.py 1000 10000 [--workers 2]

Each size is trained in a process of its own. Some notes name a condition only by a made-up abbreviation, each of which
is in five notes, and the trained coder is then asked what those mean.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import hf_icd
from hf_icd.data.catalogs.shipped import shipped_terminology
from hf_icd.runtime.text.packs import names_in

WORDS, CODES, ABBREVIATIONS, NOTES_WITH_EACH = 1000, 10, 100, 5
ROUTINE = (
    "Vital signs were stable overnight and the morning laboratory values were reviewed with the team.",
    "She slept poorly, but ate most of her breakfast and walked {n} feet in the hall with a nurse.",
    "The plan was explained at the bedside on day {n}, and all questions were answered.",
    *("There is no {name}.", "We talked about the risk of {name} and when to call the office."),
    *("The lungs are clear, the abdomen is soft and the pulse is {n} and regular.", "Her sister had {name}."),
    "Pharmacy checked the doses, and therapy will see her again before she goes home.",
)


def conditions() -> dict[str, list[str]]:
    terminology = shipped_terminology()
    catalog, named = terminology.catalog(2026), names_in("en", "clinical_names")
    return {
        code: names for code, names in named.items() if code[0] in "DEFGHIJKLMN" and catalog.billable(code, "icd10cm")
    }


def abbreviations(codes: list[str]) -> dict[str, str]:
    chance = random.Random(1)
    made_up = ("".join(chance.choices("BDFGJKQVWXZ", k=5)) for _ in range(ABBREVIATIONS))
    return dict(zip(made_up, chance.sample(codes, ABBREVIATIONS), strict=True))


def notes(count: int) -> Iterator[dict[str, Any]]:
    """Common codes are common here too. A made-up abbreviation's code is also in notes that spell it out."""
    chance, names, reports = random.Random(0), conditions(), shipped_terminology().reports
    codes = list(names)
    weights = list(accumulate(reports.get(code, 0) ** 0.5 for code in codes))
    planted = [entry for entry in abbreviations(codes).items() for _ in range(NOTES_WITH_EACH)]
    local = dict(zip(chance.sample(range(count), len(planted)), planted, strict=True))
    for number in range(count):
        problems = {code: chance.choice(names[code]) for code in chance.choices(codes, cum_weights=weights, k=CODES)}
        if number in local:
            problems[local[number][1]] = local[number][0]
        listed = chance.sample(list(problems.values()), len(problems))
        lines = [f"Patient: Case{number}  MRN: {700_000 + number}", "DISCHARGE DIAGNOSES"]
        lines += [*(f"{place}. {name}" for place, name in enumerate(listed, 1)), "HOSPITAL COURSE"]
        while sum(line.count(" ") + 1 for line in lines) < WORDS:
            frames = chance.choices(ROUTINE, k=6)
            drawn = (chance.choice(names[code]) for code in chance.choices(codes, cum_weights=weights, k=len(frames)))
            lines.append(" ".join(own.format(n=chance.randint(2, 99), name=next(drawn)) for own in frames))
        yield {"id": str(number), "text": "\n".join(lines), "codes": list(problems)}


def measure(count: int, workers: int) -> tuple[float, float, float]:
    """Give the processor seconds, the peak memory of any one process in GB, and the abbreviations' recall."""
    with tempfile.TemporaryDirectory() as name:
        data, model = Path(name) / "notes.jsonl", Path(name) / "model"
        data.write_text("".join(json.dumps(note) + "\n" for note in notes(count)), encoding="utf-8")
        command = ["train", "--data", str(data), "--output", str(model), "--workers", str(workers)]
        _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-m", "hf_icd", *command]).pid, 0)
        if status:
            sys.exit("Training failed.")
        coder, meanings = hf_icd.load_coder(model), abbreviations(list(conditions()))
        answers = coder([f"DISCHARGE DIAGNOSES\n1. Gout\n2. {short}" for short in meanings])
    learned = sum(
        code in (own["label"] for own in answer) for code, answer in zip(meanings.values(), answers, strict=True)
    )
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e6, learned / len(meanings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", type=int, nargs="+")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    hf_icd.load_coder()  # So that no run pays for compiling the code book.
    print(
        "| Notes | Time, against the first | Time for a note, against the first | Peak memory | Abbreviations learned |"
    )
    print("|---" * 5 + "|")
    first = 0.0
    for count in arguments.sizes:
        seconds, memory, recall = measure(count, arguments.workers)
        ratio = seconds / (first := first or seconds)
        print(
            f"| {count:,} | {ratio:.2f} | {ratio * arguments.sizes[0] / count:.2f} | {memory:.2f} GB | {recall:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
