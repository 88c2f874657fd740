"""Throughput of `hf-icd serve` with 16 clients on loopback, against the same pipeline called directly.

    python benchmarks/serve_throughput.py [--model DIR|ID] [--seconds 24]

It fails on any error, on any result that differs from the pipeline's, or below 70% of the pipeline's throughput.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from typing import Any

import hf_icd

CLIENTS = 16
ROUNDS = 3
TARGET = 0.7
FINDINGS = [
    *("hypertension", "type 2 diabetes", "atrial fibrillation", "pneumonia", "chronic kidney disease", "asthma"),
    *("abdominal pain", "fever", "iron deficiency anemia", "heart failure", "hypothyroidism", "headache", "gout"),
]
SENTENCES = [
    "The patient has a history of {} and is followed in the clinic every six months.",
    "On admission there was no sign of {}, and the rest of the examination was normal.",
    "Treatment for {} was started on the second day and was tolerated well.",
    "Blood tests and imaging were repeated on the ward and were consistent with {}.",
]


def write_notes(count: int) -> list[str]:
    """Make different notes of about 350 words."""
    pick = random.Random(0).choice
    return [" ".join(pick(SENTENCES).format(pick(FINDINGS)) for _ in range(24)) for _ in range(count)]


@contextmanager
def server(model: str | None) -> Iterator[int]:
    """Run the command, and give its port."""
    command = [sys.executable, "-m", "hf_icd", "serve", "--port", "0", *(["--model", model] if model else [])]
    environment = os.environ | {"HF_ICD_TOKEN": ""}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            for line in process.stderr or ():
                if address := re.search(r"http://127\.0\.0\.1:(\d+)", line):
                    break
                sys.stderr.write(line)
            else:
                raise SystemExit("The server did not start.")
            threading.Thread(target=sys.stderr.writelines, args=(process.stderr,), daemon=True).start()
            yield int(address[1])
        finally:
            process.terminate()
            process.wait()


def through_server(port: int, notes: list[str]) -> list[bytes | None]:
    """Send one note a request from all clients at once. An error gives None."""
    answers: list[bytes | None] = [None] * len(notes)

    def client(first: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            for index in range(first, len(notes), CLIENTS):
                try:
                    connection.request("POST", "/predict", json.dumps({"inputs": notes[index]}).encode())
                    response = connection.getresponse()
                    body = response.read()
                    answers[index] = body if response.status == 200 else None
                except (OSError, HTTPException):
                    connection.close()

    with ThreadPoolExecutor(CLIENTS) as clients:
        list(clients.map(client, range(CLIENTS)))
    return answers


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", help="a folder or Hub id; the default is the built-in coder")
    parser.add_argument("--seconds", type=float, default=24, help="about how long to measure, both sides together")
    arguments = parser.parse_args()

    coder, warm_up = hf_icd.load_coder(arguments.model), write_notes(CLIENTS)
    coder(warm_up)
    _, seconds = timed(lambda: coder(warm_up))
    notes = write_notes(CLIENTS * max(round(arguments.seconds / (2 * ROUNDS * seconds)), 1))
    direct = served = 0.0
    errors = different = 0
    with server(arguments.model) as port:
        through_server(port, warm_up)
        for _ in range(ROUNDS):  # In turns, so that a change in the machine's load falls on both sides.
            expected, seconds = timed(lambda: coder(notes))
            direct += seconds
            answers, seconds = timed(lambda: through_server(port, notes))
            served += seconds
            errors += answers.count(None)
            different += sum(a is not None and json.loads(a) != e for a, e in zip(answers, expected, strict=True))

    requests, ratio = ROUNDS * len(notes), direct / served
    print(f"{requests} requests from {CLIENTS} clients, {sum(map(len, expected)) / len(notes):.1f} codes a note")
    print(f"errors             {errors}")
    print(f"different results  {different}")
    print(f"pipeline           {requests / direct:.1f} notes/s")
    print(f"server             {requests / served:.1f} notes/s")
    print(f"ratio              {ratio:.2f} (target {TARGET:.2f})")
    raise SystemExit(1 if errors or different or ratio < TARGET else 0)


if __name__ == "__main__":
    main()
